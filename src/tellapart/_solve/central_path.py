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

    @abstractmethod
    def at(self, z: Floats, length: float = 0.0) -> tuple[float, Floats]:
        """Move to z, which is `length` of a Newton step away, and give the value's size and the gradient."""

    @abstractmethod
    def factor(self, barrier: Floats, moves: Bools) -> Solve:
        """Solves (Hessian + diag(barrier))·x = each row, holding still the variables that cannot move."""


def _start(form: LinearForm) -> Floats:
    """Strictly within the bounds, and on each row that says that some entries sum to 1."""
    low = np.where(np.isfinite(form.lower), form.lower, np.minimum(form.upper, 1.0) - 2)
    width = np.where(np.isfinite(form.upper), form.upper, np.maximum(low, -1.0) * 2 + 2 + np.abs(low)) - low
    share = np.full(len(low), 0.5)
    for row in form.rows[(form.is_equality > 0) & (form.limits == 1)]:
        if ((row == 0) | (row == 1)).all():
            share[row == 1] = np.clip((1 - row @ low) / (row @ width), 1e-3 / len(low), 0.99)
    return np.where(np.isnan(form.start), low + share * width, form.start)


def _longest(values: Floats, changes: Floats) -> float:
    """The longest step, up to a little over 1, that keeps positive values positive."""
    return 1 / -float(np.minimum.reduce(changes / values, initial=-0.5))


def _take_tangents(form: LinearForm, z: Floats, rows: Floats, limits: Floats) -> list[Floats]:
    """Write each bowl's tangent at z into its row, and give each bowl's second derivatives."""
    for each in form.curved:
        own = z[each.span]
        rows[each.row, each.span] = slopes = each.bowl.slopes(own)
        limits[each.row] = each.bowl.budget - each.bowl.height(own) + slopes @ own
    return [1 / (each.bowl.give(z[each.span]) + TINY) for each in form.curved]


def central_path(form: LinearForm, objective: Objective, tolerance: float) -> Iterator[tuple[Floats, Floats]]:
    """Mehrotra's predictor and corrector. Yields the variables and the rows' prices near the end."""
    rows, limits, z = form.rows.copy(), form.limits.copy(), _start(form)
    bends = _take_tangents(form, z, rows, limits)
    moves = form.lower < form.upper
    # An upper bound of 1 on entries that sum to 1 can never bind.
    summed = rows[(form.is_equality > 0) & (form.limits == 1) & ((rows == 0) | (rows == 1)).all(axis=1)].any(
        axis=0
    )
    floors = np.flatnonzero(moves & (form.lower > -np.inf))
    caps = np.flatnonzero(moves & (form.upper < np.where(summed & (form.lower.min() >= 0), 1.0, np.inf)))
    loose = np.flatnonzero(form.is_equality == 0)
    # The slacks of the bounds come first, then those of the loose rows.
    bounded, signs = np.r_[floors, caps], np.r_[np.ones(len(floors)), -np.ones(len(caps))]
    own, count = len(bounded), max(len(bounded) + len(loose), 1)
    magnitudes = np.abs(rows)
    room = np.maximum(np.abs(limits - rows @ z), 0.1 * magnitudes @ np.abs(z))[loose]
    room = np.where(room > 0, room, magnitudes[loose].max(axis=1, initial=0.0))
    slacks = np.concatenate([(z - form.lower)[floors], (form.upper - z)[caps], room])
    value, gradient = objective.at(z)
    duals = max(value, float(np.abs(gradient) @ np.abs(z)), 0.02) / count / slacks
    for row, _, bowl in form.curved:
        # A bowl stands for a bound on each entry, and is priced to match.
        at = own + np.searchsorted(loose, row)
        slacks[at] = max(limits[row] - rows[row] @ z, 0.1 * bowl.budget)
        duals[at] = max(duals[at], value / bowl.budget)
    prices, give, identity = np.zeros(len(rows)), np.zeros(len(rows)), np.eye(len(rows))

    for step in range(_MOST_STEPS):
        prices[loose] = duals[own:]
        excess = rows @ z - limits
        excess[loose] += slacks[own:]
        gap = float(slacks @ duals)
        if step and gap < max(tolerance * value / 2, 1e-22):
            if (np.abs(excess) <= 1e-10 * (magnitudes @ np.abs(z) + np.abs(limits))).all():
                yield z, prices
            if not gap > 1e-6 * tolerance * value + 1e-24 and (len(slacks) or step > 3):
                return
        stiffness = duals / slacks
        give[loose] = 1 / stiffness[own:]
        barrier = sums_by(bounded, stiffness[:own], len(z))
        for each, bend in zip(form.curved, bends, strict=True):
            barrier[each.span] += prices[each.row] * bend
        try:
            solve = objective.factor(barrier, moves)
            through = solve(rows)
            system = through @ rows.T + identity * (give + 1e-300)
            units = system.diagonal() ** -0.5
            units = units * units[:, None]
            inverse = np.linalg.inv(system * units + 1e-14 * identity) * units
        except np.linalg.LinAlgError:
            return
        pushed, pulls = -gradient - prices @ rows, np.zeros(len(slacks))
        for corrector in (False, True):
            force = pushed + sums_by(bounded, signs * pulls[:own], len(z)) if corrector else pushed
            move = solve(force[None])[0]
            eased, wanted, repriced = (
                (pulls[own:] - duals[own:]) / stiffness[own:],
                excess.copy(),
                np.zeros(len(rows)),
            )
            wanted[loose] += eased
            # The system is ill-conditioned near the end, so there the step is refined.
            for _ in range(3 if corrector and gap < 1e-3 * value else 1):
                change = inverse @ (rows @ move + wanted - give * repriced)
                move, repriced = move - change @ through, repriced + change
            widening = np.concatenate([signs * move[bounded], eased - (give * repriced)[loose]])
            shift = pulls - duals - stiffness * widening
            length = min(_longest(slacks, widening), _longest(duals, shift))
            if not corrector and gap:
                reach = min(length, 1.0)
                centring = max(
                    ((slacks + reach * widening) @ (duals + reach * shift) / gap) ** 3,
                    1e-3,
                    min(tolerance * value / gap / 8, 0.1),
                )
                pulls = (centring * gap / count - reach * widening * shift) / slacks
                for each, bend in zip(form.curved, bends, strict=True):
                    excess[each.row] += reach * bend @ move[each.span] ** 2 / 2
        if not length > 1e-4:
            return
        length = min(1.0, objective.boldness * length)
        z = np.minimum(np.maximum(z + length * move, form.lower), form.upper)
        slacks, duals, prices = slacks + length * widening, duals + length * shift, prices + length * repriced
        value, gradient = objective.at(z, length)
        if form.curved:
            bends, magnitudes = _take_tangents(form, z, rows, limits), np.abs(rows)
