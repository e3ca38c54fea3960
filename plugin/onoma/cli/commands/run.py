from pathlib import Path
from typing import Any

import click

from onoma.cli.common_options import (
    DIRECTORY,
    EXISTING_DIRECTORY,
    FILE,
    job_options,
)
from onoma.parallel import Jobs
from onoma.stages.stage import Stage


class _StageType(click.ParamType):
    name = "stage"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        numbers = {stage.label: stage.value for stage in Stage}
        try:
            return numbers.get(str(value).lower().replace("_", "-")) or int(value)
        except ValueError:
            self.fail(f"give a number from 1 to {len(Stage)}, or one of {', '.join(numbers)}")


@click.command("run")
@click.argument("conf", type=FILE)
@click.option(
    "--data",
    type=EXISTING_DIRECTORY,
    help="Where CONF's relative paths start.  [default: CONF's folder]",
)
@click.option("--exp-dir", type=DIRECTORY, required=True, help="Where to write.")
@click.option("--stage", type=_StageType(), default=1, help="The first to run: a number or a name.")
@click.option("--stop-stage", type=_StageType(), default=len(Stage), help="The last to run.")
@click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="KEY=VALUE",
    help="Override a key of CONF, as in --set model.directory=exp/old/model.",
)
@click.option("--force", is_flag=True, help="Run the stages even if they are up to date.")
@job_options
def command(
    conf: Path,
    data: Path | None,
    exp_dir: Path,
    stage: int,
    stop_stage: int,
    overrides: tuple[str, ...],
    force: bool,
    jobs: Jobs,
) -> None:
    """Run the experiment that a YAML file describes.

    \b
    1 corpus   2 lang       3 first-pass    4 ranking
    5 search   6 focusing   7 second-pass   8 scoring

    A stage runs only if its inputs or options have changed, and resumes where it stopped. EXP_DIR
    receives model/, results.json and, for each set, first-pass.ctm, transcript.ctm, text and
    hits.jsonl. The exit status is 1 if an utterance failed; the rest are still processed.
    """
    from onoma.scoring.table import format_scores
    from onoma.stages.config import Config
    from onoma.stages.yaml_options import load_options

    stages = [each for each in Stage if stage <= each <= stop_stage]
    if not stages:
        raise click.UsageError(f"no stage lies from {stage} to {stop_stage}")
    config = load_options(Config, conf, data, overrides)

    from onoma.stages.runner import run_experiment

    summary = run_experiment(config, exp_dir, jobs, stages, force)
    for name in config.sets:
        if "wer" in summary.results.get(name, {}):
            click.echo(f"\n{name}\n{format_scores(summary.results[name])}")
    click.echo(f"The outputs are in {exp_dir}", err=True)
    if summary.failed:
        raise click.ClickException(f"{len(summary.failed)} failed, such as {summary.failed[0]}")
