"""Handing items to workers, and their results back in order."""

import itertools
import pickle
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from onoma.parallel.cluster import cluster_workers
from onoma.parallel.task import Failure, Item, JobFunction, Result
from onoma_kws.errors import OnomaError
from onoma_kws.threads import one_thread

_LOOK_AHEAD = 4  # items under way for each worker


@dataclass(frozen=True)
class Jobs:
    count: int = 1  # local processes
    scheduler: str | None = None  # the address of a Dask scheduler, whose workers are used instead


def try_jobs(
    function: Callable[[Item], Result], items: Iterable[Item], jobs: Jobs
) -> Generator[Result | Failure, None, None]:
    """Yield each item's result in order, or a `Failure` where it raised or killed its workers.

    Only what would fail every item is raised: a full disk, or an error in `per_worker`.
    The function is pickled once, and the items and results one by one.
    """
    return _run(JobFunction(function, keep_going=True), items, jobs)


def map_jobs(
    function: Callable[[Item], Result], items: Iterable[Item], jobs: Jobs
) -> Iterator[Result]:
    """Like `try_jobs`, but the first failure is raised."""
    with closing(_run(JobFunction(function, keep_going=False), items, jobs)) as results:
        for result in results:
            if isinstance(result, Failure):
                raise OnomaError(result.cause)
            yield result


def _run(task: JobFunction, items: Iterable[Any], jobs: Jobs) -> Generator[Any, None, None]:
    if jobs.scheduler is None and jobs.count <= 1:
        with one_thread(), task.limits:
            yield from map(task, items)
        return
    from onoma.parallel.processes import local_workers  # one job has no use for loky

    pickled = pickle.dumps((task.function, task.keep_going))
    items = iter(items)
    start = (
        cluster_workers(pickled, jobs.scheduler)
        if jobs.scheduler
        else local_workers(pickled, jobs.count)
    )
    with start as workers:
        waiting: deque[Callable[[], Any]] = deque()
        while True:
            room = max(_LOOK_AHEAD * workers.count_workers() - len(waiting), 0)
            waiting.extend(map(workers.submit, itertools.islice(items, room)))
            if not waiting:
                return
            yield waiting.popleft()()
