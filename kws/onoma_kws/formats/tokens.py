"""`tokens.txt`: the outputs of a CTC model, as a symbol and its id a line."""

from collections.abc import Sequence
from pathlib import Path

from onoma_kws.errors import InputError
from onoma_kws.formats.symbols import DISAMBIGUATION, read_symbols, write_symbols
from onoma_kws.lattice.posteriors import TokenSet

# By precedence: a model with both <blk> and <pad> means the first.
_BLANKS = ("<blk>", "<blank>", "<b>", "<ctc_blank>", "<pad>", "[pad]", "<eps>")


def read_tokens(path: Path) -> TokenSet:
    """Read a token list, less the disambiguation symbols (#0, #1) that icefall appends."""
    return token_set(read_symbols(path), path)


def token_set(listed: Sequence[str], source: Path | str) -> TokenSet:
    """As `read_tokens`, of symbols in the order of their ids. Errors name the `source`."""
    symbols = list(listed)
    while symbols and DISAMBIGUATION.fullmatch(symbols[-1]):
        symbols.pop()
    lowered = [symbol.lower() for symbol in symbols]
    for name in _BLANKS:
        if name in lowered:
            return TokenSet(tuple(symbols), lowered.index(name))
    raise InputError(source, "no token is the blank; name it <blk>")


def write_tokens(path: Path, tokens: TokenSet, marks: int = 0) -> None:
    """Name the blank <blk>, and append `marks` disambiguation symbols. An equal file is left be."""
    symbols = [*tokens.symbols, *(f"#{mark}" for mark in range(marks))]
    symbols[tokens.blank] = _BLANKS[0]
    if not (path.exists() and read_symbols(path) == symbols):
        write_symbols(path, symbols)
