"""A bound for any region and any n, from the modulus of the inversion formula in `lattice`.

For every fixed θ, with M(z) = E exp(z·score) per unit of n,

    Pr(S ≥ t) ≤ exp(−λt) · (1/N) Σ_j |M(λ + iω_j)|ⁿ / |1 − exp(−λ − iω_j)|.

M, or for Poisson its logarithm, is linear in θ, so each term's worst case is found by the support function.
The term at ω = 0 alone is the exponential bound; the others recover most of the factor that it loses.
"""

import math
from functools import cached_property

import numpy as np

from tellapart._base.arrays import EPS, Array, Floats, Ints
from tellapart._certify.lattice import geometric_gains
from tellapart._regions.region import Region

_MOST_POINTS = 2**21
_MOST_PRODUCTS = 4e7
# How many frequencies get a support call, with and without a closed form.
_REFINED = {True: 1500, False: 12}
_NARROW_FAN = np.array([-1.0, -0.25, -0.05, 0.05, 0.25, 1.0])
_FULL_FAN = np.linspace(-math.pi, math.pi, 13)


class Fourier:
    """`region` has one entry per level, and the first level may be −∞."""

    def __init__(self, region: Region, levels: Floats, *, poisson: bool) -> None:
        self.region, self.poisson = region, poisson
        self.finite = np.isfinite(levels)
        self.levels = np.where(self.finite, levels, 0.0).astype(np.int64)
        self._tables: dict[tuple[float, int], tuple[Floats, Floats]] = {}

    @cached_property
    def _floor(self) -> Floats:
        """What every member has at least."""
        return np.maximum(-self.region.support(-np.eye(len(self.levels))), 0.0)

    def log_factor(self, n: float, tilt: float, log_moment: float, deviation: float) -> float:
        """ln of what multiplies the exponential bound at this tilt. `log_moment` is that bound's."""
        rough_n = 2 ** (math.ceil(2 * math.log2(n)) / 2)
        reach = tilt * deviation * math.sqrt(rough_n)
        points = 2 * math.ceil((min(reach**2 / 2, 700) + 5 * reach + 5) / tilt / 2)
        if points > _MOST_POINTS or tilt * np.abs(self.levels).max() > 200 or not math.isfinite(log_moment):
            return 0.0
        if (tilt, points) not in self._tables:
            self._tables[tilt, points] = self._table(rough_n, tilt, log_moment, points)
        decay, gains = self._tables[tilt, points]
        return min(0.0, math.log(gains @ np.exp(n * decay)) + 1e-9)

    def _table(self, n: float, tilt: float, log_moment: float, points: int) -> tuple[Floats, Floats]:
        """At each frequency up to π: a bound on ln|M| less `log_moment`, and the term's weight."""
        angles = np.arange(points // 2 + 1) * (2 * math.pi / points)
        gains = np.abs(geometric_gains(tilt, angles)) * 2 / points
        gains[[0, -1]] /= 2
        growth = np.exp(tilt * self.levels) * self.finite
        vertices = self.region.vertices
        if vertices is not None and not self.poisson:
            decay = self._at_vertices(vertices * growth / math.exp(log_moment), points, n)
            if decay is not None:
                return decay, gains
        # The part that all members share decays as any law does, and the rest may not decay at all.
        shared = self._floor * growth
        transform = np.fft.rfft(np.bincount(self.levels % points, shared, points))
        lost = shared.sum() * (1 - 64 * EPS) - (transform.real if self.poisson else np.abs(transform))
        decay = -lost if self.poisson else np.log1p(-np.minimum(lost / math.exp(log_moment), 1 - 1e-9))
        decay = np.minimum(decay, 0.0)
        terms = gains * np.exp(n / 1.5 * decay)
        chosen = np.argsort(-terms[1:])[: _REFINED[self.region.closed_form]] + 1
        chosen = chosen[terms[chosen] > 1e-4 * terms[0]]
        if len(chosen):
            middle = 0.0 if self.poisson else self._middle(growth)
            decay[chosen] = np.minimum(
                decay[chosen], self._by_support(growth, angles[chosen], middle) - log_moment
            )
        return decay, gains

    def _at_vertices(self, tilted: Floats, points: int, n: float) -> Floats | None:
        """A modulus is convex, so it is largest at a vertex. One that is far from the worst needs no transform."""
        totals = tilted.sum(axis=1)
        matters = totals > math.exp(-20 / n)
        if matters.sum() * points > _MOST_PRODUCTS:
            return None
        largest = np.full(points // 2 + 1, totals[~matters].max(initial=1e-300))
        at: Ints = self.levels % points
        for block in np.array_split(tilted[matters], 1 + matters.sum() * points // 1_000_000):
            laws = np.zeros((len(block), points))
            np.add.at(laws, (slice(None), at), block)
            largest = np.maximum(largest, np.abs(np.fft.rfft(laws)).max(axis=0, initial=0.0))
        return np.minimum(np.log(largest + (len(at) + 128) * EPS), 0.0)

    def _middle(self, growth: Floats) -> float:
        """The tilted mean of the worst member, to within a difference quotient."""
        nudge = 1e-4 / max(int(np.ptp(self.levels)), 1)
        moments = self.region.support(growth * np.exp(np.outer([nudge, -nudge], self.levels)))
        return float(np.log(moments[0] / moments[1]) / (2 * nudge))

    def _by_support(self, growth: Floats, angles: Floats, middle: float) -> Floats:
        phases = angles[:, None] * (self.levels - middle)
        slack = 4 * EPS * growth * (2 + np.abs(phases))
        if self.poisson:
            return self.region.support(growth * np.cos(phases) - 1 + slack * (self.levels != 0))
        # Support lines at a fan of angles enclose M in a polygon. At low frequencies a narrow fan holds it.
        widest = np.abs(phases).max(axis=1)
        moduli = np.empty(len(angles))
        for rows, fan in (
            (widest < 1.5, widest[:, None] * _NARROW_FAN),
            (widest >= 1.5, _FULL_FAN + 0 * angles[:, None]),
        ):
            if rows.any():
                directions = growth * np.cos(phases[rows, None] - fan[rows, :, None]) + slack[rows, None]
                lines = self.region.support(directions.reshape(-1, len(growth))).reshape(len(directions), -1)
                moduli[rows] = _farthest_in_sectors(lines[:, :-1], lines[:, 1:], np.diff(fan[rows])).max(
                    axis=1
                )
        return np.asarray(np.log(moduli * (1 + 16 * EPS) + 1e-300))


def _farthest_in_sectors(left: Floats, right: Floats, angle: Floats) -> Array:
    """The largest modulus between two unit vectors `angle` apart, given bounds on the projections on both."""
    left, right = np.maximum(left, 0.0), np.maximum(right, 0.0)
    half = angle / 2
    corner = np.hypot((left + right) / (2 * np.cos(half)), (left - right) / (2 * np.sin(half)))
    return np.minimum(corner, np.minimum(left, right) / np.cos(angle))
