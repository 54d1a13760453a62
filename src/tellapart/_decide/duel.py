"""A test between two convex pieces: a score, and a proved tail for each side."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tellapart._base.arrays import Array, Floats
from tellapart._certify.scores import Scoring
from tellapart._certify.sides import Side


@dataclass(frozen=True, eq=False)
class Duel:
    """The first piece wins when the total score is at least a threshold.

    `pieces` number the two among all pieces. `sides[0]` bounds the negated score over the first, and
    `sides[1]` the score over the second. `step` is 1 for integer scores and 0 for real ones. `misses` is
    the chance allowed for each training sample of either side to mislead.
    """

    pieces: tuple[int, int]
    scoring: Scoring
    sides: tuple[Side, Side]
    step: int
    misses: tuple[float, float]

    def own_thresholds(self, thresholds: Array) -> tuple[Array, Array]:
        """Where each side's own score makes it lose."""
        return self.step - thresholds, thresholds

    def log_errors(self, n: float, thresholds: Array) -> Floats:
        """Bounds on ln Pr(each side loses), in two rows."""
        own = self.own_thresholds(thresholds)
        return np.array([side.log_tail(n, t) for side, t in zip(self.sides, own, strict=True)])

    def rough_log_errors(self, n: float, threshold: float) -> Floats:
        """The same by the exponential bound alone, which costs next to nothing."""
        own = self.own_thresholds(np.array([threshold]))
        return np.concatenate([side.exponential(n, t) for side, t in zip(self.sides, own, strict=True)])

    def crossing(self, n: float, lean: float) -> float:
        """The threshold at which the first side's exponential bound is exp(lean) times the second's."""
        first, second = self.sides
        with np.errstate(invalid="ignore"):
            gaps = n * (second.log_moments - first.log_moments[:, None]) + lean
        meetings = np.nan_to_num(gaps, nan=np.inf, posinf=np.inf, neginf=-np.inf) / (
            first.tilts[:, None] + second.tilts
        )
        found = float(meetings.min(axis=1)[np.isfinite(first.log_moments)].max(initial=-np.inf))
        return found if math.isfinite(found) else 0.0

    @cached_property
    def distance(self) -> float:
        """The largest exponent that the sides' exponential bounds prove for both errors at once."""
        first, second = self.sides
        mixed = np.outer(first.log_moments, second.tilts) + np.outer(first.tilts, second.log_moments)
        return float(-(mixed / np.add.outer(first.tilts, second.tilts)).min())

    @property
    def gap(self) -> float:
        """How far apart the sides' mean scores are, at least, per unit of n."""
        return -self.sides[0].mean - self.sides[1].mean
