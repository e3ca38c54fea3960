"""A transcript with word times, cut into segments that are lattices with one path."""

import math
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from onoma_kws.arrays import Floats
from onoma_kws.errors import InputError
from onoma_kws.formats.ctm import Channel, stream_ctm
from onoma_kws.formats.manifests import is_manifest, read_supervisions
from onoma_kws.lattice.record import Lattice, TimedWord
from onoma_kws.speech.record import Segment

_LONGEST_SECONDS, _MOST_WORDS = 20.0, 100
_START, _END, _CONFIDENCE, _WORD = range(4)  # the columns of a table of words


def read_transcript(
    path: Path, segments: Sequence[Segment] = (), may_widen: bool = True
) -> Iterator[tuple[Segment, Lattice]]:
    """Share out the words of a CTM or lhotse manifest among segments. No word is lost.

    Words outside the given segments are cut into new ones, at pauses. A segment grows to hold
    the words that overlap its start, unless `may_widen` is off; then they are cut short.
    """
    tables, words = _read_tables(path, {each.id: each for each in segments})
    if not (tables or segments):
        raise InputError(path, "holds no words")
    by_channel = _match_channels(list(tables), segments)
    if segments and tables and not by_channel:
        found, wanted = next(iter(tables))[0], segments[0].recording
        raise InputError(path, f"its recordings, such as {found}, are not the segments' ({wanted})")
    used = set()
    for channel in list(tables):
        table = np.array(tables.pop(channel)).reshape(-1, 4)
        table = table[np.argsort(table[:, _START], kind="stable")]
        for segment, rows in _share_out(channel, table, by_channel.get(channel, [])):
            if may_widen and len(rows):
                segment = replace(segment, start=min(segment.start, float(rows[0, _START])))
            used.add(segment.id)
            yield segment, _to_lattice(rows, words, segment.start)
    yield from ((each, Lattice.from_words([])) for each in segments if each.id not in used)


def _read_tables(
    path: Path, segments: dict[str, Segment]
) -> tuple[dict[Channel, "array[float]"], list[str]]:
    """Hold the words as 32 bytes each, since a CTM need not be sorted."""
    tables: dict[Channel, array[float]] = {}
    ids: dict[str, int] = {}
    recordings = {each.recording for each in segments.values()}
    for channel, word in _manifest_words(path) if is_manifest(path) else stream_ctm(path):
        offset = 0.0
        if channel[0] in segments and channel[0] not in recordings:  # as nbest-to-ctm writes it
            owner = segments[channel[0]]
            channel, offset = (owner.recording, owner.channel), owner.start
        confidence = math.nan if word.confidence is None else word.confidence
        row = (
            offset + word.start,
            offset + word.end,
            confidence,
            ids.setdefault(word.word, len(ids)),
        )
        tables.setdefault(channel, array("d")).extend(row)
    return tables, list(ids)


def _manifest_words(path: Path) -> Iterator[tuple[Channel, TimedWord]]:
    for each in read_supervisions(path):
        if each.words is None and each.text:
            raise InputError(path, f"{each.segment.id} has text but no 'word' alignment")
        for word in each.words or ():
            yield (each.segment.recording, each.segment.channel), word


def _match_channels(
    channels: list[Channel], segments: Sequence[Segment]
) -> dict[Channel, list[Segment]]:
    """Pair channels by name, where A is 1 and B is 2, or as the only ones of a recording."""
    heard: dict[str, dict[str, Channel]] = {}
    for channel in channels:
        heard.setdefault(channel[0], {})[_plain_channel(channel[1])] = channel
    stated: dict[str, set[str]] = {}
    for each in segments:
        stated.setdefault(each.recording, set()).add(each.channel)
    matched: dict[Channel, list[Segment]] = {}
    for each in sorted(segments, key=lambda each: each.start):
        options = heard.get(each.recording, {})
        only = len(options) == len(stated[each.recording]) == 1
        found = next(iter(options.values())) if only else options.get(_plain_channel(each.channel))
        if found:
            matched.setdefault(found, []).append(replace(each, channel=found[1]))
    return matched


def _plain_channel(name: str) -> str:
    return {"a": "1", "b": "2"}.get(name.lower(), name.lower())


def _share_out(
    channel: Channel, table: Floats, segments: list[Segment]
) -> Iterator[tuple[Segment, Floats]]:
    middle = (table[:, _START] + table[:, _END]) / 2
    order = np.argsort(middle, kind="stable")
    middle, free = middle[order], np.ones(len(table), bool)
    for segment in segments:
        first, last = (
            np.searchsorted(middle, segment.start),
            np.searchsorted(middle, segment.end, "right"),
        )
        rows = np.sort(order[first:last][free[order[first:last]]])
        free[rows] = False
        yield segment, table[rows]
    outside = np.flatnonzero(free)
    runs = np.split(outside, np.flatnonzero(np.diff(outside) > 1) + 1)
    pieces = (piece for run in runs for piece in _cut_at_pauses(table[run]))
    for number, rows in enumerate(pieces):
        name = f"{channel[0]}-{channel[1]}-{'extra' if segments else ''}{number:05d}"
        span = float(rows[0, _START]), float(rows[:, _END].max())
        yield Segment(name, channel[0], *span, channel[1]), rows


def _cut_at_pauses(table: Floats) -> Iterator[Floats]:
    while len(table):
        window = table[: _MOST_WORDS + 1]
        count = max(int(np.sum(window[:, _END] <= window[0, _START] + _LONGEST_SECONDS)), 1)
        count = min(count, _MOST_WORDS)
        if count < len(table):
            least = count // 3  # so that no piece is tiny
            pauses = window[least + 1 : count + 1, _START] - window[least:count, _END]
            count -= int(np.argmax(pauses[::-1].round(3)))
        yield table[:count]
        table = table[count:]


def _to_lattice(rows: Floats, words: Sequence[str], origin: float) -> Lattice:
    return Lattice.from_words(
        [
            TimedWord(
                words[int(word)],
                max(start - origin, 0.0),
                max(end - origin, 0.0),
                None if math.isnan(confidence) else confidence,
            )
            for start, end, confidence, word in rows.tolist()
        ]
    )
