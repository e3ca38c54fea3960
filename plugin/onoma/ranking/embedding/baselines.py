"""The paper's baselines, trained by gensim and stored as plain arrays."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from onoma.corpus.tfidf import unit
from onoma.ranking.embedding.word_vectors import (
    SUBSAMPLING,
    WINDOW,
    GensimTexts,
    centred,
    skip_gram,
)
from onoma.ranking.ranker import Ranker, TermCounts
from onoma.ranking.ranker_options import RankerOptions
from onoma.ranking.training_set import TrainingSet
from onoma_kws.runtime.arrays import Floats, load_array, save_arrays

if TYPE_CHECKING:
    from gensim.models import Doc2Vec

_COSINE_SCALE = 20.0
_DOC2VEC_PASSES, _LDA_PASSES, _INFERENCE_PASSES = 5, 10, 20


class _VectorRanker(Ranker):
    """Ranks by the cosine of a document's vector and each name's."""

    def __init__(self, directory: Path, term_ids: Mapping[str, int]) -> None:
        super().__init__(directory, term_ids)
        self._targets = load_array(directory, "targets")
        self._vectors = load_array(directory, "word_vectors")  # terms, then names
        self._names = unit(self._vectors[len(self._vectors) - len(self._targets) :])

    def _by_cosine(self, document: Floats) -> Floats:
        return self.from_logits(_COSINE_SCALE * self._names @ unit(document), self._targets)


class AverageVecRanker(_VectorRanker):
    @staticmethod
    def build(data: TrainingSet, options: RankerOptions, directory: Path) -> None:
        # Uncentred, every document is nearest to the same few names.
        vectors = centred(skip_gram(data, options), data)
        save_arrays(directory, targets=data.targets, word_vectors=vectors)

    def score(self, query: TermCounts) -> Floats:
        return self._by_cosine(query.counts @ self._vectors[query.terms])


class Doc2VecRanker(_VectorRanker):
    """Paragraph vectors with distributed memory. A query has no order, so it is shuffled."""

    def __init__(self, directory: Path, term_ids: Mapping[str, int]) -> None:
        super().__init__(directory, term_ids)
        # Paragraph vectors are trained against the output layer, which ranks better than the input.
        output = load_array(directory, "output")
        self._names = unit(output[len(output) - len(self._targets) :])
        self._model = model = _new_doc2vec(self._vectors.shape[1])
        counts = enumerate(load_array(directory, "word_counts").tolist())
        model.build_vocab_from_freq({str(word): count for word, count in counts if count})
        order = list(map(int, model.wv.index_to_key))
        model.wv.vectors, model.syn1neg = (
            self._vectors[order],
            output[order],
        )

    @staticmethod
    def build(data: TrainingSet, options: RankerOptions, directory: Path) -> None:
        from gensim.models.doc2vec import TaggedDocument

        texts, model = GensimTexts(data), _new_doc2vec(options.dimensions, options.seed)
        documents = [TaggedDocument(words, [number]) for number, words in enumerate(texts)]
        model.build_vocab(documents)
        model.train(documents, total_examples=len(texts), epochs=options.passes or _DOC2VEC_PASSES)
        keys = model.wv.index_to_key
        save_arrays(
            directory,
            targets=data.targets,
            word_vectors=texts.by_id(keys, model.wv.vectors),
            output=texts.by_id(keys, model.syn1neg),
            word_counts=texts.by_id(keys, model.wv.expandos["count"]),
        )

    def score(self, query: TermCounts) -> Floats:
        from gensim.models.doc2vec_inner import train_document_dm

        self._model.random = np.random.RandomState(0)
        words = np.repeat(query.terms, np.rint(query.counts).astype(int)).astype(str)
        # infer_vector would start from Python's hash of the text, which differs from run to run.
        vector, trained = np.zeros((1, self._vectors.shape[1]), np.float32), np.ones(1, np.float32)
        for rate in np.linspace(self._model.alpha, self._model.min_alpha, _INFERENCE_PASSES):
            train_document_dm(
                *(self._model, self._model.random.permutation(words).tolist(), [0], rate),
                learn_words=False,
                learn_hidden=False,
                doctag_vectors=vector,
                doctags_lockf=trained,
            )
        return self._by_cosine(vector[0])


def _new_doc2vec(dimensions: int, seed: int = 0) -> "Doc2Vec":
    from gensim.models import Doc2Vec

    return Doc2Vec(
        vector_size=dimensions, window=WINDOW, min_count=1, sample=SUBSAMPLING, seed=seed, workers=1
    )


class LdaRanker(Ranker):
    """p(name | document) is the sum over topics of p(name | topic) p(topic | document)."""

    def __init__(self, directory: Path, term_ids: Mapping[str, int]) -> None:
        from gensim.models import LdaModel
        from gensim.utils import FakeDict

        super().__init__(directory, term_ids)
        self._targets, counts = load_array(directory, "targets"), load_array(directory, "topics")
        self._model = LdaModel(num_topics=len(counts), id2word=FakeDict(counts.shape[1]))
        self._model.state.sstats = counts
        self._model.sync_state()
        self._names = self._model.get_topics()[:, counts.shape[1] - len(self._targets) :]

    @staticmethod
    def build(data: TrainingSet, options: RankerOptions, directory: Path) -> None:
        from gensim.matutils import Sparse2Corpus
        from gensim.models import LdaModel
        from gensim.utils import FakeDict
        from scipy import sparse

        counts = sparse.hstack([data.counts, data.name_counts[:, data.targets]], "csr")
        # Its online updates favour the articles that come last, so mix the dates.
        articles = np.random.default_rng(options.seed).permutation(data.articles)
        model = LdaModel(
            Sparse2Corpus(counts[articles], documents_columns=False),
            num_topics=options.dimensions,
            id2word=FakeDict(counts.shape[1]),
            passes=options.passes or _LDA_PASSES,
            eval_every=None,
            random_state=options.seed,
        )
        save_arrays(directory, targets=data.targets, topics=model.state.sstats)

    def score(self, query: TermCounts) -> Floats:
        self._model.random_state = np.random.RandomState(0)
        bag = list(zip(query.terms.tolist(), query.counts.tolist(), strict=True))
        mixture = self._model.inference([bag])[0][0]
        return self.from_logits(np.log(mixture @ self._names), self._targets)
