"""An ellipsoid."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from tellapart._base.arrays import EPS, Floats, Ints
from tellapart._conic.program import Program, each, fixed, product
from tellapart._regions.bowl import Bowl, QuadraticBowl
from tellapart._regions.linear import LinearForm
from tellapart._regions.region import Region
from tellapart._schemes.spread import Spread


class EllipsoidRegion(Region):
    closed_form = smooth = True

    def __init__(self, center: Floats, radius: float, shape: Spread) -> None:
        reach = radius * np.sqrt(shape.variances) * (1 + 4 * EPS) + 2 * EPS * np.abs(center)
        super().__init__(center - reach, center + reach)
        self.center, self.radius, self.shape = center, radius, shape

    def support(self, directions: Floats) -> Floats:
        reach = self.radius * np.sqrt(self.shape.quadratic(directions))
        slack = (self.size + 4) * EPS * (np.abs(directions) @ np.abs(self.center) + reach)
        return np.asarray(directions @ self.center + reach + slack)

    def farthest(self, direction: Floats) -> Floats:
        length = math.sqrt(self.shape.quadratic(direction)) or 1.0
        return self.center + self.shape.times(direction) * (self.radius / length)

    def turned_to_sum_one(self, direction: Floats) -> Floats:
        """The direction plus the constant at which `farthest` has a sum of 1, if any member has."""
        ones, missing = np.ones(self.size), 1 - self.center.sum()
        pull = self.shape.times(ones)
        level = direction - direction @ pull / pull.sum()
        room = max(self.radius * self.radius - missing**2 / pull.sum(), 1e-200)
        return np.asarray(level + missing / pull.sum() * math.sqrt(self.shape.quadratic(level) / room))

    @cached_property
    def member(self) -> Floats:
        return self.center

    def fill(self, point: Floats) -> float:
        return float(np.linalg.norm(self.shape.whiten(point - self.center))) / self.radius

    @cached_property
    def bowl(self) -> Bowl | None:
        if not self.shape.is_diagonal or not 1e-100 < self.radius < 1e100:
            return None
        return QuadraticBowl(self.center, self.radius, self.shape.variances)

    def linear_form(self) -> LinearForm:
        if self.bowl:
            form = LinearForm.of_box(self.lower, self.upper, sums_to_one=False)
            return replace(form, start=self.center).within(self.bowl)
        ones = np.ones(self.size)
        unit = LinearForm.of_box(-ones, ones, sums_to_one=False).within(QuadraticBowl(0 * ones, 1.0, ones))
        return unit.mapped(self.shape.colour(np.eye(self.size)).T * self.radius, self.center)

    def constrain(self, program: Program, x: Ints, factor: int | None = None) -> None:
        ball = program.variables(self.size, *((-1.0, 1.0) if factor is None else ()))
        root = self.shape.root * self.radius
        offsets = each(ball, root) if self.shape.is_diagonal else product(root, ball)
        program.require("zero", offsets + fixed(self.center, factor) - each(x))
        program.require("second-order", fixed(1.0, factor), each(ball))
