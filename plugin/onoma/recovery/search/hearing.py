"""The stretches of a passage that could hide a name, and the ways in which each was heard."""

from dataclasses import dataclass
from itertools import chain, compress

import numpy as np

from onoma.recovery.catalogue.known import KnownWords, stem
from onoma.recovery.catalogue.letters import letter_symbols, spellings_of
from onoma.recovery.catalogue.names import MAX_WORDS
from onoma.recovery.search.passage import Passage
from onoma_kws.arrays import Bools, Floats, Ints, Ragged, offsets_of, runs
from onoma_kws.pronounce import Pronouncer
from onoma_kws.search.stretches import stretches
from onoma_kws.search.variants import Variants, join
from onoma_kws.spelling import lower

_SURE = 0.9  # the confidence from which the posteriors are taken to have one spelling
LEAST_WEIGHT = -3.0  # of a heard string that is looked up
_DOUBTFUL = 0.5  # and below which even a known word is spelt out
_GOOD_FIT = 1.0
_COMMON = -8.0  # the log probability from which a word is
_FRAGMENT = 4  # letters of a clear word that may yet be part of an unknown one
_SPELT_WORDS = 3  # the longest stretch whose other spellings are listed
_SPELLINGS = 4
_LATTICE_WORDS = 4
_LEAST_POSTERIOR = 0.02
_UNKNOWN_WORD, _UNKNOWN_LETTER = -9.0, -1.6  # the log probability of a spelling out of nowhere


@dataclass(frozen=True)
class Spans:
    """Draft words [first, stop) of one segment. An empty span is a gap between two words."""

    utterance: Ints
    first: Ints
    stop: Ints
    start: Floats
    end: Floats

    @property
    def words(self) -> Ints:
        return self.stop - self.first

    def take(self, kept: Bools) -> "Spans":
        return Spans(*(column[kept] for column in vars(self).values()))

    def total(self, by_word: Floats | Ints | Bools) -> Floats:
        running = np.append(0, np.cumsum(by_word, dtype=np.float64))
        return running[self.stop] - running[self.first]


@dataclass(frozen=True)
class Heard:
    """By span, the weighted strings that one source heard."""

    letters: Variants
    phones: Variants


@dataclass(frozen=True)
class Hearing:
    spans: Spans
    draft: Heard  # the draft's words, and the other spellings in the posteriors
    lattice: Heard | None  # the paths of the word lattice
    spelt: list[tuple[int, str]]  # (span, one of its spellings in the posteriors)
    best_ctc: Floats  # [span] the score of the best of those
    log_prob: Floats  # [word] of each draft word, out of context
    before_name: Floats  # [word] log lift
    after_name: Floats
    misfit: Floats  # [word] of the first pass, where that is the draft
    is_sure: Bools  # [word] known, and clearly heard


class _Pieces:
    """Numbers the distinct words heard, so that each is spelt and pronounced once."""

    def __init__(self) -> None:
        self.ids: dict[str, int] = {}

    def number(self, words: list[str]) -> Ints:
        # A name is searched for without its possessive ending.
        return np.array([self.ids.setdefault(stem(w), len(self.ids)) for w in words], np.int32)

    def sounds(self, pronouncer: Pronouncer) -> tuple[Ragged, Ragged]:
        """The letters and the phones of each."""
        words = list(self.ids)
        said = pronouncer.pronounce(words, 1)
        phones = Ragged(said.phones.values, said.phones.offsets[said.first_rows(len(words))])
        return letter_symbols(spellings_of(words)), phones


_Rows = tuple[Ints, Ragged, Floats]  # (span, pieces, log weight)


def hear(passage: Passage, known: KnownWords, pronouncer: Pronouncer, every_span: bool) -> Hearing:
    """`every_span` is for listed phrases, which may be made of common words."""
    statistics = known.statistics(passage.words).astype(np.float64)
    made_up = _UNKNOWN_WORD + _UNKNOWN_LETTER * passage.letters
    log_prob = np.where(passage.is_unknown, made_up, statistics[:, 0])
    misfit = np.zeros(len(log_prob)) if passage.has_posteriors else passage.acoustic_misfit()
    is_sure = (passage.confidence >= _SURE) & ~passage.is_unknown & (misfit < _GOOD_FIT)
    spans = _draft_spans(passage)
    if not every_span:
        spans = spans.take(_could_be_names(spans, is_sure, log_prob, passage.has_posteriors))

    pieces = _Pieces()
    word, places = runs(spans.first, spans.words)
    used, inverse = np.unique(word, return_inverse=True)
    said = Ragged(pieces.number([passage.words[each] for each in used.tolist()])[inverse], places)
    draft_rows: list[_Rows] = [(np.arange(len(said)), said, np.zeros(len(said)))]
    spelt, best_ctc = list[tuple[int, str]](), np.full(len(said), -np.inf)
    if passage.has_posteriors:
        spelt, weights, best_ctc = _spell_out(passage, spans, is_sure)
        whole = Ragged(pieces.number([text for _, text in spelt]), np.arange(len(spelt) + 1))
        draft_rows.append((np.array([span for span, _ in spelt], np.int64), whole, weights))
    spans, lattice_rows = _hear_lattices(passage, spans, pieces)

    sounds = pieces.sounds(pronouncer)
    return Hearing(
        spans,
        _heard(draft_rows, sounds, len(spans.first)),
        _heard(lattice_rows, sounds, len(spans.first)) if lattice_rows else None,
        spelt,
        best_ctc,
        log_prob,
        statistics[:, 1],
        statistics[:, 2],
        misfit,
        is_sure,
    )


def hear_words(rows: list[list[str]], pronouncer: Pronouncer) -> Heard:
    pieces = _Pieces()
    said = Ragged(pieces.number(list(chain.from_iterable(rows))), offsets_of(list(map(len, rows))))
    return _heard(
        [(np.arange(len(rows)), said, np.zeros(len(rows)))], pieces.sounds(pronouncer), len(rows)
    )


def _draft_spans(passage: Passage) -> Spans:
    first = np.repeat(np.arange(len(passage.words)), MAX_WORDS)
    stop = np.add(first, np.tile(np.arange(1, MAX_WORDS + 1), len(passage.words)))
    inside = stop <= passage.first_word[passage.utterance[first] + 1]
    first, stop = first[inside], stop[inside]
    return Spans(passage.utterance[first], first, stop, passage.start[first], passage.end[stop - 1])


def _could_be_names(spans: Spans, is_sure: Bools, log_prob: Floats, has_posteriors: bool) -> Bools:
    """A name seldom starts or ends with a common word that was clearly heard."""
    is_plain, words, sure = is_sure & (log_prob > _COMMON), spans.words, spans.total(is_sure)
    rare_edges = ~is_plain[spans.first] & ~is_plain[spans.stop - 1]
    if has_posteriors:
        long = rare_edges & (sure <= np.minimum(words - 1, 2))
        return np.where(words > 2, long, rare_edges | (sure < words))
    return (words <= 2) | (rare_edges & (sure <= 3))


def _spell_out(
    passage: Passage, spans: Spans, is_sure: Bools
) -> tuple[list[tuple[int, str]], Floats, Floats]:
    """The likely spellings of doubtful spans, their log weights, and each span's best score."""
    words, unknown = spans.words, spans.total(passage.is_unknown)
    doubtful = (spans.total(passage.confidence < _DOUBTFUL) > 0) & (words == 1)
    chosen = np.flatnonzero(
        (words <= _SPELT_WORDS) & (doubtful | (unknown >= np.maximum(words - 1, 1)))
    )
    chosen = chosen[
        (words[chosen] == 1) | (spans.total(passage.letters * is_sure)[chosen] <= _FRAGMENT)
    ]
    found = passage.spell_out(spans.first[chosen], spans.stop[chosen], _SPELLINGS)
    span, texts = np.repeat(chosen, [len(each) for each in found]), list(chain.from_iterable(found))
    scores = passage.ctc(spans.first[span], spans.stop[span], spellings_of(texts))
    best = np.full(len(words), -np.inf)
    np.maximum.at(best, span, scores)
    kept = scores - best[span] > LEAST_WEIGHT
    return (
        list(compress(zip(span.tolist(), texts, strict=True), kept)),
        (scores - best[span])[kept],
        best,
    )


def _hear_lattices(passage: Passage, spans: Spans, pieces: _Pieces) -> tuple[Spans, list[_Rows]]:
    """Give each short path of a lattice to the span of the draft words that it covers."""
    span_of = np.full((len(passage.words) + 1, MAX_WORDS + 1), -1)
    span_of[spans.first, spans.words] = np.arange(len(spans.first))
    columns, count, rows = [tuple(vars(spans).values())], len(spans.first), []
    for number, utterance in enumerate(passage.utterances):
        lattice, (low, high) = utterance.lattice, passage.first_word[number : number + 2]
        if lattice is None or lattice.num_arcs < lattice.num_states or low == high:
            continue  # one path tells no more than the draft
        paths = stretches(lattice, _LATTICE_WORDS, _LEAST_POSTERIOR)
        middles = np.maximum.accumulate(passage.start[low:high] + passage.end[low:high]) / 2
        first = low + np.searchsorted(middles, paths.start)
        length = low + np.searchsorted(middles, paths.end, "right") - first
        span = np.where(length <= MAX_WORDS, span_of[first, np.minimum(length, MAX_WORDS)], -1)
        if not passage.has_posteriors:
            in_gap = np.flatnonzero(length == 0)
            gaps, sample, gap = np.unique(first[in_gap], return_index=True, return_inverse=True)
            span[in_gap], count = count + gap, count + len(gaps)
            times = paths.start[in_gap[sample]], paths.end[in_gap[sample]]
            columns.append((np.full(len(gaps), number), gaps, gaps, *times))
        kept = np.flatnonzero(span >= 0)
        words = paths.words.take(kept)
        ids, inverse = np.unique(words.values, return_inverse=True)
        numbers = pieces.number([lower(lattice.words[word]) for word in ids.tolist()])
        weights = np.log(paths.posterior[kept])
        rows.append((span[kept], Ragged(numbers[inverse], words.offsets), weights))
    return Spans(*map(np.concatenate, zip(*columns, strict=True))), rows


def _heard(rows: list[_Rows], sounds: tuple[Ragged, Ragged], num_spans: int) -> Heard:
    span, weight = (np.concatenate([row[column] for row in rows]) for column in (0, 2))
    pieces = Ragged.concatenate([row[1] for row in rows])
    letters, phones = (
        Variants.from_rows(join(symbols, pieces), weight, span, num_spans).merged()
        for symbols in sounds
    )
    return Heard(letters, phones)
