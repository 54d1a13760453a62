"""Regions made from other regions."""

from functools import cached_property
from typing import Any

import numpy as np

from tellapart._base.arrays import EPS, ROUND_OFF, Floats, Ints, times
from tellapart._conic.cones import Cones
from tellapart._conic.program import Program, each, fixed, product, sums
from tellapart._regions.box import BoxRegion, box_support
from tellapart._regions.linear import LinearForm
from tellapart._regions.region import Region


def _widened(lower: Floats, upper: Floats) -> tuple[Floats, Floats]:
    return lower - 2 * EPS * np.abs(lower), upper + 2 * EPS * np.abs(upper)


class ImageRegion(Region):
    """matrix·z + offset, for z in a region."""

    def __init__(self, matrix: Floats, inner: Region, offset: Floats) -> None:
        self.matrix, self.inner, self.offset, self.closed_form = matrix, inner, offset, inner.closed_form
        self._magnitudes = np.abs(matrix)
        ends = np.array([inner.lower, inner.upper])
        finite = np.where(np.isinf(ends), 0.0, ends)
        self._unbounded = np.isinf(ends).any(axis=0)
        self._reach = self._magnitudes @ np.abs(finite).max(axis=0) + np.abs(offset)
        if self._unbounded.any() or (inner.lower >= 0).all():  # entry by entry, a zero stays a zero
            lower, upper = (sign * box_support(sign * matrix, *ends) + offset for sign in (-1.0, 1.0))
        else:
            middle = matrix @ finite.mean(axis=0) + offset
            half = self._magnitudes @ (finite[1] - finite[0]) / 2 + (inner.size + 4) * EPS * self._reach
            lower, upper = middle - half, middle + half
        super().__init__(*_widened(lower, upper))

    def support(self, directions: Floats) -> Floats:
        pulled = directions @ self.matrix
        if self._unbounded.any():
            pulled[
                self._unbounded & (np.abs(pulled) <= ROUND_OFF * np.abs(directions) @ self._magnitudes)
            ] = 0
        slack = (self.size + 4) * EPS * np.abs(directions) @ self._reach
        return np.asarray(self.inner.support(pulled) + directions @ self.offset + slack)

    @cached_property
    def member(self) -> Floats:
        return self.matrix @ self.inner.member + self.offset

    @cached_property
    def vertices(self) -> Floats | None:
        return None if self.inner.vertices is None else self.inner.vertices @ self.matrix.T + self.offset

    def linear_form(self) -> LinearForm | None:
        form = self.inner.linear_form()
        return form and form.mapped(self.matrix, self.offset)

    def constrain(self, program: Program, x: Ints, factor: int | None = None) -> None:
        z = self.inner.declare(program, factor)
        program.require("zero", product(self.matrix, z) + fixed(self.offset, factor) - each(x))


class ScaledRegion(Region):
    """A member times a factor from `low` to `high`, where 0 ≤ low ≤ high ≤ ∞."""

    def __init__(self, inner: Region, low: float, high: float) -> None:
        self.inner, self.low, self.high, self.closed_form = inner, low, high, inner.closed_form
        super().__init__(*_widened(-self._stretch(-inner.lower), self._stretch(inner.upper)))

    def _stretch(self, supports: Floats) -> Floats:
        return times(supports, np.where(supports > 0, self.high, self.low))

    def support(self, directions: Floats) -> Floats:
        supports = self._stretch(self.inner.support(directions))
        return supports + 2 * EPS * np.abs(supports)

    @cached_property
    def member(self) -> Floats:
        return self.inner.member * min((self.low + self.high) / 2, 2 * self.low + 1)

    def linear_form(self) -> LinearForm | None:
        if self.inner.vertices is None or len(self.inner.vertices) > 1:
            return None
        factors = LinearForm.of_box(np.array([self.low]), np.array([self.high]), sums_to_one=False)
        return factors.mapped(self.inner.vertices.T, np.zeros(self.size))

    def constrain(self, program: Program, x: Ints, factor: int | None = None) -> None:
        own = BoxRegion(np.array([self.low]), np.array([self.high])).declare(program, factor)
        self.inner.constrain(program, x, int(own[0]))

    def pooled(self, labels: Ints, count: int) -> Region:
        return ScaledRegion(self.inner.pooled(labels, count), self.low, self.high)


class SumRegion(Region):
    """A member of each of two regions, added."""

    def __init__(self, first: Region, second: Region) -> None:
        super().__init__(*_widened(first.lower + second.lower, first.upper + second.upper))
        self.first, self.second = first, second
        self.closed_form = first.closed_form and second.closed_form

    def support(self, directions: Floats) -> Floats:
        supports = self.first.support(directions) + self.second.support(directions)
        return supports + 2 * EPS * np.abs(supports)

    @cached_property
    def member(self) -> Floats:
        return self.first.member + self.second.member

    def linear_form(self) -> LinearForm | None:
        first, second = self.first.linear_form(), self.second.linear_form()
        return first and second and first.plus(second)

    def constrain(self, program: Program, x: Ints, factor: int | None = None) -> None:
        first, second = self.first.declare(program, factor), self.second.declare(program, factor)
        program.require("zero", each(first) + each(second) - each(x))

    def pooled(self, labels: Ints, count: int) -> Region:
        return SumRegion(self.first.pooled(labels, count), self.second.pooled(labels, count))


class BetweenRegion(Region):
    """Mixtures of a member of each of two regions."""

    def __init__(self, first: Region, second: Region) -> None:
        super().__init__(np.minimum(first.lower, second.lower), np.maximum(first.upper, second.upper))
        self.first, self.second = first, second
        self.closed_form = first.closed_form and second.closed_form

    def support(self, directions: Floats) -> Floats:
        return np.maximum(self.first.support(directions), self.second.support(directions))

    def constrain(self, program: Program, x: Ints, factor: int | None = None) -> None:
        shares = program.variables(2, 0.0, 1.0 if factor is None else np.inf)
        first, second = (
            self.first.declare(program, int(shares[0])),
            self.second.declare(program, int(shares[1])),
        )
        program.require("nonnegative", each(shares))
        program.require("zero", sums(shares) - fixed(1.0, factor), each(first) + each(second) - each(x))


class BandedRegion(Region):
    """Probabilities or rates of which only the sums over bands are constrained."""

    def __init__(self, totals: Region, labels: Ints) -> None:
        alone = np.bincount(labels)[labels] == 1
        super().__init__(np.where(alone, totals.lower[labels], 0.0), totals.upper[labels])
        self.totals, self.labels, self.closed_form = totals, labels, totals.closed_form
        self._order = labels.argsort(kind="stable")
        self._starts = np.searchsorted(labels[self._order], np.arange(totals.size))

    def support(self, directions: Floats) -> Floats:
        return self.totals.support(np.maximum.reduceat(directions[:, self._order], self._starts, axis=1))

    @cached_property
    def member(self) -> Floats:
        return np.asarray((self.totals.member / np.bincount(self.labels))[self.labels])

    def constrain(self, program: Program, x: Ints, factor: int | None = None) -> None:
        totals = self.totals.declare(program, factor)
        program.require("nonnegative", each(x))
        program.require("zero", sums(x, self.labels, len(totals)) - each(totals))

    def pooled(self, labels: Ints, count: int) -> Region:
        merged = labels[self._order[self._starts]]
        if not np.array_equal(merged[self.labels], labels):
            return super().pooled(labels, count)
        same = count == self.totals.size and np.array_equal(merged, np.arange(count))
        return self.totals if same else self.totals.pooled(merged, count)


class ConicRegion(Region):
    """The x for which some y puts matrix·(x, y) + constants in a product of cones."""

    def __init__(self, size: int, matrix: Any, constants: Floats, cones: list[Cones]) -> None:
        super().__init__(np.full(size, -np.inf), np.full(size, np.inf))
        self.matrix, self.constants, self.cones = matrix, constants, cones

    def constrain(self, program: Program, x: Ints, factor: int | None = None) -> None:
        variables = np.r_[x, program.variables(self.matrix.shape[1] - self.size)]
        program.require_all(self.cones, product(self.matrix, variables) + fixed(self.constants, factor))
