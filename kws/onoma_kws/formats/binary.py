"""A window on a file of bytes, compressed or not, that moves forward as it is parsed."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from onoma_kws.errors import InputError
from onoma_kws.files import open_binary

MAX_RECORD_BYTES = 1 << 30


class Window:
    """`data[at:]` has been read from the file and not yet parsed."""

    def __init__(self, file: BinaryIO, path: Path, chunk: int = 1 << 20) -> None:
        self.path, self.data, self.at = path, b"", 0
        self._file, self._chunk = file, chunk

    def widen(self) -> bool:
        """Double the unparsed part at least, and say whether the file had any more."""
        held = len(self.data) - self.at
        if held > MAX_RECORD_BYTES:
            raise InputError(self.path, "a record is damaged, or over the limit of 1 GB")
        more = self._file.read(max(self._chunk, held))
        if more:
            self.data, self.at = self.data[self.at :] + more, 0
        return bool(more)

    def peek(self, count: int) -> bytes:
        """The next bytes; fewer at the end of the file."""
        while len(self.data) - self.at < count and self.widen():
            pass
        return self.data[self.at : self.at + count]

    def take(self, count: int) -> bytes:
        """Pass over the next bytes and return them. Raises EOFError if they are not all there."""
        taken = self.peek(count)
        if len(taken) != count:
            raise EOFError
        self.at += count
        return taken


@contextmanager
def open_window(path: Path, chunk: int = 1 << 20) -> Iterator[Window]:
    """Open a file. Whatever stops it being read becomes an `InputError`."""
    with open_binary(path) as file:
        yield Window(file, path, chunk)
