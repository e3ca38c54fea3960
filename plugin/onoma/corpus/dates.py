"""Dates as articles state them."""

import datetime
from functools import lru_cache

from dateutil import parser

_DEFAULTS = (datetime.datetime(2000, 1, 1), datetime.datetime(2004, 1, 1))


@lru_cache(maxsize=10_000)
def parse_date(written: str) -> datetime.date:
    """Read any spelling that has one meaning. Raises ValueError otherwise."""
    year_first = written[:4].isdecimal()
    try:
        readings = {
            parser.parse(written, default=default, ignoretz=True, dayfirst=day_first).date()
            for default, day_first in zip(_DEFAULTS, (False, not year_first), strict=True)
        }
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{written[:40]!r} is not a date; write it as 2021-03-29") from error
    if len(readings) > 1:
        raise ValueError(f"the date {written[:40]!r} is ambiguous; write it as 2021-03-29")
    return readings.pop()
