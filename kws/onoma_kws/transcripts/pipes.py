"""Transcripts that come from a pipe."""

import sys
from pathlib import Path

from onoma_kws.transcripts import subtitles, ttml
from onoma_kws.transcripts.files import MAX_BYTES, format_of_text
from onoma_kws.transcripts.json_files import transcript as json_files

_SUFFIXES: dict[object, str] = {subtitles: ".srt", ttml: ".ttml", json_files: ".json"}


def is_pipe(path: Path) -> bool:
    """Whether a path is `-`, an open stream, or something else that can be read only once."""
    is_stream = str(path).startswith(("/dev/std", "/dev/fd/", "/proc/self/fd/"))
    return str(path) == "-" or is_stream or path.is_fifo() or path.is_char_device()


def spooled(pipe: Path, directory: Path) -> Path:
    """Copy a pipe into a new directory. One with no suffix is named `stdin`, with its format's."""
    if str(pipe) == "-":
        data = sys.stdin.buffer.read(MAX_BYTES + 1)
    else:
        with pipe.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    head = data[:10_000].decode(errors="ignore").replace("\0", "")
    suffix = ".vtt" if subtitles.is_webvtt(head) else _SUFFIXES.get(format_of_text(head, pipe))
    copy = directory / (pipe.name if pipe.suffix else f"stdin{suffix or '.txt'}")
    directory.mkdir()
    copy.write_bytes(data)
    return copy
