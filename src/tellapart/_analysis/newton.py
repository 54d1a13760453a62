"""Damped Newton descent to a local minimum of each duel, at a cost linear in the number of symbols."""

import numpy as np

from tellapart._analysis.duels import RIVAL, SAMPLE, TRUTH, Duels, Point, evaluate
from tellapart._base.arrays import Bools, Floats

_LONGEST_STEP = 3.0  # in any logarithm
_EYE = np.eye(4)


def _moved(duels: Duels, logs: Floats, step: Floats, longest: float = _LONGEST_STEP) -> Point:
    return evaluate(duels, duels.normalised(logs + np.fmin(np.fmax(step, -longest), longest)))


def to_boundary(duels: Duels, point: Point, *, steps: int, tolerance: float) -> tuple[Point, Bools]:
    """Move along the normal until the lead is zero, to a relative tolerance. Also says where it got there."""
    for done in range(steps + 1):
        off = ~(np.abs(point.lead) <= tolerance * point.misfit)
        if done == steps or not off.any():
            break
        step = (-point.lead / point.steepness)[:, None, None] * point.normal
        longest = _LONGEST_STEP / (1 + done / 4)  # shrinking steps cannot cycle
        if done < 2 or off.all():
            point = _moved(duels, point.logs, step * off[:, None, None], longest)
        else:
            point.overwrite(off, _moved(duels[off], point.logs[off], step[off], longest))
    return point, ~off


def _newton_step(
    duels: Duels, point: Point, multiplier: Floats, damping: Floats, constrained: bool
) -> tuple[Floats, Floats, Bools]:
    """The step, the decrease that it promises, and whether the damped model is convex along the boundary.

    The Hessian of the Lagrangian is one 3 × 3 block per symbol, factored as L·D·Lᵀ. The three sums and the
    lead are four constraints, which leave a 4 × 4 system.
    """
    count, _, symbols = point.mass.shape
    metric = duels.weight * point.mass
    coupling = point.coupling * (multiplier[:, None] * [-1.0, 1.0])[..., None]
    pivots = metric * (1 + damping[:, None, None])
    pivots[:, 1:] += coupling
    # Under `dirichlet` an entry on its way to zero bends the wrong way, but carries too little to matter.
    # Its pivot is made positive, or the damping that it needs would slow every other entry.
    fading = (point.logs < duels.centre - 7) & (duels.strength < np.inf)
    np.abs(pivots, out=pivots, where=fading)
    factor = np.where(duels.free[:, 1:], coupling / pivots[:, 1:], 0.0)
    pivots[:, SAMPLE] += (coupling * (1 - factor)).sum(axis=1)
    np.abs(pivots, out=pivots, where=fading)
    inverse = np.where(duels.free, 1 / pivots, 0.0)

    sides = np.zeros((count, 5, 3, symbols))
    for block in (SAMPLE, TRUTH, RIVAL):
        sides[:, block, block] = point.mass[:, block]
    if constrained:
        sides[:, 3] = point.gradient
    slope = metric * (point.logs - duels.centre) + multiplier[:, None, None] * point.gradient
    sides[:, 4] = slope - point.mass * slope.sum(axis=-1, keepdims=True)
    sides[:, :, SAMPLE] += (sides[:, :, 1:] * factor[:, None]).sum(axis=2)
    flat = sides.reshape(count, 5, -1)
    scaled = flat * inverse.reshape(count, 1, -1)
    gram = scaled @ flat.transpose(0, 2, 1)

    diagonal = np.abs(gram.diagonal(axis1=1, axis2=2)[:, :4])
    unit = 1 / np.sqrt(np.where(diagonal > 0, diagonal, 1.0))
    system = gram[:, :4, :4] * unit[:, None] * unit[..., None] + _EYE * (diagonal == 0)[:, None]
    sound = np.isfinite(system).all(axis=(1, 2))
    values, vectors = np.linalg.eigh(np.where(sound[:, None, None], system, _EYE))
    along = (gram[:, None, 4, :4] * unit[:, None]) @ vectors / values[:, None]
    duals = along @ vectors.transpose(0, 2, 1) * unit[:, None]
    step = (duals @ scaled[:, :4] - scaled[:, 4:]).reshape(count, 3, symbols)
    decrease = (step * step * np.where(duels.free, pivots, 0.0)).sum(axis=(1, 2)) / 2
    step[:, 1:] += factor * step[:, :1]
    # By Sylvester's law of inertia, the constraints must absorb every negative pivot.
    convex = sound & ((inverse < 0).sum(axis=(1, 2)) == (values < 0).sum(axis=1))
    return step, decrease, convex & np.isfinite(decrease)


def descend(
    duels: Duels,
    point: Point,
    *,
    fixed: float | None = None,
    precision: float = 1e-11,
    steps: int = 150,
    ceiling: Floats | None = None,
) -> Floats:
    """The logarithms at a local minimum of the cost, from a `point` where the lead is zero.

    With a `fixed` multiplier λ, it minimises cost + λ·lead instead, from anywhere. A descent is given up when
    the truth's training alone costs as much as its `ceiling`, and is still moving out.
    """
    found = point.logs.copy()
    rows = np.arange(len(duels))
    damping = np.full(len(duels), 0.02)
    for _ in range(steps):
        multiplier = point.multiplier if fixed is None else np.full(len(rows), fixed)
        step, decrease, convex = _newton_step(duels, point, multiplier, damping, fixed is None)
        trial = _moved(duels, point.logs, np.where(convex[:, None, None], step, 0.0))
        usable = convex
        if fixed is None:
            trial, arrived = to_boundary(duels, trial, steps=4, tolerance=1e-6)
            usable = convex & arrived
        gain = point.cost - trial.cost + multiplier * (point.lead - trial.lead)
        better = usable & (gain > 0)
        settled = convex & (np.abs(decrease) * (1 + damping) <= precision * point.cost) | (damping > 1e7)
        if ceiling is not None:
            settled |= better & (
                trial.training_cost >= np.maximum(ceiling[rows] * (1 - 1e-7), point.training_cost)
            )
        if better.all():
            point = trial
        else:
            point.overwrite(better, trial.rows(better))
        easing = np.where(gain > 0.5 * decrease, 0.15, 1.0)
        damping = np.where(better, damping * easing, np.maximum(6 * damping, 1e-3 * min(duels.strength, 1)))
        found[rows] = point.logs
        if settled.all():
            break
        if settled.any():
            going = ~settled
            rows, duels, point, damping = rows[going], duels[going], point.rows(going), damping[going]
    return found
