"""The fitted numbers of recovery: the confusion model, the classifiers and the weights."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from onoma.recovery.options import Weights
from onoma.recovery.rounds import Rounds
from onoma_kws.search.confusions import ConfusionModel
from onoma_kws.storage.versions import read_versioned, write_versioned

FORMAT_VERSION = 4  # the classifiers of earlier ones read features that are gone
SHIPPED_CLASSIFIER = Path(__file__).with_name("classifier.json")
# Version 1 held every kind of input, though only one was fitted: that which differs from these.
# By kind: the prefix of its confusion tables, the sum of its letter table, and its weights.
_VERSION_1 = {
    "posteriors": ("", 5462, Weights(0.35, 0.5, 0.75)),
    "words": ("lattice_", 29930, Weights(0.3, 0.5, 0.5)),
    "transcript": ("transcript_", 110211, Weights(0.15, 0.5, 0.5)),
}


@dataclass(frozen=True)
class Calibration:
    confusions: ConfusionModel
    rounds: Rounds
    weights: Weights

    @staticmethod
    @cache
    def shipped() -> "Calibration":
        with read_versioned(SHIPPED_CLASSIFIER) as content:
            return Calibration(ConfusionModel.shipped(), Rounds.from_json(content), Weights())

    def save(self, path: Path) -> None:
        content = {
            "weights": asdict(self.weights),
            "confusions": self.confusions.to_json(),
            "classifier": self.rounds.to_json(),
        }
        write_versioned(path, content, FORMAT_VERSION)

    @staticmethod
    def load(path: Path) -> "Calibration":
        """Read what `save` wrote. An earlier version keeps all but its classifier."""
        with read_versioned(path, FORMAT_VERSION) as content:
            if content["format_version"] == 1:
                return _from_version_1(content)
            is_current = content["format_version"] == FORMAT_VERSION
            return Calibration(
                ConfusionModel.from_json(content["confusions"]),
                Rounds.from_json(content["classifier"])
                if is_current
                else Calibration.shipped().rounds,
                _weights(content["weights"]),
            )


def _weights(content: Mapping[str, float]) -> Weights:
    """Before version 4 a hit had a weight too, since rescoring could overrule it."""
    return Weights(**{name: value for name, value in content.items() if name != "hit"})


def _from_version_1(content: Mapping[str, Any]) -> Calibration:
    calibration, tables = Calibration.shipped(), content.get("confusions", {})
    for kind, (prefix, shipped_total, shipped_weights) in _VERSION_1.items():
        weights = _weights(content["weights"].get(kind, asdict(shipped_weights)))
        total = sum(sum(row.values()) for row in tables.get(f"{prefix}letters", {}).values())
        if total not in (0, shipped_total):
            own = {each: tables[prefix + each] for each in ("letters", "phones")}
            calibration = replace(calibration, confusions=ConfusionModel.from_json(own))
        if total not in (0, shipped_total) or weights != shipped_weights:
            calibration = replace(calibration, weights=weights)
    return calibration
