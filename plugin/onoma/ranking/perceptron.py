"""The small network of the rankers and of the language model's gate, and its optimiser."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from onoma_kws.runtime.arrays import Floats


@dataclass(frozen=True, eq=False)
class Perceptron:
    """One hidden layer of rectified units, which may be empty. A last row of weights is a bias."""

    hidden: Floats  # [input + 1, unit]
    output: Floats  # [unit + 1, output], after a row for each input if those feed it directly
    limits: Floats | None = None  # [2, input]: the range that it was fitted on, which clips them

    @staticmethod
    def from_json(fields: Mapping[str, Any]) -> "Perceptron":
        return Perceptron(**{name: np.array(value, np.float32) for name, value in fields.items()})

    def __call__(self, inputs: Floats) -> Floats:
        """Return [row, output] for [row, input]."""
        if self.limits is not None:
            inputs = np.minimum(np.maximum(inputs, self.limits[0]), self.limits[1])
        return self.forward(inputs.T)[1].T

    def forward(self, inputs: Floats) -> tuple[Floats, Floats]:
        """Return the units [unit, row] and outputs [output, row] for [input, row], unclipped."""
        units = self.hidden[:-1].T @ inputs
        units += self.hidden[-1, :, None]
        np.maximum(units, 0, out=units)
        direct = len(self.output) - len(units) - 1
        outputs = self.output[direct:-1].T @ units
        outputs += self.output[-1, :, None]
        if direct:
            outputs += self.output[:direct].T @ inputs
        return units, outputs

    def gradients(self, inputs: Floats, units: Floats, errors: Floats) -> tuple[Floats, Floats]:
        """Return the gradients of `hidden` and `output`, given those of `forward`'s outputs."""
        direct, ones = len(self.output) - len(units) - 1, np.ones_like(errors[:1])
        unit_errors = self.output[direct:-1] @ errors * (units > 0)
        feeding = np.vstack([inputs[:direct], units, ones])
        return np.vstack([inputs, ones]) @ unit_errors.T, feeding @ errors.T


class Adam:
    """Trains one array in place."""

    def __init__(self, values: Floats) -> None:
        self.values, self._steps = values, 0
        self._mean, self._square = np.zeros_like(values), np.zeros_like(values)

    def step(self, gradient: Floats, rate: float) -> None:
        self._steps += 1
        self._mean += 0.1 * (gradient - self._mean)
        self._square += 0.01 * (gradient**2 - self._square)
        spread = np.sqrt(self._square / (1 - 0.99**self._steps)) + 1e-8
        self.values -= rate / (1 - 0.9**self._steps) * self._mean / spread
