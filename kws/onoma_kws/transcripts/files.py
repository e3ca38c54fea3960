"""Which files are transcripts, and of which format."""

import lzma
import re
import zlib
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from xopen import xopen

from onoma_kws.errors import InputError
from onoma_kws.formats.manifests import is_manifest
from onoma_kws.transcripts import ctm, kaldi_text, nemo, plain, recogs, subtitles, whisper
from onoma_kws.transcripts.edits import Replacement
from onoma_kws.transcripts.plain import lines_of
from onoma_kws.transcripts.tracks import Track

MAX_BYTES = 500_000_000  # about 1,000 hours as a CTM
_COMPRESSED = (".gz", ".xz", ".bz2")
_SUFFIXES = (".json", ".jsonl", ".ctm", ".vtt", ".srt", ".txt")  # those that say most come first
_OTHER_FORMATS = (".ass", ".ssa", ".ttml", ".dfxp", ".xml", ".sbv", ".lrc", ".tsv", ".csv", ".stm")
_BYTE_ORDERS = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")


class TranscriptFormat(Protocol):
    """Each format is a module with these two functions."""

    def read(self, source: str, path: Path, /) -> Iterable[Track]: ...

    def edit(self, source: str, replacements: Sequence[Replacement], /) -> str: ...


@dataclass(frozen=True)
class TranscriptFile:
    path: Path
    source: str  # all of it, with its byte order mark and line ends
    encoding: str
    format: TranscriptFormat

    @staticmethod
    def open(path: Path, ids: Container[str] = (), is_ctm: bool = False) -> "TranscriptFile":
        """Read a file, and tell its format from its name and its first lines.

        Args:
            path: the file, compressed or not.
            ids: of known utterances. Text whose lines begin with them is Kaldi's.
            is_ctm: whatever its name, it is a CTM, or a lhotse manifest to be read as one.
        """
        if is_ctm and is_manifest(path):
            return TranscriptFile(path, ctm.ctm_of_manifest(path), "utf-8", ctm)
        try:
            with xopen(path, "rb", threads=0) as file:
                data = file.read(MAX_BYTES + 1)
            if len(data) > MAX_BYTES:
                raise InputError(path, f"a transcript of over {MAX_BYTES:,} bytes; split it")
            encoding = _BYTE_ORDERS.get(data[:2], "utf-8")
            source = data.decode(encoding, "surrogateescape")
        except (OSError, EOFError, UnicodeError, lzma.LZMAError, zlib.error) as error:
            raise InputError(path, getattr(error, "strerror", None) or str(error)) from error
        format = ctm if is_ctm else _format_of(path, source, ids)
        # whisper.cpp cuts its tokens inside a character, so there only the texts are checked.
        if format is not whisper and (bad := _NOT_TEXT.search(source)):
            line = source.count("\n", 0, bad.start()) + 1
            raise InputError(path, "not UTF-8 text; save the file as UTF-8", line)
        return TranscriptFile(path, source, encoding, format)

    @property
    def is_kaldi_text(self) -> bool:
        return self.format is kaldi_text

    @property
    def is_subtitles(self) -> bool:
        return self.format is subtitles

    @property
    def is_written(self) -> bool:
        """Whether the format holds written text, which may have numerals and symbols."""
        return self.format not in (ctm, kaldi_text, recogs)

    def tracks(self) -> Iterable[Track]:
        return self.format.read(self.source, self.path)

    def encode(self, text: str) -> bytes:
        return text.encode(self.encoding, "surrogateescape")


def _format_of(path: Path, source: str, ids: Container[str]) -> TranscriptFormat:
    name = _uncompressed(path)
    suffix = name.suffix.lower()
    head = [line[0] for _, (_, line) in zip(range(2), lines_of(source), strict=False)] or [""]
    if suffix in _OTHER_FORMATS:
        cause = f"{suffix} is not a format of transcripts that onoma edits: {', '.join(_SUFFIXES)}"
        raise InputError(path, cause)
    if suffix == ".ctm" or name.name == "ctm":
        return ctm
    if suffix == ".jsonl" or _is_nemo(head[0]):
        return nemo
    if suffix == ".json":
        return whisper
    if suffix in (".srt", ".vtt") or subtitles.is_webvtt(source):
        return subtitles
    if any(map(subtitles.TIMING.match, head)):
        return subtitles
    if recogs.ROW.match(head[0]):
        return recogs
    return kaldi_text if name.name == "text" or kaldi_text.is_kaldi_text(source, ids) else plain


def _is_nemo(line: str) -> bool:
    return line.startswith("{") and line.endswith("}") and '"audio_filepath"' in line


def _uncompressed(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path


def document_id(path: Path) -> str:
    """A file's name, less its suffix."""
    return _uncompressed(path).stem


def known_name(document: str, names: Container[str]) -> str:
    """The name that a document's id begins with, as talk.wav.json and talk.en.vtt are of talk."""
    name = "_".join(document.split())
    while name and name not in names:
        name = name.rpartition(".")[0]
    return document if document in names else name or document


def find_transcripts(path: Path) -> dict[str, list[Path]]:
    """The file, or a folder's transcripts, by document. A document's fullest format is first."""
    if not path.is_dir():
        return {document_id(path): [path]}
    if (path / "text").is_file():  # a Kaldi data directory
        return {"text": [path / "text"]}
    ranks = {
        each: _SUFFIXES.index(suffix)
        for each in path.iterdir()
        if (suffix := _uncompressed(each).suffix.lower()) in _SUFFIXES
        and each.is_file()
        and not each.name.startswith(".")
    }
    if recognised := [each for each in ranks if each.name.startswith("recogs-")]:
        ranks = dict.fromkeys(recognised, 0)  # icefall leaves errs-*.txt and logs beside them
    if not ranks:
        raise InputError(path, f"holds no transcripts: {', '.join(_SUFFIXES)}")
    found: dict[str, list[Path]] = {}
    for each in sorted(ranks, key=lambda each: (document_id(each), ranks[each], each.name)):
        found.setdefault(document_id(each), []).append(each)
    return found
