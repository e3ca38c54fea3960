"""numba's side of `kernels`. The cache on disk saves time and is never needed."""

import logging
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

from numba import config, njit
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.environment import Environment
from numba.core.runtime import rtsys

logger = logging.getLogger(__name__)


def for_python(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    compiled = njit(function, no_cfunc_wrapper=True, **options)
    if not config.DISABLE_JIT:
        try:
            compiled._cache = _ForgivingCache(function)  # as cache=True does
        except RuntimeError:  # neither the install nor the home directory is writable
            _warn_of_no_cache()
    return compiled


def for_kernels(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    """Compile a function for calls from other kernels, in whose cache entries it is kept."""
    return njit(function, no_cfunc_wrapper=True, no_cpython_wrapper=True, **options)


class _LightEntries(CompileResultCacheImpl):
    """Cache entries that name none of numba's modules, so that loading them imports none."""

    def reduce(self, cres: Any) -> tuple[Any, ...]:
        *rest, environments = super().reduce(cres)
        return *rest, tuple(map(_without_module, environments))


def _without_module(environment: Any) -> Any:
    """Compiled code reads an environment's constants, and never its module's globals."""
    light = Environment(globals())
    light.consts[:], light.env_name = environment.consts, environment.env_name
    return light


class _ForgivingCache(FunctionCache):
    """A cache in which a damaged entry counts as missing, and a failure to write is a warning."""

    _impl_class = _LightEntries

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba would first import its whole compiler and SciPy. Compiled code needs only this.
        rtsys.initialize(target_context)
        try:
            return self._load_overload(sig, target_context)
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        """numba notices a change to a kernel's own file, but not to those of its callees."""
        others = _source_files(self._py_func) - {self._py_func.__code__.co_filename}
        stamps = ((each.st_mtime_ns, each.st_size) for each in map(os.stat, sorted(others)))
        return *super()._index_key(sig, codegen), *stamps

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except Exception:  # saving reads the index first
            _warn_of_no_cache()


@cache
def _source_files(function: Any) -> frozenset[str]:
    """The file of a kernel's function, and those of all the kernels that it calls."""
    named = map(function.__globals__.get, function.__code__.co_names)
    callees = {getattr(each, "py_func", function) for each in named} - {function}
    return frozenset([function.__code__.co_filename]).union(*map(_source_files, callees))


@cache
def _warn_of_no_cache() -> None:
    logger.warning(
        "Compiled code cannot be cached, so every run compiles it again. "
        "To start faster, set XDG_CACHE_HOME to a writable directory."
    )
