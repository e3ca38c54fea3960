import os
from pathlib import Path

import click

from onoma.cli.common_options import (
    DIRECTORY,
)
from onoma.parallel import Jobs
from onoma_kws.runtime.extras import require


@click.command("demo")
@click.option("--exp-dir", type=DIRECTORY, default="exp/demo", help="Where to write.")
@click.option(
    "--jobs", type=click.IntRange(1), default=min(os.cpu_count() or 1, 2), help="Local processes."
)
def command(exp_dir: Path, jobs: int) -> None:
    """Run the whole system on a built-in example.

    A synthetic voice reads real news stories to wav2vec2, whose vocabulary comes from Wikipedia.
    onoma then recovers the names, having learnt from other stories. It needs the `demo` extra,
    and downloads the two models (440 MB) from Hugging Face.
    """
    require("piper")
    from onoma.demo.experiment import SET, first_changes, run_demo
    from onoma.scoring.table import format_scores

    summary = run_demo(exp_dir, Jobs(jobs))
    click.echo("\nThe first name that onoma wrote in each story:\n")
    for story, before, after in first_changes(exp_dir):
        click.echo(f"{story}  before: {before}\n{' ' * len(story)}  after:  {after}")
    scores = summary.results[SET]
    click.echo(f"\n{format_scores(scores)}\n")
    first = scores["baseline"]
    click.echo(f"Name recovery F1: {first['f1']:.2f} before, {scores['f1']:.2f} after.")
    click.echo(f"Word error rate: {first['wer']:.1%} before, {scores['wer']:.1%} after.")
    click.echo("The text and the recogniser are real. The speech is synthetic.")
    click.echo(f"To see and hear it all: onoma report {exp_dir}")
    if summary.failed:
        raise click.ClickException(f"{len(summary.failed)} failed, such as {summary.failed[0]}")
