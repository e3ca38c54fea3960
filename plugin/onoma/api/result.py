"""The result of a call."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from onoma.recovery.results import Hit
from onoma.review.changes import HEADER, Change, change_lines
from onoma_kws.lattice.word_lattice import TimedWord
from onoma_kws.utterance import Edit


@dataclass(frozen=True)
class Result:
    """The outcome of `Recoverer.recover`, or of a stream's `feed` or `flush`.

    Attributes:
        text: the corrected words.
        output: a corrected transcript in the form that it came in; for other speech, the text.
        words: with times in seconds from the start, which are guessed for untimed text.
        edits: each span of the input's tokens that was replaced, with the probability and reason.
        hits: each place where a name may have been said, whether or not it was written.
        changes: the edits as rows of `changes.tsv`.
        warnings: a line for each name, correction or evidence that could not be used.
    """

    text: str
    output: Any
    words: list[TimedWord]
    edits: list[Edit]
    hits: Sequence[Hit] = ()
    changes: Sequence[Change] = ()
    warnings: Sequence[str] = ()

    def changes_tsv(self) -> str:
        """Return the text of a `changes.tsv`, which an editor can mark and feed back."""
        return HEADER + change_lines(self.changes)
