"""The paper's own iterations for the exponent: eq. 17 to 22 of Liu, Liang and Cui.

The paper leaves the step s and the penalty μ open. Here s is halved until it helps, and μ rises in stages.
The last iterate is moved onto the constraint, so that the result is the cost of a real way to err.
"""

import math

import numpy as np

from tellapart._analysis.chernoff import chernoff
from tellapart._analysis.duels import RIVAL, SAMPLE, TRUTH, Duels, Point, evaluate, logarithms, probabilities
from tellapart._analysis.search import Minima, settle
from tellapart._base.arrays import Bools, Floats

_INSIDE = 1e-12  # iterates stay this far inside the simplex, where the gradients are finite


def iterate(duels: Duels) -> Minima:
    """Where the iterations stop, for each duel in which they find a way to err."""
    with np.errstate(all="ignore"):
        logs = duels.home.copy()
        can_err = duels.trained[:, SAMPLE]
        moving = can_err & (evaluate(duels, logs).lead > 0)
        saddle = moving & ~duels.trained[:, TRUTH] & (duels.strength == math.inf)
        for row in np.flatnonzero(saddle):
            logs[row] = _saddle_point(duels[row : row + 1])
        if (penalised := moving & ~saddle).any():
            logs[penalised] = _penalised_descent(duels[penalised])
        point, errs = settle(duels[moving], logs[moving], steps=40)
        logs[moving], can_err[moving] = point.logs, errs
        return Minima(np.flatnonzero(can_err), logs[can_err], evaluate(duels, logs).cost[can_err])


def _project(vectors: Floats, free: Bools) -> Floats:
    """The nearest distributions on the `free` symbols: the paper's P_Δ."""
    falling = -np.sort(np.where(free, -vectors, np.inf), axis=-1)
    level = ((falling.cumsum(axis=-1) - 1) / np.arange(1, vectors.shape[-1] + 1)).max(axis=-1, keepdims=True)
    return np.where(free, np.maximum(vectors - level, _INSIDE), 0.0)


def _saddle_point(duel: Duels) -> Floats:
    """Eq. 17 and 18, for a known truth: descend in the rival's training type u, and ascend in λ."""
    p, r = probabilities(duel.centre[0, 1:])
    shared, ratio = duel.free[0, SAMPLE], duel.weight[0, RIVAL, 0]
    log_p, log_r = duel.centre[0, 1:]

    def tilted(u: Floats, power: float) -> tuple[Floats, float]:
        """The sample's type, and F of eq. 14."""
        log_u = logarithms(u)
        q = shared * np.exp(power * log_p + (1 - power) * log_u)
        return q / q.sum(), float(ratio * u @ (log_u - log_r) - np.log(q.sum()))

    u, power, step = r, chernoff(np.array([p, r]))[1], 1.0
    for _ in range(5000 if duel.trained[0, RIVAL] else 0):
        q, value = tilted(u, power)
        slope = ratio * (logarithms(u) - log_r) - (1 - power) * np.where(shared, q / u, 0.0)
        while tilted(moved := _project(u - step * slope, r > 0), power)[1] > value and step > 1e-18:
            step /= 2
        q, score = tilted(moved, power)[0], np.where(shared, log_p - logarithms(moved), 0.0)
        # F curves in λ by at most a quarter of the squared range of the score.
        ascent = -(q @ score) * 2 / max(np.ptp(score) ** 2, 1e-300)
        raised = float(np.clip(power + ascent, 0, 1))
        change = np.abs(moved - u).max() + abs(raised - power)
        u, power, step = moved, raised, step * 1.2
        if change < 1e-9:
            break
    return logarithms(np.array([tilted(u, power)[0], p, u]))


def _penalised_descent(duels: Duels) -> Floats:
    """Eq. 19 to 22: projected gradient steps on cost + ½·μ·lead², over each type in turn."""

    def objective(point: Point) -> Floats:
        return np.asarray(point.cost + penalty * np.maximum(point.lead, 0) ** 2 / 2)

    start = duels.home.copy()  # the paper's start: typical training, and a sample midway to the rival
    start[:, SAMPLE] = logarithms(np.exp(duels.centre[:, 1:]).mean(axis=1) * duels.free[:, SAMPLE])
    point = evaluate(duels, duels.normalised(start))
    scale = evaluate(duels, duels.home).lead * min(duels.strength, 1)
    steps = np.full((len(duels), 3), 0.01)
    for stage in (10, 100, 1000):
        penalty = stage / scale
        for _ in range(400):
            before = objective(point)
            for block in (TRUTH, RIVAL, SAMPLE):
                pressure = (penalty * np.maximum(point.lead, 0))[:, None, None]
                slope = duels.weight * (point.logs - duels.centre) + pressure * point.gradient / point.mass
                target = point.mass[:, block] - steps[:, block, None] * slope[:, block]
                logs = point.logs.copy()
                logs[:, block] = logarithms(_project(target, duels.free[:, block]))
                trial = evaluate(duels, duels.normalised(logs))
                better = objective(trial) < objective(point)
                steps[:, block] *= np.where(better, 1.3, 0.5)
                point.overwrite(better, trial.rows(better))
            gain = before - objective(point)
            if ((gain <= 1e-10 * before) & ((gain > 0) | (steps.max(axis=1) < 1e-14))).all():
                break
        steps = np.maximum(steps, 1e-8)
    return point.logs
