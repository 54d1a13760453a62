"""The two parameters that are hardest to tell apart, and the detector that they give."""

import math
from dataclasses import dataclass
from typing import NoReturn

import numpy as np

from tellapart._base.arrays import Floats
from tellapart._base.errors import OverlapError, SolverError
from tellapart._regions.box import BoxRegion
from tellapart._regions.intersection import intersect
from tellapart._regions.region import EmptyRegion, Region
from tellapart._schemes.detector import Detector
from tellapart._schemes.scheme import Scheme, check_scheme
from tellapart._sets.base import Set, brief_parameter
from tellapart._sets.binding import about, capitalised, only_region
from tellapart._solve.certificate import Search
from tellapart._solve.responses import alternate, follow_weights

SUBJECTS = "the first set", "the second set"
# Up to this many entries, Clarabel's compiled steps beat NumPy's. It needs more steps for smooth balls.
_SMALL, _SMALL_BALLS = 24, 14


@dataclass(frozen=True, eq=False)
class Pair:
    """`distance` is the Bhattacharyya distance of `first` and `second`, exact for those two.

    `distance_lower` is proved for the whole sets: both errors of `detector` are at most
    exp(−n·distance_lower).
    """

    first: Floats
    second: Floats
    distance: float
    distance_lower: float
    detector: Detector


def hardest_pair(scheme: Scheme, first: Set, second: Set) -> Pair:
    """The nearest members of two convex sets, with a detector that is certified for all their members."""
    regions = only_region(first, check_scheme(scheme), SUBJECTS[0]), only_region(second, scheme, SUBJECTS[1])
    return solve_pair(scheme, *regions, SUBJECTS)


def nearest_members(
    scheme: Scheme, first: Region, second: Region, tolerance: float = 2e-7, *, rough: bool = False
) -> Search:
    """Try each solver that the regions suit, until the certificate meets the pair.

    A `rough` search, between data and a region, also ends when they are too near to matter.
    """
    search = Search(scheme, first, second, tolerance)
    alternate(search)
    if search.done:
        return search
    boxes = isinstance(first, BoxRegion) and isinstance(second, BoxRegion)
    if boxes and search.proved <= 0 and (shared := _shared(first, second)) is not None:
        search.pair, search.distance = (shared, shared), 0.0
        return search
    from tellapart._solve.conic import conic
    from tellapart._solve.interior import interior

    most = _SMALL_BALLS if search.has_smooth_ball else _SMALL
    small = scheme.size <= most and not (first.responds and second.responds)
    for solver in (conic, follow_weights, interior) if small else (follow_weights, interior, conic):
        solver(search)
        if search.done or (rough and search.distance < 1e-7):
            break
    return search


def solve_pair(scheme: Scheme, first: Region, second: Region, subjects: tuple[str, str]) -> Pair:
    search = nearest_members(scheme, first, second)
    if search.pair is None or search.proved <= 0 or search.distance == 0:
        _refuse(search, subjects)
    if scheme.sums_to_one and not (first.allowed & second.allowed).any():
        return Pair(*search.pair, math.inf, math.inf, Detector(search.weights))
    proved = min(search.proved, search.distance)
    members = (member.copy() for member in search.pair)
    return Pair(
        next(members), next(members), search.distance, proved, Detector(search.weights, search.offset)
    )


def _shared(first: Region, second: Region) -> Floats | None:
    try:
        return intersect(first, second).member
    except (EmptyRegion, SolverError):
        return None


def _refuse(search: Search, subjects: tuple[str, str]) -> NoReturn:
    scheme, regions = search.scheme, (search.first, search.second)
    for region, subject in zip(regions, subjects, strict=True):
        with about(subject):
            _ = region.member
    both = f"{capitalised(subjects[0])} and {subjects[1]}"
    shared = search.pair[0] if search.pair and search.distance == 0 else _shared(*regions)
    unbounded = all(np.isinf(region.upper - region.lower).any() for region in regions)
    if shared is None and search.pair and search.distance < 1e-13 and not (unbounded and scheme.least == 0):
        middle = (search.pair[0] + search.pair[1]) / 2  # sets that only touch leave a solver no room
        shared = middle if all(region.contains(middle, 1e-7) for region in regions) else None
    if shared is not None:
        allowed = brief_parameter(scheme, shared)
        raise OverlapError(f"{both} overlap: both allow {allowed}. Leave a gap between them.", shared)
    if search.distance < 1e-13 or unbounded:
        raise OverlapError(
            f"{both} come too close for any sample to tell them apart: widen the gap, or bound them."
        )
    raise SolverError(f"{both} could not be proved to be apart: they nearly touch, or are badly scaled.")
