"""A primal-dual interior-point method for a form with many bounded variables and few rows.

A general solver treats these programs as sparse. Here each step costs one pass over the variables and a small
system in the rows, or one Gram matrix of an image.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import TypeAlias

import numpy as np

from tellapart._base.arrays import Bools, Floats, sums_by
from tellapart._regions.linear import LinearForm
from tellapart._schemes.counting import TINY

Solve: TypeAlias = Callable[[Floats], Floats]
_MOST_STEPS = 80


class Objective(ABC):
    """A convex function to minimise. Each step goes a share `boldness` of the way to the nearest bound."""

    boldness = 0.995

    @property
    def typical(self) -> float:
        """A size for the first duality gap, where the start shows none."""
        return 0.02

    @abstractmethod
    def at(self, z: Floats, length: float = 0.0) -> tuple[float, Floats]:
        """Move to z, which is `length` of a Newton step away, and give the value's size and the gradient."""

    @abstractmethod
    def factor(self, barrier: Floats, moves: Bools) -> Solve:
        """Solves (Hessian + diag(barrier))·x = each row, holding still the variables that cannot move."""


class Gain(Objective):
    """gains·z, to be made as large as can be. Every variable must have a bound."""

    def __init__(self, gains: Floats) -> None:
        self._gradient, self._magnitudes = -gains, np.abs(gains)

    def at(self, z: Floats, length: float = 0.0) -> tuple[float, Floats]:
        return float(self._magnitudes.dot(np.abs(z))), self._gradient

    def factor(self, barrier: Floats, moves: Bools) -> Solve:
        give = moves / (barrier + TINY)
        return lambda rows: rows * give


def _start(form: LinearForm, sums: Floats) -> Floats:
    """Strictly within the bounds, with a total of 1 over each row of `sums`, and below any cap on a sum."""
    low = np.where(np.isfinite(form.lower), form.lower, np.minimum(form.upper, 1.0) - 2)
    width = np.where(np.isfinite(form.upper), form.upper, np.maximum(low, -1.0) * 2 + 2 + np.abs(low)) - low
    share = np.full(len(low), 0.5)
    caps = (form.is_equality == 0) & (form.rows.min(axis=1, initial=0.0) == 0)
    for row, limit in zip(form.rows[caps], form.limits[caps], strict=True):
        if limit > row @ low:
            np.minimum(share, 0.5 * (limit - row @ low) / (row @ width), out=share, where=row > 0)
    for row in sums:
        share[row == 1] = min(max((1 - row @ low) / (row @ width), 1e-3 / len(low)), 0.99)
    return np.where(np.isnan(form.start), low + share * width, form.start)


def _take_tangents(form: LinearForm, z: Floats, rows: Floats, limits: Floats) -> list[Floats]:
    """Write each bowl's tangent at z into its row, and give each bowl's second derivatives."""
    for each in form.curved:
        own = z[each.span]
        rows[each.row, each.span] = slopes = each.bowl.slopes(own)
        limits[each.row] = each.bowl.budget - each.bowl.height(own) + slopes @ own
    return [1 / (each.bowl.give(z[each.span]) + TINY) for each in form.curved]


def _inverse(system: Floats, give: Floats) -> Floats:
    """Of system + diag(give), by way of a unit diagonal."""
    units = (system.diagonal() + give + 1e-300) ** -0.5
    units = units * units[:, None]
    system *= units
    system.flat[:: len(system) + 1] = 1 + 1e-14
    return np.asarray(np.linalg.inv(system) * units)


def central_path(form: LinearForm, objective: Objective, tolerance: float) -> Iterator[tuple[Floats, Floats]]:
    """Mehrotra's predictor and corrector. Yields the variables and the rows' prices near the end."""
    sums = form.rows[(form.is_equality > 0) & (form.limits == 1)]
    sums = sums[(sums * sums == sums).all(axis=1)]
    # The last row is for the gradient, so that one call solves for it and the others.
    loads, limits, z = np.concatenate([form.rows, form.lower[None]]), form.limits.copy(), _start(form, sums)
    rows, moves = loads[:-1], form.lower < form.upper
    bends = _take_tangents(form, z, rows, limits)
    # An upper bound of 1 on entries that sum to 1 can never bind.
    summed = sums.any(axis=0)
    floors = np.flatnonzero(moves & (form.lower > -np.inf))
    caps = np.flatnonzero(moves & (form.upper < np.where(summed & (form.lower.min() >= 0), 1.0, np.inf)))
    loose = np.flatnonzero(form.is_equality == 0)
    # The slacks of the bounds come first, then those of the loose rows.
    bounded, signs = np.concatenate([floors, caps]), np.repeat([1.0, -1.0], [len(floors), len(caps)])
    own, count = len(bounded), max(len(bounded) + len(loose), 1)
    magnitudes = np.abs(rows)
    room = np.maximum(np.abs(limits - rows @ z), 0.1 * magnitudes @ np.abs(z))[loose]
    room = np.where(room > 0, room, magnitudes[loose].max(axis=1, initial=0.0))
    positive, change = np.empty((2, 2, own + len(loose)))
    (slacks, duals), (widening, shift) = positive, change
    slacks[:] = np.concatenate([(z - form.lower)[floors], (form.upper - z)[caps], room])
    value, gradient = objective.at(z)
    duals[:] = max(value, float(np.abs(gradient) @ np.abs(z)), objective.typical) / count / slacks
    for row, _, bowl in form.curved:
        # A bowl stands for a bound on each entry, and is priced to match.
        at = own + np.searchsorted(loose, row)
        slacks[at] = max(limits[row] - rows[row] @ z, 0.1 * bowl.budget)
        duals[at] = max(duals[at], value / bowl.budget)
    prices, give = np.zeros((2, len(rows)))

    for step in range(_MOST_STEPS):
        prices[loose] = duals[own:]
        excess, gap = rows.dot(z) - limits, float(slacks.dot(duals))
        if step and gap < max(tolerance * value / 2, 1e-22):
            missed = np.where(form.is_equality, np.abs(excess), excess)
            if (missed <= 1e-10 * (magnitudes @ np.abs(z) + np.abs(limits))).all():
                yield z, prices.copy()
            if not gap > 1e-6 * tolerance * value + 1e-24 and (len(slacks) or step > 3):
                return
        stiffness = duals / slacks
        give[loose] = 1 / stiffness[own:]
        barrier = sums_by(bounded, stiffness[:own], len(z))
        for each, bend in zip(form.curved, bends, strict=True):
            barrier[each.span] += prices[each.row] * bend
        np.add(gradient, prices.dot(rows), out=loads[-1])
        try:
            solve = objective.factor(barrier, moves)
            solved = solve(loads)
            through = solved[:-1]
            inverse = _inverse(through.dot(rows.T), give)
        except np.linalg.LinAlgError:
            return
        move, pulls = -solved[-1], -duals
        for corrector in (False, True):
            # The system is ill-conditioned near the end, so there the step is refined.
            repriced = inverse.dot(rows.dot(move) + excess)
            move -= repriced.dot(through)
            for _ in range(2 if corrector and gap < 1e-3 * value else 0):
                more = inverse.dot(rows.dot(move) + excess - give * repriced)
                move, repriced = move - more.dot(through), repriced + more
            np.multiply(signs, move[bounded], out=widening[:own])
            np.divide(pulls[own:] - repriced[loose], stiffness[own:], out=widening[own:])
            np.subtract(pulls, stiffness * widening, out=shift)
            # The longest step, up to a little over 1, that keeps slacks and duals positive.
            length = 1 / -float(np.minimum.reduce(change / positive, axis=None, initial=-0.5))
            if corrector or not gap:
                break
            reach, second_order = min(length, 1.0), widening * shift
            left = 1 - reach + reach**2 * float(np.add.reduce(second_order)) / gap
            centring = max(left**3, 1e-3, min(tolerance * value / gap / 8, 0.1))
            aims = (centring * gap / count - reach * second_order) / slacks
            excess[loose] += aims[own:] / stiffness[own:]
            for each, bend in zip(form.curved, bends, strict=True):
                excess[each.row] += reach * bend.dot(move[each.span] ** 2) / 2
            move = solve((sums_by(bounded, signs * aims[:own], len(z)) - loads[-1])[None])[0]
            pulls = aims - duals
        if not length > 1e-4:
            return
        length = min(1.0, objective.boldness * length)
        z = np.minimum(np.maximum(z + length * move, form.lower), form.upper)
        positive += length * change
        prices += length * repriced
        value, gradient = objective.at(z, length)
        if form.curved:
            bends, magnitudes = _take_tangents(form, z, rows, limits), np.abs(rows)
