import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from onoma_kws.errors import InputError
from onoma_kws.ngram import NgramModel, estimate, step
from onoma_kws.ngram.kneser_ney import estimate_discounts
from onoma_kws.runtime.arrays import Ragged

WORDS = list("abcde")
texts = st.lists(st.lists(st.integers(0, 4), max_size=8), max_size=12).map(Ragged.from_rows)


def markov_text(sentences, seed):
    moves = np.random.default_rng(0).dirichlet(np.full(30, 0.1), 30).cumsum(1)
    draws = np.random.default_rng(seed).random((sentences, 10))
    rows = np.zeros((sentences, 10), np.int32)
    for column in range(10):
        rows[:, column] = (moves[rows[:, column - 1], :-1] < draws[:, [column]]).sum(1)
    return Ragged.from_rows(rows)


def test_bigram_worked_by_hand():
    # Bigrams: <s> a (2), a b, a </s>, b </s>. Left contexts: a 1, b 1, </s> 2.
    model = estimate(Ragged.from_rows([[0, 1], [0]]), ["a", "b"], 2)
    uniform = (0.5 + 0.5 + 1) / 4 / 4
    a, b, end = 0.5 / 4 + uniform, 0.5 / 4 + uniform, 1 / 4 + uniform
    seen = [1 / 2 + a / 2, 0.5 / 2 + b / 2, 0.5 + end / 2]
    unseen = [b / 2, uniform / 2, end]
    scores = model.log_probs(Ragged.from_rows([[0, 1], model.ids(["b", "new"])]))
    assert np.exp(scores) == pytest.approx(seen + unseen)


def test_discounts_worked_by_hand():
    counts = np.array([1] * 8 + [2] * 4 + [3] * 2 + [4, 9], np.int32)
    assert estimate_discounts(counts) == pytest.approx([0, 0.5, 1.25, 2])


@given(texts, st.integers(1, 6), st.none() | st.integers(0, 20))
def test_every_state_sums_to_one(text, order, max_ngrams):
    model = estimate(text, WORDS, order, max_ngrams=max_ngrams)
    for state in range(len(model.trie.backoff)):
        scores = [step(model.trie, state, word)[0] for word in range(len(model.words))]
        assert np.exp(scores).sum() == pytest.approx(1, abs=1e-5)
    assert max_ngrams is None or sum(model.sizes[1:]) <= max_ngrams


@given(texts, st.integers(2, 5))
def test_holds_exactly_the_ngrams_of_the_text(text, order):
    model = estimate(text, WORDS, order)
    rows = [[model.begin, *text[row], model.end] for row in range(len(text))]
    expected = {tuple(row[at : at + order]) for row in rows for at in range(len(row) - order + 1)}
    nodes = np.arange(len(model.trie.word))[model.nodes(order)]
    assert list(map(tuple, model.ngrams(nodes, order))) == sorted(expected)


def test_pruning_keeps_what_predicts():
    text, held_out = markov_text(500, 1), markov_text(300, 2)
    words = [f"w{number}" for number in range(30)]
    full, pruned, bare = (estimate(text, words, 3, max_ngrams=n) for n in (None, 200, 0))
    best, middle, worst = (model.totals(held_out).mean() for model in (full, pruned, bare))
    assert sum(full.sizes[1:]) > 1000
    assert middle - worst > 0.9 * (best - worst) > 0


def test_words_outside_a_fixed_vocabulary_count_as_unknown():
    model = estimate(Ragged.from_rows([[0, 1], [0, 2]]), WORDS, 2, vocabulary=["z", "a"])
    same = estimate(Ragged.from_rows([[1, 4], [1, 4]]), ["z", "a", "<s>", "</s>", "<unk>"], 2)
    assert model.words == same.words
    assert np.array_equal(model.trie.log_prob, same.trie.log_prob)


def test_saved_model_scores_the_same_and_damage_is_named(tmp_path):
    text = Ragged.from_rows([[0, 1, 2], [], [1, 1]])
    model = estimate(text, WORDS, 3)
    model.save(tmp_path)
    assert np.array_equal(NgramModel.load(tmp_path).totals(text), model.totals(text))
    np.save(tmp_path / "suffix.npy", np.zeros(2, np.int32))
    with pytest.raises(InputError, match="damaged"):
        NgramModel.load(tmp_path)
