"""Items that each have several weighted strings: the pronunciations of names, or what was heard."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from onoma_kws.runtime.arrays import Floats, Ints, Ragged, load_array, offsets_of, runs, save_arrays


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

    def of_likeliest(self, by_row: Floats | Ints) -> Floats:
        """Return the value of each item's likeliest string, shape [item]; NaN if it has none."""
        values = np.append(by_row[np.lexsort((-self.log_prob, self.item))], 0)[self.first_row[:-1]]
        return np.where(np.diff(self.first_row) > 0, values, np.nan)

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


def join(pieces: Ragged, sequences: Ragged) -> Ragged:
    """For each sequence of piece numbers, those pieces end to end."""
    chosen = pieces.take(sequences.values)
    return Ragged(chosen.values, chosen.offsets[sequences.offsets])
