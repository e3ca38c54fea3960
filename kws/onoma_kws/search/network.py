"""A small feed-forward network. It forms the weighted sums of scores that trees cannot."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np

from onoma_kws.runtime.arrays import Bools, Floats

_WIDTHS = (96, 48)  # of the hidden layers
_CLIPPED = 0.005  # of the training values, at each end
_BATCH, _PROBED = 512, 128  # cases of a step; and those on which the directions are checked
_LEARNING_RATE, _WEIGHT_DECAY = 4e-3, 0.7
_NOISE = 0.2  # standard deviations, added to each value in training
_WRONG_WAY = 0.05  # the loss for each nat that the log odds fall where they should rise
_AT_ONCE = 4096  # cases that are predicted together
_DECIMALS = 4


@dataclass(frozen=True)
class Network:
    feature_names: list[str]
    # [4, feature] the lowest and highest value that is told apart, the mean and the deviation
    statistics: Floats
    layers: Sequence[Floats]  # each [inputs + 1, outputs], with the biases last

    @staticmethod
    def fit(
        directions: Mapping[str, int],
        values: Floats,
        labels: Bools,
        weights: Floats,
        steps: int,
        seed: int,
    ) -> "Network":
        """Train with torch, on one thread.

        Args:
            directions: by feature, 1 if more of it should never lower the odds, or -1, or 0.
            values: shape [feature, case], with NaN for what is missing.
        """
        import torch

        untrained = Network(list(directions), np.stack(list(map(_statistics, values)), 1), [])
        inputs, size = torch.from_numpy(untrained._inputs(values)), len(values)
        targets, signs = torch.from_numpy(labels).float(), torch.tensor([*directions.values()])
        draw = torch.Generator().manual_seed(seed)
        layers = [
            (torch.randn(wide + 1, narrow, generator=draw) / (3 * wide) ** 0.5).requires_grad_()
            for wide, narrow in pairwise((2 * size, *_WIDTHS, 1))
        ]
        optimiser = torch.optim.AdamW(layers, weight_decay=_WEIGHT_DECAY)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _LEARNING_RATE, steps)
        noise = _NOISE * torch.randn(16 * _BATCH, size, generator=draw)
        random = np.random.default_rng(seed)
        for rows in random.choice(len(labels), (steps, _BATCH), p=weights / weights.sum()):
            batch, start = inputs[rows], random.integers(15 * _BATCH)
            batch[:, :size] += noise[start : start + _BATCH] * (1 - batch[:, size:])
            better = batch[:_PROBED].clone()  # in one feature each
            probe = torch.arange(_PROBED), torch.from_numpy(random.integers(size, size=_PROBED))
            better[probe] += signs[probe[1]] * (1 - better[probe[0], size + probe[1]])
            odds, raised = _forward(layers, torch.cat([batch, better])).split(_BATCH)
            loss = torch.nn.functional.binary_cross_entropy_with_logits(odds, targets[rows])
            loss += _WRONG_WAY * torch.relu(odds[:_PROBED] - raised).mean()
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            schedule.step()
        trained = replace(untrained, layers=[each.detach().numpy() for each in layers])
        return Network.from_json(trained.to_json())  # so that it predicts as it will once stored

    @property
    def means(self) -> dict[str, float]:
        """Of each feature, in training."""
        return dict(zip(self.feature_names, self.statistics[2].tolist(), strict=True))

    def totals(self, values: Floats) -> Floats:
        """Return each case's log odds, given float32 values of shape [feature, case]."""
        parts = np.split(values, range(_AT_ONCE, values.shape[1], _AT_ONCE), axis=1)
        return np.concatenate([_forward(self.layers, self._inputs(each)) for each in parts])

    def _inputs(self, values: Floats) -> Floats:
        """[case, 2 * feature] the standardised values, and then 1 for each that is missing."""
        low, high, mean, deviation = self.statistics[:, :, None]
        is_missing = np.isnan(values)
        standard = np.where(is_missing, 0, (values.clip(low, high) - mean) / deviation)
        return np.concatenate([standard, is_missing], dtype=np.float32).T.copy()

    def to_json(self) -> dict[str, Any]:
        statistics, *layers = (
            each.astype(np.float64).round(_DECIMALS).tolist()
            for each in (self.statistics, *self.layers)
        )
        return {"features": self.feature_names, "statistics": statistics, "layers": layers}

    @staticmethod
    def from_json(content: Mapping[str, Any]) -> "Network":
        """Raises ValueError if its parts do not fit together."""
        names, statistics = content["features"], np.array(content["statistics"], np.float32)
        network = Network(names, statistics, [np.array(e, np.float32) for e in content["layers"]])
        if not np.isfinite(network.totals(np.zeros((len(names), 1), np.float32))).all():
            raise ValueError("the classifier's network is damaged")
        return network


def _statistics(values: Floats) -> Floats:
    known = values[np.isfinite(values)] if np.isfinite(values).any() else np.zeros(1)
    low, high = np.quantile(known, [_CLIPPED, 1 - _CLIPPED])
    known = known.clip(low, high)
    return np.array([low, high, known.mean(), known.std() + 1e-3], np.float32)


def _forward(layers: Sequence[Any], values: Any) -> Any:
    """For NumPy's arrays and torch's tensors alike."""
    for number, layer in enumerate(layers):
        values = (values.clip(0) if number else values) @ layer[:-1] + layer[-1]
    return values[:, 0]
