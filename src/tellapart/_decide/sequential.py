"""A test that stops as soon as it is sure."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from tellapart._base.arrays import Floats
from tellapart._base.text import amount, listing, quoted
from tellapart._certify.sides import Basis
from tellapart._decide.arena import Arena
from tellapart._decide.monitor import CERTAIN, Monitor, Steps, witnesses_of
from tellapart._decide.results import Printable, risk_lines
from tellapart._decide.walk import walk

_NO_FLOORS = np.zeros(0)


@dataclass(frozen=True)
class SequentialState(Printable):
    """Where a sequential test stands after `n`, which took so many `steps`: observations, or rows of counts.

    When it is `done`, `hypothesis` is the verdict, or None at the cap or if the data rule out every
    hypothesis. `evidence` against each hypothesis is a share of what rejects it. `risk` holds whenever the
    test stops.
    """

    done: bool
    hypothesis: Any
    n: float
    steps: int
    evidence: dict[Any, float]
    risk: dict[Any, float]
    basis: Basis

    def __str__(self) -> str:
        if self.hypothesis is not None:
            return (
                f"Verdict: {quoted(self.hypothesis)}, reached at n = {amount(self.n)}.\n"
                f"The chance of a wrong verdict ({self.basis}) is\n{risk_lines(self.risk, self.basis)}"
            )
        running = [quoted(name) for name, share in self.evidence.items() if share < 1]
        if not running:
            return f"No verdict: at n = {amount(self.n)} the data rule out every hypothesis."
        status = "No verdict by the cap" if self.done else "No verdict yet"
        return f"{status}, at n = {amount(self.n)}. Still possible: {listing(running)}."


class SequentialTest(Monitor[SequentialState]):
    """A piece is rejected for good once the evidence against it passes a limit.

    By Ville's inequality a true piece is ever rejected with at most its risk, which is split over its rivals.
    """

    def __init__(self, arena: Arena, max_n: float | None) -> None:
        super().__init__(arena, [each for at in range(len(arena.duels)) for each in witnesses_of(arena, at)])
        self.max_n = math.inf if max_n is None else self.scheme.sample_size(max_n)
        self._targets = np.array([witness.piece for witness in self._witnesses])
        self._needed = np.log(np.bincount(self._targets)[self._targets] / arena.budgets[self._targets]) + 1e-9
        self._limits, self._totals = self._needed.copy(), np.zeros(len(self._targets))
        self._resets = np.zeros(len(self._targets), dtype=np.int64)
        self._running = np.ones(len(arena.owners), dtype=bool)
        self._verdict: Any = None
        self._done = False
        self._risk = dict(zip(arena.problem.names, arena.problem.risks.tolist(), strict=True))

    @property
    def _stopped(self) -> bool:
        return self._done

    def _against_pieces(self) -> Floats:
        against = np.full(len(self._running), -np.inf)
        np.maximum.at(against, self._targets, self._totals / self._needed)
        return against

    @property
    def state(self) -> SequentialState:
        arena = self._arena
        evidence = np.ones(len(arena.problem.names))
        np.minimum.at(
            evidence, arena.owners[self._running], np.maximum(self._against_pieces()[self._running], -1e3)
        )
        named = dict(zip(arena.problem.names, evidence.tolist(), strict=True))
        return SequentialState(
            self._done, self._verdict, self._plain(self._n), self._steps, named, dict(self._risk), arena.basis
        )

    def _take(self, steps: Steps) -> None:
        start, end, room = 0, len(steps.codes), self.max_n * (1 - 1e-12) - self._n
        if room < math.inf:
            end = min(
                end,
                math.ceil(room) if steps.sizes is None else int(steps.sizes.cumsum().searchsorted(room)) + 1,
            )
        while start < end and not self._done:
            taken = walk(
                steps.codes[start:end], steps.gains, _NO_FLOORS, self._limits, self._totals, self._resets
            )
            self._advance(steps, start, taken)
            start += taken
            if (crossed := self._totals >= self._limits).any():
                self._reject(self._targets[crossed])
        self._done |= self._n >= self.max_n * (1 - 1e-12)

    def _reject(self, pieces: Any) -> None:
        arena, against, before = self._arena, self._against_pieces(), self._running.copy()
        self._running[pieces] = False
        self._limits[~self._running[self._targets]] = np.inf
        if not self._running.any():  # the last ones fell together: any of them keeps the guarantee
            last = int(np.where(before, against, np.inf).argmin())
            self._running[last] = against[last] < CERTAIN / 1e10
            self._done = True
        serving = (~arena.problem.close[arena.owners[self._running]]).sum(axis=0) == 0
        if (own := self._running & serving[arena.owners]).any():
            self._done, self._verdict = (
                True,
                arena.problem.names[arena.owners[np.where(own, against, np.inf).argmin()]],
            )
