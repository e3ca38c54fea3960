"""sclite's alignment: weighted edits between word networks, written `a { b / c d / @ } e`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from onoma.scoring.alignment import ABSENT, Alignment, align
from onoma_kws.runtime.arrays import Floats, Ints, Ragged
from onoma_kws.runtime.kernels import kernel

OPEN, OR, CLOSE, NOTHING = "{", "/", "}", "@"
MAX_CELLS = 25_000_000  # about 5,000 words a side; the table takes four bytes a cell
_SUBSTITUTION, _GAP, _SKIP = np.float32(4), np.float32(3), np.float32(0.001)


@dataclass(frozen=True)
class WordNetwork:
    """One arc a word, after a start arc and before an end arc."""

    tokens: Sequence[str]
    position: Ints  # [arc] of its word in `tokens`
    before: Ragged  # [arc] the arcs that it may follow

    @staticmethod
    def from_tokens(tokens: Sequence[str]) -> "WordNetwork":
        """Raises ValueError where the braces do not pair."""
        position, tails = [ABSENT], [0]
        before: list[list[int]] = [[]]
        unclosed: list[tuple[list[int], list[int]]] = []  # the arcs into and out of each set
        for index, token in enumerate(tokens):
            if token == OPEN:
                unclosed.append((tails, []))
            elif token == OR and unclosed:
                unclosed[-1][1].extend(tails)
                tails = unclosed[-1][0]
            elif token == CLOSE:
                if not unclosed:
                    raise ValueError("a '}' has no '{' before it")
                tails = list(dict.fromkeys(unclosed.pop()[1] + tails))
            else:
                before.append(tails)
                tails = [len(position)]
                position.append(index)
        if unclosed:
            raise ValueError("a '{' is never closed")
        return WordNetwork(
            tokens, np.array([*position, ABSENT]), Ragged.from_rows([*before, tails])
        )

    def first_path(self) -> Ints:
        """The positions of the words of the first alternative of every set."""
        path, arc = [], self.before[len(self.before) - 1][0]
        while arc:
            if self.tokens[self.position[arc]] != NOTHING:
                path.append(self.position[arc])
            arc = self.before[arc][0]
        return np.array(path[::-1], np.int64)


def align_networks(reference: WordNetwork, hypothesis: WordNetwork) -> Alignment:
    """The cheapest pair of paths. The alignment's indexes are positions in the tokens."""
    sides = reference, hypothesis
    if len(reference.position) * len(hypothesis.position) > MAX_CELLS:
        paths = [side.first_path() for side in sides]
        plain = align(
            [reference.tokens[i] for i in paths[0]], [hypothesis.tokens[i] for i in paths[1]]
        )
        said, written = (np.append(path, ABSENT) for path in paths)
        return Alignment(said[plain.reference], written[plain.hypothesis], plain.correct)
    ids = {NOTHING: 0}
    words = [
        np.array([0, *(ids.setdefault(side.tokens[i], len(ids)) for i in side.position[1:-1])])
        for side in sides
    ]
    steps = _steps(
        (words[0], reference.before.values, reference.before.offsets),
        (words[1], hypothesis.before.values, hypothesis.before.offsets),
    )
    steps = steps[(words[0][steps[:, 0]] > 0) | (words[1][steps[:, 1]] > 0)]
    said, written = words[0][steps[:, 0]], words[1][steps[:, 1]]
    return Alignment(
        np.where(said > 0, reference.position[steps[:, 0]], ABSENT),
        np.where(written > 0, hypothesis.position[steps[:, 1]], ABSENT),
        said == written,
    )


@kernel
def _cheapest(table: Floats, rows: Ints, columns: Ints) -> tuple[np.float32, int, int]:
    cost, best_row, best_column = np.float32(np.inf), 0, 0
    for row in rows:
        for column in columns:
            if table[row, column] < cost:
                cost, best_row, best_column = table[row, column], row, column
    return cost, best_row, best_column


@kernel
def _steps(reference: tuple[Ints, Ints, Ints], hypothesis: tuple[Ints, Ints, Ints]) -> Ints:
    """The arcs that each step takes on the two sides; the start arc stands for none."""
    said, written = reference[0], hypothesis[0]
    table = np.zeros((len(said), len(written)), np.float32)
    itself = np.arange(max(table.shape)).astype(np.int32)

    def reach(a: int, b: int) -> tuple[np.float32, int, int]:
        rows = reference[1][reference[2][a] : reference[2][a + 1]]
        columns = hypothesis[1][hypothesis[2][b] : hypothesis[2][b + 1]]
        cost, row, column = _cheapest(table, rows, columns)
        if a == len(said):
            return cost, row, column
        cost += np.float32(0) if said[a] == written[b] != 0 else _SUBSTITUTION
        inserted, _, earlier = _cheapest(table, itself[a : a + 1], columns)
        inserted += _GAP if written[b] else _SKIP
        if inserted < cost:
            cost, row, column = inserted, a, earlier
        deleted, earlier, _ = _cheapest(table, rows, itself[b : b + 1])
        deleted += _GAP if said[a] else _SKIP
        if deleted < cost:
            cost, row, column = deleted, earlier, b
        return cost, row, column

    for a in range(len(said)):
        for b in range(0 if a else 1, len(written)):
            table[a, b] = reach(a, b)[0]
    steps, step = np.empty((len(said) + len(written), 2), np.int64), len(said) + len(written)
    _, a, b = reach(len(said), len(written))
    while a or b:
        _, row, column = reach(a, b)
        step -= 1
        steps[step, 0], steps[step, 1] = a if row != a else 0, b if column != b else 0
        a, b = row, column
    return steps[step:]
