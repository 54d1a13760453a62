"""Minimax and fitted detectors, beside CVXPY and scikit-learn."""

import math

import cvxpy as cp
import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

import tellapart as ta
from benchmarks.harness import Job, Row

RIDGE = 1e-3
CVXPY_LOSSES = {
    "exponential": cp.exp,
    "hinge": lambda u: cp.pos(1 + u),
    "logistic": cp.logistic,
    "squared": lambda u: cp.square(1 + u),
}


def close(tolerance):
    return lambda ours, peer: peer is not None and math.isclose(ours, peer, rel_tol=tolerance)


def by_each_solver(problem, *solvers):
    """The peers that build a CVXPY problem and solve it."""

    def solve(solver):
        try:
            return problem().solve(solver=solver)
        except cp.SolverError:
            return None

    return {f"CVXPY, {solver}": lambda solver=solver: solve(solver) for solver in solvers}


def box(center):
    """A set, and its support function as a CVXPY expression."""
    lower, upper = 0.9 * center, 1.1 * center

    def support(values):
        level = cp.Variable()
        return lower @ values + (1 - lower.sum()) * level + (upper - lower) @ cp.pos(values - level)

    return ta.Box(lower=lower, upper=upper), support


def hull(rng, center):
    points = center * rng.uniform(0.7, 1.3, (5, len(center)))
    points /= points.sum(axis=1, keepdims=True)
    return ta.Hull(points), lambda values: cp.max(points @ values)


def minimax(loss, kind):
    def make(rng, symbols, _):
        centers = rng.dirichlet(np.full(symbols, 3.0), 2)
        sets, supports = zip(*(box(c) if kind == "boxes" else hull(rng, c) for c in centers), strict=True)

        def problem():
            scores, each = cp.Variable(symbols), CVXPY_LOSSES[loss]
            return cp.Problem(cp.Minimize(cp.maximum(supports[0](each(-scores)), supports[1](each(scores)))))

        return Job(
            lambda: ta.minimax_detector(ta.Discrete(symbols), *sets, loss=loss).loss_value,
            by_each_solver(problem, "CLARABEL", "ECOS", *["HIGHS"] * (loss == "hinge")),
            close(1e-5),
        )

    return make


def no_intercept(rng, channels, _):
    centers = rng.normal(size=(2, channels)) / math.sqrt(channels)
    width = 0.1 / math.sqrt(channels)
    sets = [ta.Box(lower=center - width, upper=center + width) for center in centers]

    def problem():
        w = cp.Variable(channels)
        worst = cp.maximum(-centers[0] @ w, centers[1] @ w) + width * cp.norm1(w)
        return cp.Problem(cp.Minimize(worst + cp.sum_squares(w) / 2))

    scheme = ta.Gaussian(channels, covariance=1)
    return Job(
        lambda: math.log(ta.minimax_detector(scheme, *sets, intercept=False).loss_value),
        by_each_solver(problem, "CLARABEL", "ECOS"),
        close(1e-5),
    )


def fitted(loss, width=20):
    def make(rng, count, _):
        y = rng.choice([-1, 1], count)
        mixing = np.eye(width) + rng.normal(size=(width, width)) / (2 * math.sqrt(width))
        X = (rng.normal(size=(count, width)) + y[:, None] / math.sqrt(width)) @ mixing
        each = {"logistic": lambda u: np.logaddexp(0, u), "hinge": lambda u: np.maximum(1 + u, 0)}[loss]

        def objective(found):
            weights, offset = found
            return each(-y * (X @ weights + offset)).mean() + RIDGE * weights @ weights / 2

        def ours():
            found = ta.fit_detector(X, y, loss=loss, ridge=RIDGE)
            return found.weights, found.offset

        def peer(model):
            return lambda: (model.fit(X, y).coef_[0], model.intercept_[0])

        # scikit-learn keeps its default tolerances, which are looser than ours.
        strength = 1 / (RIDGE * count)
        models = {"SVC": SVC(kernel="linear", C=strength)}
        if loss == "logistic":
            models = {s: LogisticRegression(C=strength, solver=s) for s in ("lbfgs", "newton-cholesky")}
        return Job(
            ours,
            {f"scikit-learn, {name}": peer(model) for name, model in models.items()},
            lambda ours, theirs: close(1e-4)(objective(ours), objective(theirs)),
        )

    return make


ROWS = [
    *(
        Row(f"minimax detector, {loss} loss, {kind}, by symbols", minimax(loss, kind), size)
        for loss in CVXPY_LOSSES
        for kind in ("boxes", "hulls")
        for size in (10, 1000)
    ),
    Row("minimax detector with no intercept, Gaussian boxes", no_intercept, 10),
    Row("minimax detector with no intercept, Gaussian boxes", no_intercept, 1000),
    Row("fitted detector, logistic loss, 20 columns, by rows", fitted("logistic"), 200, bar=1),
    Row(
        "fitted detector, logistic loss, 20 columns, by rows", fitted("logistic"), 100_000, bar=1, grows=True
    ),
    Row("fitted detector, logistic loss, 200 columns, by rows", fitted("logistic", 200), 10_000, bar=1),
    Row("fitted detector, hinge loss, 20 columns, by rows", fitted("hinge"), 200, bar=1),
    Row("fitted detector, hinge loss, 20 columns, by rows", fitted("hinge"), 10_000, bar=1, grows=True),
]
