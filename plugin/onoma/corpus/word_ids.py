"""From articles to word ids and the pool.

Python code runs once a distinct chunk of text; each occurrence costs a look-up and array work.
"""

import datetime
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from onoma.corpus.articles import read_articles
from onoma.corpus.collection import Article, Corpus, Pool
from onoma.corpus.forms import FIRST_WORD, Batch, Forms
from onoma.corpus.pool import PoolCounter
from onoma.corpus.spoken import MARKS, OPENING, STOP
from onoma.corpus.text_options import CorpusOptions
from onoma_kws.errors import InputError, OnomaError
from onoma_kws.runtime.arrays import Ints, Ragged, offsets_of

_BATCH_CHUNKS = 1_000_000


def encode_corpus(
    texts: Sequence[Path | Article],
    vocabulary: Collection[str],
    options: CorpusOptions | None = None,
) -> tuple[Corpus, Pool]:
    """As `encode_articles`, but also from files and folders. There must be some words."""
    paths = [each for each in texts if not isinstance(each, Article)]
    for path in paths:  # before the long wait
        if not Path(path).exists():
            raise InputError(path, "No such file or directory")
    articles = read_articles(texts, options.encoding if options else None)
    corpus, pool = encode_articles(articles, vocabulary, options)
    if not len(corpus.sentences):
        raise OnomaError(f"{', '.join(map(str, paths))}: the corpus has no words".lstrip(": "))
    return corpus, pool


def encode_articles(
    articles: Iterable[Article], vocabulary: Collection[str], options: CorpusOptions | None = None
) -> tuple[Corpus, Pool]:
    """Every article keeps its place, even one without words."""
    options = options or CorpusOptions()
    forms = Forms(options.language, vocabulary)
    counter = PoolCounter(forms)
    ids, days, categories = [], [], []

    def texts() -> Iterator[str]:
        for article in tqdm(articles, "reading", unit=" articles", disable=None, delay=1):
            ids.append(article.id)
            days.append(article.date.toordinal() if article.date else 0)
            categories.append(article.category)
            yield article.full_text if options.titles else article.text

    parts, sentence_counts = [], []
    for rows in _chunk_batches(texts(), forms):
        batch = _to_batch(*forms.expand(rows))
        counter.add(batch)
        starts = np.flatnonzero(batch.starts_sentence)
        parts.append(Ragged(forms.word[batch.form], np.append(starts, len(batch.form))))
        sentence_counts.append(np.bincount(batch.article[starts], minlength=len(rows)))
    corpus = Corpus(
        words=list(forms.word_ids),
        sentences=Ragged.concatenate(parts),
        first_sentence=offsets_of(np.concatenate(sentence_counts)),
        ids=ids,
        days=np.array(days, np.int32),
        arrivals=np.full(len(ids), datetime.date.today().toordinal(), np.int32),
        categories=categories,
        language=forms.language.code,
        titles=options.titles,
    )
    return corpus, counter.pool()


def _chunk_batches(texts: Iterable[str], forms: Forms) -> Iterator[list[list[int]]]:
    rows, size = [], 0
    for text in texts:
        rows.append(forms.chunk_ids(text))
        size += len(rows[-1])
        if size >= _BATCH_CHUNKS:
            yield rows
            rows, size = [], 0
    yield rows


def _to_batch(tokens: Ints, article: Ints) -> Batch:
    """Turn the marks between words into flags on the words that follow them."""
    words = np.flatnonzero(tokens >= FIRST_WORD)

    def follows(mark: str) -> np.ndarray:
        return np.diff(np.cumsum(tokens == MARKS.index(mark))[words], prepend=-1) > 0

    return Batch(
        form=tokens[words],
        article=article[words],
        starts_sentence=follows(STOP),
        after_opening=follows(OPENING),
        after_mark=np.diff(words, prepend=-2) > 1,
    )
