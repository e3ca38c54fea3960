"""Transcripts that are in memory: a string, Whisper's result, or faster-whisper's segments."""

import copy
import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from onoma_kws.lattice.posteriors import Posteriors
from onoma_kws.transcripts import plain, whisper
from onoma_kws.transcripts.edits import Replacement, split_edit
from onoma_kws.transcripts.json_text import DerivedList
from onoma_kws.transcripts.segmentation import SegmentTokens, cut_track
from onoma_kws.transcripts.token_times import retime
from onoma_kws.transcripts.tracks import FileToken
from onoma_kws.utterance import Edit, Segment, Utterance

_MARGIN = 1.0  # seconds of posteriors that a segment has before and after its words, at most


class ParsedTranscript:
    """A transcript's utterances, and the way back from their edits to its own form."""

    def __init__(self, value: Any, document: str, posteriors: Posteriors | None) -> None:
        self._value = value = list(value) if isinstance(value, Iterator) else value
        tokens = read_tokens(value, document)
        if posteriors is not None:
            whole = Segment(
                document, document, 0.0, len(posteriors.log_probs) * posteriors.frame_shift
            )
            posteriors = posteriors if retime(tokens, [whole], lambda _: posteriors) else None
        parts = list(cut_track(tokens, Segment(f"{document}-", document, 0.0, 0.0)))
        self._tokens = {each.segment.id: each.tokens for each in parts}
        self.utterances = list(
            _with_frames(parts, posteriors)
            if posteriors
            else map(SegmentTokens.to_utterance, parts)
        )

    def apply(self, edits: Iterable[Edit]) -> Any:
        """Return the transcript with the edits made. It shares nothing with the one given."""
        parts: list[Replacement] = []
        for edit in edits:
            tokens = self._tokens[edit.segment]
            parts += split_edit(edit, [t.text for t in tokens], [t.number for t in tokens])
        if isinstance(self._value, str):
            return plain.edit(self._value, parts)
        result = _as_result(self._value)
        edited = _copied(whisper.edit_result(result, parts) if parts else result)
        return list(map(_like, self._value, edited)) if isinstance(edited, list | tuple) else edited


def parse_transcript(
    value: Any, document: str = "text", posteriors: Posteriors | None = None
) -> ParsedTranscript:
    """Read plain text, Whisper's dict, or segments as dicts or objects. No file is touched.

    Args:
        value: it is never changed, but a generator is used up.
        document: the recording of every segment, and the start of their ids.
        posteriors: of the same speech. They time the tokens, unless they spell other words.
    """
    return ParsedTranscript(value, document, posteriors)


def read_tokens(value: Any, document: str) -> list[FileToken]:
    """Return the tokens of what `parse_transcript` takes."""
    if isinstance(value, str):
        return plain.read(value, Path())[0].tokens
    with whisper.reporting(document, "a text or Whisper's result"):
        return whisper.read_result(_as_result(value))


def _with_frames(parts: Sequence[SegmentTokens], whole: Posteriors) -> Iterator[Utterance]:
    """Neighbours share the pause between them."""
    pauses = ((one.segment.end + two.segment.start) / 2 for one, two in pairwise(parts))
    cuts, shift = [0.0, *pauses, len(whole.log_probs) * whole.frame_shift], whole.frame_shift
    for part, (low, high) in zip(parts, pairwise(cuts), strict=True):
        first = round(max(low, part.segment.start - _MARGIN) / shift)
        stop = round(min(high, part.segment.end + _MARGIN) / shift)
        segment = dataclasses.replace(part.segment, start=first * shift, end=stop * shift)
        own = dataclasses.replace(whole, log_probs=whole.log_probs[first:stop])
        yield dataclasses.replace(
            SegmentTokens(segment, part.tokens).to_utterance(), posteriors=own
        )


def _as_result(value: Any) -> Any:
    return list(map(_fields, value)) if isinstance(value, list | tuple) else value


def _fields(item: Any) -> Any:
    """faster-whisper's segments and words are dataclasses, and were named tuples before 1.1."""
    if dataclasses.is_dataclass(item):
        fields = {each.name: getattr(item, each.name) for each in dataclasses.fields(item)}
    elif hasattr(item, "_asdict"):
        fields = item._asdict()
    else:
        return item
    return fields | ({"words": _as_result(fields["words"])} if "words" in fields else {})


def _like(original: Any, fields: Any) -> Any:
    """The inverse of `_fields`."""
    if isinstance(original, Mapping | list):
        return fields
    if words := fields.get("words"):
        fields = fields | {"words": [_like(original.words[0], each) for each in words]}
    return type(original)(**fields)


def _copied(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _copied(each) for key, each in value.items()}
    if type(value) in (list, DerivedList):
        return [_copied(each) for each in value]
    return value if isinstance(value, str | int | float) else copy.deepcopy(value)
