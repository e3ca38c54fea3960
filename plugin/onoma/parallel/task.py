"""A function as a worker runs it: on one thread, with its models loaded once."""

import errno
import os
import pickle
import sys
import threading
from collections.abc import Callable, Hashable
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, TypeVar

from onoma_kws.errors import OnomaError

Item = TypeVar("Item")
Result = TypeVar("Result")

_THREAD_VARIABLES = ("OMP", "OPENBLAS", "MKL")
_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)

_thread = threading.local()


@dataclass(frozen=True)
class Failure:
    """Stands in for the result of an item that failed."""

    cause: str


def per_worker(load: Callable[..., Result], *arguments: Hashable) -> Result:
    """Inside a job's function: `load(*arguments)`, computed once a worker for this set of jobs."""
    task: Task | None = getattr(_thread, "task", None)
    if task is None:
        return load(*arguments)
    key = (load, arguments)
    if key not in task.loaded:
        try:
            task.loaded[key] = load(*arguments)
        except Exception:
            task.keep_going = False
            raise
        limit_threads(task.limits)  # loading may have brought in another threaded library
    return task.loaded[key]


@dataclass
class Task:
    function: Callable[[Any], Any]
    keep_going: bool
    loaded: dict[Hashable, Any] = field(default_factory=dict)
    limits: ExitStack = field(default_factory=ExitStack)

    def __call__(self, item: Any) -> Any:
        outer, _thread.task = getattr(_thread, "task", None), self
        try:
            return self.function(item)
        except Exception as error:
            if not self.keep_going or getattr(error, "errno", None) in _DISK_ERRORS:
                raise
            is_ours = isinstance(error, OnomaError)
            return Failure(str(error) if is_ours else f"{type(error).__name__}: {error}")
        finally:
            _thread.task = outer


def limit_threads(limits: ExitStack) -> None:
    """Sums depend on the number of threads, so every job has one, even when it runs alone."""
    from threadpoolctl import threadpool_limits

    if torch := sys.modules.get("torch"):
        limits.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(1)
    limits.enter_context(threadpool_limits(1))


@dataclass(frozen=True)
class Workers:
    submit: Callable[[Any], Callable[[], Any]]  # starts an item; what it returns waits for it
    count_workers: Callable[[], int]


def unpickle_task(pickled: bytes) -> Task:
    os.environ.update({f"{library}_NUM_THREADS": "1" for library in _THREAD_VARIABLES})
    task = Task(*pickle.loads(pickled))
    limit_threads(task.limits)
    return task
