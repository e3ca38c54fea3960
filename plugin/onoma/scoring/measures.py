"""Rates over documents, with bootstrap intervals, and the comparison of two systems."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from onoma.scoring.judging import Counts
from onoma_kws.runtime.arrays import Floats, Ints

RESAMPLES = 1000
_TAIL = RESAMPLES // 40  # 2.5% on each side


def rates(totals: Ints | Floats) -> dict[str, Floats]:
    """Every rate of totals whose last axis holds the fields of `Counts`."""
    total = dict(zip(Counts._fields, np.moveaxis(totals, -1, 0), strict=True))
    errors = total["substitutions"] + total["deletions"] + total["insertions"]
    others, written = total["words"] - total["names"], total["hits"] + total["false_alarms"]
    fractions = {
        "wer": (errors, total["words"]),
        "name_wer": (total["name_errors"], total["names"]),
        "other_wer": (errors - total["name_errors"], others),
        "other_missed": (total["others_missed"], others),
        "precision": (total["hits"], written),
        "recall": (total["hits"], total["names"]),
        "f1": (2 * total["hits"], written + total["names"]),
    }
    return {rate: part / np.maximum(whole, 1) for rate, (part, whole) in fractions.items()}


def totals(documents: Sequence[Counts]) -> dict[str, Any]:
    """Sum the counts of some documents.

    Args:
        documents: the `counts` of each one's `Judgement`.

    Returns:
        The fields of `Counts`, and the rates "wer", "name_wer", "other_wer", "other_missed",
        "precision", "recall" and "f1", as fractions.
    """
    total = _table(documents).sum(axis=0)
    counts = dict(zip(Counts._fields, total.tolist(), strict=True))
    return counts | {rate: float(value) for rate, value in rates(total).items()}


def summarise(documents: Sequence[Counts]) -> dict[str, Any]:
    """`totals`, and each rate's 95% interval over documents as RATE_95: None for one document."""
    (resampled,) = _resample(_table(documents))
    intervals = {
        f"{rate}_95": _interval(values, len(documents)) for rate, values in resampled.items()
    }
    return {"documents": len(documents)} | totals(documents) | intervals


def compare(system: Sequence[Counts], baseline: Sequence[Counts]) -> dict[str, dict[str, Any]]:
    """A paired bootstrap: each rate's change from the baseline, its interval and two-sided p."""
    ours, theirs = totals(system), totals(baseline)
    resampled, resampled_baseline = _resample(_table(system), _table(baseline))
    comparison = {}
    for rate, values in resampled.items():
        changes = values - resampled_baseline[rate]
        against = int(min((changes <= 0).sum(), (changes >= 0).sum()))
        # By chance alone, all N documents change the same way with probability 2 ** (1 - N).
        p = max(2 * (against + 1) / (RESAMPLES + 1), 2.0 ** (1 - len(system)))
        comparison[rate] = {
            "change": ours[rate] - theirs[rate],
            "change_95": _interval(changes, len(system)),
            "p": min(1.0, p) if len(system) > 1 else None,
        }
    return comparison


def _table(documents: Sequence[Counts]) -> Ints:
    return np.array(documents, np.int64).reshape(-1, len(Counts._fields))


def _resample(*tables: Ints) -> list[dict[str, Floats]]:
    """The rates of each table under the same draws of documents."""
    count, stacked = len(tables[0]), np.stack(tables).astype(np.float64)
    # The stream of Python's random.Random(0), which is fixed across versions of NumPy.
    random = np.random.RandomState([0])
    sums = [
        np.bincount((random.random_sample(count) * count).astype(int), minlength=count) @ stacked
        for _ in range(RESAMPLES)
    ]
    return [rates(each) for each in np.stack(sums, axis=1)]


def _interval(values: Floats, documents: int) -> list[float] | None:
    return np.sort(values)[[_TAIL, -_TAIL - 1]].tolist() if documents > 1 else None
