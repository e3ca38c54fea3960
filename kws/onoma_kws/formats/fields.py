"""Text tables with one record a line and white space between the fields."""

import math
from collections.abc import Iterator
from pathlib import Path

from onoma_kws.errors import InputError
from onoma_kws.files import read_lines

MAX_SECONDS = 1e7


def read_rows(path: Path, comment: str | None = None) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and the fields of each line that is neither blank nor a comment."""
    for number, line in read_lines(path):
        fields = line.lstrip("\ufeff").split()  # joined files keep their byte order marks
        if fields and not (comment and fields[0].startswith(comment)):
            yield number, fields


def parse_number(text: str, what: str, path: Path, line: int) -> float:
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError(path, f"the {what} must be a number such as 1.25, not '{text}'", line)
    return value


def parse_seconds(text: str, what: str, path: Path, line: int) -> float:
    value = parse_number(text, what, path, line)
    if not 0 <= value <= MAX_SECONDS:
        raise InputError(path, f"the {what} must be 0 to {MAX_SECONDS:.0f} s, not {text}", line)
    return value


def channel_number(channel: str) -> str:
    """The number, from 1, of a channel that a CTM may call A or B."""
    if channel.isascii() and channel.isdigit():
        return str(int(channel))
    if channel.isascii() and channel.isalpha() and len(channel) == 1:
        return str(ord(channel.upper()) - ord("A") + 1)
    raise ValueError(f"a channel is a number or a letter, not {channel!r}")


def channel_key(channel: str) -> str:
    """The same for each name of a channel, such as A and 1."""
    try:
        return channel_number(channel)
    except ValueError:
        return channel.lower()


def channel_index(channel: str) -> int:
    """lhotse's number of a channel, from 0. A channel with any other name is the first."""
    try:
        return max(int(channel_number(channel)) - 1, 0)
    except ValueError:
        return 0
