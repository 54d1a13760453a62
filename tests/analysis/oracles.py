"""Slow, plain routes to the same figures, written from the definitions. The benchmarks time them as peers."""

import itertools
import math
import warnings

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import gammaln, log_softmax, rel_entr, xlogy


def divergence(p, q):
    return rel_entr(p, q).sum()


def misfit(training, sample, w):
    if w == math.inf:
        return divergence(sample, training)
    middle = (w * training + sample) / (1 + w)
    return w * divergence(training, middle) + divergence(sample, middle)


def strength(ratios, rule):
    return math.inf if rule == "plugin" else min(math.inf if ratio is None else ratio for ratio in ratios)


def cost_and_lead(types, truth, rival, truth_ratio, rival_ratio, w):
    """The exponent of a way to err, and by how much the truth still fits better."""
    q, t, u = types
    cost = divergence(q, truth)
    cost += (truth_ratio or 0) * divergence(t, truth) + (rival_ratio or 0) * divergence(u, rival)
    return cost, misfit(u, q, w) - misfit(t, q, w)


def slsqp_exponent(distributions, ratios, rule, *, random_starts=4, seed=0):
    """The least of SLSQP from the middle, each symbol's edge and random points. No zeros allowed."""
    rng, table, w = np.random.default_rng(seed), np.asarray(distributions), strength(ratios, rule)
    best = math.inf
    for j, i in itertools.permutations(range(len(table)), 2):
        centre = np.log(table[[j, j, i]])
        moving = np.array([True, ratios[j] is not None, ratios[i] is not None])

        def parts(x, j=j, i=i, centre=centre, moving=moving):
            logs = centre.copy()
            logs[moving] += x.reshape(moving.sum(), -1)
            types = np.exp(log_softmax(logs, axis=1))
            return cost_and_lead(types, table[j], table[i], ratios[j], ratios[i], w)

        starts = np.zeros((1 + table.shape[1] * moving[1], *centre.shape))
        starts[0, 0] = (centre[2] - centre[0]) / 2
        for symbol, start in enumerate(starts[1:]):
            start[1, symbol] = -min(1 + divergence(table[j], table[i]) / table[j, symbol], 25)
        for start in [*starts, *rng.normal(size=(random_starts, *centre.shape))]:
            found = minimize(
                lambda x, parts=parts: parts(x)[0],
                start[moving].ravel(),
                method="SLSQP",
                bounds=[(-300, 300)] * start[moving].size,
                constraints={"type": "ineq", "fun": lambda x, parts=parts: -parts(x)[1]},
                options={"ftol": 1e-11, "maxiter": 200},
            )
            cost, lead = parts(found.x)
            best = min(best, cost if lead < 1e-9 else math.inf)
    return best


def cvxpy_dual_exponent(distributions, ratio):
    """The dual of the `dirichlet` exponent for one common ratio: a convex program inside a scalar search."""
    import cvxpy as cp

    table, w = np.asarray(distributions), ratio
    symbols = table.shape[1]
    q, t, u = (cp.Variable(symbols, nonneg=True) for _ in range(3))
    log_r, power = cp.Parameter(symbols), cp.Parameter(nonneg=True)
    rest, rest_log_p, power_log_p = cp.Parameter(nonneg=True), cp.Parameter(symbols), cp.Parameter(symbols)
    both, rival = (w * t + q) / (1 + w), (w * u + q) / (1 + w)
    lagrangian = (
        rest * -cp.sum(cp.entr(q) + w * cp.entr(t))
        - rest_log_p @ (q + w * t)
        + (1 + w) * (power * -cp.sum(cp.entr(both)) - power_log_p @ both)
        + w * (-cp.sum(cp.entr(u)) - log_r @ u)
        + power * cp.sum(w * cp.rel_entr(u, rival) + cp.rel_entr(q, rival))
    )
    problem = cp.Problem(cp.Minimize(lagrangian), [cp.sum(x) == 1 for x in (q, t, u)])

    def negative_dual(multiplier, j, i):
        power.value, rest.value, log_r.value = multiplier, 1 - multiplier, np.log(table[i])
        power_log_p.value, rest_log_p.value = (
            multiplier * np.log(table[j]),
            (1 - multiplier) * np.log(table[j]),
        )
        for solver in ("CLARABEL", "ECOS", "SCS"):
            try:
                with warnings.catch_warnings(action="ignore"):  # an inaccurate step shows in the result
                    return -problem.solve(solver=solver)
            except cp.SolverError:
                continue
        return math.inf

    return min(
        -minimize_scalar(
            negative_dual, bounds=(0, 1), args=pair, method="bounded", options={"xatol": 1e-3}
        ).fun
        for pair in itertools.permutations(range(len(table)), 2)
    )


def types_and_chances(length, distribution):
    """Every vector of counts, and its probability. A length of None stands for the distribution itself."""
    if length is None:
        return np.array([distribution]), np.ones(1)
    symbols = len(distribution)
    bars = np.array(list(itertools.combinations(range(length + symbols - 1), symbols - 1)))
    types = np.diff(bars, axis=1, prepend=-1, append=length + symbols - 1) - 1
    return types, np.exp(gammaln(length + 1) + (xlogy(types, distribution) - gammaln(types + 1)).sum(axis=1))


def plain_scores(samples, counts, length, lengths, rule, smoothing):
    """Scores (...) of samples (..., symbols) under training `counts` of this `length`."""
    trained = [one for one in lengths if one is not None]
    if rule == "plugin" or not trained:
        return xlogy(samples, counts / (length or 1)).sum(axis=-1)
    added = smoothing * counts.shape[-1]
    alpha = (min(trained) + added) * (counts if length is None else (counts + smoothing) / (length + added))
    with np.errstate(invalid="ignore"):
        return np.where(samples > 0, gammaln(alpha + samples) - gammaln(alpha), 0).sum(axis=-1)


def brute_force_errors(distributions, n, lengths, rule, smoothing):
    """The sum over every sample and every combination of training types."""
    table = np.asarray(distributions, dtype=float)
    trainings = [types_and_chances(length, row) for length, row in zip(lengths, table, strict=True)]
    chances = math.prod(np.meshgrid(*(chance for _, chance in trainings), indexing="ij"))
    errors = np.zeros(len(table))
    sample_chances = np.array([types_and_chances(n, row)[1] for row in table])
    for sample, chance in zip(types_and_chances(n, table[0])[0], sample_chances.T, strict=True):
        each = [
            plain_scores(sample, types, length, lengths, rule, smoothing)
            for (types, _), length in zip(trainings, lengths, strict=True)
        ]
        scores = np.array(np.meshgrid(*each, indexing="ij"))
        best = scores >= scores.max(axis=0) - 1e-10
        errors += chance * ((1 - best / best.sum(axis=0)) * chances).reshape(len(table), -1).sum(axis=1)
    return errors
