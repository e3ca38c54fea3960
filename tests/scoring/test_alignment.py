import random
import tracemalloc

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rapidfuzz.distance import Levenshtein

from onoma.scoring.alignment import ABSENT, align


def steps(reference, hypothesis):
    found = align(reference, hypothesis)
    return list(zip(found.reference.tolist(), found.hypothesis.tolist(), strict=True))


def test_each_kind_of_step():
    found = align(["the", "cat", "sat", "on", "it"], ["cat", "spat", "on", "it", "too"])
    assert found.reference.tolist() == [0, 1, 2, 3, 4, ABSENT]
    assert found.hypothesis.tolist() == [ABSENT, 0, 1, 2, 3, 4]
    assert found.correct.tolist() == [False, True, False, True, True, False]
    assert found.errors == 3


def test_a_tie_goes_to_the_alignment_that_ends_in_a_deletion():
    assert steps("ab", "ba") == [(ABSENT, 0), (0, 1), (1, ABSENT)]


def test_empty_sides():
    assert steps("", "") == []
    assert steps("ab", "") == [(0, ABSENT), (1, ABSENT)]
    assert steps("", "a") == [(ABSENT, 0)]


def check_minimal_and_complete(reference, hypothesis):
    found = align(reference, hypothesis)
    assert found.errors == Levenshtein.distance(reference, hypothesis)
    assert found.reference[found.reference != ABSENT].tolist() == list(range(len(reference)))
    assert found.hypothesis[found.hypothesis != ABSENT].tolist() == list(range(len(hypothesis)))
    pairs = zip(found.reference[found.correct], found.hypothesis[found.correct], strict=True)
    assert all(reference[i] == hypothesis[j] for i, j in pairs)


@given(st.text("abc", max_size=150), st.text("abcd", max_size=150))
def test_alignments_are_minimal_and_complete(reference, hypothesis):
    check_minimal_and_complete(reference, hypothesis)


@pytest.mark.parametrize("lengths", [(64, 512), (65, 513), (1500, 1024), (3, 1400), (1400, 3)])
def test_across_machine_words_and_kept_columns(lengths):
    draw = random.Random(0)
    check_minimal_and_complete(*(draw.choices(range(5), k=length) for length in lengths))


def test_three_hours_of_unrelated_words_need_little_memory():
    align("a", "b")
    draw = random.Random(0)
    reference, hypothesis = (draw.choices(range(3000), k=30_000) for _ in range(2))
    tracemalloc.start()
    found = align(reference, hypothesis)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert found.errors == Levenshtein.distance(reference, hypothesis)
    assert peak < 20e6
