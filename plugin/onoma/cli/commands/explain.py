from pathlib import Path

import click


@click.command("explain")
@click.argument("name")
@click.option(
    "--exp-dir",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    required=True,
    help="An experiment, or the --out of `onoma recover`.",
)
@click.option(
    "--reference",
    type=click.Path(dir_okay=False, path_type=Path),
    help="For the output of `recover`; with it, each missed mention gets a cause.",
)
def command(name: str, exp_dir: Path, reference: Path | None) -> None:
    """Say where a name was lost, or why it won.

    Prints whether NAME is in the pool, its pronunciations, and for each document its rank, its
    matches and the evidence for and against them. The inputs must still be in place.
    """
    from onoma.model.experiment import MANIFEST, Experiment
    from onoma.report.explanation import Explainer

    runs = [(exp_dir, reference)]
    if (exp_dir / MANIFEST).exists():
        runs = [
            (each.directory, each.references) for each in Experiment.load(exp_dir).sets.values()
        ]
    for directory, references in runs:
        if len(runs) > 1:
            click.secho(directory.name, bold=True)
        for line in Explainer(directory, references).describe(name):
            click.echo(line)
