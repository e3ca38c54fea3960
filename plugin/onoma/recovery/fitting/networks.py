"""Training the decision's networks."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from onoma.recovery.decision.decider import Rounds, already_said, first_round, kind_of
from onoma.recovery.decision.network import Network, squashed, standardised
from onoma.recovery.fitting.cases import Cases, label
from onoma.recovery.search.findings import Findings
from onoma_kws.arrays import Floats

_MEMBERS, _UNITS = 4, 12  # networks are averaged, since few cases leave each one unsteady
_STEPS, _BATCH = 1500, 1024
_DECAY = 2e-4
_REFIT_PULL = 30.0  # how firmly a refit is held to its start, in cases


@dataclass(frozen=True)
class Examples:
    evidence: dict[str, Floats]
    right: Floats
    weight: Floats


def fit_rounds(
    cases: Sequence[Cases], kind: str, start: Rounds | None = None, without: Collection[str] = ()
) -> Rounds:
    """Train afresh, leaving out the evidence named in `without`, or refit `start`."""
    cases = [each for each in cases if each.findings.candidates]
    cases = [replace(each, findings=_of_kind(each.findings, kind)) for each in cases]
    first = _fit(examples(cases, placed=True), start and start.first, without)
    cases = [replace(each, findings=first_round(each.findings, {kind: first})) for each in cases]
    return Rounds(first, _fit(examples(cases, placed=False), start and start.second, without))


def _of_kind(findings: Findings, kind: str) -> Findings:
    return findings.take(np.flatnonzero(kind_of(findings)[kind]))


def examples(cases: Sequence[Cases], placed: bool) -> Examples:
    labels = [label(each.findings, each.reference) for each in cases]
    open_question = np.concatenate([~already_said(each.findings) for each in cases])
    evidence = {
        key: np.concatenate([each.findings.evidence[key] for each in cases])[open_question]
        for key in cases[0].findings.evidence
    }
    right = np.concatenate([each.placed if placed else each.said for each in labels])
    weight = np.concatenate(
        [one.weight * other.weight for one, other in zip(cases, labels, strict=True)]
    )
    return Examples(evidence, right[open_question].astype(np.float64), weight[open_question])


def _fit(examples: Examples, start: Network | None, without: Collection[str]) -> Network:
    if start is not None:
        return _refit(examples, start)
    inputs = [
        key for key, column in examples.evidence.items() if key not in without and np.ptp(column)
    ]
    values = squashed(examples.evidence, inputs)
    mean, scale = values.mean(axis=0), values.std(axis=0) + 0.05
    return Network(inputs, mean, scale, **_train(standardised(values, mean, scale), examples))


def _train(values: Floats, examples: Examples) -> Mapping[str, Floats]:
    generator = torch.Generator().manual_seed(0)
    count, width = values.shape
    hidden = torch.randn(_MEMBERS, width, _UNITS, generator=generator) / width**0.5
    output = torch.randn(_MEMBERS, _UNITS, 1, generator=generator) / _UNITS
    hidden_bias, linear = torch.zeros(_MEMBERS, 1, _UNITS), torch.zeros(_MEMBERS, width, 1)
    bias = torch.full((_MEMBERS, 1, 1), -3.0)
    parameters = [each.requires_grad_() for each in (hidden, output, hidden_bias, linear, bias)]
    optimiser = torch.optim.Adam(parameters, 0.02)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, _STEPS)

    # Right cases are few: draw them more often, and weigh them less to match.
    boost = np.where(examples.right > 0, max(0.2 * count / (examples.right.sum() + 1), 1), 1)
    chance = examples.weight * boost
    draws = np.random.default_rng(0).choice(count, (_STEPS, _BATCH), p=chance / chance.sum())
    per_right = chance.sum() / ((examples.weight * examples.right).sum() + 1) / boost
    x, y, weight = (
        torch.tensor(each, dtype=torch.float32) for each in (values, examples.right, per_right)
    )
    for rows in torch.from_numpy(draws):
        batch = x[rows]
        odds = (torch.relu(batch @ hidden + hidden_bias) @ output + batch @ linear + bias)[..., 0]
        loss = torch.nn.functional.binary_cross_entropy_with_logits(
            odds, y[rows].expand_as(odds), weight[rows]
        )
        size = hidden.square().sum() + output.square().sum() + 0.2 * linear.square().sum()
        optimiser.zero_grad()
        (loss * _MEMBERS + _DECAY * size).backward()
        optimiser.step()
        schedule.step()
    with torch.no_grad():
        return {
            "linear": linear.mean(dim=0)[:, 0].numpy(),
            "hidden": hidden.permute(1, 0, 2).reshape(width, -1).numpy(),
            "hidden_bias": hidden_bias.reshape(-1).numpy(),
            "output": output.reshape(-1).numpy() / _MEMBERS,
            "bias": bias.mean().reshape(1).numpy(),
        }


def _refit(examples: Examples, start: Network) -> Network:
    """Add a logistic regression to the network, by Newton's method. Few cases move it little."""
    values = standardised(squashed(examples.evidence, start.inputs), start.mean, start.scale)
    design = np.column_stack([values, np.ones(len(values))])
    pull = np.append(np.full(values.shape[1], _REFIT_PULL), 1.0)
    offset, change = start.log_odds(examples.evidence), np.zeros(design.shape[1])
    for _ in range(30):
        chance = (1 + np.tanh((offset + design @ change) / 2)) / 2
        slope = design.T @ (examples.weight * (examples.right - chance)) - pull * change
        curvature = (design.T * (examples.weight * chance * (1 - chance))) @ design + np.diag(pull)
        step = np.linalg.solve(curvature, slope)
        change += step / max(np.abs(step).max() / 0.5, 1)
    return replace(start, linear=start.linear + change[:-1], bias=start.bias + change[-1])
