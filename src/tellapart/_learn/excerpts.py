"""A bounded, evenly spread part of a source's training data, kept for measuring error later."""

from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np

from tellapart._learn.spans import offsets_of

_MOST_RUNS = 8


def share_of(sources: int) -> int:
    """How many characters, items or counts each source may keep."""
    return min(max((1 << 23) // sources, 1 << 14), 1 << 20)


class Excerpt:
    """Runs of training samples arrive in order. All are kept until they exceed `budget` in length."""

    def __init__(self, budget: int) -> None:
        self.budget = budget
        self._runs: list[Sequence[Any]] = []
        self._length = self._offered = 0
        self._stride = 1

    def add(self, run: Sequence[Any]) -> None:
        self._offered += 1
        if (self._offered - 1) % self._stride:
            return
        self._runs.append(run)
        self._length += sum(map(len, run))
        if self._length > self.budget:
            if len(self._runs) > _MOST_RUNS:
                self._runs, self._stride = self._runs[::2], 2 * self._stride
            self._runs = [_beginning(run, max(self.budget // len(self._runs), 1)) for run in self._runs]
            self._length = sum(sum(map(len, run)) for run in self._runs)

    def copy(self) -> "Excerpt":
        twin = copy(self)
        twin._runs = list(self._runs)
        return twin

    def samples(self) -> list[Any]:
        return [sample for run in self._runs for sample in run if len(sample)]


def _beginning(run: Sequence[Any], length: int) -> Sequence[Any]:
    """The samples that fit in `length`, or the start of the first if none does."""
    offsets = offsets_of(run)
    whole = int(np.searchsorted(offsets, length, side="right")) - 1
    return run[:whole] if offsets[whole] else [sample[:length] for sample in run[whole : whole + 1]]
