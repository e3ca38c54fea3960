"""The CTC probability of a spelling over all its splits into tokens.

Spaces count for nothing here, so "nomadland" scores as high where the model wrote "nomad land".
"""

import math
import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from onoma_kws.languages.spelling import fold
from onoma_kws.lattice.posteriors import Posteriors, TokenSet
from onoma_kws.runtime.arrays import Bools, Floats, Ints, Ragged, code_points
from onoma_kws.runtime.kernels import kernel

FLOOR = -20.0  # no token is less likely: models disagree wildly on how unlikely the unlikely is
_LEAST = math.exp(FLOOR)
IMPOSSIBLE = -200.0
HASH = 1_000_003
_UNSAID = re.compile(r"[^\w']|_")


@dataclass(frozen=True)
class Letters:
    """A token set seen as letters, without accents or spaces."""

    texts: list[str]  # [token]
    of_token: Ragged  # code points
    silent: Ints  # the blank, separators and special tokens
    breaks_before: Bools  # [token]: it starts a word
    breaks_after: Bools
    hashes: Ints  # of the tokens' letters, sorted
    hashed_token: Ints
    longest: int


def spelt(text: str) -> str:
    """A text as the letters that are scored."""
    return (
        text
        if text.isascii() and text.isalpha() and text.islower()
        else _UNSAID.sub("", fold(text))
    )


@lru_cache(maxsize=8)
def letters_of(tokens: TokenSet) -> Letters:
    texts = [spelt(text) for text in tokens.spellings]
    of_token = code_points(texts)
    sounding = np.flatnonzero(of_token.lengths)
    hashes = np.array([_hash(of_token[token]) for token in sounding], np.int64)
    order = np.argsort(hashes, kind="stable")
    return Letters(
        texts,
        of_token,
        np.flatnonzero(of_token.lengths == 0),
        np.array([text.startswith((" ", "-")) for text in tokens.spellings]),
        np.array([text.endswith((" ", "-")) for text in tokens.spellings]),
        hashes[order],
        sounding[order],
        int(of_token.lengths.max()),
    )


class CtcScorer:
    """Scores spellings in windows of one segment's frames."""

    def __init__(self, posteriors: Posteriors) -> None:
        self.log_probs, self.letters = posteriors.log_probs, letters_of(posteriors.tokens)
        self.quiet = silence(self.log_probs, self.letters.silent)

    def scores(self, rows: Ints, first: Ints, stop: Ints, spellings: Ragged) -> Floats:
        """Natural logs, for the given rows of int64 windows [first, stop) and of code points."""
        table = self.letters.hashes, self.letters.hashed_token, self.letters.longest
        queries = rows, first, stop, spellings.values, spellings.offsets
        scores = np.empty(len(rows))
        _scores(self.log_probs, self.quiet, *table, *queries, scores)
        return scores


def ctc_scores(posteriors: Posteriors, first: Ints, stop: Ints, spellings: Ragged) -> Floats:
    """The natural log probability that frames [first, stop) spell each row of code points."""
    windows = first.astype(np.int64), stop.astype(np.int64)
    return CtcScorer(posteriors).scores(np.arange(len(first)), *windows, spellings)


@kernel
def _hash(letters: Ints) -> int:
    key = 0
    for letter in letters:
        key = key * HASH + letter
    return key


def silence(log_probs: Floats, silent: Ints) -> Floats:
    """The probability that each frame writes no letter."""
    return np.maximum(np.exp(log_probs[:, silent]).sum(axis=1, dtype=np.float64), _LEAST)


@kernel
def _splits(spelling: Ints, hashes: Ints, hashed_token: Ints, longest: int, arcs: Ints) -> int:
    """Fill `arcs` with (from letter, to letter, token, the arc before it with the same token)."""
    count = 0
    for begin in range(len(spelling)):
        key = 0
        for end in range(begin + 1, min(begin + longest, len(spelling)) + 1):
            key = key * HASH + spelling[end - 1]
            index, size = 0, len(hashes)
            while size > 0:  # a binary search, with no branch to mispredict
                half = size >> 1
                index += (size - half) * (hashes[index + half] < key)
                size = half
            while index < len(hashes) and hashes[index] == key and count < len(arcs):
                twin = -1
                for arc in range(count):
                    if arcs[arc, 1] == begin and arcs[arc, 2] == hashed_token[index]:
                        twin = arc
                arcs[count, 0], arcs[count, 1] = begin, end
                arcs[count, 2], arcs[count, 3] = hashed_token[index], twin
                count, index = count + 1, index + 1
    return count


@kernel
def _scores(
    log_probs: Floats,
    quiet: Floats,
    hashes: Ints,
    hashed_token: Ints,
    longest: int,
    rows: Ints,
    first: Ints,
    stop: Ints,
    values: Ints,
    offsets: Ints,
    scores: Floats,
) -> None:
    most = 0
    for query in rows:
        most = max(most, offsets[query + 1] - offsets[query])
    arcs = np.empty((8 * longest * most, 4), np.int64)
    # Probabilities of being in an arc's token, in a blank after a letter, or just past it.
    inside, waiting, arrived = np.empty(len(arcs)), np.empty(most + 1), np.empty(most + 1)
    for place in range(len(rows)):
        query = rows[place]
        spelling = values[offsets[query] : offsets[query + 1]]
        count, end = _splits(spelling, hashes, hashed_token, longest, arcs), len(spelling)
        for arc in range(count):
            inside[arc] = 0.0
        for letter in range(end + 1):
            waiting[letter] = arrived[letter] = 0.0
        waiting[0], scale = 1.0, 0.0
        for frame in range(first[query], stop[query]):
            for arc in range(count - 1, -1, -1):
                begin, twin = arcs[arc, 0], arcs[arc, 3]
                # A token follows itself only across a blank.
                entering = max(arrived[begin] - (inside[twin] if twin >= 0 else 0.0), 0.0)
                mass = inside[arc] + waiting[begin] + entering
                log_prob = log_probs[frame, arcs[arc, 2]]
                inside[arc] = mass * (math.exp(log_prob) if log_prob > FLOOR else _LEAST)
            top = 0.0
            for letter in range(end + 1):
                waiting[letter] = (waiting[letter] + arrived[letter]) * quiet[frame]
                arrived[letter], top = 0.0, max(top, waiting[letter])
            if top < 1e-100:
                for arc in range(count):
                    inside[arc] *= 1e100
                for letter in range(end + 1):
                    waiting[letter] *= 1e100
                scale -= math.log(1e100)
            for arc in range(count):
                arrived[arcs[arc, 1]] += inside[arc]
        scores[place] = max(math.log(waiting[end] + arrived[end] + 1e-300) + scale, IMPOSSIBLE)
