"""A step of a stage, and the checkpoint by which it is known to be up to date."""

import resource
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from onoma.parallel.resume import Checkpoint
from onoma.stages.stage import Stage

RECORDS = ".stages"


@dataclass(frozen=True)
class Outcome:
    results: dict[str, Any] = field(default_factory=dict)  # its share of results.json
    failed: Sequence[str] = ()  # the segments that it could not process
    times: dict[str, float] = field(default_factory=dict)  # its share of times.json


@dataclass(frozen=True)
class Step:
    stage: Stage
    name: str
    inputs: Callable[[], Any]  # gives what to fingerprint, once the steps before have run
    run: Callable[[], Outcome | None]
    paths: Sequence[Path] = ()  # what it writes
    command: str = "run"  # the command that would write those on its own
    outputs: Callable[[], Any] | None = None  # what to fingerprint of them, if not their content
    check: Callable[[], None] | None = None  # may refuse a run, before anything is changed
    libraries: Sequence[str] = ()  # of extras, looked for before the first step runs

    def load(self, directory: Path) -> Outcome | None:
        """The outcome of the last run, unless its inputs or its outputs have changed since."""
        saved = self._checkpoint(directory).load()
        return saved and Outcome(**saved)

    def perform(self, directory: Path) -> Outcome:
        def timed() -> dict[str, Any]:
            start, cpu_start = time.monotonic(), _cpu_seconds()
            outcome = self.run() or Outcome()
            outcome.times["seconds"] = round(time.monotonic() - start, 1)
            outcome.times["cpu_seconds"] = round(_cpu_seconds() - cpu_start, 1)
            return asdict(outcome)

        return Outcome(**self._checkpoint(directory).run(timed))

    def _checkpoint(self, directory: Path) -> Checkpoint:
        path = directory / RECORDS / f"{self.name.replace(' ', '.')}.json"
        return Checkpoint(path, self.inputs, self.outputs or (lambda: self.paths))


def _cpu_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)
