"""Judging a solver's proposal by the sets' support functions alone."""

import math
from dataclasses import dataclass

import numpy as np

from tellapart._base.arrays import EPS, Floats
from tellapart._regions.region import Region
from tellapart._schemes.scheme import Scheme, Support


@dataclass(frozen=True)
class Proposal:
    """A member of each region, and weights. A solver that holds multipliers may offer cheaper supports."""

    first: Floats
    second: Floats
    weights: Floats | None = None
    supports: tuple[Support, Support] | None = None


def with_certainties(scheme: Scheme, first: Region, second: Region, weights: Floats) -> Floats:
    """One count of a symbol that only one side allows settles the matter, so it weighs ±∞."""
    if scheme.least < 0 or (first.allowed.all() and second.allowed.all()):
        return weights
    certain = np.where(first.allowed, np.inf, np.where(second.allowed, -np.inf, 0.0))
    return np.where(first.allowed & second.allowed, weights, certain)


def worst_moments(scheme: Scheme, supports: tuple[Support, Support], weights: Floats) -> tuple[float, float]:
    """Bounds on ln E exp(−score) over the first set, and on ln E exp(score) over the second."""
    first = scheme.log_moments(supports[0], -weights[None])[0]
    return float(first), float(scheme.log_moments(supports[1], weights[None])[0])


class Search:
    """The nearest pair found so far, and the detector with the best certificate.

    It is done when the proved distance is within a share `tolerance` of the pair's.
    """

    def __init__(self, scheme: Scheme, first: Region, second: Region, tolerance: float) -> None:
        self.scheme, self.first, self.second, self.tolerance = scheme, first, second, tolerance
        self.pair: tuple[Floats, Floats] | None = None
        self.distance = math.inf
        self.proved = -math.inf
        self.weights = np.zeros(scheme.size)
        self.offset = 0.0

    @property
    def has_smooth_ball(self) -> bool:
        """Alone, or within a box."""
        return any(region.smooth or region.searches for region in (self.first, self.second))

    @property
    def done(self) -> bool:
        """A pair that is nearer than the sets are proved to be lies outside them, and is no answer."""
        agree = self.distance * (1 - self.tolerance) <= self.proved <= self.distance * (1 + self.tolerance)
        return self.pair is not None and (
            agree or (self.distance == 0 >= self.proved) or self.distance == math.inf
        )

    def offer(self, proposal: Proposal) -> bool:
        """Certify a proposal, keep what is better in it, and say whether the search is over."""
        scheme = self.scheme
        first, second = self.first.inward(proposal.first), self.second.inward(proposal.second)
        distance = scheme.distance(first, second)
        if self.pair is None or distance < self.distance or self.distance < self.proved:
            self.pair, self.distance = (first, second), distance
        if distance > 0:
            weights = scheme.weights(first, second) if proposal.weights is None else proposal.weights
            self.certify(weights, proposal.supports)
        return self.done

    def certify(self, weights: Floats, supports: tuple[Support, Support] | None = None) -> bool:
        """Keep the weights if they prove more. Says whether they prove anything finite."""
        weights = with_certainties(self.scheme, self.first, self.second, weights)
        moments = worst_moments(self.scheme, supports or (self.first.support, self.second.support), weights)
        proved = -sum(moments) / 2 - 2 * EPS * (abs(moments[0]) + abs(moments[1]))
        if proved > self.proved:
            self.proved, self.weights, self.offset = proved, weights, (moments[0] - moments[1]) / 2
        return math.isfinite(proved)
