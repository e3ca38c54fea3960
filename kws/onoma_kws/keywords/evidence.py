"""The places where a keyword of up to three words may be, and the evidence for each."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from onoma_kws.arrays import Bools, Floats, Ints, Ragged
from onoma_kws.keywords.index import Index
from onoma_kws.keywords.places import Places, pack, unpack
from onoma_kws.keywords.sounds import in_letters, in_phones
from onoma_kws.search.confusions import read_confusions
from onoma_kws.search.ctc import spelt
from onoma_kws.search.matching import EditCosts

_PRONUNCIATIONS = 3
_MOST_CHECKED = 2000  # places a keyword whose posteriors are read, of each kind
_SURE = 0.9  # a place that the lattice and the best tokens agree on from here needs no check
_WORST_CTC, _WORST_MATCH = -60.0, -40.0
_OF_THE_RUN = ("log_length", "extra_words", "heard_frequency")
_WITH_POSTERIORS = (*_OF_THE_RUN, "phones", "heard_unknown")
_WITHOUT_POSTERIORS = (*_OF_THE_RUN, "phones_a_letter", "letters", "letters_a_letter")


@dataclass(frozen=True)
class Evidence:
    kind: str  # which weights apply
    places: Places
    features: dict[str, Floats]


@dataclass(frozen=True)
class Query:
    written: str
    spoken: str  # with its numbers read out
    words: Sequence[int]  # ids; -1 for a word that the index lacks
    known: bool  # the recogniser has all its words

    @property
    def length(self) -> int:
        return max(len(spelt(self.spoken)), 1)


class Witness:
    def __init__(self, index: Index) -> None:
        self._index = index

    @cached_property
    def _costs(self) -> tuple[EditCosts, EditCosts]:
        # The tables of best tokens do better on dev than those of lattices, even in lattices.
        tables, index = read_confusions(), self._index
        return tables["phones"].costs(index.pronouncer.phones), tables["letters"].costs(
            index.alphabet
        )

    def gather(self, query: Query) -> list[Evidence]:
        key = -1 if min(query.words) < 0 else int(pack(Ragged.from_rows([query.words]))[0])
        found = self._exact(query, key)
        # In word lattices alone, sound-alikes of a known word add nothing to its own arcs.
        if self._index.listener or not query.known:
            found += self._near(query, key)
        return [each for each in found if len(each.places.key)]

    def _exact(self, query: Query, key: int) -> list[Evidence]:
        places = self._index.places.take(self._rows(np.array([key]))[0])
        doubtful = self._listened(places) & ~(places.greedy & (places.posterior >= _SURE))
        doubtful[np.flatnonzero(doubtful)[_MOST_CHECKED:]] = False
        checked = places.take(doubtful)
        features = {
            "known": np.full(len(checked.key), float(query.known)),
            "greedy": checked.greedy.astype(float),
            "posterior": checked.posterior,
            "log_posterior": np.log(checked.posterior + 1e-4),
            "ctc_a_letter": self._ctc(query, checked) / query.length,
        }
        return [
            Evidence("stated", places.take(~doubtful), {}),
            Evidence("exact", checked, features),
        ]

    def _near(self, query: Query, key: int) -> list[Evidence]:
        index = self._index
        keys, of_runs = self._near_runs(query, key)
        rows, run = self._rows(keys)
        rows, run = rows[index.lookup.heard[rows]], run[index.lookup.heard[rows]]
        # Common words have many places and are seldom the keyword, so they are cut first.
        promise = (of_runs["phones"] + of_runs["letters"] - 2 * of_runs["heard_frequency"])[run]
        best = np.argsort(-promise, kind="stable")[:_MOST_CHECKED]
        places, run = index.places.take(rows[best]), run[best]
        listened = self._listened(places)
        checked, alone = places.take(listened), places.take(~listened)
        heard = {name: of_runs[name][run[listened]] for name in _WITH_POSTERIORS}
        heard |= {"posterior": checked.posterior, "log_ctc": np.log1p(-self._ctc(query, checked))}
        if query.known:
            return [Evidence("near_known", checked, heard)]
        read = {name: of_runs[name][run[~listened]] for name in _WITHOUT_POSTERIORS}
        read |= {"posterior": alone.posterior, "log_posterior": np.log(alone.posterior + 1e-4)}
        return [Evidence("near", checked, heard), Evidence("near_in_lattice", alone, read)]

    def _near_runs(self, query: Query, key: int) -> tuple[Ints, dict[str, Floats]]:
        """The runs of words that sound or are spelt most like the keyword, and how much."""
        index, (phone_costs, letter_costs) = self._index, self._costs
        phones = in_phones([query.written], index.pronouncer, _PRONUNCIATIONS)
        letters = in_letters([query.spoken], index.alphabet)
        rows = (
            index.phones.nearest(phones, phone_costs),
            index.letters.nearest(letters, letter_costs),
        )
        keys = np.setdiff1d(index.lookup.heard_key[np.concatenate(rows)], [key])
        words = unpack(keys)
        by_phones = np.maximum(index.phones.log_probs(phones, keys, phone_costs), _WORST_MATCH)
        by_letters = np.maximum(index.letters.log_probs(letters, keys, letter_costs), _WORST_MATCH)
        return keys, {
            "log_length": np.full(len(keys), np.log(query.length)),
            "phones": by_phones,
            "phones_a_letter": by_phones / query.length,
            "letters": by_letters,
            "letters_a_letter": by_letters / query.length,
            "extra_words": np.maximum((words > 0).sum(axis=1) - len(query.words), 0),
            "heard_unknown": (~index.lookup.known[words]).any(axis=1).astype(float),
            "heard_frequency": index.lookup.log_frequency[words].min(axis=1),
        }

    def _rows(self, keys: Ints) -> tuple[Ints, Ints]:
        """The places of some runs, and which run each belongs to."""
        sorted_keys = self._index.places.key
        return spread(
            np.searchsorted(sorted_keys, keys), np.searchsorted(sorted_keys, keys, "right")
        )

    def _listened(self, places: Places) -> Bools:
        if self._index.listener is None:
            return np.zeros(len(places.key), bool)
        first_frame = self._index.listener.frames.first_frame
        return first_frame[places.segment + 1] > first_frame[places.segment]

    def _ctc(self, query: Query, places: Places) -> Floats:
        if self._index.listener is None or not len(places.key):
            return np.zeros(0)
        scores = self._index.listener.scores(query.spoken, places.segment, places.start, places.end)
        return np.clip(scores, _WORST_CTC, 0)


def spread(first: Ints, stop: Ints) -> tuple[Ints, Ints]:
    """The numbers in some ranges, end to end, and the range that each is in."""
    owner = np.repeat(np.arange(len(first)), stop - first)
    return np.arange(len(owner)) + (stop - np.cumsum(stop - first))[owner], owner
