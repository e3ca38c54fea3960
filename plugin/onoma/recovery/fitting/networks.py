"""Training the decision's networks."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from onoma.recovery.decision.decider import Rounds, already_said, first_round, kind_of
from onoma.recovery.decision.evidence import EVIDENCE
from onoma.recovery.decision.network import Network, squashed, standardised
from onoma.recovery.fitting.cases import Cases, label
from onoma_kws.arrays import Floats, Ints

_MEMBERS, _UNITS = 4, 12  # networks are averaged, since few cases leave each one unsteady
_BATCH = 1024
_FOLDS = 3
_BOTH_ROUNDS = ("unlisted", "prior", "name_words", "name_letters", "unknown_words")
# Evidence whose direction is known is held to it, which few cases would not ensure.
_FOR = {
    *EVIDENCE["topic"], *EVIDENCE["letters"], *EVIDENCE["phones"], "ctc", "ctc_each",
    "ctc_over_rival", "like_a_word", "in_dictionary", "name_after_left", "right_after_name",
    "word_before", "word_after", "first_round", "elsewhere", "part_elsewhere", "ally", "beside",
}  # fmt: skip
_AGAINST = {
    "rival_log_prob", "rival_after_left", "right_after_rival", "commonest_edge", "rival", "rivals",
    "rival_elsewhere", "rival_unlisted",
}  # fmt: skip
_REFIT_PULL = 30.0  # how firmly a refit is held to its start, in cases


@dataclass(frozen=True)
class Effort:
    """The defaults suit a few hundred right cases. More bear longer training and less decay."""

    steps: int = 500
    decay: float = 6e-3


@dataclass(frozen=True)
class Examples:
    evidence: dict[str, Floats]
    right: Floats
    weight: Floats


def fit_rounds(
    cases: Sequence[Cases], kind: str, without: Collection[str] = (), effort: Effort | None = None
) -> Rounds:
    """Train afresh, leaving out the evidence named in `without`."""
    cases, effort = _of_kind(cases, kind), effort or Effort()
    parts = [_examples(each, placed=True) for each in cases]
    inputs = [key for key in parts[0].evidence if key not in without]
    # The second round must see the first as it does on stories that it was not trained on.
    stories = sorted({each.reference.id for each in cases})
    folds = [stories.index(each.reference.id) % _FOLDS for each in cases]
    second = []
    for fold in range(_FOLDS):
        held = _fit(
            _joined([p for p, f in zip(parts, folds, strict=True) if f != fold]), inputs, effort
        )
        second += [_second(c, kind, held) for c, f in zip(cases, folds, strict=True) if f == fold]
    later = [
        key for key in second[0].evidence if key not in parts[0].evidence or key in _BOTH_ROUNDS
    ]
    later = [key for key in later if key not in without]
    return Rounds(_fit(_joined(parts), inputs, effort), _fit(_joined(second), later, effort))


def refit_rounds(cases: Sequence[Cases], kind: str, start: Rounds) -> Rounds:
    cases = _of_kind(cases, kind)
    first = _refit(_joined([_examples(each, placed=True) for each in cases]), start.first)
    return Rounds(
        first, _refit(_joined([_second(each, kind, first) for each in cases]), start.second)
    )


def _of_kind(cases: Sequence[Cases], kind: str) -> list[Cases]:
    own = (
        replace(each, findings=each.findings.take(np.flatnonzero(kind_of(each.findings)[kind])))
        for each in cases
        if each.findings.candidates
    )
    return [each for each in own if each.findings.candidates]


def _second(cases: Cases, kind: str, first: Network) -> Examples:
    return _examples(
        replace(cases, findings=first_round(cases.findings, {kind: first})), placed=False
    )


def _examples(cases: Cases, placed: bool) -> Examples:
    labels, is_open = label(cases.findings, cases.reference), ~already_said(cases.findings)
    evidence = {key: column[is_open] for key, column in cases.findings.evidence.items()}
    right = (labels.placed if placed else labels.said).astype(np.float64)
    return Examples(evidence, right[is_open], cases.weight * labels.weight[is_open])


def _joined(parts: Sequence[Examples]) -> Examples:
    shared = [key for key in parts[0].evidence if all(key in each.evidence for each in parts)]
    return Examples(
        {key: np.concatenate([each.evidence[key] for each in parts]) for key in shared},
        np.concatenate([each.right for each in parts]),
        np.concatenate([each.weight for each in parts]),
    )


def _fit(examples: Examples, inputs: Sequence[str], effort: Effort) -> Network:
    inputs = [key for key in inputs if np.ptp(examples.evidence[key])]
    values = squashed(examples.evidence, inputs)
    mean, scale = values.mean(axis=0), values.std(axis=0) + 0.05
    direction = np.array([(key in _FOR) - (key in _AGAINST) for key in inputs])
    return Network(
        inputs,
        mean,
        scale,
        **_train(standardised(values, mean, scale), examples, direction, effort),
    )


def _train(
    values: Floats, examples: Examples, direction: Ints, effort: Effort
) -> Mapping[str, Floats]:
    generator = torch.Generator().manual_seed(0)
    count, width = values.shape
    hidden = torch.randn(_MEMBERS, width, _UNITS, generator=generator) / width**0.5
    sign = torch.tensor([1.0, -1.0]).repeat(_UNITS // 2)[:, None]
    output = sign * torch.rand(_MEMBERS, _UNITS, 1, generator=generator) / _UNITS
    way = torch.tensor(direction, dtype=torch.float32)[:, None]
    hidden_bias, linear = torch.zeros(_MEMBERS, 1, _UNITS), torch.zeros(_MEMBERS, width, 1)
    bias = torch.full((_MEMBERS, 1, 1), -3.0)
    parameters = [each.requires_grad_() for each in (hidden, output, hidden_bias, linear, bias)]
    optimiser = torch.optim.Adam(parameters, 0.02)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, effort.steps)

    # Right cases are few: draw them more often, and weigh them less to match.
    boost = np.where(examples.right > 0, max(0.2 * count / (examples.right.sum() + 1), 1), 1)
    chance = examples.weight * boost
    draws = np.random.default_rng(0).choice(count, (effort.steps, _BATCH), p=chance / chance.sum())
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
        (loss * _MEMBERS + effort.decay * size).backward()
        optimiser.step()
        schedule.step()
        with torch.no_grad():
            for weights, wanted in ((output, sign), (linear, way), (hidden, way * sign.T)):
                weights.masked_fill_(weights * wanted < 0, 0)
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
