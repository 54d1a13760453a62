"""How the mean of a stretch of a series varies, when its terms may be correlated or drift."""

import math

import numpy as np
from scipy.special import chdtrc, chdtri, ndtr, stdtrit

from tellapart._base.arrays import Floats

# The level at which a series is taken to contradict independence, normality or a known variance.
SIGNIFICANCE = 0.01
_BATCHES = 6


class Series:
    """Short-range correlation comes from the autocovariances. What batches show beyond it is `drift`."""

    def __init__(self, values: Floats) -> None:
        self.length, self.mean = len(values), float(values.mean())
        centred = values - self.mean
        self.variance = max(float(centred @ centred) / (self.length - 1), (1e-9 * self.mean) ** 2, 1e-200)
        spectrum = np.abs(np.fft.rfft(centred, 2 * self.length)) ** 2
        covariances = np.fft.irfft(spectrum)[: self.length // 2 + 1] / self.length
        # Geyer's rule: keep the autocovariances for as long as neighbouring pairs add up to more than 0.
        pairs = covariances[: len(covariances) // 2 * 2].reshape(-1, 2).sum(axis=1)
        self._lagged = covariances[1 : max(2 * int(np.r_[pairs <= 0, True].argmax()), 2)]
        self._bias = 1 / max(1 - (2 * len(self._lagged) + 1) / self.length, 0.2)
        batches = np.array([part.mean() for part in np.array_split(centred, min(_BATCHES, self.length))])
        between, batch = float(batches.var(ddof=1)), self.length / len(batches)
        freedom = len(batches) - 1
        expected = self._short_range(batch) / batch
        self.drift = between if chdtrc(freedom, freedom * between / expected) < 0.05 else 0.0
        self.freedom = max(self.length / (2 * len(self._lagged) + 1), 2.0)
        lags = covariances[1 : 1 + min(10, self.length // 4)] / self.variance
        standard = centred / math.sqrt(self.variance)
        self.is_independent = (
            min(
                chdtrc(max(len(lags), 1), self.length * float(lags @ lags)),
                ndtr(-math.sqrt(self.length) * float(lags[:1].sum())),
                chdtrc(freedom, freedom * between * batch / self.variance),
            )
            > SIGNIFICANCE / 3
        )
        shape = float((standard**3).mean()) ** 2 / 6 + max(float((standard**4).mean()) - 3, 0.0) ** 2 / 24
        self.is_normal = chdtrc(2, self.length * shape) > SIGNIFICANCE / 3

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
        """A cautious estimate of n times the variance of the mean of n consecutive terms."""
        freedom = max(self.freedom, self.length / (2 * min(n, len(self._lagged)) + 1))
        return float(self._short_range(n) * freedom / chdtri(freedom, 0.9) + n * self.drift)

    def cautious_margin(self, miss: float) -> float:
        """`mean_margin`, estimated from the variation that the series really shows."""
        margin = -stdtrit(self.freedom, miss) * math.sqrt(self._short_range(self.length) / self.length)
        return float(max(margin, -stdtrit(_BATCHES - 1, miss) * math.sqrt(self.drift / 2)))
