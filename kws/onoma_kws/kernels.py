"""The decorator of every numba kernel. Its cache on disk saves time and is never needed."""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from typing import Any

from numba import config, njit
from numba.core.caching import FunctionCache

logger = logging.getLogger(__name__)


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile a function on its first call: `@kernel`, or `@kernel(...)` with `njit`'s options."""
    if function is None:
        return partial(kernel, **options)
    compiled = njit(function, **options)
    if not config.DISABLE_JIT:
        try:
            compiled._cache = _ForgivingCache(function)  # as cache=True does
        except RuntimeError:  # neither the install nor the home directory is writable
            _warn_of_no_cache()
    return compiled


class _ForgivingCache(FunctionCache):
    """Takes a damaged entry for a missing one, and a full disk for no cache."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except Exception:  # saving reads the index first
            _warn_of_no_cache()


@cache
def _warn_of_no_cache() -> None:
    logger.warning(
        "Compiled code cannot be cached, so every run compiles it again. "
        "To start faster, set XDG_CACHE_HOME to a writable directory."
    )
