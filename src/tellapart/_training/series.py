"""How the mean of a stretch of a series varies, when its terms may be correlated or wander."""

import math

import numpy as np
from scipy.fft import irfft, next_fast_len, rfft
from scipy.special import chdtrc, chdtri, fdtrc, ndtr, stdtrit

from tellapart._base.arrays import Floats

# The level at which a series is taken to contradict independence, normality or a known variance.
SIGNIFICANCE = 0.01
_BATCHES = 6
# A series that is worth fewer independent terms than this has not shown that it settles.
_SETTLED = 15
_WANDER_LEVEL = 0.003


class Series:
    """Short-range correlation comes from the autocovariances, and is worth `freedom` independent terms.

    `wander` is the variance of a level that no amount of averaging is known to remove.
    """

    def __init__(self, values: Floats) -> None:
        self.length, self.mean = len(values), float(values.mean())
        centred = values - self.mean
        self.variance = max(float(centred @ centred) / (self.length - 1), (1e-9 * self.mean) ** 2, 1e-200)
        padded = next_fast_len(self.length * 3 // 2 + 2, real=True)
        covariances = irfft(np.abs(rfft(centred, padded)) ** 2, padded)[: self.length // 2 + 1] / self.length
        # Geyer's rule: keep the autocovariances for as long as neighbouring pairs add up to more than 0.
        pairs = covariances[: len(covariances) // 2 * 2].reshape(-1, 2).sum(axis=1)
        self._lagged = covariances[1 : max(2 * int(np.r_[pairs <= 0, True].argmax()), 2)]
        self._bias = 1 / max(1 - (2 * len(self._lagged) + 1) / self.length, 0.2)
        self.freedom = max(self.length / (2 * len(self._lagged) + 1), 2.0)

        batches = np.array([part.mean() for part in np.array_split(centred, min(_BATCHES, self.length))])
        between, batch, gaps = float(batches.var(ddof=1)), self.length / len(batches), len(batches) - 1
        lags = covariances[1 : 1 + min(10, self.length // 4)] / self.variance
        self.independence = 3 * min(
            chdtrc(max(len(lags), 1), self.length * float(lags @ lags)),
            ndtr(-math.sqrt(self.length) * float(lags[:1].sum())),
            chdtrc(gaps, gaps * between * batch / self.variance),
        )
        self.is_independent = bool(self.independence > SIGNIFICANCE)
        # It wanders if batches differ by more than nearby terms explain, or if it is worth very few terms.
        near = self._lagged[: max(4, self.length // 40)]
        explained = (self.variance + 2 * max(float(near.sum()), 0.0)) / batch
        unexplained = fdtrc(gaps, self.length / len(near), between / explained) < _WANDER_LEVEL
        unsettled = self.length * self.variance < _SETTLED * self._short_range(self.length)
        self.wander = between if (unexplained or unsettled) and not self.is_independent else 0.0

        standard = centred / math.sqrt(self.variance)
        squares = standard * standard
        shape = (
            float(squares @ standard) ** 2 / 6
            + max(float(squares @ squares) - 3 * self.length, 0.0) ** 2 / 24
        )
        self.is_normal = bool(chdtrc(2, shape / self.length) > SIGNIFICANCE / 3)

    def _short_range(self, n: float) -> float:
        """n times the variance of the mean of n terms. Negative correlation earns no credit."""
        shares = np.maximum(1 - np.arange(1, len(self._lagged) + 1) / n, 0.0)
        return max(self.variance + 2 * float(shares @ self._lagged), self.variance) * self._bias

    def exceeds(self, variance: float) -> bool:
        """Whether the terms vary significantly more than this."""
        return bool(chdtrc(self.length - 1, (self.length - 1) * self.variance / variance) < SIGNIFICANCE)

    def variance_bound(self, miss: float) -> float:
        """Exact for independent normal terms: their variance is larger with this chance."""
        return float(self.variance * (self.length - 1) / chdtri(self.length - 1, 1 - miss))

    def mean_margin(self, miss: float) -> float:
        """Exact for independent normal terms: their mean is more than this above `mean` with this chance."""
        return float(-stdtrit(self.length - 1, miss)) * math.sqrt(self.variance / self.length)

    def per_term(self, n: float) -> float:
        """A cautious estimate of n times the variance of the mean of n consecutive terms, wander aside."""
        freedom = max(self.freedom, self.length / (2 * min(n, len(self._lagged)) + 1))
        return float(self._short_range(n) * freedom / chdtri(freedom, 0.8))

    @property
    def mean_error(self) -> float:
        """A cautious estimate of the standard error of `mean`."""
        return math.sqrt(self.per_term(self.length) / self.length)
