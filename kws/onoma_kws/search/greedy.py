"""What CTC posteriors spell when no vocabulary binds them."""

import math
from dataclasses import dataclass

import numpy as np

from onoma_kws.languages.spelling import lower
from onoma_kws.lattice.posteriors import Posteriors
from onoma_kws.runtime.arrays import Bools, Floats, Ints
from onoma_kws.runtime.kernels import kernel
from onoma_kws.search.ctc import HASH, CtcScorer, letters_of

_LEAST_TOKEN = -5.5  # the log probability from which a frame's token is followed
_ALL_QUIET = 1 - math.exp(_LEAST_TOKEN)
_PATH_BEAM = math.exp(-7.0)  # of the best path's probability
_PATHS = 10
_HALF = math.log(0.5)


@dataclass(frozen=True)
class GreedyWords:
    words: list[str]  # lower case
    first: Ints  # the frame of each word's first token
    stop: Ints  # one past the last frame of its last token
    log_prob: Floats  # of the best token, summed over the frames up to the next word


def greedy_words(posteriors: Posteriors) -> GreedyWords:
    """The words of each frame's best token."""
    letters, spellings = letters_of(posteriors.tokens), posteriors.tokens.spellings
    table = (
        posteriors.tokens.blank,
        letters.of_token.offsets,
        letters.breaks_before,
        letters.breaks_after,
    )
    frames = len(posteriors.log_probs)
    tokens, edges = np.empty(2 * frames, np.int64), np.empty((2, frames), np.int64)
    log_prob = np.zeros(frames + 1)
    count, words = _greedy(posteriors.log_probs, *table, tokens, *edges, log_prob)
    pieces = [spellings[token].strip() if token >= 0 else "\n" for token in tokens[:count].tolist()]
    texts = lower("".join(pieces)).split("\n")[1:]
    return GreedyWords(texts, edges[0, :words], edges[1, :words], log_prob[1 : words + 1])


@kernel
def _greedy(
    log_probs: Floats,
    blank: int,
    letter_offsets: Ints,
    breaks_before: Bools,
    breaks_after: Bools,
    tokens: Ints,
    first: Ints,
    stop: Ints,
    log_prob: Floats,
) -> tuple[int, int]:
    """Fill in the tokens, with -1 before each word, and the words' columns. Return their counts."""
    count, words, last, broken = 0, 0, -1, True
    for frame in range(len(log_probs)):
        # Most frames are blank, and a probability over a half needs no comparing.
        token, best = blank, log_probs[frame, blank]
        for other in range(log_probs.shape[1] if best <= _HALF else 0):
            # Of equals the first wins, as in argmax. Quantised posteriors often tie inside names.
            if log_probs[frame, other] > best or (
                log_probs[frame, other] == best and other < token
            ):
                token, best = other, log_probs[frame, other]
                if best > _HALF:
                    break
        sounds = letter_offsets[token + 1] > letter_offsets[token]
        if token != last:
            broken = broken or breaks_before[token]
            if sounds and broken:
                tokens[count], first[words] = -1, frame
                count, words, broken = count + 1, words + 1, False
            if sounds:
                tokens[count], count = token, count + 1
            broken, last = broken or breaks_after[token], token
        if sounds:
            stop[words - 1] = frame + 1
        log_prob[words] += best
    return count, words


def likely_spellings(scorer: CtcScorer, first: int, stop: int, keep: int) -> list[str]:
    """The likeliest letter strings of a window of frames, summed over splits, best first."""
    letters, frames = scorer.letters, slice(first, stop)
    table = letters.of_token.values, letters.of_token.offsets
    history = np.empty((_PATHS * (stop - first) + 1, 2), np.int64)
    ends = np.empty(keep, np.int64)
    count = _beam_search(scorer.log_probs[frames], scorer.quiet[frames], *table, history, ends)
    spellings = []
    for entry in ends[:count].tolist():
        text = ""
        while entry:
            entry, token = history[entry].tolist()
            text = letters.texts[token] + text
        spellings.append(text)
    return spellings


@kernel
def _beam_search(
    log_probs: Floats, quiet: Floats, values: Ints, offsets: Ints, history: Ints, ends: Ints
) -> int:
    """Fill in `history`, rows of (earlier row, token), and the rows at which spellings end.

    A path has a probability and a row of (the hash of its letters, its last token or -1, its
    history, a token not yet in that). The first `_PATHS` are kept, and the rest grow from them.
    """
    mass = np.empty(_PATHS * (log_probs.shape[1] + 2))
    paths = np.empty((len(mass), 4), np.int64)
    mass[0], paths[0, 0], paths[0, 1], paths[0, 2], kept, entries = 1.0, 0, -1, 0, 1, 1
    for frame in range(len(log_probs)):
        size, floor = _PATHS, mass[0] * _PATH_BEAM
        for token in range(-1, log_probs.shape[1] if quiet[frame] < _ALL_QUIET else 0):
            if token >= 0 and (
                log_probs[frame, token] <= _LEAST_TOKEN or offsets[token] == offsets[token + 1]
            ):
                continue
            step, opening = quiet[frame] if token < 0 else math.exp(log_probs[frame, token]), size
            for path in range(kept):
                key, added = paths[path, 0], -1 if token == paths[path, 1] else token
                if added >= 0 and mass[path] * step <= floor:
                    continue
                for letter in range(offsets[added], offsets[added + 1] if added >= 0 else 0):
                    key = key * HASH + values[letter]
                same = opening
                while same < size and paths[same, 0] != key:
                    same += 1
                if same == size:
                    paths[same, 0], paths[same, 1], mass[same] = key, token, 0.0
                    paths[same, 2], paths[same, 3], size = paths[path, 2], added, size + 1
                mass[same] += mass[path] * step
        kept = min(size - _PATHS, _PATHS)
        for path in range(kept):
            best = _PATHS
            for other in range(_PATHS, size):
                best = other if mass[other] > mass[best] else best
            for field in range(3):
                paths[path, field] = paths[best, field]
            if paths[best, 3] >= 0:
                history[entries, 0], history[entries, 1] = paths[best, 2], paths[best, 3]
                paths[path, 2], entries = entries, entries + 1
            mass[path], mass[best] = mass[best], -1.0
    count = 0
    for path in range(kept):
        same = 0
        while paths[same, 0] != paths[path, 0]:
            same += 1
        if same == path and paths[path, 2] > 0 and count < len(ends):
            ends[count], count = paths[path, 2], count + 1
    return count
