"""A smooth ball within a box.

For any split a = b + (a − b), the largest a·x is at most the ball's support at b plus the box's at a − b. So
the search for the best split needs no proof.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np

from tellapart._base.arrays import EPS, Floats, Ints
from tellapart._conic.program import Program
from tellapart._regions.bowl import Bowl, best_multipliers
from tellapart._regions.box import BoxRegion
from tellapart._regions.linear import LinearForm
from tellapart._regions.region import Region

# A direction this many times steeper than the ball alone would take finds a corner of the box.
_STEEPEST = 1e10
_ENTRIES_AT_ONCE = 50_000


def split_support(ball: Region, box: BoxRegion, directions: Floats, part: Floats) -> Floats:
    """The ball's support at `part` plus the box's at the rest, rounded up. The box must be bounded."""
    sizes = np.abs(part).max(axis=1, keepdims=True)
    part = np.where((sizes > 1e-100) & (sizes < 1e100), part, 0.0)  # an ellipsoid squares it
    rest = directions - part
    if box.lower.min() >= 0:
        rest, slack = rest + 2 * EPS * np.abs(rest), np.zeros(1)
    else:
        slack = 2 * EPS * np.abs(rest) @ np.maximum(-box.lower, box.upper)
    terms = ball.support(part), box.support(rest) + slack
    return np.asarray(terms[0] + terms[1] + 2 * EPS * (np.abs(terms[0]) + np.abs(terms[1])))


class BoxedBall(Region):
    """The farthest member along a has the bowl's slopes at steepness·a + shift, cut to the box."""

    closed_form = searches = True

    def __init__(self, ball: Region, bowl: Bowl, box: BoxRegion) -> None:
        self._frame = box.narrowed_to(ball)
        super().__init__(self._frame.lower, self._frame.upper)
        self.ball, self._bowl, self.box = ball, bowl, box
        self._least, self._most = bowl.slopes(self.lower), bowl.slopes(self.upper)

    def _fitted(self, pulls: Floats, shifts: Floats) -> tuple[Floats, Floats]:
        """The slopes and the entries for each row of pulls. `shifts` are moved to give a sum of 1."""
        low, high = np.full(len(pulls), self._least.min()), np.full(len(pulls), self._most.max())
        slopes, x, rows = np.empty_like(pulls), np.empty_like(pulls), np.arange(len(pulls))
        for _ in range(100):
            shift = shifts[rows]
            free = pulls[rows] + shift[:, None]
            slopes[rows] = cut = np.minimum(np.maximum(free, self._least), self._most)
            x[rows] = entries = np.minimum(np.maximum(self._bowl.at_slopes(cut), self.lower), self.upper)
            excess = entries.sum(axis=1) - 1
            unsettled = np.abs(excess) > 1e-14
            if not (self._frame.sums_to_one and unsettled.any()):
                break
            low, high = np.where(excess > 0, low, shift), np.where(excess > 0, shift, high)
            step = shift - excess / ((self._bowl.give(entries) * (cut == free)).sum(axis=1) + 1e-300)
            # Slopes span many orders of magnitude, and both signs.
            middle = np.sinh((np.arcsinh(low) + np.arcsinh(high)) / 2)
            unsettled &= step != shift
            step = np.where((low < step) & (step < high), step, middle)
            unsettled &= (low < step) & (step < high)
            rows, low, high = rows[unsettled], low[unsettled], high[unsettled]
            shifts[rows] = step[unsettled]
        return slopes, x

    @cached_property
    def _lowest(self) -> Floats:
        """The member of the box that is deepest in the bowl."""
        return np.asarray(self._fitted(np.zeros((1, self.size)), np.zeros(1))[1][0])

    def _split(self, directions: Floats, tolerance: float) -> tuple[Floats, Floats]:
        """The ball's part of each direction, and about the farthest member."""
        bowl, depth = self._bowl, float(self._bowl.height(self._lowest))
        room = max(bowl.budget - depth, 1e-9 * bowl.budget)
        pulls = directions - self._frame.level(directions)[:, None]
        reach = np.minimum(np.sqrt(2 * room * bowl.give(bowl.center)), self.upper - self.lower)
        scales = np.maximum(np.abs(pulls * reach).max(axis=1, keepdims=True), 1e-200)
        scales *= np.maximum(np.linalg.norm(pulls * reach / scales, axis=1, keepdims=True), 1.0) / (2 * room)
        pulls /= scales
        multipliers = np.full(len(pulls), 1 / _STEEPEST)
        slopes, x = self._fitted(pulls * _STEEPEST, np.zeros(len(pulls)))
        if len(held := np.flatnonzero(bowl.height(x) > bowl.budget)):
            pulls, shifts, shares = pulls[held], np.zeros(len(held)), np.full(len(held), np.inf)

            def used(tried: Floats) -> Floats:
                new = np.flatnonzero(tried != multipliers[held])
                rows, moved = held[new], shifts[new]
                slopes[rows], x[rows] = self._fitted(pulls[new] / tried[new, None], moved)
                multipliers[held], shifts[new] = tried, moved
                shares[new] = (bowl.height(x[rows]) - depth) / room
                return shares

            best_multipliers(used, np.ones(len(held)), tolerance)
        return slopes * (multipliers[:, None] * scales), x

    def support(self, directions: Floats) -> Floats:
        rows, bounds = max(1, _ENTRIES_AT_ONCE // self.size), np.empty(len(directions))
        for at in range(0, len(directions), rows):
            block = directions[at : at + rows]
            with np.errstate(all="ignore"):
                part = self._split(block, 1e-5)[0]
            bounds[at : at + rows] = np.fmin(
                split_support(self.ball, self._frame, block, part), self._frame.support(block)
            )
        return bounds

    def support_given(self, directions: Floats, prices: Floats) -> Floats:
        """The prices of the bowl and of the sum give the split with no search."""
        pulls, price = directions - prices[1:].sum(), max(prices[0], 1e-200)
        return split_support(
            self.ball, self._frame, directions, np.clip(pulls, price * self._least, price * self._most)
        )

    def fill(self, point: Floats) -> float:
        return self.ball.fill(point)

    def farthest(self, direction: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return self.inward(self._split(direction[None], 1e-9)[1][0])

    @cached_property
    def _inside(self) -> Floats | None:
        with np.errstate(all="ignore"):
            lowest = self._lowest
        off_sum = self._frame.sums_to_one and not abs(lowest.sum() - 1) < 1e-12
        if off_sum or not self._bowl.height(lowest) <= self._bowl.budget:
            return None
        return lowest + 0.1 * (self.inward(self._frame.member, lowest) - lowest)

    @cached_property
    def member(self) -> Floats:
        return super().member if self._inside is None else self._inside

    def linear_form(self) -> LinearForm | None:
        if self._inside is None:
            return None
        form = LinearForm.of_box(self.lower, self.upper, sums_to_one=self._frame.sums_to_one)
        return replace(form, start=self._inside).within(self._bowl)

    def constrain(self, program: Program, x: Ints, factor: int | None = None) -> None:
        self.box.constrain(program, x, factor)
        self.ball.constrain(program, x, factor)
