"""A ball in total variation."""

from functools import cached_property

import numpy as np

from tellapart._base.arrays import EPS, Floats, Ints, sums_by
from tellapart._conic.program import Program, each, fixed, sums
from tellapart._regions.box import level_holding, scaled_to_total
from tellapart._regions.region import Region
from tellapart._schemes.counting import TINY


class VariationRegion(Region):
    """What moving a mass of at most `radius` makes of `center`."""

    closed_form = responds = True

    def __init__(self, center: Floats, radius: float) -> None:
        lower = np.maximum((center - radius) * (1 - EPS), 0.0)
        super().__init__(lower, np.minimum((center + radius) * (1 + EPS), 1.0))
        self.center, self.radius = center, radius

    def support(self, directions: Floats) -> Floats:
        # Mass moves from the lowest entries to the highest. Any level gives a bound, and this one the least.
        level = level_holding(directions, self.center, self.radius)
        raised = np.maximum(directions, level[:, None])
        moved = self.radius * (directions.max(axis=1) - level)
        slack = (self.size + 4) * EPS * (np.abs(raised) @ self.center + moved)
        return np.asarray(raised @ self.center + moved + slack)

    def best_response(self, rival: Floats) -> Floats:
        if np.abs(rival - self.center).sum() <= 2 * self.radius:
            return rival
        shape = rival + TINY
        raised = scaled_to_total(shape, self.center, np.inf, 1 + self.radius)
        lowered = scaled_to_total(shape, 0.0, self.center, 1 - self.radius)
        return np.where(raised > self.center, raised, lowered)

    @cached_property
    def member(self) -> Floats:
        return self.center + (1 / self.size - self.center) * (self.radius / 64)

    def constrain(self, program: Program, x: Ints, factor: int | None = None) -> None:
        gained = program.variables(self.size, 0.0, self.radius if factor is None else np.inf)
        program.require("zero", sums(x) - fixed(1.0, factor))
        program.require(
            "nonnegative",
            each(x),
            each(gained),
            each(gained) - each(x) + fixed(self.center, factor),
            fixed(self.radius, factor) - sums(gained),
        )

    def pooled(self, labels: Ints, count: int) -> Region:
        return VariationRegion(sums_by(labels, self.center, count), self.radius + self.size * EPS)
