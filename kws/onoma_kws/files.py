"""Reading text, and writing files so that a crash never leaves half of one."""

import lzma
import os
import shutil
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from xopen import xopen

from onoma_kws.errors import InputError

PARTIAL = ".partial-"
MAX_LINE_CHARACTERS = 50_000_000


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Yield the number and the text of each line that is not blank, less its line end.

    The file is UTF-8, compressed or not.
    """
    try:
        with xopen(path, "rt", encoding="utf-8-sig", errors="surrogateescape", threads=0) as lines:
            bounded = iter(lambda: lines.readline(MAX_LINE_CHARACTERS + 1), "")
            for number, line in enumerate(bounded, 1):
                if len(line) > MAX_LINE_CHARACTERS:
                    cause = f"a line of over {MAX_LINE_CHARACTERS:,} characters"
                    raise InputError(path, cause, number)
                if "\0" in line or not (line.isascii() or _is_unicode(line)):
                    raise InputError(path, "not UTF-8 text; save the file as UTF-8", number)
                if not line.isspace():
                    yield number, line.rstrip("\n")
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        raise InputError(path, getattr(error, "strerror", None) or str(error)) from error


def _is_unicode(line: str) -> bool:
    try:
        line.encode()
    except UnicodeEncodeError:
        return False
    return True


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Give a temporary path beside `path`, with its suffix, and rename it if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"{PARTIAL}{uuid.uuid4().hex[:8]}-{path.name}")
    try:
        yield partial
        with partial.open("rb") as written:
            os.fsync(written.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def atomic_text(path: Path) -> Iterator[TextIO]:
    """Open a UTF-8 file that appears whole or not at all. Its suffix chooses the compression."""
    with atomic_path(path) as partial, xopen(partial, "wt", encoding="utf-8", threads=0) as text:
        yield text


@contextmanager
def atomic_directory(path: Path) -> Iterator[Path]:
    """Give an empty directory that takes the place of `path` if the block succeeds.

    What was at `path` is deleted, so pass only a directory that onoma itself names.
    """
    partial = path.with_name(f"{PARTIAL}{uuid.uuid4().hex[:8]}-{path.name}")
    retired = partial.with_name(partial.name + ".old")
    partial.mkdir(parents=True)
    try:
        yield partial
        if path.exists():
            path.rename(retired)
        partial.rename(path)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
        shutil.rmtree(retired, ignore_errors=True)
