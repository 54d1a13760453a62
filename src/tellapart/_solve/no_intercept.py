"""The direct test with no offset, for Gaussian and Poisson data. Losses are logarithms here."""

import math
from collections.abc import Iterator

import numpy as np

from tellapart._base.arrays import Floats
from tellapart._conic.program import each, require_hellinger
from tellapart._schemes.gaussian import Gaussian
from tellapart._solve.certificate import with_certainties, worst_moments
from tellapart._solve.nature import Attempt, equalising_odds, shared_out, shares_at
from tellapart._solve.pair import Pair
from tellapart._solve.programs import drawn_in, require_whitened, weights_from
from tellapart._solve.rivals import Rivals


def direct_attempts(rivals: Rivals, pair: Pair) -> Iterator[Attempt]:
    scheme, (first, second) = rivals.scheme, rivals.regions
    spread = scheme.spread if isinstance(scheme, Gaussian) else None
    typical = np.sqrt(spread.variances) if spread else pair.first + pair.second

    def judged(weights: Floats, a: Floats, b: Floats) -> Iterator[Attempt]:
        floor = -(4 if spread else 2) * scheme.distance(a, b)
        for tried in (weights, *(less for _, less in drawn_in(weights, typical if spread else 1.0))):
            tried = with_certainties(scheme, first, second, tried)
            yield Attempt(tried, max(rivals.log_losses(tried)), floor)

    if first.responds and second.responds and (spread is None or spread.is_diagonal):
        yield from judged(*_by_responses(rivals, pair))
    value = pair.distance
    members = np.abs(pair.first) + np.abs(pair.second)
    for sizes in (members, typical, np.full(scheme.size, members.max())):
        if found := _by_program(rivals, np.maximum(sizes, 1e-3 * sizes.max()), value):
            yield from judged(*found)
            value = max(scheme.distance(*found[1:]), 1e-6 * pair.distance)


def _by_responses(rivals: Rivals, pair: Pair) -> tuple[Floats, Floats, Floats]:
    """The weights, and nature's a and b, for boxes: at given shares, each entry is a problem of its own."""
    scheme, (first, second) = rivals.scheme, rivals.regions

    def choice(odds: float) -> tuple[Floats, Floats, Floats]:
        own, other = shares_at(odds)
        q = second.best_response(pair.first * (own / other))
        p = first.best_response(q * (other / own))
        q = second.best_response(p * (own / other))
        return scheme.weights(own * p, other * q) * (2 if scheme.least < 0 else 1), p, q

    def excess(odds: float) -> float:
        weights, p, q = choice(odds)
        losses = worst_moments(scheme, (lambda rows: rows @ p, lambda rows: rows @ q), weights)
        return losses[0] - losses[1]

    odds = equalising_odds(excess)
    (weights, p, q), (own, other) = choice(odds), shares_at(odds)
    return weights, own * p, other * q


def _by_program(rivals: Rivals, sizes: Floats, value: float) -> tuple[Floats, Floats, Floats] | None:
    """The weights, and nature's a and b. `value` is the expected size of the objective."""
    from tellapart._conic.solver import Solver

    scheme, (first, second) = rivals.scheme, rivals.regions
    program, a, b = shared_out(rivals)
    both = np.ones(scheme.size, dtype=bool) if scheme.least < 0 else first.allowed & second.allowed
    terms = program.variables(int(both.sum()), 0.0, 0.0)  # bounds that keep these out of any repair
    gains, squares, scales = np.zeros(program.size), np.zeros(program.size), np.ones(program.size)
    scales[a] = scales[b] = sizes
    if isinstance(scheme, Gaussian):
        rows = require_whitened(program, scheme.spread, terms, a, b)
        squares[terms], scales[terms] = 1.0, math.sqrt(value)
    else:
        gap = min(0.3, math.sqrt(value / sizes.sum()))
        rows = require_hellinger(program, each(a[both]), each(b[both]), each(terms), gap)
        gains[terms], gains[a[~both]], gains[b[~both]] = -2.0, -1.0, -1.0
        scales[terms] = np.minimum(sizes[both] * gap**2, value)
    solver = Solver(program, scales)
    found = solver.maximise(gains, squares, size=value)
    if found.point is None:
        return None
    if scheme.least < 0:
        return solver.repaired(gains, found.multipliers)[rows], found.point[a], found.point[b]
    pull = solver.pull(found.multipliers, rows)
    return weights_from(pull[a], pull[b]), np.maximum(found.point[a], 0.0), np.maximum(found.point[b], 0.0)
