"""Print the figures that run.sh left in each SYSTEM.json as one Markdown table."""

import json
from pathlib import Path

import click
from tabulate import tabulate

RUNS = ("as recognised", "the list", "the contexts")


def row(system: str, run: str, scores: dict) -> dict:
    interval = scores.get("changes", {}).get("f1", {}).get("change_95")
    change = " ({:+.3f} to {:+.3f})".format(*interval) if interval else ""
    return {
        "recogniser": system,
        "with": run,
        "entity F1": f"{scores['f1']:.3f}{change}",
        "precision": f"{scores['precision']:.3f}",
        "recall": f"{scores['recall']:.3f}",
        "WER %": f"{100 * scores['wer']:.2f}",
    }


@click.command(help=__doc__)
@click.argument("results", nargs=-1, type=click.Path(exists=True, path_type=Path))
def main(results: tuple[Path, ...]) -> None:
    rows = [
        row(path.stem, run, scores)
        for path in results
        for run, scores in zip(RUNS, json.loads(path.read_bytes()).values(), strict=True)
    ]
    click.echo(tabulate(rows, "keys", "github", disable_numparse=True))


if __name__ == "__main__":
    main()
