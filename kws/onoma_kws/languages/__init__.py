"""How each language writes what is said differently. A language is one JSON file here."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files

from onoma_kws.errors import OnomaError

# The parts of an elision such as d'Artagnan or qu'il, as patterns in lower case. They serve every
# language, since a French name keeps its elision in English.
ELIDED_WORD, ELIDING_LETTER = r"(?:[cdjlmnst]|[^\W\d_]*qu)", "[aeiouhyàâéèêîô]"


@dataclass(frozen=True, eq=False)
class Language:
    """The defaults serve a language that has no file."""

    code: str
    decimal_mark: str = ""  # unknown: a mark before three digits groups, any other is decimal
    group_marks: str = ".,"
    years: bool = False  # whether 1984 is said as a year
    ordinal_endings: Sequence[str] = ()
    possessive: str = ""
    elides: bool = False  # whether an apostrophe ends a word: l'eau
    symbols: Mapping[str, str] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)  # when joined to a number
    currencies: Mapping[str, Sequence[str]] = field(default_factory=dict)  # singular, plural
    scales: Mapping[str, str] = field(default_factory=dict)  # said before the currency
    abbreviations: Mapping[str, str] = field(default_factory=dict)
    name_symbols: Mapping[str, str] = field(default_factory=dict)  # said only in names: C++
    symbol_letters: Mapping[str, str] = field(default_factory=dict)  # between initials: M&A as MNA
    final_abbreviations: Mapping[str, str] = field(default_factory=dict)  # ending a name: Wall St
    letter_names: Mapping[str, str] = field(default_factory=dict)  # where the lexicon lacks them
    regnal: str = "{}"  # what is said around the ordinal in Henry VIII
    last_regnal_ordinal: int = 99  # a higher numeral is said as a cardinal: Louis XIV in French
    counted_words: str = ""  # between spaces; a numeral after one is a cardinal: World War II
    function_words: str = ""  # the closed word classes and plain adverbs, between spaces
    adverb_endings: Sequence[str] = ()

    def stem(self, word: str) -> str:
        """The word without its possessive ending."""
        size = len(self.possessive)
        return word[:-size] if size and word[-size:].lower() == self.possessive else word


@cache
def load_language(code: str) -> Language:
    """The language of an ISO 639 code such as en, fr or pt-BR."""
    match = re.fullmatch(r"([a-z]{2,3})([-_]\w+)?", code.lower())
    if match is None:
        raise OnomaError(f"the language must be an ISO 639 code such as en or fr, not {code!r}")
    path = files(__name__) / f"{match[1]}.json"
    return Language(match[1], **(json.loads(path.read_text("utf-8")) if path.is_file() else {}))
