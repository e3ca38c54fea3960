from itertools import groupby

import numpy as np
import pytest
from first_pass.toy_speech import LETTERS, posteriors
from hypothesis import given
from hypothesis import strategies as st

from onoma.first_pass.merged_frames import drop_unlikely_tokens, skip_frames


def steps_of(frames, penalty=0.0):
    steps = skip_frames(posteriors(frames, LETTERS).log_probs, 0, penalty, 5.0)
    best = [LETTERS.symbols[label] for label in steps.scores.argmax(axis=1)]
    return list(zip(best, steps.first.tolist(), steps.stop.tolist(), strict=True))


def test_runs_merge_and_only_a_blank_between_repeats_stays():
    assert steps_of("_ _ A A _ L _ _ L B/C _ C _") == [
        ("A", 2, 4),
        ("L", 5, 6),
        ("<blk>", 6, 8),
        ("L", 8, 9),
        ("B", 9, 10),
        ("<blk>", 10, 11),
        ("C", 11, 12),
        ("<blk>", 12, 13),
    ]


def test_a_frame_that_could_only_move_a_boundary_is_merged():
    assert steps_of("A A/B B B/_ _ C") == [("A", 0, 2), ("B", 2, 3), ("C", 5, 6)]
    assert len(steps_of("L L/_ L")) == 3  # one letter or two


def test_a_blank_penalty_makes_blank_frames_doubtful():
    assert len(steps_of("A _ _ B", penalty=9.0)) == 4


@given(st.lists(st.sampled_from("__AB"), max_size=30))
def test_the_greedy_string_is_kept(frames):
    said = [label for label, _ in groupby(frames) if label != "_"]
    labels = (label for label, _, _ in steps_of(" ".join(frames)))
    assert [label for label, _ in groupby(labels) if label != "<blk>"] == said


@pytest.mark.parametrize(
    ("beam", "least", "most", "kept"),
    [(2.5, 1, 9, [0, 1, 3, 5]), (0.5, 2, 9, [0, 1, 5]), (9.0, 1, 2, [0, 1, 5])],
)
def test_the_best_tokens_stay_with_the_blank(beam, least, most, kept):
    scores = np.array([[-30, 0, -8, -2, -4, -1]], np.float32)
    drop_unlikely_tokens(scores, beam, least, most)
    assert np.flatnonzero(np.isfinite(scores[0])).tolist() == kept
