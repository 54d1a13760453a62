"""Searching for the smallest n. Error is not monotone in n, so each n is certified for itself."""

import math
from collections.abc import Callable
from functools import cache

import numpy as np

from tellapart._base.arrays import Floats, distinct
from tellapart._base.errors import OverlapError
from tellapart._base.normal import log_normal_tail, normal_need
from tellapart._certify.sides import LatticeSide
from tellapart._decide.duel import Duel
from tellapart._decide.thresholds import FEW_DUELS, Balancer, Plan

_MOST_OBSERVATIONS = 1e15
_MOST_CANDIDATES = 300_000


def first_passing(excess: Callable[[int], float], guess: float, slope: float, slack: float = 0.0) -> int:
    """An n ≥ 1 with excess(n) ≤ 0 < excess(n − 1), or within a share `slack` of one.

    `slope` is roughly how much the excess falls when n grows by its own size.
    """
    low, high, n = 0, math.inf, max(1, round(min(guess, _MOST_OBSERVATIONS)))
    seen: dict[float, float] = {}
    while high - low > max(1, slack * low):
        if n > _MOST_OBSERVATIONS:
            raise OverlapError("The hypotheses are so close that no practical sample tells them apart.")
        seen[n] = value = excess(n)
        low, high = (n, high) if value > 0 else (low, n)
        if low and high < math.inf:
            smooth = len(seen) % 4 and math.isfinite(seen[high])
            aim = low + (high - low) * (seen[low] / (seen[low] - seen[high]) if smooth else 0.5)
        else:
            change = min(abs(value) / slope * 1.1 + 0.001 * 2 ** len(seen), 3.0)
            aim = n * (1 + change) if value > 0 else n / (1 + change)
        nudge = slack * aim * 0.45
        n = int(min(max(math.ceil(aim + nudge) if value > 0 else math.floor(aim - nudge), low + 1), high - 1))
    return int(high)


def smallest_plan(balancer: Balancer, *, whole_n: bool) -> Plan:
    """The plan at the smallest n found that meets every budget. An exposure has five figures or more."""
    duels = balancer.duels
    budgets = balancer.log_budgets[balancer.ends]
    needs = -budgets.mean(axis=1) + np.log(np.bincount(balancer.ends.ravel())[balancer.ends]).mean() / 2
    guess = float((needs / balancer.distances).max())
    if not balancer.published:
        guess = _normal_guess(balancer, guess)
    digits = 0 if whole_n else math.floor(math.log10(guess)) - (9 if balancer.published else 4)

    def size(ticks: int) -> float:
        return ticks if whole_n else float(f"{ticks}e{digits}")

    plan_at = cache(lambda ticks: balancer.balance(size(ticks)))

    def excess(ticks: int) -> float:
        return balancer.log_ratio(plan_at(ticks))

    unit, few = 10.0**digits, len(duels) <= FEW_DUELS
    slack = 0.0 if balancer.published or (whole_n and len(duels) <= 300) else 2e-4 if few else 2e-3
    ticks = first_passing(excess, guess / unit, 0.6 * float(needs.max()), slack)
    if not duels[0].step:
        return plan_at(ticks)
    hardest = duels[int(balancer.distances.argmin())]
    finite = distinct(np.r_[0.0, hardest.scoring.scores[np.isfinite(hardest.scoring.scores)]])
    # The risk falls in a sawtooth. One tooth is the n over which the sides part by one step of the score.
    tooth = (np.ptp(finite) if len(finite) <= 6 else 1.0) / max(hardest.gap, 1e-300) / unit
    if len(duels) == 1 and len(finite) == 2:
        for candidate in _staircase(hardest, balancer.log_budgets, plan_at(ticks), ticks, tooth, unit):
            if excess(int(candidate)) <= 0:
                return plan_at(int(candidate))
    reach = min(2 * tooth + 1, ticks / 4 + 1)
    probes = distinct(
        np.ceil(np.linspace(0, reach, (25 if reach < 25 else 13) if len(duels) == 1 else 7 if few else 3))
    )[:0:-1]
    for _ in range(20):
        lower = (ticks - int(back) for back in (*probes, 1) if slack * ticks < back < ticks)
        if (better := next((n for n in lower if excess(n) <= 0), None)) is None:
            break
        ticks = better
    return plan_at(ticks)


def _normal_guess(balancer: Balancer, above: float) -> float:
    """The n that would do if every score were normal, and each duel's pieces shared its error."""
    if len(balancer.duels) == 1:
        needed = normal_need(np.exp(balancer.log_budgets[balancer.ends[0]]).tolist())
        return float(max(needed / balancer.distances[0], above / 100))
    low, high = above / 100, above
    budgets = np.exp(balancer.log_budgets)
    for _ in range(12):
        n = math.sqrt(low * high)
        errors = np.exp(log_normal_tail(np.sqrt(2 * n * balancer.distances)))
        loads = np.bincount(balancer.ends.ravel(), errors.repeat(2), len(budgets)) / budgets
        # A duel can shift error to its less loaded piece.
        low, high = (n, high) if loads[balancer.ends].prod(axis=1).max() > 1 else (low, n)
    return high


def _staircase(duel: Duel, log_budgets: Floats, plan: Plan, ticks: int, tooth: float, unit: float) -> Floats:
    """For a test on one count: the least n that serves each nearby threshold, if it serves both sides."""
    rising = int(duel.scoring.scores[np.isfinite(duel.scoring.scores)].max() > 0)
    up, down = duel.sides[rising], duel.sides[1 - rising]
    if not (isinstance(up, LatticeSide) and isinstance(down, LatticeSide) and up.envelope and down.envelope):
        return np.zeros(0)
    last = duel.own_thresholds(plan.thresholds)[rising][0]
    depth = min(3 * abs(down.envelope.mean) * tooth * unit + 3, _MOST_CANDIDATES)
    counts = np.arange(max(math.floor(last - depth), 1), last + 1, dtype=np.float64)
    law, budget = down.envelope, log_budgets[duel.pieces[1 - rising]]

    def least_n(counts: Floats, low: Floats, high: Floats) -> Floats:
        while (wide := high - low > 1).any():
            middle = np.floor((low[wide] + high[wide]) / 2)
            passes = law.log_tails(middle * unit, 1 - counts[wide])[1] <= budget
            low[wide], high[wide] = np.where(passes, low[wide], middle), np.where(passes, middle, high[wide])
        return high

    # Among very many thresholds that n is nearly linear, so a few give a close bracket for the rest.
    few = counts if len(counts) <= 64 else distinct(np.rint(np.linspace(counts[0], last, 64)))
    start = max(math.floor(ticks - 8 * tooth - 8), 0.0)
    high = least_n(few, np.full(len(few), start), np.full(len(few), float(ticks)))
    if len(few) < len(counts):
        guess = np.rint(np.interp(counts, few, high))
        high = least_n(counts, np.maximum(guess - 2, 0.0), guess + 2)
    both = up.envelope.log_tails(high * unit, counts)[1] <= log_budgets[duel.pieces[rising]]
    return np.append(distinct(high[both])[:5], ticks)
