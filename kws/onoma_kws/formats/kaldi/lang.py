"""What a Kaldi lang or graph directory says of where words begin and end."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from onoma_kws.errors import InputError
from onoma_kws.formats.fields import read_rows
from onoma_kws.formats.symbols import read_symbols
from onoma_kws.lattice.word_alignment import ANY_WORD, TokenTree
from onoma_kws.lattice.word_lattice import EPSILON

_ROOT, _INSIDE, _WORD, _SILENCE = range(4)
# The edge that a phone of each position makes, in a tree that accepts any word.
_POSITIONS = {
    "nonword": (_ROOT, _SILENCE),
    "begin": (_ROOT, _INSIDE),
    "internal": (_INSIDE, _INSIDE),
    "end": (_INSIDE, _WORD),
    "singleton": (_ROOT, _WORD),
}
_SUFFIXES = {"_B": "begin", "_I": "internal", "_E": "end", "_S": "singleton"}


def read_positions(directory: Path) -> TokenTree | None:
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
            stated[int(fields[0])] = fields[1]
    elif (directory / "phones.txt").exists():
        phones = read_symbols(directory / "phones.txt")
        stated = dict(enumerate(_SUFFIXES.get(phone[-2:], "nonword") for phone in phones))
    else:
        return None
    if not {"begin", "end"} <= set(stated.values()):
        return None
    parent, child = np.array([_POSITIONS[each] for each in stated.values()]).T
    ending, silent = [[], [], [ANY_WORD], [EPSILON]], np.zeros(max(stated) + 1, bool)
    return TokenTree.from_edges(parent, np.array(list(stated)), child, ending, silent)


def read_pronunciations(directory: Path, words: Sequence[str]) -> TokenTree | None:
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
        if word is not None and fields[2:]:
            entries.add((word, tuple(phone_ids[phone] for phone in fields[2:])))
    return TokenTree.from_entries(sorted(entries), np.zeros(len(phone_ids), bool))
