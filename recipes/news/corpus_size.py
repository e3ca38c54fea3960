"""F1 on Whisper's transcripts of VOA against the number of articles that the model has read.

The articles are those nearest in time to the broadcasts, as a reader of feeds would have them. The
models are trained with no vocabulary. Run it as `python -m recipes.news.corpus_size`.
"""

import random
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from recipes.sources import read_rows
from recipes.voa.commands import recover, score
from tabulate import tabulate

from onoma.corpus.articles import read_articles
from onoma.corpus.dates import parse_date
from onoma.model.training import train
from onoma_kws.threads import one_thread_process

SIZES = (100, 300, 1000, 3000, 10_000, 100_000)  # the last is all of them


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--data", type=Path, default="data", help="Holds news-en and voa.")
@click.option("--set", "part", default="test", help="The part of VOA.")
@click.option("--size", "sizes", type=int, multiple=True, default=SIZES, help="Articles.")
@one_thread_process()
def main(data: Path, part: str, sizes: list[int]) -> None:
    whisper = data / "voa" / part / "whisper-small"
    dates = [parse_date(row["date"]) for row in read_rows(whisper.with_name("stories.jsonl"))]
    first, last = min(dates), max(dates)
    articles = list(read_articles(sorted(data.glob("news-en/recent*.jsonl.xz"))))
    random.Random(0).shuffle(articles)
    articles.sort(key=lambda each: max((first - each.date).days, (each.date - last).days, 0))
    rows = [{"articles": 0, **score(data, part, whisper, whisper)}]
    for size in sizes:
        with TemporaryDirectory() as scratch:
            model, out = Path(scratch, "model"), Path(scratch, "out")
            train(model, articles[:size])
            recover("--transcript", whisper, "--model", model, "--out", out)
            scores = score(data, part, out / "transcripts", whisper)
        rows.append({"articles": min(size, len(articles)), **scores})
    click.echo(tabulate(rows, "keys", "github"))


if __name__ == "__main__":
    main()
