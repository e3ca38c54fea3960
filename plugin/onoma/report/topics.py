"""The geometry of the document map: its units, their topics, and each story's place."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from onoma.report.stories import Story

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
    number: int  # of the story in its set, from 1
    story: Story


@dataclass(frozen=True)
class TopicMap:
    shape: tuple[int, int]
    labels: Sequence[Sequence[str]]  # by unit
    sizes: Sequence[int]  # articles by unit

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
        """Stories that share a unit spiral out from it."""
        taken: Counter[int] = Counter()
        for number, story in enumerate(stories, 1):
            for unit in story.units[:1]:
                row, column = divmod(unit, self.shape[1])
                x, y = self._point(row + 0.5, column + 0.5)
                y += self.cell[1] * 0.3
                radius, angle = 2 * _DOT * math.sqrt(taken[unit]), 2.4 * (taken[unit] - 1)
                taken[unit] += 1
                x = min(max(x + radius * math.cos(angle), _DOT), WIDTH - _DOT)
                y = min(max(y + radius * math.sin(angle), _DOT), self.height - _DOT)
                yield Dot(round(x, 1), round(y, 1), number, story)

    def _point(self, row: float, column: float) -> tuple[float, float]:
        return round(column * self.cell[0], 1), round(row * self.cell[1], 1)


def _blocks(length: int, side: int) -> list[range]:
    count = max(length // side, 1)
    return [range(length * block // count, length * (block + 1) // count) for block in range(count)]
