"""The global minimum of each duel: one descent where duality proves it the best, and many where it cannot."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import TypeAlias

import numpy as np

from tellapart._analysis.dual import end_bound, has_dual, tangent_bound
from tellapart._analysis.duels import LOG_ZERO, RIVAL, SAMPLE, TRUTH, Duels, Point, evaluate
from tellapart._analysis.newton import descend, to_boundary
from tellapart._analysis.starts import corners, edge_starts, neighbours
from tellapart._base.arrays import Bools, Floats, Ints

BATCH_ENTRIES = 20_000  # duels × symbols at once: enough to hide NumPy's overhead, few enough for the cache
_CLOSED = 1e-7  # a relative gap between cost and bound that ends the search
_MOST_ROUNDS = 8
_Start: TypeAlias = tuple[int, Floats, bool]  # the duel, the logarithms, and whether t is pinned at first


@dataclass(frozen=True)
class Minima:
    """Ways to err: the duel that each belongs to, its logarithms and its cost."""

    duel: Ints
    logs: Floats
    cost: Floats

    def __add__(self, other: "Minima") -> "Minima":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Minima(*(np.concatenate(pair) for pair in pairs))

    def without_repeats(self) -> "Minima":
        """Most starts end where another did: only the cheapest of each rough spot is kept."""
        order = np.argsort(-self.cost, kind="stable")
        rough = np.round(np.exp(self.logs[order] / 2) * 20).astype(np.int8)
        spots = {(self.duel[at], spot.tobytes()): at for at, spot in zip(order, rough, strict=True)}
        kept = np.array(sorted(spots.values()), dtype=np.int64)
        return Minima(self.duel[kept], self.logs[kept], self.cost[kept])

    def least(self, duels: int) -> Floats:
        """The lowest cost of each duel; infinite if it has no way to err."""
        lowest = np.full(duels, np.inf)
        np.minimum.at(lowest, self.duel, self.cost)
        return lowest


def search(duels: Duels, *, slack: float = 0.0, precision: float = 1e-11) -> tuple[Minima, Floats]:
    """The local minima found, and a lower bound per duel (NaN where none is known).

    It seeks the least of each duel, and with a `slack` also those that cost that much more.
    """
    with np.errstate(all="ignore"):  # a wild trial step overflows, and is then rejected
        count, everyone = len(duels), np.arange(len(duels))
        home = evaluate(duels, duels.home)
        can_err, convex = _can_err(duels), has_dual(duels)
        at_home = can_err & (home.lead <= 0)  # only zeros, or a rival equal to the truth, allow this
        found = Minima(everyone[at_home], home.logs[at_home], home.cost[at_home])
        for applies, logs in corners(duels):
            if applies.any():
                found += Minima(everyone[applies], logs[applies], evaluate(duels, logs).cost[applies])
        lower = np.where(can_err, np.where(convex, home.cost * (1 - 1e-12), np.nan), np.inf)
        lower[~convex & np.isfinite(found.least(count))] = np.nan
        unsolved = can_err & ~at_home

        if (rows := everyone[unsolved & convex]).size:
            point, errs = _minimise(duels[rows], duels.home[rows], np.zeros(len(rows), bool), precision)
            found += Minima(rows[errs], point.logs[errs], point.cost[errs])
            lower[rows] = np.maximum(lower[rows], tangent_bound(duels[rows], point))
            unsolved &= ~(lower >= found.least(count) * (1 - max(_CLOSED, 100 * precision)))

        def explore(starts: Iterable[_Start]) -> Minima:
            """What was found so far, with the minima below these starts."""
            more, ceiling = found, found.least(count) + slack
            for batch in _batches(starts, 1 + BATCH_ENTRIES // duels.free.shape[-1]):
                rows, logs, pinned = map(np.array, zip(*batch, strict=True))
                point, errs = _minimise(duels[rows], logs, pinned, precision, ceiling[rows])
                more += Minima(rows[errs], point.logs[errs], point.cost[errs])
            return more.without_repeats()

        found = explore(_edges(duels, everyone[unsolved], ~convex, found.least(count) + slack))
        improving = unsolved & (duels.strength < math.inf)
        for _ in range(_MOST_ROUNDS):
            before = found.least(count)
            if not (improving := improving & np.isfinite(before)).any():
                break
            found = explore(_beside(duels, everyone[improving], found))
            improving &= found.least(count) < before * (1 - _CLOSED)
        if not slack and (rows := everyone[unsolved & convex]).size:
            lower[rows] = np.maximum(lower[rows], end_bound(duels[rows]))
        return found, np.minimum(lower, found.least(count))


def _can_err(duels: Duels) -> Bools:
    """False where zeros leave the rival no way to draw level, short of the truth being ruled out."""
    allowed, trained = duels.free[:, SAMPLE], duels.trained
    if duels.strength == math.inf:
        favoured = (allowed & (duels.centre[:, RIVAL] >= duels.centre[:, TRUTH] - 1e-12)).any(axis=1)
        return np.asarray(np.where(trained[:, 1:].any(axis=1), allowed.any(axis=1), favoured))
    shared = (allowed & (duels.centre[:, RIVAL] > LOG_ZERO)).any(axis=1)
    return np.asarray(shared | (trained[:, TRUTH] & (allowed.sum(axis=1) > 1)))


def _edges(duels: Duels, rows: Ints, with_home: Bools, ceiling: Floats) -> Iterator[_Start]:
    for row in rows:
        if with_home[row]:
            yield row, duels.home[row], False
        for logs, pinned in zip(*edge_starts(duels[row : row + 1], ceiling[row]), strict=True):
            yield row, logs, pinned


def _beside(duels: Duels, rows: Ints, found: Minima) -> Iterator[_Start]:
    for row in rows:
        best = np.where(found.duel == row, found.cost, np.inf).argmin()
        for logs in neighbours(duels[row : row + 1], found.logs[best], found.cost[best]):
            yield row, logs, False


def _batches(starts: Iterable[_Start], size: int) -> Iterator[list[_Start]]:
    remaining = iter(starts)
    while batch := list(islice(remaining, size)):
        yield batch


def _minimise(
    duels: Duels, logs: Floats, pinned: Bools, precision: float, ceiling: Floats | None = None
) -> tuple[Point, Bools]:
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
        limit = None if ceiling is None else ceiling[arrived]
        logs[arrived] = descend(going, evaluate(going, logs[arrived]), precision=precision, ceiling=limit)
    return settle(duels, logs, steps=6)


def settle(duels: Duels, logs: Floats, *, steps: int) -> tuple[Point, Bools]:
    """The point moved onto the boundary, and whether it errs there, up to round-off."""
    point, _ = to_boundary(duels, evaluate(duels, logs), steps=steps, tolerance=1e-13)
    return point, point.lead <= 1e-12 * point.misfit + 1e-14 * np.sqrt(point.misfit * min(duels.strength, 1))
