"""A training mean, when the Gaussian covariance is known."""

import math
from typing import Any

import numpy as np
from scipy.special import chdtri

from tellapart._base.arrays import Floats, Ints
from tellapart._base.normal import normal_quantile
from tellapart._regions.box import BoxRegion
from tellapart._regions.ellipsoid import EllipsoidRegion
from tellapart._regions.polytope import cut
from tellapart._regions.region import Region
from tellapart._schemes.gaussian import Gaussian
from tellapart._schemes.spread import Spread
from tellapart._training.sample import FEW_ENTRIES, PILOT_SHARE, Sample


def half_space(weights: Floats, limit: float) -> Region:
    everything = BoxRegion(np.full(len(weights), -np.inf), np.full(len(weights), np.inf))
    return cut(everything, weights[None], np.array([limit]), np.zeros(1, dtype=bool))


def chi_square_ball(mean: Floats, spread: Spread, n: float, miss: float) -> Region:
    return EllipsoidRegion(mean, math.sqrt(chdtri(len(mean), miss) / n) * (1 + 1e-9), spread)


def split_mean(scheme: Gaussian, mean: Floats, n: float, rng: np.random.Generator) -> Floats:
    """The mean that a part of the rows might have had. It is independent of the mean of the others."""
    if scheme.size <= FEW_ENTRIES:
        return mean
    return mean + scheme.spread.colour(rng.standard_normal(scheme.size)) * math.sqrt(
        (1 / PILOT_SHARE - 1) / n
    )


class MeanSample(Sample):
    scheme: Gaussian

    def __init__(self, scheme: Gaussian, mean: Floats, n: float, pilot: Floats) -> None:
        self.scheme, self.mean, self.size, self.pilot = scheme, mean, n, pilot
        self.split = scheme.size > FEW_ENTRIES
        self.held_size = n * (1 - PILOT_SHARE * self.split)

    @property
    def estimate(self) -> Floats:
        return (self.mean - PILOT_SHARE * self.pilot) / (1 - PILOT_SHARE) if self.split else self.mean

    def pilot_error(self) -> Floats:
        return np.sqrt(self.scheme.spread.variances / (PILOT_SHARE * self.size))

    def region(self, weights: Floats, miss: float) -> Region:
        if not self.split:
            return chi_square_ball(self.mean, self.scheme.spread, self.size, miss)
        error = math.sqrt(self.scheme.variance(weights, weights) / self.held_size)
        return half_space(
            weights, float(weights @ self.estimate) + normal_quantile(miss) * error * (1 + 1e-9)
        )

    def envelope(self, labels: Ints, miss: float) -> Region:
        return chi_square_ball(self.mean, self.scheme.spread, self.size, miss)

    def inflation(self, n: float) -> float:
        return 1.0

    def as_saved(self) -> dict[str, Any]:
        return {"kind": "mean", "mean": self.mean, "n": self.size, "pilot": self.pilot}
