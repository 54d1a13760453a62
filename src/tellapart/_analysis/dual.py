"""Proved lower bounds on an exponent, by weak duality, wherever the Lagrangian is convex.

Since D(q‖p) + w·D(t‖p) = S(t, q) + (1 + w)·D(m‖p), the Lagrangian cost + λ·lead is

    (1 − λ)·D(q‖p) + (β − λw)·D(t‖p) + γ·D(u‖r) + λ·[(1 + w)·D(m‖p) + S(u, q)].

For λ in [0, 1] and w ≤ β every term is convex. Replacing the bracket by its tangent at *any* point can only
lower it, and leaves a minimum in closed form. So the bound does not rest on a search having converged.
"""

import math

import numpy as np

from tellapart._analysis.duels import SAMPLE, TRUTH, Duels, Point, evaluate
from tellapart._analysis.newton import descend
from tellapart._base.arrays import EPS, Bools, Floats

# At λ = 1 itself the minimum may lie on an edge, where no tangent exists.
_ALMOST_ONE = 1 - 1e-4


def has_dual(duels: Duels) -> Bools:
    """Everything has one but `plugin` with a trained truth."""
    return ~duels.trained[:, TRUTH] | (duels.strength < math.inf)


def tangent_bound(duels: Duels, point: Point) -> Floats:
    """The bound from the tangent at `point`, with the multiplier that suits it."""
    return _bound(duels, point, np.clip(point.multiplier, 0, np.where(_linear(duels), 1e6, 1.0)))


def _linear(duels: Duels) -> Bools:
    """Between two known distributions the likelihood's lead is linear in q, so any λ will do."""
    return np.asarray(~duels.trained[:, 1:].any(axis=1) & (duels.strength == math.inf))


def end_bound(duels: Duels) -> Floats:
    """The bound at the end of the convex range, which is the best one when the multiplier lies beyond it."""
    logs = descend(duels, evaluate(duels, duels.home.copy()), fixed=_ALMOST_ONE, precision=1e-9)
    return _bound(duels, evaluate(duels, logs), np.full(len(duels), _ALMOST_ONE))


def _bound(duels: Duels, point: Point, multiplier: Floats) -> Floats:
    kept = duels.weight.copy()  # the weights of the three divergences outside the bracket
    kept[:, SAMPLE, 0] -= np.where(_linear(duels), 0.0, multiplier)
    if duels.strength < math.inf:
        kept[:, TRUTH, 0] -= multiplier * duels.strength
    kept = np.maximum(kept, 1e-200)
    pull = duels.weight * (point.logs - duels.centre)
    push = multiplier[:, None, None] * point.gradient / point.mass
    slope = np.where(duels.free, pull + push, 0.0)
    slope -= (point.mass * slope).sum(axis=-1, keepdims=True)
    # min over x of slope·x + kept·D(x‖mass) is −kept·ln Σ mass·exp(−slope/kept).
    power = np.where(duels.free, -slope / kept, 0.0)
    loss = np.log1p((point.mass * np.expm1(power)).sum(axis=-1))
    if not np.isfinite(loss).all():
        loss = np.where(np.isfinite(loss), loss, np.logaddexp.reduce(point.logs + power, axis=-1))
    terms = (point.mass * (np.abs(pull) + np.abs(push)) * (1 - duels.centre.clip(-40))).sum(axis=(1, 2))
    round_off = 256 * EPS * (terms + point.cost + multiplier * point.misfit)
    bound = point.cost + multiplier * point.lead - (kept[..., 0] * np.abs(loss)).sum(axis=1) - round_off
    return np.where(bound > 0, bound, 0.0)
