"""What recovery does to right text, and how F1 falls as a list grows, on VOA's test set.

Run it as `python -m recipes.voa.lists`, after the voa-parakeet recipe. The names that nobody says
are the pool's real ones, and then made-up ones. It prints two Markdown tables.
"""

import csv
import json
import random
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import click
from benchmarks.recovery.made_up import make_up_names
from recipes.voa.commands import posteriors, recover, score
from tabulate import tabulate

from onoma.corpus.storage import load_pool, load_vocabulary
from onoma.model.store import read_parts
from onoma.review.changes import read_changes
from onoma_kws.files import read_lines
from onoma_kws.languages.spelling import fold, stem

LENGTHS = (10, 100, 1000, 10_000, 100_000, 1_000_000)


def unsaid_names(model: Path, stories: list[dict]) -> list[str]:
    corpus = read_parts(model)["corpus"]
    pool, said = load_pool(corpus), {stem(w) for each in stories for w in each["words"].split()}
    words = (fold(w) for w, share in zip(pool.words, pool.capitalised, strict=True) if share > 0.8)
    real = sorted({word for word in words if word.isascii() and word.isalpha()} - said)
    random.Random(0).shuffle(real)
    made_up = make_up_names(real, {*real, *said, *load_vocabulary(corpus)}, seed=0)
    return [each.capitalize() for each in islice(chain(real, made_up), max(LENGTHS))]


def write_list(path: Path, rows: list[tuple[str, str]]) -> Path:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("name", "document"), *rows])
    return path


def padded(true: list[tuple[str, str]], unsaid: list[str], length: int) -> list[tuple[str, str]]:
    """One list of all the true names if that is short enough, and else one for each story."""
    names = list(dict.fromkeys(name for name, _ in true))
    if length >= len(names):
        return [(name, "") for name in [*names, *unsaid][:length]]
    stories = [story for _, story in true]
    spare = ((story, max(length - stories.count(story), 0)) for story in dict.fromkeys(stories))
    return true + [(name, story) for story, count in spare for name in unsaid[:count]]


def changed_words(stories: list[dict], model: Path, unsaid: list[str], scratch: Path) -> list[dict]:
    (scripts := scratch / "scripts").mkdir()
    for each in stories:
        (scripts / f"{each['id']}.txt").write_text(each["script"], encoding="utf-8")
    sources, rows = {"the model": ["--model", model]}, []
    for length in (10_000, 100_000):
        path = write_list(scratch / f"{length}.csv", [(name, "") for name in unsaid[:length]])
        sources[f"{length:,} names that nobody says"] = ["--names", path]
    for number, (label, options) in enumerate(sources.items()):
        recover("--transcript", scripts, *options, "--out", out := scratch / f"right-{number}")
        changes = read_changes(out / "changes.tsv")
        words = sum(len(set(each.old.split()) - set(each.new.split())) for each in changes)
        shown = "; ".join(f"{each.old} > {each.new}" for each in changes)
        rows.append({"right text, with": label, "words changed": words, "changes": shown})
    return rows


def f1_by_length(data: Path, unsaid: list[str], scratch: Path) -> list[dict]:
    with (data / "voa/test/names.csv").open(encoding="utf-8") as table:
        true = [(row["name"], row["document"]) for row in csv.DictReader(table)]
    rows, greedy = [], scratch / "greedy/first-pass.ctm"
    for length in LENGTHS:
        names = write_list(scratch / "list.csv", padded(true, unsaid, length))
        if not greedy.exists():
            recover(*posteriors(data, "test"), "--names", names, "--out", greedy.parent)
        seconds = recover("--ctm", greedy, "--names", names, "--out", out := scratch / str(length))
        scores = score(data, "test", out / "transcript.ctm", greedy)
        rows.append({"names": length, **scores, "CPU s": round(seconds)})
    return rows


@click.command(help=__doc__)
@click.option("--data", type=click.Path(exists=True, path_type=Path), default="data")
@click.option("--model", type=click.Path(path_type=Path), default="exp/voa-parakeet/model")
def main(data: Path, model: Path) -> None:
    stories = [json.loads(line) for _, line in read_lines(data / "voa/test/stories.jsonl")]
    unsaid = unsaid_names(model, stories)
    with TemporaryDirectory() as scratch:
        click.echo(tabulate(changed_words(stories, model, unsaid, Path(scratch)), "keys", "github"))
        click.echo(tabulate(f1_by_length(data, unsaid, Path(scratch)), "keys", "github"))


if __name__ == "__main__":
    main()
