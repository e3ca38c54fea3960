"""Refit the weights that ship with the rankers: D-CBOW2+'s lexical part, and then `combined`."""

import argparse
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from recipes.news.ranking.cases import TEXTS, HeldOutSet, RankingCase, held_out_sets, training_set
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from onoma.ranking.combined.features import FeatureIndex
from onoma.ranking.combined.ranker import SHORTLIST, RankerWeights, tail_context
from onoma.ranking.embedding.network import Dcbow
from onoma.ranking.lexical.matches import TRAITS
from onoma.ranking.lexical.part import SHIPPED, LexicalWeights, lexical_context
from onoma.ranking.lexical.profiles import NameProfiles
from onoma.ranking.perceptron import Perceptron
from onoma.ranking.ranker_options import RankerOptions
from onoma.ranking.training import save_ranker
from onoma_kws.runtime.arrays import Bools, Floats, Ints, runs
from onoma_kws.threads import one_thread_process

_ENTRY_UNITS, _BIAS_UNITS, _HEAD_UNITS = 24, 24, 64
_ORDINARY_WORD = 0.3  # what a new word that is not a name counts for in the softmax
_CASES_A_BATCH, _ROWS_A_BATCH = 16, 1024


@dataclass(frozen=True)
class WeightedRows:
    features: Floats
    present: Bools
    weights: Floats  # how many words each row stands for


@dataclass(frozen=True)
class SoftmaxCase:
    """A sample of the pool for one document."""

    words: WeightedRows  # their features are the traits
    dense: Floats  # [word] logits
    entries: Floats  # [entry, feature] of the terms that a word's profile and the document share
    context: Floats  # [entry, half]
    row: Ints  # [entry] among `words`


class TrainedPerceptron(torch.nn.Sequential):
    """A `Perceptron` in torch, on inputs standardised as `sample` is."""

    def __init__(self, sample: Floats, units: int, outputs: int, bias: float) -> None:
        first, last = torch.nn.Linear(sample.shape[1], units), torch.nn.Linear(units, outputs)
        last.weight.data *= 0.1
        last.bias.data.fill_(bias)
        super().__init__(first, torch.nn.ReLU(), last)
        self._mean, self._spread = sample.mean(axis=0), sample.std(axis=0) + 1e-3
        self._limits = np.stack([sample.min(axis=0), sample.max(axis=0)])

    def standard(self, inputs: Floats) -> torch.Tensor:
        return torch.tensor((inputs - self._mean) / self._spread, dtype=torch.float32)

    def exported(self) -> Perceptron:
        slopes, bias, output, offset = (each.detach().numpy() for each in self.parameters())
        slopes = slopes / self._spread
        hidden = np.vstack([slopes.T, bias - slopes @ self._mean])
        return Perceptron(hidden, np.vstack([output.T, offset]), self._limits)


def fit_lexical(cases: Sequence[SoftmaxCase], epochs: int = 6) -> LexicalWeights:
    """Minimise the cross-entropy of a softmax over the pool, estimated from each case's sample."""
    entry = TrainedPerceptron(np.vstack([x.entries for x in cases[::4]]), _ENTRY_UNITS, 2, 0.03)
    bias = TrainedPerceptron(np.vstack([x.words.features for x in cases]), _BIAS_UNITS, 1, 0.0)
    dense = torch.zeros((), requires_grad=True)

    def loss(batch: torch.Tensor) -> torch.Tensor:
        own = [cases[index] for index in batch]
        words, sizes = _join(each.words for each in own), [len(each.dense) for each in own]
        rows = [each.row + first for each, first in zip(own, np.cumsum([0, *sizes]), strict=False)]
        weights = entry(entry.standard(np.vstack([each.entries for each in own])))
        products = (weights * _tensor([each.context for each in own])).sum(1)
        logits = bias(bias.standard(words.features))[:, 0] + dense * _tensor([x.dense for x in own])
        logits = logits.index_add(0, _tensor(rows), products)
        case = torch.arange(len(own)).repeat_interleave(torch.tensor(sizes))
        capitalised = words.features[:, TRAITS.index("capitalised")]
        present = torch.tensor(words.present * np.maximum(capitalised, _ORDINARY_WORD)).double()
        masses = logits.double().exp() * torch.tensor(words.weights)
        totals, counts = (
            present.new_zeros(len(own)).index_add(0, case, x) for x in (masses, present)
        )
        # As in training the dense part, a document with many names counts for their square root.
        return (present * (totals.log()[case] - logits) * counts.rsqrt()[case]).sum()

    parameters = [*entry.parameters(), *bias.parameters(), dense]
    _minimise(loss, parameters, len(cases), _CASES_A_BATCH, epochs, 0.02)
    return LexicalWeights(entry.exported(), bias.exported(), dense.item())


def softmax_cases(
    profiles: NameProfiles, held: HeldOutSet, random: np.random.Generator
) -> Iterator[SoftmaxCase]:
    network, data = Dcbow.load(held.directory), profiles.data
    shape = (len(data.idf), len(data.pool.words))
    # A rough ranker, to draw the words that are hard to tell from the right ones.
    telling = profiles.counts.sum(axis=1) / (data.term_articles[profiles.term] + 20)
    rough = sparse.csr_matrix((np.sqrt(telling), profiles.word, profiles.offsets), shape)
    for case in (each for each in held.cases if len(each.words)):
        terms = case.query.terms
        scores = rough[terms].sum(axis=0).A1 + 0.3 * profiles.traits[:, 0]
        words, present, weights = _sample(np.argsort(-scores), case, 10, random)
        sizes = np.diff(profiles.offsets)[terms]
        entries, _ = runs(profiles.offsets[terms], sizes)
        row = np.full(shape[1], -1)
        row[words] = np.arange(len(words))
        kept = np.flatnonzero(row[profiles.word[entries]] >= 0)
        context = lexical_context(case.query, data.idf, network.salience)
        yield SoftmaxCase(
            WeightedRows(profiles.traits[words], present, weights),
            network.pool_logits(case.query, words)[0],
            profiles.entry_features(entries[kept]),
            context[np.repeat(np.arange(len(terms)), sizes)[kept]],
            row[profiles.word[entries[kept]]],
        )


def fit_combined(sets: Sequence[HeldOutSet], random: np.random.Generator) -> RankerWeights:
    indexes = [FeatureIndex(each.directory) for each in sets]
    cases = [(index, x) for index, held in zip(indexes, sets, strict=True) for x in held.cases]
    screen = _logistic(_join(screen_rows(*each, random) for each in cases[::4]))[:-1]
    tails, heads = zip(*(later_rows(*each, screen, random) for each in cases), strict=True)
    return RankerWeights(screen, _logistic(_join(tails)), fit_head(_join(heads)))


def screen_rows(
    index: FeatureIndex, case: RankingCase, random: np.random.Generator
) -> WeightedRows:
    broad = index.pool_features(case.query).broad
    words, *labels = _sample(np.argsort(-broad[0]), case, 20, random)
    return WeightedRows(broad.T[words], *labels)


def later_rows(
    index: FeatureIndex, case: RankingCase, screen: Floats, random: np.random.Generator
) -> tuple[WeightedRows, WeightedRows]:
    """A sample of the words outside the shortlist, and one of those in it."""
    pool = index.pool_features(case.query)
    screened = screen @ pool.broad
    order = np.argsort(-screened)
    shortlist, others = order[:SHORTLIST], order[SHORTLIST:]
    words, *labels = _sample(others, case, 4, random)
    shared = np.tile(tail_context(pool, screened[shortlist])[:-1], (len(words), 1))
    tail = WeightedRows(np.hstack([pool.broad.T[words], shared]), *labels)
    words, *labels = _sample(shortlist, case, 20, random)
    rows = np.flatnonzero(np.isin(shortlist, words))
    return tail, WeightedRows(index.fine_features(pool, shortlist)[rows], *labels)


def fit_head(rows: WeightedRows, epochs: int = 12) -> Perceptron:
    head = TrainedPerceptron(rows.features, _HEAD_UNITS, 1, -5.0)
    inputs = head.standard(rows.features)
    present, weights = (torch.tensor(each).float() for each in (rows.present, rows.weights))

    def loss(batch: torch.Tensor) -> torch.Tensor:
        entropy = torch.nn.functional.binary_cross_entropy_with_logits
        return entropy(head(inputs[batch])[:, 0], present[batch], weights[batch])

    _minimise(loss, list(head.parameters()), len(inputs), _ROWS_A_BATCH, epochs, 0.1)
    return head.exported()


def _sample(
    order: Ints, case: RankingCase, sure: int, random: np.random.Generator
) -> tuple[Ints, Bools, Floats]:
    """The words that are present, and each other one with a chance of `sure` over its rank.

    Returns:
        The words, in order; which are present; and how many words each stands for.
    """
    present = np.isin(order, case.words, kind="table")
    chance = np.minimum(sure / np.arange(1, len(order) + 1, dtype=np.float32), 1)
    chance[present] = 1
    kept = np.flatnonzero(random.random(len(order), np.float32) < chance)
    return order[kept], present[kept], 1 / chance[kept]


def _join(parts: Iterable[WeightedRows]) -> WeightedRows:
    return WeightedRows(
        *map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True))
    )


def _tensor(parts: Sequence[Floats | Ints]) -> torch.Tensor:
    return torch.from_numpy(np.concatenate(parts))


def _logistic(rows: WeightedRows) -> Floats:
    model = LogisticRegression(solver="newton-cholesky")
    model.fit(rows.features.astype(np.float64), rows.present, rows.weights.astype(np.float64))
    return np.append(model.coef_[0], model.intercept_).astype(np.float32)


def _minimise(
    loss: Callable[[torch.Tensor], torch.Tensor],
    parameters: list[torch.Tensor],
    examples: int,
    batch_size: int,
    epochs: int,
    decay: float,
) -> None:
    optimiser = torch.optim.AdamW(parameters, weight_decay=decay)
    batches = [part for _ in range(epochs) for part in torch.randperm(examples).split(batch_size)]
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.015, total_steps=len(batches))
    for batch in batches:
        optimiser.zero_grad()
        loss(batch).backward()
        optimiser.step()
        schedule.step()


def fit_ranker_weights(data: Path, work: Path, out: Path = SHIPPED) -> dict[str, Any]:
    """Fit the weights and write them to `out`.

    Args:
        data: holds news-en and news-fr.
        work: keeps the trained corpora, for a later call.
        out: by default the file that onoma ships.

    Returns:
        What they were fitted on, for the record.
    """
    with one_thread_process():
        sets, random = list(held_out_sets(data, work)), np.random.default_rng(0)
        torch.manual_seed(0)
        profiles = {
            x.directory: NameProfiles.from_training_set(training_set(x.directory)) for x in sets
        }
        lexical = fit_lexical(
            [case for x in sets for case in softmax_cases(profiles[x.directory], x, random)]
        )
        for directory, own in profiles.items():
            save_ranker(own.data, RankerOptions(), None, directory, lexical)
        combined = fit_combined(sets, random)
    write_weights(out, lexical, combined)
    documents = sum(len(each.cases) for each in sets)
    return {"documents": documents, "files": [f"{name}.jsonl.xz" for name in TEXTS]}


def write_weights(path: Path, lexical: LexicalWeights, combined: RankerWeights) -> None:
    fields = {"lexical": asdict(lexical), "combined": asdict(combined)}
    text = json.dumps(
        fields, separators=(",", ":"), default=lambda array: array.astype(float).round(5).tolist()
    )
    path.write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True, help="keeps the trained corpora")
    fit_ranker_weights(**vars(parser.parse_args()))
