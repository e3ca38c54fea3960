"""A transcript's file: its text, and its format as its name and its first lines tell it."""

import re
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Protocol

from onoma_kws.errors import InputError
from onoma_kws.files import open_binary
from onoma_kws.formats.manifests import is_manifest
from onoma_kws.transcripts import ctm, kaldi_text, plain, recogs, subtitles, ttml
from onoma_kws.transcripts.edits import Replacement
from onoma_kws.transcripts.folders import OTHER_FORMATS, SUFFIXES, uncompressed
from onoma_kws.transcripts.json_files import transcript as json_files
from onoma_kws.transcripts.tracks import NOT_UTF8, Track

MAX_BYTES = 500_000_000  # about 1,000 hours as a CTM
_BYTE_ORDERS = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")
_XML_ENCODING = re.compile(rb"""<\?xml[^>]*encoding=["']([\w-]+)""")
_CTM = re.compile(r"\ufeff?(?:;;.*\n)*(?:\S+[ \t]+\w+(?:[ \t]+\d+\.\d+){2}[ \t]+\S.*\n){2}")
_JSON = re.compile(r"""[\s\ufeff]*(?:\[\s*)?\{\s*"[^"\n]*"\s*:""")
_SIGNATURES = {
    ".scc": "\ufeff?Scenarist_SCC",
    ".stl": r"\d{3}STL\d\d\.\d\d",
    ".ass": r"\ufeff?\[Script Info]",
}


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
    def open(
        path: Path, ids: Container[str] = (), is_ctm: bool = False, encoding: str | None = None
    ) -> "TranscriptFile":
        """Read a file, and tell its format.

        Args:
            path: the file, compressed or not.
            ids: of known utterances. Text whose lines begin with them is Kaldi's.
            is_ctm: whatever its name, it is a CTM, or a lhotse manifest to be read as one.
            encoding: that of the file if it is neither UTF-8 nor UTF-16.
        """
        if is_ctm and is_manifest(path):
            return TranscriptFile(path, ctm.ctm_of_manifest(path), "utf-8", ctm)
        data = bytearray()
        with open_binary(path) as file:
            while block := file.read(1 << 20):
                data += block
                if len(data) > MAX_BYTES:
                    raise InputError(path, f"a transcript of over {MAX_BYTES:,} bytes; split it")
        try:
            stated = _XML_ENCODING.match(data)
            used = _BYTE_ORDERS.get(bytes(data[:2]), stated[1].decode() if stated else "utf-8")
            source = data.decode(used, "surrogateescape")
            format = ctm if is_ctm else _format_of(path, source, ids)
            # whisper.cpp cuts its tokens inside a character, so there only the texts are checked.
            is_cut = format is json_files and '"transcription"' in source
            if encoding and not is_cut and _NOT_TEXT.search(source):
                used, source = encoding, data.decode(encoding, "surrogateescape")
        except (UnicodeError, LookupError) as error:
            raise InputError(path, str(error)) from error
        if not is_cut and (bad := _NOT_TEXT.search(source)):
            cause = f"not {encoding} text" if encoding else NOT_UTF8
            raise InputError(path, cause, source.count("\n", 0, bad.start()) + 1)
        return TranscriptFile(path, source, used, format)

    @property
    def is_kaldi_text(self) -> bool:
        return self.format is kaldi_text

    @property
    def is_subtitles(self) -> bool:
        return self.format in (subtitles, ttml)

    @property
    def is_written(self) -> bool:
        """Whether the format holds written text, which may have numerals and symbols."""
        return self.format not in (ctm, kaldi_text, recogs)

    def tracks(self) -> Iterable[Track]:
        return self.format.read(self.source, self.path)

    def encode(self, text: str) -> bytes:
        try:
            errors = "xmlcharrefreplace" if self.format is ttml else "surrogateescape"
            return text.encode(self.encoding, errors)
        except UnicodeEncodeError as error:
            cause = f"a name has {text[error.start]}, which {self.encoding} lacks"
            raise InputError(self.path, f"{cause}; save the file as UTF-8") from error


def format_of_text(source: str, path: Path) -> TranscriptFormat:
    """Return the format that a text's first lines show, or else plain text."""
    for suffix, signature in _SIGNATURES.items():
        if re.match(signature, source):
            raise _refusal(path, suffix)
    head = [line[0] for _, line in islice(plain.lines_of(source), 2)]
    if subtitles.is_webvtt(source) or any(map(subtitles.TIMING.match, head)):
        return subtitles
    return ttml if ttml.is_ttml(source) else json_files if _JSON.match(source) else plain


def _format_of(path: Path, source: str, ids: Container[str]) -> TranscriptFormat:
    name, shown = uncompressed(path), format_of_text(source, path)
    suffix = name.suffix.lower()
    if suffix == ".ctm" or name.name == "ctm" or _CTM.match(source):
        return ctm
    if shown is not plain:
        return shown
    if suffix in (*OTHER_FORMATS, ".xml", ".tsv", ".csv", ".stm"):
        raise _refusal(path, suffix)
    if suffix in (".json", ".jsonl"):
        return json_files
    if suffix in (".srt", ".vtt", ".ttml", ".dfxp", ".itt"):
        return subtitles if suffix in (".srt", ".vtt") else ttml
    if recogs.ROW.match(source.lstrip("\ufeff\r\n ")):
        return recogs
    return kaldi_text if name.name == "text" or kaldi_text.is_kaldi_text(source, ids) else plain


def _refusal(path: Path, suffix: str) -> InputError:
    name = OTHER_FORMATS.get(suffix, f"this {suffix}")
    cause = f"{name} is not a format of transcripts that onoma edits; convert it to one of"
    return InputError(path, f"{cause} {', '.join(SUFFIXES[:-2])} and .txt")
