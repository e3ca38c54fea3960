"""Items that each have several weighted strings: the pronunciations of names, or what was heard."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from onoma_kws.runtime.arrays import Floats, Ints, Ragged, load_array, offsets_of, runs, save_arrays
from onoma_kws.runtime.kernels import kernel


@dataclass(frozen=True)
class Variants:
    strings: Ragged  # [row] symbol ids
    log_prob: Floats  # [row] float32
    first_row: Ints  # [item + 1] int64: item i has rows [first_row[i], first_row[i + 1])

    @staticmethod
    def from_rows(strings: Ragged, log_prob: Floats, item: Ints, num_items: int) -> "Variants":
        """Group rows by their item. Empty strings are dropped."""
        order = np.argsort(item, kind="stable")
        order = order[strings.lengths[order] > 0]
        first_row = offsets_of(np.bincount(item[order], minlength=num_items))
        return Variants(strings.take(order), log_prob[order].astype(np.float32), first_row)

    @staticmethod
    def concatenate(parts: Sequence["Variants"]) -> "Variants":
        return Variants(
            Ragged.concatenate([part.strings for part in parts]),
            np.concatenate([part.log_prob for part in parts]),
            offsets_of(np.concatenate([np.diff(part.first_row) for part in parts])),
        )

    @staticmethod
    def union(parts: Sequence["Variants"]) -> "Variants":
        """Each item's strings in all the parts, which have the same items."""
        rows, item = Variants.concatenate(parts), np.concatenate([part.item for part in parts])
        return Variants.from_rows(rows.strings, rows.log_prob, item, len(parts[0])).merged()

    def __len__(self) -> int:
        return len(self.first_row) - 1

    @property
    def item(self) -> Ints:
        """The item of each row."""
        return np.repeat(np.arange(len(self)), np.diff(self.first_row))

    def take(self, items: Ints) -> "Variants":
        starts = self.first_row[items]
        rows, first_row = runs(starts, self.first_row[items + 1] - starts)
        return Variants(self.strings.take(rows), self.log_prob[rows], first_row)

    def above(self, log_prob: float) -> "Variants":
        rows = np.flatnonzero(self.log_prob > log_prob)
        first_row = np.searchsorted(rows, self.first_row)
        return Variants(self.strings.take(rows), self.log_prob[rows], first_row)

    def merged(self) -> "Variants":
        """Each item's equal strings as one row, with their summed probability but at most one."""
        strings = self.strings
        twin = np.empty(len(strings), np.int64)
        _first_equal(strings.values, strings.offsets, self.first_row, twin)
        rows = np.flatnonzero(twin == np.arange(len(twin)))
        total = np.bincount(twin, np.exp(self.log_prob, dtype=np.float64), len(twin))[rows]
        log_prob = np.minimum(np.log(total), 0).astype(np.float32)
        first_row = np.searchsorted(rows, self.first_row)
        return Variants(strings.take(rows), log_prob, first_row)

    def save(self, directory: Path) -> None:
        save_arrays(
            directory,
            values=self.strings.values,
            offsets=self.strings.offsets,
            log_prob=self.log_prob,
            first_row=self.first_row,
        )

    @staticmethod
    def load(directory: Path) -> "Variants":
        strings = Ragged(load_array(directory, "values"), load_array(directory, "offsets"))
        return Variants(
            strings, load_array(directory, "log_prob"), load_array(directory, "first_row")
        )


@kernel
def _first_equal(values: Ints, offsets: Ints, first_row: Ints, twin: Ints) -> None:
    """Fill in, for each row, the first of its item's that has the same string."""
    for item in range(len(first_row) - 1):
        for row in range(first_row[item], first_row[item + 1]):
            length = offsets[row + 1] - offsets[row]
            for other in range(first_row[item], row + 1):
                at = 0 if offsets[other + 1] - offsets[other] == length else length + 1
                while at < length and values[offsets[row] + at] == values[offsets[other] + at]:
                    at += 1
                if at == length:
                    twin[row] = other
                    break


def join(pieces: Ragged, sequences: Ragged) -> Ragged:
    """For each sequence of piece numbers, those pieces end to end."""
    chosen = pieces.take(sequences.values)
    return Ragged(chosen.values, chosen.offsets[sequences.offsets])
