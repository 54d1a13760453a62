"""Training counts, for the discrete and Poisson schemes."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import betaincinv, chdtrc, gammainccinv, gammaincinv

from tellapart._base.arrays import Floats, Ints, finite_part, sums_by
from tellapart._regions.box import BoxRegion, SimplexBox
from tellapart._regions.combined import BandedRegion
from tellapart._regions.polytope import PolytopeRegion
from tellapart._regions.region import Region
from tellapart._schemes.scheme import Scheme
from tellapart._training.sample import FEW_ENTRIES, PILOT_SHARE, Sample
from tellapart._training.series import SIGNIFICANCE, Series

# The quantile functions are accurate to far better than this.
_OUTWARDS = 1e-9


def pearson_dispersion(scheme: Scheme, rows: Floats, sizes: Floats) -> float:
    """How many times more the rows vary than the scheme says, or 1 if not significantly more."""
    expected = np.outer(sizes, rows.sum(axis=0) / sizes.sum())
    usable = rows.sum(axis=0) >= 2
    freedom = (len(rows) - 1) * (int(usable.sum()) - scheme.sums_to_one)
    statistic = float(((rows - expected)[:, usable] ** 2 / expected[:, usable]).sum())
    return statistic / freedom if freedom > 0 and chdtrc(freedom, statistic) < SIGNIFICANCE / 2 else 1.0


def split_counts(
    scheme: Scheme, rows: Floats, sizes: Floats, rng: np.random.Generator
) -> tuple[Floats, float]:
    """The held-out counts and their n."""
    total = rows.sum(axis=0)
    if scheme.size - scheme.sums_to_one <= FEW_ENTRIES:
        return total, float(sizes.sum())
    if len(rows) >= 4 and pearson_dispersion(scheme, rows, sizes) > 1:
        # Thinned parts would share each row's own deviation, so whole rows are held out.
        first = math.ceil(PILOT_SHARE * len(rows))
        return rows[first:].sum(axis=0), float(sizes[first:].sum())
    held = rng.binomial(total.astype(np.int64), 1 - PILOT_SHARE).astype(np.float64)
    return held, float(held.sum() if scheme.sums_to_one else (1 - PILOT_SHARE) * sizes.sum())


class CountSample(Sample):
    """`rows` of counts with their `sizes`, of which `held` counts, with an n of `held_size`, are held out."""

    def __init__(self, scheme: Scheme, rows: Floats, sizes: Floats, held: Floats, held_size: float) -> None:
        self.scheme, self.rows, self.sizes, self.held, self.held_size = scheme, rows, sizes, held, held_size
        self.size = float(sizes.sum())
        self.split = scheme.size - scheme.sums_to_one > FEW_ENTRIES
        self.pilot_counts = rows.sum(axis=0) - self.split * held
        self.pilot_size = max(self.size - self.split * held_size, 1e-3 * self.size)

    def set_pilot(self, shape: Floats) -> None:
        """From a distribution fitted to `pilot_counts`."""
        self.pilot = (
            shape if self.scheme.sums_to_one else shape * (self.pilot_counts.sum() + 0.5) / self.pilot_size
        )

    @property
    def estimate(self) -> Floats:
        return self.held / self.held_size if self.held_size else self.pilot

    def rehearsal(self) -> "CountSample":
        held = self.pilot * self.held_size
        foretold = CountSample(self.scheme, held[None], np.array([self.held_size]), held, self.held_size)
        foretold.pilot = self.pilot
        return foretold

    def pilot_error(self) -> Floats:
        return np.sqrt(self.pilot / self.pilot_size) + 1 / self.pilot_size

    def dispersion(self, weights: Floats) -> float:
        """A score's variance over the rows, over what the scheme says; 1 unless significantly more."""
        scores, mean = finite_part(weights), self.rows.sum(axis=0) / self.size
        variance = self.scheme.variance(mean, scores)
        if len(self.rows) < 2 or variance <= 0:
            return 1.0
        series = Series((self.rows @ scores - self.sizes * (mean @ scores)) / np.sqrt(self.sizes * variance))
        if not series.exceeds(1.0) and series.is_independent and self._overall == 1:
            return 1.0
        if series.is_independent:
            return max(series.variance_bound(0.1), 1 + 1e-9)
        return max(series.per_term(len(self.rows) / 4), 1 + 1e-9)

    @cached_property
    def _overall(self) -> float:
        return pearson_dispersion(self.scheme, self.rows, self.sizes)

    @cached_property
    def _worst_dispersion(self) -> float:
        """A rate that varies from row to row shows most in the total, and in the largest entries."""
        largest = np.argsort(-self.rows.sum(axis=0))[:8]
        entries = [1.0 * (np.arange(self.scheme.size) == at) for at in largest]
        directions = entries if self.scheme.sums_to_one else [*entries, np.ones(self.scheme.size)]
        found = max(self._overall, *map(self.dispersion, directions))
        return found if found < 1.001 else 1.5 * found  # overdispersed counts have long tails too

    def inflation(self, n: float) -> float:
        return self._worst_dispersion

    def _box(self, counts: Floats, size: float, miss: float) -> BoxRegion:
        """Clopper-Pearson or Garwood intervals, which all hold but with this chance."""
        tail = miss / (2 * (1 if self.scheme.sums_to_one and len(counts) == 2 else len(counts)))
        some = np.maximum(counts, 1e-300)
        if not self.scheme.sums_to_one:
            lower, upper = gammaincinv(some, tail) / size, gammainccinv(counts + 1, tail) / size
            return BoxRegion(lower * (counts > 0) * (1 - _OUTWARDS), upper * (1 + _OUTWARDS))
        rest = np.maximum(size - counts, 0.0)
        lower = np.where(counts > 0, betaincinv(some, rest + 1, tail), 0.0)
        upper = np.where(rest > 0, 1 - betaincinv(np.maximum(rest, 1e-300), counts + 1, tail), 1.0)
        return SimplexBox(lower * (1 - _OUTWARDS), upper * (1 + _OUTWARDS) + 1e-15)

    def envelope(self, labels: Ints, miss: float) -> Region:
        fewer = self._worst_dispersion
        if not self.split:
            return self._box(self.held / fewer, self.held_size / fewer, miss)
        return BandedRegion(
            self._box(sums_by(labels, self.held) / fewer, self.held_size / fewer, miss), labels
        )

    def region(self, weights: Floats, miss: float) -> Region:
        fewer = self.dispersion(weights)
        size = self.held_size / fewer
        if not self.split or not size:
            return self._box(self.held / fewer, size, miss)
        levels, labels = np.unique(weights, return_inverse=True)
        counts, pilot = sums_by(labels, self.held) / fewer, sums_by(labels, self.pilot)
        if len(levels) <= 1 + self.scheme.sums_to_one:
            return BandedRegion(self._box(counts, size, miss), labels)
        # The bounds need the score's moment function near the duel's tilt, and less so its tilted variance.
        finite = finite_part(levels)
        growth = np.where(levels == -np.inf, 0.0, np.exp(np.minimum(1.19 * finite, 30.0)))
        centre = (pilot * growth) @ finite / (pilot @ growth) if self.scheme.sums_to_one else 0.0
        squares = growth * (finite - centre) ** 2
        rows = np.array([growth - 1, -squares, squares])
        limits = [
            self._bet(row, counts, size, pilot, miss * share)
            for row, share in zip(rows, (0.8, 0.07, 0.05), strict=True)
        ]
        totals = PolytopeRegion(
            self._box(counts, size, 0.08 * miss), rows, np.array(limits), np.zeros(3, dtype=bool)
        )
        return BandedRegion(totals, labels)

    def _bet(self, values: Floats, counts: Floats, size: float, pilot: Floats, miss: float) -> float:
        """An upper confidence bound on θ·values, by Markov's inequality for Π(1 − stake·value)."""
        centre = float(pilot @ values) if self.scheme.sums_to_one else 0.0
        values = values - centre
        stake = math.sqrt(-2 * math.log(miss) / (size * self.scheme.variance(pilot, values) + 1e-300))
        stake = min(stake, 0.8 / max(float(values.max()), 1e-300))
        log_mean = (math.log(miss) + float(counts @ np.log1p(-stake * values))) / size
        bound = -(math.expm1(log_mean) if self.scheme.sums_to_one else log_mean) / stake
        return centre + bound + _OUTWARDS * (abs(bound) + abs(centre))

    def as_saved(self) -> dict[str, Any]:
        held = {"held": self.held.astype(np.int64), "held_size": self.held_size}
        return {
            "kind": "counts",
            "rows": self.rows.astype(np.int64),
            "sizes": self.sizes,
            **held,
            "pilot": self.pilot,
        }
