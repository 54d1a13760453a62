"""Balls as solvers see them: a sum of one smooth convex term per entry, within a budget.

Bowls only guide searches. Every bound comes from a region's `support`.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable

import numpy as np

from tellapart._base.arrays import Floats
from tellapart._schemes.counting import TINY

_LEAST_MULTIPLIER = 1e-40


class Bowl(ABC):
    """Σ φ(x) ≤ budget, where each φ is 0 and flat at the center. Methods work along the last axis."""

    def __init__(self, center: Floats, budget: float) -> None:
        self.center, self.budget = center, budget

    @abstractmethod
    def height(self, x: Floats) -> Floats:
        """Σ φ(x)."""

    @abstractmethod
    def slopes(self, x: Floats) -> Floats:
        """φ′(x)."""

    @abstractmethod
    def at_slopes(self, slopes: Floats) -> Floats:
        """The inverse of `slopes`."""

    @abstractmethod
    def give(self, x: Floats) -> Floats:
        """1/φ″(x)."""

    def suits(self, upper: Floats) -> bool:
        """Whether slopes stay within the range of floating point under these upper bounds."""
        return True


class QuadraticBowl(Bowl):
    def __init__(self, center: Floats, radius: float, variances: Floats) -> None:
        super().__init__(center, radius**2 / 2)
        self.variances = variances

    def height(self, x: Floats) -> Floats:
        return np.asarray((x - self.center) ** 2 @ (0.5 / self.variances))

    def slopes(self, x: Floats) -> Floats:
        return (x - self.center) / self.variances

    def at_slopes(self, slopes: Floats) -> Floats:
        return self.center + slopes * self.variances

    def give(self, x: Floats) -> Floats:
        return self.variances


class DivergenceBowl(Bowl):
    """`power` is 0 for D(x‖center), 1 for D(center‖x), and 2 for four times Hellinger's distance squared."""

    def __init__(self, center: Floats, budget: float, power: int) -> None:
        super().__init__(center + TINY, budget)
        self.power = power

    def height(self, x: Floats) -> Floats:
        if self.power == 2:
            return np.asarray(
                2 * (((x - self.center) / (np.sqrt(x) + np.sqrt(self.center))) ** 2).sum(axis=-1)
            )
        first, second = (self.center, x + TINY) if self.power else (x + TINY, self.center)
        gaps = first - second
        logs = np.copysign(np.log1p(np.abs(gaps) / np.minimum(first, second)), gaps)
        return np.asarray((first * logs - gaps).sum(axis=-1))

    def slopes(self, x: Floats) -> Floats:
        ratios = (x + TINY) / self.center
        return self.power * (1 - ratios ** (-1 / self.power)) if self.power else np.log(ratios)

    def at_slopes(self, slopes: Floats) -> Floats:
        if not self.power:
            return self.center * np.exp(slopes)
        return np.asarray(self.center / np.maximum(1 - slopes / self.power, TINY) ** self.power)

    def give(self, x: Floats) -> Floats:
        return x * (x / self.center) ** (1 / self.power) if self.power else x

    def suits(self, upper: Floats) -> bool:
        return bool(self.slopes(np.maximum(upper, 0.0)).min() > -1e5)


def best_multipliers(used: Callable[[Floats], Floats], guess: Floats, tolerance: float) -> Floats:
    """Where `used`, the share of a budget that each multiplier's member takes, falls through 1.

    It takes secant steps on the logarithms, inside a bracket.
    """
    low, high = np.full_like(guess, math.log(_LEAST_MULTIPLIER)), np.full_like(guess, 60.0)
    at = np.clip(np.log(guess), low, high)
    slope, before = np.full_like(at, -2.0), None
    for _ in range(60):
        miss = np.log(np.maximum(used(np.exp(at)), 1e-300))
        low, high = np.where(miss > 0, at, low), np.where(miss > 0, high, at)
        settled = (np.abs(miss) < tolerance) | (high - low < 1e-9) | (np.exp(high) < 1e3 * _LEAST_MULTIPLIER)
        if settled.all():
            break
        if before is not None:
            slope = np.minimum((miss - before[1]) / np.where(at == before[0], 1.0, at - before[0]), -1e-9)
        before = at, miss
        step = at - miss / slope
        at = np.where(settled, at, np.where((step > low) & (step < high), step, (low + high) / 2))
    return np.asarray(np.exp(at))
