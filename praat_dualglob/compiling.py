"""Loops that numba compiles. It is imported when the first of them is called, so light commands do without.

A kernel cannot allocate, and is given its scratch space: numba's runtime would take longer to compile and load than
the kernels do. It checks no bounds. numba renews a cached kernel only when the kernel's own file changes, so delete
`__pycache__` after editing a subroutine that another file uses.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from threading import Lock
from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Integers = NDArray[np.int64]
Flags = NDArray[np.bool_]

_unregistered: list[Callable[..., Any]] = []
_registering = Lock()


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """An entry point that releases the GIL, cached beside the package or else in the user's cache folder."""

    @wraps(function)
    def call(*arguments: Any) -> Any:
        return _compiled(function)(*arguments)

    return call


def subroutine(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function that kernels may call."""
    _unregistered.append(function)
    return function


@cache
def _compiled(function: Callable[..., Any]) -> Any:
    from numba import njit
    from numba.core.caching import FunctionCache
    from numba.extending import register_jitable

    class QuickCache(FunctionCache):
        """numba's own readies the whole compiler, and imports scipy, before it loads anything: a third of a second."""

        def load_overload(self, signature: Any, context: Any) -> Any:
            with self._guard_against_spurious_io_errors():
                return self._load_overload(signature, context)

    with _registering:
        while _unregistered:
            register_jitable(error_model="numpy", forceinline=True, _nrt=False)(_unregistered.pop())
    compiled = njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, _nrt=False)(function)
    with suppress(RuntimeError):  # Neither folder can be written.
        compiled._cache = QuickCache(function)
    return compiled
