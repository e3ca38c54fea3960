"""IPA and English respellings such as nah-VAHL-nee, as ARPAbet phones."""

import re
import unicodedata
from collections.abc import Iterable

from onoma_kws.errors import OnomaError
from onoma_kws.pronounce.installed import ARPABET_OF_IPA


def _by_symbol(table: dict[str, str]) -> dict[str, str]:
    return {symbol: phones for phones, symbols in table.items() for symbol in symbols.split()}


def _any_of(symbols: dict[str, str]) -> str:
    return "|".join(sorted(symbols, key=len, reverse=True))


# What the installed lexicons lack, or read as their own languages do.
_IPA = ARPABET_OF_IPA | _by_symbol({
    "AA": "ɒ", "AH": "ʌ ɘ ɤ", "ER": "ɜ ɜr ɜɹ ɝ ɚ", "EY": "eɪ", "IH": "ɨ ᵻ", "OW": "oʊ əʊ ɵ",
    "OY": "ɔɪ", "UW": "ɯ ʉ", "CH": "tɕ tʂ ʈʂ ʧ ʨ", "D": "ɖ", "F": "ɸ", "HH": "ɦ ħ", "K": "q",
    "JH": "dʑ dʐ ɖʐ ʤ ʥ ɟ", "L": "ɫ ɭ ɬ", "N": "ɳ ɴ", "R": "ʀ ɻ ɽ", "SH": "ʂ ɕ", "T": "ʈ",
    "TH": "θ", "V": "β ʋ", "W": "ʍ ɰ", "ZH": "ʐ ʑ", "": "ʔ ʕ",
})  # fmt: skip
_IPA_SYMBOL = re.compile(rf"{_any_of(_IPA)}|.")
IPA_SIGN = re.compile("[\u0250-\u02b8\u02c8-\u02d1θŋæðᵻ]")

# The spellings that news agencies' and Wikipedia's keys share.
_VOWELS = _by_symbol({
    "AA": "ah aa o", "AE": "a", "AH": "uh u ə", "AO": "aw au", "AW": "ow ou", "EH": "eh e",
    "AY": "eye igh ye y ai", "EY": "ay ey", "IH": "ih i", "IY": "ee", "OW": "oh", "OY": "oy oi",
    "UH": "uu", "UW": "oo ooh", "Y UW": "ew", "AA R": "ar", "AO R": "or", "EH R": "air",
    "ER": "ur er ir ər",
})  # fmt: skip
_FINAL_VOWELS = _VOWELS | {"a": "AH", "i": "IY", "o": "OW", "u": "UW"}  # of an open syllable
_CONSONANTS = {letter: letter.upper() for letter in "bdfgklmnprstvwyz"} | _by_symbol({
    "CH": "ch tch", "DH": "dh", "HH": "h", "JH": "j", "K": "c ck kh", "NG": "ng", "NG K": "nk",
    "SH": "sh", "TH": "th", "ZH": "zh",
})  # fmt: skip
_CONSONANT = re.compile(_any_of(_CONSONANTS))
_USUAL_LETTERS = {
    "AA": "a", "AE": "a", "AH": "a", "AO": "aw", "AW": "ow", "AY": "i", "EH": "e", "EY": "ay",
    "IH": "i", "IY": "ee", "OW": "o", "UH": "u", "UW": "oo", "DH": "th", "HH": "h", "JH": "j",
}  # fmt: skip
_SYLLABLE = re.compile(rf"([b-df-hj-np-tvwz]*?y??)({_any_of(_VOWELS)})([b-df-hj-np-tvz]*)")


def ipa_phones(written: str) -> list[str]:
    """Return the nearest phones to a word in IPA. Stress, length and other marks are dropped.

    Raises:
        OnomaError: it has a letter that is not IPA.
    """
    decomposed = unicodedata.normalize("NFD", written.replace("ç", "ʃ"))
    letters = (c for c in decomposed if c in _IPA or unicodedata.category(c) in ("Ll", "Lu", "Lo"))
    symbols = _IPA_SYMBOL.findall("".join(letters))
    if unknown := [each for each in symbols if each not in _IPA]:
        raise OnomaError(f"{unknown[0]!r} is not a letter of IPA that onoma knows")
    return " ".join(_IPA[each] for each in symbols).split()


def spelt_by_ear(phones: Iterable[str]) -> str:
    """Return ARPAbet phones as an English speaker would write them: SH IH V AO N is shivawn."""
    return "".join(_USUAL_LETTERS.get(each, each.lower()) for each in phones)


def syllable_phones(syllable: str) -> list[str] | None:
    """Return the phones of one syllable of a respelling, or None if it is spelt in another way."""
    match = _SYLLABLE.fullmatch(re.sub(r"([b-df-hj-np-tvz])\1", r"\1", syllable.lower()))
    if not match:
        return None
    onset, coda = ([_CONSONANTS[c] for c in _CONSONANT.findall(match[n])] for n in (1, 3))
    return " ".join([*onset, (_VOWELS if coda else _FINAL_VOWELS)[match[2]], *coda]).split()
