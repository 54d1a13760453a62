"""The tail of a Gaussian score, when training rows have a say in it."""

import math

import numpy as np

from tellapart._base.arrays import Array, Floats
from tellapart._base.normal import log_normal_tail
from tellapart._certify.sides import NormalSide
from tellapart._training.rows import MEAN_SHARE, RowSample, window_means
from tellapart._training.series import Series


class MeasuredSide(NormalSide):
    """A score of at most this `mean`, whose noise is that of the samples' held-out rows.

    The tail is proved for independent normal rows if the rows are the hypothesis's `own` and look so. Otherwise
    it is estimated from how they really vary. Either way it is never below what the rows themselves show.
    """

    def __init__(
        self, mean: float, scores: Floats, samples: list[RowSample], miss: float, *, own: bool
    ) -> None:
        scheme = samples[0].scheme
        measured = [(sample, Series(sample.held @ scores)) for sample in samples]
        if scheme.covariance is None:
            self._model = max(series.variance_bound((1 - MEAN_SHARE) * miss) for _, series in measured)
        else:
            self._model = scheme.variance(scores, scores)
        self._suspect = [series for sample, series in measured if sample.contradicts_model(scores)]
        # Each sample's scores, moved to where the rest of the hypothesis puts them.
        self._shown = [
            part @ scores + mean - (sample.mean_bound(scores, miss) if own else series.mean)
            for sample, series in measured
            for part in ([sample.first, sample.held] if own else [sample.held])
        ]
        self.basis = "proved" if own and not self._suspect else "estimated"
        self.drift = max([0.0, *(series.drift for series in self._suspect)])
        longest = max(len(sample.held) for sample in samples) / 6
        super().__init__(mean, self._per_row(longest))

    def _per_row(self, n: float) -> float:
        return max([self._model, *(series.per_term(n) for series in self._suspect)])

    def candidates(self, n: float, thresholds: Array) -> dict[str, Floats]:
        tail = log_normal_tail((thresholds - n * self.mean) / math.sqrt(n * self._per_row(n)))
        for scores in self._shown:
            if n <= len(scores):
                totals = np.sort(window_means(scores, int(n))) * n
                with np.errstate(divide="ignore"):
                    tail = np.maximum(tail, np.log(1 - totals.searchsorted(thresholds) / len(totals)))
        return {"normal" if self.basis == "proved" else "measured variation": tail}
