"""Worst cases and minimax values by CVXPY, from the twins of tests/random_sets.py."""

import cvxpy as cp
import numpy as np
from random_sets import random_problem, solved, variable_in
from scipy.optimize import minimize_scalar

import tellapart as ta

LOSS = {
    "exponential": np.exp,
    "hinge": lambda u: np.maximum(1 + u, 0),
    "logistic": lambda u: np.logaddexp(0, u),
    "squared": lambda u: (1 + u) ** 2,
}


def separated_problem(scheme_kind, kind, other=None, seed=0):
    """Random sets that are apart."""
    rng = np.random.default_rng([seed, *f"{scheme_kind}{kind}".encode()])
    while True:
        scheme, first, second = random_problem(rng, scheme_kind, kind, other)
        try:
            return scheme, first, second, ta.hardest_pair(scheme, first.set, second.set)
        except ta.OverlapError:
            continue


def covariance_of(scheme):
    return scheme.covariance if scheme.covariance.ndim == 2 else np.diag(scheme.covariance)


def worst_mean(scheme, twin, values):
    """The largest values·x over a set, and the x that gives it."""
    x, constraints = variable_in(scheme, twin)
    return solved(cp.Maximize(values @ x), constraints), x.value


def worst_log_losses(scheme, first, second, detector):
    found = []
    for twin, sign in ((first, -1), (second, 1)):
        weights = sign * detector.weights
        if scheme.kind == "gaussian":
            moment = worst_mean(scheme, twin, weights)[0] + weights @ covariance_of(scheme) @ weights / 2
        else:
            moment = worst_mean(scheme, twin, np.expm1(weights))[0]
        found.append((np.log1p(moment) if scheme.kind == "discrete" else moment) + sign * detector.offset)
    return found


def best_at_odds(scheme, first, second, cost):
    """The largest cost(λp, (1 − λ)q) over members and shares, which no detector's worst loss is below."""
    (p, on_p), (q, on_q) = variable_in(scheme, first), variable_in(scheme, second)
    shares, a, b = cp.Parameter(2), cp.Variable(scheme.size), cp.Variable(scheme.size)
    objective, extra = cost(a, b)
    problem = cp.Problem(
        cp.Maximize(objective), [*on_p, *on_q, *extra, a == shares[0] * p, b == shares[1] * q]
    )

    def negated(share):
        shares.value = np.array([share, 1 - share])
        return -problem.solve(solver=cp.CLARABEL)

    return -minimize_scalar(negated, bounds=(0, 1), options={"xatol": 1e-6}).fun


def cvxpy_minimax(scheme, first, second, loss):
    def cost(a, b):
        if loss == "hinge":
            return 2 * cp.sum(cp.minimum(a, b)), []
        if loss == "logistic":
            return -cp.sum(cp.rel_entr(a, a + b) + cp.rel_entr(b, a + b)), []
        return 1 - sum(cp.quad_over_lin(a[at] - b[at], a[at] + b[at]) for at in range(scheme.size)), []

    return best_at_odds(scheme, first, second, cost)


def cvxpy_direct(scheme, first, second):
    """The least log loss without an intercept."""

    def cost(a, b):
        if scheme.kind == "gaussian":
            return -cp.sum_squares(np.linalg.inv(np.linalg.cholesky(covariance_of(scheme))) @ (a - b)) / 2, []
        means = cp.Variable(scheme.size)
        return cp.sum(2 * means - a - b), [cp.SOC(a + b, cp.vstack([2 * means, a - b]))]

    return best_at_odds(scheme, first, second, cost)
