"""A trigram model in about five bytes an n-gram, where a trie of floats takes fourteen.

Write p(w|h) = excess(h w) + backoff(h) p(w|h'), as an interpolated model does. One 32-bit entry
holds an n-gram's last word and, in the bits that are left, its excess on a log scale. With 131,072
words or fewer, no probability moves by more than 0.11%, and no sum by more than that from one.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from onoma_kws.errors import InputError
from onoma_kws.ngram.model import LOG_ZERO, NgramModel, NgramWords
from onoma_kws.ngram.trie import ROOT, NgramTrie, find_child
from onoma_kws.runtime.arrays import Floats, Ints, Ragged, load_array, save_arrays
from onoma_kws.runtime.kernels import kernel
from onoma_kws.storage.versions import read_versioned, write_versioned

FORMAT_VERSION = 2  # 1 is that of an `NgramModel`
_RANGE = 24.0  # natural logs below one; a smaller excess than that needs over 2**31 tokens
_ZERO = 1e-37


class PackedTrie(NamedTuple):
    """Nodes are numbered as in `NgramTrie`. A state is the node of a history."""

    entries: Ints  # [node] uint32: its last word << `bits`, and the code of its excess
    backoff: Ints  # [history] uint16 codes
    first_child: Ints  # [history + 1] int32
    levels: Floats  # [code] float32
    bits: int


@kernel(inline="always")
def word_of(trie: PackedTrie, node: int) -> int:
    return np.int64(trie.entries[node]) >> trie.bits  # type: ignore[return-value]


@kernel(inline="always")
def excess_of(trie: PackedTrie, node: int) -> float:
    """Return a node's excess probability. The root's is 0, so it stands for an absent n-gram."""
    return trie.levels[np.uint32(trie.entries[node] & (len(trie.levels) - 1))]


@kernel(inline="always")
def child_of(trie: PackedTrie, node: int, word: int) -> int:
    return find_child(trie.entries, trie.bits, trie.first_child, node, word)


@kernel
def step(trie: PackedTrie, state: int, word: int) -> tuple[float, int]:
    """The natural log probability of a word in a state, and the next state, as short as can be."""
    prob, pair = 1.0 * excess_of(trie, 1 + word), ROOT
    if state != ROOT:
        last = 1 + word_of(trie, state)
        pair = child_of(trie, last, word)
        prob = excess_of(trie, pair) + trie.levels[trie.backoff[last]] * prob
        if state != last:
            triple = child_of(trie, state, word) if pair != ROOT else ROOT
            prob = excess_of(trie, triple) + trie.levels[trie.backoff[state]] * prob
    is_followed = pair != ROOT and trie.first_child[pair] < trie.first_child[pair + 1]
    return np.log(max(prob, _ZERO)), pair if is_followed else 1 + word


@dataclass(frozen=True, eq=False)
class PackedTrigram(NgramWords):
    trie: PackedTrie

    @property
    def start(self) -> int:
        """The state at the start of a sentence."""
        return 1 + self.begin

    @cached_property
    def unigram_probs(self) -> Floats:
        """[word] float32"""
        return self.excess(slice(1, 1 + len(self.words)))

    @cached_property
    def unigram_log_probs(self) -> Floats:
        """[word]"""
        return np.log(np.maximum(self.unigram_probs, _ZERO))

    def excess(self, nodes: Ints | slice) -> Floats:
        levels = self.trie.levels
        return levels[self.trie.entries[nodes] & np.uint32(len(levels) - 1)]

    def last_words(self, nodes: Ints | slice) -> Ints:
        return (self.trie.entries[nodes] >> np.uint32(self.trie.bits)).astype(np.int32)

    def log_probs(self, sentences: Ragged) -> Floats:
        values, offsets = sentences.values, sentences.offsets
        log_probs = np.empty(offsets[-1] - offsets[0] + len(sentences))
        _score_rows(self.trie, self.start, self.end, values, offsets, log_probs)
        return log_probs

    @staticmethod
    def pack(model: NgramModel) -> "PackedTrigram":
        """The model must be an interpolated trigram, as `estimate` gives."""
        if model.order != 3:
            raise ValueError(f"only a trigram can be packed, not a {model.order}-gram")
        own = model.trie
        entries, backoff = np.zeros(len(own.word), np.uint32), np.empty(len(own.backoff), np.uint16)
        trie = _trie(entries, backoff, own.first_child, len(model.words))
        _pack(own, trie)
        return PackedTrigram(model.words, model.sizes, trie)

    def unpacked(self) -> NgramModel:
        """The same probabilities in a trie of floats, as `write_arpa` takes."""
        packed = self.trie
        word = self.last_words(slice(None))
        probs, suffix = self.excess(slice(None)), np.zeros_like(word)
        _unpack(packed, probs, suffix)
        with np.errstate(divide="ignore"):
            log_prob = np.maximum(np.log(probs), np.float32(LOG_ZERO))
        backoff = np.log(packed.levels[packed.backoff])
        trie = NgramTrie(word, log_prob, suffix, backoff, packed.first_child)
        return NgramModel(self.words, self.sizes, trie)

    def save(self, directory: Path) -> None:
        trie = self.trie
        save_arrays(
            directory, entries=trie.entries, backoff=trie.backoff, first_child=trie.first_child
        )
        header = {"sizes": self.sizes, "words": list(self.words)}
        write_versioned(directory / "ngram.json", header, FORMAT_VERSION)

    @staticmethod
    def load(directory: Path) -> "PackedTrigram":
        """Also reads, and packs, a trigram that `NgramModel.save` wrote."""
        with read_versioned(directory / "ngram.json", FORMAT_VERSION) as header:
            words, sizes = header["words"], tuple(header["sizes"])
        if header["format_version"] < FORMAT_VERSION:
            return PackedTrigram.pack(NgramModel.load(directory))
        arrays = [load_array(directory, name) for name in PackedTrie._fields[:3]]
        entries, backoff, first_child = arrays
        histories = 1 + sum(sizes[:2])
        expected = [1 + sum(sizes), histories, histories + 1, sizes[0]]
        if [*map(len, arrays), len(words)] != expected:
            raise InputError(directory, "damaged (its files are not of one model)")
        return PackedTrigram(words, sizes, _trie(entries, backoff, first_child, len(words)))


def _trie(entries: Ints, backoff: Ints, first_child: Ints, num_words: int) -> PackedTrie:
    bits = min(16, 32 - (num_words - 1).bit_length())
    levels = np.exp(np.linspace(-_RANGE, 0, 1 << bits)).astype(np.float32)
    levels[0] = 0
    return PackedTrie(entries, backoff, first_child, levels, bits)


@kernel(inline="always")
def _code(log_value: float, top: int) -> int:
    return int(min(max(top * (1 + log_value / _RANGE) + 0.5, 0), top))


@kernel
def _pack(trie: NgramTrie, packed: PackedTrie) -> None:
    top = len(packed.levels) - 1
    for history in range(len(trie.backoff)):
        packed.backoff[history] = max(_code(trie.backoff[history], top), 1)
        for node in range(trie.first_child[history], trie.first_child[history + 1]):
            log_excess = np.float64(trie.log_prob[node])
            if history != ROOT:
                shorter = trie.backoff[history] + trie.log_prob[trie.suffix[node]]
                log_excess += np.log(max(1 - np.exp(shorter - log_excess), _ZERO))
            packed.entries[node] = trie.word[node] << packed.bits | _code(log_excess, top)


@kernel
def _unpack(trie: PackedTrie, probs: Floats, suffix: Ints) -> None:
    for history in range(ROOT + 1, len(trie.backoff)):
        for node in range(trie.first_child[history], trie.first_child[history + 1]):
            word, shorter = word_of(trie, node), suffix[history]
            suffix[node] = 1 + word if shorter == ROOT else child_of(trie, shorter, word)
            probs[node] += trie.levels[trie.backoff[history]] * probs[suffix[node]]


@kernel
def _score_rows(
    trie: PackedTrie, start: int, end: int, values: Ints, offsets: Ints, log_probs: Floats
) -> None:
    token = 0
    for row in range(len(offsets) - 1):
        state = start
        for position in range(offsets[row], offsets[row + 1] + 1):
            word = np.int64(values[position]) if position < offsets[row + 1] else end
            log_probs[token], state = step(trie, state, word)
            token += 1
