"""The number of threads in numerical libraries: one.

onoma uses more cores through more jobs. Threads beside those would compete for the same cores, and
would make sums depend on the machine. Importing onoma changes no setting.
"""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import threadpool_limits

# Read once by each library as it loads. Rayon's threads are those of Hugging Face's tokenisers.
ONE_THREAD_ENVIRONMENT = {
    f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "RAYON")
}


@contextmanager
def one_thread() -> Iterator[None]:
    """Hold the libraries that are already loaded to one thread, until the block ends."""
    with ExitStack() as limits:
        if torch := sys.modules.get("torch"):
            limits.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        limits.enter_context(threadpool_limits(1))
        yield


@contextmanager
def one_thread_process() -> Iterator[None]:
    """As `one_thread`, and also for libraries that load and processes that start in the block.

    Those keep their one thread afterwards, so this is for onoma's own commands and workers.
    """
    before = {name: os.environ[name] for name in ONE_THREAD_ENVIRONMENT if name in os.environ}
    os.environ.update(ONE_THREAD_ENVIRONMENT)
    try:
        with one_thread():
            yield
    finally:
        for name in ONE_THREAD_ENVIRONMENT:
            os.environ.pop(name, None)
        os.environ.update(before)
