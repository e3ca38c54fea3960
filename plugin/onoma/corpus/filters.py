"""Taking text out of an encoded corpus: copies of a story, and articles that have expired."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from onoma.corpus.collection import HASH_FACTOR, Corpus, Pool, word_hashes
from onoma.corpus.pool import MAX_PHRASE_WORDS
from onoma.corpus.terms import count_matrix, pool_words
from onoma_kws.languages.spelling import fold, stem
from onoma_kws.runtime.arrays import Bools, Ints, Ragged, offsets_of

_COPIED_SHARE = 0.6  # of an article's words, in sentences of earlier ones, that make it a copy


def without_copies(
    corpus: Corpus,
    pool: Pool,
    vocabulary: Collection[str],
    held: Sequence[Ints] = (),
    known: Collection[str] = (),
) -> tuple[Corpus, Pool]:
    """Drop the articles that mostly repeat earlier ones, as each outlet's copy of a wire does.

    A copy keeps its sentences with a pool word that no earlier article has, so no name is lost.

    Args:
        held: the sorted sentence hashes of each corpus that came before.
        known: their pool words.
    """
    hashes, lengths = corpus.sentence_hashes, corpus.sentences.lengths
    article = np.repeat(np.arange(len(corpus.ids)), np.diff(corpus.first_sentence))
    repeated = _first_article(hashes, article) < article
    for each in held:
        repeated |= _places(hashes, each) >= 0
    is_copy = np.bincount(article, lengths * (repeated - _COPIED_SHARE)) > 0
    kept = ~is_copy[article]

    is_new = np.array([word not in known for word in pool.words] + [False])
    pool_word = pool_words(corpus, pool, vocabulary)
    places = np.flatnonzero(is_new[pool_word][corpus.sentences.values])
    sentence = np.searchsorted(corpus.sentences.offsets, places, "right") - 1
    first = _first_article(pool_word[corpus.sentences.values[places]], article[sentence])
    kept[sentence[first == article[sentence]]] = True
    return _select(corpus, pool, vocabulary, kept)


def ages(*corpora: Corpus) -> Ints:
    """Return the age in days of each article, measured from the newest.

    Those with no date are aged by their arrival. So is one whose date was then in the future, which
    would otherwise make all the rest expire.
    """
    days = np.concatenate([each.days for each in corpora])
    arrivals = np.concatenate([each.arrivals for each in corpora])
    dated = (days > 0) & (days <= arrivals + 1)  # it may be tomorrow in the publisher's time zone
    return np.where(dated, days[dated].max(initial=0) - days, arrivals.max(initial=0) - arrivals)


def select_articles(
    corpus: Corpus, pool: Pool, vocabulary: Collection[str], kept: Bools
) -> tuple[Corpus, Pool]:
    """Return the articles that are `kept` and have words, with their pool."""
    return _select(corpus, pool, vocabulary, np.repeat(kept, np.diff(corpus.first_sentence)))


def _select(
    corpus: Corpus, pool: Pool, vocabulary: Collection[str], kept: Bools
) -> tuple[Corpus, Pool]:
    """Keep some sentences. Articles, words and phrases go with their last sentence.

    The text has no case, so a word keeps its written form and its capitalised share.
    """
    sizes, lengths = np.diff(offsets_of(kept)[corpus.first_sentence]), corpus.sentences.lengths
    if kept.all() and sizes.all():
        return corpus, pool
    tokens = corpus.sentences.values[np.repeat(kept, lengths)]
    corpus = replace(
        corpus,
        sentences=Ragged(tokens, offsets_of(lengths[kept])),
        first_sentence=offsets_of(sizes[sizes > 0]),
        ids=list(compress(corpus.ids, sizes)),
        days=corpus.days[sizes > 0],
        arrivals=corpus.arrivals[sizes > 0],
        categories=list(compress(corpus.categories, sizes)),
    )
    pool_word = pool_words(corpus, pool, vocabulary)
    counts = count_matrix(corpus, pool_word, len(pool.words))
    count = counts.sum(axis=0, dtype=np.int64).A1
    phrase_count = np.minimum(pool.phrase_count, _occurrences(pool.phrases, corpus, pool_word))
    pool = Pool(
        words=list(compress(pool.words, count)),
        written=list(compress(pool.written, count)),
        count=count[count > 0],
        article_count=counts.getnnz(axis=0)[count > 0].astype(np.int64),
        capitalised=pool.capitalised[count > 0],
        phrases=list(compress(pool.phrases, phrase_count)),
        phrase_count=phrase_count[phrase_count > 0],
    )
    used = np.fromiter(map(set(pool.words).__contains__, corpus.words), bool, len(corpus.words))
    used[tokens] = True
    sentences = Ragged((np.cumsum(used, dtype=np.int32) - 1)[tokens], corpus.sentences.offsets)
    return replace(corpus, words=list(compress(corpus.words, used)), sentences=sentences), pool


def _occurrences(phrases: Sequence[str], corpus: Corpus, pool_word: Ints) -> Ints:
    """Count each phrase in the text, whatever its case. It must hold a pool word."""
    tokens = corpus.sentences.values
    by_word = word_hashes([stem(fold(word)) for word in corpus.words])
    rows = [[stem(word) for word in fold(phrase).split()] for phrase in phrases]
    wanted = np.zeros(len(rows), np.uint64)
    for column in range(MAX_PHRASE_WORDS):
        longer = [number for number, row in enumerate(rows) if len(row) > column]
        last = word_hashes([rows[number][column] for number in longer])
        wanted[longer] = wanted[longer] * HASH_FACTOR + last
    wanted, inverse = np.unique(wanted, return_inverse=True)
    may_start = (pool_word >= 0)[tokens]
    for _ in range(MAX_PHRASE_WORDS - 1):
        may_start[:-1] |= may_start[1:]
    starts, counts = np.flatnonzero(may_start), np.zeros(len(wanted) + 1, np.int64)
    hashes = by_word[tokens[starts]]
    for column in range(1, MAX_PHRASE_WORDS):
        hashes = hashes * HASH_FACTOR + by_word[tokens.take(starts + column, mode="clip")]
        counts += np.bincount(_places(hashes, wanted) + 1, minlength=len(counts))
    return counts[1:][inverse]


def _first_article(keys: Ints, article: Ints) -> Ints:
    """For each key, the article of its first occurrence."""
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return article[first][inverse]


def _places(keys: Ints, ordered: Ints) -> Ints:
    """Where each key is in a sorted array, or -1."""
    if not len(ordered):
        return np.full(len(keys), -1)
    places = np.searchsorted(ordered, keys)
    return np.where(ordered.take(places, mode="clip") == keys, places, -1)
