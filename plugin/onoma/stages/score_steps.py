"""The steps that score: each set's transcript, and recovery against the size of the list."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from onoma.batch.run import recover_all
from onoma.scoring.files import score_files
from onoma.scoring.list_sizes import f1_against_n, plot_f1_against_n
from onoma.stages.config import MODEL
from onoma.stages.recovery_steps import recovery_inputs, recovery_task
from onoma.stages.stage import Stage
from onoma.stages.steps import Outcome, Step
from onoma.stages.workspace import SpeechSet, Workspace
from onoma_kws.formats.symbols import read_vocabulary

logger = logging.getLogger(__name__)


def scoring_steps(workspace: Workspace) -> Iterator[Step]:
    scored = [(each, each.given.references) for each in workspace.sets if each.given.references]
    yield from (_score(each, references) for each, references in scored)
    sizes = workspace.config.list_sizes
    for each, references in scored if sizes.sizes else ():
        if each.name in sizes.sets or not sizes.sets:
            yield _list_sizes(each, references)


def _score(speech: SpeechSet, references: Path) -> Step:
    workspace, config = speech.workspace, speech.workspace.config
    first_pass = speech.given.transcript or speech.directory / "first-pass.ctm"
    transcript, hits = speech.transcript_in(speech.directory), speech.directory / "hits.jsonl"

    def run() -> Outcome:
        words = read_vocabulary(workspace.vocabulary) if workspace.vocabulary else None
        scores = score_files(
            references,
            transcript,
            words,
            segments=speech.segments,
            baseline=first_pass,
            hits=hits,
            language=config.language or config.model.corpus.language,
        )
        return Outcome({speech.name: scores})

    def inputs() -> Any:
        return references, [first_pass, transcript, hits], workspace.vocabulary, speech.segments

    return Step(Stage.SCORING, f"score {speech.name}", inputs, run)


def _list_sizes(speech: SpeechSet, references: Path) -> Step:
    workspace, config = speech.workspace, speech.workspace.config
    plot = speech.directory / "f1-against-n.png"

    def run() -> Outcome:
        assert workspace.vocabulary is not None
        transcripts: dict[str, dict[int, Path]] = {}
        failed: list[str] = []
        for label, model in {MODEL: workspace.model, **config.list_sizes.models}.items():
            for size in config.list_sizes.sizes:
                logger.info("the top %d names by %s", size, label)
                out_dir = speech.directory / "top-N" / f"{label}-{size}"
                task = recovery_task(speech, replace(speech.sources, model=model))
                task = replace(task, options=replace(config.recovery, top_n=size))
                failed += recover_all(task, out_dir, workspace.jobs).failed
                transcripts.setdefault(label, {})[size] = speech.transcript_in(out_dir)
        words = read_vocabulary(workspace.vocabulary)
        table = f1_against_n(references, words, transcripts, speech.segments)
        plot_f1_against_n(table, plot)
        return Outcome({speech.name: {"f1_against_n": table}}, failed)

    def inputs() -> Any:
        own = references, workspace.vocabulary, config.list_sizes
        return recovery_inputs(speech, speech.sources), own

    name = f"list-sizes {speech.name}"
    return Step(Stage.SCORING, name, inputs, run, [plot], libraries=("matplotlib",))
