"""The comparison that a picture shows, and the two parameters that make it hard."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tellapart._base.arrays import Floats
from tellapart._base.errors import InputError, SolverError
from tellapart._decide.test import Test
from tellapart._solve.pair import nearest_members
from tellapart.plots._canvas import check_test


@dataclass(frozen=True)
class Rivals:
    """Comparison number `at` of a test's rule."""

    test: Test
    at: int

    @property
    def owners(self) -> list[int]:
        arena = self.test._arena
        return [int(owner) for owner in arena.owners[arena.ends[self.at]]]

    @property
    def names(self) -> list[Any]:
        return [self.test.names[owner] for owner in self.owners]

    @property
    def learned(self) -> bool:
        return any(piece.samples for piece in self._pieces)

    @property
    def _pieces(self) -> list[Any]:
        arena = self.test._arena
        return [arena.problem.pieces[piece] for piece in arena.ends[self.at]]

    @cached_property
    def pair(self) -> tuple[Floats, Floats]:
        """The hardest pair. For a learned set, its member rests on the training's estimate."""
        problem, found = self.test._arena.problem, self.test._pairs[self.at]
        if found is None or problem.training:
            # What a learned test protects is bounded only along its scores, so it is no picture of the data.
            first, second = (piece.region for piece in self._pieces)
            found = nearest_members(problem.working_scheme, first, second, 1e-4).pair
        if found is None:
            raise SolverError("The hardest pair of these hypotheses could not be found.")
        least = self.test.scheme.least  # a solver may leave an entry a hair below it
        return np.maximum(found[0], least), np.maximum(found[1], least)


def rivals_of(test: Any, between: Any = None) -> Rivals:
    """The hardest comparison: of the whole test, or of those between two named hypotheses."""
    arena = check_test(test)._arena
    among = np.arange(len(arena.duels))
    if between is not None:
        if not isinstance(between, tuple | list) or len(between) != 2:
            raise InputError(f"between must be a pair of hypothesis names, not {between!r}.")
        wanted = sorted(map(arena.problem.names.index, between))
        among = among[(np.sort(arena.owners[arena.ends]) == wanted).all(axis=1)]
        if not among.size:
            raise InputError("between must name two different hypotheses that are not close.")
    return Rivals(test, int(among[np.asarray(arena.balancer.distances)[among].argmin()]))
