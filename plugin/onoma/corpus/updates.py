"""Adding articles to an encoded corpus. Old ids keep their meaning."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onoma.corpus.collection import Corpus, Pool
from onoma_kws.runtime.arrays import Ints, Ragged


def join_corpora(old: Corpus, new: Corpus) -> Corpus:
    words, renumbered = _union(old.words, new.words)
    added = Ragged(renumbered[new.sentences.values], new.sentences.offsets)
    return Corpus(
        words=words,
        sentences=Ragged.concatenate([old.sentences, added]),
        first_sentence=np.append(old.first_sentence, new.first_sentence[1:] + len(old.sentences)),
        ids=[*old.ids, *new.ids],
        days=np.append(old.days, new.days),
        categories=[*old.categories, *new.categories],
        language=old.language,
        titles=old.titles,
    )


def join_pools(old: Pool, new: Pool) -> Pool:
    words, place = _union(old.words, new.words)

    def total(before: NDArray[Any], added: NDArray[Any]) -> NDArray[Any]:
        joined = np.pad(before, (0, len(words) - len(before)))
        joined[place] += added
        return joined

    count = total(old.count, new.count)
    capitals = total(old.capitalised * old.count, new.capitalised * new.count)
    written = [*old.written, *words[len(old.words) :]]
    for index in np.flatnonzero(2 * new.count > count[place]):
        written[place[index]] = new.written[index]
    phrases: Counter[str] = Counter()
    for pool in (old, new):
        phrases.update(dict(zip(pool.phrases, pool.phrase_count.tolist(), strict=True)))
    return Pool(
        words=words,
        written=written,
        count=count,
        article_count=total(old.article_count, new.article_count),
        capitalised=(capitals / count).astype(np.float32),
        phrases=list(phrases),
        phrase_count=np.array(list(phrases.values()), np.int64),
    )


def unseen_articles(old: Corpus, new: Corpus) -> list[bool]:
    """Whether each new article has words, and other words than every old one.

    Ids cannot tell: many feeds number each day's articles from 1.
    """
    _, renumbered = _union(old.words, new.words)
    seen = {*_digests(old, old.sentences.values), blake2b().digest()}
    return [each not in seen for each in _digests(new, renumbered[new.sentences.values])]


def _digests(corpus: Corpus, tokens: Ints) -> Iterator[bytes]:
    bounds = corpus.sentences.offsets[corpus.first_sentence].tolist()
    for start, stop in pairwise(bounds):
        yield blake2b(tokens[start:stop].tobytes()).digest()


def _union(old: Sequence[str], new: Iterable[str]) -> tuple[list[str], Ints]:
    ids = {word: index for index, word in enumerate(old)}
    place = np.array([ids.setdefault(word, len(ids)) for word in new], np.int32)
    return list(ids), place
