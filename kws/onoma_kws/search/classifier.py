"""From named features to a probability, by boosted trees and networks. Absent evidence is NaN."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from onoma_kws.runtime.arrays import Bools, Floats
from onoma_kws.search.network import Network
from onoma_kws.search.trees import Trees

Columns = Mapping[str, Floats]  # by feature, each of shape [N]; one that is left out is missing


@dataclass(frozen=True)
class Feature:
    name: str
    group: str  # the kind of evidence, for explanations and ablations
    direction: Literal[-1, 0, 1] = 0  # 1: a higher value should not lower the probability


@dataclass(frozen=True)
class Boosting:
    trees: int = 300
    leaves: int = 24
    learning_rate: float = 0.07
    least_leaf_weight: float = 2.0  # of the Hessian: a few sure cases do not make a leaf
    feature_share: float = 0.4  # of the features, drawn anew for each tree
    l2: float = 10.0
    random_splits: bool = False  # smooths the result, and needs more trees
    networks: int = 0  # trained apart from the trees, and averaged with them
    network_steps: int = 10_000


@dataclass(frozen=True)
class Classifier:
    """Its log odds are a weighted sum of its members'."""

    members: Sequence[tuple[float, str | Network]]  # a string is LightGBM's text format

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
            start: a classifier whose errors the new trees correct. It becomes part of the result.
        """
        import lightgbm

        directions = {each.name: each.direction for each in features}
        values = _matrix(columns, list(directions))
        weights = np.ones(len(labels)) if weights is None else weights.astype(np.float64)
        parameters = {
            "objective": "binary",
            "num_leaves": boosting.leaves,
            "learning_rate": boosting.learning_rate,
            "min_sum_hessian_in_leaf": boosting.least_leaf_weight,
            "feature_fraction": boosting.feature_share,
            "lambda_l2": boosting.l2,
            "monotone_constraints": list(directions.values()),
            "boost_from_average": False,  # with rare positives, its first steps overshoot
            "extra_trees": boosting.random_splits,
            "monotone_constraints_method": "intermediate",
            "num_threads": 1,
            "force_col_wise": True,
            "verbosity": -1,
        }
        cases = lightgbm.Dataset(
            values.T,
            labels,
            weight=weights,
            init_score=start.log_odds(columns) if start else None,
            feature_name=list(directions),
        )
        trees = lightgbm.train(parameters, cases, boosting.trees).model_to_string()
        if start is not None:
            return Classifier([*start.members, (1.0, trees)])
        networks = [
            Network.fit(directions, values, labels, weights, boosting.network_steps, seed)
            for seed in range(boosting.networks)
        ]
        share = 0.5 if networks else 1.0
        return Classifier([(share, trees), *((share / len(networks), each) for each in networks)])

    @cached_property
    def _predictors(self) -> list[Trees | Network]:
        return [
            Trees.from_text(each) if isinstance(each, str) else each for _, each in self.members
        ]

    @property
    def feature_names(self) -> list[str]:
        return list(dict.fromkeys(name for each in self._predictors for name in each.feature_names))

    def log_odds(self, columns: Columns) -> Floats:
        """Return the natural log odds that each case is true, shape [N]."""
        orders = [tuple(each.feature_names) for each in self._predictors]
        matrices = {names: _matrix(columns, names) for names in set(orders)}
        totals = [
            each.totals(matrices[n]) for each, n in zip(self._predictors, orders, strict=True)
        ]
        return np.array([share for share, _ in self.members]) @ np.stack(totals)

    def probabilities(self, columns: Columns) -> Floats:
        return np.exp(-np.logaddexp(0, -self.log_odds(columns)))

    def to_json(self) -> dict[str, Any]:
        return {
            "members": [
                {"share": share, "crc32": zlib.crc32(each.encode()), "lightgbm": each}
                if isinstance(each, str)
                else {"share": share, **each.to_json()}
                for share, each in self.members
            ]
        }

    @staticmethod
    def from_json(content: Mapping[str, Any]) -> "Classifier":
        """Raises ValueError for a damaged member. One member may stand for the whole."""
        members = content.get("members") or [content]
        return Classifier([(float(each.get("share", 1)), _member(each)) for each in members])


def _member(content: Mapping[str, Any]) -> str | Network:
    if "layers" in content:
        return Network.from_json(content)
    if zlib.crc32(content["lightgbm"].encode()) != content["crc32"]:
        raise ValueError("the classifier's checksum is wrong")
    return content["lightgbm"]


def _matrix(columns: Columns, names: Sequence[str]) -> Floats:
    """Shape [feature, case]."""
    matrix = np.full((len(names), len(next(iter(columns.values()), ()))), np.nan, np.float32)
    for index, name in enumerate(names):
        if name in columns:
            matrix[index] = columns[name]
    return matrix
