"""The one way in which a transcript's text is changed.

A file may give its words several times over: as segments, as timed words and as one text, each
with its own spaces and markup. All have the same *letters*, the characters other than white
space. So a token is known by the number of its first letter, an edit is a patch of numbered
letters, and the same patch serves every copy.
"""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import accumulate

from rapidfuzz.distance import Levenshtein, Postfix, Prefix

from onoma_kws.transcripts.edits import Replacement

TOKEN = re.compile(r"[^\s\ufeff]+")  # joined files keep their byte order marks
ABSENT = -1
Patch = dict[int, str]  # what takes the place of the character at each index

_LETTER = re.compile(r"[^\s\ufeff]")
_LINE_ENDS = "\r\n"


def letters_of(text: str) -> str:
    return "".join(text.replace("\ufeff", "").split())


def match_letters(letters: str, copy: str) -> Sequence[int]:
    """The index in `copy` of each of the letters, or ABSENT."""
    if letters == copy:
        return range(len(letters))
    places = [ABSENT] * len(letters)
    for block in Levenshtein.editops(letters, copy, score_hint=64).as_matching_blocks():
        places[block.a : block.a + block.size] = range(block.b, block.b + block.size)
    return places


def patch_strings(
    strings: Sequence[str], replacements: Iterable[Replacement], original: str | None = None
) -> dict[int, Patch]:
    """Work out how strings change, given replacements that number their letters end to end.

    Args:
        strings: the text of a file's cues, words or lines, in order and without markup.
        replacements: of tokens.
        original: the letters that the replacements number, if `strings` are only a copy of
            them. A word that the copy spells otherwise is left as it is.

    Returns:
        The patch of each string that changes, by its index.
    """
    own = list(map(letters_of, strings))
    ends = list(accumulate(map(len, own)))
    places = range(sum(ends[-1:])) if original is None else match_letters(original, "".join(own))
    patches: dict[int, Patch] = {}
    positions: dict[int, list[int]] = {}
    for each in replacements:
        for letter, text in _patch_letters(each, places).items():
            index = bisect_right(ends, letter)
            if index not in positions:
                positions[index] = [match.start() for match in _LETTER.finditer(strings[index])]
            patches.setdefault(index, {})[positions[index][letter - ends[index]]] = text
    for index, patch in patches.items():
        _close_gaps(strings[index], patch)
    return patches


def _patch_letters(replacement: Replacement, places: Sequence[int]) -> Patch:
    """The first token takes all the new words, and the others go."""
    patch: Patch = {}
    new = " ".join(replacement.new)
    for number, old in zip(replacement.numbers, replacement.old, strict=True):
        found = places[number : number + len(old)]
        if any(at == ABSENT and each.isalnum() for at, each in zip(found, old, strict=True)):
            return {}
        first = Prefix.similarity(old, new)
        kept = Postfix.similarity(old[first:], new[first:])
        if first + kept == len(old):  # what is only added goes with a letter of its word
            after_letter = kept == 0 or old[first - 1 : first].isalnum()
            first, kept = (first - 1, kept) if after_letter else (first, kept - 1)
        elif first == 0 and 0 < kept == len(new):  # the first letter holds the token's place
            kept -= 1
        changed = [at for at in found[first : len(old) - kept] if at != ABSENT]
        patch |= dict.fromkeys(changed, "")
        patch |= dict.fromkeys(changed[:1], new[first : len(new) - kept])
        new = ""
    return patch


def _close_gaps(text: str, patch: Patch) -> None:
    """A word that goes takes a space with it, and a line that is left blank its line end."""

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
    source: str,
    spans: Sequence[tuple[int, int]],
    replacements: Iterable[Replacement],
    apply: Callable[[str, Patch], str] = patched,
    plain: Callable[[str], str] = str,
) -> str:
    """Edit a file whose text lies in these spans. With markup, `plain` takes it out of a span,
    and `apply` patches a span by the indexes of its plain text."""
    patches = patch_strings([plain(source[start:stop]) for start, stop in spans], replacements)
    changed = ((*spans[index], patch) for index, patch in patches.items())
    return spliced(source, ((a, b, apply(source[a:b], patch)) for a, b, patch in changed))
