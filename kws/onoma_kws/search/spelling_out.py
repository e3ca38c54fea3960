"""What CTC posteriors spell when no vocabulary binds them."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from onoma_kws.arrays import Bools, Floats, Ints
from onoma_kws.search.ctc import HASH, letters_of, silence
from onoma_kws.speech.record import Posteriors
from onoma_kws.spelling import lower

_TOKEN_BEAM = 6.0  # natural log, below a frame's best token
_PATHS = 12


@dataclass(frozen=True)
class GreedyWords:
    words: list[str]  # lower case
    first: Ints  # the frame of each word's first token
    stop: Ints  # one past the last frame of its last token
    log_prob: Floats  # of the best token, summed over the frames up to the next word


def greedy_words(posteriors: Posteriors) -> GreedyWords:
    """The words of each frame's best token."""
    letters, spellings = letters_of(posteriors.tokens), posteriors.tokens.spellings
    best = posteriors.log_probs.argmax(axis=1)
    tokens, cuts, first, stop = _group(
        best, letters.of_token.lengths > 0, letters.breaks_before, letters.breaks_after
    )
    pieces, edges = [spellings[token] for token in tokens.tolist()], [*cuts.tolist(), len(tokens)]
    words = [lower("".join(pieces[edges[i] : edges[i + 1]]).strip()) for i in range(len(cuts))]
    along = posteriors.log_probs[np.arange(len(best)), best]
    return GreedyWords(words, first, stop, np.add.reduceat(along, first) if words else along[:0])


@njit(cache=True)
def _group(
    best: Ints, sounding: Bools, breaks_before: Bools, breaks_after: Bools
) -> tuple[Ints, Ints, Ints, Ints]:
    tokens, cuts, first, stop = np.empty((4, len(best)), np.int64)
    num_tokens, num_words, broken = 0, 0, True
    for frame, token in enumerate(best):
        if frame == 0 or best[frame - 1] != token:
            broken = broken or breaks_before[token]
            if sounding[token]:
                if broken:
                    cuts[num_words], first[num_words] = num_tokens, frame
                    num_words, broken = num_words + 1, False
                tokens[num_tokens] = token
                num_tokens += 1
            broken = broken or breaks_after[token]
        if sounding[token]:
            stop[num_words - 1] = frame + 1
    return tokens[:num_tokens], cuts[:num_words], first[:num_words], stop[:num_words]


def likely_spellings(posteriors: Posteriors, first: Ints, stop: Ints, keep: int) -> list[list[str]]:
    """The likeliest letter strings of each window of frames, summed over splits, best first."""
    letters = letters_of(posteriors.tokens)
    quiet = silence(posteriors.log_probs, letters.silent)
    table = letters.of_token.values, letters.of_token.offsets
    return [
        _beam_search(posteriors.log_probs[low:high], quiet[low:high], table, keep)
        .tobytes()
        .decode("utf-32-le")
        .split()
        for low, high in zip(first.tolist(), stop.tolist(), strict=True)
    ]


@njit(cache=True)
def _beam_search(log_probs: Floats, quiet: Floats, table: tuple[Ints, Ints], keep: int) -> Ints:
    """Returns code points, with a space after each spelling."""
    values, offsets = table
    history = [(-1, -1)]  # (earlier entry, token)
    paths = [(1.0, 0, -1, 0)]  # (probability, hash of the letters, last token or -1, history)
    for frame in range(len(log_probs)):
        if quiet[frame] > 1 - np.exp(-_TOKEN_BEAM):
            tokens = np.empty(0, np.int64)
        else:
            tokens = np.flatnonzero(log_probs[frame] > log_probs[frame].max() - _TOKEN_BEAM)
        floor = paths[0][0] * np.exp(-2 * _TOKEN_BEAM)
        grown = [(key, -1, mass * quiet[frame], entry, -1) for mass, key, _, entry in paths]
        for token in tokens:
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
