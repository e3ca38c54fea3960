"""Transcripts that are in memory: the text of a file, or the objects of a JSON one."""

import copy
import dataclasses
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from onoma_kws.lattice.posteriors import Posteriors
from onoma_kws.transcripts.edits import Replacement, split_edit
from onoma_kws.transcripts.files import format_of_text
from onoma_kws.transcripts.json_files.transcript import edit_records, read_records
from onoma_kws.transcripts.plain import tokens_with_labels
from onoma_kws.transcripts.segmentation import SegmentTokens, cut_track
from onoma_kws.transcripts.token_times import retime
from onoma_kws.transcripts.tracks import FileToken, reporting
from onoma_kws.utterance import Edit, Segment, Utterance

_MARGIN = 1.0  # seconds of posteriors that a segment has before and after its words, at most


class ParsedTranscript:
    """A transcript's utterances, and the way back from their edits to its own form."""

    def __init__(self, value: Any, document: str, posteriors: Posteriors | None) -> None:
        self._value = value = list(value) if isinstance(value, Iterator) else value
        tokens = _tokens(value, document)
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
        """Make edits in a copy of the transcript.

        Args:
            edits: of `utterances`. Those of one segment must not overlap.

        Returns:
            The edited transcript, of the type and in the format that it came in.
        """
        parts: list[Replacement] = []
        for edit in edits:
            tokens = self._tokens[edit.segment]
            parts += split_edit(edit, [t.text for t in tokens], [t.number for t in tokens])
        if isinstance(self._value, str):
            return format_of_text(self._value, Path()).edit(self._value, parts)
        is_list = isinstance(plain := _plain(self._value), list)
        edited = edit_records(plain if is_list else [plain], parts)
        return _like(self._value, edited if is_list else edited[0])


def parse_transcript(
    value: Any, document: str = "text", posteriors: Posteriors | None = None
) -> ParsedTranscript:
    """Read text, subtitles or JSON in a string, or a recogniser's result as dicts or objects.

    Args:
        value: the transcript. It is never changed, but a generator is used up.
        document: the recording of every segment, and the start of their ids.
        posteriors: of the same speech. They time the tokens, unless they spell other words.

    Returns:
        Its `utterances`, and `apply`, which takes edits of them.
    """
    return ParsedTranscript(value, document, posteriors)


def read_tokens(value: Any, document: str) -> list[FileToken]:
    """Return the tokens of a chunk of a stream. A string is plain text, and loses no word."""
    return tokens_with_labels(value) if isinstance(value, str) else _tokens(value, document)


def _tokens(value: Any, document: str) -> list[FileToken]:
    if isinstance(value, str):
        tracks = format_of_text(value, Path(document)).read(value, Path(document))
    else:
        with reporting(document, "a text or Whisper's result, nor another recogniser's"):
            if not isinstance(plain := _plain(value), dict | list):
                raise TypeError(f"it is of the type {type(value).__name__}")
        tracks = read_records(plain if isinstance(plain, list) else [plain], document)
    return [token for track in tracks for token in track.tokens]


def _with_frames(parts: Sequence[SegmentTokens], whole: Posteriors) -> Iterator[Utterance]:
    """Give each segment its stretch of the posteriors, cutting in the middle of each pause."""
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


def _fields(value: Any) -> Mapping[Any, Any] | None:
    """Return the fields of a mapping, a dataclass or a named tuple, or else None."""
    if dataclasses.is_dataclass(value):
        return {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
    if hasattr(value, "_asdict"):
        return value._asdict()
    return value if isinstance(value, Mapping) else None


def _plain(value: Any) -> Any:
    """The value as JSON would have it."""
    if isinstance(value, str | int | float):
        return value
    if (fields := _fields(value)) is not None:
        return {key: _plain(each) for key, each in fields.items()}
    return list(map(_plain, value)) if isinstance(value, list | tuple) else value


def _like(original: Any, value: Any) -> Any:
    """The inverse of `_plain`, after edits."""
    if isinstance(value, dict):
        fields = _fields(original) or {}
        own = {key: _like(fields.get(key), each) for key, each in value.items()}
        return own if isinstance(original, Mapping) else type(original)(**own)
    if isinstance(value, list):
        origins = getattr(value, "origins", range(len(value)))
        items = [_like(original[at], each) for at, each in zip(origins, value, strict=True)]
        return tuple(items) if isinstance(original, tuple) else items
    return copy.deepcopy(value)
