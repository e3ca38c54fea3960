"""Running an experiment: the steps of the chosen stages that are not up to date."""

import json
import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any

from onoma.model.experiment import MANIFEST, RESULTS
from onoma.parallel import Jobs
from onoma.parallel.resume import locked, remove_partials
from onoma.stages.config import Config
from onoma.stages.first_pass_steps import first_pass_steps
from onoma.stages.recovery_steps import recovery_steps
from onoma.stages.score_steps import scoring_steps
from onoma.stages.stage import Stage
from onoma.stages.steps import RECORDS, Outcome, Step
from onoma.stages.text_steps import training_steps
from onoma.stages.workspace import Workspace
from onoma.stages.yaml_options import dump_options, merge
from onoma_kws.errors import InputError, OutputError
from onoma_kws.files import write_text
from onoma_kws.outputs import claim, find_paths, remove
from onoma_kws.runtime.extras import require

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
    """Run the chosen stages' steps that are out of date, or with `force` all their steps."""
    workspace = Workspace(config, directory.absolute(), jobs)
    if Stage.CORPUS in stages:
        _require_inputs(config)
    builders = (training_steps, first_pass_steps, recovery_steps, scoring_steps)
    steps = sorted(
        (step for build in builders for step in build(workspace)), key=attrgetter("stage")
    )
    with locked(directory):
        chosen = [step for step in steps if step.stage in stages]
        due = (step for step in chosen if step.libraries and (force or not step.load(directory)))
        require(*{library for step in due for library in step.libraries})
        _claim(workspace, chosen)
        workspace.describe().save()
        remove_partials(directory / RECORDS)
        write_text(directory / _OPTIONS, dump_options(config))
        ran, outcomes = _run_steps(steps, directory, stages, force)
        workspace.describe().save()  # again, now that the lang dir has its words
        results = _write_results(directory, outcomes)
    failed = dict.fromkeys(cause for outcome in outcomes.values() for cause in outcome.failed)
    return RunSummary(results, ran, list(failed))


def _run_steps(
    steps: Sequence[Step], directory: Path, stages: Collection[Stage], force: bool
) -> tuple[list[str], dict[str, Outcome]]:
    """Return the names of the steps that ran, and the outcomes of all that are now up to date."""
    ran, outcomes, is_cut_off = [], {}, False
    for step in steps:
        title = f"Stage {step.stage} ({step.stage.label}): {step.name}"
        outcome = step.load(directory)
        if step.stage not in stages:
            if outcome is None and step.stage < min(stages):
                logger.warning("%s is not up to date, and is skipped", title)
            # What follows a step that is yet to run again will change with it.
            is_cut_off |= outcome is None and step.stage > max(stages)
        elif outcome is None or outcome.failed or force:
            logger.info("%s", title)
            if step.check:
                step.check()
            remove(directory / RESULTS)
            outcome = step.perform(directory)
            ran.append(step.name)
        else:
            logger.info("%s is up to date", title)
        if outcome is not None and not is_cut_off:
            outcomes[step.name] = outcome
    return ran, outcomes


def _require_inputs(config: Config) -> None:
    """Name a missing file now, and not after an hour of training."""
    for key, path in find_paths(config):
        is_unused = key[1:] in (("text",), ("arpa",)) and getattr(config, key[0]).directory
        is_pattern = key[-1] == "lattices" and any(mark in str(path) for mark in "*?[")
        if not (path.exists() or is_unused or is_pattern):
            raise InputError(path, f"no such file or directory (given as {'.'.join(key)})")


def _claim(workspace: Workspace, steps: Sequence[Step]) -> None:
    """Refuse now whatever a step would refuse later, and a model that no run made."""
    directory, config = workspace.directory, workspace.config
    if not (directory / MANIFEST).exists():
        for path in (path for step in steps for path in step.paths if path.is_file()):
            raise OutputError(path, "it is not the output of `onoma run`")
    claim("run", [directory / name for name in (MANIFEST, RESULTS, _OPTIONS, _TIMES)], config)
    for step in steps:
        claim(step.command, step.paths, config)


def _write_results(directory: Path, outcomes: Mapping[str, Outcome]) -> dict[str, Any]:
    results: dict[str, Any] = {}
    for outcome in outcomes.values():
        results = merge(results, outcome.results)
    times = {name: outcome.times for name, outcome in outcomes.items()}
    for name, content in ((_TIMES, times), (RESULTS, results)):
        write_text(directory / name, json.dumps(content, indent=1, ensure_ascii=False))
    return results
