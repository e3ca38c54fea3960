"""The decorator of every numba kernel. numba is imported when the first one is called."""

from collections.abc import Callable
from functools import cached_property, partial, update_wrapper
from typing import Any


def kernel(function: Callable[..., Any] | None = None, **options: Any) -> Any:
    """Compile a function on its first call: `@kernel`, or `@kernel(...)` with `njit`'s options."""
    return partial(kernel, **options) if function is None else Kernel(function, options)


class Kernel:
    """A function that is compiled apart for Python and for other kernels.

    Kernels need none of the code that unpacks Python's objects, and it is slow to compile.
    """

    def __init__(self, function: Callable[..., Any], options: dict[str, Any]) -> None:
        update_wrapper(self, function)
        self.py_func, self.targetoptions = function, options  # the names by which numba inlines

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self.dispatcher(*arguments, **keywords)

    @cached_property
    def dispatcher(self) -> Any:
        from onoma_kws.runtime.compilation import for_python

        return for_python(self.py_func, self.targetoptions)

    @cached_property
    def _numba_type_(self) -> Any:
        from onoma_kws.runtime.compilation import for_kernels

        self._callee = for_kernels(self.py_func, self.targetoptions)  # its type's hold is weak
        return self._callee._numba_type_
