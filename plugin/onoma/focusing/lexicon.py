"""The words of one document's model."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from onoma.focusing.queries import NONE, distinct_trigrams
from onoma_kws.arrays import Ints, Ragged, offsets_of
from onoma_kws.ngram import UNKNOWN, NgramModel


class DistinctTrigrams(NamedTuple):
    trigrams: Ints  # [n, 3] distinct, in a lexicon's ids
    of_token: Ints  # the trigram of each word and sentence end
    starts: Ints  # each sentence's first token


class _Ids(dict[str, int]):
    """The words met so far: a small table answers faster than the corpus's."""

    def __init__(self, general: NgramModel) -> None:
        self._known, self._unknown = general.index, general.unknown

    def __missing__(self, word: str) -> int:
        found = self[word] = self._known.get(word, self._unknown)
        return found


class DocumentWords:
    """The general model's words, then the document's own, which share the probability of <unk>."""

    def __init__(self, general: NgramModel, own: Iterable[str]) -> None:
        self._general, self._ids = general, _Ids(general)
        self.added: list[str] = []
        for word in dict.fromkeys(own):
            if self._ids[word] == general.unknown and word != UNKNOWN:
                self._ids[word] = len(self)
                self.added.append(word)

    def __len__(self) -> int:
        return len(self._general.words) + len(self.added)

    @property
    def words(self) -> list[str]:
        return [*self._general.words, *self.added]

    def ids(self, words: Iterable[str]) -> list[int]:
        return list(map(self._ids.__getitem__, words))

    def in_general(self, ids: Ints) -> Ints:
        return np.where(ids < len(self._general.words), ids, np.int32(self._general.unknown))

    def encode(self, sentences: Sequence[Sequence[str]]) -> Ragged:
        """Word ids, with the sentence end after each sentence."""
        values = np.array(self.ids(chain.from_iterable(sentences)), np.int32)
        return with_ends(Ragged(values, offsets_of(list(map(len, sentences)))), self._general.end)

    def trigrams(self, sentences: Ragged, words: Sequence[str]) -> DistinctTrigrams:
        """One of `words` may be a phrase, which is split at its spaces."""
        trigrams, of_token, used = distinct_trigrams(
            sentences.values, sentences.offsets, len(words)
        )
        said = list(map(words.__getitem__, used.tolist()))
        if " " in "".join(said):
            rows = (sentences[row].tolist() for row in range(len(sentences)))
            return self.trigrams(*as_ids([split_phrases(words[at] for at in row) for row in rows]))
        ids = np.array([self._general.end, *self.ids(said), NONE], np.int32)
        starts = sentences.offsets[:-1] - sentences.offsets[0] + np.arange(len(sentences))
        return DistinctTrigrams(ids.take(trigrams), of_token, starts)


def split_phrases(words: Iterable[str]) -> list[str]:
    return " ".join(words).split()


def as_ids(sentences: Sequence[Sequence[str]]) -> tuple[Ragged, list[str]]:
    """Sentences in the form that `Focused.score` takes."""
    index: dict[str, int] = {}
    rows = [[index.setdefault(word, len(index)) for word in sentence] for sentence in sentences]
    return Ragged.from_rows(rows), list(index)


def with_ends(sentences: Ragged, end: int) -> Ragged:
    values = np.insert(sentences.values, sentences.offsets[1:], end)
    return Ragged(values, sentences.offsets + np.arange(len(sentences.offsets)))
