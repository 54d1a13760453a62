"""The Chernoff information: the error exponent of two known distributions."""

import math
from typing import Any

import numpy as np

from tellapart._analysis.sources import as_table
from tellapart._base.arrays import Floats


def chernoff_information(p: Any, q: Any) -> float:
    """max over λ in [0, 1] of −ln Σ p^λ q^(1−λ), exact up to round-off.

    It is infinite when no symbol is possible under both.
    """
    first, second = as_table([p, q], ["The distribution p", "The distribution q"])
    return chernoff(first, second)[0]


def chernoff(p: Floats, q: Floats) -> tuple[float, float]:
    """The information, and the λ that gives it."""
    shared = (p > 0) & (q > 0)
    only_p = only_q = 0.0
    if not shared.all():
        if not shared.any():
            return math.inf, 0.5
        only_p, only_q, p, q = p[~shared].sum(), q[~shared].sum(), p[shared], q[shared]
    log_q = np.log(q)
    ratio = np.log(p) - log_q
    power = _best_power(log_q, ratio)
    exponents = log_q + power * ratio
    top = exponents.max()
    value = -top - math.log(np.exp(exponents - top).sum())
    if value < 1e-4 and np.abs(ratio).max() < 700:
        # 1 − affinity, as a sum of terms that are each positive, keeps the digits of a tiny distance.
        shortfall = q @ (power * np.expm1(ratio) - np.expm1(power * ratio))
        value = -math.log1p(-(shortfall + power * only_p + (1 - power) * only_q))
    return max(0.0, float(value)), power


def _best_power(log_q: Floats, ratio: Floats) -> float:
    """Newton's method on the slope of ln Σ q·exp(λ·ratio), kept inside a bracket."""
    low, high, power = 0.0, 1.0, 0.5
    square = ratio * ratio
    for _ in range(100):
        tilted = np.exp(log_q + power * ratio)
        total = float(tilted.sum())
        slope = float(tilted @ ratio) / total
        curvature = float(tilted @ square) / total - slope * slope
        low, high = (low, power) if slope > 0 else (power, high)
        step = slope / curvature if curvature > 0 else math.inf
        if abs(step) < 1e-7:
            return min(max(power - step, 0.0), 1.0)
        if high - low < 1e-15:
            break
        power = power - step if low < power - step < high else (low + high) / 2
    return power
