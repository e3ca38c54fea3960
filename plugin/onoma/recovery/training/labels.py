"""Candidates marked right or wrong by a reference, and the mistakes that teach confusions."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import Levenshtein

from onoma.recovery.candidates.one_best import OneBest
from onoma.recovery.candidates.record import Candidates
from onoma.recovery.candidates.words import spoken_form
from onoma.scoring.alignment import align
from onoma_kws.languages.spelling import fold, stem
from onoma_kws.runtime.arrays import Ints, offsets_of

_MISPLACED = 3  # letters by which a name in its right place may still spoil the text round it
_MOST_WORDS = 4  # in a run of errors that still tells what was heard for what
_HARM = 3.0  # the weight of a wrong name in the place of right words, over one in place of wrong


def labelled(candidates: Candidates, reference: Sequence[str], language: str) -> Candidates:
    """Add the columns `said`, `placed` and `weight`.

    A name is `said` if the reference has it there, and `placed` if this is also the span of it
    that mends the text best.
    """
    by_word = [_said(word.text, language) for each in candidates.one_bests for word in each.words]
    heard, truth = [part for each in by_word for part in each], _all_said(reference, language)
    ours, theirs = _pins(heard, truth)
    of_segment = offsets_of([len(each.words) for each in candidates.one_bests])
    of_word, counts = offsets_of(list(map(len, by_word))), Counter(truth)
    harm, weight = np.full(len(candidates.rows), np.inf), np.ones(len(candidates.rows))
    places = np.array([each[:3] for each in candidates.rows], np.int64).reshape(-1, 3)
    firsts, stops = of_word[of_segment[places[:, :1]] + places[:, 1:]].T
    befores, afters = np.searchsorted(ours, firsts) - 1, np.searchsorted(ours, stops)
    rights = defaultdict(list)
    for row, candidate in enumerate(candidates.rows):
        words = _all_said(
            [*candidate.spoken[:-1], candidate.spoken[-1] + candidate.ending], language
        )
        first, stop, before, after = firsts[row], stops[row], befores[row], afters[row]
        said = " ".join(truth[theirs[before] + 1 : theirs[after]])
        if f" {' '.join(words)} " in f" {said} ":
            # A name's many mentions count for less than as many names.
            weight[row] = min(counts[word] for word in words) ** -0.3
            left, right = heard[ours[before] + 1 : first], heard[stop : ours[after]]
            old, new = (
                Levenshtein.distance(" ".join([*left, *middle, *right]), said)
                for middle in (heard[first:stop], words)
            )
            harm[row] = new - old
            rights[candidate.segment, candidate.name].append(row)
        elif any(heard[pin] not in words for pin in ours[before + 1 : after].tolist()) or (
            candidate.rival and f" {candidate.rival} " in f" {said} "
        ):
            weight[row] = _HARM
    placed = harm <= 0
    for rows in rights.values():
        for row in rows:
            peers = (each for each in rows if candidates.rows[row].overlaps(candidates.rows[each]))
            placed[row] &= harm[row] == min(harm[each] for each in peers)
    return candidates.with_features(
        {"said": 1.0 * (harm < _MISPLACED), "placed": 1.0 * placed, "weight": weight}
    )


def mistakes(
    one_bests: Iterable[OneBest], reference: Sequence[str], known: Container[str], language: str
) -> Iterator[tuple[str, str]]:
    """Yield what was said and what was written wherever a word outside `known` was misheard."""
    heard = _all_said([word.text for each in one_bests for word in each.words], language)
    truth = _all_said(reference, language)
    for (low, first), (high, stop) in pairwise(zip(*_pins(heard, truth), strict=True)):
        said, written = truth[first + 1 : stop], heard[low + 1 : high]
        is_short = written and max(len(said), len(written)) <= _MOST_WORDS
        if is_short and any(word not in known for word in said):
            yield " ".join(said), " ".join(written)


def _pins(heard: list[str], truth: list[str]) -> tuple[Ints, Ints]:
    """The places of the words that are right, on both sides, between one before and one after."""
    pairs = align(truth, heard)
    return (
        np.concatenate([[-1], pairs.hypothesis[pairs.correct], [len(heard)]]),
        np.concatenate([[-1], pairs.reference[pairs.correct], [len(truth)]]),
    )


@lru_cache(maxsize=1 << 16)
def _said(word: str, language: str) -> list[str]:
    return [stem(fold(part)) for part in spoken_form(word, language).split()]


def _all_said(words: Sequence[str], language: str) -> list[str]:
    return [part for word in words for part in _said(word, language)]
