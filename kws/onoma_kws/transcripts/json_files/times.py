"""The times of a JSON item, in the many ways that tools write them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from onoma_kws.formats.fields import MAX_SECONDS
from onoma_kws.transcripts.edits import share_time

_CLOCK = re.compile(r"(?:(\d+):)?(\d+):(\d+(?:[.,]\d+)?)")
_ISO = re.compile(r"PT(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")


@dataclass(frozen=True)
class Times:
    """The keys that give an item's span. `a.b` is nested, and a number is a tuple's field."""

    start: str = ""
    end: str = ""
    duration: str = ""
    unit: float | None = 1.0  # the seconds of a bare number; None for frames of unknown length

    def read(self, item: Any) -> tuple[float | None, float | None]:
        """Return the start and the end in seconds, or in frames if there is no unit."""
        start = parse_time(field(item, self.start), self.unit)
        end = parse_time(field(item, self.end), self.unit)
        if start is not None and self.duration:
            duration = parse_time(field(item, self.duration), self.unit)
            end = None if duration is None else start + duration
        return start, end

    def share(self, items: Sequence[Any], words: Sequence[str], end: float | None) -> None:
        """Share the time from the first item's start to `end` among the items, in place."""
        start, own_end = self.read(items[0])
        if start is None or end is None or (len(items) == 1 and end == own_end):
            return
        for item, span in zip(items, share_time(words, start, end), strict=True):
            first, last = (at if at in (start, end) else round(at, 3) for at in span)
            values = {self.end: last, self.duration: round(last - first, 7)}
            for path, value in (values | ({self.start: first} if first != start else {})).items():
                if (like := field(item, path)) is not None:
                    parent, _, key = path.rpartition(".")
                    holder = field(item, parent) if parent else item
                    holder[int(key) if key.isdigit() else key] = _written(value, like, self.unit)


def field(item: Any, path: str) -> Any:
    """Return what an object or a tuple has under some keys, or None."""
    for key in path.split("."):
        if isinstance(item, list) and key.isdigit() and int(key) < len(item):
            item = item[int(key)]
        else:
            item = item.get(key) if isinstance(item, dict) else None
    return item


def parse_time(value: Any, unit: float | None = 1.0) -> float | None:
    """Return seconds, or None for a null or for the NaN that WhisperX gives an unaligned word."""
    if value is None or isinstance(value, list) or value != value:
        return None
    if isinstance(value, dict):  # protobuf's Duration
        seconds = float(value.get("seconds") or 0) + (value.get("nanos") or 0) / 1e9
    elif isinstance(value, str) and (parts := _CLOCK.fullmatch(value) or _ISO.fullmatch(value)):
        hours, minutes, rest = (float(each.replace(",", ".")) for each in parts.groups("0"))
        seconds = 3600 * hours + 60 * minutes + rest
    else:
        seconds = float(value.removesuffix("s") if isinstance(value, str) else value) * (unit or 1)
    if not -1 <= seconds <= MAX_SECONDS:
        raise ValueError(f"{value} is not a time in seconds")
    return max(seconds if unit == 1 else round(seconds, 7), 0.0)


def _written(seconds: float, like: Any, unit: float | None) -> Any:
    """The inverse of `parse_time`, in the form of `like`."""
    if isinstance(like, dict):
        whole, nanos = divmod(round(seconds * 1e9), 10**9)
        return {"seconds": type(like.get("seconds", "0"))(whole), "nanos": nanos}
    if not isinstance(like, str):
        return seconds if unit == 1 else type(like)(round(seconds / (unit or 1)))
    minutes, rest = divmod(round(seconds, 3), 60)
    if _CLOCK.fullmatch(like):
        clock = f"{minutes // 60:02.0f}:{minutes % 60:02.0f}:{rest:06.3f}"
        return clock.replace(".", "," if "," in like else ".")
    if like.startswith("PT"):
        larger = zip(divmod(int(minutes), 60), "HM", strict=True)
        return f"PT{''.join(f'{count}{name}' for count, name in larger if count)}{rest:g}S"
    return f"{seconds:.3f}s" if like.endswith("s") else str(_written(seconds, 0, unit))
