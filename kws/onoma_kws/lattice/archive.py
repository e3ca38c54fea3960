"""onoma's own file of lattices, any of which can be read without the others.

The file is a magic line, the lattices, a JSON index, and the index's offset and CRC-32. A lattice
is its columns one after another, four little-endian bytes a value. All share one word table.
"""

import os
import struct
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from onoma_kws.errors import InputError, OnomaError
from onoma_kws.files import atomic_path
from onoma_kws.lattice.symbol_table import SymbolTable
from onoma_kws.lattice.word_lattice import Lattice
from onoma_kws.storage.versions import read_versioned, versioned_json

MAGIC = b"\x89onoma lattices\n"
_TRAILER = struct.Struct("<QI")


class _Entry(NamedTuple):
    offset: int
    states: int
    arcs: int
    has_confidence: bool
    acoustic_scale: float
    lm_scale: float
    checksum: int


class ArchiveWriter:
    def __init__(self, file: BinaryIO, words: Sequence[str]) -> None:
        self._file, self._table = file, SymbolTable(words)
        self._entries: dict[str, _Entry] = {}
        file.write(MAGIC)

    def add(self, key: str, lattice: Lattice) -> None:
        """Append a lattice. Words that the archive's table lacks are added to it."""
        if key in self._entries:
            raise OnomaError(f"there are two lattices for {key}")
        integers = [lattice.source, lattice.target, self._table.labels(lattice)]
        floats = [lattice.time, lattice.end, lattice.acoustic, lattice.lm]
        floats += [] if lattice.confidence is None else [lattice.confidence]
        data = np.concatenate(integers).astype("<i4").tobytes()
        data += np.concatenate(floats).astype("<f4").tobytes()
        self._entries[key] = _Entry(
            self._file.tell(),
            lattice.num_states,
            lattice.num_arcs,
            lattice.confidence is not None,
            float(lattice.acoustic_scale),
            float(lattice.lm_scale),
            zlib.crc32(data),
        )
        self._file.write(data)

    def _finish(self) -> None:
        content = {"words": self._table.words, "index": self._entries}
        index = versioned_json(content, separators=(",", ":")).encode()
        self._file.write(index + _TRAILER.pack(self._file.tell(), zlib.crc32(index)))


@contextmanager
def write_archive(path: Path, words: Sequence[str] = ("<eps>",)) -> Iterator[ArchiveWriter]:
    """Create an archive, whole or not at all. The given words keep their ids."""
    with atomic_path(path) as partial, partial.open("wb") as file:
        writer = ArchiveWriter(file, words)
        yield writer
        writer._finish()


class LatticeArchive(Mapping[str, Lattice]):
    """The lattices of an archive, in the order written. It pickles as its path."""

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        try:
            status = path.stat()
            stamp = (status.st_ino, status.st_size, status.st_mtime_ns)
            self.words, self._entries = _read_index(self.path, stamp)
        except OSError as error:
            raise InputError(path, error.strerror or str(error)) from error

    def __reduce__(self) -> tuple[Any, ...]:
        return LatticeArchive, (self.path,)

    def __len__(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __contains__(self, key: object) -> bool:
        return key in self._entries

    def __getitem__(self, key: str) -> Lattice:
        entry = self._entries[key]
        states, arcs = entry.states, entry.arcs
        count = states + arcs * (6 + entry.has_confidence)
        data = np.fromfile(self.path, "<i4", count, offset=entry.offset)
        if len(data) < count or zlib.crc32(data.data) != entry.checksum:
            raise InputError(self.path, f"the lattice of {key} is damaged")
        source, target, word = data[: 3 * arcs].reshape(3, arcs)
        floats = data[3 * arcs :].view("<f4")
        end, acoustic, lm, *confidence = floats[states:].reshape(3 + entry.has_confidence, arcs)
        # Compiled code indexes with these unchecked.
        in_order = np.all((source >= 0) & (source < target) & (target < states))
        if not (in_order and np.all((word >= 0) & (word < len(self.words)))):
            raise InputError(self.path, f"the lattice of {key} is malformed")
        return Lattice(
            words=self.words,
            time=floats[:states],
            source=source,
            target=target,
            word=word,
            end=end,
            acoustic=acoustic,
            lm=lm,
            acoustic_scale=entry.acoustic_scale,
            lm_scale=entry.lm_scale,
            confidence=confidence[0] if confidence else None,
        )


@lru_cache(maxsize=8)  # a worker is sent the same archive with each of its jobs
def _read_index(path: Path, _stamp: tuple[int, ...]) -> tuple[list[str], dict[str, _Entry]]:
    with path.open("rb") as file:
        if file.read(len(MAGIC)) != MAGIC:
            raise InputError(path, "not an onoma lattice archive")
        end = file.seek(-_TRAILER.size, os.SEEK_END)
        offset, checksum = _TRAILER.unpack(file.read())
        index = file.read(end - file.seek(min(offset, end)))
    if not index or zlib.crc32(index) != checksum:
        raise InputError(path, "truncated or damaged: its index cannot be read")
    with read_versioned(path, data=index) as content:
        entries = {key: _Entry(*entry) for key, entry in content["index"].items()}
        if not all(
            each.states > 0 <= each.arcs <= offset >= each.states for each in entries.values()
        ):
            raise ValueError("impossible sizes")
        return content["words"], entries
