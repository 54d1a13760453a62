"""The detector whose worst expected loss over two convex sets is least.

Its dual is nature's problem: choose a share λ and a member of each set, so that the masses a = λp and
b = (1 − λ)q leave the best score as costly as can be. That is convex in (a, b). Nature's choice says how far
from the best a detector may be, and the reported loss comes from the sets' support functions alone.
"""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tellapart._base.arrays import EPS, Floats, Ints
from tellapart._base.errors import InputError, SolverError
from tellapart._base.names import unknown_name
from tellapart._conic.program import Program, each, fixed, product, require_hellinger, sums
from tellapart._schemes.detector import Detector
from tellapart._schemes.gaussian import Gaussian
from tellapart._schemes.scheme import Scheme
from tellapart._sets.base import Set
from tellapart._solve.certificate import with_certainties
from tellapart._solve.pair import Pair, nearest_members
from tellapart._solve.rivals import Rivals, exp_above
from tellapart._solve.surrogates import SURROGATES, Surrogate

if TYPE_CHECKING:
    from tellapart._conic.solver import Solver

LOSSES = ("exponential", *SURROGATES)
# Shares of what the best detector gains over a score of 0: the search ends at the first, and fails beyond the
# second.
_AIM, _ACCEPTABLE = 1e-6, 1e-2


class _Attempt(NamedTuple):
    """Weights; their proved loss; and a loss that, by a solver's word, no detector gets below."""

    weights: Floats
    loss: float
    floor: float


def minimax_detector(
    scheme: Scheme, first: Set, second: Set, *, loss: str = "exponential", intercept: bool = True
) -> Detector:
    """The detector with the least worst-case expected loss on one unit of n, over two convex sets.

    `loss` is "exponential" or, for `Discrete`, "hinge", "logistic" or "squared". `loss_value` is proved: no
    member of either set gives the detector a larger expected loss. With `intercept=False` the offset is 0,
    and the weights are 0 too if no others do better.
    """
    if not isinstance(loss, str) or loss not in LOSSES:
        raise unknown_name("loss", loss, LOSSES)
    if not isinstance(intercept, bool | np.bool_):
        raise InputError(f"intercept must be True or False, not {intercept!r}.")
    rivals = Rivals.of(scheme, first, second)
    if loss != "exponential":
        if not scheme.sums_to_one:
            raise InputError(f'The {loss} loss needs a Discrete scheme: use loss="exponential".')
        surrogate = SURROGATES[loss]
        weights, value = _best(rivals, _surrogate_attempts(rivals, surrogate), surrogate.at_zero)
        return Detector(weights, loss_value=value)
    pair = rivals.hardest_pair()
    if intercept:
        return Detector(
            pair.detector.weights, pair.detector.offset, loss_value=exp_above(-pair.distance_lower)
        )
    if scheme.sums_to_one:  # the counts add up to n, so the weights can hold the offset
        weights = pair.detector.weights + pair.detector.offset
        return Detector(weights, loss_value=exp_above(max(rivals.log_losses(weights))))
    weights, log_value = _best(rivals, _direct_attempts(rivals, pair), 0.0, noise=1e-8 * pair.distance)
    return Detector(weights, loss_value=exp_above(log_value, most=1.0))


def _best(
    rivals: Rivals, attempts: Iterator[_Attempt], at_zero: float, noise: float = 1e-10
) -> tuple[Floats, float]:
    """The best weights and their loss. `noise` is a shortfall too small to matter."""
    weights, value, floor = np.zeros(rivals.scheme.size), at_zero, -math.inf
    for attempt in attempts:
        floor = max(floor, attempt.floor)
        if attempt.loss < value:
            weights, value = attempt.weights, attempt.loss
        if value - floor <= _AIM * (at_zero - value) + noise:
            break
    if value > at_zero - 1e-9:
        rivals.hardest_pair()  # it explains an overlap, or an empty set
    if not value - floor <= _ACCEPTABLE * (at_zero - value) + 100 * noise:
        raise SolverError("The minimax detector was not found: the sets nearly touch, or are badly scaled.")
    return weights, value


def _shared_out(rivals: Rivals) -> tuple[Program, Ints, Ints]:
    """A program in which a and b are members of the sets, times two shares that add up to 1."""
    program = Program()
    shares = program.variables(2, 0.0, 1.0)
    program.require("nonnegative", each(shares))
    program.require("zero", sums(shares) - fixed(1.0))
    a, b = (region.declare(program, int(at)) for region, at in zip(rivals.regions, shares, strict=True))
    return program, a, b


def _solver(program: Program, sizes: Floats | None = None) -> "Solver":
    from tellapart._conic.solver import Solver

    return Solver(program, sizes)


def _surrogate_attempts(rivals: Rivals, surrogate: Surrogate) -> Iterator[_Attempt]:
    first, second = rivals.regions
    both = first.allowed & second.allowed
    certain = np.where(first.allowed, surrogate.certain, np.where(second.allowed, -surrogate.certain, 0.0))

    def judged(scores: Floats, a: Floats, b: Floats) -> _Attempt:
        scores = np.where(both, scores, certain) + 0.0
        worst = max(
            float(region.support(np.where(region.allowed, surrogate.loss(sign * scores), 0.0)[None])[0])
            for region, sign in ((first, -1), (second, 1))
        )
        return _Attempt(scores, max(worst, 0.0) * (1 + 8 * EPS), surrogate.least_cost(a, b))

    def from_pair(p: Floats, q: Floats, weights: Floats) -> _Attempt:
        scores, odds = surrogate.equalised(p, q, np.clip(2 * weights, -700, 700))
        share = (1 + math.tanh(odds / 2)) / 2
        return judged(scores, share * p, (1 - share) * q)

    def from_program(gap: float, sizes: Floats) -> Iterator[_Attempt]:
        program, a, b = _shared_out(rivals)
        start = program.rows
        terms = surrogate.require_costs(program, a[both], b[both], gap)
        gains, scales = np.zeros(program.size), np.ones(program.size)
        scales[a] = scales[b] = sizes
        for variables, gain in terms:
            gains[variables], scales[variables] = gain, sizes[both]
        solver = _solver(program, scales)
        found = solver.maximise(gains, size=gap**2)
        if found.point is not None:
            # The multipliers give each symbol's two costs, even where both members vanish.
            costs = gains + solver.pull(found.multipliers, slice(start, None))
            yield judged(surrogate.scores_within(costs[a], costs[b]), found.point[a], found.point[b])

    # Boxes, total variation and contamination have one pair that is the hardest for every loss (Huber and
    # Strassen). For other sets that pair is only a guess, and shows the scale of the problem.
    if not (responsive := first.responds and second.responds):
        yield from from_program(0.5, np.ones(first.size))
    pair = rivals.hardest_pair()
    if responsive and (search := nearest_members(rivals.scheme, first, second, 1e-12)).pair:
        yield from_pair(*search.pair, rivals.scheme.weights(*search.pair))
    yield from_pair(pair.first, pair.second, pair.detector.weights + pair.detector.offset)
    gap = min(0.5, math.sqrt(2 * pair.distance))
    yield from from_program(gap, np.maximum(pair.first + pair.second, min(gap**2, 1 / first.size)))
    yield from from_program(1.0, np.ones(first.size))


def _direct_attempts(rivals: Rivals, pair: Pair) -> Iterator[_Attempt]:
    """Without an offset, for Gaussian and Poisson data. Losses are logarithms here."""
    scheme, (first, second) = rivals.scheme, rivals.regions
    gaussian = isinstance(scheme, Gaussian)
    typical = np.sqrt(scheme.spread.variances) if isinstance(scheme, Gaussian) else pair.first + pair.second
    value = pair.distance
    for sizes in (np.maximum(typical, 1e-3 * typical.max()), np.ones(scheme.size)):
        if (found := _solve_direct(rivals, sizes, value)) is None:
            continue
        weights, a, b = found
        floor = -(4 if gaussian else 2) * scheme.distance(a, b)
        value = max(-floor, 1e-6 * pair.distance)
        # Along an unbounded set, the best weights sit at the edge of those whose loss is finite.
        reach = np.abs(weights) * (sizes if gaussian else 1.0)
        snapped = np.where(reach > 1e-7 * reach.max(), weights, 0.0)
        for tried in (weights, *(snapped * (1 - shrink) for shrink in (1e-9, 1e-7, 1e-5, 1e-3))):
            tried = with_certainties(scheme, first, second, tried)
            yield _Attempt(tried, max(rivals.log_losses(tried)), floor)


def _solve_direct(rivals: Rivals, sizes: Floats, value: float) -> tuple[Floats, Floats, Floats] | None:
    """The weights, and nature's a and b. `value` is the expected size of the objective."""
    scheme, (first, second) = rivals.scheme, rivals.regions
    program, a, b = _shared_out(rivals)
    both = np.ones(scheme.size, dtype=bool) if scheme.least < 0 else first.allowed & second.allowed
    terms = program.variables(int(both.sum()), 0.0, 0.0)  # bounds that keep these out of any repair
    gains, squares, scales = np.zeros(program.size), np.zeros(program.size), np.ones(program.size)
    scales[a] = scales[b] = sizes
    if isinstance(scheme, Gaussian):
        root = scheme.spread.root
        coloured = each(terms, root) if scheme.spread.is_diagonal else product(root, terms)
        rows = program.require("zero", coloured - each(a) + each(b))
        squares[terms], scales[terms] = 1.0, math.sqrt(value)
    else:
        gap = min(0.3, math.sqrt(value / sizes.sum()))
        rows = require_hellinger(program, each(a[both]), each(b[both]), each(terms), gap)
        gains[terms], gains[a[~both]], gains[b[~both]] = -2.0, -1.0, -1.0
        scales[terms] = np.minimum(sizes[both] * gap**2, value)
    solver = _solver(program, scales)
    found = solver.maximise(gains, squares, size=value)
    if found.point is None:
        return None
    if scheme.least < 0:
        return solver.repaired(gains, found.multipliers)[rows], found.point[a], found.point[b]
    pull = solver.pull(found.multipliers, rows)  # exp(∓weights) − 1
    logs = np.log1p(np.maximum([pull[a], pull[b]], -1 + 1e-16))
    return (logs[1] - logs[0]) / 2, np.maximum(found.point[a], 0.0), np.maximum(found.point[b], 0.0)
