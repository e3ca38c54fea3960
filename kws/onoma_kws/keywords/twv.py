"""Term-weighted value: one less the mean, over keywords, of P(miss) + BETA * P(false alarm)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from onoma_kws.errors import OnomaError
from onoma_kws.keywords.trials import Trials
from onoma_kws.runtime.arrays import Floats

BETA = 999.9  # NIST's: a false alarm costs a tenth of a hit, and a keyword's prior is 1e-4


@dataclass(frozen=True)
class DetCurve:
    """Mean error rates when all the detections at or above each score are accepted."""

    threshold: Floats  # falling
    miss: Floats
    false_alarm: Floats


def det_curve(trials: Sequence[Trials], seconds: float) -> DetCurve:
    said = [each for each in trials if each.targets]
    steps = [np.empty((3, 0))]
    for each in said:
        gained, lost = each.correct / each.targets, ~each.correct / _non_targets(each, seconds)
        steps.append(np.stack([each.score, gained / len(said), lost / len(said)]))
    score, gained, lost = np.concatenate(steps, axis=1)
    negated, place = np.unique(-score, return_inverse=True)
    found, false = (
        np.bincount(place, weights).astype(float).cumsum() for weights in (gained, lost)
    )
    return DetCurve(-negated, 1 - found, false)


def keyword_value(trials: Trials, seconds: float) -> dict[str, Any]:
    """One keyword's counts and value. A keyword that is never said has no value."""
    correct = int((trials.accepted & trials.correct).sum())
    false_alarms = int(trials.accepted.sum()) - correct
    p_miss = 1 - correct / trials.targets if trials.targets else None
    p_false_alarm = false_alarms / _non_targets(trials, seconds)
    return {
        "text": trials.keyword.text,
        "targets": trials.targets,
        "detections": len(trials.score),
        "correct": correct,
        "false_alarms": false_alarms,
        "misses": trials.targets - correct,
        "p_miss": p_miss,
        "p_false_alarm": p_false_alarm,
        "twv": None if p_miss is None else 1 - p_miss - BETA * p_false_alarm,
    }


def summarise(trials: Sequence[Trials], seconds: float) -> dict[str, Any]:
    """ATWV at the stated decisions and MTWV at the best threshold, over the keywords said."""
    rows = [keyword_value(each, seconds) for each in trials if each.targets]
    means = {"atwv": "twv", "p_miss": "p_miss", "p_false_alarm": "p_false_alarm"}
    summary: dict[str, Any] = {
        key: float(np.mean([row[column] for row in rows])) if rows else None
        for key, column in means.items()
    }
    curve = det_curve(trials, seconds)
    values = 1 - curve.miss - BETA * curve.false_alarm
    if len(values):
        best = values.argmax()
        summary |= {"mtwv": float(values[best]), "mtwv_threshold": float(curve.threshold[best])}
    else:
        summary |= {"mtwv": 0.0 if rows else None, "mtwv_threshold": None}
    counts = ("targets", "detections", "correct", "false_alarms", "misses")
    return (
        summary | {"keywords": len(rows)} | {key: sum(row[key] for row in rows) for key in counts}
    )


def _non_targets(trials: Trials, seconds: float) -> int:
    """Each second of audio is one trial."""
    if round(seconds) <= trials.targets:
        raise OnomaError(
            f"{seconds:g} s of audio is too little to score {trials.targets} occurrences "
            f"of {trials.keyword.text!r}"
        )
    return round(seconds) - trials.targets
