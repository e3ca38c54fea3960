"""What a classifier does to labelled cases: the tables that the fit prints for dev."""

import numpy as np
from tabulate import tabulate

from onoma.recovery.engine import LEAST_REPORTED
from onoma.recovery.fitting import second_round_cases
from onoma.recovery.rounds import Rounds
from onoma_kws.search.candidates import Candidates
from onoma_kws.search.overlaps import best_overlapping

_BINS = 10


def edits(cases: Candidates, rounds: Rounds) -> Candidates:
    """Return each place's likeliest candidate, with its `probability`, if it changes a word."""
    found = second_round_cases(cases, rounds.first)
    probability = rounds.second.probabilities(found.features)
    found = found.with_features({"probability": probability}).take(probability >= LEAST_REPORTED)
    each, place = np.arange(len(found)), (found["document"], found["begin"], found["finish"])
    score = found["probability"] + 1e-12 * each
    return found.take((score > best_overlapping(*place, each, score)) & (found["changes"] > 0))


def calibration_error(found: Candidates) -> float:
    """Return the mean gap between probability and truth, over bins of equal width."""
    bins = np.minimum(found["probability"] * _BINS, _BINS - 1).astype(int)
    return np.abs(np.bincount(bins, found["probability"] - found["right"], 1)).sum() / max(
        len(found), 1
    )


def counts(found: Candidates, documents: np.ndarray, threshold: float) -> np.ndarray:
    """Return, for each document, the names fixed, the wrong edits and the words broken: [3, N]."""
    written = found.take(found["probability"] >= threshold)
    columns = written["right"], 1 - written["right"], written["lost"]
    return np.stack(
        [np.bincount(written["document"].astype(int), each, len(documents)) for each in columns]
    )


def table(found: Candidates, documents: np.ndarray, fields: list[str], threshold: float) -> str:
    """Return a row for each group of documents that are alike in some fields."""
    rows, totals = [], counts(found, documents, threshold)
    groups, group = np.unique(documents[fields], return_inverse=True)
    for number, key in enumerate(groups):
        own, (fixed, wrong, broken) = (
            documents[group == number],
            totals[:, group == number].sum(axis=1),
        )
        words, missed = own["words"].sum(), own["missed"].sum()
        rows.append(
            {
                **dict(zip(fields, key, strict=True)),
                "words": words,
                "misheard names": missed,
                "shortlisted": own["shortlisted"].sum() / max(missed, 1),
                "candidates a word": own["candidates"].sum() / words,
                "search s/h": own["seconds"].sum() / words * 9000,
                "fixed": int(fixed),
                "wrong": int(wrong),
                "words broken": int(broken),
                "calibration error": calibration_error(
                    found.take(group[found["document"].astype(int)] == number)
                ),
            }
        )
    return tabulate(rows, "keys", "github", floatfmt=".2f")


def paired_gain(
    one: Candidates, other: Candidates, documents: np.ndarray, threshold: float
) -> np.ndarray:
    """Return how far the first's F1 of edits is above the second's, and its 95% interval."""
    draws = np.random.default_rng(0).poisson(1.0, (500, len(documents))).astype(np.float32)
    draws[0] = 1

    def f1(found: Candidates) -> np.ndarray:
        fixed, wrong, _ = counts(found, documents, threshold) @ draws.T
        return 2 * fixed / (fixed + wrong + draws @ documents["missed"])

    gains = f1(one) - f1(other)
    return np.array([gains[0], *np.quantile(gains, [0.025, 0.975])])
