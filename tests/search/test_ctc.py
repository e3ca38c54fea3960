import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onoma_kws.lattice.greedy import greedy_words
from onoma_kws.lattice.posteriors import Posteriors, TokenSet
from onoma_kws.runtime.arrays import code_points
from onoma_kws.search.ctc import IMPOSSIBLE, SparseFrames, SparsePosteriors

PIECES = TokenSet(("<blk>", "a", "▁a", "b", "ab", "▁"), blank=0)


def random_posteriors(seed, frames, peak=1.0):
    probabilities = np.random.default_rng(seed).dirichlet([peak] * 6, frames) + 1e-6
    return Posteriors(np.log(probabilities).astype(np.float32), PIECES, 0.04)


def every_spelling(posteriors):
    totals = Counter()
    frames = len(posteriors.log_probs)
    for path in itertools.product(range(6), repeat=frames):
        text = "".join(PIECES.spellings[token] for token, _ in itertools.groupby(path))
        totals[text.replace(" ", "")] += np.exp(posteriors.log_probs[range(frames), path].sum())
    return totals


def scores(posteriors, texts, start=0.0, end=9.0, padding=0.0):
    """The posteriors are the second of two segments, and the first has none."""
    frames = SparseFrames.concatenate(list(map(SparseFrames.from_posteriors, (None, posteriors))))
    sparse, each = SparsePosteriors(frames, PIECES, 0.04), np.ones(len(texts), int)
    assert np.isnan(sparse.scores(code_points(texts), 0 * each, 0.0 * each, 9.0 * each)).all()
    return sparse.scores(code_points(texts), each, start * each, end * each, padding)


@given(st.integers(0, 1000), st.integers(1, 3))
def test_a_score_sums_every_path_that_spells_the_text(seed, frames):
    posteriors = random_posteriors(seed, frames)
    # Stored log probabilities are sixteenths of a nat.
    posteriors.log_probs[:] = np.rint(16 * posteriors.log_probs) / 16
    texts, totals = zip(*every_spelling(posteriors).items(), strict=True)
    assert scores(posteriors, texts) == pytest.approx(np.log(totals), abs=1e-4)


def test_a_text_that_the_tokens_or_the_frames_cannot_hold_is_impossible():
    assert scores(random_posteriors(0, 3), ["z", "bbb"]).tolist() == [IMPOSSIBLE, IMPOSSIBLE]


def test_padding_takes_in_silence_and_no_other_sound():
    rows = [[0, 1, 0, 0, 0, 0], [0.75, 0.25, 0, 0, 0, 0], [0, 0, 0, 1, 0, 0]]
    posteriors = Posteriors(np.log(np.array(rows, np.float32) + 1e-9), PIECES, 0.04)
    assert scores(posteriors, ["ab"], 0.08)[0] < -15
    assert np.exp(scores(posteriors, ["ab"], 0.08, padding=1)) == pytest.approx([0.25], abs=0.01)


@pytest.mark.parametrize(
    ("tokens", "path", "words", "first", "stop"),
    [
        (PIECES, [0, 2, 2, 3, 0, 3, 5, 4, 0, 2], ["abb", "ab", "a"], [1, 7, 9], [6, 8, 10]),
        (TokenSet(("<pad>", "|", "A", "B"), 0), [2, 3, 1, 1, 0, 3], ["ab", "b"], [0, 5], [2, 6]),
        (PIECES, [0, 0], [], [], []),
    ],
)
def test_greedy_words_and_their_frames(tokens, path, words, first, stop):
    log_probs = np.log(np.eye(len(tokens.symbols), dtype=np.float32)[path] + 1e-9)
    greedy = greedy_words(Posteriors(log_probs, tokens, 0.04))
    assert (greedy.words, greedy.first.tolist(), greedy.stop.tolist()) == (words, first, stop)


def test_a_letter_that_ties_with_a_later_blank_is_kept():
    tokens = TokenSet(("a", "b", "<blk>"), 2)
    frames = np.log(np.array([[0.9, 0.05, 0.05], [0.1, 0.45, 0.45]], np.float32))
    assert greedy_words(Posteriors(frames, tokens, 0.04)).words == ["ab"]
