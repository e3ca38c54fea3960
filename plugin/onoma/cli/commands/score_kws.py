import json
from pathlib import Path
from typing import Literal

import click

from onoma.cli.common_options import (
    FILE,
)

_COLUMNS = ("keywords", "targets", "correct", "false_alarms", "misses", "atwv", "mtwv")


@click.command("score-kws")
@click.option("--ecf", type=FILE, required=True, help="The audio that is scored.")
@click.option("--rttm", type=FILE, required=True, help="The reference, with word times.")
@click.option("--kwlist", type=FILE, required=True, help="The keywords.")
@click.option("--kwslist", type=FILE, required=True, help="The detections.")
@click.option(
    "--by",
    metavar="ATTRIBUTE",
    help="Also score the keywords in groups: by an attribute of the kwlist, or by 'vocabulary'.",
)
@click.option(
    "--source",
    "sources",
    type=click.Choice(["bnews", "cts", "splitcts", "confmtg"], case_sensitive=False),
    multiple=True,
    help="Score only the excerpts of this type. Repeatable.  [default: all]",
)
@click.option(
    "--split-characters",
    type=click.Choice(["none", "all", "non-ascii"]),
    default="none",
    help="Which characters count as words of their own.",
)
@click.option("--split-hyphens", is_flag=True, help="Read hyphens as spaces.")
@click.option("--det", type=FILE, help="Draw the DET curve in this PNG, SVG or PDF file.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with each keyword's figures.")
def command(
    by: str | None,
    sources: tuple[str, ...],
    split_characters: Literal["none", "all", "non-ascii"],
    split_hyphens: bool,
    det: Path | None,
    as_json: bool,
    **files: Path,
) -> None:
    """Score a keyword search: ATWV, MTWV and a DET plot.

    The four files are in NIST's formats, and occurrences are scored as KWSEval scores them.
    """
    from tabulate import tabulate

    from onoma_kws.keywords.evaluation import evaluate
    from onoma_kws.keywords.occurrences import Splitting
    from onoma_kws.outputs import claim

    if det and det.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise click.BadParameter("name a .png, .svg or .pdf file", param_hint="--det")
    claim("score-kws", [det], inputs=files)
    split = Splitting(split_characters, split_hyphens)
    evaluation = evaluate(
        files["ecf"], files["rttm"], files["kwlist"], files["kwslist"], split, sources
    )
    groups = evaluation.groups(by) if by else {}
    if by and not groups:
        raise click.BadParameter(f"no keyword has the attribute {by!r}", param_hint="--by")
    if det:
        from onoma_kws.keywords.det_plot import plot_det

        plot_det(groups or {"all": evaluation.trials}, evaluation.seconds, det)
    result = evaluation.to_dict(by)
    if as_json:
        click.echo(json.dumps(result, ensure_ascii=False))
        return
    named = {"all": result} | {f"{by} {value}": each for value, each in result["groups"].items()}
    rows = [[name, *(each[key] for key in _COLUMNS)] for name, each in named.items()]
    header = ["", "keywords", "targets", "correct", "false alarms", "misses", "ATWV", "MTWV"]
    click.echo(tabulate(rows, header, floatfmt=".4f", missingval="-"))
