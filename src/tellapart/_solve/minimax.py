"""The detector whose worst expected loss over two convex sets is least."""

import math
from collections.abc import Iterator
from itertools import starmap

import numpy as np

from tellapart._base.arrays import EPS, Floats
from tellapart._base.errors import InputError
from tellapart._base.names import check_choice
from tellapart._schemes.detector import Detector
from tellapart._schemes.scheme import Scheme
from tellapart._sets.base import Set
from tellapart._solve.mixtures import by_mixing
from tellapart._solve.nature import Attempt, best_of, inner_sizes, shared_out, shares_at
from tellapart._solve.no_intercept import direct_attempts
from tellapart._solve.rivals import Rivals, exp_above
from tellapart._solve.surrogates import SURROGATES, Surrogate

LOSSES = ("exponential", *SURROGATES)


def minimax_detector(
    scheme: Scheme, first: Set, second: Set, *, loss: str = "exponential", intercept: bool = True
) -> Detector:
    """The detector with the least worst-case expected loss on one unit of n, over two convex sets.

    `loss` is "exponential" or, for `Discrete`, "hinge", "logistic" or "squared". `loss_value` is proved: no
    member of either set gives the detector a larger expected loss. With `intercept=False` the offset is 0,
    and the weights are 0 too if no others do better.
    """
    check_choice("loss", loss, LOSSES)
    if not isinstance(intercept, bool | np.bool_):
        raise InputError(f"intercept must be True or False, not {intercept!r}.")
    rivals = Rivals.of(scheme, first, second)
    if loss != "exponential":
        if not scheme.sums_to_one:
            raise InputError(f'The {loss} loss needs a Discrete scheme: use loss="exponential".')
        return surrogate_detector(rivals, SURROGATES[loss])
    pair = rivals.hardest_pair()
    if intercept:
        return Detector(
            pair.detector.weights, pair.detector.offset, loss_value=exp_above(-pair.distance_lower)
        )
    if scheme.sums_to_one:  # the counts add up to n, so the weights can hold the offset
        weights = pair.detector.weights + pair.detector.offset
        return Detector(weights, loss_value=exp_above(max(rivals.log_losses(weights))))
    weights, log_value = best_of(rivals, direct_attempts(rivals, pair), 0.0, noise=1e-8 * pair.distance + EPS)
    return Detector(weights, loss_value=exp_above(log_value, most=1.0))


def surrogate_detector(rivals: Rivals, surrogate: Surrogate) -> Detector:
    weights, value = best_of(rivals, _Game(rivals, surrogate).attempts(), surrogate.at_zero, noise=1e-11)
    return Detector(weights, loss_value=value)


class _Game:
    """Ways to find the minimax scores of symbols."""

    def __init__(self, rivals: Rivals, surrogate: Surrogate) -> None:
        self.rivals, self.surrogate = rivals, surrogate
        self.first, self.second = rivals.regions
        self.both = self.first.allowed & self.second.allowed

    def attempts(self) -> Iterator[Attempt]:
        """The cheapest first."""
        first, second, size = self.first, self.second, self.first.size
        blurred = []
        if not (responsive := first.responds and second.responds):
            if size > 100 and first.vertices is not None and second.vertices is not None:
                yield from starmap(self._judged, by_mixing(self.surrogate, first.vertices, second.vertices))
            # At this scale a solver may blur sets that nearly touch, so such an answer waits to the last.
            for attempt in self._by_program(0.5, np.ones(size)):
                if attempt.floor > self.surrogate.at_zero - 1e-3:
                    blurred.append(attempt)
                else:
                    yield attempt
        # Boxes, total variation and contamination have one pair that is the hardest for every loss (Huber and
        # Strassen). For other sets that pair is only a guess, and shows the scale of the problem.
        pair = self.rivals.hardest_pair()
        p, q = pair.first, pair.second
        yield self._by_pair(p, q, pair.detector.weights + pair.detector.offset)
        for _ in range(3 * responsive):
            for _ in range(12):
                q = second.best_response(p := first.best_response(q))
            yield self._by_pair(p, q, self.rivals.scheme.weights(p, q))
        gap = min(0.5, math.sqrt(2 * pair.distance))
        sizes = np.maximum(p + q, min(gap**2, 1 / size))
        yield from self._by_program(gap, sizes)
        inner = inner_sizes(self.rivals, pair.detector.weights)
        yield from self._by_program(gap, sizes, inner)
        yield from self._by_program(1.0, np.ones(size), inner)
        yield from blurred

    def _judged(self, scores: Floats, a: Floats, b: Floats) -> Attempt:
        first, second, loss, certain = self.first, self.second, self.surrogate.loss, self.surrogate.certain
        sides = np.where(first.allowed, certain, np.where(second.allowed, -certain, 0.0))
        scores = np.where(self.both, scores, sides) + 0.0
        worst = max(
            float(region.support(np.where(region.allowed, loss(sign * scores), 0.0)[None])[0])
            for region, sign in ((first, -1), (second, 1))
        )
        return Attempt(scores, max(worst, 0.0) * (1 + 8 * EPS), self.surrogate.least_cost(a, b))

    def _by_pair(self, p: Floats, q: Floats, weights: Floats) -> Attempt:
        scores, odds = self.surrogate.equalised(p, q, np.clip(2 * weights, -700, 700))
        own, other = shares_at(odds)
        return self._judged(scores, own * p, other * q)

    def _by_program(self, gap: float, sizes: Floats, inner: Floats | None = None) -> Iterator[Attempt]:
        from tellapart._conic.solver import Solver

        program, a, b = shared_out(self.rivals)
        start, declared = program.rows, program.size
        terms = self.surrogate.require_costs(program, a[self.both], b[self.both], gap)
        gains, scales = np.zeros(program.size), np.ones(program.size)
        if inner is not None and len(inner) == declared:
            scales[:declared] = inner
        scales[a] = scales[b] = sizes
        for variables, gain in terms:
            gains[variables] = gain
            scales[variables] = sizes[self.both]
        solver = Solver(program, scales)
        found = solver.maximise(gains, size=gap**2)
        if found.point is not None:
            # The multipliers give each symbol's two costs, even where both members vanish.
            costs = gains + solver.pull(found.multipliers, slice(start, None))
            scores = self.surrogate.scores_within(costs[a], costs[b])
            yield self._judged(scores, found.point[a], found.point[b])
