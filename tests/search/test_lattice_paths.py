from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onoma_kws.lattice.nbest import n_best
from onoma_kws.lattice.paths import best_words, expected_counts
from onoma_kws.lattice.word_lattice import Lattice, TimedWord
from onoma_kws.search.stretches import stretches

WORDS = ["<eps>", "a", "b", "<unk>"]


def lattice_of(arcs):
    source, target, word, score = map(np.array, zip(*sorted(arcs), strict=True))
    return Lattice(
        WORDS,
        np.arange(target.max() + 1, dtype=np.float32),
        *(column.astype(np.int32) for column in (source, target, word)),
        target.astype(np.float32),
        score.astype(np.float32),
        np.zeros(len(score), np.float32),
    )


@st.composite
def lattices(draw):
    last = draw(st.integers(1, 5))
    steps = [(state, state + 1) for state in range(last)]
    jumps = st.integers(0, last - 1).flatmap(
        lambda state: st.tuples(st.just(state), st.integers(state + 1, last))
    )
    pairs = steps + draw(st.lists(jumps, max_size=7))
    return lattice_of([(*p, draw(st.integers(0, 3)), draw(st.integers(-4, 0))) for p in pairs])


def every_path(lattice, state=0):
    if state == lattice.num_states - 1:
        yield []
    for arc in np.flatnonzero(lattice.source == state):
        yield from ([arc, *rest] for rest in every_path(lattice, lattice.target[arc]))


def said(lattice, path):
    return tuple(word for word in lattice.word[path].tolist() if word in (1, 2))


@given(lattices(), st.integers(1, 8))
def test_n_best_is_exact_and_distinct(lattice, count):
    best = {}
    for path in every_path(lattice):
        words = said(lattice, path)
        best[words] = max(best.get(words, -np.inf), lattice.scores[path].sum())
    paths = n_best(lattice, count)
    listed = {said(lattice, paths[i]): lattice.scores[paths[i]].sum() for i in range(len(paths))}
    assert list(listed.values()) == sorted(best.values(), reverse=True)[:count]
    assert all(best[words] == score for words, score in listed.items())


@given(lattices())
def test_stretches_hold_the_expected_count_of_every_word_and_pair(lattice):
    paths = list(every_path(lattice))
    weights = np.exp([lattice.scores[path].sum() for path in paths])
    expected = Counter()
    for path, weight in zip(paths, weights / weights.sum(), strict=True):
        words = said(lattice, path)
        for length in (1, 2):
            for start in range(len(words) - length + 1):
                expected[words[start : start + length]] += weight
    found, counts = stretches(lattice, 2, 1e-30), Counter()
    for row, posterior in enumerate(found.posterior):
        counts[tuple(found.words[row].tolist())] += posterior
    assert counts == pytest.approx(dict(expected))


def test_confidence_adds_up_the_arcs_that_say_the_same_word():
    arcs = [(0, 1, 1, np.log(0.5)), (0, 1, 1, np.log(0.3)), (0, 1, 2, np.log(0.2)), (1, 2, 3, 0)]
    assert best_words(lattice_of(arcs)) == [TimedWord("a", 0, 1, pytest.approx(0.8))]
    assert expected_counts(lattice_of(arcs)) == pytest.approx({"a": 0.8, "b": 0.2})
