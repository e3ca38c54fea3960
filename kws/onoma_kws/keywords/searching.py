"""Searching an index for words and phrases."""

import json
import re
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import expit

from onoma_kws.arrays import Floats, Ints
from onoma_kws.keywords.evidence import Evidence, Query, Witness, spread
from onoma_kws.keywords.index import Index
from onoma_kws.keywords.occurrences import LONGEST_GAP
from onoma_kws.keywords.places import MAX_WORDS
from onoma_kws.keywords.record import DetectionColumns, Findings, Keyword
from onoma_kws.keywords.thresholds import EVEN
from onoma_kws.pronounce.readings import LETTER, read_aloud
from onoma_kws.search.overlaps import leaders
from onoma_kws.spelling import fold, lower

WEIGHTS = Path(__file__).with_name("weights.json")
_LEAST_BY_SOUND = 1e-3  # a posterior; the keyword's own arcs are listed however unlikely
_OVERLAP = 0.1  # seconds by which the words of a phrase may overlap
_WORD = re.compile(r"[^\s_\-‐‑–—.,;:!?\"“”«»()]+")

Weights = Mapping[str, Mapping[str, float]]  # logistic models, by kind of evidence


@dataclass(frozen=True)
class _Spans:
    segment: Ints
    start: Floats  # seconds from the start of the segment
    end: Floats
    posterior: Floats

    def take(self, rows: Ints) -> "_Spans":
        return _Spans(*(column[rows] for column in vars(self).values()))


class Searcher:
    def __init__(self, index: Index, weights: Weights | None = None) -> None:
        self.index, self.witness = index, Witness(index)
        self._weights = weights or json.loads(WEIGHTS.read_text(encoding="utf-8"))
        self._ids = {word: number for number, word in enumerate(index.words)}
        self._segment_start = np.array([each.start for each in index.segments])
        self._sides = np.array([(each.recording, each.channel) for each in index.segments], object)

    def search(self, keyword: Keyword) -> Findings:
        """The places that do not overlap, likeliest first. A score is a posterior probability."""
        began = time.perf_counter()
        words = self._words(keyword.text)
        ways = [self._find(self.query(keyword.text))] if 0 < len(words) <= MAX_WORDS else []
        pieces = list(self._pieces(words))
        if len(pieces) > 1:
            joined = self._find(self.query(pieces[0]))
            for piece in pieces[1:]:
                joined = self._follow(joined, piece)
            ways.append(joined)
        spans = ways[0] if len(ways) == 1 else _best_apart(ways)
        spans = spans.take(np.argsort(-spans.posterior, kind="stable"))
        offset = self._segment_start[spans.segment]
        times = (offset + spans.start).round(3), (offset + spans.end).round(3)
        columns = *self._sides[spans.segment].T, *times, spans.posterior, spans.posterior >= EVEN
        detections = DetectionColumns(*columns)
        unknown = sum(not self._knows(word) for word in words)
        return Findings(keyword.id, detections, unknown, time.perf_counter() - began)

    def query(self, text: str) -> Query:
        words = self._words(text)
        ids = [self._id(word) for word in words]
        return Query(text, " ".join(words), ids, all(map(self._knows, words)))

    def _id(self, word: str) -> int:
        return self._ids.get(lower(word)) or self._ids.get(fold(word)) or -1

    def _knows(self, word: str) -> bool:
        return self._id(word) > 0 and bool(self.index.lookup.known[self._id(word)])

    def _words(self, text: str) -> list[str]:
        """Words as the recogniser would write them: COVID-19 is `covid nineteen`."""
        words = []
        for written in text.split():
            for word in [written] if self._id(written) > 0 else _WORD.findall(written):
                if self._id(word) < 0 and any(map(str.isdecimal, word)):
                    readings = read_aloud(word, self.index.pronouncer.language, self._knows)
                    parts, _ = max(readings, key=lambda each: each[1], default=((word,), 1))
                    words += [part.removesuffix(LETTER) for part in parts]
                else:
                    words.append(word)
        return words

    def _pieces(self, words: Sequence[str]) -> Iterator[str]:
        """Runs of known words that the index holds whole, and each unknown word alone."""
        piece: list[str] = []
        for word in words:
            if piece and (len(piece) == MAX_WORDS or not all(map(self._knows, (piece[-1], word)))):
                yield " ".join(piece)
                piece = []
            piece.append(word)
        yield " ".join(piece)

    def _find(self, query: Query) -> _Spans:
        parts = []
        for evidence in self.witness.gather(query):
            places = evidence.places
            spans = _Spans(places.segment, places.start, places.end, self._weigh(evidence))
            least = _LEAST_BY_SOUND if evidence.kind.startswith("near") else 0
            parts.append(spans.take(np.flatnonzero(spans.posterior >= least)))
        return _best_apart(parts)

    def _weigh(self, evidence: Evidence) -> Floats:
        if evidence.kind == "stated":
            return np.maximum(evidence.places.posterior, EVEN * evidence.places.greedy)
        weights = self._weights[evidence.kind]
        terms = (weights.get(name, 0.0) * values for name, values in evidence.features.items())
        return expit(sum(terms, np.float64(weights["bias"])))

    def _follow(self, before: _Spans, piece: str) -> _Spans:
        """Extend spans by a piece that follows soon, with no likely word in between."""
        if not len(before.start):
            return before
        after, lookup = self._find(self.query(piece)), self.index.lookup
        begins = lookup.segment_offset[after.segment] + after.start
        order = np.argsort(begins)
        ends = lookup.segment_offset[before.segment] + before.end
        between = np.append(lookup.sure_middle, np.inf)[np.searchsorted(lookup.sure_middle, ends)]
        first = np.searchsorted(begins[order], ends - _OVERLAP)
        stop = np.searchsorted(begins[order], np.minimum(ends + LONGEST_GAP, between), "right")
        right, left = spread(first, stop)
        before, after = before.take(left), after.take(order[right])
        weaker = np.minimum(before.posterior, after.posterior)
        joined = _Spans(before.segment, before.start, after.end, weaker)
        return joined.take(np.flatnonzero(after.end > before.end))


def _best_apart(parts: Sequence[_Spans]) -> _Spans:
    empty = _Spans(np.zeros(0, np.int32), np.zeros(0), np.zeros(0), np.zeros(0))
    columns = zip(*(vars(part).values() for part in (empty, *parts)), strict=True)
    spans = _Spans(*map(np.concatenate, columns))
    leader = leaders(spans.segment, spans.start, spans.end, spans.posterior)
    return spans.take(np.flatnonzero(leader == np.arange(len(leader))))
