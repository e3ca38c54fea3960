import math
import pickle
import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onoma_kws.errors import InputError
from onoma_kws.formats.k2_files import read_k2, write_k2
from onoma_kws.formats.posteriors import PosteriorStore, to_log_probs, write_posteriors
from onoma_kws.formats.tokens import read_tokens
from onoma_kws.formats.torch_files import read_torch_file
from onoma_kws.lattice.builder import empty_lattice
from onoma_kws.lattice.posteriors import TokenSet
from onoma_kws.lattice.word_lattice import Lattice, TimedWord
from onoma_kws.utterance import Segment

TOKENS = TokenSet(("<blk>", "a", "b"), 0)
SEGMENT = Segment("s", "r", 1.0, 5.0)
PROBS = np.tile([[0.5, 0.25, 0.25], [0.1, 0.1, 0.8]], (50, 1))


def test_tokens_lose_disambiguation_symbols_and_prefer_blk_to_pad(tmp_path):
    (tmp_path / "t").write_text("<pad> 0\n# 1\n<blk> 2\n#0 3\n#1 4\n")
    assert read_tokens(tmp_path / "t") == TokenSet(("<pad>", "#", "<blk>"), 2)


def test_tokens_need_a_blank(tmp_path):
    (tmp_path / "t").write_text("a 0\nb 1\n")
    with pytest.raises(InputError, match="no token is the blank"):
        read_tokens(tmp_path / "t")


def test_bytes_are_eighths_of_a_nat_and_are_renormalised():
    expected = np.array([0, -1, -2]) - math.log(1 + math.exp(-1) + math.exp(-2))
    assert to_log_probs(np.array([[0, 8, 16]], np.uint8))[0] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("stored", [PROBS, np.log(PROBS), np.log(PROBS) + 7, PROBS.astype("f2")])
def test_probabilities_logs_and_logits_read_alike(tmp_path, stored):
    np.savez(tmp_path / "r.npz", s=stored)
    loaded = PosteriorStore.open(tmp_path, TOKENS, [SEGMENT]).load(SEGMENT)
    assert np.exp(loaded.log_probs) == pytest.approx(PROBS, abs=1e-3)
    assert loaded.frame_shift == 0.04


def test_written_posteriors_come_back_past_a_recording_that_has_none(tmp_path):
    write_posteriors(tmp_path / "r.npz", [("s", np.log(PROBS))])
    absent = Segment("longer", "other", 0, 9)
    store = PosteriorStore.open(tmp_path, TOKENS, [absent, SEGMENT])
    assert store.load(SEGMENT).log_probs == pytest.approx(np.log(PROBS), abs=1 / 8)
    with pytest.raises(InputError, match="no posteriors for segment longer"):
        store.load(absent)


@pytest.mark.parametrize(
    ("stored", "shift", "message"),
    [
        (PROBS[:, :2], None, "2 tokens a frame, but the token list has 3"),
        (PROBS, 0.02, "does not fit a frame shift of 0.02"),
        (PROBS * np.nan, None, "not numbers"),
        (PROBS[0], None, "not a uint8 or float array"),
        (np.array([[{}] * 3] * 100), None, "damaged"),
    ],
)
def test_posteriors_that_do_not_fit_are_refused(tmp_path, stored, shift, message):
    np.savez(tmp_path / "r.npz", s=stored)
    with pytest.raises(InputError, match=message):
        PosteriorStore.open(tmp_path, TOKENS, [SEGMENT], shift).load(SEGMENT)


class _Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_a_torch_file_cannot_run_code(tmp_path):
    with zipfile.ZipFile(tmp_path / "HLG.pt", "w") as archive:
        archive.writestr("archive/data.pkl", pickle.dumps({"arcs": _Touches(tmp_path / "ran")}))
    with pytest.raises(InputError, match="it would run"):
        read_torch_file(tmp_path / "HLG.pt")
    assert not (tmp_path / "ran").exists()


def test_torch_views_keep_their_values(tmp_path):
    import torch

    torch.save({"view": torch.arange(12).reshape(3, 4)[1:, ::2].T}, tmp_path / "x.pt")
    assert read_torch_file(tmp_path / "x.pt")["view"].tolist() == [[4, 8], [6, 10]]


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("k2") / "lattices.pt"
    said = [TimedWord("a", 0.5, 0.75), TimedWord("b", 1.0, 2.0)]
    write_k2(path, [("one", Lattice.from_words(said)), ("none", empty_lattice())])
    return path


def test_word_lattices_need_no_k2_to_be_written_and_read(saved):
    lattices = dict(read_k2(saved))
    assert lattices["one"].time.tolist() == [0.5, 1, 2]
    assert lattices["one"].end.tolist() == [0.75, 2]
    assert lattices["none"].num_arcs == 0


@given(st.lists(st.tuples(st.integers(0, 10**6), st.integers(0, 255)), min_size=1, max_size=3))
def test_a_damaged_file_is_read_or_refused(saved, changes):
    with zipfile.ZipFile(saved) as archive:
        parts = {name: bytearray(archive.read(name)) for name in archive.namelist()}
    names = [name for name, data in parts.items() if data and "/data" in name]
    for place, value in changes:
        data = parts[names[place % len(names)]]
        data[place // len(names) % len(data)] = value
    with zipfile.ZipFile(damaged := saved.with_name("damaged.pt"), "w") as archive:
        for name, data in parts.items():
            archive.writestr(name, bytes(data))
    try:
        for _, lattice in read_k2(damaged):
            assert (lattice.source < lattice.target).all()
    except InputError as error:
        assert "\n" not in str(error)
