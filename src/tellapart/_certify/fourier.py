"""A bound for any region and any n, from the modulus of an inversion formula.

For every fixed θ, with M(z) = E exp(z·score) per unit of n, and the gains g of a kernel,

    Pr(S ≥ t) ≤ exp(−λt) · Σ_j |g_j| · |M(λ + iω_j)|ⁿ.

M, or for Poisson its logarithm, is linear in θ, so the support function finds each term's worst case. At the
best tilt the terms' phases agree to first order, so taking moduli loses next to nothing.
"""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tellapart._base.arrays import EPS, Array, Floats
from tellapart._certify.kernels import kernels
from tellapart._regions.polytope import PolytopeRegion
from tellapart._regions.region import Pooled, Region

_NARROW_FAN = np.array([-1.0, -0.25, -0.05, 0.05, 0.25, 1.0])
_FULL_FAN = np.linspace(-math.pi, math.pi, 13)
# Members with less than this share of the worst member's variance are bounded apart, by the exponential
# bound.
_QUIET = 0.35
_LOUD_PRICES = np.array([0, 0.25, 0.5, 1, 2, 4, 8])
_QUIET_PRICES = (0, 0.25, 0.4, 0.5, 0.6)
_BENDS = (0, -0.3, -0.6, -1.2, -2.5, 0.5)
_MOST_RELAXED_LEVELS = 250
_BLOCK = 40_000  # moduli at a time, which stay in the cache


class _Table(NamedTuple):
    """Bounds on ln|M| less the log moment, at each frequency; and each kernel's gains there.

    With `quiet` log moments, which bound the members of low variance, `decay` holds only for the others.
    """

    decay: Floats
    gains: Floats
    quiet: Floats | None = None


class Fourier:
    """`region` has one entry per level, of which the first may be −∞."""

    def __init__(self, region: Region, levels: Floats, tilts: Floats, *, poisson: bool) -> None:
        self.region, self.tilts, self.poisson = region, tilts, poisson
        self.finite = np.isfinite(levels)
        self.levels = np.where(self.finite, levels, 0.0)
        self._tables: dict[tuple[float, float], list[_Table]] = {}

    def log_tail(
        self, n: float, thresholds: Array, tilt: float, log_moment: float, deviation: float
    ) -> Floats:
        """`log_moment` is the region's at this tilt, and `deviation` only sets the grid."""
        best = np.zeros(len(thresholds))
        if tilt * np.abs(self.levels).max() > 200 or not math.isfinite(log_moment):
            return best
        rough_n = 2.0 ** math.ceil(math.log2(n))
        if (tilt, rough_n) not in self._tables:
            reach = min(tilt * deviation * math.sqrt(rough_n), 100.0)
            self._tables[tilt, rough_n] = self._make(rough_n, tilt, log_moment, (3.5 * reach + 6) / tilt)
        for decay, gains, quiet in self._tables[tilt, rough_n]:
            factor = math.log(float((gains @ np.exp(np.minimum(n * decay, 300.0))).min()) + 1e-300)
            bound = n * log_moment - tilt * thresholds + factor
            if quiet is not None:
                bound = np.maximum(bound, (n * quiet - np.outer(thresholds, self.tilts)).min(axis=1))
            best = np.minimum(
                best, bound + 1e-9 + 8 * EPS * (n * abs(log_moment) + 64 * tilt * np.abs(thresholds))
            )
        return best

    def _make(self, n: float, tilt: float, log_moment: float, period: float) -> list[_Table]:
        angles, gains = kernels(tilt, period)
        growth = np.exp(tilt * self.levels) * self.finite
        whole = self.region.inner if isinstance(self.region, Pooled) else None
        relaxable = isinstance(whole, PolytopeRegion) and len(growth) <= _MOST_RELAXED_LEVELS
        if self.poisson or (self.region.vertices is None and not relaxable):
            return [_Table(self._by_support(n, growth, log_moment, angles, gains[0]), gains)]
        worst = np.abs(self.region.farthest(growth)) + 1e-300
        squares = (self.levels - (worst * growth) @ self.levels / (worst @ growth)) ** 2 * self.finite
        hulls = [self.region.vertices]
        if isinstance(self.region, Pooled) and isinstance(whole, PolytopeRegion):
            # Each relaxation is tight for members of another variance, and each is valid for all.
            hulls = [
                whole.relaxed(growth - 1 + bend * tilt**2 * squares, self.region.labels) for bend in _BENDS
            ]
        excess = squares - _QUIET * float(worst @ squares)
        found = [
            self._at_vertices(hull, n, worst, excess, tilt, log_moment, angles)
            for hull in hulls
            if hull is not None
        ]
        tables = []
        if found:
            every, loud, quiet = (np.min(part, axis=0) for part in zip(*found, strict=True))
            tables = [_Table(every, gains), _Table(loud, gains, quiet)]
        if whole is not None and self.region.lower.any():
            tables.append(_Table(self._by_support(n, growth, log_moment, angles, gains[0]), gains))
        return tables

    def _waves(self, angles: Floats) -> Floats:
        """Masses times these are the two parts of Σ masses·exp(iω·level), and a bound on their round-off."""
        phases = np.outer(self.levels, angles)
        return np.array(
            [np.cos(phases), np.sin(phases), 2 * EPS * (len(self.levels) + 8 + 2 * np.abs(phases))]
        )

    def _at_vertices(
        self,
        vertices: Floats,
        n: float,
        worst: Floats,
        excess: Floats,
        tilt: float,
        log_moment: float,
        angles: Floats,
    ) -> tuple[Floats, Floats, Floats]:
        """The decay of all members and of those with θ·excess ≥ 0, and the log moments of the others.

        A quiet member's |M| hardly decays, though its true tail is tiny. A price on `excess` keeps each kind
        out of the other's bound, by weak duality. A modulus plus a price is convex, so it is largest at a
        vertex.
        """
        growth = np.exp(tilt * self.levels - log_moment) * self.finite
        round_off = (len(growth) + 64 + 4 * self.tilts * np.abs(self.levels).max()) * EPS
        totals, prices = vertices @ growth * (1 + round_off[-1]), vertices @ excess
        matters = totals > math.exp(-60 / n)
        charged = prices * tilt**2 * _LOUD_PRICES[:, None]
        largest = np.outer((totals + charged)[:, ~matters].max(axis=1, initial=1e-300), np.ones(len(angles)))
        waves, step = np.hstack(list(self._waves(angles))), max(_BLOCK // len(angles), 16)
        masses, charged = _sparse_if_large(vertices[matters] * growth), charged[:, matters]
        for block in (slice(at, at + step) for at in range(0, charged.shape[1], step)):
            real, imaginary, slack = (masses[block] @ waves).reshape(-1, 3, len(angles)).swapaxes(0, 1)
            moduli = np.sqrt(real * real + imaginary * imaginary) + slack + round_off[-1]
            for most, price in zip(largest, charged[:, block], strict=True):
                np.maximum(most, (moduli + price[:, None]).max(axis=0), out=most)
        decays = np.log(largest).clip(max=0.0)
        with np.errstate(over="ignore", invalid="ignore"):
            each = np.exp(np.outer(self.levels, self.tilts)) * self.finite[:, None]
            moments, charges = (
                vertices @ each * (1 + round_off),
                np.outer(prices, self.tilts**2 * (worst @ each)),
            )
            quiet = np.min([(moments - price * charges).max(axis=0) for price in _QUIET_PRICES], axis=0)
        return (
            decays[0],
            np.min(decays, axis=0),
            np.log(np.where(np.isfinite(quiet), quiet, np.inf).clip(1e-300)),
        )

    @cached_property
    def _floor(self) -> Floats:
        """What every member has at least."""
        region, size = self.region, len(self.levels)
        held = np.ones(size, dtype=bool)
        if not region.closed_form and size > 12:
            # Each level costs a solve, but one solve finds a member that lacks many of them.
            typical, costs = region.farthest(np.zeros(size)), 2 + np.cos(np.arange(size) ** 2.0)
            for _ in range(4):
                held &= region.farthest(-costs * held) > 1e-6 * typical
        floor = np.maximum(region.lower, 0.0) * ~held
        floor[held] = np.maximum(-region.support(-np.eye(size)[held]), 0.0) if held.any() else 0.0
        return floor

    def _by_support(
        self, n: float, growth: Floats, log_moment: float, angles: Floats, gains: Floats
    ) -> Floats:
        # The part that all members share decays as any law does, and the rest may not decay at all.
        shared = self._floor * growth
        real, imaginary, slack = shared @ self._waves(angles)
        lost = shared.sum() - (real if self.poisson else np.hypot(real, imaginary)) - 2 * slack
        decay = -lost if self.poisson else np.log1p(-np.minimum(lost / math.exp(log_moment), 1 - 1e-9))
        decay = np.minimum(decay, 0.0)
        terms = gains * np.exp(n / 2 * decay)
        # Each frequency costs calls to a solver, unless there is a closed form.
        affordable = len(angles) if self.region.closed_form else 60 if self.poisson else 10
        chosen = np.argsort(-terms[1:])[:affordable] + 1
        chosen = chosen[terms[chosen] > 3e-4 * terms[0]]
        if len(chosen):
            decay[chosen] = np.minimum(decay[chosen], self._log_moduli(growth, angles[chosen]) - log_moment)
        return np.asarray(decay)

    def _log_moduli(self, growth: Floats, angles: Floats) -> Floats:
        if self.poisson:
            phases = np.outer(angles, self.levels)
            slack = (
                4
                * EPS
                * growth
                * (2 + np.abs(phases) + np.abs(np.log(growth + ~self.finite)))
                * (self.levels != 0)
            )
            return self.region.support(growth * np.cos(phases) - 1 + slack)
        nudge = 1e-3 / max(np.ptp(self.levels), 1)
        moments = self.region.support(growth * np.exp(np.outer([nudge, -nudge], self.levels)))
        # Phases are taken about the worst member's tilted mean, so that its M is nearly real.
        phases = np.outer(angles, self.levels - np.log(moments[0] / moments[1]) / (2 * nudge))
        slack = 4 * EPS * growth * (4 + np.abs(phases) + np.abs(np.log(growth + ~self.finite)))
        # Support lines at a fan of angles enclose M in a polygon. At low frequencies a narrow fan holds it.
        widest = np.abs(phases).max(axis=1) + 1e-9
        fans = np.outer(widest, _NARROW_FAN), np.tile(_FULL_FAN, (len(angles), 1))
        moduli = np.empty(len(angles))
        for rows, fan in zip((widest < 1.5, widest >= 1.5), fans, strict=True):
            if rows.any():
                directions = growth * np.cos(phases[rows, None] - fan[rows, :, None]) + slack[rows, None]
                lines = self.region.support(directions.reshape(-1, len(growth))).reshape(len(directions), -1)
                moduli[rows] = _farthest_in_sectors(lines[:, :-1], lines[:, 1:], np.diff(fan[rows])).max(
                    axis=1
                )
        return np.asarray(np.log(moduli * (1 + 16 * EPS) + 1e-300))


def _sparse_if_large(vertices: Floats) -> Any:
    """A vertex of a simplex that has few cuts has few entries."""
    if vertices.size < 100_000 or 10 * np.count_nonzero(vertices) > vertices.size:
        return vertices
    from scipy.sparse import csr_array

    return csr_array(vertices)


def _farthest_in_sectors(left: Floats, right: Floats, angle: Floats) -> Array:
    """The largest modulus between two unit vectors `angle` apart, given bounds on the projections on both."""
    left, right = np.maximum(left, 0.0), np.maximum(right, 0.0)
    half = angle / 2
    corner = np.hypot((left + right) / (2 * np.cos(half)), (left - right) / (2 * np.sin(half)))
    return np.asarray(np.minimum(corner, np.minimum(left, right) / np.cos(angle)))
