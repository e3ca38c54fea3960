"""The steps that calibrate and recover."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from onoma.batch.outputs import FILES
from onoma.batch.run import recover_all
from onoma.batch.task import RecoveryTask
from onoma.recovery.options import Sources
from onoma.stages.stage import Stage
from onoma.stages.steps import Outcome, Step
from onoma.stages.workspace import SpeechSet, Workspace
from onoma_kws.transcripts.writer import FOLDER

logger = logging.getLogger(__name__)


def recovery_steps(workspace: Workspace) -> Iterator[Step]:
    for each in workspace.sets:
        if each.name == workspace.config.calibration.set:
            yield _calibrate(each)
    yield from map(_recover, workspace.sets)


def recovery_inputs(speech: SpeechSet, sources: Sources) -> Any:
    """What to fingerprint. The model counts by its parts, wherever it lies."""
    workspace = speech.workspace
    model = workspace.model_parts("corpus", "ranker", "sounds", "lm")
    return speech.evidence, replace(sources, model=None), model, workspace.config.recovery


def recovery_task(speech: SpeechSet, sources: Sources) -> RecoveryTask:
    return RecoveryTask(speech.speech, sources, speech.workspace.config.recovery, speech.dates)


def _calibrate(speech: SpeechSet) -> Step:
    options, out_file = speech.workspace.config.calibration, speech.workspace.calibration
    sources, references = replace(speech.sources, calibration=options.file), speech.given.references
    assert out_file and references

    def run() -> Outcome:
        from onoma.batch.calibrate import calibrate

        task = recovery_task(speech, sources)
        return Outcome({"calibration": calibrate(task, references, out_file, refit=options.refit)})

    return Step(
        Stage.SECOND_PASS,
        "calibrate",
        inputs=lambda: (recovery_inputs(speech, sources), references, options),
        run=run,
        paths=[out_file],
        command="calibrate",
        libraries=("lightgbm",) * options.refit,
    )


def _recover(speech: SpeechSet) -> Step:
    def run() -> Outcome:
        task = recovery_task(speech, speech.sources)
        summary = recover_all(task, speech.directory, speech.workspace.jobs)
        logger.info("%d names written in %d documents", summary.accepted, summary.documents)
        return Outcome({speech.name: {"failed": summary.failed}}, summary.failed)

    paths = [speech.directory / name for name in (*FILES, "recovery.json")]
    edited = [speech.directory / FOLDER] if speech.given.transcript else []
    return Step(
        Stage.SECOND_PASS,
        f"recover {speech.name}",
        inputs=lambda: recovery_inputs(speech, speech.sources),
        run=run,
        paths=paths,
        outputs=lambda: paths + edited,
        command="recover",
    )
