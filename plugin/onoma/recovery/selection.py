"""Which candidates to write: the likeliest that reach the threshold and do not overlap."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from onoma.recovery.differences import Difference
from onoma.recovery.priors.keywords import Name

_WHOLE = 0.75  # the similarity from which some words are all of a name


class Classified(NamedTuple):
    """A name in the place of the document's words [first, stop), with its probability."""

    segment: int
    first: int
    stop: int
    start: float  # seconds in the segment
    end: float
    name: Name
    difference: Difference
    probability: float
    features: dict[str, float]


def select(found: Sequence[Classified], threshold: float) -> list[Classified]:
    """Return the candidates that reach the threshold and do not overlap, in spoken order.

    A listed name comes before any other, a phrase before the names in it, and then the likelier.
    """
    chosen: dict[int, list[Classified]] = defaultdict(list)
    likely = (each for each in found if each.probability >= threshold)
    for hit in sorted(likely, key=lambda each: (each.name.origin != "list", -each.probability)):
        taken = chosen[hit.segment]
        if all(_holds(hit, each) for each in taken if _clash(hit, each)):
            taken[:] = [*(each for each in taken if not _clash(hit, each)), hit]
    return sorted((hit for each in chosen.values() for hit in each), key=lambda hit: hit[:3])


def _clash(one: Classified, other: Classified) -> bool:
    """They overlap, or are two pieces of one garbled name, which do not each become that name."""
    if max(one.first, other.first) != min(one.stop, other.stop):
        return one.first < other.stop and other.first < one.stop
    is_twin = one.difference.spoken == other.difference.spoken
    is_piece = min(one.difference.similarity, other.difference.similarity) < _WHOLE
    return one[:3] == other[:3] or (is_twin and is_piece)


def _holds(phrase: Classified, name: Classified) -> bool:
    is_inside = phrase.first <= name.first and name.stop <= phrase.stop
    is_outranked = name.name.origin == "list" and phrase.name.origin != "list"
    is_longer = set(name.difference.spoken) < set(phrase.difference.spoken)
    return is_inside and is_longer and not is_outranked
