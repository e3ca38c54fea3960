"""A lang dir in icefall's layout: `tokens.txt`, `words.txt` and `lexicon.txt`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from onoma_kws.errors import InputError
from onoma_kws.formats.fields import read_rows
from onoma_kws.formats.symbols import read_symbols
from onoma_kws.formats.tokens import read_tokens
from onoma_kws.lattice.builder import LatticeError
from onoma_kws.lattice.frames import FrameLattice, token_order
from onoma_kws.lattice.posteriors import TokenSet
from onoma_kws.lattice.word_alignment import Timing, TokenTree, align_words
from onoma_kws.lattice.word_lattice import Lattice

SILENT_TOKENS = ("|", "SIL", "sil")
_WIDEST_BEAM = 20.0  # icefall's lattices have 8


@dataclass(frozen=True)
class LangDir:
    """Each file is read when first needed: an H lattice has use for the tokens alone."""

    directory: Path

    @cached_property
    def tokens(self) -> TokenSet:
        return read_tokens(self.directory / "tokens.txt")

    @cached_property
    def words(self) -> Sequence[str]:
        return read_symbols(self.directory / "words.txt")

    @cached_property
    def tree(self) -> TokenTree:
        symbols = [self.tokens.symbols[token] for token in token_order(self.tokens)]
        silent = np.array([symbol in SILENT_TOKENS for symbol in symbols])
        return TokenTree.from_entries(self._entries(symbols), silent)

    def word_lattice(
        self, frames: FrameLattice, frame_shift: float, lm_scale: float = 1.0
    ) -> Lattice:
        """The words of a lattice that someone else decoded with this lang dir, frame by frame."""
        timing = Timing.even(frames.num_frames, frame_shift)
        try:
            return align_words(frames, self.tree, self.words, timing, lm_scale, _WIDEST_BEAM)
        except LatticeError as error:
            raise LatticeError(f"it does not fit the lang dir {self.directory}: {error}") from error

    def _entries(self, symbols: Sequence[str]) -> Iterator[tuple[int, list[int]]]:
        path = self.directory / "lexicon.txt"
        word_ids = {word: number for number, word in enumerate(self.words)}
        labels = {symbol: label for label, symbol in enumerate(symbols)}
        for line, (word, *spelling) in read_rows(path):
            if not spelling:
                raise InputError(path, f"'{word}' has no tokens", line)
            if word not in word_ids:
                raise InputError(path, f"'{word}' is not in words.txt", line)
            try:
                yield word_ids[word], [labels[symbol] for symbol in spelling]
            except KeyError as error:
                raise InputError(path, f"the token {error} is not in tokens.txt", line) from error
