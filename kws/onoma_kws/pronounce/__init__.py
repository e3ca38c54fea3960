"""How words are said: lexicons, and a G2P model for the words that they lack."""

from onoma_kws.pronounce.lexicon import Lexicon, read_lexicon
from onoma_kws.pronounce.pronouncer import Pronouncer
from onoma_kws.pronounce.pronunciations import Pronunciations

__all__ = ["Lexicon", "Pronouncer", "Pronunciations", "read_lexicon"]
