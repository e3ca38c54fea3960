"""Dates as articles state them."""

import datetime
import re
from functools import lru_cache

_LONGEST = 100
_UNIX_TIME = re.compile(r"(1\d{9})(\d{3})?(\.\d+)?")  # seconds, or pandas' milliseconds
_YEAR_FIRST = re.compile(r"\d{4}(?!\d\d$)")
_DAY_FIRST = re.compile(r"\d\d?\.\d\d?\.\d{4}|[A-Za-z]{3}, \d\d? [A-Za-z]{3} ")  # dots; RFC 822
_IN_NAME = re.compile(r"(?<!\d)((?:19|20)\d\d)([-_/.])([01]\d)\2([0-3]\d)(?!\d)")
# Two defaults, so that a date without a year or a month has two readings.
_DEFAULTS = (datetime.datetime(2000, 1, 1), datetime.datetime(2004, 3, 1))


@lru_cache(maxsize=10_000)
def parse_date(written: str) -> datetime.date:
    """Read any spelling that has one meaning. Raises ValueError otherwise."""
    from dateutil import parser

    if stamp := _UNIX_TIME.fullmatch(written):
        return datetime.datetime.fromtimestamp(int(stamp[1]), datetime.timezone.utc).date()
    orders = [(False, False), (True, False), (False, True)]  # day first, year first
    if _YEAR_FIRST.match(written):
        orders = [(False, True)]
    elif _DAY_FIRST.match(written):
        orders = [(True, False)]
    try:
        readings = {
            parser.parse(
                written[:_LONGEST], default=default, ignoretz=True, dayfirst=day, yearfirst=year
            ).date()
            for default in _DEFAULTS
            for day, year in orders
        }
    except (ValueError, OverflowError) as error:
        raise ValueError(f"{written[:40]!r} is not a date; write it as 2021-03-29") from error
    if len(readings) > 1:
        raise ValueError(f"the date {written[:40]!r} is ambiguous; write it as 2021-03-29")
    return readings.pop()


def date_in_name(name: str) -> datetime.date | None:
    """Return the date in a path such as 2021-03-29.txt or 2021/03/29/a.txt, if it has one."""
    found = _IN_NAME.search(name)
    try:
        return datetime.date(int(found[1]), int(found[3]), int(found[4])) if found else None
    except ValueError:
        return None
