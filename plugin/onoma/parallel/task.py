"""A job's function as a worker runs it: on one thread, with its models loaded once."""

import errno
import pickle
import threading
from collections.abc import Callable, Hashable
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any, TypeVar

from onoma_kws.errors import OnomaError
from onoma_kws.runtime.extras import MissingExtraError, naming_extras
from onoma_kws.threads import one_thread, one_thread_process

Item = TypeVar("Item")
Result = TypeVar("Result")

_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)

_thread = threading.local()


@dataclass(frozen=True)
class Failure:
    """Stands in for the result of an item that failed."""

    cause: str


def per_worker(load: Callable[..., Result], *arguments: Hashable) -> Result:
    """Inside a job's function: `load(*arguments)`, computed once a worker for this set of jobs."""
    task: JobFunction | None = getattr(_thread, "task", None)
    if task is None:
        return load(*arguments)
    key = (load, arguments)
    if key not in task.loaded:
        try:
            task.loaded[key] = load(*arguments)
        except Exception:
            task.keep_going = False
            raise
        task.limits.enter_context(one_thread())  # loading may have brought in another library
    return task.loaded[key]


@dataclass
class JobFunction:
    function: Callable[[Any], Any]
    keep_going: bool
    loaded: dict[Hashable, Any] = field(default_factory=dict)
    limits: ExitStack = field(default_factory=ExitStack)

    def __call__(self, item: Any) -> Any:
        outer, _thread.task = getattr(_thread, "task", None), self
        try:
            with naming_extras():
                return self.function(item)
        except Exception as error:
            is_fatal = isinstance(error, MissingExtraError) or not self.keep_going
            if is_fatal or getattr(error, "errno", None) in _DISK_ERRORS:
                raise
            is_ours = isinstance(error, OnomaError)
            return Failure(str(error) if is_ours else f"{type(error).__name__}: {error}")
        finally:
            _thread.task = outer


@dataclass(frozen=True)
class Workers:
    submit: Callable[[Any], Callable[[], Any]]  # starts an item; what it returns waits for it
    count_workers: Callable[[], int]


def unpickle_task(pickled: bytes) -> JobFunction:
    task = JobFunction(*pickle.loads(pickled))
    task.limits.enter_context(one_thread_process())
    return task
