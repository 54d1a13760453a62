"""All the duels of a problem: their proved sides, and the verdicts that they give together."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from tellapart._base.arrays import Array, Bools, Floats, Ints, finite_part
from tellapart._certify.scores import Scoring
from tellapart._certify.sides import Basis, Side, make_side
from tellapart._decide.duel import Duel
from tellapart._decide.problem import Piece, Problem
from tellapart._decide.thresholds import Balancer, Plan
from tellapart._regions.region import Region


def protected_region(problem: Problem, piece: Piece, scoring: Scoring, sign: int, miss: float) -> Region:
    """The region that a side is certified over. Each of its samples misleads with at most this chance."""
    weights = sign * scoring.scores * (1.0 if problem.scheme.least < 0 else scoring.tilt)
    return problem.region_with(piece, lambda sample: sample.region(weights, miss))


def make_duel(problem: Problem, rivals: tuple[int, int], scoring: Scoring, misses: Sequence[float]) -> Duel:
    sides: list[Side] = []
    for at, sign, miss in zip(rivals, (-1, 1), misses, strict=True):
        piece = problem.pieces[at]
        region = protected_region(problem, piece, scoring, sign, miss)
        if problem.training is None:
            sides.append(make_side(problem.scheme, region, scoring, sign, published=problem.published))
        else:
            sides.append(
                problem.training.side(region, piece.samples, scoring, sign, miss, published=problem.published)
            )
    step = int(problem.scheme.least == 0 and not problem.published)
    return Duel(rivals, scoring, (sides[0], sides[1]), step, (misses[0], misses[1]))


class Arena:
    """A piece that wins all its duels gives the verdict, so a true piece errs only if it loses one."""

    def __init__(self, problem: Problem, duels: list[Duel]) -> None:
        self.problem, self.duels = problem, duels
        self.owners: Ints = np.array([piece.owner for piece in problem.pieces])
        self.ends: Ints = np.array([duel.pieces for duel in duels])
        self.misses = np.zeros(len(self.owners))
        np.add.at(self.misses, self.ends, [[side.miss for side in duel.sides] for duel in duels])
        self.budgets = problem.risks[self.owners] * (1 - 1e-12) - self.misses
        self.balancer = Balancer(duels, self.budgets, published=problem.published)
        self.alarm_limits: dict[tuple[int, int, float, float], tuple[float, int] | None] = {}
        estimated = any(side.basis == "estimated" for duel in duels for side in duel.sides)
        self.basis: Basis = "estimated" if estimated else "proved"

    def by_hypothesis(self, per_piece: Floats) -> Floats:
        """The truth lies in one piece, so a hypothesis has the largest of its pieces' risks."""
        worst = np.zeros(len(self.problem.names))
        np.maximum.at(worst, self.owners, per_piece)
        return worst

    def risks(self, plan: Plan) -> Floats:
        tails = np.where(plan.log_risks > -np.inf, np.maximum(np.exp(plan.log_risks), 1e-300), 0.0)
        return np.minimum(self.by_hypothesis((tails + self.misses) * (1 + 1e-13)), 1.0)

    @cached_property
    def scores(self) -> Floats:
        """A column for each duel. An infinite score is left out, since it rules a piece out anyway."""
        return finite_part(np.array([duel.scoring.scores for duel in self.duels]).T)

    @cached_property
    def forbidden(self) -> Bools:
        """For each entry and piece, whether one count there rules the piece out."""
        counts = self.problem.scheme.least == 0
        return np.array([~piece.region.allowed & counts for piece in self.problem.pieces]).T

    @cached_property
    def _telling(self) -> Ints:
        return np.flatnonzero(self.forbidden.any(axis=1))

    def possible(self, statistics: Floats) -> Bools:
        if not len(self._telling):
            return np.ones((len(statistics), len(self.owners)), dtype=bool)
        return np.asarray(statistics[:, self._telling] @ self.forbidden[self._telling] == 0)

    def margins(self, statistics: Floats, thresholds: Floats) -> Floats:
        """By how many deviations each duel's first piece wins. It wins a margin of 0."""
        deviations = np.array([duel.scoring.deviation for duel in self.duels])
        return np.asarray((statistics @ self.scores - (thresholds - self.duels[0].step / 2)) / deviations)

    def winners(self, statistics: Floats, sizes: Floats, thresholds: Floats) -> Ints:
        """The piece that gives each row's verdict, or −1 where the data rule out every piece."""
        if len(self.owners) == 2 and not len(self._telling):
            return np.asarray(statistics @ self.scores[:, 0] < thresholds[..., 0], dtype=np.int64)
        margins, possible = self.margins(statistics, thresholds), self.possible(statistics)
        margins[margins == 0] = math.ulp(0.0)
        narrowest = np.full(possible.shape, np.inf)
        for at, (own, sign, rival) in enumerate(self._duels_of):
            narrowest[:, at] = np.where(possible[:, rival], margins[:, own] * sign, np.inf).min(
                axis=1, initial=np.inf
            )
        narrowest[~possible] = -np.inf
        chosen = narrowest.argmax(axis=1)
        if self.anchors is not None and (several := (narrowest > 0).sum(axis=1) > 1).any():
            remoteness = self._remoteness(statistics[several] / sizes[several, None])
            chosen[several] = np.where(narrowest[several] > 0, remoteness, np.inf).argmin(axis=1)
        return np.where(possible.any(axis=1), chosen, -1)

    @cached_property
    def _duels_of(self) -> list[tuple[Array, Array, Array]]:
        found = [np.nonzero(self.ends == at) for at in range(len(self.owners))]
        return [(duels, 1.0 - 2 * seats, self.ends[duels, 1 - seats]) for duels, seats in found]

    @cached_property
    def anchors(self) -> Floats | None:
        """For each piece: a box around it, and a member. They choose among close hypotheses that all win."""
        if self.problem.close.sum() == len(self.problem.names):
            return None
        return np.array([(p.region.lower, p.region.upper, p.region.member) for p in self.problem.pieces])

    def _remoteness(self, estimates: Floats) -> Floats:
        assert self.anchors is not None
        scheme = self.problem.working_scheme
        units = getattr(
            getattr(scheme, "spread", None), "variances", estimates + 1e-3 * estimates.max() + 1e-100
        )
        return np.column_stack(
            [
                (
                    ((estimates - np.clip(estimates, lower, upper)) ** 2 + 1e-4 * (estimates - member) ** 2)
                    / units
                ).sum(axis=1)
                for lower, upper, member in self.anchors
            ]
        )
