"""Edits of a list of timed words, which must still have one word an item afterwards."""

import re
from collections.abc import Iterator, Mapping, Sequence

_SPACED_WORD = re.compile(r"\s*\S+")


def regroup(texts: Sequence[str], old: Mapping[int, str]) -> Iterator[tuple[int, int, list[str]]]:
    """Say what becomes of a list's items. An emptied one goes, with a bare space before it.

    Args:
        texts: of the items, after their edits.
        old: the former text of those that were edited, by index.

    Yields:
        For each item that stays: its index; that of the last emptied item whose time it takes,
        or its own; and its words, which are to share that time.
    """
    gone = {index for index in old if not texts[index].strip()}
    gone |= {index - 1 for index in gone if index and texts[index - 1].isspace()}
    is_spaced = any(each.startswith(" ") and each.strip() for each in texts)  # as Whisper's are
    for index, text in enumerate(texts):
        if index in gone:
            continue
        last, words = index, [text]
        while last + 1 in gone:
            last += 1
        if index in old and len(old[index].split()) == 1 < len(text.split()):
            words = _SPACED_WORD.findall(text) if is_spaced else text.split()
        yield index, last, words
