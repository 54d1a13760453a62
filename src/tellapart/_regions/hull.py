"""Mixtures of listed points."""

from functools import cached_property

import numpy as np

from tellapart._base.arrays import EPS, Floats, Ints
from tellapart._conic.program import Program, each, fixed, product, sums
from tellapart._regions.linear import LinearForm
from tellapart._regions.region import Region


class HullRegion(Region):
    closed_form = True

    def __init__(self, points: Floats) -> None:
        super().__init__(points.min(axis=0), points.max(axis=0))
        self.points = points

    def support(self, directions: Floats) -> Floats:
        slack = (self.size + 64) * EPS * np.abs(directions) @ np.abs(self.points).T
        return np.asarray((directions @ self.points.T + slack).max(axis=1))

    def farthest(self, direction: Floats) -> Floats:
        return np.asarray(self.points[(self.points @ direction).argmax()])

    @cached_property
    def member(self) -> Floats:
        return np.asarray(self.points.mean(axis=0))

    @cached_property
    def vertices(self) -> Floats:
        return self.points

    def linear_form(self) -> LinearForm:
        count = len(self.points)
        shares = LinearForm.of_box(np.zeros(count), np.ones(count), sums_to_one=True)
        return shares.mapped(self.points.T, np.zeros(self.size))

    def constrain(self, program: Program, x: Ints, factor: int | None = None) -> None:
        shares = program.variables(len(self.points), 0.0, 1.0 if factor is None else np.inf)
        program.require("nonnegative", each(shares))
        program.require("zero", sums(shares) - fixed(1.0, factor), product(self.points.T, shares) - each(x))
