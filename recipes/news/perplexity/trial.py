"""Fitting a model's weights on dev and measuring it on test."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from onoma.focusing.components import Components, joined
from onoma.focusing.examples import SplitText, pooled, predict
from onoma.focusing.focused import Focused
from onoma.focusing.gate import Gate, fit_gate
from onoma.focusing.model import FocusingModel
from onoma_kws.runtime.arrays import Floats

log = logging.getLogger(__name__)

_RESAMPLINGS = 1000

Row = dict[str, Any]
NamedComponents = dict[str, Components]


class LabelledText(NamedTuple):
    example: SplitText
    category: str


class Predictions(NamedTuple):
    dev: NamedComponents
    test: NamedComponents

    def changed(self, change: Callable[[NamedComponents], NamedComponents]) -> "Predictions":
        return Predictions(change(self.dev), change(self.test))


Method = Callable[[LabelledText], NamedComponents]


def by_model(model: FocusingModel) -> Method:
    return lambda document: predict(model.focus(document.example.history), document.example.future)


@dataclass(frozen=True)
class Trial:
    dev: Sequence[LabelledText]
    test: Sequence[LabelledText]
    seed: int

    def gather(self, method: Method) -> Predictions:
        return Predictions(_gather(method, self.dev), self.on_test(method))

    def on_test(self, method: Method) -> NamedComponents:
        return _gather(method, self.test)

    def fit(self, found: Predictions, linear: bool, start: Gate | None = None) -> Gate:
        return fit_gate(joined(list(found.dev.values())), linear, self.seed, start)

    def row(self, name: str, test: NamedComponents, gate: Gate | None) -> Row:
        """Perplexity, and its change from the general model's with a 95% interval."""
        general = test["general"].probs[0]
        probs = general if gate is None else gate.mix(joined(list(test.values())))
        sizes = np.array(
            [sum(len(words) + 1 for words in each.example.future) for each in self.test]
        )
        losses = np.add.reduceat(_log(general) - _log(probs), np.cumsum(sizes) - sizes)
        draws = np.random.default_rng(self.seed).integers(
            len(sizes), size=(_RESAMPLINGS, len(sizes))
        )
        changes = np.expm1(losses[draws].sum(1) / sizes[draws].sum(1))
        row = {
            "name": name,
            "perplexity": float(np.exp(-_log(probs).mean())),
            "change": float(np.expm1(losses.sum() / sizes.sum())),
            "change_95": np.percentile(changes, [2.5, 97.5]).tolist(),
        }
        log.info("%s: %.1f (%+.1f%%)", name, row["perplexity"], 100 * row["change"])
        return row

    def measure(self, name: str, method: Method) -> Row:
        """A model of the paper's kind, whose weights follow only the counts of the history."""
        found = self.gather(method)
        return self.row(name, found.test, self.fit(found, linear=True))

    def growing(self, name: str, model: FocusingModel, local: bool, steps: int = 4) -> Row:
        """Refocus after each stretch of the second half, with a full or a local search."""

        def method(document: LabelledText) -> NamedComponents:
            history, future = document.example
            cuts = np.linspace(0, len(future), steps + 1).astype(int)
            focused: Focused | None = None
            parts = []
            for start, stop in pairwise(cuts):
                previous = focused if local else None
                focused = model.focus([*history, *future[:start]], previous=previous)
                parts.append(predict(focused, future[start:stop]))
            return pooled(parts)

        return self.row(name, self.on_test(method), model.gate)


def _gather(method: Method, documents: Sequence[LabelledText]) -> NamedComponents:
    return pooled(map(method, tqdm(documents, unit="document", disable=None, leave=False)))


def _log(probs: Floats) -> Floats:
    return np.log(probs.astype(np.float64))
