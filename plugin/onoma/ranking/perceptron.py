"""The small networks whose weights ship with the rankers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from onoma_kws.runtime.arrays import Floats


@dataclass(frozen=True)
class Perceptron:
    """One layer of rectified units. Inputs are clipped to the range that it was fitted on."""

    limits: Floats  # [lowest and highest, input]
    hidden: Floats  # [input + 1, unit]; the last row is the bias
    output: Floats  # [unit + 1, output]

    @staticmethod
    def from_json(fields: Mapping[str, Any]) -> "Perceptron":
        return Perceptron(**{name: np.array(value, np.float32) for name, value in fields.items()})

    def __call__(self, inputs: Floats) -> Floats:
        """[row, output] from [row, input]."""
        units = np.minimum(np.maximum(inputs, self.limits[0]), self.limits[1]) @ self.hidden[:-1]
        units += self.hidden[-1]
        return np.maximum(units, 0, out=units) @ self.output[:-1] + self.output[-1]
