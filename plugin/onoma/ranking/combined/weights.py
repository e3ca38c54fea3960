"""The fitted weights that turn evidence into probabilities."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from onoma_kws.arrays import Floats
from onoma_kws.files import atomic_text

SHIPPED = Path(__file__).with_name("weights.json")


@dataclass(frozen=True)
class Weights:
    screen: Floats  # [BROAD]: chooses the shortlist
    tail: Floats  # [BROAD + 4]: log odds outside it, with the terms of `tail_context`
    hidden: Floats  # [FINE + 1, unit]; the last row is the bias
    output: Floats  # [unit + 1]

    @staticmethod
    def load(path: Path = SHIPPED) -> "Weights":
        fields = json.loads(path.read_text(encoding="utf-8"))
        return Weights(**{name: np.array(value, np.float32) for name, value in fields.items()})

    def save(self, path: Path) -> None:
        fields = {name: value.astype(float).round(5).tolist() for name, value in vars(self).items()}
        with atomic_text(path) as file:
            file.write(json.dumps(fields, separators=(",", ":")) + "\n")

    def log_odds(self, details: Floats) -> Floats:
        units = np.maximum(details @ self.hidden[:-1] + self.hidden[-1], 0)
        return units @ self.output[:-1] + self.output[-1]
