"""The vocabulary of one document's language model."""

from collections.abc import Iterable, Sequence
from itertools import chain, filterfalse, repeat

import numpy as np

from onoma.focusing.queries import DistinctNgrams, distinct_ngrams
from onoma_kws.ngram.model import NgramWords
from onoma_kws.runtime.arrays import Ints, Ragged, offsets_of

WordRows = tuple[Ragged, Sequence[str]]  # sentences of indexes into some words


class DocumentWords:
    """The general model's words, then the document's own, which share the probability of <unk>."""

    def __init__(self, general: NgramWords, own: Iterable[str]) -> None:
        self._general = general
        self.added = list(dict.fromkeys(filterfalse(general.index.__contains__, own)))
        self._added_ids = dict(zip(self.added, range(len(general.words), len(self)), strict=True))

    def __len__(self) -> int:
        return len(self._general.words) + len(self.added)

    @property
    def words(self) -> list[str]:
        return [*self._general.words, *self.added]

    def ids(self, words: Sequence[str]) -> Ints:
        ids = np.fromiter(map(self._general.index.get, words, repeat(-1)), np.int32, len(words))
        for place in np.flatnonzero(ids < 0).tolist():
            ids[place] = self._added_ids.get(words[place], self._general.unknown)
        return ids

    def in_general(self, ids: Ints) -> Ints:
        return np.where(ids < len(self._general.words), ids, np.int32(self._general.unknown))

    def encode(self, sentences: Sequence[Sequence[str]]) -> Ragged:
        """Word ids, with the sentence end after each sentence."""
        values = self.ids(list(chain.from_iterable(sentences)))
        return with_ends(Ragged(values, offsets_of(list(map(len, sentences)))), self._general.end)

    def ngrams(self, lists: Sequence[WordRows], order: int) -> tuple[DistinctNgrams, Ints]:
        """The n-grams of one or more lists of sentences, and each sentence's first token.

        A word of a list may be a phrase, which is split at its spaces.
        """
        words = list(chain.from_iterable(words for _, words in lists))
        if " " in "".join(words):
            lists = [_in_single_words(*each) for each in lists]
            words = list(chain.from_iterable(words for _, words in lists))
        rows = Ragged(
            np.concatenate([each.values[each.offsets[0] : each.offsets[-1]] for each, _ in lists]),
            offsets_of(np.concatenate([each.offsets[1:] - each.offsets[:-1] for each, _ in lists])),
        )
        first_row = offsets_of([len(each) for each, _ in lists])
        ids = Ragged(self.ids(words), offsets_of([len(words) for _, words in lists]))
        found = distinct_ngrams(rows, first_row, ids, order, self._general.end)
        return found, rows.offsets[:-1] + np.arange(len(rows))


def _in_single_words(rows: Ragged, words: Sequence[str]) -> WordRows:
    if " " not in "".join(words):
        return rows, words
    parts, single = as_ids([word.split() for word in words])
    split = parts.take(rows.values)
    return Ragged(split.values, split.offsets[rows.offsets]), single


def split_phrases(words: Iterable[str]) -> list[str]:
    return " ".join(words).split()


def as_ids(sentences: Sequence[Sequence[str]]) -> tuple[Ragged, list[str]]:
    """Number the words of some sentences, as `Focused.score` takes them.

    Args:
        sentences: lists of words.

    Returns:
        A row of indexes for each sentence, and the words that they index.
    """
    index: dict[str, int] = {}
    rows = [[index.setdefault(word, len(index)) for word in sentence] for sentence in sentences]
    return Ragged.from_rows(rows), list(index)


def with_ends(sentences: Ragged, end: int) -> Ragged:
    values = np.insert(sentences.values, sentences.offsets[1:], end)
    return Ragged(values, sentences.offsets + np.arange(len(sentences.offsets)))
