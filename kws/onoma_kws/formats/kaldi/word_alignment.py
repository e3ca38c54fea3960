"""Word alignment: moving each word of a Kaldi lattice onto the arc that spans its frames.

Along a path the k-th word label belongs to the k-th word's phones, but it may come before or
after them. So a state of the result is a state of the input together with what is pending there:
the labels and the phones that have been passed and not yet paired. It is one int32 array of four
numbers, then the labels, then each phone with its first frame.
"""

import heapq
from dataclasses import replace

import numpy as np

from onoma_kws.arrays import Floats, Ints
from onoma_kws.formats.kaldi.lang import (
    BEGIN,
    END,
    INTERNAL,
    NONWORD,
    SINGLETON,
    UNKNOWN,
    WordShapes,
)
from onoma_kws.formats.kaldi.lattice import KaldiLattice
from onoma_kws.formats.kaldi.transitions import Transitions
from onoma_kws.kernels import kernel
from onoma_kws.lattice.builder import Finals, build_lattice, group_arcs, path_states
from onoma_kws.lattice.paths import forward_backward
from onoma_kws.lattice.word_lattice import Lattice

_STATE, _FRAME, _STAGE, _LABELS, _HEAD = range(5)
# The stage of the last phone. A positive one is the transition state whose self-loops may still
# follow: Kaldi usually puts them after the transition that leaves the state.
_ENDED, _UNDER_WAY = 0, -1
_SEVERAL = -1
_MOST_PENDING = 1000  # numbers
_STEPS_PER_ARC = 1000


def align_words(
    raw: KaldiLattice,
    stored: Lattice,
    transitions: Transitions,
    shapes: WordShapes,
    frame_shift: float,
) -> Lattice | None:
    """Align `raw`, which is `stored` when read as it is; None if its best path does not fit."""
    states = path_states(raw.source, raw.target, raw.num_states, raw.start)
    best = forward_backward(stored, summed=False)[0][-1]
    costs = stored.lm_scale * raw.graph.astype(np.float64) + stored.acoustic_scale * raw.acoustic
    # With a lexicon, a wrong guess at a pronunciation would pass for a word cut short.
    for partial in (True,) if len(shapes.position) else (False, True):
        frames, arcs = _align(raw, states, costs, transitions, shapes, partial)
        source, target, word = arcs[:, :3].T.astype(np.int32)
        ends, time = target < 0, frames * frame_shift
        loose = replace(
            stored,
            time=time,
            source=source[~ends],
            target=target[~ends],
            word=word[~ends],
            end=time[target[~ends]],
            lm=-arcs[~ends, 3],
            acoustic=-arcs[~ends, 4],
        )
        aligned = build_lattice(loose, Finals(source[ends], -arcs[ends, 4], -arcs[ends, 3]))
        kept = forward_backward(aligned, summed=False)[0][-1]
        if aligned.num_arcs and kept >= best - 1e-3 - 1e-6 * abs(best):
            return aligned
    return None


@kernel
def _align(
    raw: KaldiLattice,
    states: Ints,
    costs: Floats,
    transitions: Transitions,
    shapes: WordShapes,
    partial: bool,
) -> tuple[Ints, Floats]:
    """Each new state's frame, and rows of source, target (-1 is final), word and the two costs."""
    order, first = group_arcs(raw.source, raw.num_states)
    rank = np.full(raw.num_states, -1, np.int64)
    for index in range(len(states)):
        rank[states[index]] = index
    loops = _opening_loops(raw, states, order, first, transitions)
    initial = np.zeros(_HEAD, np.int32)
    initial[_STATE] = raw.start
    found, numbers, places = [initial], {_digest(initial): 0}, {_digest(initial): 0}
    arcs, origin, steps = [(0.0, 0.0, 0.0, 0.0, 0.0)][:0], 0, 0
    most_steps = _STEPS_PER_ARC * (len(order) + 100)  # a hostile lattice could take for ever
    while origin < len(found) and steps < most_steps:
        # Walk on from this state, in topological order, until each path can give a word.
        reached, paid, queue = [found[origin]], [(0.0, 0.0, 0.0)], [(0, 0)]
        places.clear()
        while queue:
            index = heapq.heappop(queue)[1]
            pending, (cost, graph, acoustic) = reached[index], paid[index]
            at_end = pending[_STATE] == raw.num_states - 1
            options, undecided = _options(pending, shapes)
            if undecided and not at_end:
                for arc in order[first[pending[_STATE]] : first[pending[_STATE] + 1]]:
                    steps += 1
                    onward = _follow(pending, raw, arc, transitions, loops[raw.target[arc]])
                    if (
                        rank[raw.target[arc]] < 0
                        or not 0 < len(onward) <= _MOST_PENDING
                        or steps > most_steps
                    ):
                        continue
                    total = (
                        cost + costs[arc],
                        graph + raw.graph[arc],
                        acoustic + raw.acoustic[arc],
                    )
                    place = places.setdefault(_digest(onward), len(reached))
                    if place == len(reached):
                        reached.append(onward)
                        paid.append(total)
                        heapq.heappush(queue, (rank[raw.target[arc]], place))
                    elif total[0] < paid[place][0]:
                        paid[place] = total
                continue
            if at_end and len(pending) == _HEAD:
                arcs.append((float(origin), -1.0, 0.0, graph, acoustic))
            elif undecided and partial and not options and pending[_LABELS] <= 1:
                options.append((_first_label(pending), _count_phones(pending)))
            for word, count in options:
                rest = _drop(pending, word, count)
                target = numbers.setdefault(_digest(rest), len(found))
                if target == len(found):
                    found.append(rest)
                arcs.append((float(origin), float(target), float(word), graph, acoustic))
        origin += 1
    return _to_arrays(found, arcs, steps < most_steps)


@kernel
def _to_arrays(
    found: list[Ints], arcs: list[tuple[float, ...]], is_whole: bool
) -> tuple[Ints, Floats]:
    frames, table = np.empty(len(found), np.int64), np.empty((len(arcs) * is_whole, 5))
    for number, each in enumerate(found):
        frames[number] = each[_HEAD + each[_LABELS] + 1] if _count_phones(each) else each[_FRAME]
    for arc in range(len(table)):
        for column in range(5):
            table[arc, column] = arcs[arc][column]
    return frames, table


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


@kernel
def _follow(
    pending: Ints, raw: KaldiLattice, arc: int, transitions: Transitions, loop: int
) -> Ints:
    """What is pending after an arc; nothing at all if its transitions make no phones."""
    labels, added = pending[_LABELS], int(raw.word[arc] != 0)
    result = np.empty(len(pending) + added + 2 * raw.length[arc], np.int32)
    for index in range(len(pending)):
        result[index + (added if index >= _HEAD + labels else 0)] = pending[index]
    if added:
        result[_HEAD + labels] = raw.word[arc]
    size, stage = len(pending) + added, pending[_STAGE]
    for step in range(raw.length[arc]):
        taken = raw.transitions[raw.first[arc] + step]
        if not 0 < taken < len(transitions.phone):
            return result[:0]
        if transitions.is_loop[taken] and stage == transitions.state[taken]:
            continue
        if stage != _UNDER_WAY:
            result[size], result[size + 1] = transitions.phone[taken], pending[_FRAME] + step
            size += 2
        elif result[size - 2] != transitions.phone[taken]:
            return result[:0]
        stage = transitions.state[taken] if transitions.is_last[taken] else _UNDER_WAY
    result[_STATE], result[_FRAME] = raw.target[arc], pending[_FRAME] + raw.length[arc]
    result[_STAGE] = _ENDED if stage > 0 and loop != stage and loop != _SEVERAL else stage
    result[_LABELS] = labels + added
    return result[:size]


@kernel
def _options(pending: Ints, shapes: WordShapes) -> tuple[list[tuple[int, int]], bool]:
    """Each word (0 for silence) and count of phones that may come next; whether more could."""
    phones, label = pending[_HEAD + pending[_LABELS] :: 2], _first_label(pending)
    ended, options = len(phones) - (pending[_STAGE] != _ENDED), [(0, 0)][:0]
    if len(shapes.position):
        count, is_word = _span(phones, shapes.position)
        undecided = count > ended or (is_word and label == 0)
        if count and not undecided:
            options.append((label if is_word else 0, count))
        return options, undecided
    undecided = label == 0
    for word in range(0, label + 1, max(label, 1)):  # silence, and the label if there is one
        for entry in range(shapes.first_entry[word], shapes.first_entry[word + 1]):
            begin = shapes.first_phone[entry]
            count, fits = shapes.first_phone[entry + 1] - begin, True
            for index in range(min(count, len(phones))):
                fits = fits and shapes.phones[begin + index] == phones[index]
            if fits and count <= ended:
                options.append((word, count))
            undecided = undecided or (fits and count > ended)
    return options, undecided


@kernel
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


@kernel
def _first_label(pending: Ints) -> int:
    return int(pending[_HEAD]) if pending[_LABELS] else 0


@kernel
def _count_phones(pending: Ints) -> int:
    return (len(pending) - _HEAD - pending[_LABELS]) // 2


@kernel
def _digest(pending: Ints) -> np.uint64:
    """64 bits stand for the array: a lattice has far too few states for two to collide."""
    digest = np.uint64(len(pending))
    for value in pending:
        digest = (digest ^ np.uint64(value)) * np.uint64(0x9E3779B97F4A7C15)
        digest ^= digest >> np.uint64(29)
    return digest
