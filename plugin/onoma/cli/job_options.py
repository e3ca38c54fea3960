"""The options of every command that can spread its work."""

import functools
from collections.abc import Callable
from typing import Any

import click


def job_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add --jobs and --scheduler, which reach the command as one argument, `jobs: Jobs`."""

    @click.option(
        "--jobs", type=click.IntRange(1), default=1, show_default=True, help="Local processes."
    )
    @click.option("--scheduler", metavar="ADDRESS", help="Run the jobs on this Dask cluster.")
    @functools.wraps(command)
    def with_jobs(jobs: int, scheduler: str | None, **arguments: Any) -> None:
        from onoma.parallel import Jobs

        command(jobs=Jobs(jobs, scheduler), **arguments)

    return with_jobs
