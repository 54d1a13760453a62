"""A box cut by linear constraints."""

from functools import cached_property
from typing import Any

import numpy as np

from tellapart._base.arrays import EPS, ROUND_OFF, Bools, Floats, Ints, ones_where
from tellapart._conic.program import Program, fixed, product
from tellapart._regions.box import BoxRegion
from tellapart._regions.hull import HullRegion
from tellapart._regions.linear import LinearForm
from tellapart._regions.priced import PricedRegion
from tellapart._regions.region import EmptyRegion, Region

_MOST_VERTICES = 3000
_MOST_DENSE_ENTRIES = 20_000_000


def _dense(rows: Any) -> Floats:
    return np.asarray(rows if isinstance(rows, np.ndarray) else rows.toarray())


def stacked(matrices: list[Any]) -> Any:
    """One below another. The result is sparse if any of them is."""
    if all(isinstance(matrix, np.ndarray) for matrix in matrices):
        return np.vstack(matrices)
    from scipy import sparse

    return sparse.vstack([sparse.csr_array(matrix) for matrix in matrices], format="csr")


def cut(box: BoxRegion, rows: Any, limits: Floats, is_equality: Bools) -> Region:
    """The members of a box with rows·x ≤ limits. A row on one entry only moves the box's bounds."""
    if box.sums_to_one and box.size == 2:  # the second probability is 1 less the first
        pair = _dense(rows)
        both = pair.all(axis=1)
        shift = np.where(both, pair[:, 1], 0.0)
        rows, limits = pair - shift[:, None], limits - shift
    entries = np.asarray((rows != 0).sum(axis=1)).ravel()
    if ((entries == 0) & np.where(is_equality, limits != 0, limits < 0)).any():
        raise EmptyRegion("one of its constraints can never hold")
    lower, upper = box.lower.copy(), box.upper.copy()
    if (single := entries == 1).any():
        at = np.asarray(abs(rows[single]).argmax(axis=1)).ravel()
        slopes = np.asarray(rows[single].sum(axis=1)).ravel()
        ends = limits[single] / slopes + 0.0
        caps, floors = is_equality[single] | (slopes > 0), is_equality[single] | (slopes < 0)
        np.minimum.at(upper, at[caps], ends[caps])
        np.maximum.at(lower, at[floors], ends[floors])
    # a + b ≤ 0 rules both out, as does c + d ≥ 1 for the other symbols. A solver would only approach that.
    if lower.min() >= 0 and (box.sums_to_one or not limits.all()):
        least, most = (_dense(ends).ravel() for ends in (rows.min(axis=1), rows.max(axis=1)))
        pinned = ((least == limits) | (is_equality & (most == limits))) & (box.sums_to_one | (limits == 0))
        for row in (pinned & (entries > 1)).nonzero()[0]:
            upper[_dense(rows[[row]])[0] != limits[row]] = 0.0
    if single.any() or (upper != box.upper).any():
        box = type(box)(lower, upper)
    kept = entries > 1
    return PolytopeRegion(box, rows[kept], limits[kept], is_equality[kept]) if kept.any() else box


class PolytopeRegion(PricedRegion):
    def __init__(self, box: BoxRegion, rows: Any, limits: Floats, is_equality: Bools) -> None:
        if not box.sums_to_one and box.lower.min() >= 0 and np.isinf(box.upper).any():
            # A cap on a sum of rates caps each of them, and a bounded box makes certificates simple.
            upper = box.upper
            for at in np.flatnonzero((np.asarray((rows < 0).sum(axis=1)).ravel() == 0) & (limits > 0))[:20]:
                row = _dense(rows[[at]])[0]
                upper = np.minimum(upper, np.divide(1.01 * limits[at], row, out=upper.copy(), where=row > 0))
            box = BoxRegion(box.lower, upper)
        super().__init__(box.lower, box.upper)
        self.box, self.rows, self.limits, self.is_equality = box, rows, limits, is_equality

    def constrain(self, program: Program, x: Ints, factor: int | None = None) -> None:
        self.box.constrain(program, x, factor)
        self.constrain_rows(program, x, factor)

    def constrain_rows(self, program: Program, x: Ints, factor: int | None) -> None:
        for equal in np.unique(self.is_equality):
            which = self.is_equality == equal
            slack = fixed(self.limits[which], factor) - product(self.rows[which], x)
            program.require("zero" if equal else "nonnegative", slack)

    def support(self, directions: Floats) -> Floats:
        if len(directions) > 2 and self.vertices is not None:
            return HullRegion(self.vertices).support(directions)
        return super().support(directions)

    def support_given(self, directions: Floats, prices: Floats) -> Floats:
        return self.priced_support(directions, prices, self.box)

    def priced_support(self, directions: Floats, prices: Floats, base: Region) -> Floats:
        """A bound over the members that lie in `base`. Any prices give one, and the multipliers the least."""
        prices, others = prices[: len(self.limits)], prices[len(self.limits) :]
        prices = np.where(self.is_equality, prices, np.maximum(prices, 0))
        left = directions - prices @ self.rows
        error = (len(prices) + 2) * EPS * (np.abs(directions) + np.abs(prices) @ abs(self.rows))
        slack = len(prices) * EPS * np.abs(prices) @ np.abs(self.limits)
        if base.lower.min() >= 0:
            return np.asarray(base.support_given(left + error, others) + prices @ self.limits + slack)
        unbounded = np.isinf(base.upper - base.lower)
        left[unbounded & (np.abs(left) <= ROUND_OFF * np.abs(directions))] = 0.0
        slack = slack + error @ np.nan_to_num([np.abs(base.lower), np.abs(base.upper)], posinf=0.0).max(
            axis=0
        )
        return np.asarray(base.support_given(left, others) + prices @ self.limits + slack)

    def linear_form(self) -> LinearForm | None:
        return self.cut_form(LinearForm.of_box(self.lower, self.upper, sums_to_one=self.box.sums_to_one))

    def cut_form(self, form: LinearForm) -> LinearForm | None:
        """A form with the rows added, unless they are too many to keep dense."""
        if len(self.limits) * len(form.lower) > _MOST_DENSE_ENTRIES or len(self.limits) > 2000:
            return None
        rows = _dense(self.rows)
        return form.with_rows(
            form.pulled_back(rows), self.limits - rows @ form.offset, ones_where(self.is_equality)
        )

    def relaxed(self, direction: Floats, labels: Ints) -> Floats | None:
        """The vertices of a set of distributions around the pooled region, as tight along a direction.

        It keeps one constraint: the sum of the rows, weighted by their multipliers.
        """
        multipliers = self._solver.maximise(direction[labels]).multipliers[-len(self.limits) :]
        prices = np.empty(len(multipliers))
        prices[self.is_equality.argsort(kind="stable")] = multipliers
        prices = np.where(self.is_equality, prices, np.maximum(prices, 0.0))
        slack = (
            (len(prices) + 4) * EPS * (np.abs(prices) @ abs(self.rows) + np.abs(prices) @ np.abs(self.limits))
        )
        row = np.full(len(direction), np.inf)
        np.minimum.at(row, labels, prices @ self.rows - prices @ self.limits - slack)
        return _cut_simplex(row[None], most=20_000)

    @cached_property
    def vertices(self) -> Floats | None:
        if not self.box.sums_to_one or self.size > 100 or len(self.limits) > 200:
            return None
        unit, equal = np.eye(self.size), self.is_equality
        floors, caps, own = self.lower > 0, self.upper < 1, _dense(self.rows)
        rows = np.vstack([-unit[floors], own, -own[equal], unit[caps]])
        limits = np.r_[-self.lower[floors], self.limits, -self.limits[equal], self.upper[caps]][:, None]
        # Each constraint is loosened by its own hair, far above round-off. No vertex then lies on a further
        # one by chance, and whatever round-off cuts off is outside the true polytope.
        hairs = (
            1e-12 * (1 + np.arange(len(rows))[:, None] * 0.6180339887 % 1) * (np.abs(rows) + np.abs(limits))
        )
        return _cut_simplex(rows - limits - hairs, most=_MOST_VERTICES)  # on the simplex, b = b·Σx


def _cut_simplex(rows: Floats, most: int) -> Floats | None:
    """The vertices of the distributions with rows·x ≤ 0, by double description: one cut after another."""
    size = rows.shape[1]
    points, tight = np.eye(size), 1 - np.eye(size)
    for row in rows:
        excess = points @ row
        excess[np.abs(excess) <= 16 * EPS * (points @ np.abs(row))] = 0.0
        inside, outside = np.flatnonzero(excess < 0), np.flatnonzero(excess > 0)
        # The ends of an edge share at least this many tight constraints.
        near, far = np.nonzero(tight[inside] @ tight[outside].T >= size - 2)
        near, far, kept = inside[near], outside[far], excess <= 0
        if not 0 < len(near) + kept.sum() <= most:
            return None
        crossings = excess[far, None] * points[near] - excess[near, None] * points[far]
        points = np.vstack([points[kept], crossings / crossings.sum(axis=1, keepdims=True)])
        on_row = np.r_[excess[kept] == 0, np.ones(len(near))]
        tight = np.column_stack([np.vstack([tight[kept], tight[near] * tight[far]]), on_row])
    return points
