"""How often Python looks for cycles of garbage, in onoma's own commands and workers."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

NEW_OBJECTS = 100_000  # between collections; Python's own 700 takes a fifth of a compilation


@contextmanager
def rare_collections() -> Iterator[None]:
    """Collect less often in the block: onoma makes millions of objects, but hardly any cycles."""
    before = gc.get_threshold()
    gc.set_threshold(NEW_OBJECTS)
    atexit.register(gc.freeze)  # the last collections would take a sixth of a short command
    try:
        yield
    finally:
        gc.set_threshold(*before)
