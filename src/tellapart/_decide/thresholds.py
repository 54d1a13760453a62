"""Choosing the duels' thresholds at one n, to minimise the largest ratio of proved to allowed risk."""

import math
from dataclasses import dataclass

import numpy as np

from tellapart._base.arrays import Floats, Ints
from tellapart._decide.duel import Duel

_GRID = np.linspace(-1, 1, 17)
# Ratios this close count as tied, so that round-off never decides a threshold.
_TIED = 1e-5
# Up to this many duels, every threshold and n is searched closely.
FEW_DUELS = 10


@dataclass(frozen=True)
class Plan:
    """Each duel's threshold and two log errors, and each piece's log error: the sum over its duels."""

    n: float
    thresholds: Floats
    log_errors: Floats
    log_risks: Floats


class Balancer:
    """`budgets` is the error that each piece may have."""

    def __init__(self, duels: list[Duel], budgets: Floats, *, published: bool) -> None:
        self.duels, self.log_budgets, self.published = duels, np.log(budgets), published
        self.ends: Ints = np.array([duel.pieces for duel in duels])
        self.distances = np.minimum([duel.distance for duel in duels], 1e100)

    def log_ratio(self, plan: Plan) -> float:
        return float((plan.log_risks - self.log_budgets).max())

    def _totals(self, log_terms: Floats) -> Floats:
        totals = np.full(len(self.log_budgets), -np.inf)
        np.logaddexp.at(totals, self.ends, log_terms)
        return totals

    def _plan(self, n: float, thresholds: Floats, log_errors: Floats) -> Plan:
        return Plan(n, thresholds, log_errors, np.minimum(self._totals(log_errors), 0.0))

    def certify(self, n: float, thresholds: Floats) -> Plan:
        """The plan that has these thresholds."""
        errors = [
            duel.log_errors(n, np.array([t]))[:, 0] for duel, t in zip(self.duels, thresholds, strict=True)
        ]
        return self._plan(n, thresholds, np.array(errors))

    def balance(self, n: float) -> Plan:
        if len(self.duels) == 1 and not self.published:
            return self._single(n)
        leans = self._leans(n)
        centres = np.array([duel.crossing(n, lean) for duel, lean in zip(self.duels, leans, strict=True)])
        return self.certify(n, centres) if self.published else self._many(n, centres)

    def _leans(self, n: float) -> Floats:
        """For each duel, ln of its first error over its second, when exponential bounds are balanced.

        The best are given by the Perron vector v of [ε_ijⁿ/√(r_i·r_j)]. The sharp test only starts from here,
        and takes a few damped steps towards v, so that an easy piece is not loaded for no gain.
        """
        first, second = self.ends.T
        log_matrix = -n * self.distances - self.log_budgets[self.ends].mean(axis=1)
        log_matrix = np.maximum(log_matrix - log_matrix.max(), -1e6)
        log_v = np.zeros(len(self.log_budgets))
        if self.published and len(self.duels) > 1:
            matrix = np.zeros((len(log_v),) * 2)
            matrix[first, second] = matrix[second, first] = np.exp(log_matrix)
            log_v = np.log(np.maximum(np.abs(np.linalg.eigh(matrix)[1][:, -1]), 1e-13))
        # With `close`, the matrix may fall into components. These steps balance each, and never do harm.
        for _ in range(40 if self.published else 6):
            shifts = log_v[second] - log_v[first]
            loads = self._totals(log_matrix[:, None] + np.column_stack([shifts, -shifts]))
            log_v += np.maximum(loads - loads.max(), -1e6 if self.published else -3.0) / 2
        return np.asarray(
            2 * (log_v[second] - log_v[first]) + self.log_budgets[first] - self.log_budgets[second]
        )

    def _window(self, duel: Duel, centre: float, reach: float) -> Floats:
        return np.rint(centre) + np.rint(_GRID * max(reach, 8)) if duel.step else centre + reach * _GRID

    def _single(self, n: float) -> Plan:
        """One error rises with the threshold and the other falls, so the best one is where they cross."""
        duel, budgets = self.duels[0], self.log_budgets[self.ends[0]]
        centre, reach = duel.crossing(n, budgets[0] - budgets[1]), duel.scoring.deviation * math.sqrt(n) / 4
        for _ in range(60):
            thresholds = self._window(duel, centre, reach)
            errors = duel.log_errors(n, thresholds)
            ratios = errors - budgets[:, None]
            at = int((ratios[0] < ratios[1]).sum())
            if at in (0, len(thresholds)):
                if np.ptp(np.maximum(ratios.max(axis=0), -1e300)) == 0 and ratios.min() == -np.inf:
                    break
                reach = max(reach, 8 * duel.step) * 3
                centre = thresholds[-1] + 0.8 * reach if at else thresholds[0] - 0.8 * reach
                continue
            low, high = thresholds[at - 1 : at + 1]
            with np.errstate(invalid="ignore"):
                before, after = (ratios[0] - ratios[1])[at - 1 : at + 1]
            if high - low <= max(duel.step, 1e-15 * abs(high)) or (
                not duel.step and min(-before, after) < 1e-11
            ):
                break
            centre, reach = (low + high) / 2, (high - low) / 2 + duel.step
            if not duel.step:
                centre, reach = low + (high - low) * before / (before - after), (high - low) / 100
        worst = ratios.max(axis=0)
        tied = np.flatnonzero(
            worst <= worst.min() + (_TIED * duel.step if worst.min() > 0 or worst.min() < -_TIED else 0)
        )
        with np.errstate(invalid="ignore"):
            totals = np.logaddexp(*ratios[:, tied])
        at = tied[(totals <= totals.min() + _TIED * duel.step).argmax()]
        return self._plan(n, thresholds[[at]], errors[:, [at]].T)

    def _many(self, n: float, centres: Floats) -> Plan:
        duels, budgets = self.duels, self.log_budgets[self.ends]
        steps = np.array([duel.step for duel in duels])
        # Ties go round in a cycle, so that every piece loses as few as it can.
        wins_ties = np.diff(self.ends)[:, 0] <= len(self.log_budgets) // 2
        thresholds = np.where(steps, np.ceil(centres + np.where(wins_ties, -0.01, 0.01)), centres)
        errors = np.array([duel.rough_log_errors(n, t) for duel, t in zip(duels, thresholds, strict=True)])
        ratios = errors - budgets
        # Sharp bounds are for the duels that matter to a piece that may be the worst.
        level, degrees = min(ratios.max(), 0.0), np.bincount(self.ends.ravel())[self.ends]
        few = len(duels) <= FEW_DUELS
        heavy = self._totals(ratios)[self.ends] >= level - (7 if few else 1)
        live = np.flatnonzero((heavy & (ratios + np.log(degrees) / 2 >= level - 7)).any(axis=1))
        errors[live] = -np.inf
        rest, every = self._totals(errors - budgets), np.arange(len(live))
        reaches = 1.5 * math.sqrt(n) * np.array([duels[at].scoring.deviation for at in live])
        for _ in range(1 if not few else 3 if steps.any() else 5):
            windows = np.array(
                [self._window(duels[at], thresholds[at], r) for at, r in zip(live, reaches, strict=True)]
            )
            tables = np.array(
                [duels[at].log_errors(n, window) for at, window in zip(live, windows, strict=True)]
            )
            if guessed := not few and (not steps.any() or (reaches > 8).any()):
                windows, tables = _refined(windows, tables, whole=bool(steps.any()))
            chosen = _descend(tables - budgets[live, :, None], self.ends[live], rest)
            thresholds[live], errors[live] = windows[every, chosen], tables[every, :, chosen]
            if guessed:
                errors[live] = [duels[at].log_errors(n, thresholds[[at]])[:, 0] for at in live]
            if steps.any() and (reaches <= 8).all():
                break
            reaches = np.where((chosen > 0) & (chosen < len(_GRID) - 1), reaches / 5, reaches)
        return self._plan(n, thresholds, errors)


def _refined(windows: Floats, log_tables: Floats, *, whole: bool) -> tuple[Floats, Floats]:
    """Tables on a finer grid, by interpolation. They only guide the choice, which is then certified."""
    finer = windows[:, :1] + np.ptp(windows, axis=1, keepdims=True) * np.linspace(0, 1, 257)
    finer = np.rint(finer) if whole else finer
    rows = zip(finer, windows, np.maximum(log_tables, -1e300), strict=True)
    return finer, np.array([[np.interp(x, known, side) for side in table] for x, known, table in rows])


def _descend(log_tables: Floats, ends: Ints, log_rest: Floats) -> Ints:
    """Each duel in turn takes the threshold that most lowers a high power of its two pieces' loads."""
    middle = log_tables.shape[2] // 2
    top = max(log_tables[:, :, middle].max(), log_rest.max(), -1e300)
    tables = np.exp(np.minimum(log_tables - top, 300.0))
    chosen = np.full(len(tables), middle)
    for power in (4, 16, 16, 64, 64, 256, 256, 1024) if len(tables) <= 200 else (4, 16, 64, 256):
        loads = np.exp(log_rest - top)
        np.add.at(loads, ends, tables[np.arange(len(tables)), :, chosen])
        for at, (table, pair) in enumerate(zip(tables, ends, strict=True)):
            others = np.maximum(loads[pair] - table[:, chosen[at]], 1e-300)
            costs = np.logaddexp(*(power * np.log(others[:, None] + table)))
            if costs[best := costs.argmin()] < costs[chosen[at]] - _TIED:
                chosen[at], loads[pair] = best, others + table[:, best]
    return chosen
