"""One function over many items: in this process, in local processes or on a Dask cluster."""

import errno
import itertools
import logging
import multiprocessing
import os
import pickle
import queue
import signal
import sys
import threading
import uuid
from collections import deque
from collections.abc import Callable, Generator, Hashable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any, TypeVar

from onoma_kws.errors import OnomaError

Item = TypeVar("Item")
Result = TypeVar("Result")

_ATTEMPTS = 3  # of an item whose worker dies
_LOOK_AHEAD = 4  # items under way for each worker
_CONNECT_SECONDS = 10
_THREAD_VARIABLES = ("OMP", "OPENBLAS", "MKL")
_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS)

logger = logging.getLogger(__name__)
_thread = threading.local()


@dataclass(frozen=True)
class Jobs:
    count: int = 1  # local processes
    scheduler: str | None = None  # the address of a Dask scheduler, whose workers are used instead


@dataclass(frozen=True)
class Failure:
    """Stands in for the result of an item that failed."""

    cause: str


def try_jobs(
    function: Callable[[Item], Result], items: Iterable[Item], jobs: Jobs
) -> Generator[Result | Failure, None, None]:
    """Yield each item's result in order, or a `Failure` where it raised or killed its workers.

    Only what would fail every item is raised: a full disk, or an error in `per_worker`.
    The function is pickled once, and the items and results one by one.
    """
    return _run(_Task(function, keep_going=True), items, jobs)


def map_jobs(
    function: Callable[[Item], Result], items: Iterable[Item], jobs: Jobs
) -> Iterator[Result]:
    """Like `try_jobs`, but the first failure is raised."""
    with closing(_run(_Task(function, keep_going=False), items, jobs)) as results:
        for result in results:
            if isinstance(result, Failure):
                raise OnomaError(result.cause)
            yield result


def per_worker(load: Callable[..., Result], *arguments: Hashable) -> Result:
    """Inside a job's function: `load(*arguments)`, computed once a worker for this set of jobs."""
    task: _Task | None = getattr(_thread, "task", None)
    if task is None:
        return load(*arguments)
    key = (load, arguments)
    if key not in task.loaded:
        try:
            task.loaded[key] = load(*arguments)
        except Exception:
            task.keep_going = False
            raise
        _limit_threads(task.limits)  # loading may have brought in another threaded library
    return task.loaded[key]


@dataclass
class _Task:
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


def _limit_threads(limits: ExitStack) -> None:
    """Sums depend on the number of threads, so every job has one, even when it runs alone."""
    from threadpoolctl import threadpool_limits

    if torch := sys.modules.get("torch"):
        limits.callback(torch.set_num_threads, torch.get_num_threads())
        torch.set_num_threads(1)
    limits.enter_context(threadpool_limits(1))


def _run(task: _Task, items: Iterable[Any], jobs: Jobs) -> Generator[Any, None, None]:
    if jobs.scheduler is None and jobs.count <= 1:
        with task.limits:
            _limit_threads(task.limits)
            yield from map(task, items)
        return
    pickled = pickle.dumps((task.function, task.keep_going))
    items = iter(items)
    with _cluster(pickled, jobs.scheduler) if jobs.scheduler else _pool(pickled, jobs.count) as on:
        waiting: deque[Callable[[], Any]] = deque()
        while True:
            room = max(_LOOK_AHEAD * on.count_workers() - len(waiting), 0)
            waiting.extend(map(on.submit, itertools.islice(items, room)))
            if not waiting:
                return
            yield waiting.popleft()()


@dataclass(frozen=True)
class _Workers:
    submit: Callable[[Any], Callable[[], Any]]  # starts an item; what it returns waits for it
    count_workers: Callable[[], int]


def _unpickle_task(pickled: bytes) -> _Task:
    os.environ.update({f"{library}_NUM_THREADS": "1" for library in _THREAD_VARIABLES})
    task = _Task(*pickle.loads(pickled))
    _limit_threads(task.limits)
    return task


def _lost(times: str) -> Failure:
    return Failure(f"its worker died {times}; it may have run out of memory")


@contextmanager
def _pool(pickled: bytes, count: int) -> Iterator[_Workers]:
    # A pipe to each process, since one death breaks the shared queues of the standard pools.
    processes = [_Process(pickled) for _ in range(count)]
    idle: queue.LifoQueue[_Process] = queue.LifoQueue()
    for process in processes:
        idle.put(process)

    def call(item: Any) -> Any:
        process = idle.get()
        try:
            return process.call(item)
        finally:
            idle.put(process)

    threads = ThreadPoolExecutor(count)
    try:
        yield _Workers(lambda item: threads.submit(call, item).result, lambda: count)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        for process in processes:
            process.close()
        threads.shutdown()


class _Process:
    """A local worker that starts when first needed, and again whenever it has died."""

    def __init__(self, pickled: bytes) -> None:
        self._pickled, self._closed, self._starting = pickled, False, threading.Lock()
        self._running: tuple[multiprocessing.process.BaseProcess, Connection] | None = None

    def call(self, item: Any) -> Any:
        for _ in range(_ATTEMPTS):
            try:
                pipe = self._connect()
                pipe.send(item)
                result, error = pipe.recv()
            except (EOFError, ConnectionError):
                self._stop()
                if self._closed:
                    break
                logger.warning("a worker died; starting another")
                continue
            if error is not None:
                raise error
            return result
        return _lost(f"{_ATTEMPTS} times")

    def close(self) -> None:
        self._closed = True
        self._stop()

    def _connect(self) -> Connection:
        with self._starting:
            if self._closed:
                raise EOFError
            if self._running is not None:
                return self._running[1]
            context = multiprocessing.get_context("spawn")
            ours, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(theirs,), daemon=True)
            process.start()
            theirs.close()
            self._running = process, ours
        ours.send_bytes(self._pickled)
        return ours

    def _stop(self) -> None:
        with self._starting:
            if self._running is not None:
                self._running[0].kill()
                self._running[0].join()
                self._running = None


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which then ends us
    threading.Thread(target=_die_with_parent, daemon=True).start()
    try:
        pickled, task = pipe.recv_bytes(), None
        while True:
            item = pipe.recv()
            try:
                task = task or _unpickle_task(pickled)
                reply = pickle.dumps((task(item), None))
            except Exception as error:
                reply = pickle.dumps((None, error))
            pipe.send_bytes(reply)
    except (EOFError, ConnectionError):
        return


def _die_with_parent() -> None:
    """An orphan must not write on in a directory that the next run has locked."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    wait([parent.sentinel])
    os._exit(1)


@contextmanager
def _cluster(pickled: bytes, scheduler: str) -> Iterator[_Workers]:
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise OnomaError("a scheduler needs Dask: install onoma's `dask` extra") from error
    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise OnomaError(f"no Dask scheduler answers at {scheduler}") from error

    def submit(item: Any) -> Callable[[], Any]:
        # As bytes, so that Dask does not take a tuple for a task or a string for a key.
        future = client.submit(_on_cluster, shared, pickle.dumps(item), pure=False)

        def result() -> Any:
            try:
                return future.result()
            except KilledWorker:
                return _lost("each time")

        return result

    with client:
        if not client.nthreads():
            logger.info("waiting for workers to join %s", scheduler)
        # A task and not scattered data, so that the scheduler can replace a lost copy.
        shared = client.submit(_Shared, uuid.uuid4().hex, Path.cwd(), pickled, pure=False)
        yield _Workers(submit, lambda: max(sum(client.nthreads().values()), 1))


@dataclass(frozen=True)
class _Shared:
    id: str
    directory: Path
    pickled: bytes


def _on_cluster(shared: _Shared, item: bytes) -> Any:
    os.chdir(shared.directory)  # relative paths mean what they mean to the client
    if getattr(_thread, "shared_id", None) != shared.id:
        _thread.shared_task, _thread.shared_id = _unpickle_task(shared.pickled), shared.id
    return _thread.shared_task(pickle.loads(item))
