"""A year of daily updates: the model's size, their time, and its accuracy beside a new model's.

Every second article of 2019 is added on its day. The others test the model, over the fortnight
before each check and the week after it. Run it as `python -m recipes.news.year`.
"""

import datetime
import time
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
from recipes.news.ranking.measures import measure_lists
from tabulate import tabulate

from onoma.batch.rank import NameRanker
from onoma.corpus.articles import read_articles
from onoma.corpus.collection import NAME_SHARE, Article
from onoma.corpus.storage import load_pool
from onoma.focusing.examples import halves
from onoma.focusing.lexicon import as_ids
from onoma.focusing.model import FocusingModel
from onoma.model.store import read_parts
from onoma.model.training import train
from onoma.model.updates import update
from onoma.ranking.embedding.phases import MAX_RANK
from onoma_kws.threads import one_thread_process

START = datetime.date(2019, 1, 1)
CHECKED_DAYS = (50, 113, 176, 239, 302, 365)


def names_of(model: Path) -> set[str]:
    pool = load_pool(read_parts(model)["corpus"])
    return {pool.words[word] for word in np.flatnonzero(pool.capitalised >= NAME_SHARE)}


def accuracy(model: Path, tests: Sequence[Article], names: set[str]) -> tuple[float, float]:
    """Return the MAP of some names, and the perplexity of each article's second half."""
    ranker, lm = NameRanker(model), FocusingModel.load(read_parts(model)["lm"])
    documents = [each for each in map(ranker.reader.from_article, tests) if each.new_words & names]
    lists = [[name.word for name in ranker.rank(each, MAX_RANK)] for each in documents]
    ranked = measure_lists(lists, [each.new_words & names for each in documents])
    total = tokens = 0
    for history, future in (halves(ranker.reader.sentences(each.text)) for each in tests):
        total += lm.focus(history).score(-1, *as_ids(future)).sum()
        tokens += sum(map(len, future)) + len(future)
    return ranked["map"][-1], float(np.exp(-total / tokens))


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--data", type=Path, default="data", help="Holds news-en.")
@click.option("--keep-days", default=60)
@one_thread_process()
def main(data: Path, keep_days: int) -> None:
    articles = list(read_articles([data / "news-en/recent.jsonl.xz"]))
    vocabulary, rows, seconds = data / "news-en/vocabulary.txt", [], []

    def dated(first: int, last: int, half: int = 0) -> list[Article]:
        return [each for each in articles[half::2] if first <= (each.date - START).days <= last]

    with TemporaryDirectory() as scratch:
        model, fresh = Path(scratch, "model"), Path(scratch, "fresh")
        train(model, dated(-keep_days, 0), vocabulary, keep_days=keep_days)
        for day in range(1, CHECKED_DAYS[-1] + 1):
            added, began = dated(day, day), time.process_time()
            update(model, added)
            seconds.append(time.process_time() - began)
            if day not in CHECKED_DAYS:
                continue
            train(fresh, kept := dated(day - keep_days, day), vocabulary, force=True)
            row = {"day": day, "articles": len(kept)}
            row |= {
                "mean s": np.mean(seconds),
                "median s": np.median(seconds),
                "most s": max(seconds),
            }
            for label, each in (("", model), ("new ", fresh)):
                size = sum(file.stat().st_size for file in each.rglob("*") if file.is_file())
                scores = size / 1e6, *accuracy(each, dated(day - 14, day + 7, 1), names_of(fresh))
                row |= {label + x: y for x, y in zip(("MB", "MAP", "ppl"), scores, strict=True)}
            rows.append(row)
            seconds.clear()
    click.echo(tabulate(rows, "keys", "github", floatfmt=".4g"))


if __name__ == "__main__":
    main()
