"""Training a D-CBOW network in two phases, each with early stopping."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from onoma.corpus.tfidf import unit
from onoma.ranking.embedding.centroids import centroids, fill_names
from onoma.ranking.embedding.minibatches import Minibatches
from onoma.ranking.embedding.network import HALVES, SCALE, Dcbow
from onoma.ranking.embedding.trainer import DcbowTrainer
from onoma.ranking.embedding.word_vectors import centred, lsa, skip_gram
from onoma.ranking.ranker import TermCounts
from onoma.ranking.ranker_options import RankerOptions
from onoma.ranking.training_set import TrainingSet
from onoma_kws.runtime.arrays import Floats, Ints

logger = logging.getLogger(__name__)

MAX_RANK = 1024  # the names that MAP counts


@dataclass(frozen=True)
class Epoch:
    """Scores on the held-out articles."""

    phase: int
    error: float  # the share of articles whose first name is wrong
    map: float
    attended_words: float  # the median perplexity of the weights in the last half of the context


def train_phases(
    data: TrainingSet, options: RankerOptions, kind: str, history: list[Epoch] | None = None
) -> Iterator[Dcbow]:
    """Yield the best network of each phase, and add each epoch to `history`."""
    settings = options.network
    examples = Minibatches(data, settings.form == "tuned", options.seed)
    best = _start(data, options, kind, examples), np.zeros(options.dimensions, np.float32)
    best_map = -1.0
    for phase, epochs in enumerate((settings.first_epochs, settings.second_epochs), 1):
        trainer, waited = DcbowTrainer(*best, settings.stable), 0
        for number in range(1, epochs + 1 if examples.steps else 0):
            title = f"{kind}, phase {phase}, epoch {number}"
            for batch in tqdm(examples.epoch(), title, examples.steps, leave=False, disable=None):
                trainer.step(batch, train_words=phase == 2)
            state = trainer.snapshot()
            if not len(examples.validation):
                best = state
                continue
            epoch = _validate(state[0], data, examples, phase)
            logger.info("%s: held-out MAP %.3f, error %.3f", title, epoch.map, epoch.error)
            if history is not None:
                history.append(epoch)
            if epoch.map > best_map:
                best, best_map, waited = state, epoch.map, 0
            elif (waited := waited + 1) >= settings.patience:
                break
        yield fill_names(best[0], data, examples.name_articles == 0)


def _start(data: TrainingSet, options: RankerOptions, kind: str, examples: Minibatches) -> Dcbow:
    tuned, names = options.network.form == "tuned", len(data.targets)
    vectors = _word_vectors(data, options, examples)
    if tuned:
        name_vectors, bias = centroids(data, vectors, kind, data.targets, examples.training)
    else:
        name_vectors = np.zeros((names, len(HALVES[kind]) * options.dimensions), np.float32)
        bias = np.log(np.maximum(examples.name_articles, 1)).astype(np.float32)
    salience = np.zeros(len(vectors), np.float32)
    return Dcbow(kind, tuned, vectors, salience, data.targets, name_vectors, bias)


def _word_vectors(data: TrainingSet, options: RankerOptions, examples: Minibatches) -> Floats:
    if not examples.steps:
        return np.zeros((len(data.idf), options.dimensions), np.float32)
    if options.network.start == "lsa":
        vectors = lsa(data, options)
    else:
        vectors = centred(skip_gram(data, options), data)[: len(data.idf)]
    if options.network.form == "tuned":
        return (unit(vectors) if options.network.start != "lsa" else vectors) * data.idf[:, None]
    # Shifting and scaling all vectors alike leaves the model as it is, and suits the step sizes.
    counts = data.counts[examples.training]
    lengths = np.linalg.norm(counts @ vectors, axis=1) / counts.sum(axis=1).A1
    return vectors / np.float32(np.median(lengths) + 1e-12)


def _validate(network: Dcbow, data: TrainingSet, examples: Minibatches, phase: int) -> Epoch:
    queries = [TermCounts(row.indices, row.data) for row in data.counts[examples.validation]]
    contexts = np.array([network.context(query) for query in queries])
    logits = SCALE * contexts @ network.name_vectors.T + network.bias
    logits[~np.isfinite(logits)] = 0  # a diverged network ranks nothing
    named = examples.mentions[examples.validation]
    ranks = [ranks_of(scores, row.indices) for scores, row in zip(logits, named, strict=True)]
    weights = [network.weights(query, HALVES[network.kind][-1]) for query in queries]
    return Epoch(
        phase=phase,
        error=float(np.mean([each[0] > 1 for each in ranks])),
        map=float(np.mean([average_precision(each, len(each)) for each in ranks])),
        attended_words=float(np.median([np.exp(-w @ np.log(w + 1e-30)) for w in weights])),
    )


def ranks_of(scores: Floats, wanted: Ints) -> Ints:
    """The ranks of some entries, from 1 and ascending. A tie counts against them."""
    own = np.sort(scores[wanted])[::-1]
    others = np.delete(scores, wanted)
    others = np.sort(others[others >= own[-1]])
    return len(others) - np.searchsorted(others, own) + np.arange(1, len(own) + 1)


def average_precision(ranks: Ints, wanted: int, size: int = MAX_RANK) -> float:
    """`ranks` ascend; a wanted name that is not among the first `size` adds nothing."""
    found = ranks[ranks <= size]
    return float((np.arange(1, len(found) + 1) / found).sum() / wanted)
