"""The hardest pair of polytopes and their images, by a primal-dual interior-point method on dense algebra.

A general solver treats these programs as sparse. Here each step costs one pass over the symbols and a small
system in the rows, or one Gram matrix of an image.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from tellapart._base.arrays import Floats
from tellapart._regions.linear import LinearForm
from tellapart._regions.polytope import PolytopeRegion
from tellapart._solve.certificate import Proposal, Search
from tellapart._solve.curvature import Curvature, curvature_of

_MOST_STEPS = 80


def interior(search: Search) -> None:
    first, second = search.first.linear_form(), search.second.linear_form()
    if first is None or second is None or (curvature := curvature_of(search.scheme, first, second)) is None:
        return
    rows = len(first.limits)
    with np.errstate(all="ignore"):
        for z, prices in _path(first.beside(second), curvature, search.tolerance):
            pair = curvature.pair(z)
            # The gradient is half of exp(∓weights) − 1, or half of ∓weights, so the prices double.
            supports = [
                partial(region.support_given, prices=2 * own)
                if isinstance(region, PolytopeRegion)
                else region.support
                for region, own in ((search.first, prices[:rows]), (search.second, prices[rows:]))
            ]
            if search.offer(Proposal(*pair, curvature.weights, (supports[0], supports[1]))):
                return


def _start(form: LinearForm) -> Floats:
    """Strictly within the bounds, and on each row that says that some entries sum to 1."""
    low = np.where(np.isfinite(form.lower), form.lower, np.minimum(form.upper, 1.0) - 2)
    width = np.where(np.isfinite(form.upper), form.upper, np.maximum(low, -1.0) * 2 + 2 + np.abs(low)) - low
    share = np.full(len(low), 0.5)
    for row in form.rows[(form.is_equality > 0) & (form.limits == 1)]:
        if ((row == 0) | (row == 1)).all():
            share[row == 1] = np.clip((1 - row @ low) / (row @ width), 1e-3 / len(low), 0.99)
    return np.asarray(low + share * width)


def _longest(values: Floats, changes: Floats) -> float:
    """The longest step, up to a little over 1, that keeps positive values positive."""
    return 1 / max(float((-changes / values).max(initial=0.0)), 0.5)


def _path(form: LinearForm, curvature: Curvature, tolerance: float) -> Iterator[tuple[Floats, Floats]]:
    """Mehrotra's predictor and corrector. Yields the variables and the rows' prices near the end."""
    from scipy.linalg import cho_factor, cho_solve

    rows, z = form.rows, _start(form)
    moves = form.lower < form.upper
    floors, caps = (
        np.flatnonzero(moves & (form.lower > -np.inf)),
        np.flatnonzero(moves & (form.upper < np.inf)),
    )
    loose = np.flatnonzero(form.is_equality == 0)
    parts = (
        slice(len(floors)),
        slice(len(floors), len(floors) + len(caps)),
        slice(len(floors) + len(caps), None),
    )
    magnitudes = np.abs(rows)
    room = np.maximum(np.abs(form.limits - rows @ z), 0.1 * magnitudes @ np.abs(z))[loose]
    room = np.where(room > 0, room, magnitudes[loose].max(axis=1, initial=0.0))
    slacks = np.concatenate([(z - form.lower)[floors], (form.upper - z)[caps], room])
    value, gradient = curvature.at(z)
    duals = max(value, float(np.abs(gradient) @ np.abs(z)), 0.1) / max(len(slacks), 1) / slacks
    prices = np.zeros(len(rows))

    def on_variables(terms: Floats, sign: float) -> Floats:
        total = np.zeros(len(z))
        total[floors] = terms[parts[0]]
        total[caps] += sign * terms[parts[1]]
        return total

    for step in range(_MOST_STEPS):
        prices[loose] = duals[parts[2]]
        excess = rows @ z - form.limits
        excess[loose] += slacks[parts[2]]
        gap = float(slacks @ duals)
        feasible = (np.abs(excess) <= 1e-10 * (magnitudes @ np.abs(z) + np.abs(form.limits))).all()
        if feasible and step and gap < max(tolerance * value / 2, 1e-22):
            yield z, prices
        if step and not gap > 1e-6 * tolerance * value + 1e-24 and (len(slacks) or step > 3):
            return
        try:
            solve = curvature.factor(on_variables(duals / slacks, 1.0), moves)
            through = solve(rows)
            system = through @ rows.T
            system[loose, loose] += (slacks / duals)[parts[2]]
            system.flat[:: len(rows) + 1] *= 1 + 1e-14
            factor = cho_factor(system + 1e-300 * np.eye(len(rows)), check_finite=False)
        except np.linalg.LinAlgError:
            return
        targets = np.zeros(len(slacks))
        for corrector in (False, True):
            pulls = targets / slacks
            free = solve((on_variables(pulls, -1.0) - gradient - prices @ rows)[None])[0]
            right = rows @ free + excess
            right[loose] += (targets / duals - slacks)[parts[2]]
            repriced = cho_solve(factor, right, check_finite=False)
            move = free - repriced @ through
            left = rows @ move + excess  # the system is ill-conditioned near the end, so refine once
            left[loose] += (targets / duals - slacks)[parts[2]] - (slacks / duals)[parts[2]] * repriced[loose]
            refinement = cho_solve(factor, left, check_finite=False)
            move, repriced = move - refinement @ through, repriced + refinement
            eased = (targets / duals - slacks)[parts[2]] - (slacks / duals)[parts[2]] * repriced[loose]
            widening = np.concatenate([move[floors], -move[caps], eased])
            shift = pulls - duals - duals / slacks * widening
            length = min(_longest(slacks, widening), _longest(duals, shift))
            if not corrector:
                reached = (slacks + min(length, 1) * widening) @ (duals + min(length, 1) * shift)
                centring = max((reached / gap) ** 3, 1e-3) if gap else 0.0
                targets = centring * gap / max(len(slacks), 1) - min(length, 1) * widening * shift
        if not length > 1e-4:
            return
        length = min(1.0, curvature.boldness * length)
        z, slacks, duals = z + length * move, slacks + length * widening, duals + length * shift
        z = np.clip(z, form.lower, form.upper)
        prices = prices + length * repriced
        value, gradient = curvature.at(z, length)
