"""k2's automata as NumPy arrays, and word lattices to and from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from onoma_kws.lattice.builder import Finals, LatticeError, build_lattice, empty_lattice
from onoma_kws.lattice.word_lattice import Lattice
from onoma_kws.runtime.arrays import Floats, Ints, Ragged, offsets_of

FINAL = -1  # the label of the arcs that enter k2's final state
_READ_COLUMNS = {"aux_labels": "i", "lm_scores": "f", "start_time": "f", "end_time": "f"}


@dataclass(frozen=True)
class FsaArrays:
    """One k2 automaton, on the CPU. Its start is state 0, and its scores are natural logs."""

    source: Ints  # [arc] int32, ascending
    target: Ints
    label: Ints
    score: Floats  # [arc] float32
    columns: Mapping[str, Any]  # its tensor attributes, as an array or a `Ragged` over the arcs
    properties: Mapping[str, Any]  # its other attributes

    @property
    def num_states(self) -> int:
        return int(self.target.max(initial=-1)) + 1

    @property
    def outputs(self) -> Ragged:
        """The output symbols of each arc: its `aux_labels`, or else its label, less 0 and -1."""
        symbols = self.columns.get("aux_labels", self.label)
        if not isinstance(symbols, Ragged):
            symbols = Ragged(symbols, np.arange(len(symbols) + 1))
        kept = symbols.values > 0
        before = offsets_of(kept.view(np.int8))
        return Ragged(symbols.values[kept].astype(np.int32), before[symbols.offsets])

    @property
    def lm_scores(self) -> Floats:
        """The part of each score that the graph gave, as scaled in the decode."""
        return self.columns.get("lm_scores", np.zeros_like(self.score)).astype(np.float32)


def from_k2(fsa: Any) -> list[FsaArrays]:
    """Copy each automaton of a `k2.Fsa` or FsaVec, from any device."""
    import k2
    import torch

    def plain(value: Any) -> Any:
        if isinstance(value, k2.RaggedTensor):
            return Ragged(plain(value.values), plain(value.shape.row_splits(1)).astype(np.int64))
        return value.detach().cpu().numpy().copy() if isinstance(value, torch.Tensor) else value

    return from_dict({name: plain(value) for name, value in fsa.as_dict().items()})


def from_dict(saved: Mapping[str, Any]) -> list[FsaArrays]:
    """The automata of `Fsa.as_dict()` in arrays, checked so that compiled code can trust them."""
    arcs, bounds = _unpack(saved["arcs"])
    columns = {
        name: value
        for name, value in saved.items()
        if name != "arcs" and isinstance(value, np.ndarray | Ragged)
    }
    for name, column in columns.items():
        if not _is_column(column, len(arcs)):
            raise LatticeError(f"its attribute {name} does not have one row an arc")
    for name, kind in _READ_COLUMNS.items():
        column = saved.get(name, np.zeros(0, kind + "4"))
        values = column.values if isinstance(column, Ragged) and kind == "i" else column
        if not (isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind == kind):
            raise LatticeError(f"its attribute {name} is not of the type that k2 gives it")
    properties = {name: saved[name] for name in saved.keys() - columns.keys() - {"arcs"}}
    automata = []
    for first, last in pairwise(bounds):
        source, target, label, score = np.ascontiguousarray(arcs[first:last].T)
        own = {name: _rows(column, first, last) for name, column in columns.items()}
        automata.append(FsaArrays(source, target, label, score.view(np.float32), own, properties))
        _check(automata[-1])
    return automata


def _unpack(packed: Any) -> tuple[Ints, Ints]:
    """The arcs [arc, 4], and where each automaton's begin. An FsaVec has a header of row splits."""
    if isinstance(packed, np.ndarray) and packed.dtype == np.int32:
        if packed.ndim == 2 and packed.shape[1] == 4:
            return packed, np.array([0, len(packed)])
        if packed.ndim == 1 and len(packed) and packed[0] >= 0:
            count = int(packed[0])
            bounds, arcs = packed[count + 3 : 2 * count + 4], packed[2 * count + 4 :]
            if len(bounds) == count + 1 and _are_offsets(bounds * np.int64(4), len(arcs)):
                return arcs.reshape(-1, 4), bounds
    raise LatticeError("its arcs are not as k2 saves them")


def _are_offsets(offsets: Ints, total: int) -> bool:
    return bool(offsets[0] == 0 and offsets[-1] == total and (np.diff(offsets) >= 0).all())


def _is_column(column: Any, num_arcs: int) -> bool:
    if isinstance(column, Ragged):
        return len(column) == num_arcs and _are_offsets(column.offsets, len(column.values))
    return column.ndim > 0 and len(column) == num_arcs


def _rows(column: Any, first: int, last: int) -> Any:
    if not isinstance(column, Ragged):
        return column[first:last]
    offsets = column.offsets[first : last + 1]
    return Ragged(column.values[offsets[0] : offsets[-1]], offsets - offsets[0])


def _check(fsa: FsaArrays) -> None:
    if len(fsa.source) == 0:
        return
    final = fsa.num_states - 1
    if fsa.source[0] < 0 or fsa.target.min() < 0 or (np.diff(fsa.source) < 0).any():
        raise LatticeError("its arcs are not in the order of their states")
    if final > 2 * len(fsa.source) + 1_000_000 or fsa.label.min() < FINAL:
        raise LatticeError("a state or a label is out of range")
    ending = fsa.label == FINAL
    if ending.any() and (fsa.source[-1] >= final or ((fsa.target == final) != ending).any()):
        raise LatticeError("the arcs labelled -1 are not those that enter its last state")
    if fsa.source[-1] > final or not (fsa.score < np.inf).all():
        raise LatticeError("a state is never entered, or a score is not a number")


def to_dict(lattice: Lattice) -> dict[str, Any]:
    """A word lattice as `Fsa.as_dict()` would give it. See `to_fsa`."""
    import torch

    final, count = lattice.num_states - 1, lattice.num_arcs + (lattice.num_arcs > 0)

    def column(values: Ints | Floats, last: float, dtype: type) -> Any:
        return np.append(values, last).astype(dtype)[:count]

    label = column(lattice.word, FINAL, np.int32)
    arcs = (
        column(lattice.source, final, np.int32),
        column(lattice.target, final + 1, np.int32),
        label,
        column(lattice.scores, 0, np.float32).view(np.int32),
    )
    tensors = {
        "arcs": np.stack(arcs, axis=1),
        "aux_labels": label,
        "lm_scores": column(lattice.lm * lattice.lm_scale, 0, np.float32),
        "start_time": column(lattice.time[lattice.source], lattice.time[-1], np.float32),
        "end_time": column(lattice.end, lattice.time[-1], np.float32),
    }
    scales = {"acoustic_scale": float(lattice.acoustic_scale), "lm_scale": float(lattice.lm_scale)}
    return {name: torch.from_numpy(array) for name, array in tensors.items()} | scales


def to_fsa(lattice: Lattice) -> Any:
    """Convert a word lattice for k2.

    Args:
        lattice: it is not changed.

    Returns:
        A `k2.Fsa` on the CPU whose labels and `aux_labels` are word ids. As in icefall, `scores` is
        the scaled total and `lm_scores` the language model's part of it, both natural logs.
        `start_time` and `end_time` are each word's, in seconds.
    """
    import k2

    return k2.Fsa.from_dict(to_dict(lattice))


def has_word_arcs(fsa: FsaArrays) -> bool:
    """Whether an arc is a timed word, as `to_fsa` makes it, and not a frame."""
    return "start_time" in fsa.columns and "end_time" in fsa.columns


def to_lattice(fsa: FsaArrays, words: Sequence[str]) -> Lattice:
    """The inverse of `to_fsa`, also after k2 has pruned or rescored the automaton."""
    if len(fsa.source) == 0:
        return empty_lattice(words)
    acoustic_scale = fsa.properties.get("acoustic_scale") or 1.0
    lm_scale = fsa.properties.get("lm_scale") or 1.0
    if not (isinstance(acoustic_scale, float | int) and isinstance(lm_scale, float | int)):
        raise LatticeError("a scale is not a number")
    time = np.zeros(fsa.num_states, np.float32)
    time[fsa.source] = fsa.columns["start_time"]
    acoustic, lm = (fsa.score - fsa.lm_scores) / acoustic_scale, fsa.lm_scores / lm_scale
    inner, ending = fsa.label != FINAL, fsa.label == FINAL
    arcs = (fsa.source, fsa.target, fsa.label, fsa.columns["end_time"], acoustic, lm)
    source, target, word, end, *scores = (column[inner] for column in arcs)
    loose = Lattice(
        words, time, source, target, word, end, scores[0], scores[1], acoustic_scale, lm_scale
    )
    return build_lattice(loose, Finals(fsa.source[ending], acoustic[ending], lm[ending]))
