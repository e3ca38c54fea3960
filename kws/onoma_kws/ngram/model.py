"""An n-gram model: its words and its trie."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from onoma_kws.errors import InputError
from onoma_kws.ngram.trie import ROOT, NgramTrie, score_rows, step
from onoma_kws.runtime.arrays import Floats, Ints, Ragged, load_array, save_arrays
from onoma_kws.storage.versions import read_versioned, versioned_json

BEGIN, END, UNKNOWN = "<s>", "</s>", "<unk>"
LOG_ZERO = -99 * float(np.log(10))  # as ARPA files write it
FORMAT_VERSION = 1


def with_markers(words: Sequence[str]) -> list[str]:
    """The words, followed by those of <s>, </s> and <unk> that they lack."""
    return [*words, *(marker for marker in (BEGIN, END, UNKNOWN) if marker not in words)]


@dataclass(frozen=True, eq=False)
class NgramWords(ABC):
    """What a model does with words and nodes, however its probabilities are stored."""

    words: Sequence[str]  # by id; <s>, </s> and <unk> are among them
    sizes: tuple[int, ...]  # how many n-grams there are of each order
    trie: Any  # with `first_child`, as in `NgramTrie`

    @property
    @abstractmethod
    def unigram_log_probs(self) -> Floats:
        """[word]"""

    @property
    def order(self) -> int:
        return len(self.sizes)

    @cached_property
    def index(self) -> dict[str, int]:
        return dict(zip(self.words, range(len(self.words)), strict=True))

    @property
    def begin(self) -> int:
        return self.index[BEGIN]

    @property
    def end(self) -> int:
        return self.index[END]

    @property
    def unknown(self) -> int:
        return self.index[UNKNOWN]

    def ids(self, words: Iterable[str]) -> Ints:
        """The id of each word; that of <unk> for a word that the model lacks."""
        index, unknown = self.index, self.unknown
        return np.array([index.get(word, unknown) for word in words], np.int32)

    @abstractmethod
    def log_probs(self, sentences: Ragged) -> Floats:
        """The natural log probability of each word and then of the end, sentence by sentence."""

    @abstractmethod
    def last_words(self, nodes: Ints) -> Ints:
        """The last word of each node's n-gram."""

    def totals(self, sentences: Ragged) -> Floats:
        """The natural log probability of each sentence."""
        starts = sentences.offsets[:-1] - sentences.offsets[0] + np.arange(len(sentences))
        return np.add.reduceat(self.log_probs(sentences), starts)

    def nodes(self, order: int) -> slice:
        """The nodes of the n-grams of one order."""
        first = 1 + sum(self.sizes[: order - 1])
        return slice(first, first + self.sizes[order - 1])

    def ngrams(self, nodes: Ints, order: int) -> Ints:
        """The words [node, order] of n-grams that are all of the given order."""
        columns = []
        for _ in range(order):
            columns.append(self.last_words(nodes))
            nodes = np.searchsorted(self.trie.first_child, nodes.astype(np.int32), "right") - 1
        return np.stack(columns[::-1], axis=1)


@dataclass(frozen=True, eq=False)
class NgramModel(NgramWords):
    trie: NgramTrie

    @cached_property
    def start(self) -> int:
        """The state at the start of a sentence."""
        return step(self.trie, ROOT, self.begin)[1]

    @property
    def unigram_log_probs(self) -> Floats:
        return self.trie.log_prob[self.nodes(1)]

    def last_words(self, nodes: Ints) -> Ints:
        return self.trie.word[nodes]

    def log_probs(self, sentences: Ragged) -> Floats:
        return score_rows(self.trie, self.start, self.end, sentences.values, sentences.offsets)

    def save(self, directory: Path) -> None:
        save_arrays(directory, **self.trie._asdict())
        header = versioned_json({"sizes": self.sizes, "words": list(self.words)}, FORMAT_VERSION)
        (directory / "ngram.json").write_text(header, encoding="utf-8")

    @staticmethod
    def load(directory: Path) -> "NgramModel":
        with read_versioned(directory / "ngram.json", FORMAT_VERSION) as header:
            words, sizes = header["words"], header["sizes"]
        trie = NgramTrie(*(load_array(directory, name) for name in NgramTrie._fields))
        lengths = {len(trie.word), len(trie.log_prob), len(trie.suffix), 1 + sum(sizes)}
        if len(lengths) > 1 or len(words) != sizes[0]:
            raise InputError(directory, "damaged (its files are not of one model)")
        return NgramModel(words, tuple(sizes), trie)
