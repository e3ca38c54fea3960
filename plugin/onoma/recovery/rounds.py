"""Two rounds of classifying: each candidate alone, then in the light of the document's others."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from onoma.recovery.differences import Difference, differences_of
from onoma.recovery.features import GIVEN_WHOLE, PART, POOL, UNLISTED
from onoma.recovery.shortlist import Shortlist
from onoma.recovery.slow_features import slow_features
from onoma_kws.runtime.arrays import Floats, Ints
from onoma_kws.search.candidates import Candidates
from onoma_kws.search.classifier import Classifier, probability_of
from onoma_kws.search.overlaps import best_overlapping

_LEAST_ODDS = -5.5  # of the first round, from which a candidate gets a second: 0.4%
_SMOOTHING = 0.3  # names, added to those found and those expected


@dataclass(frozen=True)
class Rounds:
    first: Classifier  # of `QUICK_FEATURES`: whether the name was said, at just this span
    second: Classifier  # of all `FEATURES`: whether writing it there is right

    def classify(
        self, shortlist: Shortlist, found: Candidates
    ) -> tuple[Candidates, list[Difference]]:
        """Return the plausible candidates that no rule forbids, and their differences.

        Args:
            found: the shortlist's, with their quick features. They gain the rest and `probability`.
        """
        found = plausible(found, self.first)
        differences = differences_of(shortlist, found)
        is_allowed = np.array([each.is_allowed for each in differences], bool)
        found, differences = found.take(is_allowed), list(compress(differences, is_allowed))
        if not differences:
            return found, []
        found = with_document_features(slow_features(shortlist, found, differences))
        probability = _as_given(shortlist, found, self.second.probabilities(found.features))
        return found.with_features({"probability": probability}), differences

    def to_json(self) -> dict[str, Any]:
        return {name: each.to_json() for name, each in vars(self).items()}

    @staticmethod
    def from_json(content: Mapping[str, Any]) -> "Rounds":
        return Rounds(*(Classifier.from_json(content[name]) for name in ("first", "second")))


def _as_given(shortlist: Shortlist, found: Candidates, probability: Floats) -> Floats:
    """A given name that sounds just like one of the pool is that name, in the user's spelling."""
    is_pool, is_given = found["source"] == POOL, found["source"] >= PART
    if not (is_pool.any() and is_given.any()):
        return probability
    said, symbols = shortlist.sounds.phones.take(found.keyword), shortlist.pronouncer.phones
    rows = np.nan_to_num(said.of_likeliest(np.arange(len(said.strings)))).astype(int)
    sounds = [" ".join(symbols[n] for n in said.strings[row] if symbols[n] != "Y") for row in rows]
    group = _numbered(found.span, np.unique(sounds, return_inverse=True)[1])
    return np.maximum(probability, is_given * _highest(group, probability * is_pool)[group])


def plausible(found: Candidates, first: Classifier) -> Candidates:
    """Return each name's best span in each place, if it is likely enough, with `first_round`."""
    odds = first.log_odds(found.features)
    found = found.with_features({"first_round": odds}).take(odds >= _LEAST_ODDS)
    odds, extent = found["first_round"], (found["begin"], found["finish"])
    return found.take(odds >= best_overlapping(found.keyword, *extent, found.span, odds))


def with_document_features(found: Candidates) -> Candidates:
    """Add `DOCUMENT_FEATURES` to what `plausible` gives. A `document` column parts several."""
    document, source = np.nan_to_num(found["document"]).astype(np.int64), found["source"]
    chance, extent = probability_of(found["first_round"]), (found["begin"], found["finish"])
    word = _numbered(document, found["rarest_word"])
    rival = best_overlapping(document, *extent, word, chance * (source != UNLISTED))
    # Two listed names with one rarest word are rivals too: Nimbus, and Nimbus Cloud.
    listed = best_overlapping(document, *extent, found.keyword, chance * (source == GIVEN_WHOLE))
    rival = np.where(source == GIVEN_WHOLE, np.maximum(rival, listed), rival)

    # Words that were heard alike are one piece of evidence, however often they come.
    here = np.maximum(chance, best_overlapping(word, *extent, np.arange(len(found)), chance))
    heard = _numbered(word, found["heard_text"])
    of_heard = _highest(heard, chance * (chance == here))
    mentions = np.bincount(_highest(heard, word).astype(int), of_heard)[word]
    mentions = np.maximum(mentions - np.maximum(of_heard[heard], here), 0)

    is_written = (found["similarity"] == 1) * ((source == GIVEN_WHOLE) + (source == PART) / 2)
    of_word = _highest(word, chance * is_written)
    others = np.bincount(_highest(word, document).astype(int), of_word)[document] - of_word[word]
    expected = np.maximum(found["expected_names"] - np.exp(found["log_prior"]), 0)
    written = np.log((others + _SMOOTHING) / (expected + _SMOOTHING))
    written[source < PART] = np.nan
    values = {"other_mentions": np.log1p(mentions), "rival": np.maximum(rival, 0)}
    return found.with_features(values | {"names_written": written})


def _numbered(one: Ints, other: Floats | Ints) -> Ints:
    """Give each distinct pair of whole numbers a number."""
    return np.unique(one * (int(other.max()) + 1) + other.astype(np.int64), return_inverse=True)[1]


def _highest(group: Ints, values: Floats | Ints) -> Floats:
    highest = np.zeros(group.max() + 1)
    np.maximum.at(highest, group, values)
    return highest
