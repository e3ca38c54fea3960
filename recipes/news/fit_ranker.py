"""Refit the weights that the default ranker ships with. No test document is read.

The cases mix what users bring: two languages, articles and headlines, a large corpus and a small
one, with dates and without.
"""

import argparse
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from onoma.corpus.articles import read_articles
from onoma.corpus.options import CorpusOptions
from onoma.corpus.storage import load_pool, save_corpus
from onoma.corpus.tables import load_table
from onoma.corpus.word_ids import encode_articles
from onoma.ranking.combined.features import FeatureIndex
from onoma.ranking.combined.ranker import SHIPPED, SHORTLIST, RankerWeights, tail_context
from onoma.ranking.documents import DocumentReader
from onoma.ranking.neighbours import FrequencyRanker
from onoma.ranking.options import RankerOptions
from onoma.ranking.ranker import TermCounts
from onoma.ranking.training import build_ranker
from onoma.ranking.training_set import TrainingSet
from onoma_kws.arrays import Floats, Ints, highest
from onoma_kws.files import atomic_directory
from onoma_kws.formats.symbols import read_vocabulary
from onoma_kws.threads import one_thread_process

TEXTS = (
    "news-en/recent",
    "news-en/recent-2021",
    "news-en/npr-dev",
    "news-fr/recent",
    "news-fr/dev",
)
_ABSENT_A_CASE = 120  # words drawn from those that a document lacks
_UNITS = 48


@dataclass(frozen=True)
class RankingCase:
    index: FeatureIndex
    query: TermCounts
    words: Ints  # the pool words in the document


@dataclass(frozen=True)
class WeightedRows:
    features: Floats
    present: Floats
    weights: Floats  # how many words each row stands for


def fit_weights(cases: Sequence[RankingCase], seed: int = 0) -> RankerWeights:
    random = np.random.default_rng(seed)
    screen = _logistic(_join(_screen_rows(case, random) for case in cases))[:-1]
    tails, heads = zip(*(_later_rows(case, screen, random) for case in cases), strict=True)
    return RankerWeights(screen, _logistic(_join(tails)), *fit_network(_join(heads), seed))


def _screen_rows(case: RankingCase, random: np.random.Generator) -> WeightedRows:
    broad = case.index.pool_features(case.query).broad
    rough = (broad - broad.mean(axis=1, keepdims=True)).sum(axis=0)
    return _sample(broad.T, np.arange(len(rough)), case, np.exp(rough / 4), random)


def _later_rows(
    case: RankingCase, screen: Floats, random: np.random.Generator
) -> tuple[WeightedRows, WeightedRows]:
    pool = case.index.pool_features(case.query)
    screened = screen @ pool.broad
    interest = np.exp((screened - screened.max()) / 2)
    words = highest(screened, SHORTLIST)
    fine = case.index.fine_features(pool, words)
    others = np.delete(np.arange(len(screened)), words)
    tail = _sample(pool.broad.T[others], others, case, interest[others], random)
    shared = np.tile(tail_context(pool, fine)[:-1], (len(tail.present), 1))
    tail = WeightedRows(np.hstack([tail.features, shared]), tail.present, tail.weights)
    return tail, _sample(fine, words, case, interest[words] ** 1.5, random)


def _sample(
    features: Floats, words: Ints, case: RankingCase, interest: Floats, random: np.random.Generator
) -> WeightedRows:
    """The words that are present, and absent ones by `interest`, weighted to stand for all."""
    present = np.isin(words, case.words)
    chance = np.minimum(_ABSENT_A_CASE * interest / (interest.sum() + 1e-30), 1)
    chance[present] = 1
    kept = random.random(len(words)) < chance
    return WeightedRows(features[kept], present[kept], 1 / chance[kept])


def _join(parts: Iterable[WeightedRows]) -> WeightedRows:
    return WeightedRows(
        *map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True))
    )


def _logistic(rows: WeightedRows) -> Floats:
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(solver="newton-cholesky")
    model.fit(rows.features.astype(np.float64), rows.present, rows.weights)
    return np.append(model.coef_[0], model.intercept_).astype(np.float32)


def fit_network(rows: WeightedRows, seed: int, epochs: int = 12) -> tuple[Floats, Floats]:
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


def cases_of(training, held_out, vocabulary, language, directory):
    if not directory.exists():
        corpus, pool = encode_articles(training, vocabulary, CorpusOptions(language))
        options = RankerOptions()
        with atomic_directory(directory) as partial:
            save_corpus(partial, corpus, pool, vocabulary)
            data = TrainingSet(corpus, pool, vocabulary, options.preprocessing)
            build_ranker(data, options, partial)
    index, reader = FeatureIndex(directory), DocumentReader(language, vocabulary)
    ranker = FrequencyRanker(directory, **load_table(directory, "ranker", "term_ids"))
    ids = {word: index for index, word in enumerate(load_pool(directory).words)}
    for number, document in enumerate(map(reader.from_article, held_out)):
        words = np.array([ids[word] for word in document.new_words if word in ids], int)
        yield RankingCase(
            index, ranker.query(document.counts, document.date if number % 3 else None), words
        )


def all_cases(data, work):
    english, french = data / "news-en", data / "news-fr"
    recent, headlines, npr, recent_fr, dev_fr = (
        list(read_articles([data / f"{name}.jsonl.xz"])) for name in TEXTS
    )
    words, words_fr = (read_vocabulary(each / "vocabulary.txt") for each in (english, french))
    # Stories of headline days: the longer summaries stand in for them.
    stories = [each for each in headlines if len(each.text) > 400][::6]
    held = recent[::20] + stories + headlines[::100]
    held_ids = {each.id for each in held}
    rest = [each for each in recent + headlines if each.id not in held_ids]
    undated = [replace(each, date=None) for each in recent[5000:8000:8]]
    yield from cases_of(rest, held + npr + npr, words, "en", work / "en")
    yield from cases_of(recent_fr, dev_fr, words_fr, "fr", work / "fr")
    yield from cases_of(undated, recent[5001:8000:10], words, "en", work / "small")
    yield from cases_of(recent[15000:17000], recent[17000:17200], words, "en", work / "earlier")


def fit_ranker_weights(data: Path, work: Path, out: Path = SHIPPED) -> dict[str, Any]:
    """Fit the weights and write them to `out`.

    Args:
        data: holds news-en and news-fr.
        work: keeps the trained rankers, for a later call.
        out: by default the file that onoma ships.

    Returns:
        What they were fitted on, for the record.
    """
    with one_thread_process():
        cases = list(all_cases(data, work))
        weights = fit_weights(cases)
    fields = {name: value.astype(float).round(5).tolist() for name, value in vars(weights).items()}
    out.write_text(json.dumps(fields, separators=(",", ":")) + "\n", encoding="utf-8")
    return {"documents": len(cases), "files": [f"{name}.jsonl.xz" for name in TEXTS]}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True, help="keeps the trained rankers")
    fit_ranker_weights(**vars(parser.parse_args()))
