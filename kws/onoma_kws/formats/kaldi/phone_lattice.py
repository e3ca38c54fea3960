"""Kaldi's lattices as lattices of phones, for the word aligner."""

from collections.abc import Sequence

import numpy as np

from onoma_kws.formats.kaldi.lattice import KaldiLattice
from onoma_kws.formats.kaldi.transitions import Transitions
from onoma_kws.lattice.builder import Finals, build_lattice, group_arcs, sort_states
from onoma_kws.lattice.word_alignment import ANY_WORD, TokenLattice, TokenTree, find_words
from onoma_kws.lattice.word_lattice import Lattice
from onoma_kws.runtime.arrays import Floats, Ints, offsets_of
from onoma_kws.runtime.kernels import kernel

_SOURCE, _TARGET, _PHONE, _WORD = range(4)
_INSIDE, _NO_PHONE = 0, -1  # an arc that starts no phone, and one whose transitions make none


def align_words(
    raw: KaldiLattice,
    transitions: Transitions,
    tree: TokenTree,
    scales: tuple[float, float],
    frame_shift: float,
    words: Sequence[str],
) -> Lattice | None:
    """Do what `lattice-align-words` does to a valid lattice. None if its best path does not fit.

    The `scales` are those of the acoustic and the graph costs.
    """
    frame, (source, target, phone, word), (acoustic, lm) = _split_at_phones(raw, transitions)
    total, outputs = scales[0] * acoustic + scales[1] * lm, (offsets_of(word > 0), word[word > 0])
    phones = TokenLattice(source, target, phone, phone != _INSIDE, total, lm, *outputs)
    # With a lexicon, a wrong guess at a pronunciation would pass for a word cut short.
    for partial in (True,) if ANY_WORD in tree.word[:1] else (False, True):
        if found := find_words(phones, tree, np.inf, partial, leading_epsilon=False):
            time, ends = frame[found.state] * frame_shift, (found.source, found.target)
            scores = (found.score - scales[1] * found.lm) / scales[0], found.lm
            loose = Lattice(words, time, *ends, found.word, time[found.target], *scores, *scales)
            return build_lattice(loose, Finals([1]))
    return None


@kernel
def _split_at_phones(raw: KaldiLattice, transitions: Transitions) -> tuple[Ints, Ints, Floats]:
    """Cut each arc where a phone starts. Its first piece takes its word and its scores.

    Returns each new state's frame, and the pieces by source: rows of source, target, phone and
    word, and rows of acoustic and LM score.
    """
    order, first = group_arcs(raw.source, raw.num_states)
    room = len(order) + 1
    for length in raw.length:
        room += length
    # Until they are sorted, a new state has the number of its one piece, and the old ones follow.
    pieces, scores = np.zeros((4, room), np.int32), np.zeros((2, room))
    frame, cuts = np.zeros(room + raw.num_states, np.int64), np.empty((2, room), np.int64)
    newest, older = np.full(len(frame), -1), np.empty(room, np.int64)  # new states, by target
    before, count = np.zeros(raw.num_states, np.int64), 0  # the transition into each old state
    for state in sort_states(raw.target, order, first, raw.start)[0]:
        for arc in order[first[state] : first[state + 1]]:
            if raw.graph[arc] + raw.acoustic[arc] == np.inf:
                continue
            target, last, now = room + raw.target[arc], before[state], frame[room + state]
            opening, num_cuts = _INSIDE, 0
            for step in range(raw.length[arc]):
                phone, last = _next_phone(transitions, last, raw.transitions[raw.first[arc] + step])
                if step == 0:
                    opening = phone
                elif phone != _INSIDE:
                    cuts[0, num_cuts], cuts[1, num_cuts], num_cuts = phone, now + step, num_cuts + 1
            frame[target] = max(frame[target], now + raw.length[arc])
            before[raw.target[arc]] = last
            for cut in range(num_cuts - 1, -1, -1):  # arcs that end alike share their last pieces
                phone, start, new = cuts[0, cut], cuts[1, cut], newest[target]
                while new >= 0 and (pieces[_PHONE, new] != phone or frame[new] != start):
                    new = older[new]
                if new < 0:
                    new, count = count, count + 1
                    pieces[_SOURCE, new], pieces[_TARGET, new], frame[new] = new, target, start
                    pieces[_PHONE, new], older[new], newest[target] = phone, newest[target], new
                target = new
            pieces[_SOURCE, count], pieces[_TARGET, count] = room + state, target
            pieces[_PHONE, count], pieces[_WORD, count] = opening, raw.word[arc]
            scores[0, count], scores[1, count] = -raw.acoustic[arc], -raw.graph[arc]
            count += 1
    order, first = group_arcs(pieces[_SOURCE, :count], len(frame))
    states = sort_states(pieces[_TARGET], order, first, room + raw.start)[0]
    number, kept = np.full(len(frame), -1), 0
    for index in range(len(states)):
        number[states[index]] = index
    ids, values = np.empty((4, count), np.int32), np.empty((2, count))
    for state in states:
        for piece in order[first[state] : first[state + 1]]:
            ids[_SOURCE, kept], ids[_TARGET, kept] = number[state], number[pieces[_TARGET, piece]]
            ids[_PHONE, kept], ids[_WORD, kept] = pieces[_PHONE, piece], pieces[_WORD, piece]
            values[0, kept], values[1, kept] = scores[0, piece], scores[1, piece]
            kept += ids[_TARGET, kept] >= 0
    return frame[states], ids[:, :kept], values[:, :kept]


@kernel(inline="always")
def _next_phone(transitions: Transitions, last: int, taken: int) -> tuple[int, int]:
    """Return the phone that a transition starts after `last`, and the one to remember."""
    if not 0 < taken < len(transitions.phone):
        return _NO_PHONE, 0
    # Kaldi usually puts a state's self-loops after the transition that leaves the state.
    if transitions.is_loop[taken] and transitions.state[taken] == transitions.state[last]:
        return _INSIDE, last
    if last == 0 or transitions.is_last[last]:
        return transitions.phone[taken], taken
    return _INSIDE if transitions.phone[taken] == transitions.phone[last] else _NO_PHONE, taken
