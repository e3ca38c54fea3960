"""Dates as articles state them."""

import datetime
import re
from functools import lru_cache

from dateutil import parser

_LONGEST = 100
_UNIX_TIME = re.compile(r"(1\d{9})(\d{3})?(\.\d+)?")  # seconds, or pandas' milliseconds
_DOTTED = re.compile(r"\d\d?\.\d\d?\.\d{4}")  # written only where the day comes first
# Two defaults, so that a date without a year has two readings.
_DEFAULTS = (datetime.datetime(2000, 1, 1), datetime.datetime(2004, 1, 1))


@lru_cache(maxsize=10_000)
def parse_date(written: str) -> datetime.date:
    """Read any spelling that has one meaning. Raises ValueError otherwise."""
    if stamp := _UNIX_TIME.fullmatch(written):
        return datetime.datetime.fromtimestamp(int(stamp[1]), datetime.timezone.utc).date()
    year_first = written[:4].isdecimal()
    orders = (True, True) if _DOTTED.match(written) else (False, not year_first)
    try:
        readings = {
            parser.parse(
                written[:_LONGEST], default=default, ignoretz=True, dayfirst=day_first
            ).date()
            for default, day_first in zip(_DEFAULTS, orders, strict=True)
        }
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{written[:40]!r} is not a date; write it as 2021-03-29") from error
    if len(readings) > 1:
        raise ValueError(f"the date {written[:40]!r} is ambiguous; write it as 2021-03-29")
    return readings.pop()
