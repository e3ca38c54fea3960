"""Kaldi's tables of lattices: archives (ark), and scripts (scp) that point into them."""

import codecs
import io
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from onoma_kws.errors import InputError
from onoma_kws.files import read_lines
from onoma_kws.formats.binary import Window, open_window
from onoma_kws.formats.kaldi.lattice import KaldiLattice
from onoma_kws.formats.kaldi.parser import parse_lattice

_LONGEST_KEY = 1024
_KEY = re.compile(rb"([^\x00-\x20\x7f]+)( (?=[^0-9])| $|(?=[\t\r\n]))")
# TheanoLM writes keys with spaces, which Kaldi itself would not read.
_SPACED_KEY = re.compile(rb"([^\x00-\x1f\x7f]+?) *(?=\r?\n\d+\s+\d+\s+\d+\s+\S+,)")
_OFFSET = re.compile(r"(.+):([0-9]{1,18})")


def read_ark(path: Path) -> Iterator[tuple[str, KaldiLattice]]:
    with open_window(path) as window:
        if window.peek(3) == codecs.BOM_UTF8:
            window.take(3)
        key = None
        while head := window.peek(_LONGEST_KEY):
            if spaces := len(head) - len(head.lstrip()):
                window.take(spaces)
                continue
            found = _KEY.match(head) or _SPACED_KEY.match(head)
            if found is None and key is None:
                raise InputError(path, "not a lattice file: not Kaldi's, HTK's, k2's or onoma's")
            if found is None:
                raise InputError(path, f"truncated or damaged after lattice {key}")
            key = "_".join(found[1].decode("utf-8", "replace").split())
            window.at += found.end()
            yield key, _parse(window, key)


def read_scp(path: Path, allow_commands: bool) -> Iterator[tuple[str, KaldiLattice]]:
    """Read lines of `key file`, `key file:offset` or, only if allowed, `key command |`."""
    for line, text in read_lines(path):
        fields = text.split(maxsplit=1)
        if len(fields) != 2:
            raise InputError(path, "expected a key and the place of its lattice", line)
        key, place = fields[0], fields[1].strip()
        if place.endswith("|"):
            if not allow_commands:
                cause = f"{key} comes from a command; pass --allow-commands if you trust this file"
                raise InputError(path, cause, line)
            yield key, _parse(Window(io.BytesIO(_run(place[:-1], path, line)), path), key)
            continue
        found = _OFFSET.fullmatch(place)
        source = Path(found[1] if found else place)
        if not source.is_file():
            raise InputError(path, f"there is no file {source} (from the current directory)", line)
        if found:
            with source.open("rb") as file:
                file.seek(min(int(found[2]), source.stat().st_size))
                yield key, _parse(Window(file, source, 1 << 15), key)
        else:
            with open_window(source, 1 << 15) as window:
                yield key, _parse(window, key)


def _run(command: str, path: Path, line: int) -> bytes:
    done = subprocess.run(command, shell=True, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode != 0:
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise InputError(path, f"the command ended with status {done.returncode}: {said}", line)
    return done.stdout


def _parse(window: Window, key: str) -> KaldiLattice:
    try:
        return parse_lattice(window)
    except EOFError as error:
        raise InputError(window.path, f"truncated in lattice {key}") from error
    except ValueError as error:
        raise InputError(window.path, f"lattice {key}: {error}") from error
