"""Searching an index for words and phrases."""

import json
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from onoma_kws.keywords.candidates import CandidateFinder, KeywordCandidates, KeywordQuery
from onoma_kws.keywords.index import Index
from onoma_kws.keywords.occurrences import LONGEST_GAP
from onoma_kws.keywords.record import DetectionColumns, Keyword, KeywordResult
from onoma_kws.keywords.runs import MAX_WORDS, WordRuns
from onoma_kws.keywords.thresholds import EVEN
from onoma_kws.runtime.arrays import Floats, runs
from onoma_kws.search.classifier import Classifier
from onoma_kws.search.confusions import ConfusionModel
from onoma_kws.search.overlaps import leaders
from onoma_kws.search.words import written_words

SHIPPED_CLASSIFIER = Path(__file__).with_name("classifier.json")
_LEAST_BY_SOUND = 1e-3  # a posterior; the keyword's own runs are listed however unlikely
_LEAST_COMPOSED = 5e-3  # the posterior from which a candidate is worth k2's time
_CLOSE = 0.25  # the share of the best posterior from which an overlapping run may give its times
_OVERLAP = 0.1  # seconds by which the words of a phrase may overlap


class Searcher:
    """Finds keywords in an index, by default with the shipped classifier and confusion model."""

    def __init__(
        self,
        index: Index,
        classifier: Classifier | None = None,
        confusions: ConfusionModel | None = None,
    ) -> None:
        self.index = index
        self._finder = CandidateFinder(index, confusions or ConfusionModel.shipped())
        self._classifier = classifier or Classifier.from_json(
            json.loads(SHIPPED_CLASSIFIER.read_text(encoding="utf-8"))
        )
        self._segment_start = np.array([each.start for each in index.segments])
        self._sides = np.array([(each.recording, each.channel) for each in index.segments], object)

    def search(self, keyword: Keyword) -> KeywordResult:
        """Return detections that do not overlap, the likeliest first. A score is a posterior."""
        began = time.perf_counter()
        query = self._finder.query(keyword.text, keyword.pronunciations)
        words = written_words(keyword.text)
        ways = [self._find(query)]
        phrases = [[self.index.words[word] for word in form] for form in query.forms]
        for phrase in [each for each in phrases if len(each) > MAX_WORDS] + [words] * query.is_oov:
            first, *rest = self._pieces(phrase)
            if rest:
                ways.append(self._find(first))
                for piece in rest:
                    ways[-1] = self._follow(ways[-1], piece)
        found = ways[0] if len(ways) == 1 else _best_apart(ways)
        found = found.take(np.argsort(-found.posterior, kind="stable"))
        offset, posterior = self._segment_start[found.segment], found.posterior.astype(np.float64)
        times = (offset + found.start).round(3), (offset + found.end).round(3)
        columns = *self._sides[found.segment].T, *times, posterior, posterior >= EVEN
        oov_count = max(sum(map(self._is_oov, words)), 1) if query.is_oov else 0
        seconds = time.perf_counter() - began
        return KeywordResult(keyword.id, DetectionColumns(*columns), oov_count, seconds)

    def _is_oov(self, word: str) -> bool:
        return self._finder.query(word).is_oov

    def _pieces(self, words: Sequence[str]) -> Iterator[KeywordQuery]:
        """Runs of known words that the index holds whole, and each OOV word alone."""
        piece: list[str] = []
        for word in words:
            if piece and (len(piece) == MAX_WORDS or any(map(self._is_oov, (piece[-1], word)))):
                yield self._finder.query(" ".join(piece))
                piece = []
            piece.append(word)
        yield self._finder.query(" ".join(piece))

    def _find(self, query: KeywordQuery) -> WordRuns:
        own, candidates = self._finder.find(query)
        own = replace(own, posterior=np.maximum(own.posterior, np.float32(EVEN) * own.greedy))
        return _best_apart([own, self._judge(candidates)] if candidates else [own])

    def _judge(self, found: KeywordCandidates) -> WordRuns:
        """Classify without the lattice's features, then the likelier candidates again with."""
        table, judge = found.table, self._classifier.probabilities
        posterior, is_exact = judge(table.features), table["is_exact"] > 0
        # k2 takes half of a query's time, and on VOA adds nothing to what CTC posteriors say.
        rows = np.flatnonzero(~is_exact & np.isnan(table["ctc"]) & (posterior >= _LEAST_COMPOSED))
        posterior[rows] = judge(self._finder.with_lattice_features(found, rows).features)
        kept = is_exact | (posterior >= _LEAST_BY_SOUND)
        fit = np.where(is_exact, np.inf, table["odds"])
        return _best_fitting(replace(found.runs, posterior=posterior).take(kept), fit[kept])

    def _follow(self, before: WordRuns, piece: KeywordQuery) -> WordRuns:
        """Extend runs by a piece that follows soon, with no likely word in between."""
        if not len(before):
            return before
        after, tables = self._find(piece), self.index.tables
        begins = tables.segment_offset[after.segment] + after.start
        order = np.argsort(begins)
        ends = tables.segment_offset[before.segment] + before.end
        between = np.append(tables.sure_middle, np.inf)[np.searchsorted(tables.sure_middle, ends)]
        first = np.searchsorted(begins[order], ends - _OVERLAP)
        stop = np.searchsorted(begins[order], np.minimum(ends + LONGEST_GAP, between), "right")
        before = before.take(np.repeat(np.arange(len(before)), stop - first))
        after = after.take(order[runs(first, stop - first)[0]])
        weaker = np.minimum(before.posterior, after.posterior)
        return replace(before, end=after.end, posterior=weaker).take(after.end > before.end)


def _best_fitting(found: WordRuns, fit: Floats) -> WordRuns:
    """Of runs that overlap, the highest posterior, with the times of the best fit by sound.

    The classifier says whether a keyword is there, not exactly which words it covers.
    """
    leader = leaders(found.segment, found.start, found.end, found.posterior)
    is_close = found.posterior >= _CLOSE * found.posterior[leader]
    order = np.lexsort((-fit, ~is_close, leader))
    best, first = np.unique(leader[order], return_index=True)
    return replace(found.take(order[first]), posterior=found.posterior[best])


def _best_apart(parts: Sequence[WordRuns]) -> WordRuns:
    found = parts[0] if len(parts) == 1 else WordRuns.concatenate(parts)
    leader = leaders(found.segment, found.start, found.end, found.posterior)
    return found.take(leader == np.arange(len(leader)))
