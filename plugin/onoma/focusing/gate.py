"""Mixture weights that depend on the history: a network with one hidden layer, or none."""

from dataclasses import dataclass, replace

import numpy as np

from onoma.focusing.components import Components
from onoma_kws.arrays import Floats

_HIDDEN = 32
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
        """[query, distribution]: each row sums to one over the distributions that are there."""
        return self._forward(self._inputs(components.features), components.probs)[1]

    def mix(self, components: Components) -> Floats:
        return np.einsum("ij,ij->i", self.weights(components), components.probs)

    def _inputs(self, features: Floats) -> Floats:
        held = np.minimum(np.maximum(features, self.limits[0]), self.limits[1])
        return (held - self.standard[0]) / self.standard[1]

    def _forward(self, inputs: Floats, probs: Floats) -> tuple[Floats, Floats]:
        units = np.maximum(inputs @ self.hidden[:-1] + self.hidden[-1], 0)
        direct = inputs.shape[1]
        logits = inputs @ self.output[:direct] + units @ self.output[direct:-1] + self.output[-1]
        weights = np.exp(np.clip(logits, -30, 30)) * (probs >= 0)
        return units, weights / (weights @ np.ones((weights.shape[1], 1), np.float32))

    def _gradients(self, inputs: Floats, probs: Floats) -> tuple[Floats, Floats]:
        units, weights = self._forward(inputs, probs)
        shares = weights * probs
        error = (weights - shares / (shares.sum(1, keepdims=True) + 1e-37)) / len(inputs)
        unit_error = error @ self.output[inputs.shape[1] : -1].T * (units > 0)
        return (
            np.vstack([inputs.T @ unit_error, unit_error.sum(0)]),
            np.vstack([inputs.T @ error, units.T @ error, error.sum(0)]),
        )


def fit_gate(components: Components, linear: bool, seed: int, start: Gate | None = None) -> Gate:
    """Maximise the likelihood of the queries with Adam, from `start` or from a cautious prior.

    The last rows are kept aside, and the gate that does best on them is returned.
    """
    random = np.random.default_rng(seed)
    gate = _prior(components, linear, random) if start is None else _widened(start, components)
    fitted = int(len(components.probs) * (1 - _CHECKED_SHARE))
    if not fitted:
        return gate
    inputs, checked = (
        gate._inputs(components.features),
        Components(*(rows[fitted:] for rows in components)),
    )
    best = _likelihood(gate, checked), gate
    parameters = [gate.hidden.copy(), gate.output.copy()]
    means, squares = ([np.zeros_like(each) for each in parameters] for _ in range(2))
    batches, step = fitted // _BATCH + 1, 0
    for _ in range(_EPOCHS):
        gate = replace(gate, hidden=parameters[0], output=parameters[1])
        for rows in np.array_split(random.permutation(fitted), batches):
            rate = _RATE * (1 if start is None else 0.3) * (1 - step / (batches * _EPOCHS))
            step += 1
            gradients = gate._gradients(inputs[rows], components.probs[rows])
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
    width, units = components.features.shape[1], 0 if linear else _HIDDEN
    seen = components.features if len(components.features) else np.zeros((1, width), np.float32)
    standard = [seen.mean(0, dtype=np.float64), np.maximum(seen.std(0, dtype=np.float64), 0.2)]
    output = np.zeros((width + units + 1, components.probs.shape[1]), np.float32)
    output[-1, 0] = _GENERAL_PRIOR
    return Gate(
        limits=np.stack([seen.min(0), seen.max(0)]),
        standard=np.array(standard, np.float32),
        hidden=random.normal(0, (width + 1) ** -0.5, (width + 1, units)).astype(np.float32),
        output=output,
    )


def _widened(gate: Gate, components: Components) -> Gate:
    seen = np.concatenate([gate.limits, components.features])
    return replace(gate, limits=np.stack([seen.min(0), seen.max(0)]))
