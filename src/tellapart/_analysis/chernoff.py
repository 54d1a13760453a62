"""The Chernoff information: the error exponent of two known distributions."""

import math
from typing import Any

import numpy as np

from tellapart._analysis.sources import as_table
from tellapart._base.arrays import Floats

_TINY = 1e-300  # a smaller probability counts as this, so that no ratio overflows


def chernoff_information(p: Any, q: Any) -> float:
    """max over λ in [0, 1] of −ln Σ p^λ q^(1−λ), exact up to round-off.

    It is infinite when no symbol is possible under both.
    """
    return chernoff(as_table([p, q], ["The distribution p", "The distribution q"]))[0]


def chernoff(pair: Floats) -> tuple[float, float]:
    """The information between two rows, and the λ that gives it."""
    only_p = only_q = 0.0
    if pair.min() < _TINY:
        shared = pair.all(axis=0)
        if not shared.any():
            return math.inf, 0.5
        only_p, only_q = pair[:, ~shared].sum(axis=1)
        pair = pair[:, shared].clip(_TINY)
    q, ratio = pair[1], pair[0] / pair[1]
    value, power = _maximise(q, np.log(ratio, out=ratio))
    if value < 1e-4:
        # A tiny distance drowns in the round-off of Σp − Σq. So take that out of the slope, and find
        # 1 − affinity as a sum of terms that are each positive.
        power = _maximise(q, ratio, float(q @ np.expm1(ratio) + (only_p - only_q)))[1]
        shortfall = q @ (power * np.expm1(ratio) - np.expm1(power * ratio))
        value = -math.log1p(-(shortfall + power * only_p + (1 - power) * only_q))
    return max(0.0, value), power


def _maximise(q: Floats, ratio: Floats, drift: float = 0.0) -> tuple[float, float]:
    """The most of −ln Σ q·exp(λ·ratio), and its λ: Newton's method, kept inside a bracket."""
    low, high, power = 0.0, 1.0, 0.5
    tilted = np.empty_like(ratio)
    for _ in range(100):
        np.exp(np.multiply(ratio, power, out=tilted), out=tilted)
        total = float(tilted.dot(q))
        tilted *= q
        slope = (float(tilted.dot(ratio)) - drift) / total
        tilted *= ratio
        curvature = float(tilted.dot(ratio)) / total - slope * slope
        low, high = (low, power) if slope > 0 else (power, high)
        step = slope / curvature if curvature > 0 else math.inf
        inside = low <= power - step <= high
        if inside and abs(step) * max(1.0, curvature) < 1e-4:  # the parabola is then right to twelve figures
            return slope * step / 2 - math.log(total), power - step
        if high - low < 1e-15:
            break
        power = power - step if inside else (low + high) / 2
    return -math.log(total), power
