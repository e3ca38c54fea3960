"""Reading text, and writing files so that a crash never leaves half of one."""

import fcntl
import hashlib
import io
import json
import os
import re
import shutil
import signal
import sys
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, TextIO

from xopen import xopen

from onoma_kws.errors import InputError, OutputError
from onoma_kws.outputs import record, require_ours

PARTIAL = ".partial-"
MAX_LINE_CHARACTERS = 50_000_000
_LONGEST_STEM = 230  # bytes, of the 255 that a file name may have
_UNDECODED = re.compile("[\ud800-\udfff]")
_DECOMPRESSORS = ("zlib", "isal", "igzip", "lzma", "zstd")  # each has its own class of error
_UNSAFE = re.compile(r"^\.|[/\x00-\x1f\ud800-\udfff]")


@contextmanager
def open_binary(path: Path) -> Iterator[BinaryIO]:
    """Open a file, compressed or not. A failure to read it in the block becomes an `InputError`."""
    try:
        with xopen(path, "rb", threads=0) as file:
            yield file
    except EOFError as error:
        raise InputError(path, "the file is truncated") from error
    except OSError as error:
        raise InputError(path, error.strerror or f"damaged ({error})") from error
    except Exception as error:
        if any(name in type(error).__module__ for name in _DECOMPRESSORS):
            raise InputError(path, f"damaged ({error})") from error
        raise


def read_lines(path: Path, encoding: str | None = None) -> Iterator[tuple[int, str]]:
    """Yield the number and the text of each line that is not blank, less its line end.

    The file may be compressed. With no `encoding`, it is UTF-8, or UTF-16 as Excel saves it.
    """
    with open_binary(path) as raw:
        used = encoding or json.detect_encoding(raw.peek(3)[:3])  # type: ignore[attr-defined]
        lines = io.TextIOWrapper(raw, used, errors="surrogateescape")
        bounded = iter(lambda: lines.readline(MAX_LINE_CHARACTERS + 1), "")
        try:
            for number, line in enumerate(bounded, 1):
                if len(line) > MAX_LINE_CHARACTERS:
                    cause = f"a line of over {MAX_LINE_CHARACTERS:,} characters"
                    raise InputError(path, cause, number)
                if "\0" in line or (not line.isascii() and _UNDECODED.search(line)):
                    cause = f"not {encoding or 'UTF-8'} text; save the file as UTF-8"
                    raise InputError(path, cause, number)
                if not line.isspace():
                    yield number, line.rstrip("\n")
        except UnicodeError as error:
            raise InputError(path, str(error)) from error


def json_records(path: Path, lines: Iterator[tuple[int, str]]) -> Iterator[tuple[int, Any]]:
    """Yield each value of JSON Lines with its line, or each item of a JSON array with its place."""
    for count, (number, text) in enumerate(lines):
        if is_whole := not count and re.fullmatch(r"\s*(\[.*|\{\s*)", text):
            text = "\n".join([text, *(rest for _, rest in lines)])
        try:
            value = json.loads(text.lstrip("\ufeff"), strict=False)
        except (ValueError, RecursionError) as error:
            cause = f"not JSON Lines or a JSON array ({getattr(error, 'msg', error)})"
            raise InputError(path, cause, number + getattr(error, "lineno", 1) - 1) from error
        is_array = is_whole and isinstance(value, list)
        yield from enumerate(value, 1) if is_array else [(number, value)]


def file_stem(identifier: str) -> str:
    """A name for the file of any id, with room for a suffix. Different ids get different names.

    It is the id itself where a file system allows that, and else its start with a digest.
    """
    data = identifier.encode(errors="surrogatepass")
    if len(data) <= _LONGEST_STEM and identifier and not _UNSAFE.search(identifier):
        return identifier
    start = _UNSAFE.sub("_", identifier).encode()[: _LONGEST_STEM - 17].decode(errors="ignore")
    return f"{start}-{hashlib.sha256(data).hexdigest()[:16]}"


@contextmanager
def file_lock(path: Path, on_wait: Callable[[], object] = tuple) -> Iterator[None]:
    """Hold a lock on a file, which ends with the process. `on_wait` is called before waiting."""
    with path.open("ab") as file:
        with suppress(OSError):  # some cluster file systems have no locks
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                on_wait()
                fcntl.flock(file, fcntl.LOCK_EX)
        yield


def partial_path(path: Path) -> Path:
    """A new hidden name beside `path`, with its suffix, for what is not yet whole."""
    return path.with_name(f"{PARTIAL}{uuid.uuid4().hex[:8]}-{path.name[-50:]}")


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Write a file so that it appears whole or not at all.

    Args:
        path: the file. Its directory is made if need be.

    Yields:
        A temporary path with the same suffix, which is renamed to `path` if the block succeeds.

    Raises:
        OutputError: onoma did not write what is at `path`. Every writer here checks that.
    """
    if path.is_dir():
        raise OutputError(path, "it is a directory")
    require_ours(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = partial_path(path)
    try:
        if path.exists():
            partial.touch(0o600)  # private, until it gets the old file's permissions
        yield partial
        with partial.open("rb") as written:
            os.fsync(written.fileno())
        require_ours(path)  # again: the block may have taken hours
        record(partial, path)
        _copy_permissions(path, partial)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def atomic_text(path: Path) -> Iterator[TextIO]:
    """As `atomic_path`, but yield an open UTF-8 file. The suffix chooses the compression."""
    with atomic_path(path) as partial, xopen(partial, "wt", encoding="utf-8", threads=0) as text:
        yield text


def write_text(path: Path, text: str) -> None:
    """Write `text` to `path` through `atomic_text`."""
    with atomic_text(path) as file:
        file.write(text)


@contextmanager
def atomic_directory(path: Path) -> Iterator[Path]:
    """As `atomic_path`, but yield an empty directory that will replace `path`."""
    path = path.resolve() if path.is_dir() else path
    require_ours(path)
    partial, retired = partial_path(path), partial_path(path)
    partial.mkdir(0o700 if path.is_dir() else 0o777, parents=True)
    try:
        yield partial
        require_ours(path)
        record(partial, path)
        if path.is_dir():
            for new in [*partial.rglob("*"), partial]:
                _copy_permissions(path / new.relative_to(partial), new)
            path.rename(retired)
        path.unlink(missing_ok=True)  # an empty file
        partial.rename(path)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
        shutil.rmtree(retired, ignore_errors=True)


def _copy_permissions(old: Path, new: Path) -> None:
    with suppress(OSError):  # there is no old file, or we are not in its group
        os.chown(new, -1, old.stat().st_gid)
    with suppress(OSError):
        shutil.copymode(old, new)


@contextmanager
def exit_on_signals() -> Iterator[None]:
    """Turn SIGTERM and SIGHUP into `SystemExit`, so that temporary files are deleted."""
    is_main = threading.current_thread() is threading.main_thread()
    fatal = [signal.SIGTERM, signal.SIGHUP] if is_main else []
    fatal = [each for each in fatal if signal.getsignal(each) == signal.SIG_DFL]  # not under nohup
    for each in fatal:
        signal.signal(each, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for each in fatal:
            signal.signal(each, signal.SIG_DFL)
