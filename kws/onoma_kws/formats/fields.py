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
