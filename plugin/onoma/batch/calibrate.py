"""Fitting recovery to a user's dev set."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from tqdm import tqdm

from onoma.batch.references import document_references, scoring_vocabulary
from onoma.batch.task import RecoveryTask, SpeechRecovery
from onoma.recovery.document import Document
from onoma.recovery.engine import Decision, Engine, Hints
from onoma.recovery.fitting import fit_rounds, join
from onoma.recovery.labels import labelled, mistakes, spoken_words
from onoma.recovery.options import Weights
from onoma.recovery.quick_features import quick_features
from onoma.scoring.judging import Reference, judge
from onoma.scoring.measures import totals
from onoma_kws.errors import OnomaError
from onoma_kws.outputs import claim
from onoma_kws.runtime.extras import require

_GRIDS = {
    "threshold": (0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.6, 0.7),
    "new_lm": (0.0, 0.25, 0.5, 0.75, 1.0, 1.25, 1.5),
    "first_pass_lm": (0.0, 0.25, 0.5, 0.75, 1.0, 1.5),
    "word": (-2.0, -1.0, 0.0, 1.0, 2.0, 3.0, 4.0),
}
_WER_PRICE = 10.0  # a point of WER, or of harm to other words, is worth ten of F1
_LEAST_GAIN = 0.003  # below which a change is taken for noise
_ADAPTING = {"num_trees": 40, "num_leaves": 4, "learning_rate": 0.1, "min_sum_hessian_in_leaf": 3}

_Documents = Sequence[tuple[Reference, Document, Hints]]
_Scorer = Callable[[Weights], dict[str, Any]]


def calibrate(
    task: RecoveryTask, reference: Path, out_file: Path, refit: bool = False
) -> dict[str, Any]:
    """Choose the threshold and the rescoring weights, and save them for `Sources.calibration`.

    Args:
        refit: first adapt the confusions and the classifier.

    Returns:
        The weights, and F1 and WER on this set before and after.
    """
    require(*["lightgbm"] * refit)
    claim("calibrate", [out_file], (task.speech.files, task.sources, reference))
    recovery, speech = SpeechRecovery(task), task.speech
    engine = recovery.engine
    references = document_references(reference, speech, engine.vocabulary)
    documents = [
        (each, engine.read(map(speech.load, speech.documents[each.id])), recovery.hints(each.id))
        for each in tqdm(references, "reading", unit="document", disable=None, leave=False)
    ]
    score, best = _scorer(engine, documents), engine.weights
    before = score(best)
    if refit:
        _refit(engine, documents)
        score = _scorer(engine, documents)

    def merit(weights: Weights) -> float:
        scores = score(weights)
        return scores["f1"] - _WER_PRICE * (scores["wer"] + scores["other_missed"])

    for name, grid in 2 * list(_GRIDS.items()):  # one weight at a time
        merits = {each: merit(each) for each in (replace(best, **{name: v}) for v in grid)}
        if max(merits.values()) > merit(best) + _LEAST_GAIN:
            best = max(merits, key=merits.__getitem__)
    replace(engine.calibration, weights=best).save(out_file)
    ends = {"before": before, "after": score(best)}
    return {"weights": asdict(best)} | {
        end: {key: each[key] for key in ("f1", "wer")} for end, each in ends.items()
    }


def _scorer(engine: Engine, documents: _Documents) -> _Scorer:
    """Search once, and return what scores the documents under any weights."""
    found = [
        engine.classify(engine.search(each.id, read, hints), hints)
        for each, read, hints in documents
    ]
    if not any(found):
        raise OnomaError("search found no candidates, so there is nothing to fit on")
    known = scoring_vocabulary(engine.vocabulary)

    @lru_cache(maxsize=1)
    def decide(threshold: float) -> list[Decision]:
        pairs = zip(documents, found, strict=True)
        return [engine.decide(read, own, threshold, hints) for (_, read, hints), own in pairs]

    def score(weights: Weights) -> dict[str, Any]:
        transcripts = (
            [w.word for s in each.segments(weights) for w in s.words]
            for each in decide(weights.threshold)
        )
        pairs = zip(documents, transcripts, strict=True)
        return totals([judge(each, words, known).counts for (each, _, _), words in pairs])

    return score


def _refit(engine: Engine, documents: _Documents) -> None:
    """Add the documents' mistakes to the confusions, and then a few small trees to each round."""
    old, language = engine.calibration, engine.pronouncer.language
    said = {each.id: spoken_words(each.words, language) for each, _, _ in documents}
    pairs = {pair for each, read, _ in documents for pair in mistakes(read, said[each.id])}
    engine.use(replace(old, confusions=old.confusions.refit(sorted(pairs), engine.pronouncer)))
    searched = ((each.id, engine.search(each.id, read, hints)) for each, read, hints in documents)
    cases = join([labelled(s, quick_features(s, engine.pool), said[id]) for id, s in searched if s])
    engine.use(
        replace(engine.calibration, rounds=fit_rounds(cases, old.rounds, _ADAPTING, _ADAPTING))
    )
