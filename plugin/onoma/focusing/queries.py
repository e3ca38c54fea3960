"""The n-grams that are asked about, in a trie small enough to stay in the processor's cache.

A focused model is never built. Its articles are scanned once, and only these n-grams are counted.
"""

from typing import NamedTuple

import numpy as np

from onoma_kws.arrays import Floats, Ints
from onoma_kws.kernels import kernel

NONE = -1  # in place of the words that a short history lacks
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_SLOTS_AN_ENTRY = 4

# The columns of `NgramQueries.nodes`, for the word w after the history u v.
W, VW, UVW, V, UV = range(5)


class NgramQueries(NamedTuple):
    """Node 0 stands for every n-gram that was not asked about."""

    nodes: Ints  # [query, 5]
    parent: Ints  # [node]: the node without its last word
    word: Ints  # [node]: its last word
    unigram: Ints  # [word]: its node
    slots: Ints  # a hash table of the longer nodes
    maybe: Ints  # uint8 by hash: 0 where no longer node has it


@kernel(inline="always")
def _first_slot(first: int, second: int, size: int) -> int:
    key = (np.uint64(first) << np.uint64(32)) + np.uint64(second)
    return int(np.int64((key * _MULTIPLIER) >> np.uint64(32))) & (size - 1)


@kernel
def _empty_table(entries: int) -> Ints:
    return np.zeros(1 << int(np.ceil(np.log2(_SLOTS_AN_ENTRY * entries + 2))), np.int32)


@kernel(inline="always")
def _slot_of(slots: Ints, parents: Ints, words: Ints, parent: int, word: int) -> int:
    slot = _first_slot(parent, word, len(slots))
    while slots[slot] and (parents[slots[slot]] != parent or words[slots[slot]] != word):
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@kernel
def distinct_trigrams(values: Ints, offsets: Ints, num_words: int) -> tuple[Ints, Ints, Ints]:
    """The distinct trigrams [n, 3] of sentences, the trigram of each word and end, and the words.

    In the trigrams 0 is the sentence boundary and `i + 1` is word `i` of those returned.
    """
    tokens = offsets[-1] - offsets[0] + len(offsets) - 1
    trigrams, of_token = np.empty((tokens, 3), np.int32), np.empty(tokens, np.int32)
    slots = _empty_table(tokens // 2 + 1)
    follower = np.zeros(tokens + 1, np.int32)  # what came next last time: n-best lists repeat
    token = found = 0
    for row in range(len(offsets) - 1):
        u, v, last = np.int64(NONE), np.int64(0), np.int64(0)
        for position in range(offsets[row], offsets[row + 1] + 1):
            w = np.int64(values[position] + 1 if position < offsets[row + 1] else 0)
            if not follower[last] or trigrams[follower[last] - 1, 2] != w:
                slot = _first_slot(u * 31 + v + 31, w, len(slots))
                while slots[slot]:
                    old = slots[slot] - 1
                    if trigrams[old, 2] == w and trigrams[old, 1] == v and trigrams[old, 0] == u:
                        break
                    slot = (slot + 1) & (len(slots) - 1)
                if not slots[slot]:
                    trigrams[found, 0], trigrams[found, 1], trigrams[found, 2] = u, v, w
                    found += 1
                    slots[slot] = found
                follower[last] = slots[slot]
            u, v, last = v, w, np.int64(follower[last])
            of_token[token] = last - 1
            token += 1
    return trigrams[:found], of_token, _renumber(trigrams[:found].reshape(-1), num_words)


@kernel
def _renumber(ids: Ints, num_words: int) -> Ints:
    number, used, found = np.zeros(num_words + 1, np.int32), np.empty(len(ids), np.int32), 0
    for place, word in enumerate(ids):
        if word > num_words:
            raise IndexError("a hypothesis has an id that is not among the words")
        if word > 0:
            if not number[word]:
                used[found] = word - 1
                found += 1
                number[word] = found
            ids[place] = number[word]
    return used[:found]


@kernel
def index_queries(trigrams: Ints, num_words: int) -> NgramQueries:
    nodes = np.zeros((len(trigrams), 5), np.int32)
    parents, words = np.zeros(nodes.size + 1, np.int32), np.zeros(nodes.size + 1, np.int32)
    unigram, slots = np.zeros(num_words, np.int32), _empty_table(3 * len(trigrams))
    size, maybe = 1, np.zeros(4 * len(slots), np.uint8)
    for query in range(len(trigrams)):
        for first, columns in ((2, (W, W, W)), (1, (V, V, VW)), (0, (UV, UV, UVW))):
            node = 0
            for place in range(first, 3):
                word = trigrams[query, place]
                if word == NONE:
                    break
                slot = _slot_of(slots, parents, words, node, word) if node else 0
                child = slots[slot] if node else unigram[word]
                if not child:
                    child, parents[size], words[size] = size, node, word
                    size += 1
                    if node:
                        slots[slot], maybe[_first_slot(node, word, len(maybe))] = child, 1
                    else:
                        unigram[word] = child
                node = nodes[query, columns[place]] = child
    return NgramQueries(nodes, parents[:size], words[:size], unigram, slots, maybe)


@kernel
def count_queries(
    counts: Floats,
    queries: NgramQueries,
    tokens: Ints,
    starts: Ints,
    stops: Ints,
    weights: Floats,
    boundary: int,
) -> None:
    """Add to `counts` [node, scale] the nodes in spans of tokens that have weights [span, scale].

    A span is whole sentences, each followed by `boundary`. Most of its pairs of words were not
    asked about, so a filter drops them first, without a branch that could be mispredicted.
    """
    _, parents, words, unigram, slots, maybe = queries
    longest = (stops - starts).max() if len(starts) else 0
    ones, hits = np.empty(longest + 1, np.int32), np.empty(longest + 1, np.int32)
    ones[0] = unigram[boundary]
    for span in range(len(starts)):
        text, weight, found = tokens[starts[span] : stops[span]], weights[span], 0
        for place in range(len(text)):
            one = ones[place + 1] = unigram[np.uint32(text[place])]
            hits[found] = place
            found += maybe[np.uint64(_first_slot(ones[place], text[place], len(maybe)))]
            for scale in range(len(weight)):
                counts[np.uint32(one), scale] += weight[scale]
        last, pair = -2, 0
        for place in hits[:found]:
            word = text[place]
            two = slots[_slot_of(slots, parents, words, ones[place], word)]
            for scale in range(len(weight)):
                counts[two, scale] += weight[scale]
            if last == place - 1 and maybe[_first_slot(pair, word, len(maybe))]:
                three = slots[_slot_of(slots, parents, words, pair, word)]
                for scale in range(len(weight)):
                    counts[three, scale] += weight[scale]
            last, pair = place, 0 if word == boundary else two
    counts[0] = 0


@kernel
def count_words(tokens: Ints, starts: Ints, stops: Ints, weights: Floats, size: int) -> Floats:
    """The weighted count of every word in spans of tokens."""
    counts = np.zeros(size, np.float32)
    for span in range(len(starts)):
        weight = weights[span]
        for position in range(np.uint64(starts[span]), np.uint64(stops[span])):
            counts[np.uint32(tokens[position])] += weight
    return counts
