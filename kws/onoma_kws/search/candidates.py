"""The table of candidates that a search fills with features, for `recover` and `search` alike."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from onoma_kws.runtime.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Candidates:
    """Each row is a keyword at a span of speech, both numbered in the searcher's own tables."""

    keyword: Ints
    span: Ints
    features: Mapping[str, Floats] = field(default_factory=dict)  # each of shape [row]

    def __len__(self) -> int:
        return len(self.span)

    def __getitem__(self, feature: str) -> Floats:
        """Return a feature's column, which is NaN where the input lacks the evidence."""
        return self.features[feature] if feature in self.features else np.full(len(self), np.nan)

    def take(self, rows: Ints | Bools) -> "Candidates":
        features = {name: column[rows] for name, column in self.features.items()}
        return Candidates(self.keyword[rows], self.span[rows], features)

    def with_features(self, more: Mapping[str, Floats]) -> "Candidates":
        return replace(self, features={**self.features, **more})
