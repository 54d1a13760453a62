"""The hardest pair of any two regions, by Clarabel."""

import math
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from tellapart._base.arrays import Floats, Ints
from tellapart._conic.program import Program, each, require_hellinger
from tellapart._conic.scaling import variable_sizes
from tellapart._regions.region import Region
from tellapart._schemes.gaussian import Gaussian
from tellapart._solve.certificate import Proposal, Search
from tellapart._solve.programs import drawn_in, require_whitened, weights_from

if TYPE_CHECKING:
    from tellapart._conic.solver import Solver

_ROUNDS = 4


def conic(search: Search) -> None:
    """Solve, and while the certificate falls short, solve again at the scale of the last solution."""
    with np.errstate(all="ignore"):
        if isinstance(search.scheme, Gaussian):
            _gaussian(search, search.scheme)
        else:
            _counting(search)


def _counting(search: Search) -> None:
    from tellapart._conic.solver import Solver

    first, second, size = search.first, search.second, search.scheme.size
    both = first.allowed & second.allowed
    sizes, gap, value = None, 0.3, 0.0
    # Another digit costs a ball several steps, but a polytope only one, and it may save a second round.
    share = 5e-4 if search.has_smooth_ball else 5e-5
    for _ in range(_ROUNDS):
        program = Program()
        p, split = first.declare(program), program.rows
        q = second.declare(program)
        terms = program.variables(int(both.sum()))
        cones = require_hellinger(program, each(p[both]), each(q[both]), each(terms), gap)
        gains = np.zeros(program.size)
        gains[terms], gains[p[~both]], gains[q[~both]] = -1.0, -0.5, -0.5
        if sizes is None:
            sizes = variable_sizes(*program.assembled())
            sizes[terms] = np.maximum(sizes[p], sizes[q])[both]
        solver = Solver(program, sizes)
        found = solver.maximise(gains, size=value, tolerance=1e-11 if value else search.tolerance * share)
        if found.point is None:
            return
        pair = [np.clip(found.point[x], side.lower, side.upper) for x, side in ((p, first), (q, second))]
        if search.scheme.sums_to_one:
            pair = [member / member.sum() for member in pair]
        pull = 2 * solver.pull(found.multipliers, cones)
        weights = weights_from(pull[p], pull[q])
        # The multipliers of a region's own rows certify it, which spares a solve for each support.
        supports = [
            partial(_support_from, solver, x, 2 * found.multipliers, rows)
            if _costly(region)
            else region.support
            for region, x, rows in ((first, p, slice(split)), (second, q, slice(split, cones.start)))
        ]
        if search.offer(Proposal(pair[0], pair[1], weights, (supports[0], supports[1]))):
            return
        if _costly(first) or _costly(second):
            search.certify(weights)
        if search.done or _polish(search, weights):
            return
        value = max(-float(gains @ found.point), search.scheme.distance(*pair) / 2, 1e-20 * sizes[p].max())
        gap = min(0.3, max(math.sqrt(value / max(pair[0].sum(), value)), float(np.abs(weights).max()) * 1e-3))
        sizes = solver.resized(found.point)
        sizes[p] = sizes[q] = np.maximum(np.maximum(sizes[p], sizes[q]), min(value, pair[0].sum() / size))
        sizes[terms] = np.minimum(sizes[p][both] * gap**2, value)


def _costly(region: Region) -> bool:
    return region.searches or not region.closed_form


def _support_from(solver: "Solver", x: Ints, multipliers: Floats, rows: slice, directions: Floats) -> Floats:
    gains, own = np.zeros(len(solver.sizes)), np.zeros(len(multipliers))
    gains[x], own[rows] = directions[0], multipliers[rows]
    return np.array([solver.bound(gains, own)])


def _polish(search: Search, weights: Floats) -> bool:
    if not search.scheme.sums_to_one:
        for shrink, tried in drawn_in(weights):
            search.certify(tried)
            if search.proved > search.distance * (1 - 10 * shrink):
                break
    return search.done


def _gaussian(search: Search, scheme: Gaussian) -> None:
    from tellapart._conic.solver import Solver

    program, spread = Program(), scheme.spread
    p, q = search.first.declare(program), search.second.declare(program)
    # These bounds are not real: they leave the whitened gap out of the multipliers' repair.
    gap = program.variables(scheme.size, 0.0, 0.0)
    link = require_whitened(program, spread, gap, p, q)
    nothing, squares, sizes = (
        np.zeros(program.size),
        np.zeros(program.size),
        variable_sizes(*program.assembled()),
    )
    squares[gap] = 0.25
    value = 0.0
    for _ in range(_ROUNDS):
        solver = Solver(program, sizes)
        found = solver.maximise(nothing, squares, size=value)
        if found.point is None:
            if value:
                return
            value, sizes = 1.0, sizes.copy()  # try once more, in units of the noise
            sizes[p] = sizes[q] = np.sqrt(spread.variances)
            continue
        pair = [np.clip(found.point[x], r.lower, r.upper) for x, r in ((p, search.first), (q, search.second))]
        weights = 2 * solver.repaired(nothing, found.multipliers)[link]
        if search.offer(Proposal(pair[0], pair[1], weights)):
            return
        typical = np.abs(weights) * np.sqrt(spread.variances)
        search.certify(np.where(typical > 1e-9 * typical.max(), weights, 0.0))
        if search.done:
            return
        value = max(scheme.distance(*pair), 1e-20)
        sizes = solver.resized(found.point, ratio=1e-2)
        sizes[gap] = math.sqrt(value)
