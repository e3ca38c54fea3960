import datetime
from collections import Counter
from dataclasses import replace
from itertools import chain
from typing import get_args

import numpy as np
import pytest
from news_articles import KEYS, VOCABULARY, news_records, news_text
from recipes.news.ranking import baselines as gensim_training
from recipes.news.ranking.presets import train_ranker
from scipy.special import log_softmax
from topical_corpus import TOPICS, article

from onoma.corpus.collection import Article
from onoma.corpus.tfidf import tf_idf, unit
from onoma.corpus.word_ids import encode_articles
from onoma.ranking import load_ranker
from onoma.ranking.embedding import baselines, phases
from onoma.ranking.embedding.minibatches import Minibatches
from onoma.ranking.embedding.network import HALVES
from onoma.ranking.embedding.trainer import DcbowTrainer
from onoma.ranking.postings import Postings
from onoma.ranking.ranker import TermCounts
from onoma.ranking.ranker_options import Kind, NetworkOptions, Preprocessing, RankerOptions
from onoma.ranking.training_set import TrainingSet
from onoma.ranking.version1.ridge import local_ridge

PAPER = NetworkOptions("paper", "skip-gram", first_epochs=3, second_epochs=1)


def unseen(topic):
    return Counter(chain.from_iterable(article(topic, 1000)))


def training_set(articles, vocabulary=VOCABULARY):
    return TrainingSet(*encode_articles(articles, vocabulary), vocabulary, Preprocessing())


def trained(data, directory, **options):
    train_ranker(data, RankerOptions(**{"dimensions": 16} | options), directory)
    return load_ranker(directory)


@pytest.mark.parametrize(
    "options",
    [{"kind": kind} for kind in (*get_args(Kind), "average-vec", "lda") if kind != "frequency"]
    + [{"kind": kind, "network": PAPER} for kind in HALVES]
    + [{"kind": "doc2vec", "passes": 50}],
    ids=lambda options: f"{options['kind']}{'-paper' * ('network' in options)}",
)
def test_each_topic_brings_its_name(news, tmp_path, options, monkeypatch):
    for module in (baselines, gensim_training):
        monkeypatch.setattr(module, "SUBSAMPLING", 0)  # each of a hundred words is too frequent
    ranker = trained(news, tmp_path, **options)
    best = [news.pool.words[ranker.log_priors(unseen(topic)).argmax()] for topic in range(TOPICS)]
    assert best == KEYS
    for counts in ({}, {"unheard": 1}, {"wbaq": 0.01}, unseen(0)):
        priors = ranker.log_priors(counts)
        assert np.isfinite(priors).all() and (priors <= 0).all()
        assert np.array_equal(priors, ranker.log_priors(counts))


@pytest.mark.parametrize("kind", ["combined", "d-cbow2+", "neighbours", "frequency"])
@pytest.mark.parametrize("text", ["wbaq xbaq", "Zorblat", "wbaq Zorblat", "wbaq Zorblat Zorblat"])
def test_the_smallest_corpora(tmp_path, kind, text):
    data = training_set([Article("1", text)])
    priors = trained(data, tmp_path, kind=kind).log_priors({"wbaq": 1})
    assert priors.shape == (text.count("Zorblat") > 0,) and np.isfinite(priors).all()


def test_a_seed_fixes_the_result(news, tmp_path):
    first, second = (trained(news, tmp_path / name).log_priors(unseen(1)) for name in "ab")
    assert np.array_equal(first, second)


def test_a_date_tells_apart_two_names_of_one_story(tmp_path):
    days = datetime.date(2019, 1, 1), datetime.date(2021, 1, 1)
    pair = [
        Article(n, news_text(0, 0, n), date=d) for n, d in zip(("Ulm", "Ems"), days, strict=True)
    ]
    others = [Article("", record["text"]) for record in news_records(40)]
    ranker = trained(training_set(pair + others), tmp_path)
    counts = Counter(chain.from_iterable(article(0, 0)))
    assert [ranker.log_priors(counts, day)[:2].argmax() for day in days] == [0, 1]


def test_a_surname_that_was_heard_brings_its_first_name(tmp_path):
    texts = ["wbaq wcaq Claudio Sanchez", "wbaq wcaq Elissa Smith", "wbaq Smith wcaq Sanchez"]
    articles = [Article("", text) for text in texts + [each["text"] for each in news_records(40)]]
    ranker = trained(training_set(articles, [*VOCABULARY, "sanchez", "smith"]), tmp_path)
    best = [ranker.log_priors({**unseen(2), name: 1})[:2].argmax() for name in ("sanchez", "smith")]
    assert best == [0, 1]


def test_neighbours_by_hand(tmp_path):
    data = training_set([Article("1", "wbaq Ulm"), Article("2", "xbaq Ems")])
    priors = trained(data, tmp_path, kind="neighbours").log_priors({"wbaq": 1, "xbaq": 0.5})
    shares = np.array([64, 1]) / 65  # cosines of 2 to 1, to the sixth power
    assert np.exp(priors) == pytest.approx(1 - np.exp(-2 * shares), rel=1e-4)


def test_local_ridge_is_ridge_on_those_articles(news, tmp_path):
    vectors, articles = tf_idf(news.counts, news.idf), np.array([3, 7, 11, 4])
    Postings.from_matrix(vectors).save(tmp_path, "vectors")
    own, query = vectors[articles].toarray(), vectors[15].toarray()[0]
    weights = local_ridge(Postings.load(tmp_path, "vectors"), articles, own @ query, len(query))
    primal = np.linalg.solve(own.T @ own + 0.3 * np.eye(len(query)), query)
    assert weights == pytest.approx(own @ primal, abs=1e-5)


@pytest.mark.parametrize("form", ["tuned", "paper"])
@pytest.mark.parametrize("stable", [True, False])
def test_gradients_are_those_of_the_networks_loss(news, form, stable):
    options = RankerOptions(dimensions=8, network=NetworkOptions(form, second_epochs=0))
    start, batch = (
        next(phases.train_phases(news, options, "d-cbow2+")),
        next(Minibatches(news, form == "tuned", 0).epoch()),
    )
    random = np.random.default_rng(0)
    names = 0.05 * random.standard_normal(start.name_vectors.shape, np.float32)
    start, anchor = replace(start, name_vectors=names), np.linspace(-1, 1, 8, dtype=np.float32)
    found = DcbowTrainer(start, anchor, stable).gradients(batch)
    weights = batch.present / np.sqrt(batch.present.sum(1, keepdims=True))

    def loss(words, names, bias, anchor):
        seen = unit(start.word_vectors) if stable else words
        network = replace(
            start, word_vectors=words, salience=seen @ anchor, name_vectors=names, bias=bias
        )
        logits = [network.logits(TermCounts(x.indices, x.data), batch.names) for x in batch.counts]
        return -(weights * log_softmax(logits - batch.log_chance * (1 - batch.present), 1)).sum()

    values = {"words": start.word_vectors, "names": names, "bias": start.bias, "anchor": anchor}
    values = {name: each.astype(np.float64) for name, each in values.items()}
    for name, rows in zip(values, (found.terms, batch.names, batch.names, ...), strict=True):
        step = 1e-6 * random.standard_normal(values[name].shape)
        change = loss(**values | {name: values[name] + step}) - loss(**values)
        assert change == pytest.approx((step[rows] * getattr(found, name)).sum(), rel=0.01)


def test_word_vectors_move_only_in_the_second_phase(news):
    options = RankerOptions(dimensions=8)
    untrained = replace(options, network=NetworkOptions(first_epochs=0))
    start = next(phases.train_phases(news, untrained, "d-cbow2+"))
    first, second = phases.train_phases(news, options, "d-cbow2+")
    assert np.array_equal(first.word_vectors, start.word_vectors)
    assert not np.allclose(first.name_vectors, start.name_vectors)
    assert not np.allclose(second.word_vectors, first.word_vectors)


def test_early_stopping_keeps_the_best_epoch(monkeypatch):
    data = training_set([Article("", record["text"]) for record in news_records(700)])
    scores, seen = iter([0.1, 0.3, 0.2, 0.2, 0.25, 0.29]), []

    def scripted(network, data, examples, phase):
        seen.append(network)
        return phases.Epoch(phase, 0, next(scores), 0)

    monkeypatch.setattr(phases, "_validate", scripted)
    options = RankerOptions(dimensions=4, network=NetworkOptions("paper", "lsa", True, 9, 9))
    history = []
    first, second = phases.train_phases(data, options, "d-cbow", history)
    assert [epoch.phase for epoch in history] == [1, 1, 1, 1, 2, 2]
    assert first is seen[1] and second is seen[1]
