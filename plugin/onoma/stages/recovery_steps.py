"""The steps that search, choose weights and rescore."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from onoma.batch.outputs import FILES
from onoma.batch.run import CANDIDATES, recover_all, search_all
from onoma.batch.task import RecoveryTask
from onoma.recovery.options import Sources
from onoma.stages.stage import Stage
from onoma.stages.steps import Outcome, Step
from onoma.stages.workspace import SpeechSet, Workspace

logger = logging.getLogger(__name__)


def recovery_steps(workspace: Workspace) -> Iterator[Step]:
    yield from map(_search, workspace.sets)
    for each in workspace.sets:
        if each.name == workspace.config.calibration.set:
            yield _calibrate(each)
    yield from map(_recover, workspace.sets)


def recovery_inputs(speech: SpeechSet, sources: Sources) -> Any:
    """What to fingerprint. The model counts by its parts, wherever it lies."""
    workspace = speech.workspace
    model = workspace.model_parts("corpus", "ranker", "sounds", "lm")
    return speech.evidence, replace(sources, model=None), model, workspace.config.recovery


def _uncalibrated(speech: SpeechSet) -> Sources:
    return replace(speech.sources, calibration=speech.workspace.config.calibration.file)


def _task(speech: SpeechSet, sources: Sources) -> RecoveryTask:
    return RecoveryTask(speech.speech, sources, speech.workspace.config.recovery, speech.dates)


def _candidates(speech: SpeechSet) -> Path:
    return speech.directory / CANDIDATES


def _search(speech: SpeechSet) -> Step:
    def inputs() -> Any:
        return recovery_inputs(speech, _uncalibrated(speech))

    def run() -> Outcome:
        summary = search_all(
            _task(speech, _uncalibrated(speech)), speech.directory, speech.workspace.jobs
        )
        return Outcome(failed=summary.failed)

    # It follows the language model, whose trigram decodes the posteriors.
    return Step(
        Stage.FOCUSING, f"search {speech.name}", inputs, run, [_candidates(speech)], "recover"
    )


def _calibrate(speech: SpeechSet) -> Step:
    config, references = speech.workspace.config, speech.given.references
    out_file = speech.workspace.calibration
    assert out_file

    def inputs() -> Any:
        own = references, _candidates(speech), config.calibration
        return recovery_inputs(speech, _uncalibrated(speech)), own

    def run() -> Outcome:
        from onoma.batch.calibrate import calibrate

        assert references
        results = calibrate(
            _task(speech, _uncalibrated(speech)),
            references,
            out_file,
            _candidates(speech),
            config.calibration.refit,
        )
        return Outcome({"calibration": results})

    return Step(Stage.SECOND_PASS, "calibrate", inputs, run, [out_file], "calibrate")


def _recover(speech: SpeechSet) -> Step:
    workspace, config = speech.workspace, speech.workspace.config
    # Refitted confusions change what the search finds.
    candidates = None if config.calibration.refit else _candidates(speech)

    def run() -> Outcome:
        summary = recover_all(
            _task(speech, speech.sources), speech.directory, workspace.jobs, candidates
        )
        logger.info("%d names written in %d documents", summary.accepted, summary.documents)
        return Outcome({speech.name: {"failed": summary.failed}}, summary.failed)

    return Step(
        Stage.SECOND_PASS,
        f"recover {speech.name}",
        inputs=lambda: (recovery_inputs(speech, speech.sources), candidates),
        paths=[speech.directory / name for name in (*FILES, "recovery.json")],
        command="recover",
        run=run,
    )
