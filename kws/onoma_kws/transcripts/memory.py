"""Transcripts that are in memory: a string, or Whisper's result."""

import copy
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Generic, TypeVar

from onoma_kws.transcripts import plain, whisper
from onoma_kws.transcripts.edits import Replacement, split_edit
from onoma_kws.transcripts.json_text import DerivedList
from onoma_kws.transcripts.segmentation import cut_track
from onoma_kws.utterance import Edit, Segment

_Value = TypeVar("_Value", bound=str | Mapping[str, Any] | Sequence[Any])


class ParsedTranscript(Generic[_Value]):
    """A transcript's utterances, and the way back from their edits to its own form."""

    def __init__(self, value: _Value, document: str) -> None:
        self._value = value
        if isinstance(value, str):
            tokens = plain.read(value, Path())[0].tokens
        else:
            with whisper.reporting(document, "a text or Whisper's result"):
                tokens = whisper.read_result(value)
        parts = list(cut_track(tokens, Segment(f"{document}-", document, 0.0, 0.0)))
        self._tokens = {each.segment.id: each.tokens for each in parts}
        self.utterances = [each.to_utterance() for each in parts]

    def apply(self, edits: Iterable[Edit]) -> _Value:
        """Return the transcript with the edits made. It shares nothing with the one given."""
        parts: list[Replacement] = []
        for edit in edits:
            tokens = self._tokens[edit.segment]
            parts += split_edit(edit, [t.text for t in tokens], [t.number for t in tokens])
        if isinstance(self._value, str):
            return plain.edit(self._value, parts)  # type: ignore[return-value]
        return _copied(whisper.edit_result(self._value, parts) if parts else self._value)


def parse_transcript(value: _Value, document: str = "text") -> ParsedTranscript[_Value]:
    """Read plain text, Whisper's dict or a list of its segments. No file is touched.

    Args:
        value: it is never changed.
        document: the recording of every segment, and the start of their ids.
    """
    return ParsedTranscript(value, document)


def _copied(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _copied(each) for key, each in value.items()}
    if type(value) in (list, DerivedList):
        return [_copied(each) for each in value]
    return value if isinstance(value, str | int | float) else copy.deepcopy(value)
