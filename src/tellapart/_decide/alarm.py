"""Watching a stream for a change from one hypothesis to another."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from tellapart._base.arrays import Floats
from tellapart._base.errors import InputError
from tellapart._base.text import amount, chance, quoted
from tellapart._base.vectors import as_number
from tellapart._certify.sides import Basis
from tellapart._decide.alarm_limit import sharp_limit
from tellapart._decide.arena import Arena
from tellapart._decide.monitor import HOPELESS, Monitor, Steps, witnesses_of
from tellapart._decide.results import Printable
from tellapart._decide.walk import walk

_MOST_CHAINS = 40


@dataclass(frozen=True)
class AlarmState(Printable):
    """Where a change alarm stands after `n`, which took so many `steps`: observations, or rows of counts.

    After an `alarm`, `onset` estimates the n before the change, and `onset_step` numbers the first step after
    it from 0. `evidence` is a share of what raises the alarm. The mean run to a false alarm is at least
    `false_alarm_every`, unless a training sample misled, which has a chance of at most `training_miss`.
    """

    alarm: bool
    n: float
    onset: float | None
    steps: int
    onset_step: int | None
    evidence: float
    before: Any
    after: Any
    false_alarm_every: float
    training_miss: float
    basis: Basis

    def __str__(self) -> str:
        change = f"from {quoted(self.before)} to {quoted(self.after)}"
        promise = f"The mean run to a false alarm is at least {amount(self.false_alarm_every)} ({self.basis}"
        promise += (
            f", but for a chance of {chance(self.training_miss, upper_bound=True)} that the training misled"
            * bool(self.training_miss)
        )
        if self.onset is None:
            return f"No alarm by n = {amount(self.n)}: no change {change} is evident.\n{promise})."
        began = f"estimated to have begun after n = {amount(self.onset)}"
        return f"Alarm at n = {amount(self.n)}: a change {change}, {began}.\n{promise})."


class ChangeAlarm(Monitor[AlarmState]):
    """A CUSUM for each pair of pieces. The alarm needs some piece of `after` to beat every piece of `before`.

    While all steps have one size, each gain is rounded to a grid, and the limit is the least that a Markov
    chain proves. Otherwise the statistic W ← max(W, size)·exp(gain) lies below Shiryaev and Roberts's, whose
    mean is at most n, so the limit is the mean run itself.
    """

    def __init__(self, arena: Arena, before: Any, after: Any, false_alarm_every: float) -> None:
        names = arena.problem.names
        old, new = names.index(before), names.index(after)
        if arena.problem.close[old, new]:
            raise InputError("A change alarm needs two different hypotheses that are not close.")
        duels = np.flatnonzero((np.sort(arena.owners[arena.ends]) == sorted((old, new))).all(axis=1))
        super().__init__(
            arena,
            [w for at in duels.tolist() for w in witnesses_of(arena, at) if arena.owners[w.piece] == old],
        )
        every = as_number(false_alarm_every, "false_alarm_every", low=1e-100, high=1e100)
        self._promise = (
            names[old],
            names[new],
            every,
            float(arena.by_hypothesis(arena.misses)[old]),
            arena.basis,
        )
        rivals = np.array([witness.rival for witness in self._witnesses])
        self._groups = [np.flatnonzero(rivals == rival) for rival in np.unique(rivals)]
        self._every = every * len(self._groups)  # false alarms of the groups add up
        self._size: float | None = None
        self._units: Floats | None = None
        count = len(rivals)
        self._limits, self._totals = np.ones(count), np.zeros(count)
        self._onsets, self._onset_steps = np.zeros(count), np.zeros(count, dtype=np.int64)
        self._cause: int | None = None

    @property
    def threshold(self) -> float:
        """The limit on the CUSUM of log likelihood ratios, for steps of the size seen first, or of 1."""
        units, limits = (self._units, self._limits) if self._size else self._calibrate(1.0)
        return float((limits - self._floor(self._size or 1.0) if units is None else limits * units).max())

    @property
    def _stopped(self) -> bool:
        return self._cause is not None

    @property
    def state(self) -> AlarmState:
        base = 0.0 if self._units is not None or not self._size else self._floor(self._size)
        shares = np.clip((self._totals - base) / (self._limits - base), 0.0, 1.0)
        evidence, at = max(float(shares[group].min()) for group in self._groups), self._cause
        onset = (
            (None, None) if at is None else (self._plain(float(self._onsets[at])), int(self._onset_steps[at]))
        )
        return AlarmState(
            self._stopped, self._plain(self._n), onset[0], self._steps, onset[1], evidence, *self._promise
        )

    def _floor(self, sizes: Any) -> Any:
        return np.log(np.minimum(sizes, self._every / 2))

    def _calibrate(self, size: float) -> tuple[Floats | None, Floats]:
        """Each witness's grid and its limit on it; or no grid, and the general limit."""
        general = None, np.full(len(self._witnesses), math.log(self._every) + 1e-9)
        has_law = self.scheme.least < 0 or self._arena.duels[0].step
        if not has_law or self._arena.basis != "proved" or len(self._witnesses) > _MOST_CHAINS:
            return general
        sharp = [sharp_limit(self._arena, witness, size, self._every / size) for witness in self._witnesses]
        found = np.array([each for each in sharp if each])
        return (found[:, 0].copy(), found[:, 1].copy()) if len(found) == len(sharp) else general

    def _take(self, steps: Steps) -> None:
        sizes = np.ones(1) if steps.sizes is None else steps.sizes
        if self._size is None:
            self._size = float(sizes[0])
            self._units, self._limits = self._calibrate(self._size)
            self._totals[:] = HOPELESS
        alike = np.abs(sizes - self._size) <= 1e-10 * self._size  # differences of times carry round-off
        split = len(steps.codes) if self._units is None or alike.all() else int(alike.argmin())
        self._run(steps, 0, split)
        if split < len(steps.codes) and not self._stopped:
            assert self._units is not None
            # The evidence so far carries over, and the limit rises by the most that it can be worth.
            self._totals = self._totals * self._units + self._floor(self._size)
            self._limits = np.logaddexp(
                math.log(self._every), self._limits * self._units + self._floor(self._size)
            )
            self._units = None
            self._run(steps, split, len(steps.codes))

    def _run(self, steps: Steps, start: int, end: int) -> None:
        gains, floors = steps.gains, np.zeros(steps.gains.shape[1])
        if self._units is None:
            floors += self._floor(1.0 if steps.sizes is None else steps.sizes)
        else:
            gains = np.rint(gains / self._units[:, None])
        while start < end and not self._stopped:
            # A group needs all its totals over their limits, so it is enough to wait for one that is not.
            watched = np.full(len(self._limits), np.inf)
            for group in self._groups:
                at = group[(self._totals[group] - self._limits[group]).argmin()]
                watched[at] = self._limits[at]
            resets = np.full(len(watched), -1)
            taken = walk(steps.codes[start:end], gains, floors, watched, self._totals, resets)
            for at in np.flatnonzero(resets >= 0):
                self._onsets[at], self._onset_steps[at] = (
                    self._n_after(steps, start, resets[at]),
                    self._steps + resets[at],
                )
            self._advance(steps, start, taken)
            start += taken
            for group in self._groups:
                if (self._totals[group] >= self._limits[group]).all():
                    self._cause = int(group[self._onset_steps[group].argmax()])
