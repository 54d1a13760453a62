"""The hardest pair of regions that have closed forms, by letting each answer the other."""

import numpy as np

from tellapart._base.arrays import Floats
from tellapart._regions.region import Region
from tellapart._schemes.gaussian import Gaussian
from tellapart._schemes.scheme import Scheme
from tellapart._solve.certificate import Proposal, Search

_MEMORY = 6
_TURNS = 60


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
    fixed_point = _Anderson(metric)
    weights = scheme.weights(p, q)
    for turn in range(_TURNS):
        if responds[0]:
            q = second.farthest(gain(weights))
            p = first.best_response(q)
        else:
            p = first.farthest(gain(-weights))
            q = second.best_response(p) if responds[1] else second.farthest(gain(weights))
        implied = scheme.weights(p, q)
        target = implied if scheme.least < 0 else np.clip(implied, -30, 30)
        close = np.linalg.norm((target - weights) * metric) <= search.tolerance**0.5 * np.linalg.norm(
            weights * metric
        )
        if (close or turn == _TURNS - 1) and search.offer(
            Proposal(p, q, implied if any(responds) else weights)
        ):
            return
        weights = fixed_point.next(weights, target)
        if not np.abs(weights).max() < (np.inf if scheme.least < 0 else 100):
            return


class _Anderson:
    """Anderson's acceleration of x ← map(x), with entries weighted by `metric`."""

    def __init__(self, metric: Floats) -> None:
        self.metric, self.damping, self.turn = metric, 0.0, 0
        self.steps, self.changes = np.zeros((2, _MEMORY, len(metric)))
        self.last: tuple[Floats, Floats] | None = None

    def next(self, x: Floats, mapped: Floats) -> Floats:
        if not self.damping:
            # The map's steepness is about the radii over the gap, which the first turn shows.
            weighted = x * self.metric**2
            along = float(weighted @ mapped) / max(float(weighted @ x), 1e-300)
            self.damping = min(along, 1.0) if along > 0.005 else 0.02
            return self.damping * (x + mapped - x * along)
        miss = mapped - x
        damped, weighted = x + self.damping * miss, miss * self.metric
        if self.last is not None:
            at, self.turn = self.turn % _MEMORY, self.turn + 1
            size = float(np.linalg.norm(weighted - self.last[1])) or 1.0
            self.steps[at], self.changes[at] = (
                (damped - self.last[0]) / size,
                (weighted - self.last[1]) / size,
            )
        self.last = damped, weighted
        steps, changes = self.steps[: self.turn], self.changes[: self.turn]
        mix = np.linalg.solve(changes @ changes.T + 1e-10 * np.eye(len(changes)), changes @ weighted)
        return np.asarray(damped - mix @ steps)
