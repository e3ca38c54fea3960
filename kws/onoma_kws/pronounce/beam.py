"""The n-best search of the G2P model: one graphone a letter, scored by an n-gram."""

import math
from typing import NamedTuple

import numpy as np

from onoma_kws.ngram.trie import ROOT, NgramTrie, longest_match
from onoma_kws.pronounce.alignment import NO_PHONE
from onoma_kws.pronounce.dictionary import hash_row
from onoma_kws.runtime.arrays import Floats, Ints
from onoma_kws.runtime.kernels import kernel

_BEAM = 7.0  # natural log
# Names are said less predictably than the model expects, so the variants are chosen under a
# flattened distribution.
_FLATTENING = 0.6


class Beam(NamedTuple):
    """The kernels' working arrays, which are slow to compile if they make them themselves."""

    node: Ints  # [letter + 1, path] of the n-gram's trie; row n is after a word's last n letters
    back: Ints  # [letter + 1, path] the path that it extends
    score: Floats  # [letter + 1, path]
    size: Ints  # [letter + 1] the paths in each row
    seen: Ints  # [graphone] the last path that was extended by it
    paths: Ints  # [path, letter] graphones
    prob: Floats  # [path]
    weight: Floats  # [path] its flattened probability
    codes: Ints  # [path] the hash of its phones
    chosen: Ints  # [path]
    nearest: Ints  # [path] its distance from the nearest of those
    distance: Ints  # [path, path]

    @staticmethod
    def of(letter_at: Ints, width: int, graphones: int) -> "Beam":
        rows = np.diff(letter_at).max(initial=0) + 1
        return Beam(
            node=np.empty((rows, width), np.int64),
            back=np.empty((rows, width), np.int64),
            score=np.empty((rows, width)),
            size=np.empty(rows, np.int64),
            seen=np.empty(graphones, np.int64),
            paths=np.empty((width, rows), np.int64),
            prob=np.empty(width),
            weight=np.empty(width),
            codes=np.empty(width, np.uint64),
            chosen=np.empty(width, np.int64),
            nearest=np.empty(width, np.int64),
            distance=np.empty((width, width), np.int64),
        )


@kernel
def search_words(
    trie: NgramTrie,
    start: int,
    end: int,
    sounds: Ints,
    choices: Ints,
    letter_at: Ints,
    beam: Beam,
    count: int,
    found: tuple[Ints, Ints, Ints, Floats, Floats],
) -> int:
    """Find up to `count` pronunciations of each word, and return how many there are in all.

    Args:
        choices: by letter, the range of graphones that may write it. Words are read from their end,
            so the search of an ending serves the next word too, if that has the same.
        found: is filled with the phones, their offsets, and the word and the log probability of
            each pronunciation; and by word, the log probability of its best path.
    """
    phones, offsets, word_of, log_prob, best = found
    node, back, score, paths = beam.node, beam.back, beam.score, beam.paths
    prob, codes, chosen = beam.prob, beam.codes, beam.chosen
    node[0, 0], score[0, 0], beam.size[0], rows, letters = start, 0.0, 1, 0, 0
    for word in range(len(letter_at) - 1):
        first, last, shared = letter_at[word], letter_at[word + 1] - 1, 0
        most, letters = min(letters, last + 1 - first), last + 1 - first
        while shared < most and choices[last - shared, 0] == choices[first - 1 - shared, 0]:
            shared += 1
        for at in range(shared, letters):
            _extend(trie, beam, at + 1, choices[last - at, 0], choices[last - at, 1])
        size, top = beam.size[letters], -np.inf
        for path in range(size):
            history = _state(trie, node[letters, path])
            prob[path] = score[letters, path] + longest_match(trie, history, end)[0]
            top, slot = max(top, prob[path]), path
            for at in range(letters):
                paths[path, at] = trie.word[node[letters - at, slot]]
                slot = back[letters - at, slot]
        best[word], total = top, 0.0
        # The first of the paths that sound the same takes their probability. Silence has none.
        for path in range(size if count else 0):
            stop = _sound(beam, path, letters, sounds, phones, offsets[rows])
            codes[path], same = hash_row(phones[offsets[rows] : stop]), 0
            while codes[same] != codes[path]:
                same += 1
            share, prob[path] = math.exp(prob[path] - top) * (stop > offsets[rows]), 0.0
            prob[same], total = prob[same] + share, total + share
        for rank in range(_choose_diverse(beam, size, letters, count)):
            offsets[rows + 1] = _sound(beam, chosen[rank], letters, sounds, phones, offsets[rows])
            word_of[rows], log_prob[rows] = word, math.log(prob[chosen[rank]] / total)
            rows += 1
    return rows


@kernel
def _state(trie: NgramTrie, node: int) -> np.int64:
    return np.int64(node if node < len(trie.backoff) else trie.suffix[node])


@kernel
def _extend(trie: NgramTrie, beam: Beam, at: int, low: int, high: int) -> None:
    """Fill row `at`, best first, from the row before it.

    A letter's graphones lie together among a history's children, so one walk down the back-off
    chain scores them all, and it stops once the back-off weights alone leave the beam.
    """
    node, back, score, seen = beam.node, beam.back, beam.score, beam.seen
    width, kept, floor = node.shape[1], 0, -np.inf
    for graphone in range(low, high):
        seen[graphone] = -1
    for source in range(beam.size[at - 1]):
        history, base = _state(trie, node[at - 1, source]), score[at - 1, source]
        while base > floor:
            child, stop = np.int64(trie.first_child[history]), trie.first_child[history + 1]
            top = np.int64(stop)
            while child < top:
                middle = (child + top) >> 1
                if trie.word[middle] < low:
                    child = middle + 1
                else:
                    top = middle
            while child < stop and trie.word[child] < high:
                total = base + trie.log_prob[child]
                if total > floor and seen[trie.word[child]] != source:
                    kept = min(kept + 1, width)
                    slot = kept - 1
                    while slot > 0 and score[at, slot - 1] < total:
                        node[at, slot], back[at, slot] = node[at, slot - 1], back[at, slot - 1]
                        score[at, slot] = score[at, slot - 1]
                        slot -= 1
                    node[at, slot], back[at, slot], score[at, slot] = child, source, total
                    floor = max(score[at, 0] - _BEAM, score[at, -1] if kept == width else -np.inf)
                seen[trie.word[child]] = source
                child += 1
            if history == ROOT:
                break
            base += trie.backoff[history]
            history = np.int64(trie.suffix[history])
    beam.size[at] = kept


@kernel
def _sound(beam: Beam, path: int, letters: int, sounds: Ints, phones: Ints, place: int) -> int:
    """Write a path's phones from `place` on, and return the place after them."""
    for at in range(letters):
        for half in range(2):
            if sounds[beam.paths[path, at], half] != NO_PHONE:
                phones[place] = sounds[beam.paths[path, at], half]
                place += 1
    return place


@kernel
def _choose_diverse(beam: Beam, size: int, letters: int, count: int) -> int:
    """Fill in `chosen`, the likeliest first, and return how many there are.

    After the likeliest path, each is the one that most cuts the expected distance to the nearest.
    """
    _, _, _, _, _, paths, prob, weight, _, chosen, nearest, distance = beam
    for one in range(size if count > 1 else 0):
        weight[one], nearest[one] = prob[one] ** _FLATTENING, letters + 1
        for other in range(one + 1):
            differing = 0
            for at in range(letters):
                differing += paths[one, at] != paths[other, at]
            distance[one, other] = distance[other, one] = differing
    for rank in range(count):
        best_gain, best = -1.0, -1
        for path in range(size):
            if prob[path] > 0 and (rank == 0 or nearest[path] > 0):
                gain = prob[path] if rank == 0 else 0.0
                for other in range(size if rank else 0):
                    gain += weight[other] * max(nearest[other] - distance[path, other], 0)
                if gain > best_gain:
                    best_gain, best = gain, path
        if best < 0:
            return rank
        for path in range(size if count > 1 else 0):
            nearest[path] = min(nearest[path], distance[best, path])
        slot = rank
        while slot > 0 and prob[chosen[slot - 1]] < prob[best]:
            chosen[slot], slot = chosen[slot - 1], slot - 1
        chosen[slot] = best
    return count
