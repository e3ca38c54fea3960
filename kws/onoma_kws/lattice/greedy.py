"""What CTC posteriors spell when no vocabulary binds them."""

import math
from dataclasses import dataclass

import numpy as np

from onoma_kws.languages.spelling import lower
from onoma_kws.lattice.posteriors import Posteriors
from onoma_kws.lattice.token_letters import letters_of
from onoma_kws.runtime.arrays import Bools, Floats, Ints
from onoma_kws.runtime.kernels import kernel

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
