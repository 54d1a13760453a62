"""Trigonometric polynomials that lie above exp(−λx)·[x ≥ 0] at every integer x.

Multiplied by exp(λx), each lies above the indicator of a tail, so its mean is a bound that needs the law only
through a few values of its characteristic function.
"""

import math

import numpy as np

from tellapart._base.arrays import Array, Floats

_MOST_FREQUENCIES = 800


def geometric_gains(tilt: float, angles: Floats | float) -> Array:
    """Σ_k exp(−(tilt + i·angle)·k): the transform of the function itself, on the integers."""
    return np.asarray(-1 / np.expm1(-tilt - 1j * angles))


def band_limited_gains(tilt: float, angles: Floats, band: float) -> Array:
    """The transform of its least majorant with no frequency beyond `band` (Graham and Vaaler, 1981)."""
    step, share = 2 * math.pi / band, np.minimum(angles / band, 1.0)
    samples = geometric_gains(tilt * step, 2 * math.pi * share)
    slopes = tilt * step * (geometric_gains(tilt * step, 0.0) - samples) / (2j * math.pi)
    return np.asarray(step * ((1 - share) * samples + slopes) * (share < 1))


def kernels(tilt: float, least_period: float) -> tuple[Floats, Floats]:
    """Frequencies from 0 up, and the moduli of several kernels' coefficients there, the widest first.

    Sampling a transform repeats the function with a period, and the copies only add to it.
    """
    half = math.ceil(least_period / 2)
    angles = np.arange(min(half, _MOST_FREQUENCIES) + 1, dtype=np.float64) * (math.pi / half)
    rows = [band_limited_gains(tilt, angles, angles[-1] / 2**halvings) for halvings in range(6)]
    if half <= _MOST_FREQUENCIES:
        rows[0] = geometric_gains(tilt, angles)
    gains = np.abs(rows) / half
    gains[:, [0, -1]] /= 2
    return angles, gains
