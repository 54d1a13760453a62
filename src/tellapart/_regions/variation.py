"""A ball in total variation, alone or within a box."""

from functools import cached_property

import numpy as np

from tellapart._base.arrays import EPS, Floats, Ints, sums_by
from tellapart._conic.program import Program, each, fixed, sums
from tellapart._regions.box import BoxRegion, level_holding, scaled_to_total
from tellapart._regions.linear import LinearForm
from tellapart._regions.region import EmptyRegion, Region
from tellapart._schemes.counting import TINY


class VariationRegion(Region):
    """The distributions that gain at most `radius` over `center`, and so lose at most `loss`, within a `box`.

    The center is in the box. Without a box it sums to 1, and the loss is the radius.
    """

    closed_form = responds = True

    def __init__(self, center: Floats, radius: float, box: BoxRegion | None = None) -> None:
        self.center, self.radius, self.box = center, radius, box
        self._total = 1.0 if box is None else float(center.sum())
        self.loss = radius if box is None else radius + (self._total - 1) + len(center) * EPS
        if min(radius, self.loss) < 0:
            raise EmptyRegion("its box is further from the ball's center than the radius")
        lower = np.maximum((center - self.loss) * (1 - EPS), 0.0 if box is None else box.lower)
        super().__init__(lower, np.minimum((center + radius) * (1 + EPS), 1.0 if box is None else box.upper))

    def within(self, box: BoxRegion) -> "VariationRegion":
        """What the box forces on the center is spent first."""
        box = box.narrowed_to(self)
        center = np.clip(self.center, box.lower, box.upper)
        forced = float(np.maximum(center - self.center, 0.0).sum())
        return VariationRegion(center, self.radius - forced + self.size * EPS, box)

    def support(self, directions: Floats) -> Floats:
        """Mass moves from below a low level to above a high one. Any two levels in order give a bound."""
        if self.box is None:
            low = level_holding(directions, self.center, self.radius)
            raised = np.maximum(directions, low[:, None])
            moved = self.radius * (directions.max(axis=1) - low)
            return np.asarray(
                raised @ self.center + moved + (self.size + 4) * EPS * (np.abs(raised) @ self.center + moved)
            )
        above, below = self.upper - self.center, self.center - self.lower
        low = level_holding(directions, below, self.loss)
        high = np.maximum(-level_holding(-directions, above, self.radius), low)
        moved = (
            np.maximum(directions - high[:, None], 0.0) @ above
            + np.maximum(low[:, None] - directions, 0.0) @ below
        )
        value = directions @ self.center + moved + (high - low) * self.radius + low * (1 - self._total)
        slack = (
            (self.size + 8) * EPS * (np.abs(directions) @ self.center + moved + np.abs(high) + np.abs(low))
        )
        return np.minimum(value + slack, self.box.support(directions))

    def best_response(self, rival: Floats) -> Floats:
        nearest = rival if self.box is None else self.box.best_response(rival)
        if np.maximum(nearest - self.center, 0.0).sum() <= self.radius:
            return nearest
        shape = rival + TINY
        raised = scaled_to_total(shape, self.center, self.upper, self._total + self.radius)
        lowered = scaled_to_total(shape, self.lower, self.center, 1 - self.radius)
        return np.where(raised > self.center, raised, lowered)

    @cached_property
    def member(self) -> Floats:
        if self.box is not None:
            return self.best_response(self.box.member)
        return self.center + (1 / self.size - self.center) * (self.radius / 64)

    def fill(self, point: Floats) -> float:
        return float(np.maximum(point - self.center, 0.0).sum()) / max(self.radius, TINY)

    def linear_form(self) -> LinearForm:
        """The variables are what each entry gains, and then what it loses."""
        widths = np.maximum(np.r_[self.upper - self.center, self.center - self.lower], 0.0)
        rows = np.repeat([[1.0, 0.0], [1.0, -1.0]], self.size, axis=1)
        shares = np.r_[self.radius * (self.center + 1 / self.size) / 4, self.loss * self.center / 2]
        limits, start = np.array([self.radius, 1 - self._total]), np.minimum(widths / 2, shares)
        return LinearForm(0 * widths, widths, rows, limits, np.arange(2.0), start, self.center, (1.0, -1.0))

    def constrain(self, program: Program, x: Ints, factor: int | None = None) -> None:
        gained = program.variables(self.size, 0.0, self.radius if factor is None else np.inf)
        if self.box is None:
            program.require("zero", sums(x) - fixed(1.0, factor))
            program.require("nonnegative", each(x))
        else:
            self.box.constrain(program, x, factor)
        over = each(gained) - each(x) + fixed(self.center, factor)
        program.require("nonnegative", each(gained), over, fixed(self.radius, factor) - sums(gained))

    def pooled(self, labels: Ints, count: int) -> Region:
        center, radius = sums_by(labels, self.center, count), self.radius + self.size * EPS
        if self.box is None:
            return VariationRegion(center, radius)
        box = self.box.pooled(labels, count)
        return VariationRegion(center.clip(box.lower, box.upper), radius + self.size * EPS, box)
