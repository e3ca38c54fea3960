"""The spans of a document that could hide a name, and the word sequences heard at each."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from onoma.recovery.document import Document
from onoma.recovery.priors.listed import MAX_WORDS
from onoma_kws.languages.spelling import lower, stem
from onoma_kws.pronounce import Pronouncer
from onoma_kws.runtime.arrays import Bools, Floats, Ints, Ragged, runs
from onoma_kws.search.sounds import Sounds
from onoma_kws.search.stretches import stretches
from onoma_kws.search.variants import Variants
from onoma_kws.utterance import one_path

_PATH_WORDS, _LEAST_POSTERIOR = 4, 0.05  # of a path that is taken from a lattice
_HASH = 1_000_003 ** np.arange(MAX_WORDS)

_Paths = tuple[Ints, Ints, Ints, Floats, Floats, Floats, Ragged]


@dataclass(frozen=True)
class Spans:
    """Words [first, stop) of the document, in one segment. An empty span is a gap between two."""

    segment: Ints
    first: Ints
    stop: Ints
    start: Floats  # seconds in the segment
    end: Floats

    @property
    def words(self) -> Ints:
        return self.stop - self.first

    @property
    def extent(self) -> tuple[Ints, Ints]:
        """Where each starts and ends, on a scale on which a gap overlaps both its neighbours."""
        is_gap = self.first == self.stop
        return 2 * (self.first + self.segment) - is_gap, 2 * (self.stop + self.segment) + is_gap

    def take(self, spans: Ints) -> "Spans":
        return Spans(*(column[spans] for column in vars(self).values()))

    def total(self, by_word: Floats | Bools) -> Floats:
        """Return the sum over each span's words; NaN if none of them has a value."""
        known = ~np.isnan(by_word)
        sums, counts = (np.append(0, np.cumsum(each)) for each in (np.nan_to_num(by_word), known))
        total = sums[self.stop] - sums[self.first]
        return np.where(counts[self.stop] > counts[self.first], total, np.nan)

    def ctc(self, document: Document, spellings: Variants) -> Floats:
        """Return the CTC log probability of the best of each span's spellings."""
        assert document.posteriors
        start, end = document.room(self.segment, self.first, self.stop)
        rows, best = spellings.item, np.full(len(spellings), np.nan)
        scores = document.posteriors.scores(
            spellings.strings, self.segment[rows], start[rows], end[rows]
        )
        np.fmax.at(best, rows, scores)
        return best


@dataclass(frozen=True)
class Paths:
    """What was heard at each span: its own words, a lattice's others, and the greedy spelling."""

    spans: Spans
    text: Ints  # [span] a number that spans with the same words share, possessive or not
    span: Ints  # [path]
    log_prob: Floats  # [path] its posterior; 0 for the span's own words
    words: Ragged  # [path] numbers in `texts`
    texts: list[str]
    word_sounds: Sounds  # of `texts`

    @staticmethod
    def from_document(document: Document, pronouncer: Pronouncer) -> "Paths":
        ids: dict[str, int] = {}
        own = _own_paths(document, ids)
        *columns, sequences = zip(own, *_other_paths(document, ids), strict=True)
        segment, first, stop, start, end, log_prob = map(np.concatenate, columns)
        words = Ragged.concatenate(sequences)
        keys = (first + segment) * (MAX_WORDS + 1) + stop - first
        _, sample, span = np.unique(keys, return_index=True, return_inverse=True)
        spans = Spans(segment, first, stop, start, end).take(sample)
        within = np.arange(len(words.values)) - words.offsets[:-1].repeat(words.lengths)
        stems = np.array([ids.setdefault(stem(word), len(ids)) for word in list(ids)], np.int32)
        hashes, of_stems = (
            np.add.reduceat((each + 1) * _HASH[within], words.offsets[:-1])
            for each in (words.values, stems[words.values])
        )
        text = np.unique(of_stems[sample], return_inverse=True)[1]
        paths = np.unique(hashes * len(keys) + span, return_index=True)[1]

        # A name is also sought without the possessive ending.
        last = words.values[words.offsets[1:] - 1][paths]
        is_possessive = stems[last] != last
        paths = np.append(paths, paths[is_possessive])
        words = words.take(paths)
        words.values[words.offsets[len(last) + 1 :] - 1] = stems[last[is_possessive]]
        sounds = Sounds.from_texts(list(ids), pronouncer, 1)
        return Paths(spans, text, span[paths], log_prob[paths], words, list(ids), sounds)

    @cached_property
    def letters(self) -> Ints:
        """[path] how many letters it has."""
        lengths = np.array([len(each) - each.count(" ") for each in self.texts])
        return np.add.reduceat(lengths[self.words.values], self.words.offsets[:-1])

    def sounds(self, paths: Ints) -> Sounds:
        """Return one item for each of these paths."""
        each = np.arange(len(paths))
        return self.word_sounds.joined(
            self.words.take(paths), self.log_prob[paths], each, len(each)
        )

    def span_sounds(self, spans: Ints) -> Sounds:
        """Return one item for each of these spans, in ascending order, with all of its paths."""
        paths = np.flatnonzero(np.isin(self.span, spans, kind="table"))
        items = np.searchsorted(spans, self.span[paths]), len(spans)
        return self.word_sounds.joined(self.words.take(paths), self.log_prob[paths], *items)


def _own_paths(document: Document, ids: dict[str, int]) -> _Paths:
    first = np.repeat(np.arange(len(document)), MAX_WORDS)
    stop = (first + np.tile(np.arange(1, MAX_WORDS + 1), len(document))).astype(np.int64)
    kept = _is_one_phrase(document, first, stop)
    first, stop = first[kept], stop[kept]
    numbers = np.array([ids.setdefault(word, len(ids)) for word in document.spoken], np.int32)
    places, offsets = runs(first, stop - first)
    times = document.start[first], document.end[stop - 1]
    words = Ragged(numbers[places], offsets)
    return document.segment[first], first, stop, *times, np.zeros(len(first)), words


def _other_paths(document: Document, ids: dict[str, int]) -> Iterator[_Paths]:
    """Each short path goes to the span of the words whose middles it covers, or to a gap."""
    for number, one_best in enumerate(document.one_bests):
        low, high = document.first_word[number : number + 2]
        is_other = one_best.greedy and one_best.greedy is not one_best.tokens
        lattices = one_best.lattice, one_path(one_best.greedy) if is_other else None
        for lattice in filter(None, lattices) if low < high else ():
            paths = stretches(lattice, _PATH_WORDS, _LEAST_POSTERIOR)
            middles = np.maximum.accumulate(document.start[low:high] + document.end[low:high]) / 2
            first, stop = low + np.searchsorted(middles, [paths.start, paths.end])
            kept = np.flatnonzero((first == stop) | _is_one_phrase(document, first, stop))
            kept = kept[np.argsort(-paths.posterior[kept], kind="stable")]
            said = paths.words.take(kept)
            used, inverse = np.unique(said.values, return_inverse=True)
            numbers = [
                ids.setdefault(lower(lattice.words[word]).rstrip("'"), len(ids))
                for word in used.tolist()
            ]
            columns = first, stop, paths.start, paths.end, np.log(paths.posterior)
            words = Ragged(np.array(numbers, np.int32)[inverse], said.offsets)
            yield np.full(len(kept), number), *(each[kept] for each in columns), words  # type: ignore[misc]


def _is_one_phrase(document: Document, first: Ints, stop: Ints) -> Bools:
    opening, closing = document.phrase.take([first, stop - 1], mode="clip")
    return (opening == closing) & (stop <= len(document)) & (stop - first <= MAX_WORDS)
