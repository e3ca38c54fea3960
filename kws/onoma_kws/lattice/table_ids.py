"""A cache that maps the ids of a lattice's word table to other ids."""

from collections.abc import Callable, Sequence

import numpy as np

from onoma_kws.runtime.arrays import Ints


class TableIds:
    """Remembers the ids of the last table of words, which the next lattice often shares."""

    def __init__(self, id_of: Callable[[str], int]) -> None:
        self._id_of = id_of
        self._table: Sequence[str] = ()
        self._ids = np.zeros(0, np.int32)

    def __call__(self, table: Sequence[str], places: Ints) -> Ints:
        """Return the id of the word at each of some places in a table."""
        if table is not self._table:
            self._table, self._ids = table, np.full(len(table), -1, np.int32)
        if new := sorted(set(places[self._ids[places] < 0].tolist())):
            self._ids[new] = [self._id_of(table[place]) for place in new]
        return self._ids[places]
