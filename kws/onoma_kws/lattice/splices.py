"""Adding other words beside stretches of a lattice's best path."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from onoma_kws.lattice.builder import Finals, build_lattice
from onoma_kws.lattice.paths import best_arcs, spoken_arcs
from onoma_kws.lattice.word_lattice import EPSILON, Lattice


@dataclass(frozen=True)
class SplicedWord:
    word: int
    start: float
    end: float
    confidence: float


@dataclass(frozen=True)
class Splice:
    """Another way past words [first, stop) of the best path, of which there is at least one."""

    first: int
    stop: int
    words: Sequence[SplicedWord]
    acoustic: float  # what it gains over those words
    lm: float


def with_own_words(lattice: Lattice) -> Lattice:
    """The same lattice with a list of just its words, to which more can be appended."""
    ids, word = np.unique(np.append(lattice.word, EPSILON), return_inverse=True)
    words = [lattice.words[each] for each in ids.tolist()]
    return replace(lattice, words=words, word=word[:-1].astype(np.int32))


def splice(lattice: Lattice, splices: Sequence[Splice]) -> Lattice:
    """The lattice with a new chain of arcs for each splice. Every old path stays."""
    if not splices:
        return lattice
    path = best_arcs(lattice)
    places = [0, *np.flatnonzero(spoken_arcs(lattice)[path]).tolist()[1:], len(path)]
    states = [*lattice.source[path].tolist(), lattice.num_states - 1]
    acoustic, lm = (
        np.append(0, np.cumsum(scores[path], dtype=np.float64)).tolist()
        for scores in (lattice.acoustic, lattice.lm)
    )
    time, arcs = lattice.time.tolist(), []
    for each in splices:
        low, high = places[each.first], places[each.stop]
        source, target = states[low], states[high]
        earliest, latest = time[source], time[target]
        scores = acoustic[high] - acoustic[low] + each.acoustic, lm[high] - lm[low] + each.lm
        # An epsilon opens the chain, so that its first word can start at its own time.
        word, end, confidence = EPSILON, earliest, 1.0
        for following in each.words:
            time.append(min(max(following.start, earliest), latest))
            arcs.append((source, len(time) - 1, word, end, *scores, confidence))
            source, scores = len(time) - 1, (0.0, 0.0)
            word, end, confidence = following.word, following.end, following.confidence
        arcs.append((source, target, word, end, *scores, confidence))
    names = ("source", "target", "word", "end", "acoustic", "lm", "confidence")
    columns: dict[str, Any] = {
        name: np.append(getattr(lattice, name), added)
        for name, added in zip(names, zip(*arcs, strict=True), strict=True)
        if getattr(lattice, name) is not None
    }
    loose = replace(lattice, time=np.array(time), **columns)
    return build_lattice(loose, Finals([lattice.num_states - 1]))
