"""Choosing the threshold and the rescoring weights."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from onoma.recovery.engine import Decided
from onoma.recovery.options import Weights
from onoma.scoring.judging import Counts, Reference, judge
from onoma.scoring.measures import totals
from onoma.scoring.words import KnownWords

_GRIDS = {
    "threshold": (0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.6),
    "hit": (2.0, 3.0, 5.0, 10.0, 20.0, 40.0),
    "new_lm": (0.0, 0.25, 0.5, 0.75, 1.0, 1.25, 1.5),
    "first_pass_lm": (0.0, 0.25, 0.5, 0.75, 1.0, 1.5),
    "word": (-4.0, -2.0, -1.0, 0.0, 1.0, 2.0, 3.0),
}
_WER_PRICE = 10.0  # a point of WER, or of harm to other words, is worth ten of F1
_LEAST_GAIN = 0.003  # below which a change is taken for noise

DecidedDocument = tuple[Reference, Decided]


def judge_choices(
    documents: Sequence[DecidedDocument], known: KnownWords | None, weights: Weights
) -> list[Counts]:
    transcripts = ((reference, decided.words(weights)) for reference, decided in documents)
    return [judge(reference, words, known).counts for reference, words in transcripts]


def evaluate(
    documents: Sequence[DecidedDocument], known: KnownWords | None, weights: Weights
) -> dict[str, Any]:
    return totals(judge_choices(documents, known, weights))


def tune_weights(
    documents: Sequence[DecidedDocument], known: KnownWords | None, start: Weights
) -> Weights:
    """One weight at a time, for F1 and WER together, over n-best lists that are drawn once."""

    def merit(weights: Weights) -> float:
        scores = evaluate(documents, known, weights)
        return scores["f1"] - _WER_PRICE * (scores["wer"] + scores["other_missed"])

    best, best_merit = start, merit(start)
    for name, grid in 2 * list(_GRIDS.items()):
        merits = {value: merit(replace(best, **{name: value})) for value in grid}
        value = max(merits, key=merits.__getitem__)
        if merits[value] > best_merit + _LEAST_GAIN:
            best, best_merit = replace(best, **{name: value}), merits[value]
    return best
