"""Boosted trees from named features to a probability. Absent evidence is NaN."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from onoma_kws.arrays import Bools, Floats
from onoma_kws.search.trees import Trees

Columns = Mapping[str, Floats]  # by feature, each of shape [N]; one that is left out is missing


@dataclass(frozen=True)
class Feature:
    name: str
    group: str  # the kind of evidence, for explanations and ablations
    direction: Literal[-1, 0, 1] = 0  # 1: a higher value never lowers the probability


@dataclass(frozen=True)
class Boosting:
    trees: int = 300
    leaves: int = 24
    learning_rate: float = 0.07
    least_leaf_weight: float = 2.0  # of the Hessian: a few sure cases do not make a leaf
    feature_share: float = 0.4  # of the features, drawn anew for each tree
    l2: float = 10.0
    random_splits: bool = False  # smooths the result, and needs more trees


@dataclass(frozen=True)
class Classifier:
    trees: str  # LightGBM's text format

    @staticmethod
    def fit(
        features: Sequence[Feature],
        columns: Columns,
        labels: Bools,
        weights: Floats | None = None,
        boosting: Boosting = Boosting(),
        start: "Classifier | None" = None,
    ) -> "Classifier":
        """Train on labelled cases. The result is the same on every run.

        Args:
            labels: shape [N], whether each case is true.
            start: a classifier over the same features, to which the new trees are added.
        """
        import lightgbm

        names = [each.name for each in features]
        parameters = {
            "objective": "binary",
            "num_leaves": boosting.leaves,
            "learning_rate": boosting.learning_rate,
            "min_sum_hessian_in_leaf": boosting.least_leaf_weight,
            "feature_fraction": boosting.feature_share,
            "lambda_l2": boosting.l2,
            "monotone_constraints": [each.direction for each in features],
            "boost_from_average": False,  # with rare positives, its first steps overshoot
            "extra_trees": boosting.random_splits,
            "monotone_constraints_method": "intermediate",
            "num_threads": 1,
            "force_col_wise": True,
            "verbosity": -1,
        }
        cases = lightgbm.Dataset(
            _matrix(columns, names).T, labels, weight=weights, feature_name=names
        )
        booster = lightgbm.train(
            parameters, cases, boosting.trees, init_model=start._booster if start else None
        )
        return Classifier(booster.model_to_string())

    @cached_property
    def _booster(self) -> Any:
        import lightgbm

        return lightgbm.Booster(model_str=self.trees)

    @cached_property
    def _trees(self) -> Trees:
        return Trees.from_text(self.trees)

    @property
    def feature_names(self) -> list[str]:
        return self._trees.feature_names

    def log_odds(self, columns: Columns) -> Floats:
        """Return the natural log odds that each case is true, shape [N]."""
        return self._trees.totals(_matrix(columns, self.feature_names))

    def probabilities(self, columns: Columns) -> Floats:
        return np.exp(-np.logaddexp(0, -self.log_odds(columns)))

    def contributions(self, columns: Columns) -> dict[str, Floats]:
        """Return, by feature, what it adds to each case's log odds over an average case's."""
        matrix = _matrix(columns, self.feature_names).T
        shares = self._booster.predict(matrix, pred_contrib=True, num_threads=1)
        return dict(zip(self.feature_names, shares.T, strict=False))

    def to_json(self) -> dict[str, Any]:
        return {"crc32": zlib.crc32(self.trees.encode()), "lightgbm": self.trees}

    @staticmethod
    def from_json(content: Mapping[str, Any]) -> "Classifier":
        """Raises ValueError for damaged trees, on which LightGBM would abort the process."""
        if zlib.crc32(content["lightgbm"].encode()) != content["crc32"]:
            raise ValueError("the classifier's checksum is wrong")
        return Classifier(content["lightgbm"])


def _matrix(columns: Columns, names: Sequence[str]) -> Floats:
    """Shape [feature, case]."""
    matrix = np.full((len(names), len(next(iter(columns.values()), ()))), np.nan, np.float32)
    for index, name in enumerate(names):
        if name in columns:
            matrix[index] = columns[name]
    return matrix
