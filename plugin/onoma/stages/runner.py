"""Running an experiment: the steps of the chosen stages that are not up to date."""

import dataclasses
import json
import logging
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any

from onoma.experiment import MANIFEST, RESULTS
from onoma.parallel import Jobs
from onoma.resume import locked, remove_partials
from onoma.stages.config import LANG, MODEL, RANKERS_FOLDER, Config
from onoma.stages.first_pass import first_pass_steps
from onoma.stages.loading import dump_options, merge
from onoma.stages.numbers import Stage
from onoma.stages.recovering import recovery_steps
from onoma.stages.scoring import scoring_steps
from onoma.stages.steps import RECORDS, Record, Step, current_record, run_step
from onoma.stages.training import training_steps
from onoma.stages.workspace import Workspace
from onoma_kws.errors import InputError
from onoma_kws.files import atomic_text

_OPTIONS, _TIMES = "options.yaml", "times.json"

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class RunSummary:
    results: dict[str, Any]  # as in results.json
    ran: Sequence[str]  # the steps that were not up to date
    failed: Sequence[str]  # what went wrong, a line each


def run_experiment(
    config: Config,
    directory: Path,
    jobs: Jobs,
    stages: Collection[Stage] = tuple(Stage),
    force: bool = False,
) -> RunSummary:
    """With `force`, the chosen stages run even if they are up to date."""
    workspace = Workspace(config, directory.absolute(), jobs)
    if Stage.CORPUS in stages:
        _require_inputs(config)
    builders = (training_steps, first_pass_steps, recovery_steps, scoring_steps)
    steps = sorted(
        (step for build in builders for step in build(workspace)), key=attrgetter("stage")
    )
    with locked(directory):
        _claim(workspace)
        ran, records = _run_steps(steps, directory, stages, force)
        workspace.describe().save()  # again, now that the lang dir has its words
        results = _write_results(directory, records)
    failed = dict.fromkeys(cause for record in records.values() for cause in record.failed)
    return RunSummary(results, ran, list(failed))


def _run_steps(
    steps: Sequence[Step], directory: Path, stages: Collection[Stage], force: bool
) -> tuple[list[str], dict[str, Record]]:
    """Return the names of the steps that ran, and the records of all that are now up to date."""
    ran, records, is_cut_off = [], {}, False
    for step in steps:
        title = f"Stage {step.stage} ({step.stage.label}): {step.name}"
        record = current_record(step, directory)
        if step.stage not in stages:
            if record is None and step.stage < min(stages):
                logger.warning("%s is not up to date, and is skipped", title)
            # What follows a step that is yet to run again will change with it.
            is_cut_off |= record is None and step.stage > max(stages)
        elif record is None or record.failed or force:
            logger.info("%s", title)
            (directory / RESULTS).unlink(missing_ok=True)
            record = run_step(step, directory)
            ran.append(step.name)
        else:
            logger.info("%s is up to date", title)
        if record is not None and not is_cut_off:
            records[step.name] = record
    return ran, records


def _require_inputs(config: Config) -> None:
    """Name a missing file now, and not after an hour of training."""
    for key, path in _paths(config, ()):
        is_unused = key[1:] in (("text",), ("arpa",)) and getattr(config, key[0]).directory
        is_pattern = key[-1] == "lattices" and any(mark in str(path) for mark in "*?[")
        if not (path.exists() or is_unused or is_pattern):
            raise InputError(path, f"no such file or directory (given as {'.'.join(key)})")


def _paths(value: Any, key: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Path]]:
    if isinstance(value, Path):
        yield key, value
    elif isinstance(value, tuple):
        yield from (found for each in value for found in _paths(each, key))
    elif dataclasses.is_dataclass(value) or isinstance(value, Mapping):
        for name, inner in (value if isinstance(value, Mapping) else vars(value)).items():
            yield from _paths(inner, (*key, name))


def _claim(workspace: Workspace) -> None:
    """Mark the directory as an experiment, unless that puts the user's own files at risk."""
    directory, config = workspace.directory, workspace.config
    names = [name for name in config.sets if not _is_set_directory(directory / name)]
    if not (directory / MANIFEST).exists():
        names += [RESULTS, _OPTIONS, _TIMES, "calibration.json", RANKERS_FOLDER]
        names += [MODEL] * config.trains_model + [LANG] * workspace.builds_lang
    if taken := [name for name in names if (directory / name).exists()]:
        raise InputError(directory, f"already holds '{taken[0]}'; give a new directory")
    workspace.describe().save()
    for folder in (RECORDS, MODEL, RANKERS_FOLDER):
        remove_partials(directory / folder)
    with atomic_text(directory / _OPTIONS) as file:
        file.write(dump_options(config))


def _is_set_directory(path: Path) -> bool:
    """Whether a stage made it. One that shows no file yet has nothing to lose."""
    shown = {each.name for each in path.glob("[!.]*")}
    return not shown or not shown.isdisjoint(("decode", "findings", "recovery.json"))


def _write_results(directory: Path, records: Mapping[str, Record]) -> dict[str, Any]:
    results: dict[str, Any] = {}
    for record in records.values():
        results = merge(results, record.results)
    times = {
        name: {"seconds": record.seconds, "cpu_seconds": record.cpu_seconds}
        for name, record in records.items()
    }
    for name, content in ((_TIMES, times), (RESULTS, results)):
        with atomic_text(directory / name) as file:
            json.dump(content, file, indent=1, ensure_ascii=False)
    return results
