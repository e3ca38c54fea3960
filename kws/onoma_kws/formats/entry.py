"""The record that every reader of lattices yields."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from onoma_kws.lattice.word_lattice import Lattice


@dataclass(frozen=True)
class Entry:
    """One lattice of a file, under its segment's id. One that is bad has a `problem`."""

    path: Path
    key: str
    lattice: Lattice | None
    problem: str | None = None  # names the file and the cause
    vocabulary: Sequence[str] | None = None  # the recogniser's whole word table, where it is known
    frame_shift: float | None = None  # where the file counts frames, the seconds taken for one
    is_lattice: bool = True  # and not a stretch of a transcript

    @staticmethod
    def failed(path: Path, key: str, cause: object, lattice: Lattice | None = None) -> "Entry":
        return Entry(path, key, lattice, f"{path}: lattice {key}: {cause}")


def scales_of(lm_weight: float) -> dict[str, Any]:
    """Return a lattice's acoustic and LM scales in this ratio, the larger being 1."""
    return {"acoustic_scale": 1 / max(lm_weight, 1.0), "lm_scale": min(lm_weight, 1.0)}
