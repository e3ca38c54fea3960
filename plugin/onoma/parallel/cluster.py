"""Workers of a Dask cluster."""

import logging
import os
import pickle
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from onoma.parallel.task import Failure, Workers, unpickle_task
from onoma_kws.errors import OnomaError
from onoma_kws.runtime.extras import require

_CONNECT_SECONDS = 10

logger = logging.getLogger(__name__)
_thread = threading.local()


@contextmanager
def cluster_workers(pickled: bytes, scheduler: str) -> Iterator[Workers]:
    require("distributed")
    from distributed import Client, KilledWorker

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
                return Failure("every worker that tried it died; it may need more memory")

        return result

    with client:
        if not client.nthreads():
            logger.info("waiting for workers to join %s", scheduler)
        # A task and not scattered data, so that the scheduler can replace a lost copy.
        shared = client.submit(_Shared, uuid.uuid4().hex, Path.cwd(), pickled, pure=False)
        yield Workers(submit, lambda: max(sum(client.nthreads().values()), 1))


@dataclass(frozen=True)
class _Shared:
    id: str
    directory: Path
    pickled: bytes


def _on_cluster(shared: _Shared, item: bytes) -> Any:
    os.chdir(shared.directory)  # relative paths mean what they mean to the client
    if getattr(_thread, "shared_id", None) != shared.id:
        _thread.shared_task, _thread.shared_id = unpickle_task(shared.pickled), shared.id
    return _thread.shared_task(pickle.loads(item))
