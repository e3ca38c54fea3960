"""What search leaves for the decision. It needs no posteriors, and JSON can hold it."""

import gzip
import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from onoma.recovery.record import Origin
from onoma.recovery.search.draft import Draft
from onoma_kws.arrays import Floats, Ints
from onoma_kws.errors import InputError
from onoma_kws.files import atomic_path
from onoma_kws.lattice.record import TimedWord


@dataclass(frozen=True)
class Candidate:
    """A name in the place of draft words [first, stop) of one of the document's segments."""

    segment: int
    first: int
    stop: int
    start: float  # seconds in the segment
    end: float
    name: str  # as written
    ending: str  # "'s" or ""
    origin: Origin
    rival: str  # the best words of the vocabulary for that place


@dataclass(frozen=True)
class Findings:
    drafts: list[Draft]  # [segment]
    passages: list[int]  # the first segment of each story
    candidates: list[Candidate]
    evidence: dict[str, Floats]  # [candidate]

    @staticmethod
    def concatenate(parts: Sequence["Findings"]) -> "Findings":
        """Join findings whose segment numbers are already those of the document."""
        measured = [part.evidence for part in parts if part.candidates]
        return Findings(
            [draft for part in parts for draft in part.drafts],
            [first for part in parts for first in part.passages],
            [candidate for part in parts for candidate in part.candidates],
            {
                key: np.concatenate([each[key] for each in measured])
                for key in next(iter(measured), ())
            },
        )

    @property
    def kind(self) -> str:
        """Of input: each has its own decision and weights."""
        if "from_transcript" in self.evidence and self.evidence["from_transcript"].all():
            return "transcript"
        return "posteriors" if any(each.has_posteriors for each in self.drafts) else "words"

    def with_candidates_of(self, other: "Findings") -> "Findings":
        """Add those of another search of the same drafts. Evidence that one lacks is zero."""
        evidence = {
            key: np.concatenate(
                [each.evidence.get(key, np.zeros(len(each.candidates))) for each in (self, other)]
            )
            for key in self.evidence | other.evidence
        }
        return Findings(self.drafts, self.passages, self.candidates + other.candidates, evidence)

    def take(self, rows: Ints) -> "Findings":
        candidates = [self.candidates[row] for row in rows.tolist()]
        evidence = {key: column[rows] for key, column in self.evidence.items()}
        return Findings(self.drafts, self.passages, candidates, evidence)

    def to_json(self) -> dict[str, Any]:
        return {
            "drafts": [asdict(draft) for draft in self.drafts],
            "passages": self.passages,
            "candidates": [list(vars(each).values()) for each in self.candidates],
            "evidence": {key: column.tolist() for key, column in self.evidence.items()},
        }

    @staticmethod
    def from_json(row: dict[str, Any]) -> "Findings":
        drafts = [Draft(**draft) for draft in row["drafts"]]
        for draft, stored in zip(drafts, row["drafts"], strict=True):
            for key in ("words", "first_pass", "known"):
                setattr(draft, key, [TimedWord(**word) for word in stored[key]])
            draft.anchors = [(ours, theirs) for ours, theirs in stored["anchors"]]
            draft.gains = {int(word): gain for word, gain in stored["gains"].items()}
        return Findings(
            drafts,
            row["passages"],
            [Candidate(*fields) for fields in row["candidates"]],
            {key: np.array(column) for key, column in row["evidence"].items()},
        )


def _path(directory: Path, document: str) -> Path:
    # A document's id need not be a safe file name.
    return directory / f"{hashlib.sha256(document.encode()).hexdigest()[:20]}.json.gz"


def write_findings(directory: Path, document: str, findings: Findings) -> None:
    with atomic_path(_path(directory, document)) as path:
        path.write_bytes(gzip.compress(json.dumps(findings.to_json()).encode(), 1, mtime=0))


def read_findings(directory: Path, document: str) -> Findings:
    try:
        return Findings.from_json(
            json.loads(gzip.decompress(_path(directory, document).read_bytes()))
        )
    except (OSError, EOFError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            directory, f"has no usable findings for {document}; search again"
        ) from error
