"""Building the index of some speech."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain, filterfalse

import numpy as np
from tqdm import tqdm

from onoma_kws.errors import OnomaError
from onoma_kws.keywords.index import Index
from onoma_kws.keywords.runs import WORD_BITS, WordIds, WordRuns, find_runs
from onoma_kws.keywords.word_forms import index_word, is_letters, plain
from onoma_kws.languages.spelling import is_filler, lower
from onoma_kws.lattice.posteriors import Posteriors
from onoma_kws.lattice.word_lattice import TimedWord
from onoma_kws.pronounce.pronouncer import Pronouncer
from onoma_kws.search.composition_graphs import PhoneLatticeBuilder
from onoma_kws.search.ctc import SparseFrames, SparsePosteriors
from onoma_kws.search.words import written_words
from onoma_kws.utterance import Segment, Speech, Token, Utterance


def build_index(speech: Speech, pronouncer: Pronouncer) -> tuple[Index, list[str]]:
    """Return the index, and a line for each segment whose evidence could not all be read."""
    segments = list(chain.from_iterable(speech.documents.values()))
    if not segments:
        raise OnomaError("there is no speech to index")
    builder = _IndexBuilder(speech.vocabulary or (), pronouncer)
    for segment in tqdm(segments, "indexing", unit="segment", disable=None):
        builder.add(speech.load(segment))
    return builder.finish(), builder.problems


class _IndexBuilder:
    """Reads the segments one at a time, and keeps only what the index needs of each."""

    def __init__(self, vocabulary: Sequence[str], pronouncer: Pronouncer) -> None:
        self.problems: list[str] = []
        self._pronouncer = pronouncer
        self._ids = WordIds(filterfalse(is_filler, vocabulary))
        self._stated = len(self._ids)
        self._segments: list[Segment] = []
        self._runs: list[WordRuns] = []
        self._frames: list[SparseFrames] = []
        self._sample: Posteriors | None = None
        self._lattices = PhoneLatticeBuilder()

    def add(self, utterance: Utterance) -> None:
        segment, posteriors = utterance.segment, utterance.posteriors
        lattice = utterance.lattice  # a saved decode has both, and its lattice holds more
        transcript = [] if lattice else self._words_of(utterance.tokens or ())
        runs = find_runs(lattice, transcript, posteriors, len(self._segments), self._ids)
        if not np.isfinite(segment.end):
            segment = replace(segment, end=segment.start + float(runs.end.max(initial=0)))
        if utterance.problem:
            self.problems.append(f"{segment.id}: {utterance.problem}")
        self._segments.append(segment)
        self._runs.append(runs)
        self._frames.append(SparseFrames.from_posteriors(posteriors))
        self._sample = posteriors or self._sample
        self._lattices.add(lattice)

    def _words_of(self, tokens: Sequence[Token]) -> list[TimedWord]:
        """The words of a token such as `Pfizer-BioNTech,` share its time."""
        words, language = [], self._pronouncer.language
        has_case = not all(each.text == each.text.upper() for each in tokens)
        for token in tokens:
            text = token.text if has_case else lower(token.text)
            parts = [index_word(each, language) for each in written_words(text)]
            step = (token.end - token.start) / max(len(parts), 1)
            for place, word in enumerate(() if is_filler(text) else parts):
                self._ids.setdefault(word, len(self._ids))
                start = token.start + place * step
                words.append(TimedWord(word, start, start + step, token.confidence))
        return words

    def finish(self) -> Index:
        runs, frames = WordRuns.concatenate(self._runs), self._frames
        self._runs, self._frames, sample, words = [], [], self._sample, list(self._ids)
        runs = runs.take(np.argsort(runs.key, kind="stable"))
        posteriors = None
        if sample:
            posteriors = SparsePosteriors(
                SparseFrames.concatenate(frames), sample.tokens, sample.frame_shift
            )
        del frames
        lattices = self._lattices.finish(self._pronouncer)
        has_lattice = np.diff(lattices.first_arc) > 0
        known = np.arange(len(words)) < self._stated
        if self._stated == 1:
            # A transcript's rare words are not counted: elsewhere it may spell them otherwise.
            bare = list(map(plain, words))
            known = self._pronouncer.dictionary.holds(bare) | [not is_letters(w) for w in bare]
            in_lattice = has_lattice[runs.segment] & (runs.posterior > 0)
            known[runs.key[in_lattice & (runs.key >> WORD_BITS == 0)]] = True
        kept = lattices if has_lattice.any() else None
        parts = words, self._segments, runs, self._pronouncer, posteriors, kept, known
        return Index.from_runs(*parts)
