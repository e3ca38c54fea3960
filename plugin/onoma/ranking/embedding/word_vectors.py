"""The word vectors that training starts from."""

import logging
from collections.abc import Iterator

import numpy as np

from onoma.corpus.tfidf import tf_idf
from onoma.ranking.embedding.baselines import SUBSAMPLING, WINDOW
from onoma.ranking.ranker_options import RankerOptions
from onoma.ranking.training_set import TrainingSet
from onoma_kws.runtime.arrays import Floats

logger = logging.getLogger(__name__)

_SKIP_GRAM_PASSES = 2
_MIN_SKIP_GRAM_WORDS = 3_000_000  # a small corpus is passed over until this many are seen
_MAX_PASSES = 30
_GENSIM_MAX_WORDS = 10_000  # it ignores the rest of a longer text
_RANDOM_SHARE = 0.5


class GensimTexts:
    """Articles for gensim, as ids: terms, and after them the target names."""

    def __init__(self, data: TrainingSet) -> None:
        self._data = data
        terms = len(data.terms.names)
        target = np.full(len(data.pool.words) + 1, -1)
        target[data.targets] = terms + np.arange(len(data.targets))
        self._ids = np.maximum(data.terms.of_word, target[data.pool_word])
        self.keys = np.array([str(each) for each in range(terms + len(data.targets))], object)

    def __len__(self) -> int:
        return len(self._data.articles)

    def __iter__(self) -> Iterator[list[str]]:
        sentences, first = self._data.corpus.sentences, self._data.corpus.first_sentence
        for article in self._data.articles:
            start, stop = sentences.offsets[first[article : article + 2]]
            ids = self._ids[sentences.values[start:stop]]
            yield self.keys[ids[ids >= 0][:_GENSIM_MAX_WORDS]].tolist()

    def by_id(self, keys: list[str], rows: Floats) -> Floats:
        """Put gensim's rows in order of id, with zeros for words that it did not see."""
        ordered = np.zeros((len(self.keys), *rows.shape[1:]), rows.dtype)
        ordered[list(map(int, keys))] = rows
        return ordered


def skip_gram(data: TrainingSet, options: RankerOptions) -> Floats:
    """Return [term, then target name; dimension]. Rankers of one training set share them."""
    key = options.dimensions, options.passes, options.seed
    if key not in data.skip_grams:
        data.skip_grams[key] = _train_skip_gram(data, options)
    return data.skip_grams[key]


def _train_skip_gram(data: TrainingSet, options: RankerOptions) -> Floats:
    from gensim.models import Word2Vec

    texts, words = GensimTexts(data), max(data.counts.sum(), 1)
    needed = int(np.clip(_MIN_SKIP_GRAM_WORDS // words, _SKIP_GRAM_PASSES, _MAX_PASSES))
    logger.info("skip-gram: %d passes over %s terms", options.passes or needed, f"{words:,.0f}")
    model = Word2Vec(
        texts,
        sg=1,
        vector_size=options.dimensions,
        window=WINDOW,
        min_count=1,
        sample=SUBSAMPLING,
        epochs=options.passes or needed,
        seed=options.seed,
        workers=1,  # more would make the result depend on timing
    )
    return texts.by_id(model.wv.index_to_key, model.wv.vectors)


def centred(vectors: Floats, data: TrainingSet) -> Floats:
    """Less the mean vector of the corpus's running terms."""
    return vectors - np.average(
        vectors[: len(data.idf)], axis=0, weights=data.counts.sum(axis=0).A1
    )


def lsa(data: TrainingSet, options: RankerOptions) -> Floats:
    """[term, dimension]: half-whitened topics, plus a random code for what topics leave out."""
    from gensim.models.lsimodel import stochastic_svd

    articles = tf_idf(data.counts[data.articles], data.idf)
    rank = min(options.dimensions, *articles.shape)
    settings = {
        "extra_dims": 10,
        "power_iters": 1,
        "dtype": np.float32,
        "random_seed": options.seed,
    }
    axes, values = stochastic_svd(articles.T, rank, articles.shape[1], **settings)
    axes, rank = axes.T, len(values)  # fewer, if the articles span fewer
    values = np.maximum(values, 1)  # below 1, an axis holds less than one article
    shape = (articles.shape[1], options.dimensions)
    codes = np.random.default_rng(options.seed).standard_normal(shape, np.float32)
    vectors = (codes - axes.T @ (axes @ codes)) * (_RANDOM_SHARE / options.dimensions**0.5)
    vectors[:, :rank] += axes.T * np.sqrt(values[-1] / values)
    return vectors
