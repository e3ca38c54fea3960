"""The one way in which a transcript's text is changed.

A file may give its words several times over: as segments, as timed words and as one text, each
with its own spaces and markup. All have the same *letters*, the characters other than white
space. So a token is known by the number of its first letter, an edit is a patch of numbered
letters, and the same patch serves every copy.
"""

import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate

from rapidfuzz.distance import Postfix, Prefix

from onoma_kws.transcripts.edits import Replacement

TOKEN = re.compile(r"[^\s\ufeff]+")  # joined files keep their byte order marks
Patch = dict[int, str]  # what takes the place of the character at each index

_LETTER = re.compile(r"[^\s\ufeff]")
_LINE_ENDS = "\r\n"


def letters_of(text: str) -> str:
    return "".join(text.replace("\ufeff", "").split())


def patch_strings(strings: Sequence[str], replacements: Iterable[Replacement]) -> dict[int, Patch]:
    """Return the patch of each string that changes, by its index.

    Args:
        strings: the text of a file's cues, words or lines, in order and without markup.
        replacements: they number the strings' letters end to end.
    """
    ends = list(accumulate(len(letters_of(each)) for each in strings))
    patches: dict[int, Patch] = {}
    positions: dict[int, list[int]] = {}
    for each in replacements:
        for letter, text in _patch_letters(each).items():
            index = bisect_right(ends, letter)
            if index not in positions:
                positions[index] = [match.start() for match in _LETTER.finditer(strings[index])]
            patches.setdefault(index, {})[positions[index][letter - ends[index]]] = text
    for index, patch in patches.items():
        _close_gaps(strings[index], patch)
    return patches


def _patch_letters(replacement: Replacement) -> Patch:
    """Return the patch that writes all the new words in the first token, and deletes the others."""
    patch: Patch = {}
    new = " ".join(replacement.new)
    for number, old in zip(replacement.numbers, replacement.old, strict=True):
        first = Prefix.similarity(old, new)
        kept = Postfix.similarity(old[first:], new[first:])
        if first + kept == len(old):  # what is only added goes with a letter of its word
            after_letter = kept == 0 or old[first - 1 : first].isalnum()
            first, kept = (first - 1, kept) if after_letter else (first, kept - 1)
        elif first == 0 and 0 < kept == len(new):  # the first letter holds the token's place
            kept -= 1
        changed = range(number + first, number + len(old) - kept)
        patch |= dict.fromkeys(changed, "")
        patch |= dict.fromkeys(changed[:1], new[first : len(new) - kept])
        new = ""
    return patch


def _close_gaps(text: str, patch: Patch) -> None:
    """Extend a patch to delete the space beside a deleted word, and a line that is left blank."""

    def past_gap(at: int, step: int) -> int:
        while 0 <= at < len(text) and (
            patch.get(at) == "" or (text[at].isspace() and text[at] not in _LINE_ENDS)
        ):
            at += step
        return at

    def is_edge(at: int) -> bool:
        return not 0 <= at < len(text) or text[at] in _LINE_ENDS

    for word in TOKEN.finditer(text):
        if any(patch.get(at) != "" for at in range(*word.span())):
            continue
        before, after = past_gap(word.start(), -1), past_gap(word.start(), 1)
        if not is_edge(before):
            gap = range(before + 1, word.start())
        elif not is_edge(after):
            gap = range(word.end(), after)
        elif before >= 0:
            gap = range(before - text.endswith("\r\n", 0, before + 1), after)
        else:
            gap = range(min(after + 1 + text.startswith("\r\n", after), len(text)))
        patch |= dict.fromkeys(gap, "")


def patched(text: str, patch: Mapping[int, str]) -> str:
    return spliced(text, ((at, at + 1, new) for at, new in patch.items()))


def spliced(text: str, splices: Iterable[tuple[int, int, str]]) -> str:
    """The text with each of some spans [start, stop), which do not overlap, replaced."""
    parts, done = list[str](), 0
    for start, stop, new in sorted(splices):
        parts += text[done:start], new
        done = stop
    return "".join([*parts, text[done:]])


def patch_spans(
    source: str, spans: Sequence[tuple[int, int]], replacements: Iterable[Replacement]
) -> str:
    """Edit a file whose text lies in these spans, with no markup."""
    patches = patch_strings([source[start:stop] for start, stop in spans], replacements)
    moved = {spans[i][0] + at: new for i, patch in patches.items() for at, new in patch.items()}
    return patched(source, moved)
