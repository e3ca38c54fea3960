import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onoma_kws.errors import InputError
from onoma_kws.ngram import estimate
from onoma_kws.ngram.packed import PackedTrigram, step
from onoma_kws.runtime.arrays import Ragged

WORDS = list("abcde")
rows = st.lists(st.lists(st.integers(0, 4), max_size=6), min_size=1, max_size=12)


def trigram(text):
    return estimate(Ragged.from_rows(text), WORDS, 3)


@given(rows, rows)
def test_packing_and_unpacking_keep_the_scores(text, asked):
    model, asked = trigram(text), Ragged.from_rows(asked)
    packed = PackedTrigram.pack(model)
    assert packed.log_probs(asked) == pytest.approx(model.log_probs(asked), abs=6e-4)
    assert packed.unpacked().log_probs(asked) == pytest.approx(packed.log_probs(asked), abs=1e-5)


@given(rows, st.lists(st.integers(0, 4), max_size=3))
def test_every_state_sums_to_one(text, history):
    packed = PackedTrigram.pack(trigram(text))
    state = packed.start
    for word in history:
        state = step(packed.trie, state, word)[1]
    probs = [np.exp(step(packed.trie, state, word)[0]) for word in range(len(packed.words))]
    assert sum(probs) == pytest.approx(1, abs=6e-4)


def test_a_large_vocabulary_leaves_fewer_bits():
    words = [f"w{number}" for number in range(131_069)]
    text = Ragged.from_rows([[131_068, 0, 70_000], [0, 70_000, 131_068]])
    model = estimate(text, words, 3)
    packed = PackedTrigram.pack(model)
    assert packed.trie.bits == 15
    assert packed.log_probs(text) == pytest.approx(model.log_probs(text), abs=1.1e-3)


def test_both_stored_forms_load(tmp_path):
    text = [[0, 1, 2], [0, 1, 3]]
    model, asked = trigram(text), Ragged.from_rows(text)
    packed = PackedTrigram.pack(model)
    for name, stored in (("floats", model), ("packed", packed)):
        stored.save(tmp_path / name)
        assert np.array_equal(
            PackedTrigram.load(tmp_path / name).totals(asked), packed.totals(asked)
        )
    np.save(tmp_path / "packed/backoff.npy", packed.trie.backoff[:-1])
    with pytest.raises(InputError, match="not of one model"):
        PackedTrigram.load(tmp_path / "packed")
