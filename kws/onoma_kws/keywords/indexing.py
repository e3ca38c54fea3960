"""Building the index of some speech."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain, filterfalse

import numpy as np
from tqdm import tqdm

from onoma_kws.arrays import Bools
from onoma_kws.errors import OnomaError
from onoma_kws.keywords.frames import Frames, Listener
from onoma_kws.keywords.index import Index, Lookup
from onoma_kws.keywords.places import WORD_BITS, Places, find_places
from onoma_kws.keywords.sounds import SoundTable, in_letters, in_phones, single_forms
from onoma_kws.pronounce.pronouncer import Pronouncer
from onoma_kws.search.ctc import spelt
from onoma_kws.speech.record import Posteriors, Segment, Speech, Utterance
from onoma_kws.spelling import is_filler, lower

_LEAST_HEARD = 0.02  # the posterior from which a run in a lattice is searched by sound
# These two keep a word's frequency alike in a minute of speech and in a thousand hours.
_OTHER_WORDS, _RARE = 5000, 1e-4
_MOST_LETTERS = 256  # scripts with more are matched by their commonest, and by phones

logger = logging.getLogger(__name__)


class _Collector:
    """Reads the segments one at a time, and keeps only what the index needs of each."""

    def __init__(self, vocabulary: Iterable[str]) -> None:
        self.ids = {"": 0}
        for word in filterfalse(is_filler, vocabulary):
            self._word_id(word)
        self.stated = len(self.ids)
        self.segments: list[Segment] = []
        self.problems: list[str] = []
        self._places: list[Places] = []
        self._frames: list[Frames] = []
        self._sample: Posteriors | None = None

    def _word_id(self, word: str) -> int:
        return self.ids.setdefault(lower(word), len(self.ids))

    def add(self, utterance: Utterance) -> None:
        segment, places = (
            utterance.segment,
            find_places(utterance, len(self.segments), self._word_id),
        )
        if not np.isfinite(segment.end):
            segment = replace(segment, end=segment.start + float(places.end.max(initial=0)))
        if utterance.problem:
            self.problems.append(f"{segment.id}: {utterance.problem}")
        self.segments.append(segment)
        self._places.append(places)
        self._frames.append(Frames.from_posteriors(utterance.posteriors))
        self._sample = utterance.posteriors or self._sample

    def finish(self) -> tuple[Places, Listener | None, Bools]:
        """The places by key, the posteriors, and which segments have any."""
        places, frames = Places.concatenate(self._places), Frames.concatenate(self._frames)
        self._places, self._frames, sample = [], [], self._sample
        listener = Listener(frames, sample.tokens, sample.frame_shift) if sample else None
        by_key = places.take(np.argsort(places.key, kind="stable"))
        return by_key, listener, np.diff(frames.first_frame) > 0


def build_index(speech: Speech, pronouncer: Pronouncer) -> tuple[Index, list[str]]:
    """The index, and a line for each segment whose evidence could not all be read."""
    segments = list(chain.from_iterable(speech.documents.values()))
    if not segments:
        raise OnomaError("there is no speech to index")
    read = _Collector(speech.vocabulary or ())
    for segment in tqdm(segments, "indexing", unit="segment", disable=None):
        read.add(speech.load(segment))
    (places, listener, listened), words = read.finish(), list(read.ids)
    if read.stated > 1:
        known = np.arange(len(words)) < read.stated
    else:
        known = _likely_vocabulary(words, places, listened, pronouncer)
    lookup = _look_up(places, read.segments, listened, known)

    logger.info("Indexing %d runs of words by sound", len(lookup.heard_key))
    letters = Counter(chain.from_iterable(map(spelt, words)))
    alphabet = "".join(sorted(letter for letter, _ in letters.most_common(_MOST_LETTERS)))
    by_phone, by_letter = (
        SoundTable.from_words(single_forms(forms), lookup.heard_key)
        for forms in (in_phones(words, pronouncer, 1), in_letters(words, alphabet))
    )
    tables = places, lookup, by_phone, by_letter
    return Index(words, read.segments, *tables, alphabet, pronouncer, listener), read.problems


def _likely_vocabulary(
    words: Sequence[str], places: Places, listened: Bools, pronouncer: Pronouncer
) -> Bools:
    """Where the source states none: the dictionary's words, and those of the lattices."""
    known = pronouncer.dictionary.holds(list(words))
    in_lattice = (places.key >> WORD_BITS == 0) & ~listened[places.segment]
    known[0] = known[places.key[in_lattice]] = True
    return known


def _look_up(places: Places, segments: Sequence[Segment], listened: Bools, known: Bools) -> Lookup:
    # Word lattices lose the sound of a name, so the posteriors speak for it where there are any.
    heard = np.where(listened[places.segment], places.greedy, places.posterior >= _LEAST_HEARD)
    weight = np.where(listened[places.segment], places.greedy, places.posterior)
    single = places.key >> WORD_BITS == 0
    counts = np.bincount(places.key[single], weight[single], len(known))
    log_frequency = np.log(known * counts / (counts.sum() + _OTHER_WORDS) + _RARE).astype(
        np.float32
    )
    log_frequency[0] = 0
    lengths = np.array([each.end - each.start for each in segments])
    np.maximum.at(lengths, places.segment[single], places.end[single])
    offset = np.cumsum(lengths + 1) - lengths - 1  # a second apart, so that no phrase joins two
    sure = places.take(single & (weight > 0.5))
    middle = np.sort(offset[sure.segment] + (sure.start + sure.end) / 2)
    return Lookup(known, log_frequency, np.unique(places.key[heard]), heard, middle, offset)
