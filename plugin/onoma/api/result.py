"""What a call gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from onoma.recovery.results import Hit
from onoma.review.changes import HEADER, Change, change_lines
from onoma_kws.lattice.word_lattice import TimedWord
from onoma_kws.utterance import Edit


@dataclass(frozen=True)
class Result:
    text: str
    output: Any  # a transcript in the form that it came in; for any other input, the text
    words: list[TimedWord]  # seconds from the start; guessed, for text that has no times
    edits: list[Edit]
    hits: Sequence[Hit] = ()  # each place where a name may have been said
    changes: Sequence[Change] = ()  # the edits as an editor sees them
    warnings: Sequence[str] = ()  # about names that were left out, and evidence that was

    def changes_tsv(self) -> str:
        """Return the text of a `changes.tsv`, which an editor can mark and feed back."""
        return HEADER + change_lines(self.changes)
