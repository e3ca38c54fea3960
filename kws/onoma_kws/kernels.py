"""The decorator of every numba kernel."""

from functools import partial

from numba import njit

kernel = partial(njit, cache=True)
