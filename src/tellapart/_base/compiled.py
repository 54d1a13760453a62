"""The decorator of compiled kernels. Importing this loads Numba, so only kernel modules do.

Numba's cache does not notice an edit to a callee in another file. So keep a kernel beside those it calls, and
after editing an intrinsic, touch the files that use it.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from tellapart._base.arrays import Array

Function = TypeVar("Function", bound=Callable[..., Any])


def plain_array(array: Array, kind: type) -> Array:
    """Contiguous, writable and of this type, so that one compiled version of a kernel serves all callers."""
    return np.require(array, kind, ["C", "W"])


class _KernelCache(FunctionCache):  # type: ignore[misc]
    """Numba's cache, which only ever costs time: a damaged entry or a full disk means compiling again."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba's own method first loads its whole compiler, for 0.2 s. Kernels need only its allocator.
        rtsys.initialize(context)
        try:
            return self._load_overload(signature, context)
        except Exception:
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)


def kernel(function: Function) -> Function:
    """Compile on first call, without the GIL, and cache on disk where a folder can be written."""
    compiled: Any = numba.njit(function, nogil=True, error_model="numpy")
    with suppress(RuntimeError):
        compiled._cache = _KernelCache(function)
    return cast(Function, compiled)
