"""The tail of a Gaussian score, when training rows have a say in it."""

import math

import numpy as np

from tellapart._base.arrays import Array, Floats
from tellapart._base.normal import log_normal_tail
from tellapart._certify.sides import NormalSide
from tellapart._training.rows import CAUTION, MEAN_SHARE, RowSample, window_means


class MeasuredSide(NormalSide):
    """A score of at most this `mean`, whose noise is that of the samples' held-out rows.

    The tail is proved for independent normal rows if the rows are the hypothesis's `own` and look so.
    Otherwise it is estimated from how they really vary. Either way it is never below what the rows themselves
    show. `wander` is the variance that averaging does not remove, and `longest` the largest n that was
    measured.
    """

    def __init__(
        self, mean: float, scores: Floats, samples: list[RowSample], miss: float, *, own: bool
    ) -> None:
        scheme = samples[0].scheme
        measured = [(sample, sample.scored(scores)) for sample in samples]
        self._suspect = [series for sample, series in measured if sample.contradicts_model(scores)]
        self.basis = "proved" if own and not self._suspect else "estimated"
        if scheme.covariance is None:
            level = (1 - MEAN_SHARE) * miss if self.basis == "proved" else 0.2
            self._model = max(series.variance_bound(level) for _, series in measured)
        else:
            self._model = scheme.variance(scores, scores)
        # Each sample's scores, moved to where the rest of the hypothesis puts them.
        self._shown = [
            part @ scores + mean - (sample.mean_bound(scores, miss) if own else series.mean)
            for sample, series in measured
            for part in ([sample.first, sample.held] if own and sample.split else [sample.held])
        ]
        self.wander = max(sample.wander_of(scores) for sample in samples) if self._suspect else 0.0
        self._mean_error = max([0.0, *(series.mean_error for series in self._suspect if own)])
        # Wander is measured too roughly to lean on, so averaging may go only as far as leaves it a small
        # part.
        reaches = [
            min(series.length / 4, series.variance / self.wander / 10)
            for series in self._suspect
            if self.wander
        ]
        self.longest = min(reaches, default=math.inf)
        horizon = max(len(sample.held) for sample in samples) / 6
        super().__init__(mean, self._per_row(horizon) + horizon * self.wander)

    def _per_row(self, n: float) -> float:
        return max([self._model, *(series.per_term(n) for series in self._suspect)])

    def candidates(self, n: float, thresholds: Array) -> dict[str, Floats]:
        excess, variance = thresholds / n - self.mean, self._per_row(n) / n + self.wander
        z = excess / math.sqrt(variance)
        if self._mean_error:  # the mean's margin may not be enough, and no n makes that chance small
            z = np.minimum(
                z, (excess + CAUTION * self._mean_error) / math.sqrt(variance + self._mean_error**2)
            )
        tail = log_normal_tail(z)
        for scores in self._shown:
            if n <= len(scores):
                totals = np.sort(window_means(scores, int(n))) * n
                with np.errstate(divide="ignore"):
                    tail = np.maximum(tail, np.log(1 - totals.searchsorted(thresholds) / len(totals)))
        return {"normal" if self.basis == "proved" else "measured variation": tail}
