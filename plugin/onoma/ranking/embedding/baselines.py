"""The paper's baselines as they are stored. recipes/news trains them, as onoma 0.2 could."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from onoma.corpus.tfidf import unit
from onoma.ranking.ranker import Ranker, TermCounts
from onoma_kws.runtime.arrays import Floats, load_array

WINDOW, SUBSAMPLING = 15, 1e-4  # of skip-gram and Doc2Vec
_COSINE_SCALE = 20.0
_INFERENCE_PASSES = 20


class AverageVecRanker(Ranker):
    """Ranks by the cosine of a document's summed word vectors and each name's."""

    def __init__(self, directory: Path, term_ids: Mapping[str, int]) -> None:
        super().__init__(directory, term_ids)
        self._targets = load_array(directory, "targets")
        self._vectors = load_array(directory, "word_vectors")  # terms, then names
        self._names = unit(self._vectors[len(self._vectors) - len(self._targets) :])

    def score(self, query: TermCounts) -> Floats:
        cosines = self._names @ unit(self._document(query))
        return self.from_logits(_COSINE_SCALE * cosines, self._targets)

    def _document(self, query: TermCounts) -> Floats:
        return query.counts @ self._vectors[query.terms]


class Doc2VecRanker(AverageVecRanker):
    """Paragraph vectors with distributed memory. A query has no order, so it is shuffled."""

    def __init__(self, directory: Path, term_ids: Mapping[str, int]) -> None:
        from gensim.models import Doc2Vec

        super().__init__(directory, term_ids)
        # Paragraph vectors are trained against the output layer, which ranks better than the input.
        output = load_array(directory, "output")
        self._names = unit(output[len(output) - len(self._targets) :])
        self._model = model = Doc2Vec(
            vector_size=output.shape[1], window=WINDOW, min_count=1, sample=SUBSAMPLING, seed=0
        )
        counts = enumerate(load_array(directory, "word_counts").tolist())
        model.build_vocab_from_freq({str(word): count for word, count in counts if count})
        order = list(map(int, model.wv.index_to_key))
        model.wv.vectors, model.syn1neg = self._vectors[order], output[order]

    def _document(self, query: TermCounts) -> Floats:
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
        return vector[0]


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

    def score(self, query: TermCounts) -> Floats:
        self._model.random_state = np.random.RandomState(0)
        bag = list(zip(query.terms.tolist(), query.counts.tolist(), strict=True))
        mixture = self._model.inference([bag])[0][0]
        return self.from_logits(np.log(mixture @ self._names), self._targets)
