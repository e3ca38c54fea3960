"""From named features to a probability, by boosted trees. Evidence that is absent is NaN."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from onoma_kws.runtime.arrays import Bools, Floats
from onoma_kws.search.trees import Trees

Columns = Mapping[str, Floats]  # by feature, each of shape [N]; one that is left out is missing
_SETTINGS = {
    "objective": "binary",
    "feature_fraction": 0.4,
    "lambda_l2": 10.0,
    "min_sum_hessian_in_leaf": 2.0,  # a few sure cases do not make a leaf
    "boost_from_average": False,  # with rare true cases, its first steps overshoot
    "monotone_constraints_method": "intermediate",
    "num_threads": 1,
    "force_col_wise": True,
    "verbosity": -1,
}


class Feature(NamedTuple):
    name: str
    definition: str
    direction: Literal[-1, 0, 1] = 0  # 1: a higher value never lowers the probability


@dataclass(frozen=True)
class Classifier:
    """Its log odds are the sum of its members', each a model in LightGBM's text format."""

    members: Sequence[str] = ()

    def fit(
        self,
        features: Sequence[Feature],
        columns: Columns,
        labels: Bools,
        weights: Floats | None = None,
        **settings: Any,
    ) -> "Classifier":
        """Return this classifier with more trees, which correct its errors on labelled cases.

        Args:
            labels: [N] whether each case is true.
            weights: [N] how many cases each stands for.
            settings: LightGBM's, such as `num_trees`, `num_leaves` and `learning_rate`.
        """
        import lightgbm

        names, _, directions = map(list, zip(*features, strict=True))
        known: Any = {
            "weight": weights,
            "init_score": self.log_odds(columns),
            "feature_name": names,
        }
        cases = lightgbm.Dataset(_matrix(columns, names).T, labels, **known)
        count = settings.pop("num_trees")
        trees = lightgbm.train(
            _SETTINGS | {"monotone_constraints": directions} | settings, cases, count
        )
        return Classifier([*self.members, Trees.needed_text(trees.model_to_string())])

    @cached_property
    def _trees(self) -> list[Trees]:
        return list(map(Trees.from_text, self.members))

    def log_odds(self, columns: Columns) -> Floats:
        """Return the natural log odds that each case is true, shape [N]."""
        totals = (each.totals(_matrix(columns, each.feature_names)) for each in self._trees)
        return sum(totals, np.zeros(len(next(iter(columns.values())))))

    def probabilities(self, columns: Columns) -> Floats:
        """Return the probability that each case is true, shape [N]."""
        return probability_of(self.log_odds(columns))

    def to_json(self) -> dict[str, Any]:
        return {"members": [{"crc32": zlib.crc32(m.encode()), "lightgbm": m} for m in self.members]}

    @staticmethod
    def from_json(content: Mapping[str, Any]) -> "Classifier":
        """The inverse of `to_json`. It raises ValueError for a damaged member."""
        if any(zlib.crc32(m["lightgbm"].encode()) != m["crc32"] for m in content["members"]):
            raise ValueError("the classifier's checksum is wrong")
        return Classifier([each["lightgbm"] for each in content["members"]])


def probability_of(log_odds: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -log_odds))


def _matrix(columns: Columns, names: Sequence[str]) -> Floats:
    """Shape [feature, case]."""
    matrix = np.empty((len(names), len(next(iter(columns.values())))), np.float32)
    for index, name in enumerate(names):
        matrix[index] = columns.get(name, np.nan)
    return matrix
