"""A small network from named evidence to log odds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from onoma_kws.arrays import Floats

_KNEE = 4.0  # beyond which a log score counts for less and less
_REACH = 5.0  # standard deviations: odder evidence than was seen in training counts no more


def squashed(evidence: Mapping[str, Floats], inputs: Sequence[str]) -> Floats:
    return _KNEE * np.arcsinh(np.stack([evidence[name] for name in inputs], axis=1) / _KNEE)


def standardised(values: Floats, mean: Floats, scale: Floats) -> Floats:
    return np.clip((values - mean) / scale, -_REACH, _REACH)


@dataclass(frozen=True)
class Network:
    """Logistic regression, plus one hidden layer for what evidence means in combination."""

    inputs: Sequence[str]
    mean: Floats  # [input]
    scale: Floats
    linear: Floats
    hidden: Floats  # [input, unit]
    hidden_bias: Floats  # [unit]
    output: Floats
    bias: Floats  # [1]

    def log_odds(self, evidence: Mapping[str, Floats]) -> Floats:
        values = standardised(squashed(evidence, self.inputs), self.mean, self.scale)
        units = np.maximum(values @ self.hidden + self.hidden_bias, 0)
        return values @ self.linear + units @ self.output + self.bias

    def average_evidence(self) -> dict[str, float]:
        return dict(zip(self.inputs, (_KNEE * np.sinh(self.mean / _KNEE)).tolist(), strict=True))

    def to_json(self) -> dict[str, Any]:
        arrays = {key: value for key, value in vars(self).items() if key != "inputs"}
        rounded = {
            key: np.round(value.astype(np.float64), 4).tolist() for key, value in arrays.items()
        }
        return {"inputs": list(self.inputs), **rounded}

    @staticmethod
    def from_json(row: Mapping[str, Any]) -> "Network":
        arrays = {key: np.array(value, np.float64) for key, value in row.items() if key != "inputs"}
        network = Network(list(row["inputs"]), **arrays)
        network.log_odds(dict.fromkeys(network.inputs, np.zeros(1)))  # raises if shapes disagree
        return network
