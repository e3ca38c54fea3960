"""A CTC model's outputs."""

from dataclasses import dataclass
from functools import cached_property

from onoma_kws.languages.spelling import lower
from onoma_kws.runtime.arrays import Floats


@dataclass(frozen=True)
class TokenSet:
    """The outputs of a CTC model: SentencePiece pieces, or letters with a word separator."""

    symbols: tuple[str, ...]
    blank: int

    def __hash__(self) -> int:
        return hash((len(self.symbols), self.blank))  # cheap, as every segment hashes it

    @cached_property
    def spellings(self) -> tuple[str, ...]:
        """What each token writes, in lower case with " " between words; "" for special tokens."""
        return tuple(
            ""
            if token == self.blank or (len(symbol) > 1 and symbol[0] in "<[#")
            else lower(symbol).replace("▁", " ").replace("|", " ")
            for token, symbol in enumerate(self.symbols)
        )


@dataclass(frozen=True)
class Posteriors:
    log_probs: Floats  # [frame, token] float32, natural logs; each frame sums to one
    tokens: TokenSet
    frame_shift: float  # seconds
