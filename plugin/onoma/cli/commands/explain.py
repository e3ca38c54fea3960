from pathlib import Path

import click

from onoma.cli.common_options import (
    EXISTING_DIRECTORY,
    FILE,
)


@click.command("explain")
@click.argument("name")
@click.option(
    "--exp-dir",
    type=EXISTING_DIRECTORY,
    required=True,
    help="An experiment, or the --out of `onoma recover`.",
)
@click.option(
    "--reference",
    type=FILE,
    help="For the output of `recover`; with it, each missed mention gets a cause.",
)
def command(name: str, exp_dir: Path, reference: Path | None) -> None:
    """Say why a name was written or missed.

    Prints whether NAME is in the list or the pool, its pronunciations, and for each document its
    matches with their probabilities.
    """
    from onoma.report.explanation import describe
    from onoma.report.runs import Run, open_experiment

    experiment = open_experiment(exp_dir, reference, None)
    for set_name, files in experiment.sets.items():
        if len(experiment.sets) > 1:
            click.secho(set_name, bold=True)
        for line in describe(Run(files, experiment.vocabulary), name):
            click.echo(line)
