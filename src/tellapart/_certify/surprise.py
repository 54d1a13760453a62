"""How surprising data are for every member of a region: p-values that hold at any n."""

from functools import cached_property

import numpy as np

from tellapart._base.arrays import Floats, weighted_sum
from tellapart._regions.region import Region
from tellapart._schemes.counting import TINY
from tellapart._schemes.gaussian import Gaussian
from tellapart._schemes.scheme import Scheme
from tellapart._sets.base import Binding
from tellapart._solve.certificate import with_certainties
from tellapart._solve.pair import nearest_members

_TILTS = np.array([[1.0], [1.5], [2.0]])
# A p-value this small is not worth lowering.
_SETTLED = 1e-12
_TRIED_AT_ONCE = 256


def _deviance(counts: Floats, expected: Floats) -> Floats:
    """The log likelihood ratio of each count's own rate against the expected one."""
    return np.asarray(counts * np.log((counts + TINY) / (expected + TINY)) - counts + expected)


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

    @cached_property
    def _entry_tests(self) -> int:
        lower, upper = self.ranges
        counted = slice(1) if self.freedom == 1 else slice(None)  # of two symbols, each mirrors the other
        most = 1 if self.scheme.sums_to_one else np.inf
        return max(int((lower[counted] > self.scheme.least).sum() + (upper[counted] < most).sum()), 1)

    def entry_tails(self, statistics: Floats, sizes: Floats) -> Floats:
        """For each row and entry, the p-values of too low and too high, times the number of such tests."""
        from scipy.special import betainc, gammainc, gammaincc, ndtr

        scheme, (lower, upper), n = self.scheme, self.ranges, sizes[:, None]
        tails = np.ones((*statistics.shape, 2))
        low, high = tails[..., 0], tails[..., 1]
        if isinstance(scheme, Gaussian):
            errors = np.sqrt(n * scheme.spread.variances)
            low[:], high[:] = ndtr((statistics - n * lower) / errors), ndtr((n * upper - statistics) / errors)
        elif scheme.sums_to_one:
            rest = np.maximum(n - statistics, 0.0)
            np.copyto(low, betainc(np.maximum(rest, 1e-9), statistics + 1, 1 - lower), where=rest > 0)
            np.copyto(high, betainc(np.maximum(statistics, 1e-9), rest + 1, upper), where=statistics > 0)
        else:
            low[:] = gammaincc(statistics + 1, n * lower)
            np.copyto(high, gammainc(np.maximum(statistics, 1e-9), n * upper), where=statistics > 0)
        return np.minimum(tails * (self._entry_tests * (1 + 1e-9)), 1.0)

    def by_entry(self, statistics: Floats, sizes: Floats, most: Floats) -> Floats:
        """Each row's least of `entry_tails`, or `most` if that is less."""
        least, needed = most.copy(), np.ones(len(most), dtype=bool)
        if self.scheme.least == 0:
            # A count's tail is at least the normal tail at its root deviance. That settles most rows, so a
            # short process need not load SciPy. Leaving a test out can only raise a p-value.
            n = sizes[:, None]
            edges = np.minimum(np.maximum(statistics, n * self.ranges[0]), n * self.ranges[1])
            deviances = _deviance(statistics, edges)
            if self.scheme.sums_to_one:
                deviances += _deviance(np.maximum(n - statistics, 0.0), np.maximum(n - edges, 0.0))
            worst = np.maximum.reduce(deviances, axis=1, initial=0.0)
            needed = ~(np.exp(-worst) * (self._entry_tests / 2.6) >= most * (1 + np.sqrt(2 * worst)))
        if needed.any():
            tails = self.entry_tails(statistics[needed], sizes[needed])
            least[needed] = np.minimum(least[needed], tails.min(axis=(1, 2)))
        return least

    def _nearest(self, estimate: Floats) -> tuple[Floats, Floats | None]:
        """The nearest member, and a solver's weights if one was needed."""
        if self.region.responds and (self.scheme.least == 0 or self.region.vertices is not None):
            return self.region.best_response(estimate), None
        point = Binding(self.scheme).box(estimate, estimate)
        search = nearest_members(self.scheme, point, self.region, 1e-2, rough=True)
        return search.pair[1] if search.pair else estimate, search.weights

    def _tail(self, ratios: Floats) -> Floats:
        """A bound on the chance of each log likelihood ratio: chi-square, or Agrawal's (2020) for counts."""
        if isinstance(self.scheme, Gaussian):
            from scipy.special import chdtrc

            return np.asarray(chdtrc(self.freedom, 2 * ratios))
        excess = np.minimum(np.maximum(ratios / self.freedom, 1.0), 1e6)
        return np.asarray(np.exp(self.freedom * (1 + np.log(excess) - excess)))

    def _ratios_against(self, member: Floats, statistics: Floats, sizes: Floats) -> Floats:
        expected = sizes[:, None] * member
        if isinstance(self.scheme, Gaussian):
            return np.asarray(
                (self.scheme.spread.whiten((statistics - expected).T) ** 2).sum(axis=0) / 2 / sizes
            )
        return np.asarray(_deviance(statistics, expected).sum(axis=1))

    def overall(self, statistics: Floats, sizes: Floats, most: Floats) -> Floats:
        """Each row's p-value of the likelihood ratio against the nearest member, or `most` if that is less.

        The ratio against any one member is no less, so a member found for one row settles many others.
        """
        least, waiting, solved = most.copy(), (most > _SETTLED).nonzero()[0], 0
        while len(waiting):
            at = waiting[0]
            nearest, weights = self._nearest(statistics[at] / sizes[at])
            # Going through all rows each time would take quadratic time.
            tried = waiting if solved & (solved - 1) == 0 else waiting[:_TRIED_AT_ONCE]
            unsettled = ~(
                self._tail(self._ratios_against(nearest, statistics[tried], sizes[tried])) >= most[tried]
            )
            if unsettled[0]:
                ratio = self._proved_ratio(statistics[at], sizes[at], nearest, weights)
                least[at] = min(least[at], self._tail(ratio)[0])
            kept = tried[1:][unsettled[1:]]
            waiting, solved = waiting[len(tried) - len(kept) :], solved + 1
            waiting[: len(kept)] = kept
        return least

    def _proved_ratio(self, statistic: Floats, n: float, nearest: Floats, weights: Floats | None) -> Floats:
        """Any weights bound the ratio against every member from below, through the support function."""
        scheme, estimate = self.scheme, statistic / n
        if weights is None:
            point = Binding(scheme).box(estimate, estimate)
            weights = with_certainties(scheme, point, self.region, scheme.weights(estimate, nearest))
        tilted = _TILTS * weights
        totals = [weighted_sum(statistic, row) for row in tilted]
        ratios = totals - n * scheme.log_moments(self.region.support, tilted)
        return np.asarray(np.fmax.reduce(ratios, initial=0.0, keepdims=True) * (1 - 1e-9))

    def residuals(self, statistic: Floats, n: float) -> Floats:
        """How many deviations each entry is above the nearest member."""
        estimate = statistic / n
        nearest = self._nearest(estimate)[0]
        if isinstance(self.scheme, Gaussian):
            variances = self.scheme.spread.variances
        else:
            variances = (nearest + estimate) / 2 + 1e-9 / n
        return np.asarray((estimate - nearest) * np.sqrt(n / variances))
