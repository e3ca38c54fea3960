"""One function over many items: in this process, in local processes or on a Dask cluster."""

from onoma.parallel.jobs import Jobs, map_jobs, try_jobs
from onoma.parallel.task import Failure, Item, per_worker

__all__ = ["Failure", "Item", "Jobs", "map_jobs", "per_worker", "try_jobs"]
