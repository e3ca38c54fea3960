"""Fitting the combination's weights on documents that its rankers were not trained on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from onoma.ranking.combined.evidence import Witness
from onoma.ranking.combined.ranker import SHORTLIST, tail_context
from onoma.ranking.combined.weights import Weights
from onoma.ranking.ranker import Query, highest
from onoma_kws.arrays import Floats, Ints

_ABSENT_A_CASE = 120  # words drawn from those that a document lacks
_UNITS = 48


@dataclass(frozen=True)
class Case:
    witness: Witness
    query: Query
    words: Ints  # the pool words in the document


@dataclass(frozen=True)
class Rows:
    features: Floats
    present: Floats
    weights: Floats  # how many words each row stands for


def fit_weights(cases: Sequence[Case], seed: int = 0) -> Weights:
    random = np.random.default_rng(seed)
    screen = _logistic(_join(_screen_rows(case, random) for case in cases))[:-1]
    tails, heads = zip(*(_later_rows(case, screen, random) for case in cases), strict=True)
    return Weights(screen, _logistic(_join(tails)), *fit_network(_join(heads), seed))


def _screen_rows(case: Case, random: np.random.Generator) -> Rows:
    broad = case.witness.gather(case.query).broad
    rough = (broad - broad.mean(axis=1, keepdims=True)).sum(axis=0)
    return _sample(broad.T, np.arange(len(rough)), case, np.exp(rough / 4), random)


def _later_rows(case: Case, screen: Floats, random: np.random.Generator) -> tuple[Rows, Rows]:
    evidence = case.witness.gather(case.query)
    screened = screen @ evidence.broad
    interest = np.exp((screened - screened.max()) / 2)
    words = highest(screened, SHORTLIST)
    details = case.witness.details(evidence, words)
    others = np.delete(np.arange(len(screened)), words)
    tail = _sample(evidence.broad.T[others], others, case, interest[others], random)
    shared = np.tile(tail_context(evidence, details)[:-1], (len(tail.present), 1))
    tail = Rows(np.hstack([tail.features, shared]), tail.present, tail.weights)
    return tail, _sample(details, words, case, interest[words] ** 1.5, random)


def _sample(
    features: Floats, words: Ints, case: Case, interest: Floats, random: np.random.Generator
) -> Rows:
    """The words that are present, and absent ones by `interest`, weighted to stand for all."""
    present = np.isin(words, case.words)
    chance = np.minimum(_ABSENT_A_CASE * interest / (interest.sum() + 1e-30), 1)
    chance[present] = 1
    kept = random.random(len(words)) < chance
    return Rows(features[kept], present[kept], 1 / chance[kept])


def _join(parts: Iterable[Rows]) -> Rows:
    return Rows(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))


def _logistic(rows: Rows) -> Floats:
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(solver="newton-cholesky")
    model.fit(rows.features.astype(np.float64), rows.present, rows.weights)
    return np.append(model.coef_[0], model.intercept_).astype(np.float32)


def fit_network(rows: Rows, seed: int, epochs: int = 12) -> tuple[Floats, Floats]:
    import torch

    torch.manual_seed(seed)
    mean, spread = rows.features.mean(axis=0), rows.features.std(axis=0) + 1e-6
    inputs, present, weights = (
        torch.tensor(each, dtype=torch.float32)
        for each in ((rows.features - mean) / spread, rows.present, rows.weights)
    )
    first, last = torch.nn.Linear(len(mean), _UNITS), torch.nn.Linear(_UNITS, 1)
    torch.nn.init.constant_(last.bias, -5)
    network = torch.nn.Sequential(first, torch.nn.ReLU(), last, torch.nn.Flatten(0))
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    batches = [part for _ in range(epochs) for part in torch.randperm(len(inputs)).split(2048)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.01, total_steps=len(batches))
    for part in batches:
        optimiser.zero_grad()
        loss = torch.nn.functional.binary_cross_entropy_with_logits
        loss(network(inputs[part]), present[part], weights[part]).backward()
        optimiser.step()
        schedule.step()
    slopes, bias, output, offset = (each.detach().numpy() for each in network.parameters())
    hidden = np.vstack([slopes.T / spread[:, None], bias - slopes @ (mean / spread)])
    return hidden, np.append(output, offset)
