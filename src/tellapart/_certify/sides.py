"""One side of a duel: proved tails of a score, over all the members of a region."""

import math
from collections.abc import Callable
from functools import cached_property, partial
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np

from tellapart._base.arrays import EPS, Array, Floats
from tellapart._base.normal import log_normal_tail
from tellapart._certify.envelope import envelope_law
from tellapart._certify.lattice import LatticeLaw
from tellapart._certify.scores import Scoring
from tellapart._regions.region import Pooled, Region
from tellapart._schemes.scheme import Scheme

if TYPE_CHECKING:
    from tellapart._certify.fourier import Fourier
    from tellapart._certify.recursion import Recursion

Basis: TypeAlias = Literal["exact", "proved", "estimated"]

# Tilts, relative to the detector's own: fine where thresholds usually lie, and coarse beyond.
_OCTAVES = np.array([1.25, 1.5, 2, 2.5, 3, 4, 6])
TILTS = 2.0 ** np.concatenate([-_OCTAVES[::-1], np.arange(-8, 9) / 8, _OCTAVES])
_RUN = 128


class Side:
    """The exponential bound: Pr(score ≥ t) ≤ exp(n·log_moment − tilt·t), at the best of some tilts.

    `miss` is the chance that a training sample gave a region that misses the truth. For an estimated side,
    `wander` is a variance that averaging does not remove, and `longest` the largest n that it can speak for.
    """

    basis: Basis = "proved"
    miss = 0.0
    wander = 0.0
    longest = math.inf

    def __init__(self, tilts: Floats, log_moments: Floats) -> None:
        self.tilts, self.log_moments = tilts, log_moments

    @property
    def mean(self) -> float:
        """An upper bound on the mean score per unit of n."""
        return float((self.log_moments / self.tilts).min())

    def exponents(self, n: float, thresholds: Array) -> Floats:
        """The exponential bound's logarithm, for each threshold and tilt."""
        growth, fall = n * self.log_moments, self.tilts * thresholds[:, None]
        return np.asarray(growth * (1 + 4 * EPS * np.sign(growth)) - fall + 4 * EPS * np.abs(fall))

    def exponential(self, n: float, thresholds: Array) -> Floats:
        return np.asarray(self.exponents(n, thresholds).min(axis=1, initial=0.0))

    def candidates(self, n: float, thresholds: Array) -> dict[str, Floats]:
        """Every bound on ln Pr(score ≥ threshold) that applies, by name."""
        return {"exponential": self.exponential(n, thresholds)}

    def log_tail(self, n: float, thresholds: Array) -> Floats:
        return np.asarray(np.minimum.reduce(list(self.candidates(n, thresholds).values())))

    def quick_log_tail(self, n: float, thresholds: Array) -> Floats:
        """`log_tail` by the bounds that are cheap at scattered thresholds."""
        return self.log_tail(n, thresholds)

    def with_all_tilts(self) -> "Side":
        """The side that a sequential test uses."""
        return self

    def method(self, n: float, threshold: float) -> str:
        """The name of the least bound."""
        bounds = self.candidates(n, np.array([threshold]))
        return min(bounds, key=lambda name: bounds[name][0])


class PublishedSide(Side):
    """The exponential bound at the detector's own tilt alone."""

    def __init__(self, tilt: float, log_moment: float, widen: Callable[[], Side]) -> None:
        super().__init__(np.array([tilt]), np.array([log_moment]))
        self._widen = widen

    def with_all_tilts(self) -> Side:
        return self._widen()


class NormalSide(Side):
    """A normal score, whose worst tail is that of the largest mean."""

    def __init__(self, mean: float, variance: float, tilt: float = 1.0) -> None:
        tilts = tilt * TILTS
        super().__init__(tilts, tilts * mean + tilts**2 * variance / 2 + 4 * EPS * tilts * abs(mean))
        self._mean, self.variance = mean, variance

    @property
    def mean(self) -> float:
        return self._mean

    def candidates(self, n: float, thresholds: Array) -> dict[str, Floats]:
        excess = thresholds - n * self._mean - 2 * EPS * n * abs(self._mean)
        return {"normal": log_normal_tail(excess / math.sqrt(n * self.variance))}


class LatticeSide(Side):
    """Counts with integer scores. `deviation` is roughly that of one unit of n, and only sets grids."""

    def __init__(self, scheme: Scheme, region: Region, scores: Floats, tilt: float, deviation: float) -> None:
        self.poisson, self.deviation, self._tilt = not scheme.sums_to_one, deviation, tilt
        # A symbol that the region rules out cannot help the rival.
        self.levels, labels = np.unique(np.where(region.allowed, scores, -np.inf), return_inverse=True)
        self.region = region.pooled(labels, len(self.levels))
        self._latest_n = 0.0
        self._runs: dict[tuple[float, int], Floats] = {}
        tilts = tilt * TILTS
        super().__init__(tilts, scheme.log_moments(self.region.support, tilts[:, None] * self.levels))

    @cached_property
    def envelope(self) -> LatticeLaw | None:
        return envelope_law(self.region, self.levels, poisson=self.poisson)

    @cached_property
    def _excess(self) -> float:
        """How much larger the envelope's log moment is than the region's, in units of the distance."""
        if self.envelope is None or self._tilt * self.envelope.span > 500:
            return math.inf
        if self.envelope.is_constant:
            return 0.0
        _, middle, cumulant = self.envelope.tilted(self._tilt)
        excess = cumulant + self._tilt * middle - self.log_moments[len(TILTS) // 2]
        return float(excess / ((self._tilt * self.deviation) ** 2 / 2 + 1e-300))

    @property
    def is_tight(self) -> bool:
        """Whether the envelope is about as good as a member, so that no other bound can beat it."""
        return self._excess <= 1e-3

    @cached_property
    def _fourier(self) -> "Fourier":
        from tellapart._certify.fourier import Fourier

        return Fourier(self.region, self.levels, self.tilts, poisson=self.poisson)

    @cached_property
    def _recursion(self) -> "Recursion | None":
        from tellapart._certify.recursion import Recursion

        usable = not self.poisson and self.region.closed_form and not isinstance(self.region, Pooled)
        return Recursion(self.region, self.levels, self.deviation) if usable else None

    def candidates(self, n: float, thresholds: Array) -> dict[str, Floats]:
        exponents = self.exponents(n, thresholds)
        found = {}
        if self.envelope is not None and (self._excess < 1 or n * (self._tilt * self.deviation) ** 2 < 1e3):
            found["envelope"] = self.envelope.log_tails(n, thresholds)[1]
        found["exponential"] = np.minimum(exponents.min(axis=1), 0.0)
        if not self.is_tight:
            if self._recursion and n <= self._recursion.longest and found["exponential"].max() > -25:
                found["recursion"] = self._recursion.log_tail(int(n), thresholds)
            # The factor falls about as 1/tilt, which moves the best tilt up a little.
            best = (exponents - 0.8 * np.log(self.tilts))[:, 1::2].argmin(axis=1) * 2 + 1
            found["Fourier"] = np.zeros(len(best))
            for at in map(int, np.unique(best[found["exponential"] < -0.01])):
                found["Fourier"][best == at] = self._fourier.log_tail(
                    n, thresholds[best == at], self.tilts[at], self.log_moments[at], self.deviation
                )
        return found

    def quick_log_tail(self, n: float, thresholds: Array) -> Floats:
        """Samples often come one by one at the same n, and a run of thresholds costs little more than one."""
        if len(thresholds) != 1 or n != self._latest_n or thresholds[0] % 1 or len(self._runs) > _RUN:
            self._latest_n, self._runs = n, {}
            distinct, which = np.unique(thresholds, return_inverse=True)
            return self._cheap_tails(n, distinct)[which]
        run, at = divmod(int(thresholds[0]), _RUN)
        if (tails := self._runs.get((n, run))) is None:
            tails = self._runs[n, run] = self._cheap_tails(n, np.arange(_RUN) + float(run * _RUN))
        return tails[at : at + 1]

    def _cheap_tails(self, n: float, thresholds: Array) -> Floats:
        tails = self.exponential(n, thresholds)
        if self.envelope is not None and (near := (tails > -25) & (tails < -0.1)).any():
            tails[near] = np.minimum(tails[near], self.envelope.log_tails(n, thresholds[near])[1])
        return tails


class DispersedSide(Side):
    """Counts that vary `dispersion` times as much as their scheme says, as so many times fewer would."""

    basis = "estimated"

    def __init__(self, model: Side, dispersion: float, *, whole_n: bool) -> None:
        super().__init__(model.tilts / dispersion, model.log_moments / dispersion)
        self.model, self.dispersion, self.whole_n = model, dispersion, whole_n

    def candidates(self, n: float, thresholds: Array) -> dict[str, Floats]:
        fewer = max(1, math.floor(n / self.dispersion)) if self.whole_n else n / self.dispersion
        deflated = self.model.log_tail(fewer, np.floor(thresholds * (fewer / n)))
        return {"measured dispersion": np.maximum(deflated, self.model.log_tail(n, thresholds))}


def make_side(scheme: Scheme, region: Region, scoring: Scoring, sign: int, *, published: bool) -> Side:
    """The tails of sign·score over a region."""
    scores = sign * scoring.scores + 0.0
    if published:
        log_moment = float(scheme.log_moments(region.support, scoring.tilt * scores[None])[0])
        return PublishedSide(
            scoring.tilt, log_moment, partial(_real_side, scheme, region, scores, scoring.tilt)
        )
    if scheme.least < 0:
        return _real_side(scheme, region, scores, scoring.tilt)
    return LatticeSide(scheme, region, scores, scoring.tilt, scoring.deviation)


def _real_side(scheme: Scheme, region: Region, scores: Floats, tilt: float) -> Side:
    """For scores that need not be whole numbers."""
    if scheme.least < 0:
        return NormalSide(float(region.support(scores[None])[0]), scheme.variance(scores, scores), tilt)
    return Side(tilt * TILTS, scheme.log_moments(region.support, np.outer(tilt * TILTS, scores)))
