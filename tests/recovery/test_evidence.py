"""Features that draw on the model: the company that a name keeps, and what its trigram decoded."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from onoma.corpus.storage import load_pool
from onoma.model.pool_index import load_articles
from onoma.model.store import read_parts
from onoma.model.training import TrainingOptions, train_corpus, train_sounds
from onoma.recovery.candidates.recogniser_features import decoder_features
from onoma.recovery.candidates.spans import Spans
from onoma.recovery.priors.company import company_features
from onoma_kws.runtime.arrays import Ragged
from onoma_kws.utterance import Token


def test_company_worked_by_hand():
    articles = Ragged.from_rows([[0, 1, 2], [1, 2], [5]])  # of Pfizer, Sahin and Zhao
    names = Ragged.from_rows([[0], [1], [2], [], [1, 0]])  # those, a stranger, and a phrase
    features = company_features(articles, names, np.array([1.0, 0.1, 0.1, 1.0, 0.1]))
    # Only Pfizer was found. Two of its three articles have Sahin, and it has no other's support.
    expected = [0.001, 0.001 + 2 / (3 + 2), 0.001, np.nan, 0.001]
    assert np.exp(features["company"]) == pytest.approx(expected, nan_ok=True)
    assert features["company_share"] == pytest.approx([0, 2 / 3, 0, np.nan, 0], nan_ok=True)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sets(st.integers(0, 9), min_size=1), st.floats(0, 1)), max_size=64))
def test_company_is_a_sum_over_the_names_found(names):
    articles = Ragged.from_rows(sorted(held) for held, _ in names)
    words = Ragged.from_rows([each] for each in range(len(names)))
    features = company_features(articles, words, np.array([chance for _, chance in names]))
    expected = [
        sum(
            chance * len(own & held) / (len(held) + 2)
            for other, (held, chance) in enumerate(names)
            if other != name and chance > 0.3
        )
        for name, (own, _) in enumerate(names)
    ]
    assert np.exp(features["company"]) - 0.001 == pytest.approx(expected, abs=1e-9)


def test_a_model_without_stored_articles_has_the_same(tmp_path):
    texts = "Zhao won.", "They won. Sahin's firm and Zhao won.", "They won.", "Sahin and Sahin won."
    (tmp_path / "news.jsonl").write_text("".join(f'{{"text": "{each}"}}\n' for each in texts))
    (tmp_path / "words.txt").write_text("they\nwon\nfirm\nand\n")
    model, options = tmp_path / "model", TrainingOptions()
    train_corpus(model, [tmp_path / "news.jsonl"], tmp_path / "words.txt", options.corpus)
    train_sounds(model, options.sounds)
    parts = read_parts(model)
    pool = load_pool(parts["corpus"])
    for sounds in (parts["sounds"], tmp_path):
        articles = load_articles(sounds, parts["corpus"], pool)
        held = {word: articles[each].tolist() for each, word in enumerate(pool.words)}
        assert held == {"zhao": [0, 1], "sahin": [1, 3]}


def test_decoder_features_worked_by_hand():
    first = [Token("the", 0, 0.2, 1.0), Token("car", 0.2, 0.6, 0.6), Token("said", 0.6, 1, 1.0)]
    decoded = first, [Token("sall", 0.1, 0.5, 0.9)]
    block = SimpleNamespace(
        one_bests=[SimpleNamespace(decoded=each) for each in decoded],
        spoken=["dakar", "said", "sall"],
    )
    words = np.arange(3)
    times = np.array([[0, 0.59, 0.1], [0.61, 1, 0.5]])
    spans = Spans(np.array([0, 0, 1]), words, words + 1, *times)
    features = decoder_features(block, spans, {"the", "car", "said"})
    assert features["decoder_agrees"].tolist() == [0, 1, 1]
    assert features["decoder_oovs"].tolist() == [0, 0, 1]
    assert features["decoder_added_words"].tolist() == [1, 0, 0]
    assert np.exp(features["decoder_doubt"]) == pytest.approx([0.41, 0.01, 0.11])
