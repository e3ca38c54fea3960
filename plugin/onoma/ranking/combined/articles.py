"""Features of a word's articles: their cosines with a document, and their distance in time."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from onoma.corpus.tables import load_array
from onoma.ranking.neighbours import ArticleIndex
from onoma.ranking.postings import Postings
from onoma.ranking.ranker import TermCounts
from onoma_kws.runtime.arrays import Floats, Ints, best_of
from onoma_kws.runtime.kernels import kernel

if TYPE_CHECKING:
    from onoma.ranking.training_set import TrainingSet

# Known for every pool word, and logged. Each sum runs over the articles that hold the word.
SUMS = ("articles", "similar", "timely", "season")
DETAILS = ("closest", "related", "timely_related")
SHARED = ("query_length", "top_cosine", "corpus_size", "dated", "timely_share", "season_share")
_FLOORS = np.array([0, 1e-8, 0.01, 0.01], np.float32)  # added to SUMS
_DAYS = np.array([3, 45], np.float32)  # the half-widths of "timely" and "season"
_DATING_NEIGHBOURS = 16
_LEAST_WEIGHT = 0.04  # of a term in an article's unit vector


@dataclass(frozen=True)
class ArticleScores:
    cosines: Floats  # [article]
    closeness: Floats  # [scale, article] in time
    sums: Floats  # [SUMS, pool word]
    shared: Floats  # [SHARED]


class DatedArticles:
    def __init__(self, directory: Path) -> None:
        self.index = ArticleIndex(directory)
        self._holders = Postings.load(directory, "holders")
        self._days = load_array(directory, "days")
        dated = self._days[self._days > 0]
        self._period = (dated.min(), dated.max()) if len(dated) else (0, 0)
        self._is_dated = (self._days > 0).astype(np.float32)
        articles = np.diff(self._holders.offsets)
        self._articles = articles.astype(np.float32)
        self._holder_words = np.repeat(np.arange(len(articles), dtype=np.uint32), articles)

    @staticmethod
    def postings(data: "TrainingSet") -> dict[str, Postings]:
        holders = Postings.from_matrix(data.mentions.T)
        return ArticleIndex.postings(data, _LEAST_WEIGHT) | {"holders": holders}

    def scores(self, query: TermCounts) -> ArticleScores:
        cosines = self.index.cosines(query)
        apart = (self._days - np.int32(self._day(query, cosines))).astype(np.float32)
        closeness = self._is_dated * _closeness(apart, _DAYS[:, None])
        totals = _sum_by_word(
            self._holder_words, self._holders.columns, cosines, closeness, len(self._articles)
        )
        sums = np.stack([self._articles, *totals.T])
        sums += _FLOORS[:, None]
        shared = (
            np.log1p(np.minimum(query.counts, 1).sum()),
            cosines.max(),
            np.log(len(cosines)),
            query.day > 0 and self._period[1] > 0,
            *np.log(closeness.mean(axis=1) + 1e-4),
        )
        np.log(sums, out=sums)
        return ArticleScores(cosines, closeness, sums, np.array(shared, np.float32))

    def details(self, scores: ArticleScores, words: Ints) -> Floats:
        """[DETAILS, word]"""
        closest, related, timely = _inspect(self._holders, words, scores.cosines, scores.closeness)
        return np.stack([closest, np.log(related + 1e-5), np.log(timely + 1e-7)])

    def _day(self, query: TermCounts, cosines: Floats) -> int:
        """The document's date, or else the one on which its nearest articles agree."""
        if query.day:
            return int(np.clip(query.day, *self._period))
        nearest = best_of(cosines, _DATING_NEIGHBOURS)
        days, votes = self._days[nearest], cosines[nearest] ** 4 * self._is_dated[nearest]
        return int(days[np.argmax(_closeness(days[:, None] - days, _DAYS[0]) @ votes)])


def _closeness(apart: Floats, days: Floats) -> Floats:
    return 1 / (1 + np.square(apart / days))


@kernel
def _sum_by_word(
    word: Ints, article: Ints, cosines: Floats, closeness: Floats, words: int
) -> Floats:
    """Return [word, 3] sums over each word's articles, in one flat loop for speed."""
    totals = np.zeros((words, 3), np.float32)
    for entry in range(len(word)):
        row, holder = word[entry], np.uint32(article[entry])
        square = cosines[holder] * cosines[holder]
        totals[row, 0] += square * square * square
        totals[row, 1] += closeness[0, holder]
        totals[row, 2] += closeness[1, holder]
    return totals


@kernel
def _inspect(holders: Postings, words: Ints, cosines: Floats, closeness: Floats) -> Floats:
    found = np.zeros((3, len(words)), np.float32)
    for index, word in enumerate(words):
        closest = related = timely = np.float32(0)
        for entry in range(holders.offsets[word], holders.offsets[word + 1]):
            article = np.uint32(holders.columns[entry])
            cosine = cosines[article]
            closest = max(closest, cosine)
            related += cosine * cosine * cosine
            timely += cosine * cosine * cosine * closeness[0, article]
        found[0, index], found[1, index], found[2, index] = closest, related, timely
    return found
