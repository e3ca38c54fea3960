"""Lattices from files of any format, told apart by their content."""

import glob
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path

from onoma_kws.errors import InputError
from onoma_kws.formats.binary import open_window
from onoma_kws.formats.entry import Entry, scales_of
from onoma_kws.formats.inputs import SpeechInputs
from onoma_kws.formats.k2_files import read_k2
from onoma_kws.formats.kaldi.lattice import KaldiLattice
from onoma_kws.formats.kaldi.reader import KaldiReader
from onoma_kws.formats.kaldi.system import KaldiSystem, find_system
from onoma_kws.formats.kaldi.tables import read_ark, read_scp
from onoma_kws.formats.slf import read_slf
from onoma_kws.lattice.archive import MAGIC, LatticeArchive
from onoma_kws.lattice.word_lattice import Lattice

_SPECIFIER = re.compile(r"(ark|scp)(,\w+)*:")
# The first group that matches is read: Kaldi's decode directories hold other archives too.
_IN_A_DIRECTORY = (
    ("lat.*.gz",),
    ("*.lat*", "*.slf*", "*.htk*"),
    ("*.ark*",),
    ("*.pt",),
    ("lat.*",),
)
_OTHER_FILE = re.compile(r"^\.|\.(words\.txt|json)$")
_SLF = re.compile(rb"(\xef\xbb\xbf)?(\s|#[^\n]*\n)*[A-Za-z]+=")
_SCP = re.compile(rb"\s*[^\x00-\x20]+[ \t]+[^\x00-\x20\xd6][^\n\x00]*[./|:][^\n\x00]*(\n|$)")


def find_files(path: Path) -> list[Path]:
    """The lattice files of a directory or a pattern, in natural order; or the file itself."""
    if not path.exists():
        path = Path(_SPECIFIER.sub("", str(path), count=1))
    if path.is_dir():
        held = [f for f in path.iterdir() if f.is_file() and not _OTHER_FILE.search(f.name)]
        matches = (
            [each for each in held if any(fnmatch(each.name.lower(), name) for name in group)]
            for group in _IN_A_DIRECTORY
        )
        files = next(filter(None, matches), [])
        if not files:
            names = " or ".join(name for group in _IN_A_DIRECTORY for name in group)
            raise InputError(path, f"holds no lattices: nothing is named {names}")
    else:
        files = [path] if path.exists() else [Path(name) for name in glob.glob(str(path))]  # noqa: PTH207
    if not files:
        is_command = str(path).endswith("|")
        raise InputError(path, "give the files, not a command" if is_command else "no such file")
    return sorted(files, key=lambda each: re.sub(r"\d+", lambda run: run[0].zfill(20), str(each)))


def format_of(path: Path) -> str:
    """One of onoma, k2, slf, scp and ark."""
    if not path.is_file():
        raise InputError(path, "not a regular file")
    with open_window(path, 1 << 16) as window:
        head = window.peek(1 << 16)
    if head.startswith(MAGIC):
        return "onoma"
    if head.startswith((b"PK\3\4", b"\x80")):
        return "k2"
    if _SLF.match(head):
        return "slf"
    if head.startswith(b"#") and b"\nNodes " in head:
        raise InputError(path, "a Sphinx lattice; have PocketSphinx write SLF (-outlatfmt htk)")
    return "scp" if path.suffix == ".scp" or _SCP.match(head[:1024]) else "ark"


def holds_kaldi(path: Path) -> bool:
    try:
        return format_of(find_files(path)[0]) in ("ark", "scp")
    except InputError:
        return False


def stream_lattices(
    paths: Sequence[Path], inputs: SpeechInputs, timed: bool = True, skipped: Container[str] = ()
) -> Iterator[Entry]:
    """Yield the lattices in turn. Unless `timed`, Kaldi's are left without word alignment."""
    readers: dict[KaldiSystem, KaldiReader] = {}
    is_empty = not skipped
    slf_files: dict[str, Path] = {}  # by the key that each file's name gives
    for path in (file for each in paths for file in find_files(each)):
        kind = format_of(path)
        if kind == "slf":
            entries = read_slf(path, inputs.lm_weight)
        elif kind in ("ark", "scp"):
            table = read_ark(path) if kind == "ark" else read_scp(path, inputs.allow_commands)
            wanted = (each for each in table if each[0] not in skipped)
            entries = _convert_kaldi(path, wanted, inputs, timed, readers)
        else:
            k2_inputs = inputs.words, inputs.lang_dir, inputs.frame_shift
            stored = read_k2(path, *k2_inputs) if kind == "k2" else LatticeArchive(path).items()
            entries = (Entry(path, key, reweigh(each, inputs.lm_weight)) for key, each in stored)
        for entry in entries:
            is_empty = False
            if kind == "slf" and (other := slf_files.setdefault(entry.key, path)) != path:
                raise InputError(path, f"it and {other} are both lattice {entry.key}; rename one")
            if entry.key not in skipped:
                yield entry
    for reader in readers.values():
        reader.finish()
    if is_empty:
        raise InputError(paths[0], "holds no lattices")


def reweigh(lattice: Lattice | None, lm_weight: float | None) -> Lattice | None:
    if lattice is None or lm_weight is None:
        return lattice
    return replace(lattice, **scales_of(lm_weight))


def _convert_kaldi(
    path: Path,
    table: Iterable[tuple[str, KaldiLattice]],
    inputs: SpeechInputs,
    timed: bool,
    readers: dict[KaldiSystem, KaldiReader],
) -> Iterator[Entry]:
    reader = None
    for key, raw in table:
        if reader is None:  # not before the file has shown itself to be Kaldi's
            system = find_system(path, inputs)
            reader = readers[system] = readers.get(system) or KaldiReader(system, timed)
        yield reader.convert(path, key, raw)
