"""Articles, the corpus that they are encoded as, and its pool of new words."""

import datetime
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray

from onoma_kws.runtime.arrays import Floats, Ints, Ragged
from onoma_kws.runtime.kernels import kernel

NAME_SHARE = 0.5  # a pool word that is capitalised this often is a name
HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)  # between the words of a sequence
_SHORT_SENTENCE = 4  # words, so few that articles share them by chance


@dataclass(frozen=True)
class Article:
    id: str
    text: str
    title: str = ""
    date: datetime.date | None = None
    category: str = ""

    @property
    def full_text(self) -> str:
        return self.text if self.text.startswith(self.title) else f"{self.title}\n{self.text}"


@dataclass(frozen=True)
class Corpus:
    """Articles in spoken form, as word ids."""

    words: Sequence[str]  # by id, in lower case
    sentences: Ragged  # word ids
    first_sentence: Ints  # [article + 1] int64: article i has sentences [first[i], first[i + 1])
    ids: Sequence[str]  # [article]
    days: Ints  # [article] int32 date ordinals, 0 where unknown
    arrivals: Ints  # [article] int32 ordinal of the day on which it was read
    categories: Sequence[str]  # [article]
    language: str = "en"
    titles: bool = True  # whether an article's title is its first sentence

    @property
    def article_offsets(self) -> Ints:
        """[article + 1] into `sentences.values`."""
        return self.sentences.offsets[self.first_sentence]

    @cached_property
    def sentence_hashes(self) -> Ints:
        """[sentence] uint64 hashes of the words. A short sentence has that of its whole article."""
        words, tokens = word_hashes(self.words), self.sentences.values
        own = _hash_rows(words, tokens, self.sentences.offsets)
        whole = _hash_rows(words, tokens, self.article_offsets).repeat(np.diff(self.first_sentence))
        return np.where(self.sentences.lengths > _SHORT_SENTENCE, own, whole)


@dataclass(frozen=True)
class Pool:
    """The words of a corpus that the recogniser lacks: names, and ordinary new words."""

    words: Sequence[str]  # lower case, as in `Corpus.words`, without a possessive ending
    written: Sequence[str]  # the commonest written form: AstraZeneca, Erdoğan, coronavirus
    count: Ints  # occurrences
    article_count: Ints
    capitalised: Floats  # the share of its occurrences that are written as a name
    phrases: Sequence[str]  # written runs of capitalised words that hold a pool word: Macky Sall
    phrase_count: Ints


def join_corpora(old: Corpus, new: Corpus) -> Corpus:
    """Return the articles of both. The old ids keep their meaning."""
    words, renumbered = _union(old.words, new.words)
    added = Ragged(renumbered[new.sentences.values], new.sentences.offsets)
    return Corpus(
        words=words,
        sentences=Ragged.concatenate([old.sentences, added]),
        first_sentence=np.append(old.first_sentence, new.first_sentence[1:] + len(old.sentences)),
        ids=[*old.ids, *new.ids],
        days=np.append(old.days, new.days),
        arrivals=np.append(old.arrivals, new.arrivals),
        categories=[*old.categories, *new.categories],
        language=old.language,
        titles=old.titles,
    )


def join_pools(old: Pool, new: Pool) -> Pool:
    """Return the pool of `join_corpora`."""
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


def places_in(old: Sequence[str], new: Iterable[str]) -> Ints:
    """Return the index in `old` of each new word, or -1."""
    ids = dict(zip(old, range(len(old)), strict=True))
    return np.array([ids.get(word, -1) for word in new], np.int32)


def _union(old: Sequence[str], new: Iterable[str]) -> tuple[list[str], Ints]:
    ids = dict(zip(old, range(len(old)), strict=True))
    place = np.array([ids.setdefault(word, len(ids)) for word in new], np.int32)
    return list(ids), place


def word_hashes(words: Sequence[str]) -> Ints:
    """Return a uint64 for each word, the same in every process."""
    return np.frombuffer(
        bytearray().join(blake2b(word.encode(), digest_size=8).digest() for word in words), "<u8"
    )


@kernel
def _hash_rows(words: Ints, tokens: Ints, offsets: Ints) -> Ints:
    hashes = np.zeros(len(offsets) - 1, np.uint64)
    for row in range(len(hashes)):
        for token in tokens[offsets[row] : offsets[row + 1]]:
            hashes[row] = hashes[row] * HASH_FACTOR + words[token]
    return hashes
