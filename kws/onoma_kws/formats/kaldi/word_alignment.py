"""Word alignment: moving each word of a Kaldi lattice onto the arc that spans its frames.

Along a path the k-th word label belongs to the k-th word's phones, but it may come before or
after them. So a state of the result is a state of the input together with what is pending there:
the labels and the phones that have been passed and not yet paired. It is one int32 array of four
numbers, then the labels, then each phone with its first frame.
"""

import heapq
from collections.abc import Sequence

import numpy as np

from onoma_kws.formats.kaldi.lang import (
    BEGIN,
    END,
    INTERNAL,
    NONWORD,
    SINGLETON,
    UNKNOWN,
    WordShapes,
)
from onoma_kws.formats.kaldi.lattice import Built, KaldiLattice
from onoma_kws.formats.kaldi.transitions import Transitions
from onoma_kws.lattice.builder import build_arrays, group_arcs, sort_states
from onoma_kws.runtime.arrays import Floats, Ints
from onoma_kws.runtime.kernels import kernel

_STATE, _FRAME, _STAGE, _LABELS, _HEAD = range(5)
# The stage of the last phone. A positive one is the transition state whose self-loops may still
# follow: Kaldi usually puts them after the transition that leaves the state.
_ENDED, _UNDER_WAY = 0, -1
_SEVERAL = -1
_MOST_PENDING = 1000  # numbers
_STEPS_PER_ARC = 1000
# For those that allocate nothing: counting references to their arrays would double the time.
_plain_kernel = kernel(_nrt=False)


@kernel
def align_words(
    raw: KaldiLattice,
    transitions: Transitions,
    shapes: WordShapes,
    scales: tuple[float, float],
    frame_shift: float,
    num_words: int,
) -> tuple[bool, Built]:
    """Whether the best path of a valid lattice fits, and the aligned lattice.

    The `scales` are those of the acoustic and the graph costs.
    """
    order, first = group_arcs(raw.source, raw.num_states)
    states = sort_states(raw.target, order, first, raw.start)[0]
    costs, least = np.empty(len(order)), np.full(raw.num_states, np.inf)
    least[raw.start] = 0.0
    for state in states:
        for arc in order[first[state] : first[state + 1]]:
            costs[arc] = scales[1] * raw.graph[arc] + scales[0] * raw.acoustic[arc]
            least[raw.target[arc]] = min(least[raw.target[arc]], least[state] + costs[arc])
    # With a lexicon, a wrong guess at a pronunciation would pass for a word cut short.
    partial = len(shapes.position) > 0
    while True:
        found, arcs = _align(raw, states, order, first, costs, transitions, shapes, partial)
        fault, time, ids, values = _build(found, arcs, frame_shift, num_words)
        kept = np.full(len(time), np.inf)
        kept[0] = 0.0
        for arc in range(0 if fault else ids.shape[1]):
            cost = kept[ids[0, arc]] - scales[0] * values[1, arc] - scales[1] * values[2, arc]
            kept[ids[1, arc]] = min(kept[ids[1, arc]], cost)
        fits = ids.shape[1] > 0 and kept[-1] <= least[-1] + 1e-3 + 1e-6 * abs(least[-1])
        if fits or partial or fault:
            return fits, (fault, time, ids, values)
        partial = True


@kernel
def _align(
    raw: KaldiLattice,
    states: Ints,
    order: Ints,
    first: Ints,
    costs: Floats,
    transitions: Transitions,
    shapes: WordShapes,
    partial: bool,
) -> tuple[Sequence[Ints], Sequence[tuple[float, ...]]]:
    """The new states, and arcs of source, target (-1 is final), word and the two costs."""
    rank = np.full(raw.num_states, -1, np.int64)
    for index in range(len(states)):
        rank[states[index]] = index
    loops = _opening_loops(raw, states, order, first, transitions)
    initial = np.zeros(_HEAD, np.int32)
    initial[_STATE] = raw.start
    found, numbers, places = [initial], {_digest(initial): 0}, {_digest(initial): 0}
    arcs, origin, steps = [(0.0, 0.0, 0.0, 0.0, 0.0)][:0], 0, 0
    most_steps = _STEPS_PER_ARC * (len(order) + 100)  # a hostile lattice could take for ever
    # What is pending at each place of a walk lies end to end in `store`.
    store, options = (
        np.empty(4 * _MOST_PENDING, np.int32),
        np.empty((len(shapes.first_phone), 2), np.int64),
    )
    reached, paid, queue = [(0, 0)], [(0.0, 0.0, 0.0)], [(0, 0)][:0]
    while origin < len(found) and steps < most_steps:
        # Walk on from this state, in topological order, until each path can give a word.
        used = _copy(found[origin], store)
        places.clear()
        reached.clear()
        paid.clear()
        reached.append((0, used))
        paid.append((0.0, 0.0, 0.0))
        queue.append((0, 0))
        while queue:
            index = heapq.heappop(queue)[1]
            pending = store[reached[index][0] : reached[index][1]]
            cost, graph, acoustic = paid[index]
            at_end = pending[_STATE] == raw.num_states - 1
            count, undecided = _options(pending, shapes, options)
            if undecided and not at_end:
                for at in range(first[pending[_STATE]], first[pending[_STATE] + 1]):
                    arc, steps = order[at], steps + 1
                    if rank[raw.target[arc]] < 0 or steps > most_steps:
                        continue
                    if used + _MOST_PENDING > len(store):
                        larger = np.empty(2 * len(store), np.int32)
                        _copy(store, larger)
                        store = larger
                    size = _follow(pending, raw, arc, transitions, loops, store, used)
                    if size == 0:
                        continue
                    total = (
                        cost + costs[arc],
                        graph + raw.graph[arc],
                        acoustic + raw.acoustic[arc],
                    )
                    place = places.setdefault(_digest(store[used : used + size]), len(reached))
                    if place == len(reached):
                        reached.append((used, used + size))
                        paid.append(total)
                        heapq.heappush(queue, (rank[raw.target[arc]], place))
                        used += size
                    elif total[0] < paid[place][0]:
                        paid[place] = total
                continue
            if at_end and len(pending) == _HEAD:
                arcs.append((float(origin), -1.0, 0.0, graph, acoustic))
            elif undecided and partial and count == 0 and pending[_LABELS] <= 1:
                options[0, 0], options[0, 1], count = (
                    _first_label(pending),
                    _count_phones(pending),
                    1,
                )
            for option in range(count):
                word = options[option, 0]
                rest = _drop(pending, word, options[option, 1])
                target = numbers.setdefault(_digest(rest), len(found))
                if target == len(found):
                    found.append(rest)
                arcs.append((float(origin), float(target), float(word), graph, acoustic))
        origin += 1
    return found, arcs if steps < most_steps else arcs[:0]


@_plain_kernel
def _copy(source: Ints, target: Ints) -> int:
    for index in range(len(source)):
        target[index] = source[index]
    return len(source)


@kernel
def _build(
    found: list[Ints], arcs: list[tuple[float, ...]], frame_shift: float, num_words: int
) -> Built:
    time, finals = np.empty(len(found), np.float32), 0
    for number, each in enumerate(found):
        frame = each[_HEAD + each[_LABELS] + 1] if _count_phones(each) else each[_FRAME]
        time[number] = frame * frame_shift
    for arc in arcs:
        finals += arc[1] < 0
    count = len(arcs) - finals
    ids, values = np.empty((3, count), np.int32), np.empty((3, count), np.float32)
    last, last_scores = np.empty(finals, np.int32), np.empty((2, finals), np.float32)
    count = finals = 0
    for source, target, word, graph, acoustic in arcs:
        if target < 0:
            last[finals], last_scores[0, finals], last_scores[1, finals] = source, -acoustic, -graph
            finals += 1
        else:
            ids[0, count], ids[1, count], ids[2, count] = source, target, word
            values[0, count] = time[int(target)]
            values[1, count], values[2, count] = -acoustic, -graph
            count += 1
    fault, time, _, ids, values = build_arrays(
        time, ids, values, last, last_scores, np.int64(0), num_words
    )
    return fault, time, ids, values


@kernel
def _opening_loops(
    raw: KaldiLattice, states: Ints, order: Ints, first: Ints, transitions: Transitions
) -> Ints:
    """For each state, the transition state whose self-loop may be the next frame: 0 if none."""
    loops = np.zeros(raw.num_states, np.int64)
    for state in states[::-1]:
        for arc in order[first[state] : first[state + 1]]:
            loop = loops[raw.target[arc]]
            if raw.length[arc]:
                opening = raw.transitions[raw.first[arc]]
                is_loop = 0 < opening < len(transitions.phone) and transitions.is_loop[opening]
                loop = transitions.state[opening] if is_loop else 0
            if loop and loop != loops[state]:
                loops[state] = _SEVERAL if loops[state] else loop
    return loops


@_plain_kernel
def _follow(
    pending: Ints,
    raw: KaldiLattice,
    arc: int,
    transitions: Transitions,
    loops: Ints,
    store: Ints,
    at: int,
) -> int:
    """Store what is pending after an arc, and return its size: 0 if the arc makes no phones."""
    labels, added = pending[_LABELS], int(raw.word[arc] != 0)
    result, loop = store[at:], loops[raw.target[arc]]
    if len(pending) + added > _MOST_PENDING:
        return 0
    for index in range(len(pending)):
        result[index + (added if index >= _HEAD + labels else 0)] = pending[index]
    if added:
        result[_HEAD + labels] = raw.word[arc]
    size, stage = len(pending) + added, pending[_STAGE]
    for step in range(raw.length[arc]):
        taken = raw.transitions[raw.first[arc] + step]
        if not 0 < taken < len(transitions.phone):
            return 0
        if transitions.is_loop[taken] and stage == transitions.state[taken]:
            continue
        if stage != _UNDER_WAY:
            if size + 2 > _MOST_PENDING:
                return 0
            result[size], result[size + 1] = transitions.phone[taken], pending[_FRAME] + step
            size += 2
        elif result[size - 2] != transitions.phone[taken]:
            return 0
        stage = transitions.state[taken] if transitions.is_last[taken] else _UNDER_WAY
    result[_STATE], result[_FRAME] = raw.target[arc], pending[_FRAME] + raw.length[arc]
    result[_STAGE] = _ENDED if stage > 0 and loop != stage and loop != _SEVERAL else stage
    result[_LABELS] = labels + added
    return size


@_plain_kernel
def _options(pending: Ints, shapes: WordShapes, options: Ints) -> tuple[int, bool]:
    """Fill rows with each word (0 for silence) and count of phones that may come next.

    Returns how many rows, and whether more phones could bring others.
    """
    phones, label = pending[_HEAD + pending[_LABELS] :: 2], _first_label(pending)
    ended, rows = len(phones) - (pending[_STAGE] != _ENDED), 0
    if len(shapes.position):
        count, is_word = _span(phones, shapes.position)
        undecided = count > ended or (is_word and label == 0)
        options[0, 0], options[0, 1] = label if is_word else 0, count
        return int(count > 0 and not undecided), undecided
    undecided = label == 0
    for word in range(0, label + 1, max(label, 1)):  # silence, and the label if there is one
        for entry in range(shapes.first_entry[word], shapes.first_entry[word + 1]):
            begin = shapes.first_phone[entry]
            count, fits = shapes.first_phone[entry + 1] - begin, True
            for index in range(min(count, len(phones))):
                fits = fits and shapes.phones[begin + index] == phones[index]
            if fits and count <= ended:
                options[rows, 0], options[rows, 1], rows = word, count, rows + 1
            undecided = undecided or (fits and count > ended)
    return rows, undecided


@_plain_kernel
def _span(phones: Ints, position: Ints) -> tuple[int, bool]:
    """The least number of phones in the first word or silence (0: impossible), and which it is."""
    for index, phone in enumerate(phones):
        place = position[phone] if phone < len(position) else UNKNOWN
        if (place == END and index > 0) or (place in (NONWORD, SINGLETON) and index == 0):
            return index + 1, place != NONWORD
        if place != (INTERNAL if index else BEGIN):
            return 0, False
    return len(phones) + 1, True


@kernel
def _drop(pending: Ints, word: int, count: int) -> Ints:
    labels, taken = pending[_LABELS], int(word != 0)
    rest = np.empty(len(pending) - taken - 2 * count, np.int32)
    for index in range(len(rest)):
        skipped = (
            0 if index < _HEAD else taken + (2 * count if index >= _HEAD + labels - taken else 0)
        )
        rest[index] = pending[index + skipped]
    rest[_LABELS] = labels - taken
    if _count_phones(rest) == 0:
        rest[_STAGE] = _ENDED
    return rest


@_plain_kernel
def _first_label(pending: Ints) -> int:
    return int(pending[_HEAD]) if pending[_LABELS] else 0


@_plain_kernel
def _count_phones(pending: Ints) -> int:
    return (len(pending) - _HEAD - pending[_LABELS]) // 2


@_plain_kernel
def _digest(pending: Ints) -> np.uint64:
    """64 bits stand for the array: a lattice has far too few states for two to collide."""
    digest = np.uint64(len(pending))
    for value in pending:
        digest = (digest ^ np.uint64(value)) * np.uint64(0x9E3779B97F4A7C15)
        digest ^= digest >> np.uint64(29)
    return digest
