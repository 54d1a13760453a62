"""The floor of a whole problem: the largest of its duels' floors."""

import math

import numpy as np

from tellapart._base.arrays import Floats
from tellapart._certify.floor import MARGIN, Floor
from tellapart._decide.arena import Arena, protected_region
from tellapart._decide.sample_size import first_passing
from tellapart._regions.box import BoxRegion
from tellapart._regions.combined import BandedRegion
from tellapart._regions.region import Region
from tellapart._schemes.scheme import Scheme
from tellapart._solve.pair import nearest_members

_DUELS_TRIED = 3


def floor_of(arena: Arena, pairs: list[tuple[Floats, Floats] | None], n: float) -> float:
    """An n below which no test meets the risks. `n` is one at which some test does."""
    problem, scheme, risks = arena.problem, arena.problem.scheme, arena.problem.risks
    least = 1 if scheme.whole_n else 0.0
    if problem.working_scheme is not scheme:
        return least  # the covariance is unknown, so no pair of laws is known to be in the sets
    owners = arena.owners[arena.ends]
    # A verdict that is acceptable for both would serve at any n.
    opposed = (problem.close[owners[:, 0]] & problem.close[owners[:, 1]]).sum(axis=1) == 0
    difficulty = opposed * -np.log(risks[owners]).sum(axis=1) / arena.balancer.distances
    for at in np.argsort(-difficulty)[:_DUELS_TRIED]:
        if not opposed[at]:
            continue
        regions, pair = _regions_of(arena, int(at)), pairs[at]
        if pair is None or problem.training:
            pair = _hardest_pair(scheme, *regions)
        if pair is not None and _within_supports(scheme, regions, pair):
            boxes = all(isinstance(region, BoxRegion) for region in regions)  # points are clipped to those
            allowed = risks[owners[at, 0]], risks[owners[at, 1]]
            floor = Floor(scheme, pair[0], pair[1], allowed, surely_members=boxes)
            if least < n / 50 or floor.excess(least) > 0:
                least = max(least, found) if (found := _search(floor, n)) <= n else least
    return least


def _search(floor: Floor, n: float) -> float:
    """The best test only improves with n, so an n that is ruled out rules out all smaller ones."""
    guess = min(n, floor.normal_limit) or n
    digits = 0 if floor.scheme.whole_n else math.floor(math.log10(guess)) - 3
    ticks = first_passing(lambda ticks: floor.excess(ticks * 10.0**digits), guess / 10.0**digits, 1.5)
    return ticks if floor.scheme.whole_n else float(f"{ticks - 1}e{digits}")


def _regions_of(arena: Arena, at: int) -> list[Region]:
    problem, duel = arena.problem, arena.duels[at]
    seats = zip(duel.pieces, (-1, 1), duel.misses, strict=True)
    return [protected_region(problem, problem.pieces[p], duel.scoring, sign, miss) for p, sign, miss in seats]


def _within_supports(scheme: Scheme, regions: list[Region], pair: tuple[Floats, Floats]) -> bool:
    """Whether neither point lies further towards the other than its region is proved to reach."""
    weights, margin = scheme.weights(*pair), MARGIN * scheme.distance(*pair)
    for region, point, sign in zip(regions, pair, (-1, 1), strict=True):
        gains = sign * weights if scheme.least < 0 else np.expm1(sign * weights)
        if gains @ point - region.support(gains[None])[0] > margin:
            return False
    return True


def _hardest_pair(scheme: Scheme, first: Region, second: Region) -> tuple[Floats, Floats] | None:
    if isinstance(first, BandedRegion) and isinstance(second, BandedRegion):
        # Both say nothing within a level of the score, so a pair may share out each level evenly.
        labels, count = first.labels, first.totals.size
        found = nearest_members(type(scheme)(count), first.totals, second.pooled(labels, count), 1e-4).pair
        shares = 1 / np.bincount(labels)[labels]
        return found and (found[0][labels] * shares, found[1][labels] * shares)
    return nearest_members(scheme, first, second, 1e-4).pair
