"""What CTC posteriors spell when no vocabulary binds them."""

from dataclasses import dataclass

import numpy as np

from onoma_kws.arrays import Bools, Floats, Ints
from onoma_kws.kernels import kernel
from onoma_kws.posteriors import Posteriors
from onoma_kws.search.ctc import HASH, CtcScorer, letters_of
from onoma_kws.spelling import lower

_LEAST_TOKEN = -5.5  # the log probability from which a frame's token is followed
_PATH_BEAM = 7.0
_PATHS = 10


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
    tokens, first, stop, log_prob = _greedy(posteriors.log_probs, *table)
    text = "".join([spellings[token].strip() if token >= 0 else "\n" for token in tokens.tolist()])
    return GreedyWords(lower(text).split("\n")[1:], first, stop, log_prob)


@kernel
def _greedy(
    log_probs: Floats, blank: int, letter_offsets: Ints, breaks_before: Bools, breaks_after: Bools
) -> tuple[Ints, Ints, Ints, Floats]:
    """The tokens, with -1 before each word; and each word's frames and log probability."""
    frames = len(log_probs)
    tokens, first, stop = (
        np.empty(2 * frames, np.int64),
        np.empty(frames, np.int64),
        np.empty(frames, np.int64),
    )
    log_prob = np.zeros(frames + 1)
    count, words, last, broken = 0, 0, -1, True
    for frame in range(frames):
        # Most frames are blank, and a probability over a half needs no comparing.
        token = blank if log_probs[frame, blank] > np.log(0.5) else _best_token(log_probs[frame])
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
        log_prob[words] += log_probs[frame, token]
    return tokens[:count], first[:words], stop[:words], log_prob[1 : words + 1]


@kernel
def _best_token(row: Floats) -> int:
    for token in range(len(row)):
        if row[token] > np.float32(-0.69):
            return token
    return int(np.argmax(row))


def likely_spellings(scorer: CtcScorer, first: int, stop: int, keep: int) -> list[str]:
    """The likeliest letter strings of a window of frames, summed over splits, best first."""
    table = scorer.letters.of_token.values, scorer.letters.of_token.offsets
    found = _beam_search(scorer.log_probs[first:stop], scorer.quiet[first:stop], table, keep)
    return found.tobytes().decode("utf-32-le").split()


@kernel
def _beam_search(log_probs: Floats, quiet: Floats, table: tuple[Ints, Ints], keep: int) -> Ints:
    """Returns code points, with a space after each spelling."""
    values, offsets = table
    tokens = np.empty(log_probs.shape[1], np.int64)
    history = [(-1, -1)]  # (earlier entry, token)
    paths = [(1.0, 0, -1, 0)]  # (probability, hash of the letters, last token or -1, history)
    for frame in range(len(log_probs)):
        count = 0
        for token in range(log_probs.shape[1] if quiet[frame] < 1 - np.exp(_LEAST_TOKEN) else 0):
            if log_probs[frame, token] > _LEAST_TOKEN:
                tokens[count], count = token, count + 1
        floor = paths[0][0] * np.exp(-_PATH_BEAM)
        grown = [(key, -1, mass * quiet[frame], entry, -1) for mass, key, _, entry in paths]
        for token in tokens[:count]:
            letters = values[offsets[token] : offsets[token + 1]]
            for mass, key, last, entry in paths if len(letters) else paths[:0]:
                mass *= np.exp(log_probs[frame, token])
                if token == last:
                    grown.append((key, token, mass, entry, -1))
                elif mass > floor:
                    for letter in letters:
                        key = key * HASH + letter
                    grown.append((key, token, mass, entry, token))
        grown.sort()
        paths = paths[:0]
        for key, last, mass, entry, added in grown:
            if paths and paths[-1][1] == key and paths[-1][2] == last:
                paths[-1] = (paths[-1][0] + mass, key, last, paths[-1][3])
                continue
            if added >= 0:
                history.append((entry, added))
            paths.append((mass, key, last, len(history) - 1 if added >= 0 else entry))
        paths.sort(reverse=True)
        paths = paths[:_PATHS]
    spelt, seen = [np.int32(0) for _ in range(0)], [0]
    for _, key, _, entry in paths:
        if key not in seen and len(seen) <= keep:
            seen.append(key)
            backwards = [np.int32(ord(" "))]
            while entry > 0:
                entry, token = history[entry]
                backwards.extend(values[offsets[token] : offsets[token + 1]][::-1])
            spelt.extend(backwards[::-1])
    return np.array(spelt)
