"""The dual of a minimax detector: nature's problem.

Nature chooses a share λ and a member of each set, so that the masses a = λp and b = (1 − λ)q leave the best
score as costly as can be. That is convex in (a, b). Nature's choice says how far from the best a detector may
be, while the detector's own loss comes from the sets' support functions alone.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from tellapart._base.arrays import Floats, Ints
from tellapart._base.errors import SolverError
from tellapart._conic.program import Program, each, fixed, sums
from tellapart._solve.rivals import Rivals

# Shares of what the best detector gains over a score of 0. A search ends within the first of the floor, and
# fails beyond the second.
_AIM, _ACCEPTABLE = 1e-6, 1e-2


class Attempt(NamedTuple):
    """Weights; their proved loss; and a loss that, by a solver's word, no detector gets below."""

    weights: Floats
    loss: float
    floor: float


def best_of(
    rivals: Rivals, attempts: Iterator[Attempt], at_zero: float, noise: float
) -> tuple[Floats, float]:
    """The best weights and their loss. `noise` is a shortfall too small to matter."""
    weights, value, floor = np.zeros(rivals.scheme.size), at_zero, -math.inf
    floors = []
    for attempt in attempts:
        floors.append(attempt.floor)
        if attempt.loss < value:
            weights, value = attempt.weights, attempt.loss
        # A floor above a proved loss comes from members that lie outside their sets.
        most = value + _ACCEPTABLE * (at_zero - value) + 100 * noise
        floor = max((each for each in floors if each <= most), default=-math.inf)
        if value - floor <= _AIM * (at_zero - value) + noise:
            break
    if value > at_zero - 1e-9:
        rivals.hardest_pair()  # it explains an overlap, or an empty set
    if not value - floor <= _ACCEPTABLE * (at_zero - value) + 100 * noise:
        raise SolverError("The minimax detector was not found: the sets nearly touch, or are badly scaled.")
    return weights, value


def shared_out(rivals: Rivals) -> tuple[Program, Ints, Ints]:
    """A program in which a and b are members of the sets, times two shares that add up to 1."""
    program = Program()
    shares = program.variables(2, 0.0, 1.0)
    program.require("nonnegative", each(shares))
    program.require("zero", sums(shares) - fixed(1.0))
    a, b = (region.declare(program, int(at)) for region, at in zip(rivals.regions, shares, strict=True))
    return program, a, b


def inner_sizes(rivals: Rivals, weights: Floats) -> Floats:
    """The sizes of the variables of `shared_out`, where each set suits the weights least."""
    from tellapart._conic.solver import Solver

    sizes = [np.ones(2)]
    for region, sign in zip(rivals.regions, (-1, 1), strict=True):
        program = Program()
        x = region.declare(program)
        gains = np.zeros(program.size)
        gains[x] = sign * np.tanh(weights)
        point = Solver(program).maximise(gains).point
        inner = np.ones(program.size - len(x)) if point is None else np.abs(point[len(x) :])
        sizes += [np.ones(len(x)), np.maximum(inner, 0.1 * inner.max(initial=0.0) or 1.0)]
    return np.concatenate(sizes)


def shares_at(odds: float) -> tuple[float, float]:
    """λ and 1 − λ, from ln(λ/(1 − λ))."""
    return math.exp(-np.logaddexp(0, -odds)), math.exp(-np.logaddexp(0, odds))


def equalising_odds(excess: Callable[[float], float]) -> float:
    """The log odds at which the first side's loss, less the second's, falls through 0. By false position."""
    ends, values = [-1.0, 1.0], [excess(-1.0), excess(1.0)]
    while (min(values) > 0 or max(values) < 0) and ends[1] < 200:
        ends = [2 * end for end in ends]
        values = [excess(end) for end in ends]
    if not values[0] > 0 > values[1]:
        return ends[values[0] > 0]
    small = 1e-15 * min(1.0, values[0] - values[1])
    for _ in range(80):
        odds = ends[1] - (ends[1] - ends[0]) * (values[1] / (values[1] - values[0]))
        if odds in ends or not abs(value := excess(odds)) > small:
            break
        if (value > 0) != (values[1] > 0):
            ends, values = [ends[1], odds], [values[1], value]
        else:  # the Illinois rule: an end that stays put counts for half
            ends, values = [ends[0], odds], [values[0] / 2, value]
    return odds
