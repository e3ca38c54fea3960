"""Telling a name that an editor typed from a remark, and giving it its punctuation."""

import re
from collections.abc import Sequence
from itertools import product

from rapidfuzz.distance import Indel

from onoma_kws.languages.spelling import fold
from onoma_kws.pronounce import Pronouncer

# Of 50 common remarks, each typed beside 506 edits of VOA train, 0.04% are as alike as this.
_SOUNDS_LIKE = 0.65
_ALIKE = 0.6  # the share of letters from which a typed word repeats a neighbour
_NAME = re.compile(r"[^?()\[\]{}<>*/\\|:;=~]+")
_BOUNDARY = re.compile(r"(?<!\w)|(?!\w)")
_ENDING = r"((?:['’][sS])?\W*)"
_PARTS = re.compile(rf"(\W*)(.*?){_ENDING}")
_SHARED = [
    re.compile(rf"{head}(.+?){tail}\n\1(.+)\3")
    for head, tail in ((r"(\W*)", _ENDING), (r"(.*\W|)", r"(\W.*|)"))
]


def parts_of(text: str) -> tuple[str, str, str]:
    """Return a text's opening marks, its words, and its ending: any 's and closing marks."""
    return _PARTS.fullmatch(text).groups()  # type: ignore[union-attr,return-value]


def pairs_of(old: str, new: str) -> list[tuple[str, str]]:
    """Return an edit's two sides less their shared marks and 's, then less their shared words.

    For `anti-Navalnee's,` and `anti-Navalny's,` the second pair is `Navalnee` and `Navalny`.
    """
    return [(m[2], m[4]) for each in _SHARED if (m := each.fullmatch(f"{old}\n{new}"))]


def sounds_like(typed: str, old: str, proposed: str) -> bool:
    """Whether `typed` sounds like either side of an edit, and less so without any of its words."""
    words = typed.split()
    shorter = [" ".join(words[:at] + words[at + 1 :]) for at in range(len(words))]
    for sides in [(old, proposed), *pairs_of(old, proposed)] if _NAME.fullmatch(typed) else ():
        whole, *others = (max(_likeness(t, each) for each in sides) for t in (typed, *shorter))
        if whole >= _SOUNDS_LIKE and whole > max(others):
            return True
    return False


def _likeness(one: str, other: str) -> float:
    """The mean of the shares of letters and of phones that two texts have in common."""
    said = (Pronouncer.default().pronounce([text], 2).phones for text in (one, other))
    pairs = product(*([each[row].tolist() for row in range(len(each))] for each in said))
    letters = spelt_alike(one, other)
    phones = max((Indel.normalized_similarity(*pair) for pair in pairs), default=letters)
    return (letters + phones) / 2 if one and other else 0.0


def spelt_alike(one: str, other: str) -> float:
    """Return the share of their letters that two texts have in common, in any case."""
    return Indel.normalized_similarity(*(re.sub(r"\W", "", fold(each)) for each in (one, other)))


def repeated(typed: str, before: Sequence[str], old: str, after: Sequence[str]) -> tuple[int, int]:
    """Count the words before `old`, and after it, that `typed` repeats, as it may a forename."""
    words, fits = typed.split(), {(0, 0): spelt_alike(typed, old)}
    for head, tail in product(*(range(min(len(side), 5) + 1) for side in (before, after))):
        neighbours, stop = [*before[len(before) - head :], *after[:tail]], len(words) - tail
        least = min(map(spelt_alike, words[:head] + words[stop:], neighbours), default=0)
        if head < stop and least >= _ALIKE:  # an exact repeat counts even if the rest is unlike
            fits[head, tail] = max(
                spelt_alike(" ".join(words[head:stop]), old), _ALIKE * int(least)
            )
    return max(fits, key=fits.__getitem__)


def with_surroundings(typed: str, old: str, proposed: str) -> str:
    """Add what an edit of `old` left alone and the editor did not type: marks, 's, a forename."""
    opening, _, ending = parts_of(old)
    kept = proposed or f"{opening}_{ending}"
    cuts = [each.start() for each in _BOUNDARY.finditer(kept)]
    heads = [kept[:at] for at in cuts if old.startswith(kept[:at]) and not kept[:at][-1:].isalnum()]
    tails = [kept[at:] for at in cuts if old.endswith(kept[at:]) and not kept[at:][:1].isalnum()]
    return min(
        (head + typed + tail for head in ["", *heads] for tail in ["", *tails]),
        key=lambda text: (Indel.distance(fold(text), fold(proposed or old)), len(text)),
    )
