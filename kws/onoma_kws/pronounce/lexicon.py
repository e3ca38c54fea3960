"""Pronunciation lexicons in Kaldi's, icefall's and CMU's formats."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import numpy as np

from onoma_kws.errors import InputError
from onoma_kws.files import read_lines
from onoma_kws.formats.symbols import DISAMBIGUATION, VARIANT
from onoma_kws.languages.spelling import fold, is_filler, lower
from onoma_kws.runtime.arrays import Floats, Ragged

_ARPABET = re.compile(
    r"(A[AEHOWY]|E[HRY]|I[HY]|O[WY]|U[HW]|AXR?|IX)[012]?|[BDFGKLMNPRSTVWYZ]|[CDHJSTZ]H|NG|DX", re.I
)
_POSITION = re.compile(r"(?<=.)_[BEIS]$")
_NUMBER = re.compile(r"(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?", re.I)
_WORD_BOUNDARIES = str.maketrans("", "", "▁|")
# Even Finnish and Spanish phone lexicons depart from the spelling more often than this.
_SPELT_SHARE = 0.95

_Line = tuple[int, list[str]]


@dataclass(frozen=True)
class Lexicon:
    """One entry a pronunciation, in the order of the file."""

    path: Path
    phones: tuple[str, ...]  # by id, without marks of position or ARPAbet stress
    written_phones: tuple[str, ...]  # by id: the file's commonest form of each, such as ah0
    words: Sequence[str]  # [entry] lower case
    pronunciations: Ragged  # [entry] phone ids
    probability: Floats  # [entry] 1 unless the file states it
    is_spelt: bool  # its units are letters or SentencePiece pieces, which tell nothing of sound

    def in_phone_set(self, phones: Sequence[str]) -> Ragged:
        """The pronunciations as ids into `phones`, which must hold every phone of the lexicon."""
        foreign = sorted(set(self.phones) - set(phones))
        if foreign:
            raise InputError(
                self.path,
                f"in another phone set: it has {' '.join(foreign[:8])}, "
                f"where the phones in use are {' '.join(phones[:8])} ...",
            )
        ids = np.array([phones.index(phone) for phone in self.phones], np.int32)
        return Ragged(ids[self.pronunciations.values], self.pronunciations.offsets)


def read_lexicon(path: Path) -> Lexicon:
    """Read lexicon.txt, lexiconp.txt, lexiconp_silprob.txt, align_lexicon.txt or a CMU dictionary.

    Entries for silence and noise are left out.
    """
    lines = [(number, fields) for number, text in read_lines(path) if (fields := _fields(text))]
    if not lines:
        raise InputError(path, "the lexicon has no words")
    if all(unit.isdecimal() for _, fields in lines for unit in fields[1:]):
        raise InputError(path, "not a lexicon: a line should hold a word and then its phones")
    repeats_word = _repeats_word(lines)
    numbers = 0 if repeats_word else _count_numeric_columns(lines)
    first_unit = 2 if repeats_word else 1 + numbers
    for number, fields in lines:
        if len(fields) <= first_unit:
            raise InputError(path, f"{fields[0]!r} has no pronunciation", number)
    stated = [_probability(path, line) if numbers else 1.0 for line in lines]
    words = [lower(VARIANT.sub("", fields[0])) for _, fields in lines]
    units = [fields[first_unit:] for _, fields in lines]
    counts = Counter(chain.from_iterable(units))
    plain = plain_phones(counts)
    if not numbers:
        _refuse_stray_probability(path, lines, plain.values())
    phones = tuple(sorted(set(plain.values())))
    ids = {phone: index for index, phone in enumerate(phones)}
    rows = Ragged.from_rows([ids[plain[unit]] for unit in row] for row in units)
    is_spelt = _spells_its_words(words, rows, phones)
    commonest = {plain[unit]: _POSITION.sub("", unit) for unit, _ in counts.most_common()[::-1]}
    written = tuple(commonest[phone] for phone in phones)
    return Lexicon(path, phones, written, words, rows, np.array(stated, np.float32), is_spelt)


def plain_phones(units: Collection[str]) -> dict[str, str]:
    """Map each unit to its phone: no _B, _E, _I or _S, and ARPAbet in capitals without stress.

    In other phone sets digits and case tell phones apart, so there they stay.
    """
    plain = {unit: _POSITION.sub("", unit) for unit in units}
    distinct = set(plain.values())
    if sum(map(is_arpabet, distinct)) < 0.9 * len(distinct):
        return plain
    return {unit: plain_arpabet(phone) for unit, phone in plain.items()}


def plain_arpabet(unit: str) -> str:
    """An ARPAbet phone without position or stress, in capitals; any other unit as it is."""
    phone = _POSITION.sub("", unit)
    return phone.upper().rstrip("012") if is_arpabet(phone) else phone


def is_arpabet(phone: str) -> bool:
    return bool(_ARPABET.fullmatch(phone))


def _fields(text: str) -> list[str]:
    fields = text.partition(" # ")[0].split()
    if not fields or fields[0].startswith(";;;") or is_filler(fields[0]):
        return []
    return fields[:-1] if DISAMBIGUATION.fullmatch(fields[-1]) else fields


def _repeats_word(lines: list[_Line]) -> bool:
    return all(len(fields) > 2 and fields[0] == fields[1] for _, fields in lines)


def _count_numeric_columns(lines: list[_Line]) -> int:
    """How many numbers follow the word on most lines. A lone digit may be a SAMPA phone."""
    for count in (4, 1):
        numeric = sum(
            len(fields) > count and all(map(_NUMBER.fullmatch, fields[1 : count + 1]))
            for _, fields in lines
        )
        if 2 * numeric > len(lines):
            return count
    return 0


def _probability(path: Path, line: _Line) -> float:
    number, (word, stated, *_) = line
    value = float(stated.replace(",", ".")) if _NUMBER.fullmatch(stated) else math.nan
    if not 0 <= value <= 1:
        raise InputError(path, f"{word!r} needs a probability from 0 to 1, not {stated!r}", number)
    return value


def _refuse_stray_probability(path: Path, lines: list[_Line], phones: Iterable[str]) -> None:
    stray = {phone for phone in phones if _NUMBER.fullmatch(phone) and not phone.isdecimal()}
    for number, fields in lines if stray else ():
        if stray.intersection(fields[1:]):
            raise InputError(path, "this line has a probability, and most lines have none", number)


def _spells_its_words(words: Sequence[str], rows: Ragged, units: Sequence[str]) -> bool:
    sample = range(0, len(words), max(1, len(words) // 2000))
    spelt = sum(
        fold("".join(units[unit] for unit in rows[entry])).translate(_WORD_BOUNDARIES)
        == fold(words[entry])
        for entry in sample
    )
    return spelt >= _SPELT_SHARE * len(sample) or any(unit.startswith("▁") for unit in units)
