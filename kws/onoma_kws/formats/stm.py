"""NIST's STM: lines of `recording channel speaker start end [<labels>] words`."""

from dataclasses import dataclass
from pathlib import Path

from onoma_kws.errors import InputError
from onoma_kws.formats.fields import parse_seconds, read_rows


@dataclass(frozen=True)
class Turn:
    recording: str
    channel: str
    speaker: str
    start: float  # seconds in the recording
    end: float
    words: tuple[str, ...]  # as written, with sclite's marks: { a / b }, (optional)

    @property
    def is_ignored(self) -> bool:
        return any(
            word.upper().replace("_", "") == "IGNORETIMESEGMENTINSCORING" for word in self.words
        )


def read_stm(path: Path) -> list[Turn]:
    """The lines in the file's order, without their labels."""
    turns = []
    for line, fields in read_rows(path, comment=";;"):
        if len(fields) < 5:
            raise InputError(path, "expected 'recording channel speaker start end words'", line)
        start = parse_seconds(fields[3], "start", path, line)
        end = parse_seconds(fields[4], "end", path, line)
        if end < start:
            raise InputError(path, "the turn ends before it starts", line)
        words = fields[5:]
        if words and words[0].startswith("<") and words[0].endswith(">"):
            del words[0]
        turns.append(Turn(fields[0], fields[1], fields[2], start, end, tuple(words)))
    if not turns:
        raise InputError(path, "holds no turns")
    return turns
