"""The steps that score: each set's transcript, and recovery against the size of the list."""

import logging
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from onoma.batch.run import recover_all
from onoma.batch.task import RecoveryTask
from onoma.model.store import read_parts, revise
from onoma.scoring.files import score_files
from onoma.scoring.list_sizes import f1_against_n, plot_f1_against_n
from onoma.stages.config import RANKERS_FOLDER
from onoma.stages.recovery_steps import recovery_inputs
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
    workspace = speech.workspace
    files = [speech.directory / name for name in ("first-pass.ctm", "transcript.ctm", "hits.jsonl")]

    def run() -> Outcome:
        first_pass, transcript, hits = files
        words = read_vocabulary(workspace.vocabulary) if workspace.vocabulary else None
        scores = score_files(
            references, transcript, words, segments=speech.segments, baseline=first_pass, hits=hits
        )
        return Outcome({speech.name: scores})

    def inputs() -> Any:
        return references, files, workspace.vocabulary, speech.segments

    return Step(Stage.SCORING, f"score {speech.name}", inputs, run)


def _list_sizes(speech: SpeechSet, references: Path) -> Step:
    workspace, config = speech.workspace, speech.workspace.config
    plot = speech.directory / "f1-against-n.png"

    def run() -> Outcome:
        assert workspace.vocabulary is not None
        transcripts: dict[str, dict[int, Path]] = {}
        failed: list[str] = []
        for label, model in _ranker_models(workspace).items():
            for size in config.list_sizes.sizes:
                logger.info("the top %d names by %s", size, label)
                out_dir = speech.directory / "top-N" / f"{label}-{size}"
                sources = replace(speech.sources, model=model)
                options = replace(config.recovery, top_n=size)
                failed += recover_all(
                    RecoveryTask(speech.speech, sources, options, speech.dates),
                    out_dir,
                    workspace.jobs,
                ).failed
                transcripts.setdefault(label, {})[size] = out_dir / "transcript.ctm"
        words = read_vocabulary(workspace.vocabulary)
        table = f1_against_n(references, words, transcripts, speech.segments)
        plot_f1_against_n(table, plot)
        return Outcome({speech.name: {"f1_against_n": table}}, failed)

    def inputs() -> Any:
        own = references, workspace.vocabulary, config.list_sizes
        return recovery_inputs(speech, speech.sources), own

    return Step(Stage.SCORING, f"list-sizes {speech.name}", inputs, run, [plot])


def _ranker_models(workspace: Workspace) -> dict[str, Path]:
    """The experiment's model, and for each other ranker one that links to its other parts."""
    from onoma.ranking.presets import train_rankers

    assert workspace.model is not None
    models, labels = {"model": workspace.model}, workspace.config.list_sizes.rankers
    parts, folder = read_parts(workspace.model), workspace.directory / RANKERS_FOLDER
    for label, ranker in train_rankers(parts["corpus"], labels, folder).items() if labels else ():
        models[label] = folder / f"with-{label}"
        with revise(models[label]) as revision:
            for part, source in (parts | {"ranker": ranker}).items():
                target = revision.new_part(part)
                shutil.copytree(
                    source, target, False, shutil.ignore_patterns(".*"), _link, dirs_exist_ok=True
                )
    return models


def _link(source: str, target: str) -> None:
    try:
        Path(target).hardlink_to(source)
    except OSError:  # it is on another file system
        shutil.copyfile(source, target)
