"""The hardest pair as a CVXPY user would write it, timed with each open-source solver."""

import warnings
from functools import partial

import cvxpy as cp
import numpy as np

SOLVERS = {"Clarabel": {"solver": cp.CLARABEL}, "ECOS": {"solver": cp.ECOS}, "SCS": {"solver": cp.SCS}}
TIME_LIMITS = {"Clarabel": {"time_limit": 20.0}, "ECOS": {}, "SCS": {"time_limit_secs": 5.0}}


def distance(scheme, first, second, name):
    """`first` and `second` map a vector variable to its constraints."""
    p, q = cp.Variable(scheme.size), cp.Variable(scheme.size)
    constraints = first(p) + second(q)
    if scheme.kind == "gaussian":
        covariance = scheme.covariance
        gap = p - q
        white = (
            gap / np.sqrt(covariance)
            if covariance.ndim == 1
            else np.linalg.inv(np.linalg.cholesky(covariance)) @ gap
        )
        return solved(cp.Minimize(cp.sum_squares(white) / 8), constraints, name)
    means = cp.Variable(scheme.size)
    constraints += [cp.SOC(p + q, cp.vstack([2 * means, p - q]))]
    if scheme.kind == "poisson":
        return solved(cp.Minimize(cp.sum(p + q) / 2 - cp.sum(means)), constraints, name)
    return -np.log(solved(cp.Maximize(cp.sum(means)), [*constraints, cp.sum(p) == 1, cp.sum(q) == 1], name))


def solved(objective, constraints, name):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            value = cp.Problem(objective, constraints).solve(**SOLVERS[name], **TIME_LIMITS[name])
        except cp.SolverError:
            return np.nan
    return np.nan if value is None else value


def with_each_solver(solve, *arguments):
    return {f"CVXPY {name}": partial(solve, *arguments, name) for name in SOLVERS}


def near(ours, theirs):
    """A peer counts if it is within 1% of the distance, which is far less than we prove."""
    return abs(theirs / ours - 1) < 0.01
