"""The geometry of the document map: its units, their topics, and each story's place."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

from onoma.report.sets import SetView
from onoma.report.stories import Story
from onoma.scoring.words import PUNCTUATION
from onoma_kws.languages.spelling import lower

WIDTH = 1120
_TOPICS_ACROSS = 11
_FLATTENING = 0.62  # units are drawn wider than high, as their labels are
_DOT = 12  # a story's radius
_LONGEST_TERM = 15


@dataclass(frozen=True)
class MapCell:
    x: float
    y: float
    shade: float  # 0 to 1, by its articles


@dataclass(frozen=True)
class Topic:
    x: float
    y: float
    terms: list[str]


@dataclass(frozen=True)
class Dot:
    x: float
    y: float
    radius: float
    number: int  # of the story in its set, from 1
    story: Story


@dataclass(frozen=True)
class TopicMap:
    shape: tuple[int, int]
    labels: Sequence[Sequence[str]]  # by unit
    sizes: Sequence[int]  # articles by unit

    @staticmethod
    def load(directory: Path, sets: Sequence[SetView]) -> "TopicMap":
        """Load the map in a model's `lm` part, and give the stories their units on it."""
        from onoma.focusing.model import FocusingModel

        model = FocusingModel.load(directory)
        for story in (story for each in sets for story in each.stories):
            words = " ".join(each.old for each in story.places).split()
            story.units = model.focus([[lower(word.strip(PUNCTUATION)) for word in words]]).units
        sizes = model.document_map.articles.lengths.tolist()
        return TopicMap(model.map_shape, model.unit_labels(), sizes)

    @property
    def cell(self) -> tuple[float, float]:
        width = WIDTH / self.shape[1]
        return round(width, 2), round(min(width * _FLATTENING, 70), 2)

    @property
    def height(self) -> float:
        return round(self.cell[1] * self.shape[0], 1)

    def cells(self) -> Iterator[MapCell]:
        full = sorted(self.sizes)[len(self.sizes) * 19 // 20] or 1
        for unit, size in enumerate(self.sizes):
            shade = round(min(size / full, 1), 2)
            yield MapCell(*self._point(*divmod(unit, self.shape[1])), shade)

    def topics(self) -> Iterator[Topic]:
        """The terms that weigh most in each block of units."""
        rows, columns = self.shape
        side = math.ceil(columns / _TOPICS_ACROSS)
        for down, across in product(_blocks(rows, side), _blocks(columns, side)):
            votes: Counter[str] = Counter()
            for unit in (row * columns + column for row, column in product(down, across)):
                for rank, term in enumerate(self.labels[unit]):
                    votes[term] += self.sizes[unit] * (len(self.labels[unit]) - rank)
            middle = self._point((down.start + down.stop) / 2, (across.start + across.stop) / 2)
            yield Topic(*middle, [term[:_LONGEST_TERM] for term, _ in votes.most_common(2)])

    def dots(self, stories: Sequence[Story]) -> Iterator[Dot]:
        """Each story takes the point of a grid that is nearest its unit, and free of text."""
        pitch = min(2 * _DOT + 2, math.sqrt(WIDTH * self.height / (len(stories) + 1)) / 2)
        axes = (np.arange(pitch / 2, side - pitch / 2, pitch) for side in (WIDTH, self.height))
        points = np.array(list(product(*axes)))
        for topic in self.topics():
            reach = 3.5 * max(map(len, topic.terms), default=0) + pitch / 3, 12 + pitch / 3
            points[(abs(points - (topic.x, topic.y)) < reach).all(axis=1)] = np.inf
        for number, story in enumerate(stories, 1):
            for row, column in (divmod(unit, self.shape[1]) for unit in story.units[:1]):
                nearest = np.hypot(*(points - self._point(row + 0.8, column + 0.5)).T).argmin()
                x, y = points[nearest].round(1).tolist()
                points[nearest] = np.inf
                yield Dot(x, y, round(pitch * _DOT / (2 * _DOT + 2), 1), number, story)

    def _point(self, row: float, column: float) -> tuple[float, float]:
        return round(column * self.cell[0], 1), round(row * self.cell[1], 1)


def _blocks(length: int, side: int) -> list[range]:
    count = max(length // side, 1)
    return [range(length * block // count, length * (block + 1) // count) for block in range(count)]
