"""The owner of output paths: onoma replaces or deletes only what it wrote itself.

Each directory that onoma writes in has a hidden ledger, which moves with it. A line of it gives a
name with the SHA-256 of what was written there, or with the command that claimed it. The writers
in `files` add the line before the file appears, so a kill leaves nothing unaccounted for.
"""

import dataclasses
import fcntl
import hashlib
import json
import os
import re
import shutil
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

from onoma_kws.errors import OutputError

LEDGER = ".onoma-outputs"
# Hidden names for unfinished work. What lies under them needs no ledger.
SCRATCH = re.compile(r"\.partial-[0-9a-f]{8}-.*|\.work-[0-9a-f]{16}")
# An entry of a ledger. A full disk may have cut the line before it.
_ENTRY = re.compile(rb'\["(?:claimed|written)"(?:, "(?:[^"\\\n]|\\.)*"){2}\]\n')


def claim(command: str, outputs: Iterable[Path | None], inputs: Any = ()) -> None:
    """Reserve the paths that a command will write. Call it before the work starts.

    Args:
        command: who writes, such as "recover". One command does not replace another's output.
        outputs: files, and directories that will be replaced whole. They need not exist.
        inputs: what will be read: paths, or dataclasses, mappings and sequences that hold them.

    Raises:
        OutputError: an output is an input or holds one, or is not as this command left it.
    """
    paths = [path for path in outputs if path is not None]
    refuse_inputs(paths, inputs)
    by_directory = defaultdict(list)
    for path in paths:
        path = path.resolve() if path.is_dir() else path
        by_directory[path.parent].append(path)
    unclaimed = {}
    for directory, held in by_directory.items():
        owners = claims(directory)
        for path in held:
            # A directory says whose it is, so that it can be moved.
            owner = (path.is_dir() and claims(path).get(".")) or owners.get(path.name)
            require_ours(path)
            if owner != command and not _is_empty_file(path) and any(_files(path)):
                raise OutputError(path, f"it is not the output of `onoma {command}`")
        unclaimed[directory] = [path.name for path in held if owners.get(path.name) != command]
    for directory, names in unclaimed.items():
        _append(directory, [("claimed", command, name) for name in names])


def adopt(command: str, paths: Iterable[Path]) -> None:
    """Record existing files and directories as the command's own, so that it may replace them."""
    for path in paths:
        _record_files(_files(path))
        _append(path.parent, [("claimed", command, path.name)])


def refuse_inputs(outputs: Iterable[Path], inputs: Any) -> None:
    """The part of `claim` that concerns inputs, for those that come to light during the work."""
    taken = {_identity(path): path for path in outputs}
    for _, path in find_paths(inputs):
        for place in (path, *path.resolve().parents) if path.exists() else (path,):
            if output := taken.get(_identity(place)):
                cause = "it is also an input" if place is path else f"it holds the input {path}"
                raise OutputError(output, cause)


def claims(directory: Path) -> dict[str, str]:
    """The command that last claimed each name in a directory."""
    return {name: owner for each in _ledgers(directory) for name, owner in each.claims.items()}


def require_ours(path: Path) -> None:
    """Raise `OutputError` unless each file at or under `path` is as onoma wrote it."""
    for file in () if _is_empty_file(path) else _files(path):
        if not is_ours(file):
            raise OutputError(file, "onoma did not write it, or it has been changed since")


def is_ours(file: Path) -> bool:
    """Whether onoma wrote this file, under this name and with this content."""
    if _is_scratch(file):
        return True
    if file.is_symlink() or not file.is_file():
        return False
    digests = [one for each in _ledgers(file.parent) for one in each.written.get(file.name, ())]
    return bool(digests) and file_digest(file) in digests


def record(finished: Path, path: Path) -> None:
    """Note that a finished file or directory is about to be renamed to `path`."""
    if _is_scratch(path):
        return
    if finished.is_dir():
        _record_files(_files(finished))
        if command := claims(path.parent).get(path.name):
            _append(finished, [("claimed", command, ".")])
        return
    digest = file_digest(finished)
    if not any(digest in each.written.get(path.name, ()) for each in _ledgers(path.parent)):
        _append(path.parent, [("written", digest, path.name)])


def remove(path: Path) -> None:
    """Delete what onoma wrote at or under `path`. Anything else stays, with its directories."""
    for file in list(_files(path)):
        if is_ours(file):
            file.unlink()
    for folder in (Path(walked[0]) for walked in os.walk(path, topdown=False)):
        if all(map(_is_ledger, folder.iterdir())) and not folder.is_symlink():
            shutil.rmtree(folder)


def find_paths(value: Any, key: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Path]]:
    """Yield each path in nested dataclasses, mappings and sequences, with the keys to it."""
    if isinstance(value, Path):
        yield key, value
    elif isinstance(value, list | tuple | set | frozenset):
        for each in value:
            yield from find_paths(each, key)
    elif isinstance(value, Mapping):
        for name, each in value.items():
            yield from find_paths(each, (*key, name))
    elif dataclasses.is_dataclass(value):
        for field in dataclasses.fields(value):
            yield from find_paths(getattr(value, field.name), (*key, field.name))


def file_digest(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def _identity(path: Path) -> Any:
    """Return a key that is equal for all names of a file: links, and spellings in another case."""
    try:
        status = path.stat()
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino


def _files(path: Path) -> Iterator[Path]:
    """Yield the files that replacing `path` would destroy. Links inside it are not followed."""
    if not path.is_dir():
        yield from [path] * os.path.lexists(path)
        return
    for each in sorted(path.iterdir()):
        if not (_is_ledger(each) or SCRATCH.fullmatch(each.name)):
            yield from [each] if each.is_symlink() else _files(each)


def _is_empty_file(path: Path) -> bool:
    """Whether it is an empty regular file, as mktemp makes, which is safe to replace."""
    return path.is_file() and not path.is_symlink() and not path.stat().st_size


def _is_scratch(path: Path) -> bool:
    return any(map(SCRATCH.fullmatch, path.parts))


def _is_ledger(path: Path) -> bool:
    return path.name.startswith(LEDGER)


def _ledger_paths(directory: Path) -> tuple[Path, Path]:
    """Return the shared ledger, and this user's own for where that is not writable."""
    return directory / LEDGER, directory / f"{LEDGER}-{os.getuid()}"


class _Ledger:
    """A ledger's entries. Only its new lines are parsed, since a folder may have many files."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()
        self._clear()

    def _clear(self, inode: int | None = None) -> None:
        self.claims: dict[str, str] = {}  # the command, by name
        self.written = defaultdict[str, list[str]](list)  # the digests, by name
        self._inode, self._end, self._last_bytes = inode, 0, b""

    def refreshed(self) -> "_Ledger":
        with self._lock, self._path.open("rb") as file:
            inode = os.fstat(file.fileno()).st_ino
            file.seek(self._end - len(self._last_bytes))
            if (inode, file.read(len(self._last_bytes))) != (self._inode, self._last_bytes):
                self._clear(inode)  # another ledger has taken its place
            file.seek(self._end)
            added = b"".join(file.read().rpartition(b"\n")[:2])
            for kind, value, name in json.loads(b"[%s]" % b",".join(_ENTRY.findall(added))):
                if kind == "claimed":
                    self.claims[name] = value
                else:
                    self.written[name].append(value)
            self._end, self._last_bytes = self._end + len(added), (self._last_bytes + added)[-4096:]
        return self


_ledger_at = lru_cache(64)(_Ledger)


def _ledgers(directory: Path) -> list[_Ledger]:
    paths = _ledger_paths(directory.absolute())
    return [_ledger_at(each).refreshed() for each in paths if os.access(each, os.R_OK)]


def _record_files(files: Iterable[Path]) -> None:
    for file in list(files):
        _append(file.parent, [("written", file_digest(file), file.name)])


def _append(directory: Path, entries: list[tuple[str, str, str]]) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    shared, own = _ledger_paths(directory)
    is_open = not shared.is_symlink() and (not shared.exists() or os.access(shared, os.W_OK))
    with (shared if is_open else own).open("ab") as ledger:
        with suppress(OSError):  # some cluster file systems have no locks
            fcntl.flock(ledger, fcntl.LOCK_EX)  # appends from several machines would interleave
        ledger.write("".join(f"{json.dumps(each)}\n" for each in entries).encode())
