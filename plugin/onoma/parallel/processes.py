"""Workers that are processes on this machine."""

import logging
import multiprocessing
import os
import pickle
import queue
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from multiprocessing.connection import Connection, wait
from typing import Any

from tqdm import tqdm

from onoma.parallel.task import Failure, Workers, unpickle_task

_ATTEMPTS = 3  # of an item whose worker dies

logger = logging.getLogger(__name__)


@contextmanager
def local_workers(pickled: bytes, count: int) -> Iterator[Workers]:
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
        yield Workers(lambda item: threads.submit(call, item).result, lambda: count)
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
        return Failure(f"its worker died {_ATTEMPTS} times; it may have run out of memory")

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
    tqdm.set_lock(threading.RLock())  # its default is a semaphore, which a killed worker leaks
    threading.Thread(target=_die_with_parent, daemon=True).start()
    try:
        pickled, task = pipe.recv_bytes(), None
        while True:
            item = pipe.recv()
            try:
                task = task or unpickle_task(pickled)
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
