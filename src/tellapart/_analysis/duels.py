"""The problem behind an error exponent, for many pairs of a truth and a rival at once.

A way to err is three distributions: q, the type of the sample; t, that of the truth's training; and u, that
of the rival's. With p the truth, r the rival, and β and γ their training ratios, its exponent is

    cost = D(q‖p) + β·D(t‖p) + γ·D(u‖r),    and it errs if    lead = S(u, q) − S(t, q) ≤ 0.

S(t, q) = w·D(t‖m) + D(q‖m), with m = (w·t + q)/(1 + w), is the misfit under the rule `dirichlet`. Its limit
for w = ∞ is D(q‖t), that of `plugin`. Arrays have the shape (duels, 3, symbols), with q, t and u in turn,
and hold logarithms, because the minimum often lies very near an edge.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tellapart._base.arrays import Array, Bools, Floats, Ints

SAMPLE, TRUTH, RIVAL = range(3)
LOG_ZERO = -690.0  # stands for ln 0: the exponential of any difference of logarithms stays finite
# Past these a ratio moves nothing that double precision can hold.
LEAST_RATIO, LARGEST_RATIO = 1e-15, 1e13
_SIDES = np.array([[-1.0], [1.0]])


@dataclass(frozen=True)
class Duels:
    """`centre` is ln (p, p, r) and `weight` is (1, β, γ). Only `free` entries leave their value at `home`."""

    centre: Floats
    home: Floats
    free: Bools
    weight: Floats
    strength: float

    def __getitem__(self, rows: Array | slice) -> "Duels":
        return Duels(self.centre[rows], self.home[rows], self.free[rows], self.weight[rows], self.strength)

    def __len__(self) -> int:
        return len(self.centre)

    @property
    def trained(self) -> Bools:
        """Which of q, t and u can move at all."""
        return np.asarray(self.free.any(axis=-1))

    def normalised(self, logs: Floats) -> Floats:
        logs = logs - np.log(np.exp(logs).sum(axis=-1, keepdims=True))
        return np.where(self.free, np.maximum(logs, LOG_ZERO), self.home)


class Point(NamedTuple):
    """A way to err, with derivatives taken along the logarithms."""

    logs: Floats
    mass: Floats  # exp(logs)
    cost: Floats
    training_cost: Floats  # β·D(t‖p) alone
    lead: Floats
    misfit: Floats  # S(u, q) + S(t, q): the scale against which the lead is small
    gradient: Floats  # of the lead, within the simplices
    normal: Floats  # the direction that changes the lead at the least cost
    steepness: Floats  # gradient·normal
    multiplier: Floats  # the λ for which cost + λ·lead is most nearly stationary
    coupling: Floats  # κ, for t and u: the Hessian of S is Σ κ·(d ln q − d ln t)²

    def rows(self, chosen: Array) -> "Point":
        return Point(*(field[chosen] for field in self))

    def overwrite(self, chosen: Array, new: "Point") -> None:
        for field, values in zip(self, new, strict=True):
            field[chosen] = values


def strength_of(ratios: Floats, rule: str) -> float:
    """The rule's w."""
    least = float(ratios.min())
    return math.inf if rule == "plugin" or least == math.inf else min(max(least, LEAST_RATIO), LARGEST_RATIO)


def logarithms(mass: Floats) -> Floats:
    return np.asarray(np.log(np.maximum(mass, math.exp(LOG_ZERO))))


def probabilities(logs: Floats) -> Floats:
    return np.where(logs > LOG_ZERO + 1, np.exp(logs), 0.0)


def make_duels(table: Floats, ratios: Floats, strength: float, truths: Ints, rivals: Ints) -> Duels:
    """The duels of rows of `table`, whose training `ratios` are positive, and infinite where known."""
    sources = np.stack([truths, truths, rivals], axis=1)
    mass, weight = table[sources], ratios[sources][..., None]
    weight[:, SAMPLE] = 1.0
    known = np.isinf(weight)
    free = (mass > 0) & ~known
    # One symbol that the rival rules out ends its chances. Only smoothing lets it survive that.
    free[:, SAMPLE] &= (mass[:, RIVAL] > 0) | (~known[:, RIVAL] & (strength < math.inf))
    centre = logarithms(mass)
    barred = (mass[:, SAMPLE] > 0) & ~free[:, SAMPLE]
    allowed = mass[:, SAMPLE] * ~barred
    left = np.where(barred.any(axis=1), allowed.sum(axis=1).clip(1e-320), 1.0)
    home = centre.copy()
    home[:, SAMPLE] = logarithms(allowed / left[:, None])
    return Duels(centre, home, free, np.where(known, 1.0, np.minimum(weight, LARGEST_RATIO)), strength)


def _misfit_terms(logs: Floats, mass: Floats, w: float) -> tuple[Floats, Floats, Floats]:
    """The derivatives of S along ln q and along ln t (or ln u), which also sum to S, and the coupling."""
    q, training = mass[:, :1], mass[:, 1:]
    ratio = logs[:, :1] - logs[:, 1:]
    if w == math.inf:
        return q * ratio, -training * np.expm1(ratio), q.repeat(2, axis=1)
    # m is measured from whichever of t and q it is nearer, so that nothing cancels.
    if w >= 1:
        above_training = np.log1p(np.expm1(ratio) / (1 + w))
        above_sample = above_training - ratio
    else:
        above_sample = np.log1p(np.expm1(-ratio) * (w / (1 + w)))
        above_training = above_sample + ratio
    weighted = w * training
    return -q * above_sample, -weighted * above_training, q * (weighted / (weighted + q))


def evaluate(duels: Duels, logs: Floats) -> Point:
    """Everything about the normalised `logs` that the searches need."""
    mass = np.exp(logs)
    shift = logs - duels.centre
    metric = duels.weight * mass
    # Each term is positive and of second order, so a tiny divergence keeps its digits.
    costs = (metric * (shift + np.expm1(-shift))).sum(axis=-1)
    by_sample, by_training, coupling = _misfit_terms(logs, mass, duels.strength)
    truth, rival = (by_sample + by_training).sum(axis=-1).T
    gradient = np.concatenate([by_sample[:, 1:] - by_sample[:, :1], by_training * _SIDES], axis=1)
    gradient -= mass * gradient.sum(axis=-1, keepdims=True)
    gradient *= duels.free
    normal = gradient / metric
    steepness = np.maximum((gradient * normal).sum(axis=(1, 2)), 1e-300)
    multiplier = -(shift * gradient).sum(axis=(1, 2)) / steepness
    return Point(
        logs,
        mass,
        costs.sum(axis=1),
        costs[:, TRUTH],
        rival - truth,
        rival + truth,
        gradient,
        normal,
        steepness,
        multiplier,
        coupling,
    )
