"""Correct each utterance with its own list, and print B-WER, U-WER and CPU time as a table.

Each system's transcripts and figures go to EXP_DIR/SET.RECOGNISER.N.SYSTEM.tsv and .json. The
published rows are the paper's own transcripts, scored here on the same utterances.
"""

import json
import random
import resource
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from itertools import product
from pathlib import Path

import click
from recipes.librispeech.prepare import DISTRACTORS, PUBLISHED, RECENT_RECOGNISERS, SETS
from recipes.librispeech.scoring import count_errors, error_rates
from recipes.sources import read_rows, write_lines
from tabulate import tabulate

import onoma
from onoma_kws.files import read_lines, write_text

Corrector = Callable[[str, list[str]], str]  # from a transcript and its list to the new transcript


def load_onoma(threshold: float | None) -> Corrector:
    recoverer = onoma.Recoverer(language="en", options=onoma.RecoveryOptions(threshold=threshold))
    return lambda text, names: recoverer.recover(text, names=names).text


def load_phonofix() -> Corrector:
    try:
        from phonofix import EnglishEngine
    except ImportError as error:
        remedy = "install espeak-ng, and run `pip install phonofix==0.5.0`"
        raise click.ClickException(f"phonofix is missing: {remedy}") from error
    engine = EnglishEngine()
    return lambda text, names: engine.create_corrector(names).correct(text, silent=True)


@cache
def rare_words(data: Path) -> list[str]:
    return [line for _, line in read_lines(data / "rare-words.txt.xz")]


def name_lists(data: Path, name: str, rows: list[dict], size: int) -> tuple[list[list[str]], str]:
    """Return each row's list, and whether the lists are the benchmark's or drawn as those were."""
    if size == 100:
        return [row["names"] for row in rows], "published"
    if (path := data / "lists" / f"{name}.{size}.jsonl.xz").exists():
        lists = {row["id"]: row["names"] for row in read_rows(path)}
        return [lists[row["id"]] for row in rows], "published"
    drawn = (random.Random(row["id"]).sample(rare_words(data), size - 100) for row in rows)
    return [sorted({*row["names"], *more}) for row, more in zip(rows, drawn, strict=True)], "drawn"


def published_texts(data: Path, name: str, size: int) -> Iterator[tuple[str, dict[str, str]]]:
    for label in PUBLISHED:
        if (path := data / "published" / f"{name}.{label}.{size}.tsv").exists():
            yield f"paper-{label}", dict(line.partition("\t")[::2] for _, line in read_lines(path))


def cpu_seconds() -> float:
    """With child processes, in which a peer may run espeak."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def correct_all(
    correct: Corrector, texts: list[str], lists: list[list[str]]
) -> tuple[list[str], float]:
    """Return the new texts, and the mean CPU milliseconds of a call with its list."""
    start = cpu_seconds()
    corrected = list(map(correct, texts, lists))
    return corrected, round(1000 * (cpu_seconds() - start) / len(texts), 1)


def evaluate(
    data: Path, name: str, recogniser: str, size: int, every: int, systems: dict[str, Corrector]
) -> Iterator[tuple[dict, dict[str, str]]]:
    """Yield each system's figures, and its text of each utterance."""
    rows = [r for r in read_rows(data / f"{name}.jsonl.xz")[::every] if recogniser in r["outputs"]]
    if not rows:
        return
    keys, references = [row["id"] for row in rows], [row["reference"] for row in rows]
    before = [row["outputs"][recogniser] for row in rows]
    lists, origin = name_lists(data, name, rows, size)
    runs = {"none": (before, None)}
    for label, texts in published_texts(data, name, size) if recogniser == "rnnt" else ():
        runs[label] = [texts[key] for key in keys], None
    runs |= {label: correct_all(correct, before, lists) for label, correct in systems.items()}
    for label, (after, cpu_ms) in runs.items():
        counts = sum(map(count_errors, references, before, after, lists), Counter())
        figures = {"set": name, "recogniser": recogniser, "distractors": size, "system": label}
        figures |= error_rates(counts) | {"cpu_ms": cpu_ms, "utterances": len(rows)}
        yield figures | {"lists": origin}, dict(zip(keys, after, strict=True))


def _several(*declarations: str, choices: tuple, default: tuple, help: str) -> Callable:
    return click.option(
        *declarations,
        type=click.Choice(list(map(str, choices))),
        multiple=True,
        default=list(map(str, default)),
        help=f"{help} It may be repeated.",
    )


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option(
    "--data", type=click.Path(exists=True, file_okay=False, path_type=Path), required=True
)
@click.option("--exp-dir", type=click.Path(file_okay=False, path_type=Path), required=True)
@_several("--set", "sets", choices=SETS, default=SETS, help="The test set.")
@_several(
    "--recogniser",
    "recognisers",
    choices=("rnnt", *RECENT_RECOGNISERS),
    default=("rnnt",),
    help="Whose transcripts to correct. Only rnnt has test-other.",
)
@_several("--distractors", choices=DISTRACTORS, default=DISTRACTORS, help="The lists' size.")
@_several("--system", "systems", choices=("onoma", "phonofix"), default=("onoma",), help="To run.")
@click.option("--every", type=click.IntRange(1), default=1, help="Take every Nth utterance.")
@click.option("--threshold", type=float, help="In place of onoma's default.")
def main(data, exp_dir, sets, recognisers, distractors, systems, every, threshold):
    loaders = {"onoma": lambda: load_onoma(threshold), "phonofix": load_phonofix}
    correctors, table = {label: loaders[label]() for label in systems}, []
    for name, recogniser, size in product(sets, recognisers, map(int, distractors)):
        for figures, texts in evaluate(data, name, recogniser, size, every, correctors):
            stem = f"{name}.{recogniser}.{size}.{figures['system']}"
            write_lines(exp_dir / f"{stem}.tsv", map("\t".join, texts.items()))
            write_text(exp_dir / f"{stem}.json", json.dumps(figures) + "\n")
            table.append(figures)
    if not table:
        raise click.ClickException(f"{', '.join(sets)} has no output of {', '.join(recognisers)}")
    click.echo(tabulate(table, headers="keys", tablefmt="github", floatfmt=".2f"))


if __name__ == "__main__":
    main()
