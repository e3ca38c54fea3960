"""Phone lattices, and stretches of them as the automata that k2 intersects with keywords."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from onoma_kws.arrays import Bools, Floats, Ints, offsets_of
from onoma_kws.kernels import kernel
from onoma_kws.lattice.fsa import FINAL
from onoma_kws.lattice.paths import forward_backward
from onoma_kws.lattice.table_ids import TableIds
from onoma_kws.lattice.word_lattice import Lattice
from onoma_kws.pronounce.pronouncer import Pronouncer
from onoma_kws.spelling import is_filler

NEAR = 0.2  # seconds between an end of a stretch and a word boundary that may stand for it
MOST_INSERTIONS = 3  # phones in a row
_DELETION = 0  # the label of the self-loops; phone p has label p + 1
_LEAST_POSTERIOR = 1e-5  # of a word arc
_MOST_WORDS = 32  # the likeliest word arcs of a stretch, and as many again for each second of it
_LEAST_SKIP = -25.0  # the log posterior, times its insertions', of a path that skips phones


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
        first_arc, num_states, states, scores = _stretch_graphs(
            (self.first_arc, self.source, self.target, self.word),
            (self.start, self.end, self.log_posterior, self.log_onward, self.lm),
            (self.phones, self.first_phone),
            (lattice, start.astype(np.float64), end.astype(np.float64)),
            insert,
        )
        arcs = np.column_stack([states, scores[:, 0].view(np.int32)])
        return StretchGraphs(first_arc, num_states, arcs, scores[:, 1].copy())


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
) -> tuple[Ints, Ints, Ints, Floats]:
    lattice, start, end = stretches
    first_arc, num_states = np.zeros(len(lattice) + 1, np.int64), np.zeros(len(lattice), np.int64)
    arcs = [(0, 0, 0, 0.0, 0.0) for _ in range(0)]
    for each in range(len(lattice)):
        low, high = graph[0][lattice[each]], graph[0][lattice[each] + 1]
        words = _words_within(measures, low, high, start[each], end[each])
        num_states[each] = _add_graph(
            arcs, words, graph, measures, phones, start[each], end[each], insert
        )
        first_arc[each + 1] = len(arcs)
    states, scores = np.empty((len(arcs), 3), np.int32), np.empty((len(arcs), 2), np.float32)
    for row, arc in enumerate(arcs):
        states[row, 0], states[row, 1], states[row, 2], scores[row, 0], scores[row, 1] = arc
    return first_arc, num_states, states, scores


@kernel
def _words_within(
    measures: tuple[Floats, Floats, Floats, Floats, Floats],
    low: int,
    high: int,
    start: float,
    end: float,
) -> Ints:
    """Of arcs [low, high), the likeliest that overlap the stretch or lie wholly near it."""
    starts, ends, log_posterior = measures[:3]
    stop = low + np.searchsorted(starts[low:high], end + NEAR)
    words = np.array(
        [
            arc
            for arc in range(low, stop)
            if (ends[arc] > start or starts[arc] >= start - NEAR)
            and (starts[arc] < end or ends[arc] <= end + NEAR)
        ]
    )
    most = int(_MOST_WORDS * (1 + max(end - start, 0)))
    return words if len(words) <= most else np.sort(words[np.argsort(-log_posterior[words])[:most]])


@kernel
def _add_graph(
    arcs: list[tuple[int, int, int, float, float]],
    words: Ints,
    graph: tuple[Ints, Ints, Ints, Ints],
    measures: tuple[Floats, Floats, Floats, Floats, Floats],
    phones: tuple[Ints, Ints],
    start: float,
    end: float,
    insert: Floats,
) -> int:
    """Append one stretch's arcs (source, target, label, score, LM score). Return its states."""
    _, source, target, word = graph
    starts, ends, log_posterior, log_onward, lm = measures
    values, offsets = phones
    # First as plain links, one a phone. State 0 is the start, and the lattice's states follow it.
    joints = np.unique(np.concatenate((source[words], target[words])))
    final = 1 + len(joints)
    links = [(0, 0, 0, 0.0, 0.0) for _ in range(0)]
    closes = np.zeros(final, np.bool_)
    for arc in words:
        said = values[offsets[word[arc]] : offsets[word[arc] + 1]]
        here = 1 + np.searchsorted(joints, source[arc])
        last = 1 + np.searchsorted(joints, target[arc])
        if not len(said):
            links.append((here, last, -1, float(log_onward[arc]), float(lm[arc])))
            continue
        closes[last] |= ends[arc] >= end - NEAR
        score, lm_score = float(log_onward[arc]), float(lm[arc])
        for place in range(len(said)):
            there = last if place == len(said) - 1 else final
            final += there != last
            links.append((here, there, np.int64(said[place]), score, lm_score))  # type: ignore[arg-type]
            if place == 0 and starts[arc] <= start + NEAR:
                links.append((0, there, np.int64(said[0]), float(log_posterior[arc]), lm_score))  # type: ignore[arg-type]
            here, score, lm_score = there, 0.0, 0.0
    links.sort()
    first_link = np.searchsorted(np.array([link[0] for link in links]), np.arange(final + 1))
    # Then every arc takes in the epsilons and the inserted phones before its own phone.
    for state in range(final):
        arcs.append((state, state, _DELETION, 0.0, 0.0))
        pending = [(state, 0, True, 0.0, 0.0)]
        while pending:
            here, inserted, after_phone, score, lm_score = pending.pop()
            if after_phone and here < len(closes) and closes[here]:
                arcs.append((state, final, FINAL, score, lm_score))
            for _, there, phone, step, lm_step in links[first_link[here] : first_link[here + 1]]:
                onward, lm_onward = score + step, lm_score + lm_step
                if phone < 0:
                    pending.append((there, inserted, False, onward, lm_onward))
                    continue
                arcs.append((state, there, phone + 1, onward, lm_onward))
                if inserted < MOST_INSERTIONS and onward - insert[phone] >= _LEAST_SKIP:
                    pending.append((there, inserted + 1, True, onward - insert[phone], lm_onward))
    if not closes.any():  # k2 wants a final arc; none can be reached
        arcs.append((final - 1, final, FINAL, -np.inf, 0.0))
    return final + 1
