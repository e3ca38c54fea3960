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
from onoma_kws.lattice.frames import token_order
from onoma_kws.lattice.word_alignment import TokenTree
from onoma_kws.speech.record import TokenSet

SILENT_TOKENS = ("|", "SIL", "sil")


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
