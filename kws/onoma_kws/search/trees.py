"""Predicting with LightGBM's trees, without the second that importing LightGBM takes."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from onoma_kws.runtime.arrays import Bools, Floats, Ints, offsets_of
from onoma_kws.runtime.kernels import kernel

_BATCH = 128  # cases that go through a split together, in vector registers
_FIELDS = "feature_names|num_leaves|split_feature|threshold|decision_type|.*_child|leaf_value"
_DEFAULT_LEFT, _SAW_MISSING = 2, 8  # bits of LightGBM's `decision_type`


@dataclass(frozen=True)
class Trees:
    """All the trees' splits end to end, each after its parent, and their leaves."""

    feature_names: list[str]
    first_split: Ints  # [tree + 1]; a tree has one more leaf than splits
    feature: Ints  # [split]
    threshold: Floats  # float32: a higher value goes right
    missing_left: Bools
    left: Ints  # a split's number in its tree, or a leaf's with its bits inverted
    right: Ints
    leaf_value: Floats

    @staticmethod
    def needed_text(text: str) -> str:
        """Return the lines of LightGBM's text format that `from_text` reads."""
        return "".join(re.findall(f"\n(?:{_FIELDS})=.*", text))

    @staticmethod
    def from_text(text: str) -> "Trees":
        """Read LightGBM's text format. Raises ValueError if its parts do not fit together."""

        def column(field: str, dtype: type) -> Any:
            return np.array(" ".join(re.findall(f"\n{field}=(.*)", text)).split(), dtype)

        names, splits = column("feature_names", str).tolist(), column("num_leaves", np.int64) - 1
        fields = "split_feature", "decision_type", "left_child", "right_child"
        feature, kind, left, right = np.stack([column(each, np.int32) for each in fields])
        exact, leaf_value = column("threshold", np.float64), column("leaf_value", np.float64)
        if not (
            len(feature) == len(exact) == splits.sum() == len(leaf_value) - len(splits)
            and np.all(np.maximum(~left, ~right) <= np.repeat(splits, splits))
            and np.all((feature >= 0) & (feature < len(names)))
        ):
            raise ValueError("the classifier's trees are damaged")
        with np.errstate(over="ignore"):  # 1e300 parts the missing values from all others
            near = exact.astype(np.float32)
        threshold = np.where(near > exact, np.nextafter(near, np.float32(-np.inf)), near)
        # Where training saw no missing value, LightGBM takes one for zero.
        missing_left = np.where(kind & _SAW_MISSING, kind & _DEFAULT_LEFT > 0, exact >= 0)
        nodes = feature, threshold, missing_left, left, right
        return Trees(names, offsets_of(splits), *nodes, leaf_value)

    def totals(self, values: Floats) -> Floats:
        """Return the sum of each case's leaves, given float32 values of shape [feature, case]."""
        cases = values.shape[1]
        padded = np.zeros((len(values), cases + -cases % _BATCH), np.float32)
        padded[:, :cases] = values
        batches = padded.reshape(len(values), -1, _BATCH).transpose(1, 0, 2).copy()
        totals = np.zeros((len(batches), _BATCH))
        nodes = self.feature, self.threshold, self.missing_left, self.left, self.right
        _add_leaves(batches, self.first_split, *nodes, self.leaf_value, totals)
        return totals.ravel()[:cases]


@kernel
def _add_leaves(
    batches: Floats,
    first_split: Ints,
    feature: Ints,
    threshold: Floats,
    missing_left: Bools,
    left: Ints,
    right: Ints,
    leaf_value: Floats,
    totals: Floats,
) -> None:
    """Every case meets every split: that is far quicker than a walk's mispredicted branches."""
    at = np.empty(_BATCH, np.int32)
    for batch in range(len(batches)):
        for tree in range(len(first_split) - 1):
            low, high = first_split[tree], first_split[tree + 1]
            for case in range(_BATCH):
                at[case] = 0
            for split in range(low, high):
                here, row, bar = np.int32(split - low), np.uint32(feature[split]), threshold[split]
                lower, higher = left[split], right[split]
                if missing_left[split]:
                    for case in range(_BATCH):
                        child = higher if batches[batch, row, case] > bar else lower
                        at[case] = child if at[case] == here else at[case]
                else:
                    for case in range(_BATCH):
                        child = lower if batches[batch, row, case] <= bar else higher
                        at[case] = child if at[case] == here else at[case]
            for case in range(_BATCH):
                totals[batch, case] += leaf_value[np.uint64(low + tree + max(~at[case], 0))]
