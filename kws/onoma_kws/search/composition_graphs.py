"""Phone lattices, and stretches of them as the automata that k2 intersects with keywords."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from onoma_kws.languages.spelling import is_filler
from onoma_kws.lattice.fsa import FINAL
from onoma_kws.lattice.paths import forward_backward
from onoma_kws.lattice.table_ids import TableIds
from onoma_kws.lattice.word_lattice import Lattice
from onoma_kws.pronounce.pronouncer import Pronouncer
from onoma_kws.runtime.arrays import Bools, Floats, Ints, offsets_of
from onoma_kws.runtime.kernels import kernel

NEAR = 0.2  # seconds between an end of a stretch and a word boundary that may stand for it
MOST_INSERTIONS = 3  # phones in a row
_DELETION = 0  # the label of the self-loops; phone p has label p + 1
_LEAST_POSTERIOR = 1e-5  # of a word arc
_MOST_WORDS = 32  # the likeliest word arcs of a stretch, and as many again for each second of it
_LEAST_SKIP = -25.0  # the log posterior, times its insertions', of a path that skips phones
_EPSILON, _END = -1, -2  # in the place of a link's phone

_Row = tuple[int, int, int, float, float]  # one type for all lists, as each is slow to compile


@dataclass(frozen=True)
class StretchGraphs:
    """Acceptors with no epsilons, end to end. Each arc accounts for one phone of a keyword."""

    first_arc: Ints  # [graph + 1]
    num_states: Ints  # [graph]
    arcs: Ints  # [arc, 4] int32, as k2 has them: source, target, label, the bits of the score
    lm: Floats  # [arc] float32: the log probability of the words that the arc enters


@dataclass(frozen=True)
class PhoneLattices:
    """The arcs of word lattices, each lattice's in time order, with the phones of their words."""

    first_arc: Ints  # [lattice + 1]
    has_lm: Bools  # [lattice]
    source: Ints  # [arc] int32: a state of its own lattice
    target: Ints
    start: Floats  # [arc] float32 seconds
    end: Floats
    log_posterior: Floats  # [arc] float32
    log_onward: Floats  # [arc] float32: the log posterior, given that a path reached its source
    lm: Floats  # [arc] float32, unscaled
    word: Ints  # [arc] int32: 0, which has no phones, for epsilon and fillers
    first_phone: Ints  # [word + 1]
    phones: Ints  # each word's likeliest pronunciation, end to end

    @staticmethod
    def from_lattices(
        lattices: Sequence[Lattice | None], pronouncer: Pronouncer
    ) -> "PhoneLattices":
        builder = PhoneLatticeBuilder()
        for lattice in lattices:
            builder.add(lattice)
        return builder.finish(pronouncer)

    def stretches(self, lattice: Ints, start: Floats, end: Floats, insert: Floats) -> StretchGraphs:
        """The word sequences that start and end near the ends of each stretch, in phones.

        A sequence's score is its log posterior. Arcs that skip phones pay `insert` for each.
        """
        first_arc, num_states = np.zeros((2, len(lattice) + 1), np.int64)
        rows = _stretch_graphs(
            (self.first_arc, self.source, self.target, self.word),
            (self.start, self.end, self.log_posterior, self.log_onward, self.lm),
            (self.phones, self.first_phone),
            (lattice, start.astype(np.float64), end.astype(np.float64)),
            insert,
            (first_arc, num_states, np.zeros(self.target.max(initial=0) + 1, np.int64)),
        )
        score, lm = rows[:, 3].astype(np.float32), rows[:, 4].astype(np.float32)
        arcs = np.column_stack([rows[:, :3].astype(np.int32), score.view(np.int32)])
        return StretchGraphs(first_arc, num_states[:-1], arcs, lm)


class PhoneLatticeBuilder:
    """Takes one lattice at a time, so that they need not all be in memory."""

    def __init__(self) -> None:
        self._ids = ids = {"": 0}
        self._of_table = TableIds(lambda w: 0 if is_filler(w) else ids.setdefault(w, len(ids)))
        self._parts: list[tuple[Ints | Floats, ...]] = []

    def add(self, lattice: Lattice | None) -> None:
        lattice = lattice or Lattice.from_words([])
        forward, backward = forward_backward(lattice)
        onward = lattice.scores + backward[lattice.target] - backward[lattice.source]
        posterior = onward + (forward + backward - forward[-1])[lattice.source]
        start = lattice.time[lattice.source]
        kept = np.flatnonzero(posterior >= np.log(_LEAST_POSTERIOR))
        kept = kept[np.argsort(start[kept], kind="stable")]
        states = (each[kept].astype(np.int32) for each in (lattice.source, lattice.target))
        measures = start, lattice.end, posterior, onward, lattice.lm
        numbers = (each[kept].astype(np.float32) for each in measures)
        self._parts.append((*states, *numbers, self._of_table(lattice.words, lattice.word[kept])))

    def finish(self, pronouncer: Pronouncer) -> PhoneLattices:
        said = pronouncer.pronounce(list(self._ids), 1)
        lengths = np.bincount(said.word, said.phones.lengths, len(self._ids)).astype(np.int64)
        arcs = map(np.concatenate, zip(*self._parts, strict=True))
        columns = [*arcs, offsets_of(lengths), said.phones.values]
        return PhoneLattices(
            offsets_of([len(part[0]) for part in self._parts]),
            np.array([part[-2].any() for part in self._parts]),
            *columns,
        )


@kernel
def _stretch_graphs(
    graph: tuple[Ints, Ints, Ints, Ints],
    measures: tuple[Floats, Floats, Floats, Floats, Floats],
    phones: tuple[Ints, Ints],
    stretches: tuple[Ints, Floats, Floats],
    insert: Floats,
    filled: tuple[Ints, Ints, Ints],
) -> Floats:
    """Return the arcs (source, target, label, score, LM score), and fill in the graphs' sizes."""
    (lattice, start, end), (first_arc, num_states, state_of) = stretches, filled
    arcs = [(0, 0, 0, 0.0, 0.0) for _ in range(0)]
    for each in range(len(lattice)):
        low, high = graph[0][lattice[each]], graph[0][lattice[each] + 1]
        words = _words_within(measures, low, high, start[each], end[each])
        links, head = _links(words, graph, measures, phones, start[each], end[each], state_of)
        _add_arcs(arcs, links, head, insert)
        first_arc[each + 1], num_states[each] = len(arcs), len(head) + 1
    rows = np.empty((len(arcs), 5))
    for row in range(len(arcs)):
        rows[row, 0], rows[row, 1], rows[row, 2], rows[row, 3], rows[row, 4] = arcs[row]
    return rows


@kernel
def _words_within(
    measures: tuple[Floats, Floats, Floats, Floats, Floats],
    low: int,
    high: int,
    start: float,
    end: float,
) -> list[int]:
    """Of arcs [low, high), the likeliest that overlap the stretch or lie wholly near it."""
    starts, ends, log_posterior, _, _ = measures
    words, most = [0 for _ in range(0)], int(_MOST_WORDS * (1 + max(end - start, 0.0)))
    for arc in range(low, high):
        if starts[arc] >= end + NEAR:
            break
        if (ends[arc] > start or starts[arc] >= start - NEAR) and (
            starts[arc] < end or ends[arc] <= end + NEAR
        ):
            place = len(words)
            words.append(arc)
            while place > 0 and log_posterior[words[place - 1]] < log_posterior[arc]:
                words[place], words[place - 1], place = words[place - 1], arc, place - 1
            if len(words) > most:
                words.pop()
    return words


@kernel
def _links(
    words: list[int],
    graph: tuple[Ints, Ints, Ints, Ints],
    measures: tuple[Floats, Floats, Floats, Floats, Floats],
    phones: tuple[Ints, Ints],
    start: float,
    end: float,
    state_of: Ints,
) -> tuple[list[_Row], list[int]]:
    """Return one stretch as links of a phone each, and each state's last link. 0 is the start.

    A link is (its state's link before it or -1, target, phone, score, LM score). `state_of` is
    all zeros before and after. In between it numbers the lattice's states.
    """
    _, source, target, word = graph
    starts, ends, log_posterior, log_onward, lm = measures
    values, offsets = phones
    links, head = [(0, 0, 0, 0.0, 0.0) for _ in range(0)], [-1]
    for arc in words:
        for joint in (source[arc], target[arc]):
            if state_of[joint] == 0:
                state_of[joint] = len(head)
                head.append(-1)
    # A state's link to the end comes first, so that its head shows whether it has one.
    for arc in words:
        last = state_of[target[arc]]
        if (
            offsets[word[arc]] < offsets[word[arc] + 1]
            and ends[arc] >= end - NEAR
            and head[last] < 0
        ):
            links.append((-1, last, _END, 0.0, 0.0))
            head[last] = len(links) - 1
    for arc in words:
        low, high = offsets[word[arc]], offsets[word[arc] + 1]
        here, score, lm_score = state_of[source[arc]], 0.0 + log_onward[arc], 0.0 + lm[arc]
        for place in range(low, max(high, low + 1)):
            there, phone = state_of[target[arc]], values[place] + 0 if place < high else _EPSILON
            if place < high - 1:
                there = len(head)
                head.append(-1)
            links.append((head[here], there, phone, score, lm_score))
            head[here] = len(links) - 1
            if place == low < high and starts[arc] <= start + NEAR:
                links.append((head[0], there, phone, 0.0 + log_posterior[arc], lm_score))
                head[0] = len(links) - 1
            here, score, lm_score = there, 0.0, 0.0
    for arc in words:
        state_of[source[arc]] = state_of[target[arc]] = 0
    return links, head


@kernel
def _add_arcs(arcs: list[_Row], links: list[_Row], head: list[int], insert: Floats) -> None:
    """Append arcs that each take in the epsilons and the inserted phones before their own phone."""
    final, closes = len(head), False
    for state in range(final):
        arcs.append((state, state, _DELETION, 0.0, 0.0))
        pending = [(state, 0, 1, 0.0, 0.0)]
        while len(pending):
            here, inserted, after_phone, score, lm_score = pending.pop()
            link = head[here]
            while link >= 0:
                link, there, phone, step, lm_step = links[link]
                onward, lm_onward = score + step, lm_score + lm_step
                if phone == _EPSILON:
                    pending.append((there, inserted, 0, onward, lm_onward))
                elif phone != _END:
                    arcs.append((state, there, phone + 1, onward, lm_onward))
                    if inserted < MOST_INSERTIONS and onward - insert[phone] >= _LEAST_SKIP:
                        pending.append((there, inserted + 1, 1, onward - insert[phone], lm_onward))
                elif after_phone:
                    arcs.append((state, final, FINAL, onward, lm_onward))
                    closes = True
    if not closes:  # k2 wants a final arc; none can be reached
        arcs.append((final - 1, final, FINAL, -np.inf, 0.0))
