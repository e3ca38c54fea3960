"""k2's sums, on lattices small enough to work by hand or to enumerate."""

import logging
import sys
from dataclasses import replace
from itertools import product
from math import isnan, log

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onoma_kws.lattice.word_lattice import Lattice
from onoma_kws.pronounce import Pronunciations
from onoma_kws.runtime.arrays import Ragged
from onoma_kws.search import composition
from onoma_kws.search.composition import WORST_SCORE, k2_imports, lattice_scores
from onoma_kws.search.composition_graphs import MOST_INSERTIONS, PhoneLattices
from onoma_kws.search.matching import EditCosts
from onoma_kws.search.variants import Variants

needs_k2 = pytest.mark.skipif(not k2_imports(), reason="k2 is not installed")
PHONES = "abc"
SAME, OTHER, DELETE, INSERT = 0.7, 0.1, 0.1, 0.05


def edit_costs(delete=DELETE, insert=INSERT):
    tables = np.where(np.eye(3), SAME, OTHER), np.full(3, delete), np.full(3, insert)
    return EditCosts(*(-np.log(each).astype(np.float32) for each in tables))


NO_GAPS = edit_costs(1e-20, 1e-20)


def as_phones(texts):
    return Ragged.from_rows([PHONES.index(each) for each in text] for text in texts)


class Phonetic:
    """Each letter is a phone."""

    def pronounce(self, words, count):
        said = np.flatnonzero([bool(word) for word in words])
        return Pronunciations(as_phones(words).take(said), said, np.zeros(len(said)))


def lattice_of(*arcs):
    """From (source, target, word, weight, LM probability); state s is at s seconds."""
    source, target, words, weight, lm = map(np.array, zip(*arcs, strict=True))
    return Lattice(
        words=["<eps>", *words.tolist()],
        time=np.arange(target.max() + 1, dtype=np.float32),
        source=source.astype(np.int32),
        target=target.astype(np.int32),
        word=np.arange(1, len(arcs) + 1, dtype=np.int32),
        end=target.astype(np.float32),
        acoustic=np.log(weight / lm).astype(np.float32),
        lm=np.log(lm).astype(np.float32),
    )


def score(lattice, start, end, keyword, costs=NO_GAPS):
    """Both sums. The keyword maps its pronunciations to their probabilities."""
    zeros = np.zeros(len(keyword), np.int64)
    said = Variants.from_rows(as_phones(keyword), np.log(list(keyword.values())), zeros, 1)
    one = np.zeros(1, np.int64)
    phones = PhoneLattices.from_lattices([lattice], Phonetic())
    found = lattice_scores(phones, one, one + start, one + end, said, one, costs)
    return found["lattice_likelihood"][0], found["lattice_ratio"][0]


FORK = lattice_of(
    (0, 1, "c", 0.5, 0.5), (1, 2, "ab", 0.3, 0.5), (1, 2, "ac", 0.1, 0.01), (2, 3, "cc", 2.0, 0.5)
)


@needs_k2
def test_paths_are_weighed_by_their_posteriors_and_the_ratio_divides_by_the_language_model():
    likelihood = 0.75 * SAME * OTHER + 0.25 * SAME * SAME
    ratio = 0.75 * SAME * OTHER / 0.5 + 0.25 * SAME * SAME / 0.01
    assert score(FORK, 1, 2, {"ac": 1}) == pytest.approx((log(likelihood), log(ratio)), abs=1e-4)


@needs_k2
def test_pronunciations_are_summed():
    as_ab, as_bb = 0.75 * 0.49 + 0.25 * 0.07, 0.75 * 0.07 + 0.25 * 0.01
    found, _ = score(FORK, 1, 2, {"ab": 0.6, "bb": 0.4})
    assert found == pytest.approx(log(0.6 * as_ab + 0.4 * as_bb), abs=1e-4)


@needs_k2
def test_alignments_are_summed():
    # "ab" as "a": b is deleted; or a is, and b is recognised as a; or both are, and a is inserted.
    expected = SAME * DELETE + DELETE * OTHER + DELETE * DELETE * INSERT
    found, _ = score(lattice_of((0, 1, "a", 1.0, 0.5)), 0, 1, {"ab": 1}, edit_costs())
    assert found == pytest.approx(log(expected), abs=1e-4)


@needs_k2
def test_a_sequence_starts_and_ends_at_any_word_boundary_near_the_stretch():
    lattice = lattice_of((0, 1, "a", 1.0, 0.5), (1, 2, "bb", 1.0, 0.5), (2, 3, "c", 1.0, 0.5))
    times = np.array([0.9, 1, 2, 2.1], np.float32)
    lattice = replace(lattice, time=times, end=times[1:])
    as_abb, as_bbc = OTHER * SAME * OTHER, SAME**3
    assert score(lattice, 1, 2, {"bbc": 1})[0] == pytest.approx(log(as_abb + as_bbc), abs=1e-4)
    assert score(FORK, 1, 2, {"cab": 1})[0] < -40  # its c is a second away
    assert score(FORK, 1.4, 1.6, {"ab": 1}) == score(FORK, 1, 2, {"ab": 1})  # inside a long word
    assert score(FORK, 7, 8, {"ab": 1}) == (WORST_SCORE, WORST_SCORE)


def alignments(said, recognised, inserted=0):
    """The probability over all alignments, with a gap's deletions before its insertions."""
    if not said and not recognised:
        return 1.0
    total = DELETE * alignments(said[1:], recognised) if said and not inserted else 0.0
    if recognised and inserted < MOST_INSERTIONS:
        total += INSERT * alignments(said, recognised[1:], inserted + 1)
    if said and recognised:
        total += (OTHER, SAME)[said[0] == recognised[0]] * alignments(said[1:], recognised[1:])
    return total


_WORDS = st.text(PHONES, min_size=1, max_size=3)
_SLOT = st.lists(st.tuples(_WORDS, st.floats(0.1, 1), st.floats(0.1, 0.9)), min_size=1, max_size=3)


@needs_k2
@settings(max_examples=30, derandomize=True, deadline=None)
@given(_SLOT, _SLOT, st.booleans(), st.text(PHONES, min_size=3, max_size=6))
def test_the_sums_are_those_of_an_enumeration(before, after, pauses, keyword):
    slots = [before, [("<sil>", 0.5, 0.5)] * pauses + [("a", 0.5, 0.2)], after]
    lattice = lattice_of(*((at, at + 1, *arc) for at, slot in enumerate(slots) for arc in slot))
    total, likelihood, ratio = 0.0, 0.0, 0.0
    for path in product(*slots):
        words, weights, lm = zip(*path, strict=True)
        joint = np.prod(weights) * alignments(keyword, "".join(words).replace("<sil>", ""))
        total, likelihood = total + np.prod(weights), likelihood + joint
        ratio += joint / np.prod(lm)
    expected = log(likelihood / total), log(ratio / total)
    assert score(lattice, 0, 3, {keyword: 1}, edit_costs()) == pytest.approx(expected, abs=0.01)


@needs_k2
def test_candidates_keep_their_order_across_batches_and_absent_evidence_is_nan(monkeypatch):
    monkeypatch.setattr(composition, "_BATCH", 40)
    said = Variants.from_rows(as_phones(["ab", "cabcc", ""]), np.zeros(3), np.arange(3), 3)
    no_lm = replace(FORK, acoustic=FORK.acoustic + FORK.lm, lm=0 * FORK.lm)
    lattices = [None, FORK, Lattice.from_words([]), no_lm]
    rows = np.array(
        [(1, 1, 2, 0), (0, 1, 2, 0), (1, 0, 3, 1), (2, 1, 2, 0), (1, 1, 2, 2), (3, 1, 2, 0)]
    )
    phones = PhoneLattices.from_lattices(lattices, Phonetic())
    found = lattice_scores(phones, *rows.T[:3], said, rows[:, 3], NO_GAPS)
    short, whole = log(0.75 * 0.49 + 0.25 * 0.07), log(0.75 * SAME**5 + 0.25 * SAME**4 * OTHER)
    expected = [short, np.nan, whole, np.nan, np.nan, short]
    assert found["lattice_likelihood"] == pytest.approx(expected, abs=1e-4, nan_ok=True)
    assert np.isnan(found["lattice_ratio"]).tolist() == [False, True, False, True, True, True]


def test_without_k2_the_scores_are_missing_and_the_log_says_so_once(monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "k2", None)
    k2_imports.cache_clear()
    try:
        with caplog.at_level(logging.INFO, composition.__name__):
            found = [score(FORK, 1, 2, {"ab": 1}) for _ in range(2)]
    finally:
        k2_imports.cache_clear()
    assert all(isnan(value) for pair in found for value in pair)
    assert caplog.text.count("k2 does not import") == 1
