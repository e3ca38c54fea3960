"""Mixture weights that depend on the history: a network with one hidden layer, or none."""

from dataclasses import dataclass, replace

import numpy as np

from onoma.focusing.components import Components
from onoma.ranking.perceptron import Adam, Perceptron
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
    hidden: Floats  # of a `Perceptron` from the standardised features to each distribution's logit
    output: Floats

    def weights(self, components: Components) -> Floats:
        """[distribution, query]: each column sums to one over the distributions that are there."""
        _, logits = Perceptron(self.hidden, self.output).forward(self._inputs(components.features))
        return _softmax(logits, components.probs)

    def mix(self, components: Components) -> Floats:
        return np.einsum("ij,ij->j", self.weights(components), components.probs)

    def _inputs(self, features: Floats) -> Floats:
        inputs = np.empty(features.shape, np.float32)
        _standardise(np.ascontiguousarray(features), self.limits, self.standard, inputs)
        return inputs


def _softmax(logits: Floats, probs: Floats) -> Floats:
    """Take the softmax of `logits` in place, over the distributions that are not absent."""
    np.exp(np.clip(logits, -30, 30, out=logits), out=logits)
    logits *= probs >= 0
    logits *= 1 / logits.sum(0)
    return logits


@kernel(fastmath=True)
def _standardise(features: Floats, limits: Floats, standard: Floats, inputs: Floats) -> None:
    for row in range(len(features)):
        low, high, mean = limits[0, row], limits[1, row], standard[0, row]
        scale = np.float32(1) / standard[1, row]
        for query in range(features.shape[1]):
            inputs[row, query] = (min(max(features[row, query], low), high) - mean) * scale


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
    network = Perceptron(gate.hidden.copy(), gate.output.copy())
    optimisers, batches = (Adam(network.hidden), Adam(network.output)), fitted // _BATCH + 1
    rates = np.linspace(_RATE * (1 if start is None else 0.3), 0, _EPOCHS * batches, endpoint=False)
    for own_rates in rates.reshape(_EPOCHS, batches).tolist():
        order = np.array_split(random.permutation(fitted), batches)
        for rate, rows in zip(own_rates, order, strict=True):
            batch, shares = inputs[rows].T, probs[rows].T.copy()
            units, logits = network.forward(batch)
            weights = _softmax(logits, shares)
            shares *= weights
            errors = (weights - shares / (shares.sum(0) + 1e-37)) / len(rows)
            gradients = network.gradients(batch, units, errors)
            for optimiser, gradient in zip(optimisers, gradients, strict=True):
                optimiser.step(gradient, rate)
                optimiser.values[:-1] *= 1 - rate * _DECAY
        gate = replace(gate, hidden=network.hidden.copy(), output=network.output.copy())
        if (likelihood := _likelihood(gate, checked)) > best[0]:
            best = likelihood, gate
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
