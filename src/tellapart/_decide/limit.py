"""The floor of a whole problem: the largest of its duels' floors."""

import math

import numpy as np

from tellapart._base.arrays import Floats
from tellapart._certify.floor import Floor
from tellapart._decide.arena import Arena, protected_region
from tellapart._decide.sample_size import first_passing
from tellapart._solve.pair import nearest_members

_DUELS_TRIED = 3


def floor_of(arena: Arena, pairs: list[tuple[Floats, Floats] | None], n: float, risks: Floats) -> float:
    """An n below which no test meets `risks`. `n` is one at which some test does, or a guess."""
    problem, scheme = arena.problem, arena.problem.scheme
    least = 1 if scheme.whole_n else 0.0
    if problem.working_scheme is not scheme:
        return least  # the covariance is unknown, so no pair of laws is known to be in the sets
    owners = arena.owners[arena.ends]
    # A verdict that is acceptable for both would serve at any n.
    opposed = ~(problem.close[owners[:, 0]] & problem.close[owners[:, 1]]).any(axis=1)
    difficulty = opposed * -np.log(risks[owners]).sum(axis=1) / arena.balancer.distances
    digits = 0 if scheme.whole_n else math.floor(math.log10(n)) - 4
    unit = 10.0**digits
    for at in np.argsort(-difficulty)[:_DUELS_TRIED]:
        if opposed[at] and (pair := _members(arena, int(at), pairs[at])) is not None:
            floor = Floor(scheme, *pair, (risks[owners[at, 0]], risks[owners[at, 1]]))
            if floor.excess(max(least, unit)) > 0:
                ticks = first_passing(
                    lambda ticks, floor=floor: floor.excess(ticks * unit), 0.97 * n / unit, 1.5
                )  # type: ignore[misc]
                least = ticks if scheme.whole_n else max(least, float(f"{ticks - 1}e{digits}"))
    return least


def _members(arena: Arena, at: int, known: tuple[Floats, Floats] | None) -> tuple[Floats, Floats] | None:
    """The hardest pair of the regions that a duel protects."""
    problem, duel = arena.problem, arena.duels[at]
    if known is not None and not problem.training:
        return known
    seats = zip(duel.pieces, (-1, 1), duel.misses, strict=True)
    first, second = (
        protected_region(problem, problem.pieces[p], duel.scoring, sign, miss) for p, sign, miss in seats
    )
    return nearest_members(problem.scheme, first, second, 1e-4).pair
