"""The n-grams that are asked about, in a trie small enough to stay in the processor's cache.

A focused model is never built. Its articles are scanned once, and only these n-grams are counted.
"""

from typing import NamedTuple

import numpy as np

from onoma.focusing.text import decode
from onoma_kws.runtime.arrays import Floats, Ints, Ragged
from onoma_kws.runtime.kernels import kernel

NONE = -1  # in place of the words that a short history lacks
SCALES = 2  # weights of a span of text, under each of which it is counted
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class NgramQueries(NamedTuple):
    """The trie grows towards earlier words. Node 0 stands for every n-gram not asked about."""

    events: Ints  # [query, n]: the node of the predicted word with the n words before it
    contexts: Ints  # [query, n]: the node of those n words alone
    parent: Ints  # [node]: the node without its first word
    word: Ints  # [node]: its first word
    unigram: Ints  # [word]: its node
    slots: Ints  # a hash table of the longer nodes
    maybe: Ints  # uint8 by hash: 0 where no longer node has it


@kernel(inline="always")
def _hash(first: int, second: int, size: int) -> np.uint64:
    key = (np.uint64(first) << np.uint64(32)) + np.uint64(second)
    return ((key * _MULTIPLIER) >> np.uint64(32)) & np.uint64(size - 1)


def _table_size(entries: int) -> int:
    return 2 << entries.bit_length()


class DistinctNgrams(NamedTuple):
    ngrams: Ints  # [query, order], distinct within each list
    first_query: Ints  # [list + 1]
    of_token: Ints  # the query of each word and sentence end


def distinct_ngrams(
    rows: Ragged, first_row: Ints, ids: Ragged, order: int, boundary: int
) -> DistinctNgrams:
    """The n-grams of several lists of sentences.

    Args:
        rows: the sentences of all the lists.
        first_row: [list + 1] where each list begins.
        ids: for each list, the id that each value in its sentences stands for.
        boundary: the id of the sentence end, which also stands for its start.
    """
    ends = rows.offsets[first_row] + first_row
    tokens, most = int(ends[-1]), int((ends[1:] - ends[:-1]).max())
    ngrams, of_token = np.empty((tokens + 1, order), np.int32), np.empty(tokens, np.int32)
    ngrams[0, :-1], ngrams[0, -1] = NONE, boundary
    first_query, slots = np.empty_like(first_row), np.zeros(_table_size(most), np.int32)
    arrays = ngrams, of_token, first_query, slots
    _distinct(rows.values, rows.offsets, first_row, ids.values, ids.offsets, *arrays)
    return DistinctNgrams(ngrams[1 : first_query[-1] + 1], first_query, of_token)


@kernel
def _distinct(
    values: Ints,
    offsets: Ints,
    first_row: Ints,
    ids: Ints,
    first_id: Ints,
    ngrams: Ints,
    of_token: Ints,
    first_query: Ints,
    slots: Ints,
) -> None:
    """Row 0 of `ngrams` is the start of a sentence; the queries follow it."""
    last_column, boundary = ngrams.shape[1] - 1, ngrams[0, -1]
    # The word and the query that came next last time, since n-best lists repeat themselves.
    followers = np.empty((len(ngrams), 2), np.int32)
    token = found = 0
    for each in range(len(first_row) - 1):
        first = first_query[each] = found
        base, count = np.uint64(first_id[each]), np.uint64(first_id[each + 1] - first_id[each])
        followers[0, 0] = NONE
        for row in range(first_row[each], first_row[each + 1]):
            last, stop = np.uint32(0), np.uint64(offsets[row + 1])
            for position in range(np.uint64(offsets[row]), stop + np.uint64(1)):
                word = boundary
                if position < stop:
                    if np.uint64(values[position]) >= count:
                        raise IndexError("a hypothesis has an id that is not among the words")
                    word = ids[base + np.uint64(values[position])]
                if followers[last, 0] != word:
                    new, key = found + 1, np.uint64(word)
                    for column in range(last_column):
                        ngrams[new, column] = ngrams[last, column + 1]
                        key = key * _MULTIPLIER + np.uint64(ngrams[new, column])
                    ngrams[new, last_column] = word
                    slot = _hash(0, key, len(slots))
                    while slots[slot] > first:
                        differences = 0
                        for column in range(last_column + 1):
                            differences |= ngrams[slots[slot], column] ^ ngrams[new, column]
                        if not differences:
                            break
                        slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
                    if slots[slot] <= first:
                        slots[slot], followers[new, 0], found = new, NONE, new
                    followers[last, 0], followers[last, 1] = word, slots[slot]
                last = np.uint32(followers[last, 1])
                of_token[np.uint64(token)] = last - 1
                token += 1
    first_query[-1] = found


def index_queries(ngrams: Ints, num_words: int) -> NgramQueries:
    """`ngrams` [query, order] hold ids below `num_words`, after any number of `NONE`."""
    events, contexts = np.zeros((2, *ngrams.shape), np.int32)
    parent, word = np.empty((2, 2 * ngrams.size + 1), np.int32)
    slots = np.zeros(_table_size(ngrams.size), np.int32)
    tables = np.zeros(num_words, np.int32), slots, np.zeros(2 * len(slots), np.uint8)
    size = _index(ngrams, events, contexts, parent, word, *tables)
    return NgramQueries(events, contexts, parent[:size], word[:size], *tables)


@kernel(inline="always")
def _slot_of(slots: Ints, parents: Ints, words: Ints, parent: int, word: int) -> np.uint64:
    slot = _hash(parent, word, len(slots))
    node = np.uint32(slots[slot])
    while node and (parents[node] != parent or words[node] != word):
        slot = (slot + np.uint64(1)) & np.uint64(len(slots) - 1)
        node = np.uint32(slots[slot])
    return slot


@kernel
def _index(
    ngrams: Ints,
    events: Ints,
    contexts: Ints,
    parents: Ints,
    words: Ints,
    unigram: Ints,
    slots: Ints,
    maybe: Ints,
) -> int:
    order, size = ngrams.shape[1], 1
    parents[0] = words[0] = 0
    for query in range(len(ngrams)):
        follows = query > 0  # the last query, whose events are then its contexts
        for column in range(order - 1):
            follows &= ngrams[query, column] == ngrams[query - 1, column + 1]
            contexts[query, column + 1] = events[query - 1, column]
        for skipped in range(1 if follows else 2):
            node = np.int32(0)
            for length in range(skipped, order):
                word = ngrams[query, order - 1 - length]
                if word == NONE:
                    node = np.int32(0)
                else:
                    slot = _slot_of(slots, parents, words, node, word) if node else np.uint64(0)
                    child = slots[slot] if node else unigram[word]
                    if not child:
                        child, parents[size], words[size] = np.int32(size), node, word
                        size += 1
                        if node:
                            slots[slot], maybe[_hash(node, word, len(maybe))] = child, 1
                        else:
                            unigram[word] = child
                    node = child
                if skipped:
                    contexts[query, length] = node
                else:
                    events[query, length] = node
    return size


@kernel
def count_queries(
    counts: Floats,
    queries: NgramQueries,
    units: Ints,
    offsets: Ints,
    rows: Ints,
    weights: Floats,
    boundary: int,
    longest: int,
) -> None:
    """Add to `counts` [node, scale] the nodes in rows of encoded text, by `weights` [row, scale].

    Node 0 gets the number of tokens. A row is whole sentences, each followed by `boundary`, and
    n-grams of up to `longest` words are counted. Most were not asked about, so a filter drops them
    first, without a branch that could be mispredicted.
    """
    _, _, parents, words, unigram, slots, maybe = queries
    size = 0
    for row in rows:
        size = max(size, offsets[row + 1] - offsets[row])
    text, places = np.empty(size + 1, np.int32), np.empty(size + 1, np.uint32)
    nodes, one = np.empty(size + 1, np.uint32), np.uint64(1)
    text[0], total, other_total = boundary, counts[0, 0], counts[0, 1]
    for index in range(len(rows)):
        stop = decode(units, offsets[rows[index]], offsets[rows[index] + 1], text, 1)
        weight, other, found = weights[index, 0], weights[index, 1], np.uint64(0)
        total += weight * np.float32(stop - 1)
        other_total += other * np.float32(stop - 1)
        for place in range(one, np.uint64(stop)):
            node = np.uint32(unigram[np.uint32(text[place])])
            counts[node, 0] += weight
            counts[node, 1] += other
            places[found], nodes[found] = place - one, node
            found += maybe[_hash(node, np.uint32(text[place - one]), len(maybe))]
        for _ in range(longest - 1):
            hits, found = found, np.uint64(0)
            for hit in range(hits):
                place = np.uint64(places[hit])  # type: ignore[assignment]
                word = text[place]
                node = np.uint32(slots[_slot_of(slots, parents, words, nodes[hit], word)])
                counts[node, 0] += weight
                counts[node, 1] += other
                place -= np.uint64(word != boundary)
                places[found], nodes[found] = place, node
                is_open = np.uint8((word != boundary) & (node > 0))
                found += is_open & maybe[_hash(node, np.uint32(text[place]), len(maybe))]
    counts[0, 0], counts[0, 1] = total, other_total
