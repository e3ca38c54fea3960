"""Fitting recovery to a user's dev set."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from onoma.batch.references import document_references, scoring_vocabulary
from onoma.batch.task import RecoveryTask, SpeechRecovery
from onoma.recovery.candidates.record import Candidates
from onoma.recovery.hits.features import with_sentence_features
from onoma.recovery.training.labels import labelled, mistakes
from onoma.recovery.training.trainer import LabelledDocument, adapt
from onoma.recovery.training.weights import DecidedDocument, evaluate, tune_weights
from onoma.scoring.judging import Reference
from onoma_kws.errors import OnomaError
from onoma_kws.outputs import claim


def calibrate(
    task: RecoveryTask,
    reference: Path,
    out_file: Path,
    candidates: Path | None = None,
    refit: bool = False,
) -> dict[str, Any]:
    """Choose the threshold and the rescoring weights, and save them for `Sources.calibration`.

    Args:
        candidates: a folder that `search_all` wrote, to spare searching again.
        refit: also adapt the confusions and the classifier.

    Returns:
        The weights, and F1 and WER on this set before and after.
    """
    claim("calibrate", [out_file], (task.speech.files, task.sources, reference))
    recovery = SpeechRecovery(task)
    engine = recovery.engine
    references = document_references(reference, task.speech, engine.vocabulary)
    known, start = scoring_vocabulary(engine.vocabulary), engine.weights
    if candidates is None:
        found = _search(recovery, references)
    else:
        found = [Candidates.load(candidates, each.id) for each in references]
    if not any(each.rows for each in found):
        raise OnomaError("search found no candidates, so there is nothing to fit on")
    documents = _decide(recovery, references, found)
    before = evaluate(documents, known, start)
    if refit:
        documents = _decide(recovery, references, _refit(recovery, references, found))
    weights = tune_weights(documents, known, start)
    replace(engine.calibration, weights=weights).save(out_file)
    after = evaluate(documents, known, weights)
    return {
        "weights": asdict(weights),
        "before": {key: before[key] for key in ("f1", "wer")},
        "after": {key: after[key] for key in ("f1", "wer")},
    }


def _search(recovery: SpeechRecovery, references: Sequence[Reference]) -> list[Candidates]:
    shown = tqdm(references, "searching", unit="document", disable=None, leave=False)
    return [recovery.search(each.id, recovery.hints(each.id))[1] for each in shown]


def _decide(
    recovery: SpeechRecovery, references: Sequence[Reference], found: Sequence[Candidates]
) -> list[DecidedDocument]:
    documents = list[DecidedDocument]()
    for reference, candidates in zip(references, found, strict=True):
        utterances, hints = recovery.load(reference.id), recovery.hints(reference.id)
        documents.append((reference, recovery.engine.decide(utterances, candidates, hints)))
    return documents


def _refit(
    recovery: SpeechRecovery, references: Sequence[Reference], found: Sequence[Candidates]
) -> list[Candidates]:
    """Change the engine's calibration, and return what its search then finds."""
    engine = recovery.engine
    old, language = engine.calibration, engine.pronouncer.language
    pairs = {
        pair
        for reference, each in zip(references, found, strict=True)
        for pair in mistakes(each.one_bests, reference.words, engine.vocabulary, language)
    }
    engine.use(replace(old, confusions=old.confusions.refit(sorted(pairs), engine.pronouncer)))
    found, documents = _search(recovery, references), []
    for reference, each in zip(references, found, strict=True):
        each = with_sentence_features(each, engine.sentence_model(recovery.hints(reference.id)))
        documents.append(LabelledDocument(labelled(each, reference.words, language), reference.id))
    engine.use(replace(engine.calibration, rounds=adapt(old.rounds, documents)))
    return found
