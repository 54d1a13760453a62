"""The hardest pair of regions that have closed forms, by letting each answer the other."""

import numpy as np

from tellapart._base.arrays import Floats
from tellapart._regions.region import Region
from tellapart._schemes.gaussian import Gaussian
from tellapart._schemes.scheme import Scheme
from tellapart._solve.certificate import Proposal, Search

_MEMORY = 6


def _responds(scheme: Scheme, region: Region) -> bool:
    if isinstance(scheme, Gaussian) and not scheme.spread.is_diagonal:
        return region.responds and region.vertices is not None
    return region.responds


def alternate(search: Search) -> None:
    """For boxes, total variation and contamination: each side in turn moves as near as it can."""
    first, second = search.first, search.second
    if not (_responds(search.scheme, first) and _responds(search.scheme, second)):
        return
    q = second.best_response(first.member)
    for turn in range(1, 41):
        p = first.best_response(q)
        q = second.best_response(p)
        if (turn < 4 or turn % 4 == 0) and search.offer(Proposal(p, q)):
            return
        if turn >= 12 and search.proved < search.distance * (1 - 10 ** (1 - turn / 6)):
            return


def follow_weights(search: Search) -> None:
    """For smooth balls: find weights that are the likelihood ratio of the members that they suit least.

    That map overshoots when the sets nearly touch, so Anderson's acceleration finds its fixed point.
    """
    scheme, first, second = search.scheme, search.first, search.second
    responds = _responds(scheme, first), _responds(scheme, second)
    if all(responds) or not all(
        can or side.smooth for can, side in zip(responds, (first, second), strict=True)
    ):
        return
    p, q = first.member, second.member
    if isinstance(scheme, Gaussian):
        gain, metric = np.positive, np.sqrt(scheme.spread.variances)
    else:
        gain, metric = np.expm1, np.sqrt(p + q)  # type: ignore[assignment]
        p, q = p + 1e-3 * q, q + 1e-3 * p
    weights = scheme.weights(p, q)
    tried: list[Floats] = []
    misses: list[Floats] = []
    for turn in range(40):
        if responds[0]:
            q = second.farthest(gain(weights))
            p = first.best_response(q)
        else:
            p = first.farthest(gain(-weights))
            q = second.best_response(p) if responds[1] else second.farthest(gain(weights))
        implied = scheme.weights(p, q)
        miss = implied - weights if scheme.least < 0 else np.clip(implied, -30, 30) - weights
        close = np.linalg.norm(miss * metric) <= search.tolerance**0.5 * np.linalg.norm(weights * metric)
        if (close or turn == 39) and search.offer(Proposal(p, q, implied if any(responds) else weights)):
            return
        tried, misses = [*tried[-_MEMORY:], weights], [*misses[-_MEMORY:], miss]
        steps, changes = np.diff(tried, axis=0), np.diff(misses, axis=0)
        mix = np.linalg.lstsq((changes * metric).T, miss * metric)[0]
        # The map's steepness is about the radii over the gap, which the first turn shows.
        if not turn:
            along = (
                (implied * metric) @ (weights * metric) / max((weights * metric) @ (weights * metric), 1e-300)
            )
            if along <= 0 and not any(responds):
                along = 0.02
            damping = float(np.clip(along, 0.005, 1.0))
            weights = weights * damping + damping * (implied - weights * along) * (
                scheme.least < 0 or np.abs(implied) < 30
            )
            tried, misses = [], []
            continue
        weights = weights - mix @ steps + damping * (miss - mix @ changes)
        if not np.abs(weights).max() < (np.inf if scheme.least < 0 else 100):
            return
