"""Workers that are processes on this machine."""

import gc
import logging
import os
import signal
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from loky import BrokenProcessPool, ProcessPoolExecutor
from tqdm import tqdm

from onoma.parallel.task import Failure, Workers, unpickle_task
from onoma_kws.runtime.garbage_collection import NEW_OBJECTS
from onoma_kws.threads import ONE_THREAD_ENVIRONMENT

_ATTEMPTS = 3  # of an item whose worker dies

logger = logging.getLogger(__name__)
_pickled_task = b""  # in a worker
_load_task = lru_cache(1)(unpickle_task)


@contextmanager
def local_workers(pickled: bytes, count: int) -> Iterator[Workers]:
    # Each thread has a pool of one process: a death in a shared pool would fail every item.
    pools: dict[int, ProcessPoolExecutor] = {}
    threads, changing, closed = ThreadPoolExecutor(count), threading.Lock(), False
    start = pickled, os.getpid()

    def call(item: Any) -> Any:
        thread = threading.get_ident()
        for _ in range(_ATTEMPTS):
            try:
                with changing:
                    if closed:
                        break
                    if thread not in pools:
                        pools[thread] = ProcessPoolExecutor(
                            1, initializer=_start, initargs=start, env=ONE_THREAD_ENVIRONMENT
                        )
                    future = pools[thread].submit(_work, item)
                return future.result()
            except BrokenProcessPool:
                logger.warning("a worker died; starting another")
                with changing:
                    del pools[thread]
        return Failure(f"its worker died {_ATTEMPTS} times; it may have run out of memory")

    try:
        yield Workers(lambda item: threads.submit(call, item).result, lambda: count)
    finally:
        with changing:
            closed = True
            for pool in pools.values():
                pool.shutdown(kill_workers=True)
        threads.shutdown(cancel_futures=True)


def _start(pickled: bytes, parent: int) -> None:
    global _pickled_task
    _pickled_task = pickled
    gc.set_threshold(NEW_OBJECTS)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which then ends us
    tqdm.set_lock(threading.RLock())  # its default is a semaphore, which a killed worker leaks
    threading.Thread(target=_die_with, args=(parent,), daemon=True).start()


def _work(item: Any) -> Any:
    return _load_task(_pickled_task)(item)


def _die_with(parent: int) -> None:
    """End this worker when its parent dies, lest it write in a directory that is locked anew."""
    while os.getppid() == parent:
        time.sleep(0.05)
    os._exit(1)
