"""Mixture weights that depend on the history: a network with one hidden layer, or none."""

from dataclasses import dataclass, replace

import numpy as np

from onoma.focusing.components import Components
from onoma_kws.runtime.arrays import Floats
from onoma_kws.runtime.kernels import kernel

_HIDDEN = 16
_BATCH = 512
_EPOCHS = 12
_RATE = 0.01
_DECAY = 0.02
_GENERAL_PRIOR = 3.0  # the first distribution's logit before any fitting
_CHECKED_SHARE = 0.1


@dataclass(frozen=True, eq=False)
class Gate:
    limits: Floats  # [2, feature]: the range that it was fitted on, to which features are held
    standard: Floats  # [2, feature]: mean and deviation
    hidden: Floats  # [feature + 1, unit], the last row being the bias; may have no units
    output: Floats  # [feature + unit + 1, distribution]

    def weights(self, components: Components) -> Floats:
        """[distribution, query]: each column sums to one over the distributions that are there."""
        return self._forward(self._inputs(components.features), components.probs)[1]

    def mix(self, components: Components) -> Floats:
        return np.einsum("ij,ij->j", self.weights(components), components.probs)

    def _inputs(self, features: Floats) -> Floats:
        """The standardised features, and a row of ones."""
        inputs = np.empty((len(features) + 1, features.shape[1]), np.float32)
        _standardise(np.ascontiguousarray(features), self.limits, self.standard, inputs)
        return inputs

    def _forward(self, inputs: Floats, probs: Floats) -> tuple[Floats, Floats]:
        units, direct = self.hidden.T @ inputs, len(inputs) - 1
        np.maximum(units, 0, out=units)
        weights = np.vstack([self.output[:direct], self.output[-1]]).T @ inputs
        weights += self.output[direct:-1].T @ units
        np.exp(np.clip(weights, -30, 30, out=weights), out=weights)
        weights *= probs >= 0
        weights *= 1 / weights.sum(0)
        return units, weights

    def _gradients(self, inputs: Floats, probs: Floats) -> tuple[Floats, Floats]:
        units, weights = self._forward(inputs, probs)
        shares = weights * probs
        error = (weights - shares / (shares.sum(0) + 1e-37)) / inputs.shape[1]
        unit_error = self.output[len(inputs) - 1 : -1] @ error * (units > 0)
        return inputs @ unit_error.T, np.vstack([inputs[:-1], units, inputs[-1]]) @ error.T


@kernel(fastmath=True)
def _standardise(features: Floats, limits: Floats, standard: Floats, inputs: Floats) -> None:
    for row in range(len(features)):
        low, high, mean = limits[0, row], limits[1, row], standard[0, row]
        scale = np.float32(1) / standard[1, row]
        for query in range(features.shape[1]):
            inputs[row, query] = (min(max(features[row, query], low), high) - mean) * scale
    for query in range(features.shape[1]):
        inputs[-1, query] = 1


def fit_gate(components: Components, linear: bool, seed: int, start: Gate | None = None) -> Gate:
    """Maximise the likelihood of the queries with Adam, from `start` or from a cautious prior.

    The last queries are kept aside, and the gate that does best on them is returned.
    """
    random = np.random.default_rng(seed)
    gate = _prior(components, linear, random) if start is None else _widened(start, components)
    fitted = int(components.probs.shape[1] * (1 - _CHECKED_SHARE))
    if not fitted:
        return gate
    inputs, probs = gate._inputs(components.features).T.copy(), components.probs.T.copy()
    checked = Components(*(rows[:, fitted:] for rows in components))
    best = _likelihood(gate, checked), gate
    parameters = [gate.hidden.copy(), gate.output.copy()]
    means, squares = ([np.zeros_like(each) for each in parameters] for _ in range(2))
    batches, step = fitted // _BATCH + 1, 0
    for _ in range(_EPOCHS):
        gate = replace(gate, hidden=parameters[0], output=parameters[1])
        for rows in np.array_split(random.permutation(fitted), batches):
            rate = _RATE * (1 if start is None else 0.3) * (1 - step / (batches * _EPOCHS))
            step += 1
            gradients = gate._gradients(inputs[rows].T, probs[rows].T.copy())
            for value, gradient, mean, square in zip(
                parameters, gradients, means, squares, strict=True
            ):
                mean += 0.1 * (gradient - mean)
                square += 0.01 * (gradient**2 - square)
                value -= rate * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
                value[:-1] *= 1 - rate * _DECAY
        if (likelihood := _likelihood(gate, checked)) > best[0]:
            best = likelihood, replace(gate, hidden=gate.hidden.copy(), output=gate.output.copy())
    return best[1]


def _likelihood(gate: Gate, components: Components) -> float:
    return float(np.log(gate.mix(components) + 1e-37).mean(dtype=np.float64))


def _prior(components: Components, linear: bool, random: np.random.Generator) -> Gate:
    width, units = len(components.features), 0 if linear else _HIDDEN
    seen = (
        components.features.T if components.features.shape[1] else np.zeros((1, width), np.float32)
    )
    standard = [seen.mean(0, dtype=np.float64), np.maximum(seen.std(0, dtype=np.float64), 0.2)]
    output = np.zeros((width + units + 1, len(components.probs)), np.float32)
    output[-1, 0] = _GENERAL_PRIOR
    return Gate(
        limits=np.stack([seen.min(0), seen.max(0)]),
        standard=np.array(standard, np.float32),
        hidden=random.normal(0, (width + 1) ** -0.5, (width + 1, units)).astype(np.float32),
        output=output,
    )


def _widened(gate: Gate, components: Components) -> Gate:
    seen = np.concatenate([gate.limits, components.features.T])
    return replace(gate, limits=np.stack([seen.min(0), seen.max(0)]))
