"""A step of a stage, and the record by which it is known to be up to date."""

import json
import resource
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from onoma.resume import fingerprint
from onoma.stages.numbers import Stage
from onoma_kws.files import atomic_text

RECORDS = ".stages"


@dataclass(frozen=True)
class Outcome:
    results: dict[str, Any] = field(default_factory=dict)  # its share of results.json
    failed: Sequence[str] = ()  # the segments that it could not process


@dataclass(frozen=True)
class Step:
    """`inputs` and `outputs` give what to fingerprint, once the steps before have run."""

    stage: Stage
    name: str
    inputs: Callable[[], Any]
    outputs: Callable[[], Any]
    run: Callable[[], Outcome | None]


@dataclass(frozen=True)
class Record:
    inputs: str
    outputs: str
    results: dict[str, Any]
    failed: Sequence[str]
    seconds: float
    cpu_seconds: float


def current_record(step: Step, directory: Path) -> Record | None:
    """The record of the step's last run, unless its inputs or its outputs have changed since."""
    try:
        record = Record(**json.loads(_path(step, directory).read_text(encoding="utf-8")))
    except (FileNotFoundError, ValueError, TypeError):
        return None
    now = fingerprint(step.inputs()), fingerprint(step.outputs())
    return record if now == (record.inputs, record.outputs) else None


def run_step(step: Step, directory: Path) -> Record:
    path = _path(step, directory)
    path.unlink(missing_ok=True)  # first, so that no crash leaves it beside newer outputs
    inputs, start, cpu_start = fingerprint(step.inputs()), time.monotonic(), _cpu_seconds()
    outcome = step.run() or Outcome()
    times = round(time.monotonic() - start, 1), round(_cpu_seconds() - cpu_start, 1)
    record = Record(inputs, fingerprint(step.outputs()), outcome.results, outcome.failed, *times)
    with atomic_text(path) as file:
        json.dump(asdict(record), file)
    return record


def _path(step: Step, directory: Path) -> Path:
    return directory / RECORDS / f"{step.name.replace(' ', '.')}.json"


def _cpu_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)
