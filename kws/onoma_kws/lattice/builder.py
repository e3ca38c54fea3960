"""Checking, trimming and sorting arcs into a valid `Lattice`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from onoma_kws.errors import OnomaError
from onoma_kws.lattice.word_lattice import EPSILON, Lattice
from onoma_kws.runtime.arrays import Bools, Floats, Ints
from onoma_kws.runtime.kernels import kernel

_BAD_WORD, _BAD_STATE, _BAD_TIME, _BAD_SCORE, _CYCLE = range(1, 6)
_CAUSES = {
    _BAD_STATE: "it names a state that does not exist",
    _BAD_TIME: "a time is not a number",
    _BAD_SCORE: "a score is not a number, or is infinitely good",
    _CYCLE: "it has a cycle",
}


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
    last = np.asarray(finals.state, np.int32)
    last_scores = np.empty((2, len(last)), np.float32)
    last_scores[0], last_scores[1] = finals.acoustic, finals.lm
    ids = np.array((loose.source, loose.target, loose.word), np.int32)
    values = np.array((loose.end, loose.acoustic, loose.lm), np.float32)
    given = np.array(loose.time, np.float32), ids, values, last, last_scores
    fault, time, arcs, ids, values = build_arrays(*given, int(start), len(loose.words))
    if fault == _BAD_WORD:
        worst = loose.word.min() if loose.word.min() < 0 else loose.word.max()
        raise LatticeError(f"word id {worst} is not among the {len(loose.words)} words")
    raise_fault(fault)
    confidence = loose.confidence
    if confidence is not None:
        confidence = np.append(confidence, np.ones(len(last)))[arcs].astype(np.float32)
    columns = ids[0], ids[1], ids[2], values[0], values[1], values[2]
    return Lattice(loose.words, time, *columns, loose.acoustic_scale, loose.lm_scale, confidence)


def raise_fault(fault: int) -> None:
    """Raise the `LatticeError` for a fault of `build_arrays` other than a bad word, if any."""
    if fault:
        raise LatticeError(_CAUSES[fault])


def keep_arcs(lattice: Lattice, kept: Bools) -> Lattice:
    """The lattice of the paths that use only the kept arcs."""
    barred = replace(lattice, acoustic=np.where(kept, lattice.acoustic, -np.inf))
    return build_lattice(barred, Finals([lattice.num_states - 1]))


def path_states(source: Ints, target: Ints, num_states: int, start: int) -> Ints:
    """The states on a path from `start` to the last one, in topological order."""
    states, is_cyclic = sort_states(target, *group_arcs(source, num_states), start)
    if is_cyclic:
        raise LatticeError(_CAUSES[_CYCLE])
    return states


@kernel
def build_arrays(
    time: Floats,
    ids: Ints,
    values: Floats,
    last: Ints,
    last_scores: Floats,
    start: int,
    num_words: int,
) -> tuple[int, Floats, Ints, Ints, Floats]:
    """The rows of `ids` are source, target and word; of `values`, end, acoustic and LM score.

    Returns a fault or 0, the times, the old number of each arc, and the arcs in that form.
    """
    fault = _find_fault(time, ids, values, last, last_scores, start, num_words)
    if fault:
        return fault, time, np.empty(0, np.int64), ids, values
    time, ids, values = _add_final_state(time, ids, values, last, last_scores)
    order, first = group_arcs(ids[0], len(time))
    states, is_cyclic = sort_states(ids[1], order, first, start)
    for state in states:
        for arc in order[first[state] : first[state + 1]]:
            time[ids[1, arc]] = max(time[ids[1, arc]], time[state])
    states = _by_time(states, time)
    number = np.full(len(time), -1, np.int32)
    for index in range(len(states)):
        number[states[index]] = index
    arcs, count, endings = np.empty(len(order), np.int64), 0, 0
    for state in states:
        for arc in order[first[state] : first[state + 1]]:
            if number[ids[1, arc]] >= 0:
                arcs[count], count = arc, count + 1
                endings += ids[1, arc] == len(time) - 1
    if endings == 1 and values[1, arcs[count - 1]] == 0 and values[2, arcs[count - 1]] == 0:
        states, count = states[:-1], count - 1
    new_time = np.zeros(max(len(states), 1), np.float32)
    for index in range(len(states)):
        new_time[index] = time[states[index]]
    new_ids, new_values = np.empty((3, count), np.int32), np.empty((3, count), np.float32)
    for index in range(count):
        arc = arcs[index]
        source, target = ids[0, arc], ids[1, arc]
        new_ids[0, index], new_ids[1, index] = number[source], number[target]
        new_values[0, index] = min(max(values[0, arc], time[source]), time[target])
        new_ids[2, index] = ids[2, arc]
        new_values[1, index], new_values[2, index] = values[1, arc], values[2, arc]
    return _CYCLE * is_cyclic, new_time, arcs[:count], new_ids, new_values


@kernel
def _find_fault(
    time: Floats,
    ids: Ints,
    values: Floats,
    last: Ints,
    last_scores: Floats,
    start: int,
    num_words: int,
) -> int:
    count = len(time)
    for arc in range(ids.shape[1]):
        if not (values[1, arc] < np.inf and values[2, arc] < np.inf):
            return _BAD_SCORE
        if not (0 <= ids[0, arc] < count and 0 <= ids[1, arc] < count):
            return _BAD_STATE
        if not 0 <= ids[2, arc] < num_words:
            return _BAD_WORD
        if values[0, arc] != values[0, arc]:
            return _BAD_TIME
    for index in range(len(last)):
        if not (last_scores[0, index] < np.inf and last_scores[1, index] < np.inf):
            return _BAD_SCORE
        if not 0 <= last[index] < count:
            return _BAD_STATE
    for each in time:
        if not abs(each) < np.inf:
            return _BAD_TIME
    return 0 if 0 <= start <= count else _BAD_STATE


@kernel
def _add_final_state(
    time: Floats, ids: Ints, values: Floats, last: Ints, last_scores: Floats
) -> tuple[Floats, Ints, Floats]:
    """Also add a dead end before it, where the arcs of probability zero are led."""
    count, dead_end = ids.shape[1], len(time)
    new_time = np.zeros(len(time) + 2, np.float32)
    for state in range(len(time)):
        new_time[state] = time[state]
    new_ids = np.empty((3, count + len(last)), np.int32)
    new_values = np.empty((3, count + len(last)), np.float32)
    for row in range(3):
        for arc in range(count):
            new_ids[row, arc], new_values[row, arc] = ids[row, arc], values[row, arc]
    for index in range(len(last)):
        arc = count + index
        new_ids[0, arc], new_ids[1, arc], new_ids[2, arc] = last[index], dead_end + 1, EPSILON
        new_values[0, arc] = time[last[index]]
        new_values[1, arc], new_values[2, arc] = last_scores[0, index], last_scores[1, index]
    for arc in range(count + len(last)):
        if new_values[1, arc] == -np.inf or new_values[2, arc] == -np.inf:
            new_ids[1, arc] = dead_end
    return new_time, new_ids, new_values


@kernel
def _by_time(states: Ints, time: Floats) -> Ints:
    """A stable merge sort: numba takes several seconds to compile its own."""
    width, merged = 1, np.empty(len(states), np.int64)
    while width < len(states):
        for low in range(0, len(states), 2 * width):
            middle, high = min(low + width, len(states)), min(low + 2 * width, len(states))
            left, right = low, middle
            for place in range(low, high):
                if right == high or (left < middle and time[states[left]] <= time[states[right]]):
                    merged[place], left = states[left], left + 1
                else:
                    merged[place], right = states[right], right + 1
        states, merged, width = merged, states, 2 * width
    return states


@kernel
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


@kernel
def sort_states(target: Ints, order: Ints, first: Ints, start: int) -> tuple[Ints, bool]:
    """The states on a path from `start` to the last one, sorted; or none, and True for a cycle.

    `order` and `first` are from `group_arcs`, by source.
    """
    count = len(first) - 1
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
                return states[:0], True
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
    return states[filled:], False
