import numpy as np
import pytest

from onoma_kws.errors import InputError
from onoma_kws.formats.inputs import SpeechInputs
from onoma_kws.formats.lattices import stream_lattices
from onoma_kws.formats.posteriors import PosteriorStore, write_segment_posteriors
from onoma_kws.lattice.posteriors import TokenSet
from onoma_kws.utterance import Segment

TOKENS = TokenSet(("<blk>", "a", "b"), 0)
SEGMENT = Segment("s", "r", 0, 4)
PROBS = np.tile([[0.9, 0.06, 0.04], [0.8, 0.1, 0.1], [0.7, 0.2, 0.1], [0.1, 0.85, 0.05]], (25, 1))
LOGS = np.log(PROBS)
BYTES = np.rint(-8 * LOGS).astype(np.uint8)


def load(tmp_path, stored):
    np.savez(tmp_path / "r.npz", s=stored)
    return PosteriorStore.open(tmp_path, TOKENS, [SEGMENT]).load(SEGMENT)


@pytest.mark.parametrize(
    ("stored", "padding"),
    [(PROBS, 0), (LOGS, 0), (LOGS, -np.inf), (LOGS + 7, 0), (LOGS + 7, -100), (BYTES, 0)],
)
def test_padding_changes_neither_the_posteriors_nor_the_frame_shift(tmp_path, stored, padding):
    loaded = load(tmp_path, np.pad(stored, ((0, 60), (0, 0)), constant_values=padding)[None])
    assert np.exp(loaded.log_probs) == pytest.approx(PROBS, abs=0.02)
    assert loaded.frame_shift == 0.04


def test_pruned_probabilities_are_not_taken_for_logits(tmp_path):
    loaded = load(tmp_path, np.where(PROBS > 0.05, PROBS, 0))
    assert np.exp(loaded.log_probs[0]) == pytest.approx([0.9 / 0.96, 0.06 / 0.96, 0])


@pytest.mark.parametrize(
    ("stored", "message"),
    [
        (-LOGS, "negated log probabilities"),
        (-LOGS - 3, "are the scores negated"),
        (np.log10(PROBS), "base 10"),
        (np.log2(PROBS), "base 2"),
        (100 * PROBS, "do not sum to 1"),
        (PROBS / PROBS.sum(axis=0), "do not sum to 1"),
        (np.sqrt(PROBS), "do not sum to 1"),
        ((255 * PROBS).astype(np.uint8), "not -8 times"),
        (np.pad(PROBS, ((2, 0), (0, 0))), "no token in frame 0"),
        (0 * PROBS, "no token in frame 0"),
    ],
)
def test_numbers_that_cannot_be_posteriors_are_refused(tmp_path, stored, message):
    with pytest.raises(InputError, match=f"r.npz: s .*{message}"):
        load(tmp_path, stored)


def test_a_long_id_can_be_stored(tmp_path):
    segment = Segment("я" * 200, "ю" * 200, 0, 4)
    write_segment_posteriors(tmp_path, segment.id, LOGS)
    assert len(PosteriorStore.open(tmp_path, TOKENS, segment).load(segment).log_probs) == 100


def test_a_folder_gives_every_slf_file_and_refuses_two_with_one_stem(tmp_path):
    def keys(*names):
        for name in names:
            (tmp_path / name).write_text("N=2 L=1\nI=0 t=0\nI=1 t=1\nJ=0 S=0 E=1 W=a\n")
        return [entry.key for entry in stream_lattices([tmp_path], SpeechInputs())]

    assert keys("u.lat", "v.slf", "w.SLF") == ["u", "v", "w"]
    with pytest.raises(InputError, match=r"u.slf: it and .*u.lat are both lattice u"):
        keys("u.slf")
