"""The global minimum of each duel: one descent where duality proves it the best, and many where it cannot."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from tellapart._analysis.dual import end_bound, has_dual, tangent_bound
from tellapart._analysis.duels import SAMPLE, TRUTH, Duels, Point, evaluate
from tellapart._analysis.newton import descend, to_boundary
from tellapart._analysis.starts import corners, edge_starts
from tellapart._base.arrays import Bools, Floats, Ints

BATCH_ENTRIES = 20_000  # duels × symbols at once: enough to hide NumPy's overhead, few enough for the cache
_CLOSED = 1e-7  # a relative gap between cost and bound that ends the search


@dataclass(frozen=True)
class Minima:
    """Ways to err: the duel that each belongs to, its logarithms and its cost."""

    duel: Ints
    logs: Floats
    cost: Floats

    def __add__(self, other: "Minima") -> "Minima":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Minima(*(np.concatenate(pair) for pair in pairs))

    def least(self, duels: int) -> Floats:
        """The lowest cost of each duel; infinite if it has no way to err."""
        lowest = np.full(duels, np.inf)
        np.minimum.at(lowest, self.duel, self.cost)
        return lowest


def search(duels: Duels, *, prove: bool = True, precision: float = 1e-11) -> tuple[Minima, Floats]:
    """Every local minimum found, and a lower bound per duel (NaN where none is known)."""
    with np.errstate(all="ignore"):  # a wild trial step overflows, and is then rejected
        everyone = np.arange(len(duels))
        home = evaluate(duels, duels.home)
        can_err = duels.trained[:, SAMPLE]
        at_home = can_err & (home.lead <= 0)  # only zeros, or a rival equal to the truth, allow this
        found = Minima(everyone[at_home], home.logs[at_home], home.cost[at_home])
        for applies, logs in corners(duels):
            found += Minima(everyone[applies], logs[applies], evaluate(duels, logs).cost[applies])
        convex = has_dual(duels)
        lower = np.where(convex, np.where(can_err, home.cost * (1 - 1e-12), np.inf), np.nan)
        unsolved = can_err & ~at_home

        if (rows := everyone[unsolved & convex]).size:
            point, arrived = _minimise(duels[rows], duels.home[rows], np.zeros(len(rows), bool), precision)
            found += Minima(rows[arrived], point.logs[arrived], point.cost[arrived])
            lower[rows] = np.maximum(lower[rows], tangent_bound(duels[rows], point))
            unsolved &= ~(lower >= found.least(len(duels)) * (1 - max(_CLOSED, 100 * precision)))
        for rows, logs, pinned in _starts(duels, everyone[unsolved], convex):
            point, arrived = _minimise(duels[rows], logs, pinned, precision)
            found += Minima(rows[arrived], point.logs[arrived], point.cost[arrived])
        if prove and (rows := everyone[unsolved & convex]).size:
            lower[rows] = np.maximum(lower[rows], end_bound(duels[rows]))
        return found, np.minimum(lower, found.least(len(duels)))


def _starts(duels: Duels, rows: Ints, tried: Bools) -> Iterator[tuple[Ints, Floats, Bools]]:
    """The edge starts of `rows`, and their homes unless already `tried`, in batches."""
    batch = []
    for row in rows:
        logs, pinned = edge_starts(duels[row : row + 1])
        batch += [(row, start, pin) for start, pin in zip(logs, pinned, strict=True)]
        if not tried[row]:
            batch.append((row, duels.home[row], False))
        size = max(1, BATCH_ENTRIES // logs.shape[-1])
        while len(batch) >= size or (batch and row == rows[-1]):
            owners, starts, pins = zip(*batch[:size], strict=True)
            yield np.array(owners), np.array(starts), np.array(pins)
            del batch[:size]


def _minimise(duels: Duels, logs: Floats, pinned: Bools, precision: float) -> tuple[Point, Bools]:
    """The local minimum below each start, and whether it does err."""
    held = duels
    if pinned.any():
        free = duels.free.copy()
        free[pinned, TRUTH] = False
        held = replace(duels, free=free, home=logs)
    point, arrived = to_boundary(held, evaluate(held, logs), steps=40, tolerance=1e-6)
    logs = point.logs
    if arrived.any():
        going = duels[arrived]
        logs[arrived] = descend(going, evaluate(going, logs[arrived]), precision=precision)
    return settle(duels, logs, steps=6)


def settle(duels: Duels, logs: Floats, *, steps: int) -> tuple[Point, Bools]:
    """The point moved onto the boundary, and whether it errs there, up to round-off."""
    point, _ = to_boundary(duels, evaluate(duels, logs), steps=steps, tolerance=1e-13)
    return point, point.lead <= 1e-12 * point.misfit + 1e-14 * np.sqrt(point.misfit * min(duels.strength, 1))
