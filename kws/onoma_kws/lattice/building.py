"""From loose arcs to a valid lattice, and pruning."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numba import njit

from onoma_kws.arrays import Bools, Floats, Ints
from onoma_kws.errors import OnomaError
from onoma_kws.lattice.paths import forward_backward
from onoma_kws.lattice.record import EPSILON, Lattice


class LatticeError(OnomaError):
    """The arcs make no lattice. A reader adds the name of the file."""


@dataclass(frozen=True)
class Finals:
    """The states where paths may end, and the scores of ending there."""

    state: Ints | Sequence[int]
    acoustic: Floats | float = 0.0
    lm: Floats | float = 0.0


def empty_lattice(words: Sequence[str] = ("<eps>",)) -> Lattice:
    return replace(Lattice.from_words([]), words=words, confidence=None)


def build_lattice(loose: Lattice, finals: Finals, start: int = 0) -> Lattice:
    """Make a valid lattice of one whose states and arcs are in any order and of any dtype.

    Arcs of probability zero and states on no path go; with no path left, the result is empty.
    States come out in time order, and a state that is earlier than one before it is delayed.
    Epsilon arcs lead to a new final state unless there is just one, which costs nothing.
    """
    loose = _with_one_final(loose, finals)
    if not np.all((loose.acoustic < np.inf) & (loose.lm < np.inf)):
        raise LatticeError("a score is not a number, or is infinitely good")
    if not np.isfinite(loose.time).all():
        raise LatticeError("a time is not a number")
    if not _in_range(loose.word, len(loose.words)):
        raise LatticeError(f"word id {loose.word.max()} is not among the {len(loose.words)} words")
    if not _in_range(np.concatenate([[start], loose.source, loose.target]), loose.num_states):
        raise LatticeError("an arc joins a state that does not exist")
    built = _tidy(loose, start, (loose.acoustic > -np.inf) & (loose.lm > -np.inf))
    entering = np.flatnonzero(built.target == built.num_states - 1)
    if len(entering) == 1 and built.acoustic[-1] == built.lm[-1] == 0:
        shortened = _take(built, np.arange(built.num_arcs - 1))
        return replace(shortened, time=built.time[:-1])
    return built


def keep_arcs(lattice: Lattice, kept: Bools) -> Lattice:
    """The lattice of the paths that use only the kept arcs."""
    return _tidy(lattice, 0, kept)


def prune(lattice: Lattice, beam: float) -> Lattice:
    """Keep the arcs that lie on a path whose scaled score is within `beam` of the best."""
    forward, backward = forward_backward(lattice, summed=False)
    through = forward[lattice.source] + lattice.scores + backward[lattice.target]
    kept = through >= forward[-1] - beam - 1e-6
    return lattice if kept.all() else keep_arcs(lattice, kept)


def _in_range(ids: Ints, count: int) -> bool:
    return len(ids) == 0 or bool(ids.min() >= 0 and ids.max() < count)


def _with_one_final(loose: Lattice, finals: Finals) -> Lattice:
    state = np.asarray(finals.state, np.int32)
    if not _in_range(state, loose.num_states):
        raise LatticeError("a final state does not exist")

    def extend(column: Ints | Floats, added: Ints | Floats | float, dtype: type) -> Ints | Floats:
        result: Floats = np.empty(len(column) + len(state), dtype)
        result[: len(column)], result[len(column) :] = column, added
        return result

    time = np.append(loose.time, 0).astype(np.float32)
    return replace(
        loose,
        time=time,
        source=extend(loose.source, state, np.int32),
        target=extend(loose.target, loose.num_states, np.int32),
        word=extend(loose.word, EPSILON, np.int32),
        end=extend(loose.end, time[state], np.float32),
        acoustic=extend(loose.acoustic, finals.acoustic, np.float32),
        lm=extend(loose.lm, finals.lm, np.float32),
        confidence=None if loose.confidence is None else extend(loose.confidence, 1, np.float32),
    )


def _take(lattice: Lattice, arcs: Ints) -> Lattice:
    columns = ("source", "target", "word", "end", "acoustic", "lm", "confidence")
    present = (name for name in columns if getattr(lattice, name) is not None)
    return replace(lattice, **{name: getattr(lattice, name)[arcs] for name in present})


def _tidy(lattice: Lattice, start: int, usable: Bools) -> Lattice:
    """Trim and sort a lattice whose last state is final."""
    arcs = np.flatnonzero(usable)
    source, target = lattice.source[arcs], lattice.target[arcs]
    states, time = useful_states(source, target, lattice.time, start)
    if len(states) == 0:
        return replace(_take(lattice, arcs[:0]), time=np.zeros(1, np.float32))
    states = states[np.argsort(time[states], kind="stable")]
    number = np.full(lattice.num_states, -1, np.int32)
    number[states] = np.arange(len(states))
    arcs = arcs[(number[source] >= 0) & (number[target] >= 0)]
    kept = _take(lattice, arcs[group_arcs(number[lattice.source[arcs]], len(states))[0]])
    return replace(
        kept,
        time=time[states],
        source=number[kept.source],
        target=number[kept.target],
        end=np.clip(kept.end, time[kept.source], time[kept.target]),
    )


def useful_states(source: Ints, target: Ints, time: Floats, start: int) -> tuple[Ints, Floats]:
    """The states on a path from `start` to the last one, sorted, and times that never go back."""
    states, time, cyclic = _useful_states(source, target, time, start)
    if cyclic:
        raise LatticeError("it has a cycle")
    return states, time


@njit(cache=True)
def group_arcs(state: Ints, num_states: int) -> tuple[Ints, Ints]:
    """The arcs in a stable order of `state`, and where each state's arcs begin in that order."""
    first = np.zeros(num_states + 2, np.int64)
    for each in state:
        first[each + 2] += 1
    for each in range(2, num_states + 2):
        first[each] += first[each - 1]
    order = np.empty(len(state), np.int64)
    for arc in range(len(state)):
        order[first[state[arc] + 1]] = arc
        first[state[arc] + 1] += 1
    return order, first[:-1]


@njit(cache=True)
def _useful_states(
    source: Ints, target: Ints, time: Floats, start: int
) -> tuple[Ints, Floats, bool]:
    count = len(time)
    order, first = group_arcs(source, count)
    unseen, on_stack, dead, useful = 0, 1, 2, 3
    status, cursor = np.zeros(count, np.int8), first.copy()
    stack, states = np.empty(count, np.int64), np.empty(count, np.int64)
    stack[0], status[start], depth, filled = start, on_stack, 0, count
    while depth >= 0:  # depth first: states finish in reverse topological order
        state = stack[depth]
        if cursor[state] < first[state + 1]:
            following = target[order[cursor[state]]]
            cursor[state] += 1
            if status[following] == on_stack:
                return states, time, True
            if status[following] == unseen:
                depth += 1
                stack[depth], status[following] = following, on_stack
            continue
        depth -= 1
        status[state] = useful if state == count - 1 else dead
        for index in range(first[state], first[state + 1]):
            if status[target[order[index]]] == useful:
                status[state] = useful
        if status[state] == useful:
            filled -= 1
            states[filled] = state
    time = time.copy()
    for state in states[filled:]:
        for index in range(first[state], first[state + 1]):
            time[target[order[index]]] = max(time[target[order[index]]], time[state])
    return states[filled:], time, False
