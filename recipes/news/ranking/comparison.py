"""Every ranker on every set: recall and MAP against N, convergence, and the anchor's words."""

import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from recipes.news.ranking.measures import LIST_SIZES, MAX_RANK, measure_lists
from recipes.news.ranking.presets import FIRST_PHASE, train_rankers, training_record
from recipes.news.ranking.summary import write_summary
from recipes.news.ranking.tasks import RankingSet, RetrievalTask, ranked_words, read_task
from tqdm import tqdm

from onoma.corpus.collection import Pool
from onoma.corpus.storage import load_pool
from onoma.corpus.tables import load_table
from onoma.ranking import load_ranker
from onoma.ranking.documents import DocumentReader
from onoma.ranking.embedding.network import DcbowRanker
from onoma.ranking.ranker import Ranker
from onoma_kws.files import atomic_text
from onoma_kws.runtime.arrays import Bools, best_of

DEFAULT = "combined"
_ANCHOR_WORDS, _EXAMPLES = 15, 4


def run_ranking(
    corpus_dir: Path,
    sets: Mapping[str, RankingSet],
    rankers: Sequence[str],
    out_dir: Path,
    names: Path | None = None,
) -> dict[str, Any]:
    """Write SET.ranked (by the default ranker, else the last), ranking.md and plots."""
    pool, reader = load_pool(corpus_dir), DocumentReader.for_corpus(corpus_dir)
    allowed = ranked_words(pool, reader, names)
    tasks = {name: read_task(files, reader, pool, allowed) for name, files in sets.items()}
    directories = train_rankers(corpus_dir, rankers, out_dir / "rankers")
    written = DEFAULT if DEFAULT in directories else rankers[-1]
    results: dict[str, Any] = {
        "names": int(allowed.sum()),
        "list_sizes": LIST_SIZES,
        "sets": {
            name: {"documents": len(task.documents), "rankers": {}} for name, task in tasks.items()
        },
        "training": {label: training_record(path) for label, path in directories.items()},
        "anchors": {},
    }
    for label, ranker, dated in tqdm(_variants(directories), "ranking", disable=None):
        for name, task in tasks.items():
            lists, scores = _evaluate(ranker, task, dated, pool, allowed)
            results["sets"][name]["rankers"][label] = scores
            if label == written:
                _write_lists(out_dir / f"{name}.ranked", task, lists)
        if (
            isinstance(ranker, DcbowRanker)
            and ranker.network.kind == "d-cbow2"
            and label in directories
        ):
            results["anchors"][label] = _anchor_words(ranker, directories[label], task)
    write_summary(results, out_dir)
    return results


def _variants(directories: Mapping[str, Path]) -> Iterator[tuple[str, Ranker, bool]]:
    for label, directory in directories.items():
        ranker = load_ranker(directory)
        yield label, ranker, True
        if label == DEFAULT:
            yield f"{label}/no-date", ranker, False
        if (directory / FIRST_PHASE).exists():
            yield f"{label}/{FIRST_PHASE}", load_ranker(directory / FIRST_PHASE), True


def _evaluate(
    ranker: Ranker, task: RetrievalTask, dated: bool, pool: Pool, allowed: Bools
) -> tuple[list[list[str]], dict[str, Any]]:
    lists, seconds = [], []
    words = np.array(pool.words, object)
    for document in task.documents:
        counts, start = document.counts, time.process_time()
        priors = ranker.log_priors(counts, document.date if dated else None)
        seconds.append(time.process_time() - start)
        lists.append(words[best_of(priors, MAX_RANK, allowed)].tolist())
    scores: dict[str, Any] = measure_lists(lists, task.targets)
    precisions = np.array(scores.pop("by_document"))
    means = np.random.default_rng(0).choice(precisions, (1000, len(precisions))).mean(axis=1)
    scores["map_95"] = np.quantile(means, [0.025, 0.975]).tolist()
    scores["query_ms"] = 1000 * float(np.median(seconds))
    return lists, scores


def _write_lists(path: Path, task: RetrievalTask, lists: list[list[str]]) -> None:
    with atomic_text(path) as file:
        for document, names in zip(task.documents, lists, strict=True):
            print(document.id, *names, file=file)


def _anchor_words(ranker: DcbowRanker, directory: Path, task: RetrievalTask) -> dict[str, Any]:
    """The terms that the anchor weighs most and least, and its keywords in a few documents."""
    terms = np.array(load_table(directory, "training", "terms")["terms"], object)
    queries = [ranker.query(document.counts) for document in task.documents]
    seen = np.flatnonzero(np.bincount(np.concatenate([query.terms for query in queries])) >= 3)
    order = terms[seen[np.argsort(-ranker.network.salience[seen])]].tolist()
    examples = []
    for index in np.linspace(0, len(queries) - 1, _EXAMPLES, dtype=int):
        weights = ranker.network.weights(queries[index], "anchored")
        best = best_of(weights, 3)
        keywords = dict(zip(terms[queries[index].terms[best]], weights[best].tolist(), strict=True))
        examples.append({"names": sorted(task.targets[index]), "keywords": keywords})
    return {"most": order[:_ANCHOR_WORDS], "least": order[-_ANCHOR_WORDS:], "examples": examples}
