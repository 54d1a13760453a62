"""How surprising data are for every member of a region: p-values that hold at any n."""

from functools import cached_property

import numpy as np
from scipy.special import betainc, chdtrc, gammainc, gammaincc, ndtr

from tellapart._base.arrays import Floats, weighted_sum
from tellapart._regions.region import Region
from tellapart._schemes.counting import Counting
from tellapart._schemes.gaussian import Gaussian
from tellapart._schemes.scheme import Scheme
from tellapart._sets.base import Binding
from tellapart._solve.certificate import with_certainties
from tellapart._solve.pair import nearest_members

_TILTS = np.array([[1.0], [1.5], [2.0]])


class Surprise:
    """Two tests of one region: each entry against its range, and all entries together."""

    def __init__(self, scheme: Scheme, region: Region) -> None:
        self.scheme, self.region = scheme, region
        self.freedom = scheme.size - scheme.sums_to_one

    @cached_property
    def ranges(self) -> tuple[Floats, Floats]:
        region, most = self.region, 1.0 if self.scheme.sums_to_one else np.inf
        lower, upper = region.lower, region.upper
        if region.size <= (64 if region.closed_form else 12) and region.vertices is None:
            supports = region.support(np.vstack([-np.eye(region.size), np.eye(region.size)]))
            lower, upper = (
                np.maximum(lower, -supports[: region.size]),
                np.minimum(upper, supports[region.size :]),
            )
        elif region.vertices is not None:
            lower, upper = region.vertices.min(axis=0) - 1e-15, region.vertices.max(axis=0) + 1e-15
        # A bound that only round-off keeps off the edge of the range is not worth a test.
        edge = self.scheme.least + 1e-13 * self.scheme.sums_to_one
        return np.where(lower <= edge, self.scheme.least, lower), np.where(upper >= most - 1e-13, most, upper)

    def entry_tails(self, statistics: Floats, sizes: Floats) -> Floats:
        """For each row and entry, the p-values of too low and too high, times the number of such tests."""
        scheme, (lower, upper), n = self.scheme, self.ranges, sizes[:, None]
        if isinstance(scheme, Gaussian):
            errors = np.sqrt(n * scheme.spread.variances)
            low, high = ndtr((statistics - n * lower) / errors), ndtr((n * upper - statistics) / errors)
        elif scheme.sums_to_one:
            rest = np.maximum(n - statistics, 0.0)
            low = np.where(rest > 0, betainc(np.maximum(rest, 1e-9), statistics + 1, 1 - lower), 1.0)
            high = np.where(statistics > 0, betainc(np.maximum(statistics, 1e-9), rest + 1, upper), 1.0)
        else:
            low = gammaincc(statistics + 1, n * lower)
            high = np.where(statistics > 0, gammainc(np.maximum(statistics, 1e-9), n * upper), 1.0)
        counted = slice(1) if self.freedom == 1 else slice(None)  # of two symbols, each mirrors the other
        tests = (lower[counted] > scheme.least).sum() + (
            upper[counted] < (1 if scheme.sums_to_one else np.inf)
        ).sum()
        return np.asarray(np.minimum(np.stack([low, high], axis=-1) * max(int(tests), 1) * (1 + 1e-9), 1.0))

    def overall(self, statistic: Floats, n: float) -> tuple[float, Floats]:
        """The p-value of the likelihood ratio against the nearest member, and standardised residuals.

        Any weights bound that ratio from below, through the support function, and its tail has a bound that
        does not depend on the member: chi-square for Gaussian rows, and Agrawal's (2020) for counts.
        """
        scheme, estimate = self.scheme, statistic / n
        point = Binding(scheme).box(estimate, estimate)
        if self.region.responds and (scheme.least == 0 or self.region.vertices is not None):
            nearest = self.region.best_response(estimate)
            weights = with_certainties(scheme, point, self.region, scheme.weights(estimate, nearest))
        else:
            search = nearest_members(scheme, point, self.region, 1e-2, rough=True)
            nearest, weights = search.pair[1] if search.pair else estimate, search.weights
        tilted = _TILTS * weights
        ratios = [weighted_sum(statistic, row) for row in tilted] - n * scheme.log_moments(
            self.region.support, tilted
        )
        ratio = max(float(np.nan_to_num(ratios, nan=0.0).max()) * (1 - 1e-9), 0.0)
        if isinstance(scheme, Counting):
            excess = max(ratio / self.freedom, 1.0)
            p_value = np.exp(-self.freedom * (min(excess, 1e6) - 1 - np.log(min(excess, 1e6))))
            variances = (nearest + estimate) / 2 + 1e-9 / n
        else:
            assert isinstance(scheme, Gaussian)
            p_value, variances = chdtrc(self.freedom, 2 * ratio), scheme.spread.variances
        return float(p_value), (estimate - nearest) * np.sqrt(n / variances)
