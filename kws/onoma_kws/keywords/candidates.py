"""Where a keyword of up to three words may be, and the features of each candidate."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from onoma_kws.keywords.index import Index
from onoma_kws.keywords.runs import MAX_WORDS, WordRuns, pack, unpack
from onoma_kws.keywords.word_forms import WordForms, is_letters
from onoma_kws.lattice.token_letters import spelt
from onoma_kws.runtime.arrays import Floats, Ints, Ragged, code_points, runs
from onoma_kws.search.candidates import Candidates
from onoma_kws.search.classifier import Feature
from onoma_kws.search.composition import LATTICE_FEATURES, lattice_scores
from onoma_kws.search.confusions import ConfusionModel
from onoma_kws.search.matching import row_sums
from onoma_kws.search.shortlist import Limits, WeightedIndex
from onoma_kws.search.sounds import Sounds, sound_scores
from onoma_kws.search.variants import Variants
from onoma_kws.search.words import written_words

_BY_LETTER = ("letters", "phones", "ctc", *(each.name for each in LATTICE_FEATURES))
KEYWORD_FEATURES = (
    Feature("is_oov", "Whether the recogniser's vocabulary lacks the keyword."),
    Feature("in_dictionary", "Whether its pronunciation is no guess."),
    Feature("length", "The number of its letters."),
    Feature("is_exact", "Whether the run is the keyword's own words.", 1),
    Feature("is_greedy", "Whether the posteriors' best tokens spell the run.", 1),
    Feature("posterior", "The run's, in the lattice or the transcript."),
    Feature("seconds_a_letter", "Its duration over the keyword's letters."),
    Feature("extra_words", "Its words less the keyword's."),
    Feature("has_oov", "Whether one of them is outside the vocabulary."),
    Feature("log_frequency", "That of its rarest word in this speech.", -1),
    Feature("letters", "log P(the run's letters | keyword).", 1),
    Feature("phones", "The same in phones.", 1),
    Feature("letter_odds", "The log likelihood ratio of its letters against chance.", 1),
    Feature("phone_odds", "The same in phones.", 1),
    Feature("odds", "The mean of those two, less `log_frequency`.", 1),
    Feature("ctc", "The CTC log probability of the keyword in the run's time.", 1),
    *LATTICE_FEATURES,
    *(
        Feature(f"{each}_a_letter", f"`{each}` over the keyword's letters.", 1)
        for each in _BY_LETTER
    ),
)
_PRONUNCIATIONS = 3
_NEAREST = 100  # runs shortlisted for each spelling and pronunciation
# A match may cost this many nats more than a perfect one, and more for each letter, up to a limit.
_BASE_COST, _COST_A_LETTER, _MOST_COST = 3.0, 1.6, 15.0
_LEAST_ODDS = 5.0  # on VOA dev this drops five sixths of the candidates, and 1% of the true ones
_MOST_CANDIDATES = 2000  # of a keyword's own runs, and of others
_PADDING = 0.16  # seconds of the silence on each side of a run that a keyword may use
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
    table: Candidates  # its spans are numbers in `runs`; it lacks the lattice's features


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
        table = Candidates(np.zeros(len(found), np.int64), np.arange(len(found)), columns)
        return own.take(~unsure), KeywordCandidates(query, sounds, found, _by_letter(table))

    def with_lattice_features(self, found: KeywordCandidates, rows: Ints) -> Candidates:
        """Return some of the candidates, with k2's scores too if the index has lattices."""
        table, runs, lattices = found.table.take(rows), found.runs.take(rows), self._index.lattices
        if lattices is None or not len(rows):
            return table
        stretches, keyword = (
            (runs.segment, runs.start, runs.end),
            (found.sounds.phones, table.keyword),
        )
        scores = lattice_scores(lattices, *stretches, *keyword, self._costs["phones"])
        return _by_letter(table.with_features(scores))

    def _keyword_sounds(self, query: KeywordQuery) -> Sounds:
        zeros = np.zeros(len(query.spellings), np.int64)
        spellings = Variants.from_rows(code_points(query.spellings), zeros.astype(float), zeros, 1)
        said = Sounds.from_texts([query.text], self._index.pronouncer, _PRONUNCIATIONS)
        strings = Ragged.concatenate([Ragged.from_rows(query.pronunciations), said.phones.strings])
        log_prob = np.append(np.zeros(len(query.pronunciations)), said.phones.log_prob)
        return Sounds(
            spellings, Variants.from_rows(strings, log_prob, np.zeros(len(strings), int), 1)
        )

    def _shortlist(
        self, query: KeywordQuery, sounds: Sounds, own_keys: Ints
    ) -> tuple[WordRuns, dict[str, Floats]]:
        """The other runs that sound or are spelt most like the keyword, and how much."""
        index, tables = self._index, self._index.tables
        most = min(_BASE_COST + _COST_A_LETTER * query.length, _MOST_COST)
        limits = np.array([-most]), Limits(most, _NEAREST)
        items = np.unique(self._sounds.shortlist(sounds, *limits, self._transposed)[1])
        items = items[~np.isin(tables.sound_key[items], own_keys)]
        keys, recognised = tables.sound_key[items], index.sounds.sounds.take(items)
        each, words = np.arange(len(items)), unpack(keys)
        columns = sound_scores(sounds, np.zeros_like(each), recognised, each, self._costs)
        for alphabet, odds in (("letters", "letter_odds"), ("phones", "phone_odds")):
            chance = row_sums(recognised[alphabet].strings, self._costs[alphabet].chance)
            by_item = np.bincount(recognised[alphabet].item, chance, len(items))
            columns[odds] = columns[alphabet] + by_item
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
        ctc = self._ctc(query, found)
        is_listed = self._index.pronouncer.knows(written_words(query.text)).all()
        return {
            "in_dictionary": np.full(len(found), float(is_listed or bool(query.pronunciations))),
            "is_oov": np.full(len(found), float(query.is_oov)),
            "length": np.full(len(found), float(query.length)),
            "is_greedy": np.where(np.isnan(ctc), np.nan, found.greedy),
            "posterior": found.posterior if self._has_confidences else np.full(len(found), np.nan),
            "seconds_a_letter": (found.end - found.start) / query.length,
            "ctc": ctc,
        }

    def _ctc(self, query: KeywordQuery, found: WordRuns) -> Floats:
        if (posteriors := self._index.posteriors) is None:
            return np.full(len(found), np.nan)
        spellings, each = code_points(query.spellings), np.zeros(len(found), np.int64)
        spans = found.segment, found.start, found.end, _PADDING
        scores = (
            posteriors.scores(spellings.take(each + n), *spans) for n in range(len(spellings))
        )
        return np.max(list(scores), axis=0)

    def _rows(self, keys: Ints) -> tuple[Ints, Ints]:
        """The runs that have some keys, and which key each has."""
        first, stop = (np.searchsorted(self._index.runs.key, keys, at) for at in ("left", "right"))
        return runs(first, stop - first)[0], np.repeat(np.arange(len(keys)), stop - first)


def _by_letter(table: Candidates) -> Candidates:
    return table.with_features(
        {f"{each}_a_letter": table[each] / table["length"] for each in _BY_LETTER}
    )
