"""The normal tail, without the cost of importing SciPy."""

import math
from collections.abc import Iterable

import numpy as np

from tellapart._base.arrays import Array, Floats

_erfc = np.frompyfunc(math.erfc, 1, 1)


def log_normal_tail(z: Array | float) -> Floats:
    """ln Pr(N(0, 1) ≥ z), never too low."""
    z = np.asarray(z, dtype=np.float64)
    near = np.log(0.5 * np.asarray(_erfc(np.minimum(z, 35.0) / math.sqrt(2)), dtype=np.float64))
    far = np.clip(z, 35.0, 1e150)
    # Mills' series, cut after a positive term, is an upper bound.
    series = np.log1p(-(far**-2) + 3 * far**-4) - far**2 / 2 - np.log(far * math.sqrt(2 * math.pi))
    return np.minimum(np.where(z < 35, near, series) * (1 - 1e-14) + 1e-15, 0.0)


def normal_need(risks: Iterable[float]) -> float:
    """n times the Bhattacharyya distance at which two normal laws are told apart with these two risks."""
    return max(sum(map(normal_quantile, risks)), 0.0) ** 2 / 8


def normal_quantile(tail: float) -> float:
    """The z that a standard normal exceeds with this probability."""
    if tail > 0.5:
        return -normal_quantile(1 - tail)
    # Newton's method on the tail's logarithm, from above. The standard library's takes long to import.
    z = math.sqrt(-2 * math.log(tail))
    for _ in range(8):
        beyond = max(math.erfc(z / math.sqrt(2)) / 2, 5e-324)
        z += math.log(beyond / tail) * math.exp(math.log(beyond) + z * z / 2) * math.sqrt(2 * math.pi)
    return z
