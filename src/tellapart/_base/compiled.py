"""The decorator of compiled kernels. Importing this loads Numba, so only kernel modules do.

Numba's cache does not notice an edit to a callee in another file: keep a kernel beside those it calls.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np

from tellapart._base.arrays import Array

Function = TypeVar("Function", bound=Callable[..., Any])


def plain_array(array: Array, kind: type) -> Array:
    """Contiguous, writable and of this type, so that one compiled version of a kernel serves all callers."""
    return np.require(array, kind, ["C", "W"])


def kernel(function: Function) -> Function:
    """Compile on first call, without the GIL, and cache on disk where a folder can be written."""
    try:
        return cast(Function, numba.njit(function, nogil=True, cache=True, error_model="numpy"))
    except RuntimeError:
        return cast(Function, numba.njit(function, nogil=True, error_model="numpy"))
