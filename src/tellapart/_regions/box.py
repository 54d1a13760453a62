"""Bounds on each entry, with or without a sum of 1."""

from functools import cached_property

import numpy as np

from tellapart._base.arrays import EPS, Floats, Ints, times
from tellapart._conic.program import Program, each, fixed, sums
from tellapart._regions.linear import LinearForm
from tellapart._regions.region import EmptyRegion, Region, pooled_bounds
from tellapart._schemes.counting import TINY


def box_support(directions: Floats, lower: Floats, upper: Floats) -> Floats:
    terms = times(directions, np.where(directions > 0, upper, lower))
    return np.asarray(terms.sum(axis=1) + (len(lower) + 2) * EPS * np.abs(terms).sum(axis=1))


def level_holding(directions: Floats, masses: Floats, total: float) -> Floats:
    """For each row, the entry at which the masses, taken from the smallest entry up, reach `total`."""
    order = directions.argsort(axis=1)
    below = (masses[order].cumsum(axis=1)[:, :-1] < total).sum(axis=1)
    rows = np.arange(len(directions))
    return np.asarray(directions[rows, order[rows, below]])


def scaled_to_total(shape: Floats, lower: Floats | float, upper: Floats | float, total: float) -> Floats:
    """clip(c·shape, lower, upper) for the c that gives this total. `shape` is positive, and sums to 1."""
    low, high, scale = 0.0, np.inf, total
    for _ in range(200):
        free = scale * shape
        result = np.minimum(np.maximum(free, lower), upper)
        excess = float(np.add.reduce(result)) - total
        if abs(excess) <= 8 * EPS:
            break
        low, high = (low, scale) if excess > 0 else (scale, high)
        slope = float(shape.dot(result == free))
        step = scale - excess / slope if slope else -1.0
        if not low < step < high:
            # Probabilities span many orders of magnitude, so the bracket is split in logarithms.
            step = max(2 * low, low**2) if high == np.inf else (low * high) ** 0.5 or min(high / 2, high**2)
        if not low < step < min(high, 1 / TINY**2):
            break
        scale = step
    return result


class BoxRegion(Region):
    """lower ≤ x ≤ upper. A point is a box with no width."""

    closed_form = responds = True
    sums_to_one = False

    def __init__(self, lower: Floats, upper: Floats) -> None:
        if not (lower <= upper).all():
            # x = 0.1 and 3x = 0.3 differ by round-off, and do not make a set empty.
            if not np.isclose(lower, upper, rtol=1e-14, atol=0.0)[lower > upper].all():
                raise EmptyRegion("a lower bound is above the upper bound, or a bound is out of range")
            lower, upper = np.minimum(lower, upper), np.maximum(lower, upper)
        if not self.sums_to_one and (lower.max() == np.inf or upper.min() == -np.inf):
            raise EmptyRegion("a bound is infinite on the wrong side")
        super().__init__(lower, upper)

    def support(self, directions: Floats) -> Floats:
        return box_support(directions, self.lower, self.upper)

    def narrowed_to(self, region: Region) -> "BoxRegion":
        """The same kind of box, within a region's bounds too."""
        return type(self)(np.maximum(self.lower, region.lower), np.minimum(self.upper, region.upper))

    def level(self, directions: Floats) -> Floats:
        """For each row, the value above which the farthest member is at its upper bound."""
        return np.zeros(len(directions))

    def farthest(self, direction: Floats) -> Floats:
        return super().farthest(direction) if self.vertices is None else self.lower

    def best_response(self, rival: Floats) -> Floats:
        return np.minimum(np.maximum(rival, self.lower), self.upper)

    @cached_property
    def member(self) -> Floats:
        low = np.where(np.isfinite(self.lower), self.lower, np.minimum(self.upper, 0.0))
        return np.where(np.isfinite(self.upper), (low + self.upper) / 2, low)

    def contains(self, point: Floats, tolerance: float = 1e-8) -> bool:
        return bool((np.abs(self.best_response(point) - point) <= tolerance * np.abs(point).max()).all())

    @cached_property
    def vertices(self) -> Floats | None:
        return self.lower[None] if (self.lower == self.upper).all() else None

    def linear_form(self) -> LinearForm:
        if self.vertices is not None:
            return LinearForm.of_point(self.lower)
        return LinearForm.of_box(self.lower, self.upper, sums_to_one=self.sums_to_one)

    def constrain(self, program: Program, x: Ints, factor: int | None = None) -> None:
        pinned = self.lower == self.upper
        below = ~pinned & np.isfinite(self.lower)
        above = ~pinned & (self.upper < (1.0 if self.sums_to_one else np.inf))
        program.require(
            "nonnegative",
            each(x[below]) - fixed(self.lower[below], factor),
            fixed(self.upper[above], factor) - each(x[above]),
        )
        if pinned.any():
            program.require("zero", each(x[pinned]) - fixed(self.lower[pinned], factor))
        if self.sums_to_one and not pinned.all():
            program.require("zero", sums(x) - fixed(1.0, factor))

    def pooled(self, labels: Ints, count: int) -> "BoxRegion":
        return type(self)(*pooled_bounds(self, labels, count))


class SimplexBox(BoxRegion):
    """Probabilities within bounds."""

    sums_to_one = True

    def __init__(self, lower: Floats, upper: Floats) -> None:
        upper = np.minimum(upper, 1.0)
        least, most = float(np.add.reduce(lower)), float(np.add.reduce(upper))
        if least > 1 + 1e-12 or most < 1 - 1e-12:
            raise EmptyRegion(
                f"its lower bounds add up to {least:.7g}, above 1"
                if least > 1
                else f"its upper bounds add up to {most:.7g}, below 1"
            )
        super().__init__(lower, upper)
        if least >= 1 or most <= 1:  # round-off aside, one point is left
            self.lower = self.upper = self.lower if least >= 1 else self.upper
        self._widths = self.upper - self.lower
        self._spare = max(0.0, 1.0 - least) if most > 1 else 0.0
        self._spare_error = (2 + self.size.bit_length()) * EPS * least

    def level(self, directions: Floats) -> Floats:
        return -level_holding(-directions, self._widths, self._spare)

    def support(self, directions: Floats) -> Floats:
        value = directions @ self.lower
        terms = np.abs(directions) @ self.lower
        if self._spare:
            # The spare mass fills the highest entries first. Any level gives a bound, and this one the least.
            level = self.level(directions)
            above = np.maximum(directions - level[:, None], 0.0) @ self._widths
            value += above + level * self._spare + np.abs(level) * self._spare_error
            terms += above + np.abs(level) * self._spare
        return np.asarray(value + (self.size + 4) * EPS * terms)

    def best_response(self, rival: Floats) -> Floats:
        return scaled_to_total(rival + TINY, self.lower, self.upper, 1.0) if self._spare else self.lower

    @cached_property
    def member(self) -> Floats:
        return self.lower + self._widths * (self._spare / self._widths.sum()) if self._spare else self.lower
