"""Spellings as the symbols on which edit distance works."""

import string
from collections.abc import Sequence

import numpy as np

from onoma_kws.lattice.token_letters import spelt
from onoma_kws.runtime.arrays import Ragged, code_points, offsets_of

# Other letters share symbols. Two of one alphabet seldom collide, and a collision only lets a
# keyword be scored.
_SHARED = 37
LETTERS = (*string.ascii_lowercase, *(f"#{number}" for number in range(_SHARED)))


def spellings_of(texts: Sequence[str]) -> Ragged:
    """Return the code points of each text, without case, accents, spaces or punctuation."""
    return code_points([spelt(text) for text in texts])


def letter_symbols(spellings: Ragged) -> Ragged:
    """Return indexes into `LETTERS`, without apostrophes or doubling, neither of which is heard."""
    values = spellings.values
    repeated = np.append(False, values[1:] == values[:-1])[: len(values)]
    repeated[spellings.offsets[:-1][spellings.lengths > 0]] = False
    kept = ~repeated & (values != ord("'"))
    plain = (values >= ord("a")) & (values <= ord("z"))
    symbols = np.where(plain, values - ord("a"), 26 + values % _SHARED).astype(np.int32)
    return Ragged(symbols[kept], offsets_of(kept)[spellings.offsets])
