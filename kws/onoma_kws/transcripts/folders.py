"""Finding the transcripts under some paths, and the document id of each."""

import logging
import os
import re
from collections.abc import Collection, Container, Iterator, Sequence
from pathlib import Path

from onoma_kws.errors import InputError
from onoma_kws.outputs import claims
from onoma_kws.transcripts.ttml import is_ttml

# Those that say most come first.
SUFFIXES = (".json", ".jsonl", ".ctm", ".vtt", ".srt", ".ttml", ".dfxp", ".itt", ".xml", ".txt")
OTHER_FORMATS = {
    ".scc": "Scenarist SCC",
    ".mcc": "MacCaption MCC",
    ".stl": "EBU-STL",
    ".ass": "ASS",
    ".ssa": "SSA",
    ".sbv": "SBV",
    ".lrc": "LRC",
}
_RANKS = {suffix: rank for rank, suffix in enumerate(SUFFIXES)}
_COMPRESSED = (".gz", ".xz", ".bz2")
_SUFFIX = re.compile(r"(?<=[^/])(\.[^./]+)(?:\.gz|\.xz|\.bz2)?$", re.IGNORECASE)

Found = dict[str, list[Path]]  # the files of each document, with its fullest format first

logger = logging.getLogger(__name__)


def find_transcripts(paths: Path | Sequence[Path], ignored: Collection[Path] = ()) -> Found:
    """Return the transcripts among some files and under some folders.

    A document's id is its file's path in the folder, less the suffix. If two files would have one
    path, all count from the folder that holds every one of them.

    Args:
        paths: files and folders.
        ignored: what is no transcript though a folder holds it, such as the list of names.
    """
    files: dict[str, tuple[Path, str]] = {}  # each path as given and its name, by absolute path
    skipped = set(map(os.path.realpath, ignored))
    for path in [paths] if isinstance(paths, Path) else paths:
        if not path.exists():
            raise InputError(path, "No such file or directory")
        held = [(path, path.name)]
        if path.is_dir():  # a folder that holds only onoma's outputs is meant
            held = list(_walk(path, "", skipped, True)) or list(_walk(path, "", skipped, False))
        if not held:
            raise InputError(path, f"holds no transcripts: {', '.join(SUFFIXES)}")
        files = {_absolute(each): (each, name) for each, name in held} | files
    if len({name for _, name in files.values()}) < len(files):
        root = os.path.commonpath(list(files))
        files = {key: (path, os.path.relpath(key, root)) for key, (path, _) in files.items()}
    found: Found = {}
    ranked = ((*_split(name), name, path) for path, name in files.values())
    for document, _, _, path in sorted(ranked):
        found.setdefault(document, []).append(path)
    return found


def _walk(
    folder: Path, prefix: str, skipped: Collection[str], skip_outputs: bool
) -> Iterator[tuple[Path, str]]:
    """Yield each transcript under a folder, with its name there."""
    owners = claims(folder) if skip_outputs else {}
    real, files, folders = os.path.realpath(folder), [], []
    try:
        entries = sorted(os.scandir(folder), key=lambda each: each.name)
    except OSError:
        yield folder, prefix.rstrip("/")  # it is reported as a file that cannot be read
        return
    for each in entries:
        is_output = not owners.get(each.name, "convert").startswith("convert")
        if not (each.name.startswith(".") or is_output or f"{real}/{each.name}" in skipped):
            folders += [each.name] * each.is_dir()
            files += [each.name] * each.is_file()
    if "text" in files:  # a Kaldi data directory, whose subfolders are its splits
        files, folders = ["text"], []
    elif recognised := [name for name in files if name.startswith("recogs-")]:
        files = recognised  # icefall leaves errs-*.txt and logs beside them
    for name in files:
        suffix = _suffix(name)
        if name == "text" or (suffix in _RANKS and (suffix != ".xml" or _is_ttml(folder / name))):
            yield folder / name, prefix + name
        elif suffix in OTHER_FORMATS and skip_outputs:
            logger.warning(
                "%s: left out, as onoma edits no %s", folder / name, OTHER_FORMATS[suffix]
            )
    for name in folders:
        if os.path.realpath(folder / name) not in (*skipped, real):  # a link may lead back up
            yield from _walk(folder / name, f"{prefix}{name}/", [*skipped, real], skip_outputs)


def _is_ttml(path: Path) -> bool:
    if not os.access(path, os.R_OK):
        return True  # it is reported when it is opened
    with path.open("rb") as file:
        return is_ttml(file.read(10_000).decode(errors="ignore").replace("\0", ""))


def _suffix(name: str) -> str:
    return match[1].lower() if (match := _SUFFIX.search(name)) else ""


def _split(name: str) -> tuple[str, int]:
    r"""A file's document and its rank. Bytes of a name that are not UTF-8 are written as \xe9."""
    stem = os.fsencode(_SUFFIX.sub("", name)).decode(errors="backslashreplace")
    return stem, _RANKS.get(_suffix(name), len(_RANKS))


def _absolute(path: Path) -> str:
    return os.path.normpath(path.absolute())  # links are not followed: they are the tree's names


def uncompressed(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path


def document_id(path: Path) -> str:
    """Return a file's name, less its suffix."""
    return _split(path.name)[0]


def name_in_tree(document: str, path: Path) -> str:
    """Return the relative path of a file that `find_transcripts` gave for this document."""
    return "/".join(_absolute(path).split("/")[-1 - document.count("/") :])


def known_name(document: str, names: Container[str]) -> str:
    """Return the name that a document's id holds, as day/talk.wav and talk.en are of talk."""
    for name in (document, "_".join(document.split()), "_".join(document.split("/")[-1].split())):
        while name and name not in names:
            name = name.rpartition(".")[0]
        if name:
            return name
    return document
