"""Training rows in time order, for the Gaussian scheme: fitted on the first stretch, measured on the rest."""

import math
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import chdtri, fdtri

from tellapart._base.arrays import Floats, Ints
from tellapart._base.errors import InputError
from tellapart._base.normal import normal_quantile
from tellapart._regions.region import Region
from tellapart._schemes.gaussian import Gaussian
from tellapart._schemes.spread import Spread
from tellapart._training.means import chi_square_ball, half_space
from tellapart._training.sample import Sample
from tellapart._training.series import SIGNIFICANCE, Series

FEWEST_ROWS = 20
# Of a side's chance of a miss, the share that goes to the mean when the variance needs a bound too.
MEAN_SHARE = 0.8
# How many standard errors are added to a mean that can only be estimated.
CAUTION = 1.645
_MOST_ROWS_SCREENED = 200_000


def window_means(values: Floats, n: int) -> Floats:
    """The mean of each stretch of n rows."""
    middle = values.mean(axis=0)
    totals = np.cumsum(np.concatenate([np.zeros((1, *values.shape[1:])), values - middle]), axis=0)
    return np.asarray((totals[n:] - totals[:-n]) / n + middle)


def shrunk_covariance(deviations: Floats, independent: float, scale: Floats) -> Floats:
    """A covariance that is safe to invert, from rows about 0 that are worth so many independent ones."""
    covariance = deviations.T @ deviations / len(deviations)
    variances = np.maximum(covariance.diagonal(), (1e-7 * scale) ** 2 + 1e-200)
    correlations = covariance / np.sqrt(np.outer(variances, variances))
    np.fill_diagonal(correlations, 0.0)
    noise = ((1 - correlations**2) ** 2).sum() - len(variances)
    share = float(np.clip(noise / independent / ((correlations**2).sum() + 1e-300), 1e-6, 1.0))
    return np.asarray(
        ((1 - share) * correlations + np.eye(len(variances))) * np.sqrt(np.outer(variances, variances))
    )


class RowSample(Sample):
    scheme: Gaussian

    def __init__(self, scheme: Gaussian, rows: Floats) -> None:
        if len(rows) < FEWEST_ROWS:
            raise InputError(
                "The training sample is too short: without a covariance it needs at least "
                f"{FEWEST_ROWS} rows, "
                f"and has {len(rows)}."
            )
        self.scheme, self.rows, self.size, self.split = scheme, rows, len(rows), scheme.size > 1
        # Half, unless much less already fits a covariance well.
        first = max(len(rows) // 6, min(len(rows) // 2, 300 * scheme.size))
        self.first, self.held = (rows[:first], rows[first:]) if self.split else (rows, rows)
        self.pilot, self.held_size = self.first.mean(axis=0), len(self.held)
        self._latest: tuple[Floats, Series] | None = None

    @property
    def estimate(self) -> Floats:
        return np.asarray(self.held.mean(axis=0))

    def pilot_error(self) -> Floats:
        return np.asarray(self.first.std(axis=0) / math.sqrt(len(self.first)))

    @cached_property
    def _channels(self) -> list[Series]:
        return [Series(column) for column in self.rows[-_MOST_ROWS_SCREENED:].T]

    @cached_property
    def channel_wander(self) -> Floats:
        """Each channel's own, unless a series of pure noise might show it among so many channels."""
        least = SIGNIFICANCE / len(self._channels)
        return np.array([series.wander * (series.independence < least) for series in self._channels])

    def scored(self, weights: Floats) -> Series:
        """The held-out rows' score. One bound asks for the same one several times."""
        if (latest := self._latest) is None or not np.array_equal(latest[0], weights):
            latest = self._latest = weights.copy(), Series(self.held @ weights)
        return latest[1]

    def wander_of(self, weights: Floats) -> float:
        """Channels that wander may cancel in training and not later, so each also counts on its own."""
        return max(self.scored(weights).wander, float(weights**2 @ self.channel_wander))

    def contradicts_model(self, weights: Floats) -> bool:
        """Whether the rows, or their score, vary in a way that the scheme says they do not."""
        series = self.scored(weights)
        too_wide = self.scheme.covariance is not None and series.exceeds(
            self.scheme.variance(weights, weights)
        )
        correlated = min(channel.independence for channel in self._channels) < SIGNIFICANCE / len(weights) / 2
        return too_wide or correlated or not (series.is_independent and series.is_normal)

    def mean_bound(self, weights: Floats, miss: float) -> float:
        series = self.scored(weights)
        if self.contradicts_model(weights):
            # A level that wanders may go as far again as it has gone.
            return series.mean + CAUTION * series.mean_error + 2 * math.sqrt(self.wander_of(weights))
        miss /= 1 if self.split else 2  # without a split, the rows chose the score's sign
        if self.scheme.covariance is None:
            return series.mean + series.mean_margin(MEAN_SHARE * miss)
        return series.mean + normal_quantile(miss) * math.sqrt(
            self.scheme.variance(weights, weights) / len(self.held)
        )

    def region(self, weights: Floats, miss: float) -> Region:
        return half_space(weights, self.mean_bound(weights, miss))

    @cached_property
    def spread(self) -> Spread:
        """The rows' own covariance, for tests of fit."""
        covariance = shrunk_covariance(self.rows - self.rows.mean(axis=0), len(self.rows), np.abs(self.pilot))
        return Spread(covariance, self.scheme.names, "The training rows' covariance")

    @cached_property
    def _white(self) -> Floats:
        return self.spread.whiten((self.rows - self.rows.mean(axis=0)).T).T

    @cached_property
    def _slow(self) -> list[Series]:
        """The channels, raw and whitened, whose rows are not independent."""
        standard = (self.rows - self.rows.mean(axis=0)) / np.sqrt(self.spread.variances)
        every = map(Series, np.hstack([standard, self._white])[-_MOST_ROWS_SCREENED:].T)
        return [series for series in every if not series.is_independent]

    def inflation(self, n: float) -> float:
        size, length = self.scheme.size, len(self.rows)
        freedom = max(length - size, 3)
        estimated = size * fdtri(size, freedom, 0.999) * max(length / freedom, 1.0) / chdtri(size, 0.001)
        found = float(estimated) * max(
            [1.0, *(series.per_term(n) + n * series.wander for series in self._slow)]
        )
        if n <= length / 2:  # no stretch of the training rows themselves should look unusual
            stretches = (window_means(self._white, int(n)) ** 2).sum(axis=1) * n
            found = max(found, float(np.quantile(stretches, 0.998) / chdtri(size, 0.003)))
        return found

    def envelope(self, labels: Ints, miss: float) -> Region:
        return chi_square_ball(
            self.rows.mean(axis=0), self.spread, self.size / self.inflation(self.size), miss
        )

    def as_saved(self) -> dict[str, Any]:
        return {"kind": "rows", "rows": self.rows}


def pooled_covariance(samples: list[RowSample]) -> Floats:
    """What the scores are fitted to: the covariance of means over stretches about as long as a test needs."""
    size = samples[0].scheme.size
    scale = np.abs([sample.pilot for sample in samples]).max(axis=0)

    def over(n: int) -> Floats:
        parts = [window_means(sample.first, n) - sample.pilot for sample in samples]
        deviations = np.vstack([part * math.sqrt(n / len(part)) for part in parts])
        rows = sum(len(sample.first) for sample in samples)
        return shrunk_covariance(deviations * math.sqrt(len(deviations) / len(parts)), rows / n, scale)

    # Steer the scores away from channels that wander. Rows that fit the model have none.
    wander = np.diag(np.sum([sample.channel_wander for sample in samples], axis=0))
    single = over(1) + wander
    gaps = np.array([a.pilot - b.pilot for at, a in enumerate(samples[:20]) for b in samples[:at]]).reshape(
        -1, size
    )
    nearest = (gaps * np.linalg.solve(single, gaps.T).T).sum(axis=1).min(initial=np.inf)
    stretch = int(min(30 / (nearest + 1e-12), min(len(sample.first) for sample in samples) / (20 * size)))
    return np.asarray(over(stretch) + stretch * wander if stretch > 1 else single)
