"""The lexicons that come with other packages: CMU's for English, and gruut's for the rest.

gruut's are in IPA. Each phone becomes the nearest in ARPAbet, so that one confusion model and one
set of classifier weights serve every language.
"""

import importlib.util
import re
import shlex
import unicodedata
from contextlib import closing
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np

from onoma_kws.errors import OnomaError
from onoma_kws.languages.spelling import lower
from onoma_kws.pronounce.lexicon import Lexicon, read_lexicon
from onoma_kws.runtime.arrays import Ragged
from onoma_kws.runtime.extras import install_commands

LANGUAGES = ("en", "de", "es", "fr", "it", "nl", "pt")

_NASAL = "\u0303"
_IPA_OF_ARPABET = {
    "AA": "a ɑ", "AE": "æ", "AH": "ə ɐ œ", "AO": "ɔ", "AW": "au aʊ ɑu ɐw", "AY": "ai aɪ ɐj",
    "EH": "ɛ", "ER": "ø", "EY": "e ei ej ɛi", "IH": "ɪ", "IY": "i", "OW": "o ou ow",
    "OY": "oi oj ɔj ɔʏ", "UH": "ʊ ʏ", "UW": "u y", "B": "b", "CH": "tʃ", "D": "d", "DH": "ð",
    "F": "f", "G": "g ɡ ɣ", "HH": "h x χ", "JH": "dʒ", "K": "k c", "L": "l", "M": "m ɱ",
    "N": f"n {_NASAL}", "N Y": "ɲ", "NG": "ŋ", "P": "p", "R": "r ɾ ʁ ɹ", "SH": "ʃ", "T": "t",
    "S": "s θ",  # most speakers of Spanish say caza as casa
    "TH": "", "V": "v", "W": "w ɥ", "Y": "j ʝ ʎ", "Z": "z", "ZH": "ʒ",
}  # fmt: skip
ARPABET_OF_IPA = {ipa: key for key, each in _IPA_OF_ARPABET.items() for ipa in each.split()}
_PHONES = tuple(sorted(key for key in _IPA_OF_ARPABET if " " not in key))
_IPA = re.compile("|".join(sorted(ARPABET_OF_IPA, key=len, reverse=True)))


def installed_lexicon_path(language: str) -> Path:
    """Where the lexicon of one of LANGUAGES lies. Its package is never imported.

    Raises:
        OnomaError: the language has none, or its package is not installed.
    """
    advice = "give the recogniser's phone lexicon with --lexicon"
    if language not in LANGUAGES:
        raise OnomaError(
            f"onoma cannot pronounce the language {language!r}: {advice}. "
            f"It needs none for {', '.join(LANGUAGES)}"
        )
    package, file = f"gruut_lang_{language}", "lexicon.db"
    if language == "en":
        package, file = "pocketsphinx", "model/en-us/cmudict-en-us.dict"
    spec = importlib.util.find_spec(package)
    if spec is None or spec.origin is None:
        install = " && ".join(map(shlex.join, install_commands([package.replace("_", "-")])))
        raise OnomaError(f"to pronounce the language {language!r}, run `{install}`, or {advice}")
    return Path(spec.origin).parent / file


def read_installed_lexicon(language: str) -> Lexicon:
    """The lexicon of one of LANGUAGES, in ARPAbet."""
    path = installed_lexicon_path(language)
    if language == "en":
        return read_lexicon(path)
    import sqlite3

    with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as database:
        rows = database.execute("SELECT word, phonemes FROM word_phonemes ORDER BY id")
        entries = [(lower(word), ids) for word, ipa in rows if (ids := _phone_ids(ipa))]
    words, phones = zip(*entries, strict=True)
    probability = np.ones(len(words), np.float32)
    return Lexicon(path, _PHONES, _PHONES, words, Ragged.from_rows(phones), probability, False)


def _phone_ids(ipa: str) -> list[int]:
    """A doubled phone is taken once, as ARPAbet has no length."""
    return [phone for phone, _ in groupby(i for each in ipa.split() for i in _nearest(each))]


@cache
def _nearest(phone: str) -> list[int]:
    """Stress, length and the glottal stop are dropped; a nasal vowel is the vowel and N."""
    plain = unicodedata.normalize("NFD", phone.replace("ç", "ʃ")).replace("\u0361", "")
    plain = plain.replace(_NASAL, "") + _NASAL * (_NASAL in plain)
    said = " ".join(ARPABET_OF_IPA[each] for each in _IPA.findall(plain))
    return [_PHONES.index(each) for each in said.split()]
