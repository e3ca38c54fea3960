"""lhotse's supervision and cut manifests. They are plain JSON, so lhotse is not imported."""

import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from onoma_kws.errors import InputError
from onoma_kws.files import atomic_text, read_lines
from onoma_kws.formats.fields import MAX_SECONDS, channel_index
from onoma_kws.lattice.record import TimedWord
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
    for line, item in _items(path):
        try:
            yield from _of_cut(item) if "supervisions" in item else [_supervision(item)]
        except (KeyError, TypeError, ValueError, AttributeError, IndexError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else str(error)
            raise InputError(path, f"not a lhotse supervision or cut: {cause}", line) from error


def _items(path: Path) -> Iterator[tuple[int | None, Any]]:
    lines, line = read_lines(path), None
    try:
        for line, text in lines:
            if text.lstrip().startswith("["):  # a .json manifest is one list
                line, whole = None, text + "".join(rest for _, rest in lines)
                yield from ((None, item) for item in json.loads(whole))
            else:
                yield line, json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(path, f"not JSON ({error})", line) from error


def _of_cut(cut: dict[str, Any]) -> list[Supervision]:
    recording = (cut.get("recording") or {}).get("id")
    held = cut["supervisions"] or [{"recording_id": recording or cut["id"]}]
    if len(held) == 1:
        held = [held[0] | {"id": cut["id"], "start": 0, "duration": cut["duration"]}]
    shared = {"channel": cut.get("channel", 0), "custom": cut.get("custom")}
    return [_supervision(shared | each, _seconds(cut["start"])) for each in held]


def _supervision(item: dict[str, Any], offset: float = 0.0) -> Supervision:
    start = _seconds(max(offset + item["start"], 0))  # it may begin before its cut
    channel = item.get("channel", 0)
    first_channel = int(channel[0] if isinstance(channel, list) else channel)
    ids = [str(item["id"]), str(item["recording_id"])]
    if any(len(each.split()) != 1 for each in ids):
        raise ValueError(f"the ids {ids} must hold no spaces")
    aligned = (item.get("alignment") or {}).get("word")
    document = (item.get("custom") or {}).get("document")
    return Supervision(
        Segment(ids[0], ids[1], start, start + _seconds(item["duration"]), str(first_channel + 1)),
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
