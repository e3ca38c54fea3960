"""The papers' experiments on text alone: ranking names, and perplexity."""

import json
import logging
from collections.abc import Callable
from pathlib import Path

import click
from recipes.news.perplexity.comparison import run_perplexity
from recipes.news.perplexity.protocol import PerplexityOptions
from recipes.news.ranking.comparison import run_ranking
from recipes.news.ranking.presets import RANKERS
from recipes.news.ranking.tasks import RankingSet

from onoma.corpus.storage import save_corpus
from onoma.corpus.text_options import CorpusOptions
from onoma.corpus.word_ids import encode_corpus
from onoma_kws.files import atomic_directory, write_text
from onoma_kws.formats.symbols import read_vocabulary
from onoma_kws.threads import one_thread_process

SETS = {"en": ("npr-dev", "npr-test"), "fr": ("dev", "test")}  # outlets that `recent` lacks


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("experiment", type=click.Choice(["ranking", "perplexity"]))
@click.option("--language", type=click.Choice(list(SETS)), default="en")
@click.option("--data", type=Path, default="data", help="Holds news-en or news-fr.")
@click.option("--exp-dir", type=Path, required=True, help="For the tables and plots.")
@click.option("--ranker", "rankers", type=click.Choice(list(RANKERS)), multiple=True)
@one_thread_process()
def main(experiment: str, language: str, data: Path, exp_dir: Path, rankers: list[str]) -> None:
    logging.getLogger("onoma").setLevel(logging.INFO)
    logging.getLogger("recipes").setLevel(logging.INFO)
    logging.basicConfig(format="%(message)s")
    news = data / f"news-{language}"
    text, articles = news / "recent.jsonl.xz", [news / f"{x}.jsonl.xz" for x in SETS[language]]
    if experiment == "perplexity":
        results = run_perplexity([text], *articles, language, PerplexityOptions(), exp_dir)
    else:
        # Copies of a story stay, as in the papers.
        vocabulary = read_vocabulary(news / "vocabulary.txt")
        with atomic_directory(exp_dir / "corpus") as partial:
            encoded = encode_corpus([text], vocabulary, CorpusOptions(language))
            save_corpus(partial, *encoded, vocabulary)
        given = _existing(news)
        sets = {
            name: RankingSet(path, given(f"{name}.queries.xz"), given(f"{name}.targets"))
            for name, path in zip(SETS[language], articles, strict=True)
        }
        rankers = rankers or list(RANKERS)
        results = run_ranking(exp_dir / "corpus", sets, rankers, exp_dir, given("names.txt"))
    write_text(exp_dir / f"{experiment}.json", json.dumps(results))
    click.echo((exp_dir / f"{experiment}.md").read_text(encoding="utf-8"))


def _existing(folder: Path) -> Callable[[str], Path | None]:
    """Names, queries and targets that the data lacks are derived from its articles."""
    return lambda name: folder / name if (folder / name).exists() else None


if __name__ == "__main__":
    main()
