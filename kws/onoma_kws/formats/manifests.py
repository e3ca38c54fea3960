"""lhotse's supervision and cut manifests. They are plain JSON, so lhotse is not imported."""

import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from onoma_kws.errors import InputError
from onoma_kws.files import atomic_text, json_records, read_lines
from onoma_kws.formats.fields import MAX_SECONDS, channel_index
from onoma_kws.lattice.word_lattice import TimedWord
from onoma_kws.utterance import Segment


@dataclass(frozen=True)
class Supervision:
    segment: Segment
    text: str | None = None
    words: list[TimedWord] | None = None  # the word alignment, in seconds of the recording
    document: str | None = None  # `custom.document`
    speaker: str | None = None


def is_manifest(path: Path) -> bool:
    return not {".json", ".jsonl"}.isdisjoint(suffix.lower() for suffix in path.suffixes[-2:])


def read_supervisions(path: Path) -> Iterator[Supervision]:
    """Read supervisions or cuts. A cut with one supervision or none is a segment, under its id."""
    for line, item in json_records(path, read_lines(path)):
        try:
            yield from supervisions_of(item)
        except (KeyError, TypeError, ValueError, AttributeError, IndexError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)
            raise InputError(path, f"not a lhotse supervision or cut: {cause}", line) from error


def supervisions_of(item: dict[str, Any]) -> list[Supervision]:
    """Read one item of a manifest."""
    is_cut = "supervisions" in item or "tracks" in item or item.get("type") == "PaddingCut"
    return _of_cut(item) if is_cut else [_supervision(item)]


def locate_cut(cut: dict[str, Any]) -> tuple[str | None, float]:
    """Return the recording that a cut's speech is from, and where in it the cut starts.

    Padding and noise leave a mix in its speech's recording, though it may then start before 0.
    A mix of several speakers' cuts is in none.
    """
    if "tracks" not in cut:
        stated = (each["recording_id"] for each in cut.get("supervisions", ()))
        return (cut.get("recording") or {}).get("id") or next(stated, None), cut.get("start", 0.0)
    tracks = [each for each in cut["tracks"] if each.get("type") != "PaddingCut"]
    tracks = [each for each in cut["tracks"] if _held(each["cut"])] or tracks
    if len(tracks) != 1:
        return None, 0.0
    recording, start = locate_cut(tracks[0]["cut"])
    return recording, start - tracks[0].get("offset", 0.0) if recording else 0.0


def cut_channel(cut: dict[str, Any]) -> str:
    """The channel, from 1, that a cut's supervisions share, or else its own first."""
    own = {_channel(each) for each, _, _ in _held(cut)}
    tracks = [each["cut"] for each in cut.get("tracks", ()) if "channel" in each["cut"]]
    return own.pop() if len(own) == 1 else _channel([*tracks, cut][0])


def _channel(item: dict[str, Any]) -> str:
    channel = item.get("channel", 0)
    return str(int(channel[0] if isinstance(channel, list) else channel) + 1)


def _held(cut: dict[str, Any], offset: float = 0.0) -> list[tuple[dict[str, Any], float, float]]:
    """Each supervision, with where its own cut starts in this one and in its recording."""
    shared = {"channel": cut.get("channel", 0), "custom": cut.get("custom")}
    held = [(shared | each, offset, _seconds(cut["start"])) for each in cut.get("supervisions", ())]
    for track in cut.get("tracks", ()):
        held += _held(track["cut"], offset + track.get("offset", 0.0))
    return held


def _duration(cut: dict[str, Any]) -> float:
    ends = [each.get("offset", 0.0) + _duration(each["cut"]) for each in cut.get("tracks", ())]
    return float(max(ends) if ends else cut["duration"])


def _of_cut(cut: dict[str, Any]) -> list[Supervision]:
    (recording, start), held = locate_cut(cut), _held(cut)
    if len(held) < 2:
        early = min(start, 0.0)
        item, _, own_start = held[0] if held else ({"custom": cut.get("custom")}, 0.0, 0.0)
        whole = {"id": cut["id"], "start": 0, "duration": _duration(cut) + early}
        held = [(item | whole | {"channel": int(cut_channel(cut)) - 1}, -early, own_start)]
    placed = {"recording_id": recording} if recording else {"recording_id": cut["id"], "channel": 0}
    found = []
    for item, offset, own_start in held:
        each = _supervision(item | placed, start + offset)
        shift = 0.0 if recording else offset - own_start  # alignments are in a recording's time
        words = each.words and [
            replace(word, start=word.start + shift, end=word.end + shift) for word in each.words
        ]
        found.append(replace(each, words=words))
    return found


def _supervision(item: dict[str, Any], offset: float = 0.0) -> Supervision:
    start = _seconds(max(offset + item["start"], 0))  # it may begin before its cut
    ids = [str(item["id"]), str(item["recording_id"])]
    if any(len(each.split()) != 1 for each in ids):
        raise ValueError(f"the ids {ids} must hold no spaces")
    aligned = (item.get("alignment") or {}).get("word")
    document = (item.get("custom") or {}).get("document")
    return Supervision(
        Segment(ids[0], ids[1], start, start + _seconds(item["duration"]), _channel(item)),
        text=item.get("text"),
        words=None if aligned is None else [word for word in map(_word, aligned) if word.word],
        document=None if document is None else "_".join(str(document).split()),
        speaker=item.get("speaker"),
    )


def _word(item: list[Any] | dict[str, Any]) -> TimedWord:
    if isinstance(item, dict):
        item = [item["symbol"], item["start"], item["duration"], item.get("score")]
    start, score = _seconds(item[1]), item[3] if len(item) > 3 else None
    confidence = score if score is not None and 0 <= score <= 1 else None
    return TimedWord(item[0].strip(), start, start + _seconds(item[2]), confidence)


def _seconds(value: float) -> float:
    if not 0 <= value <= MAX_SECONDS:
        raise ValueError(f"{value} is not a time in seconds")
    return float(value)


def write_supervisions(path: Path, supervisions: Iterable[Supervision]) -> None:
    """Write JSON Lines. Channels 1, 2 and A, B become lhotse's 0, 1."""
    with atomic_text(path) as file:
        for each in supervisions:
            file.write(json.dumps(_to_dict(each), ensure_ascii=False) + "\n")


def _to_dict(supervision: Supervision) -> dict[str, Any]:
    segment, words = supervision.segment, supervision.words
    last = max((word.end for word in words or ()), default=segment.start)
    aligned = [
        [each.word, round(each.start, 3), round(each.end - each.start, 3), _score(each)]
        for each in words or ()
    ]
    item = {
        "id": segment.id,
        "recording_id": segment.recording,
        "start": round(segment.start, 6),
        "duration": round((last if math.isinf(segment.end) else segment.end) - segment.start, 6),
        "channel": channel_index(segment.channel),
        "text": supervision.text,
        "speaker": supervision.speaker,
        "custom": {"document": supervision.document} if supervision.document else None,
        "alignment": None if words is None else {"word": aligned},
    }
    return {key: value for key, value in item.items() if value is not None}


def _score(word: TimedWord) -> float | None:
    return None if word.confidence is None else round(word.confidence, 3)
