"""Epsilon arcs for pauses, for formats in which a word lasts until the next state."""

from dataclasses import replace

import numpy as np

from onoma_kws.lattice.builder import Finals, build_lattice
from onoma_kws.lattice.word_lattice import Lattice

_SHORTEST = 0.002  # seconds


def with_pause_arcs(lattice: Lattice) -> Lattice:
    """The same paths, with an epsilon arc for each pause after a word and before the start."""
    paused = np.flatnonzero(
        (lattice.word != 0) & (lattice.time[lattice.target] - lattice.end >= _SHORTEST)
    )
    starts_late = lattice.num_arcs > 0 and lattice.time[0] >= _SHORTEST
    if len(paused) == 0 and not starts_late:
        return lattice
    added = lattice.num_states + np.arange(len(paused) + 1)  # the last is a start at time 0
    target, onward = lattice.target.copy(), np.append(lattice.target[paused], 0)
    target[paused] = added[:-1]
    free = np.zeros(len(added), np.int32)
    loose = replace(
        lattice,
        time=np.concatenate([lattice.time, lattice.end[paused], [0]]),
        source=np.append(lattice.source, added),
        target=np.append(target, onward),
        word=np.append(lattice.word, free),
        end=np.append(lattice.end, lattice.time[onward]),
        acoustic=np.append(lattice.acoustic, free),
        lm=np.append(lattice.lm, free),
        confidence=None,
    )
    return build_lattice(
        loose, Finals([lattice.num_states - 1]), int(added[-1]) if starts_late else 0
    )
