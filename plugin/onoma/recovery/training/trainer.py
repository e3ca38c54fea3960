"""Training the classifiers of both rounds."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from onoma.recovery.candidates.record import Candidates
from onoma.recovery.hits.document import Rounds, with_document_features
from onoma.recovery.hits.features import DECODER_FEATURES, FEATURES
from onoma_kws.runtime.arrays import Bools, Floats, Ints
from onoma_kws.search.classifier import Boosting, Classifier

FOLDS = 3
_SMOOTH = Boosting(feature_share=0.35, least_leaf_weight=3, random_splits=True)
FIRST_ROUND = replace(_SMOOTH, trees=200, learning_rate=0.2)
SECOND_ROUND = replace(_SMOOTH, trees=700, learning_rate=0.09, networks=2, network_steps=8000)
_ADAPTING = Boosting(trees=40, leaves=4, learning_rate=0.1, least_leaf_weight=3)
# The labels' weights favour wrong cases. On dev, this on the right ones makes probabilities true.
_RIGHT = 1.65
_EASY_KEPT = 0.1  # the least share of the wrong candidates that is trained on
_HIDDEN_SHARE = 0.15  # of the cases, in which each optional kind of evidence is made missing
_OPTIONAL = (
    ("lattice_likelihood", "lattice_ratio"),
    ("name_lift", "rival_lift"),
    ("pace",),
    DECODER_FEATURES,
)


def fold_of(story: str) -> int:
    return zlib.crc32(story.encode()) % FOLDS


@dataclass(frozen=True)
class LabelledDocument:
    """Labelled candidates, with their sentence features."""

    candidates: Candidates
    story: str  # documents of one story are held out together
    weight: float = 1.0

    @property
    def fold(self) -> int:
        return fold_of(self.story)


@dataclass(frozen=True)
class Cases:
    features: Floats  # [case, feature]
    labels: Bools
    weights: Floats
    fold: Ints

    @staticmethod
    def concatenate(parts: Sequence["Cases"]) -> "Cases":
        return Cases(
            *map(np.concatenate, zip(*(vars(each).values() for each in parts), strict=True))
        )

    def without(self, fold: int) -> "Cases":
        return Cases(*(column[self.fold != fold] for column in vars(self).values()))

    def fit(self, boosting: Boosting, start: Classifier | None = None) -> Classifier:
        columns = dict(zip((each.name for each in FEATURES), self.features.T, strict=True))
        return Classifier.fit(FEATURES, columns, self.labels, self.weights, boosting, start)


def first_round_cases(documents: Sequence[LabelledDocument]) -> Cases:
    """Every candidate, without the document's features. Only a name's best span is right."""
    random = np.random.default_rng(0)
    return Cases.concatenate(
        [
            _cases(each, each.candidates, "placed", random)
            for each in documents
            if each.candidates.rows
        ]
    )


def second_round_cases(
    documents: Sequence[LabelledDocument], unseen: Sequence[Classifier]
) -> Cases:
    """The plausible candidates. `unseen` is, for each fold, a first round that has not seen it."""
    random, cases = np.random.default_rng(0), []
    for each in (each for each in documents if each.candidates.rows):
        probability = unseen[each.fold].probabilities(each.candidates.features)
        cases.append(
            _cases(each, with_document_features(each.candidates, probability), "said", random)
        )
    joined = Cases.concatenate(cases)
    return replace(joined, weights=joined.weights * np.where(joined.labels, _RIGHT, 1))


def adapt(rounds: Rounds, documents: Sequence[LabelledDocument]) -> Rounds:
    """Add a few small trees to both rounds, which correct their errors on these documents."""
    second = second_round_cases(documents, [rounds.first] * FOLDS)
    return Rounds(
        first_round_cases(documents).fit(_ADAPTING, rounds.first),
        second.fit(_ADAPTING, rounds.second),
    )


def _cases(
    document: LabelledDocument, candidates: Candidates, label: str, random: np.random.Generator
) -> Cases:
    labels = candidates.column(label) > 0
    # Most wrong candidates sound far off, and a weighted sample teaches as much as all of them.
    nearness = np.exp(np.nan_to_num(candidates.column("prior_match") + 8) / 3)
    share = np.where(labels | (label == "said"), 1, np.clip(nearness, _EASY_KEPT, 1))
    # Likewise the known words that a list has just as they were written.
    share[(candidates.column("exact") > 0) & (candidates.column("oov_words") == 0)] = _EASY_KEPT
    kept = np.flatnonzero(random.random(len(labels)) < share)
    features = np.stack([candidates.column(each.name)[kept] for each in FEATURES], axis=1)
    for names in _OPTIONAL:
        hidden = random.random((len(kept), 1)) < _HIDDEN_SHARE
        features[hidden & np.array([each.name in names for each in FEATURES])] = np.nan
    weights = document.weight * candidates.column("weight") / share
    weights[labels & (share < 1)] *= _EASY_KEPT
    return Cases(features, labels[kept], weights[kept], np.full(len(kept), document.fold))
