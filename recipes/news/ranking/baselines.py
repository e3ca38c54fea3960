"""Training the paper's baselines with gensim, into the arrays that `load_ranker` opens."""

import numpy as np
from gensim.matutils import Sparse2Corpus
from gensim.models import Doc2Vec, LdaModel
from gensim.models.doc2vec import TaggedDocument
from gensim.utils import FakeDict
from scipy import sparse

from onoma.ranking.embedding.baselines import SUBSAMPLING, WINDOW
from onoma.ranking.embedding.word_vectors import GensimTexts, centred, skip_gram
from onoma.ranking.ranker_options import RankerOptions
from onoma.ranking.training_set import TrainingSet
from onoma_kws.runtime.arrays import Floats

_DOC2VEC_PASSES, _LDA_PASSES = 5, 10


def average_vec(data: TrainingSet, options: RankerOptions) -> dict[str, Floats]:
    # Uncentred, every document is nearest to the same few names.
    return {"word_vectors": centred(skip_gram(data, options), data)}


def doc2vec(data: TrainingSet, options: RankerOptions) -> dict[str, Floats]:
    texts = GensimTexts(data)
    model = Doc2Vec(
        [TaggedDocument(words, [number]) for number, words in enumerate(texts)],
        vector_size=options.dimensions,
        window=WINDOW,
        min_count=1,
        sample=SUBSAMPLING,
        epochs=options.passes or _DOC2VEC_PASSES,
        seed=options.seed,
        workers=1,
    )
    arrays = model.wv.vectors, model.syn1neg, model.wv.expandos["count"]
    by_id = (texts.by_id(model.wv.index_to_key, each) for each in arrays)
    return dict(zip(("word_vectors", "output", "word_counts"), by_id, strict=True))


def lda(data: TrainingSet, options: RankerOptions) -> dict[str, Floats]:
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
    return {"topics": model.state.sstats}


BASELINES = {"average-vec": average_vec, "doc2vec": doc2vec, "lda": lda}
