"""The n-best search of the G2P model: one graphone a letter, scored by an n-gram."""

import numpy as np

from onoma_kws.arrays import Floats, Ints
from onoma_kws.kernels import kernel
from onoma_kws.ngram.trie import ROOT, NgramTrie, longest_match
from onoma_kws.pronounce.alignment import NO_PHONE
from onoma_kws.pronounce.dictionary import hash_row

_BEAM = 7.0  # natural log
# Names are said less predictably than the model expects, so the variants are chosen under a
# flattened distribution.
_FLATTENING = 0.6


@kernel
def search_words(
    trie: NgramTrie,
    start: int,
    end: int,
    sounds: Ints,
    choices: Ints,
    letter_at: Ints,
    width: int,
    count: int,
) -> tuple[Ints, Ints, Ints, Floats]:
    """Phones, their offsets, the word and the log probability of each pronunciation.

    `choices[letter]` is the range of graphones that may write it. Words are read from their end.
    """
    num_words = len(letter_at) - 1
    phones = np.empty(2 * count * len(choices), np.int32)
    offsets = np.zeros(count * num_words + 1, np.int64)
    word_of = np.empty(count * num_words, np.int32)
    log_prob = np.empty(count * num_words, np.float32)
    seen, rows = np.zeros(len(sounds), np.int64), 0
    for word in range(num_words):
        letters = choices[letter_at[word] : letter_at[word + 1]]
        paths, scores = _best_paths(trie, start, end, letters, width, seen)
        prob = _merge_homophones(paths, scores, sounds)
        for path in _choose_diverse(paths, prob, count):
            offsets[rows + 1] = offsets[rows] + _sound(paths[path], sounds, phones[offsets[rows] :])
            word_of[rows], log_prob[rows] = word, np.log(prob[path])
            rows += 1
    return phones[: offsets[rows]].copy(), offsets[: rows + 1], word_of[:rows], log_prob[:rows]


@kernel
def score_words(
    trie: NgramTrie, start: int, end: int, sounds: Ints, choices: Ints, letter_at: Ints, width: int
) -> Floats:
    """The joint log probability of each word's spelling and its best pronunciation."""
    seen, best = np.zeros(len(sounds), np.int64), np.empty(len(letter_at) - 1, np.float32)
    for word in range(len(best)):
        letters = choices[letter_at[word] : letter_at[word + 1]]
        best[word] = _best_paths(trie, start, end, letters, width, seen)[1].max()
    return best


@kernel
def _best_paths(
    trie: NgramTrie, start: int, end: int, letters: Ints, width: int, seen: Ints
) -> tuple[Ints, Floats]:
    """The graphones [path, letter] and the scores of the paths that stay in the beam."""
    node = np.empty((len(letters) + 1, width), np.int64)
    back = np.empty((len(letters) + 1, width), np.int64)
    score = np.empty((len(letters) + 1, width))
    node[-1, 0], score[-1, 0], size = start, 0.0, 1
    for at in range(len(letters) - 1, -1, -1):
        low, high = letters[at, 0], letters[at, 1]
        size = _extend(trie, node, back, score, at, size, low, high, seen)
    paths, totals = np.empty((size, len(letters)), np.int32), np.empty(size)
    for path in range(size):
        totals[path] = score[0, path] + longest_match(trie, _state(trie, node[0, path]), end)[0]
        slot = path
        for at in range(len(letters)):
            paths[path, at], slot = trie.word[node[at, slot]], back[at, slot]
    return paths, totals


@kernel(inline="always")
def _state(trie: NgramTrie, node: int) -> np.int64:
    return np.int64(node if node < len(trie.backoff) else trie.suffix[node])


@kernel(inline="always")
def _extend(
    trie: NgramTrie,
    node: Ints,
    back: Ints,
    score: Floats,
    at: int,
    size: int,
    low: int,
    high: int,
    seen: Ints,
) -> int:
    """Fill row `at`, best first, from the row after it, and return its size.

    A letter's graphones lie together among a history's children, so one walk down the back-off
    chain scores them all, and it stops once the back-off weights alone leave the beam.
    """
    width, kept, floor = node.shape[1], 0, -np.inf
    seen[low:high] = -1
    for source in range(size):
        history, base = _state(trie, node[at + 1, source]), score[at + 1, source]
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
    return kept


@kernel
def _sound(path: Ints, sounds: Ints, out: Ints) -> int:
    """Write the path's phones to `out`, and return how many they are."""
    size = 0
    for graphone in path:
        for half in range(2):
            if sounds[graphone, half] != NO_PHONE:
                out[size] = sounds[graphone, half]
                size += 1
    return size


@kernel
def _merge_homophones(paths: Ints, scores: Floats, sounds: Ints) -> Floats:
    """The probability of each path's phones; 0 if it is silent or repeats an earlier path's."""
    prob, codes = np.exp(scores - scores.max()), np.empty(len(paths), np.uint64)
    phones = np.empty(2 * paths.shape[1], np.int32)
    for path in range(len(paths)):
        size = _sound(paths[path], sounds, phones)
        codes[path] = hash_row(phones[:size])
        if size == 0:
            prob[path] = 0.0
        for earlier in range(path):
            if codes[earlier] == codes[path]:
                prob[earlier] += prob[path]
                prob[path] = 0.0
                break
    return prob / max(prob.sum(), 1e-300)


@kernel
def _choose_diverse(paths: Ints, prob: Floats, count: int) -> Ints:
    """The likeliest path, and those that most cut the expected distance to the nearest chosen."""
    chosen = np.empty(min(count, np.count_nonzero(prob)), np.int64)
    if len(chosen) == 0:
        return chosen
    chosen[0] = np.argmax(prob)
    if len(chosen) == 1:
        return chosen
    distance = np.zeros((len(paths), len(paths)), np.int64)
    for one in range(len(paths)):
        for other in range(one):
            differing = 0
            for at in range(paths.shape[1]):
                differing += paths[one, at] != paths[other, at]
            distance[one, other] = distance[other, one] = differing
    weight, nearest = prob**_FLATTENING, distance[chosen[0]].copy()
    for rank in range(1, len(chosen)):
        best_gain, best = -1.0, 0
        for path in range(len(paths)):
            if prob[path] > 0 and nearest[path] > 0:
                gain = 0.0
                for other in range(len(paths)):
                    gain += weight[other] * max(nearest[other] - distance[path, other], 0)
                if gain > best_gain:
                    best_gain, best = gain, path
        for path in range(len(paths)):
            nearest[path] = min(nearest[path], distance[best, path])
        slot = rank
        while prob[chosen[slot - 1]] < prob[best]:
            chosen[slot] = chosen[slot - 1]
            slot -= 1
        chosen[slot] = best
    return chosen
