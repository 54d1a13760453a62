"""Two convex sets under one scheme, and the worst that a detector does on each."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from tellapart._base.arrays import EPS, Floats
from tellapart._regions.region import Region
from tellapart._schemes.scheme import Scheme, check_scheme
from tellapart._sets.binding import only_region
from tellapart._solve.pair import SUBJECTS, Pair, solve_pair


def exp_above(exponent: float, most: float = math.inf) -> float:
    """exp, rounded up."""
    return min(most, math.nextafter(math.exp(exponent), math.inf) if exponent < 700 else math.inf)


@dataclass(frozen=True)
class Rivals:
    scheme: Scheme
    regions: tuple[Region, Region]

    @staticmethod
    def of(scheme: Any, first: Any, second: Any) -> "Rivals":
        check_scheme(scheme)
        return Rivals(
            scheme, (only_region(first, scheme, SUBJECTS[0]), only_region(second, scheme, SUBJECTS[1]))
        )

    def hardest_pair(self) -> Pair:
        """Raises OverlapError, or InputError for an empty set."""
        return solve_pair(self.scheme, *self.regions, SUBJECTS)

    def log_losses(self, weights: Floats, offset: float = 0.0) -> tuple[float, float]:
        """Bounds on ln E exp(−score) over the first set, and on ln E exp(score) over the second."""
        first, second = self.regions
        return self._log_loss(first, -weights, -offset), self._log_loss(second, weights, offset)

    def _log_loss(self, region: Region, weights: Floats, offset: float) -> float:
        if self.scheme.least == 0:
            weights = np.where(region.allowed, weights, 0.0)
            if weights.max() == np.inf:
                return math.inf
        moment = float(self.scheme.log_moments(region.support, weights[None])[0])
        return moment + offset + 2 * EPS * (abs(moment) + abs(offset))
