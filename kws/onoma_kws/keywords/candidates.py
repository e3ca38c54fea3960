"""Where a keyword of up to three words may be, and the features of each candidate."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from onoma_kws.keywords.index import Index
from onoma_kws.keywords.runs import MAX_WORDS, WordRuns, pack, unpack
from onoma_kws.keywords.word_forms import WordForms, is_letters, written_words
from onoma_kws.runtime.arrays import Bools, Floats, Ints, Ragged, code_points, runs
from onoma_kws.search.classifier import Feature
from onoma_kws.search.composition import LATTICE_FEATURES, phone_lattice_scores
from onoma_kws.search.confusions import ConfusionModel
from onoma_kws.search.ctc import spelt
from onoma_kws.search.matching import row_sums
from onoma_kws.search.shortlist import Limits, WeightedIndex
from onoma_kws.search.sounds import Sounds, sound_scores
from onoma_kws.search.variants import Variants

KEYWORD_FEATURES = (
    Feature("is_oov", "keyword"),
    Feature("in_dictionary", "keyword"),  # so its pronunciation is no guess
    Feature("length", "keyword"),  # in letters
    Feature("is_exact", "run", 1),  # the run is the keyword's own words
    Feature("is_greedy", "run", 1),
    Feature("posterior", "run"),
    Feature("seconds_a_letter", "run"),
    Feature("extra_words", "run"),
    Feature("has_oov", "run"),
    Feature("log_frequency", "run", -1),  # of its rarest word
    Feature("letters", "sound", 1),  # log P(run | keyword)
    Feature("phones", "sound", 1),
    Feature("letters_a_letter", "sound", 1),
    Feature("phones_a_letter", "sound", 1),
    Feature("letter_odds", "sound", 1),  # the same against chance
    Feature("phone_odds", "sound", 1),
    Feature("odds", "sound", 1),  # both, and against the run's frequency
    Feature("ctc", "ctc", 1),
    Feature("ctc_a_letter", "ctc", 1),
    *LATTICE_FEATURES,
    Feature("lattice_likelihood_a_letter", "lattice", 1),
    Feature("lattice_ratio_a_letter", "lattice", 1),
)
_PRONUNCIATIONS = 3
_NEAREST = 100  # runs shortlisted for each spelling and pronunciation
# A match may cost this many nats more than a perfect one, and more for each letter, up to a limit.
_BASE_COST, _COST_A_LETTER, _MOST_COST = 3.0, 1.6, 15.0
_LEAST_ODDS = 5.0  # on VOA dev this drops five sixths of the candidates, and 1% of the true ones
_MOST_CANDIDATES = 2000  # of a keyword's own runs, and of others
_SURE = 0.9  # a run that the lattice and the best tokens agree on from here needs no check


@dataclass(frozen=True)
class KeywordQuery:
    text: str
    forms: Sequence[tuple[int, ...]]  # the sequences of the index's words that are the keyword
    spellings: Sequence[str]  # of how it is said, without spaces; the likeliest first
    is_oov: bool
    pronunciations: Sequence[Ints] = ()  # phone ids, as the user gave them

    @property
    def length(self) -> int:
        return max(len(self.spellings[0]), 1)


@dataclass(frozen=True)
class KeywordCandidates:
    query: KeywordQuery
    sounds: Sounds  # of the keyword
    runs: WordRuns
    columns: dict[str, Floats]  # of `KEYWORD_FEATURES`, less the lattice's


class CandidateFinder:
    def __init__(self, index: Index, confusions: ConfusionModel) -> None:
        self._index = index
        self._forms = WordForms(index.words, index.pronouncer.language)
        self._costs = confusions.costs(index.pronouncer.phones)
        self._transposed = {alphabet: each.transposed() for alphabet, each in self._costs.items()}

    @cached_property
    def _sounds(self) -> WeightedIndex:
        return WeightedIndex(self._index.sounds, np.zeros(len(self._index.tables.sound_key)))

    @cached_property
    def _has_confidences(self) -> bool:
        return bool((self._index.runs.posterior < 1).any())

    def query(self, text: str, pronunciations: Sequence[Sequence[str]] = ()) -> KeywordQuery:
        written, spoken = self._forms.phrases(text)
        forms = {phrase: self._forms.sequences(phrase) for phrase in (*written, *spoken)}
        # Any word can be spelt out in known letters, so only the likeliest reading counts here.
        is_known = any(
            self._index.tables.known[list(form)].all()
            for phrase in (*written, *spoken[:1])
            for form in forms[phrase]
        )
        said = spoken[:2] + written[:1] * (not spoken or all(map(is_letters, written[0])))
        spellings = dict.fromkeys(spelt("".join(phrase)) for phrase in said)
        distinct = dict.fromkeys(form for each in forms.values() for form in each)
        given = list(map(self._index.pronouncer.phone_ids, pronunciations))
        return KeywordQuery(text, list(distinct), list(spellings), not is_known, given)

    def find(self, query: KeywordQuery) -> tuple[WordRuns, KeywordCandidates | None]:
        """Return the keyword's own runs whose posteriors stand, and what the classifier judges."""
        index = self._index
        keys = pack(Ragged.from_rows(form for form in query.forms if len(form) <= MAX_WORDS))
        own = index.runs.take(self._rows(keys)[0])
        unsure = index.tables.has_posteriors[own.segment] & ~(own.greedy & (own.posterior >= _SURE))
        unsure[np.flatnonzero(unsure)[_MOST_CANDIDATES:]] = False
        # Without posteriors, the sound-alikes of a known word add nothing to its own arcs.
        if not (query.is_oov or index.posteriors):
            return own, None
        sounds = self._keyword_sounds(query)
        others, by_sound = self._shortlist(query, sounds, keys)
        found = WordRuns.concatenate([own.take(unsure), others])
        padding = np.full(unsure.sum(), np.nan)
        columns = {name: np.append(padding, column) for name, column in by_sound.items()}
        columns["is_exact"] = (np.arange(len(found)) < len(padding)).astype(float)
        columns |= self._run_columns(query, found)
        return own.take(~unsure), KeywordCandidates(query, sounds, found, columns)

    def lattice_columns(self, found: KeywordCandidates, rows: Ints) -> dict[str, Floats]:
        """Return the lattice's features of some candidates; none if the index has no lattices."""
        if self._index.lattices is None:
            return {}
        spans = found.runs.segment[rows], found.runs.start[rows], found.runs.end[rows]
        keyword = found.sounds.phones, np.zeros_like(rows)
        columns = phone_lattice_scores(
            self._index.lattices, *spans, *keyword, self._costs["phones"]
        )
        return columns | {
            f"{name}_a_letter": columns[name] / found.query.length for name in columns
        }

    def _keyword_sounds(self, query: KeywordQuery) -> Sounds:
        zeros = np.zeros(len(query.spellings), np.int64)
        spellings = Variants.from_rows(code_points(query.spellings), zeros.astype(float), zeros, 1)
        said = Sounds.from_texts([query.text], self._index.pronouncer, _PRONUNCIATIONS)
        if not query.pronunciations:
            return Sounds(spellings, said.phones)
        zeros = np.zeros(len(query.pronunciations), np.int64)
        given = Variants.from_rows(Ragged.from_rows(query.pronunciations), zeros * 0.0, zeros, 1)
        return Sounds(spellings, Variants.union([given, said.phones]))

    def _shortlist(
        self, query: KeywordQuery, sounds: Sounds, own_keys: Ints
    ) -> tuple[WordRuns, dict[str, Floats]]:
        """The other runs that sound or are spelt most like the keyword, and how much."""
        index, tables = self._index, self._index.tables
        most = np.array([min(_BASE_COST + _COST_A_LETTER * query.length, _MOST_COST)])
        limits = Limits(-most, np.array([-np.inf]), most, keep=_NEAREST)
        items = np.unique(self._sounds.shortlist(sounds, self._transposed, limits).item)
        items = items[~np.isin(tables.sound_key[items], own_keys)]
        keys, recognised = tables.sound_key[items], index.sounds.sounds.take(items)
        each, words = np.arange(len(items)), unpack(keys)
        columns = sound_scores(sounds, np.zeros_like(each), recognised, each, self._costs)
        for alphabet, odds in (("letters", "letter_odds"), ("phones", "phone_odds")):
            chance = row_sums(recognised[alphabet].strings, self._costs[alphabet].chance)
            by_item = np.bincount(recognised[alphabet].item, chance, len(items))
            columns[odds] = columns[alphabet] + by_item
            columns[f"{alphabet}_a_letter"] = columns[alphabet] / query.length
        columns["log_frequency"] = tables.log_frequency[words].min(axis=1)
        both = np.nan_to_num(columns["letter_odds"]) + np.nan_to_num(columns["phone_odds"])
        columns["odds"] = both / 2 - columns["log_frequency"]
        columns["extra_words"] = (words > 0).sum(axis=1) - len(written_words(query.text))
        columns["has_oov"] = (~tables.known[words]).any(axis=1)
        likely = np.flatnonzero(columns["odds"] >= _LEAST_ODDS)
        rows, item = self._rows(keys[likely])
        item = likely[item]
        usable = tables.by_sound[rows]
        if not query.is_oov:
            usable &= tables.has_posteriors[index.runs.segment[rows]]
        best = np.flatnonzero(usable)
        best = best[np.argsort(-columns["odds"][item[best]], kind="stable")[:_MOST_CANDIDATES]]
        return index.runs.take(rows[best]), {name: columns[name][item[best]] for name in columns}

    def _run_columns(self, query: KeywordQuery, found: WordRuns) -> dict[str, Floats]:
        ctc = self._ctc(query, found, self._index.tables.has_posteriors[found.segment])
        is_listed = self._index.pronouncer.knows(written_words(query.text)).all()
        return {
            "in_dictionary": np.full(len(found), float(is_listed or bool(query.pronunciations))),
            "is_oov": np.full(len(found), float(query.is_oov)),
            "length": np.full(len(found), float(query.length)),
            "is_greedy": np.where(np.isnan(ctc), np.nan, found.greedy),
            "posterior": found.posterior if self._has_confidences else np.full(len(found), np.nan),
            "seconds_a_letter": (found.end - found.start) / query.length,
            "ctc": ctc,
            "ctc_a_letter": ctc / query.length,
        }

    def _ctc(self, query: KeywordQuery, found: WordRuns, scored: Bools) -> Floats:
        ctc = np.full(len(found), np.nan)
        if self._index.posteriors and scored.any():
            spans = found.segment[scored], found.start[scored], found.end[scored]
            scores = [self._index.posteriors.scores(each, *spans) for each in query.spellings]
            ctc[scored] = np.max(scores, axis=0)
        return ctc

    def _rows(self, keys: Ints) -> tuple[Ints, Ints]:
        """The runs that have some keys, and which key each has."""
        first, stop = (np.searchsorted(self._index.runs.key, keys, at) for at in ("left", "right"))
        return runs(first, stop - first)[0], np.repeat(np.arange(len(keys)), stop - first)
