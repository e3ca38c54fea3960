"""Fitting the classifiers of both rounds to labelled candidates."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from onoma.recovery.features import FEATURES, QUICK_FEATURES
from onoma.recovery.rounds import Rounds, plausible, with_document_features
from onoma_kws.runtime.arrays import offsets_of
from onoma_kws.search.candidates import Candidates
from onoma_kws.search.classifier import Classifier

# Evidence that an install or a language may lack. It is hidden in a share of the cases.
_OPTIONAL = (["lattice_ratio"], ["name_lift", "heard_lift"])
_HIDDEN_SHARE = 0.1
# The weights of a wrong edit that spoils a right word, and of one whose words were wrong anyway.
_SPOILING, _HARMLESS = 2.0, 0.5


def join(documents: Sequence[Candidates]) -> Candidates:
    """Return the candidates of several documents as one table, with a `document` column."""
    sizes = list(map(len, documents))
    names = dict.fromkeys(name for each in documents for name in each.features)
    features = {n: np.concatenate([each[n] for each in documents], dtype=np.float32) for n in names}
    features["document"] = np.repeat(np.arange(len(sizes), dtype=np.float32), sizes)
    first = offsets_of([each.keyword.max() + 1 for each in documents])[:-1].repeat(sizes)
    keyword, span = (
        np.concatenate([getattr(each, n) for each in documents]) for n in ("keyword", "span")
    )
    return Candidates(first + keyword, span, features)


def second_round_cases(cases: Candidates, first: Classifier) -> Candidates:
    """Return the labelled candidates that the second round would see, with all their features."""
    found = plausible(cases, first)
    return with_document_features(found.take(found["allowed"] > 0))


def fit_rounds(
    cases: Candidates,
    start: Rounds,
    first: Mapping[str, Any],
    second: Mapping[str, Any],
    only: Collection[str] | None = None,
) -> Rounds:
    """Add trees to both rounds. A wrong edit counts for more where it would spoil a right word.

    Args:
        cases: what `join` makes of `labelled` documents.
        first, second: LightGBM's settings for each round.
        only: the names of the features to use; by default, all.
    """
    quick, every = (
        [f for f in each if only is None or f.name in only] for each in (QUICK_FEATURES, FEATURES)
    )
    draw = np.random.default_rng(0)
    for names in _OPTIONAL:
        is_hidden = (draw.random(int(cases["document"].max()) + 1) < _HIDDEN_SHARE)[
            cases["document"].astype(int)
        ]
        cases = cases.with_features({n: np.where(is_hidden, np.nan, cases[n]) for n in names})
    # Most candidates are wrong and sound far off, and a weighted sample teaches as much as all.
    share = np.where(
        cases["placed"] > 0,
        1,
        np.clip(np.exp(np.minimum(cases["match_per_phone"] + 0.3, 0) * 3), 0.1, 1),
    )
    kept = draw.random(len(cases)) < share
    sample = cases.take(kept)
    early = start.first.fit(quick, sample.features, sample["placed"] > 0, 1 / share[kept], **first)
    cases = second_round_cases(cases, early)
    is_right = cases["right"] > 0
    weights = np.select([is_right, cases["lost"] > 0], [1.0, _SPOILING], _HARMLESS)
    return Rounds(early, start.second.fit(every, cases.features, is_right, weights, **second))
