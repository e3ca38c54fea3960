"""The spans of a block that could hide a name, and how each source says that they sound."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain, compress

import numpy as np

from onoma.recovery.candidates.block import Block
from onoma.recovery.priors.listed import MAX_WORDS
from onoma_kws.languages.spelling import lower, stem
from onoma_kws.pronounce import Pronouncer
from onoma_kws.runtime.arrays import Bools, Floats, Ints, Ragged, runs
from onoma_kws.search.letters import spellings_of
from onoma_kws.search.sounds import Sounds
from onoma_kws.search.stretches import stretches

_LEAST_WEIGHT = -3.0  # the log weight from which another spelling or path is looked up
_UNCLEAR, _CONTRADICTED = 0.7, 3.0  # CTC costs of a word
_FRAGMENT = 4  # letters of clear words that may yet be part of an OOV
_SPELT_WORDS, _SPELLINGS = (
    3,
    4,
)  # the longest span that the posteriors spell anew, and in how many ways
_LATTICE_WORDS, _LEAST_POSTERIOR = 4, 0.02  # of a path that is taken from a lattice

_Rows = tuple[Ragged, Floats, Ints]  # (word numbers, log weight, span)


@dataclass(frozen=True)
class Spans:
    """Words [first, stop) of one segment. An empty span is a gap between two words."""

    utterance: Ints
    first: Ints
    stop: Ints
    start: Floats  # seconds in the segment
    end: Floats

    @staticmethod
    def every(block: Block) -> "Spans":
        first = np.repeat(np.arange(len(block.spoken)), MAX_WORDS)
        last = first + np.tile(np.arange(MAX_WORDS), len(block.spoken))
        inside = np.append(block.phrase, [-1] * MAX_WORDS)[last] == block.phrase[first]
        # An elision, such as l', is written against the next word, so no name ends with it.
        inside &= np.append([not w.endswith("'") for w in block.spoken], [False] * MAX_WORDS)[last]
        first, last = first[inside], last[inside]
        return Spans(block.utterance[first], first, last + 1, block.start[first], block.end[last])

    def __len__(self) -> int:
        return len(self.first)

    @property
    def words(self) -> Ints:
        return self.stop - self.first

    def take(self, kept: Ints | Bools) -> "Spans":
        return Spans(*(column[kept] for column in vars(self).values()))

    def find(self, first: Ints, words: Ints) -> Ints:
        """Return the number of each span given by its first word and its length, or -1."""
        keys = self.first * (MAX_WORDS + 1) + self.words
        order = np.argsort(keys, kind="stable")
        keys = keys[order]
        wanted = first * (MAX_WORDS + 1) + words
        place = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
        return np.where(
            (keys[place] == wanted) & (words > 0) & (words <= MAX_WORDS), order[place], -1
        )

    def total(self, by_word: Floats | Ints | Bools) -> Floats:
        """Return the sum over each span's words; NaN if it has words and all theirs are NaN."""
        known = ~np.isnan(by_word)
        sums, counts = (
            np.append(0, np.cumsum(each, dtype=np.float64))
            for each in (np.where(known, by_word, 0), known)
        )
        is_missing = (counts[self.stop] == counts[self.first]) & (self.stop > self.first)
        return np.where(is_missing, np.nan, sums[self.stop] - sums[self.first])


@dataclass(frozen=True)
class SpanSounds:
    spans: Spans
    sources: dict[str, Sounds]  # "one_best", and any of "posteriors" and "lattice"; items are spans
    spelt: list[tuple[int, str]]  # (span, one of its spellings in the posteriors)
    best_ctc: Floats  # [span] the score of the best of those

    @staticmethod
    def from_block(block: Block, spans: Spans, pronouncer: Pronouncer) -> "SpanSounds":
        words, rows = _Numbering(), dict[str, _Rows]()
        word, offsets = runs(spans.first, spans.words)
        said = Ragged(words.numbers(block.spoken)[word], offsets)
        rows["one_best"] = said, np.zeros(len(spans)), np.arange(len(spans))
        spelt, best_ctc = list[tuple[int, str]](), np.full(len(spans), -np.inf)
        if block.posteriors:
            spelt, weights, best_ctc = _spell_out(block, spans)
            whole = Ragged(words.numbers([text for _, text in spelt]), np.arange(len(spelt) + 1))
            rows["posteriors"] = whole, weights, np.array([span for span, _ in spelt], np.int64)
        spans, paths = _lattice_paths(block, spans, words)
        if paths:
            numbers, log_probs, span = zip(*paths, strict=True)
            rows["lattice"] = (
                Ragged.concatenate(numbers),
                np.concatenate(log_probs),
                np.concatenate(span),
            )
        sounds = Sounds.from_texts(list(words.ids), pronouncer, 1)
        sources = {name: sounds.joined(*each, len(spans)) for name, each in rows.items()}
        sources |= {name: Sounds.union([sources[name]]) for name in list(rows)[1:]}
        return SpanSounds(spans, sources, spelt, best_ctc)

    @cached_property
    def queries(self) -> Sounds:
        """The likely strings of all sources."""
        one_best, *others = self.sources.values()
        return Sounds.union([one_best, *others]).above(_LEAST_WEIGHT) if others else one_best


class _Numbering:
    """Numbers the distinct words, so that each is spelt and pronounced once."""

    def __init__(self) -> None:
        self.ids: dict[str, int] = {}

    def numbers(self, words: list[str]) -> Ints:
        # A name is sought without its possessive ending.
        return np.array([self.ids.setdefault(stem(w), len(self.ids)) for w in words], np.int32)


def _spell_out(block: Block, spans: Spans) -> tuple[list[tuple[int, str]], Floats, Floats]:
    """The likely spellings of unclear spans, their log weights, and each span's best score."""
    is_suspect = block.is_oov | (block.ctc_cost > _CONTRADICTED)
    is_clear = ~is_suspect & (block.ctc_cost < 0.1)
    words, suspects = spans.words, spans.total(is_suspect)
    single = (words == 1) & (suspects + spans.total(block.ctc_cost > _UNCLEAR) > 0)
    several = (words > 1) & (words <= _SPELT_WORDS) & (suspects >= words - 1)
    chosen = np.flatnonzero(single | several & (spans.total(block.letters * is_clear) <= _FRAGMENT))
    found = block.spell_out(spans.first[chosen], spans.stop[chosen], _SPELLINGS)
    span, texts = np.repeat(chosen, [len(each) for each in found]), list(chain.from_iterable(found))
    scores = block.ctc(spans.first[span], spans.stop[span], spellings_of(texts))
    best = np.full(len(words), -np.inf)
    np.maximum.at(best, span, scores)
    kept = scores - best[span] > _LEAST_WEIGHT
    spelt = list(compress(zip(span.tolist(), texts, strict=True), kept))
    return spelt, (scores - best[span])[kept], best


def _lattice_paths(block: Block, spans: Spans, words: _Numbering) -> tuple[Spans, list[_Rows]]:
    """Give each short path of a lattice to the span of the words that it covers, or to a gap."""
    columns, count, rows = [tuple(vars(spans).values())], len(spans), []
    for number, utterance in enumerate(block.utterances):
        lattice, (low, high) = utterance.lattice, block.first_word[number : number + 2]
        if lattice is None or lattice.num_arcs < lattice.num_states or low == high:
            continue  # one path tells no more than the one-best
        paths = stretches(lattice, _LATTICE_WORDS, _LEAST_POSTERIOR)
        middles = np.maximum.accumulate(block.start[low:high] + block.end[low:high]) / 2
        first = low + np.searchsorted(middles, paths.start)
        length = low + np.searchsorted(middles, paths.end, "right") - first
        span = spans.find(first, length)
        if not (block.posteriors or block.one_bests[number].is_transcript):
            in_gap = np.flatnonzero(length == 0)
            gaps, sample, gap = np.unique(first[in_gap], return_index=True, return_inverse=True)
            span[in_gap], count = count + gap, count + len(gaps)
            times = paths.start[in_gap[sample]], paths.end[in_gap[sample]]
            columns.append((np.full(len(gaps), number), gaps, gaps, *times))
        kept = np.flatnonzero(span >= 0)
        said = paths.words.take(kept)
        ids, inverse = np.unique(said.values, return_inverse=True)
        numbers = words.numbers([lower(lattice.words[word]) for word in ids.tolist()])
        rows.append(
            (Ragged(numbers[inverse], said.offsets), np.log(paths.posterior[kept]), span[kept])
        )
    return Spans(*map(np.concatenate, zip(*columns, strict=True))), rows
