"""What search leaves for the classifier. It needs no posteriors, and JSON can hold it."""

import gzip
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from onoma.recovery.candidates.one_best import OneBest
from onoma.recovery.results import Origin
from onoma_kws.errors import InputError
from onoma_kws.files import atomic_path, file_stem
from onoma_kws.runtime.arrays import Floats, Ints


class Candidate(NamedTuple):
    """A name in the place of one-best words [first, stop) of one of the document's segments."""

    segment: int
    first: int
    stop: int
    start: float  # seconds in the segment
    end: float
    name: str  # as written
    ending: str  # of a possessive or a plural
    origin: Origin
    spoken: tuple[str, ...]  # the name's words, without case or accents
    new: tuple[str, ...]  # those of them that the one-best lacks
    rival: str  # the best words for that place if no name was said

    def overlaps(self, other: "Candidate") -> bool:
        same_gap = self.first == self.stop == other.first == other.stop
        shares_words = self.first < other.stop and other.first < self.stop
        return self.segment == other.segment and (same_gap or shares_words)


@dataclass(frozen=True)
class Candidates:
    one_bests: list[OneBest]  # [segment]
    stories: list[int]  # the first segment of each
    rows: list[Candidate]
    features: dict[str, Floats]  # [row]; docs/method.md lists them

    @staticmethod
    def concatenate(parts: Sequence["Candidates"]) -> "Candidates":
        """Join parts whose segment numbers are already those of the document."""
        names = dict.fromkeys(name for part in parts for name in part.features)
        return Candidates(
            [each for part in parts for each in part.one_bests],
            [first for part in parts for first in part.stories],
            [row for part in parts for row in part.rows],
            {name: np.concatenate([part.column(name) for part in parts]) for name in names},
        )

    def column(self, feature: str) -> Floats:
        return self.features.get(feature, np.full(len(self.rows), np.nan, np.float32))

    def take(self, rows: Ints) -> "Candidates":
        features = {name: column[rows] for name, column in self.features.items()}
        return replace(self, rows=[self.rows[row] for row in rows.tolist()], features=features)

    def with_features(self, more: dict[str, Floats]) -> "Candidates":
        # Rounded, so that stored candidates are small and are decided exactly as fresh ones are.
        rounded = {name: np.round(each, 3).astype(np.float32) for name, each in more.items()}
        return replace(self, features=self.features | rounded)

    def heard(self, candidate: Candidate) -> str:
        """The words that a candidate would replace."""
        words = self.one_bests[candidate.segment].words[candidate.first : candidate.stop]
        return " ".join(word.text for word in words)

    def save(self, directory: Path, document: str) -> None:
        features = {name: column.tolist() for name, column in self.features.items()}
        content = _stored().dump_python((self.one_bests, self.stories, self.rows, features))
        with atomic_path(_path(directory, document)) as path:
            path.write_bytes(gzip.compress(json.dumps(content).encode(), 1, mtime=0))

    @staticmethod
    def load(directory: Path, document: str) -> "Candidates":
        try:
            content = json.loads(gzip.decompress(_path(directory, document).read_bytes()))
            one_bests, stories, rows, features = _stored().validate_python(content)
        except (OSError, EOFError, ValueError) as error:
            raise InputError(directory, f"has no usable candidates for {document}") from error
        columns = {name: np.array(column, np.float32) for name, column in features.items()}
        return Candidates(one_bests, stories, rows, columns)


@cache
def _stored() -> Any:
    from pydantic import TypeAdapter  # slow to import, and `recover` stores no candidates

    return TypeAdapter(tuple[list[OneBest], list[int], list[Candidate], dict[str, list[float]]])


def _path(directory: Path, document: str) -> Path:
    return directory / f"{file_stem(document)}.json.gz"
