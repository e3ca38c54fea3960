"""Symbol tables (words.txt, phones.txt) and vocabularies."""

import re
from collections.abc import Sequence
from pathlib import Path

from onoma_kws.errors import InputError
from onoma_kws.files import atomic_text, read_lines
from onoma_kws.formats.fields import read_rows
from onoma_kws.languages.spelling import is_filler

MAX_SYMBOL_ID = 20_000_000
VARIANT = re.compile(r"(?<=.)\(\d+\)$")  # the mark of a second pronunciation: read(2)
DISAMBIGUATION = re.compile(r"#\d+")
_CELLS = re.compile(r'[,;"]')
_ENTRY = re.compile(r"[ \t\ufeff]*([^ \t]+?)\s+([0-9]{1,18})\s*")


def read_symbols(path: Path) -> list[str]:
    """Read lines of `symbol id`, in any order. An id that no line has holds ""."""
    by_id: dict[int, str] = {}
    for line, text in read_lines(path):
        entry = _ENTRY.fullmatch(text)
        if entry is None:
            raise InputError(path, f"expected a symbol and its id, not '{text[:60]}'", line)
        symbol, number = entry[1], int(entry[2])
        if number > MAX_SYMBOL_ID:
            raise InputError(path, f"id {number} is over the limit of {MAX_SYMBOL_ID:,}", line)
        if by_id.setdefault(number, symbol) != symbol:
            raise InputError(path, f"id {number} is both '{by_id[number]}' and '{symbol}'", line)
    if not by_id:
        raise InputError(path, "holds no symbols")
    return [by_id.get(number, "") for number in range(max(by_id) + 1)]


def write_symbols(path: Path, symbols: Sequence[str]) -> None:
    with atomic_text(path) as file:
        file.writelines(f"{symbol} {number}\n" for number, symbol in enumerate(symbols) if symbol)


def read_vocabulary(path: Path) -> list[str]:
    """The distinct words of a word list, a words.txt or a lexicon, as written, less fillers."""
    first = (VARIANT.sub("", fields[0]) for _, fields in read_rows(path, comment=";;;"))
    words = [word for word in dict.fromkeys(first) if not is_filler(word)]
    if not words:
        raise InputError(path, "holds no words")
    joined = [word for word in words if _CELLS.search(word)]
    if 2 * len(joined) > len(words):
        raise InputError(path, f"{joined[0][:40]!r} is no word: write one a line, not CSV or JSON")
    return words
