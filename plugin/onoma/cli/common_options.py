"""The kinds of path, and the options, that many commands take."""

import functools
import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from onoma.parallel import Jobs

Command = Callable[..., None]

PATH = click.Path(path_type=Path)
FILE = click.Path(dir_okay=False, path_type=Path)
DIRECTORY = click.Path(file_okay=False, path_type=Path)
EXISTING_PATH = click.Path(exists=True, path_type=Path)
EXISTING_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
EXISTING_DIRECTORY = click.Path(exists=True, file_okay=False, path_type=Path)


def job_options(command: Command) -> Command:
    """Add --jobs and --scheduler, which reach the command as one argument, `jobs: Jobs`."""

    @click.option("--jobs", type=click.IntRange(1), default=1, help="Local processes.")
    @click.option("--scheduler", metavar="ADDRESS", help="Run the jobs on this Dask cluster.")
    @functools.wraps(command)
    def with_jobs(jobs: int, scheduler: str | None, **arguments: Any) -> None:
        command(jobs=Jobs(jobs, scheduler), **arguments)

    return with_jobs


def _check_encoding(_: click.Context, option: click.Parameter, name: str | None) -> str | None:
    try:
        io.TextIOWrapper(io.BytesIO(), name or "utf-8")
    except LookupError as error:
        raise click.BadParameter(f"{name!r} is not a text encoding; try cp1252") from error
    return name


encoding_option = click.option(
    "--encoding",
    metavar="NAME",
    callback=_check_encoding,
    help="Of lists and texts: cp1252 for Excel's CSV on Windows.  [default: UTF-8 or UTF-16]",
)
