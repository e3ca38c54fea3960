"""The letters that a CTC model's tokens write."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from onoma_kws.languages.spelling import fold
from onoma_kws.lattice.posteriors import TokenSet
from onoma_kws.runtime.arrays import Bools, Ints, Ragged, code_points
from onoma_kws.runtime.kernels import kernel

HASH = 1_000_003  # the base of `Letters.hashes`
_UNSAID = re.compile(r"[^\w']|_")


@dataclass(frozen=True)
class Letters:
    """A token set seen as letters, without accents or spaces."""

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
    of_token = code_points([spelt(text) for text in tokens.spellings])
    sounding = np.flatnonzero(of_token.lengths)
    hashes = np.array([_hash(of_token[token]) for token in sounding], np.int64)
    order = np.argsort(hashes, kind="stable")
    return Letters(
        of_token,
        np.flatnonzero(of_token.lengths == 0),
        np.array([text.startswith((" ", "-")) for text in tokens.spellings]),
        np.array([text.endswith((" ", "-")) for text in tokens.spellings]),
        hashes[order],
        sounding[order],
        int(of_token.lengths.max()),
    )


@kernel
def _hash(letters: Ints) -> int:
    key = 0
    for letter in letters:
        key = key * HASH + letter
    return key
