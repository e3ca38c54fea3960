"""What a Kaldi lang or graph directory says of where words begin and end."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from onoma_kws.errors import InputError
from onoma_kws.formats.fields import read_rows
from onoma_kws.formats.symbols import read_symbols
from onoma_kws.runtime.arrays import Ints, Ragged, offsets_of

NONWORD, BEGIN, INTERNAL, END, SINGLETON, UNKNOWN = range(6)
_POSITIONS = {
    "nonword": NONWORD,
    "begin": BEGIN,
    "internal": INTERNAL,
    "end": END,
    "singleton": SINGLETON,
}
_SUFFIXES = {"_B": BEGIN, "_I": INTERNAL, "_E": END, "_S": SINGLETON}
_NONE, _ZERO = np.zeros(0, np.int32), np.zeros(1, np.int64)


class WordShapes(NamedTuple):
    """Either each phone's position in a word, or each word's pronunciations."""

    position: Ints = _NONE  # [phone]
    first_entry: Ints = _ZERO  # [word + 1]; word 0's entries are optional silence
    first_phone: Ints = _ZERO  # [entry + 1]
    phones: Ints = _NONE


def read_positions(directory: Path) -> WordShapes | None:
    """From phones/word_boundary.int or else the suffixes in phones.txt, if there are any."""
    path = directory / "phones" / "word_boundary.int"
    if path.exists():
        stated = {}
        for line, fields in read_rows(path):
            is_id = fields[0].isdecimal() and len(fields[0]) < 7
            if len(fields) != 2 or not is_id or fields[1] not in _POSITIONS:
                raise InputError(
                    path, f"expected a phone id and one of {', '.join(_POSITIONS)}", line
                )
            stated[int(fields[0])] = _POSITIONS[fields[1]]
        position = [stated.get(phone, UNKNOWN) for phone in range(max(stated, default=0) + 1)]
    elif (directory / "phones.txt").exists():
        phones = read_symbols(directory / "phones.txt")
        position = [_SUFFIXES.get(phone[-2:], NONWORD) for phone in phones]
    else:
        return None
    return WordShapes(np.array(position, np.int32)) if {BEGIN, END} <= set(position) else None


def read_pronunciations(directory: Path, words: Sequence[str]) -> WordShapes | None:
    """From phones/align_lexicon.txt, if it is there, under the ids of `words`."""
    path, phones_path = directory / "phones" / "align_lexicon.txt", directory / "phones.txt"
    if not (path.exists() and phones_path.exists()):
        return None
    phone_ids = {phone: number for number, phone in enumerate(read_symbols(phones_path))}
    word_ids = {word: number for number, word in enumerate(words)}
    entries = set()
    for line, fields in read_rows(path):
        if foreign := [phone for phone in fields[2:] if phone not in phone_ids]:
            raise InputError(
                path, f"in another phone set: {foreign[0]} is not in {phones_path}", line
            )
        word = word_ids.get(fields[0])
        if word or (word == 0 and fields[2:]):
            entries.add((word, tuple(phone_ids[phone] for phone in fields[2:])))
    ordered = sorted(entries)
    rows = Ragged.from_rows(phones for _, phones in ordered)
    counts = np.bincount(np.array([word for word, _ in ordered], np.int64), minlength=len(words))
    return WordShapes(_NONE, offsets_of(counts), rows.offsets, rows.values)
