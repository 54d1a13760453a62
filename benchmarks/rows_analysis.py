"""Error exponents and error probabilities, beside the scripts that one would write without tellapart."""

import math

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import gammaln

import tellapart as ta
from benchmarks.harness import Job, Row, python_command, tellapart_command
from tests.analysis.oracles import cvxpy_dual_exponent, slsqp_exponent, types_and_chances

CASE_1 = np.array([[0.9, 0.05, 0.05], [0.05, 0.05, 0.9]])


def distributions(rng, symbols, count=2):
    return rng.dirichlet(np.full(symbols, 3.0), count)


def close(tolerance):
    return lambda ours, peer: math.isclose(ours, peer, rel_tol=tolerance)


def chernoff(rng, symbols, _):
    p, q = distributions(rng, symbols)

    def scalar_search():
        return -minimize_scalar(lambda power: np.log(p**power @ q ** (1 - power)), bounds=(0, 1)).fun

    return Job(lambda: ta.chernoff_information(p, q), {"SciPy scalar search": scalar_search}, close(1e-6))


def dirichlet_exponent(rng, symbols, _):
    table = distributions(rng, symbols)
    peers = {"CVXPY dual in a scalar search": lambda: cvxpy_dual_exponent(table, 1.0)}
    return Job(lambda: ta.error_exponent(table).value, peers if symbols <= 100 else {}, close(1e-3))


def plugin_exponent(rng, symbols, _):
    table = distributions(rng, symbols)
    # The peer gets the same starts at the edges, without which it often stops short, and few others.
    peers = {"many-start SLSQP": lambda: slsqp_exponent(table, [1, 1], "plugin", random_starts=2)}
    return Job(
        lambda: ta.error_exponent(table, rule="plugin").value, peers if symbols <= 10 else {}, close(1e-4)
    )


def sorted_enumeration(table, n):
    """The exact error of `dirichlet` with smoothing 0.5, by tail sums over sorted scores."""
    types, first = types_and_chances(n, table[0])
    chances = np.array([first, types_and_chances(n, table[1])[1]])
    rising = gammaln(np.arange(2 * n + 1) + 0.5)
    errors = np.zeros(2)
    for sample, sample_chances in zip(types, chances.T, strict=True):
        scores = sum(
            rising[column + count] - rising[column] for column, count in zip(types.T, sample, strict=True)
        )
        order = scores.argsort()
        ranked, weights = scores[order], chances[:, order]
        tails = np.pad(weights[::-1, ::-1].cumsum(axis=1)[:, ::-1], [(0, 0), (0, 1)])
        beaten = sum(tails[:, ranked.searchsorted(ranked + margin)] for margin in (-1e-10, 1e-10)) / 2
        errors += sample_chances * (weights * beaten).sum(axis=1)
    return errors.max()


def exact_error(_, n, __):
    def ours():
        return ta.error_probability(CASE_1, n=n, training=n, smoothing=0.5, method="exact").worst

    return Job(ours, {"NumPy sorted enumeration": lambda: sorted_enumeration(CASE_1, n)}, close(1e-6))


def plain_trials(rng, table, n, trials):
    """The error under the first hypothesis, of `dirichlet` with smoothing 0.5, in lean NumPy."""
    rising, wrong = gammaln(np.arange(2 * n + 1) + 0.5), 0.0
    batch = 1_000_000 // table.size
    for done in range(0, trials, batch):
        size = min(batch, trials - done)
        sample = rng.multinomial(n, table[0], size=size)
        trainings = (rng.multinomial(n, row, size=size) for row in table)
        scores = np.array([(rising[counts + sample] - rising[counts]).sum(axis=1) for counts in trainings])
        best = scores >= scores.max(axis=0) - 1e-10
        wrong += (1 - best[0] / best.sum(axis=0)).sum()
    return wrong / trials


def tiny_error(rng, n, _):
    # The peer sees no error at all here, so there is nothing to agree on: it is a yardstick of time.
    def ours():
        return ta.error_probability(CASE_1, n=n, training=n, smoothing=0.5, method="importance", rng=rng)

    return Job(ours, {"NumPy, 10 million plain trials": lambda: plain_trials(rng, CASE_1, n, 10_000_000)})


def many_symbols(rng, symbols, _):
    table = rng.dirichlet(np.ones(symbols), 5)

    def ours():
        return ta.error_probability(table, n=200, training=200, smoothing=0.5, rng=rng)

    return Job(ours, {"NumPy, 1 million plain trials": lambda: plain_trials(rng, table, 200, 1_000_000)})


def default_classifier_error(rng, trials, _):
    table, n = distributions(rng, 4), 20

    def refit():
        for _ in range(trials):
            model = ta.CountClassifier().fit(rng.multinomial(n, table), [0, 1])
            model.predict(rng.multinomial(n, table))

    def ours():
        return ta.error_probability(table, n=n, training=n, method="monte-carlo", trials=trials, rng=rng)

    return Job(ours, {"fit and predict in a loop": refit})


def training_length(_, n, __):
    def ours():
        return ta.training_needed(CASE_1, n=n, risk=0.05, rule="plugin").length

    return Job(ours)


def problem_file(table, folder):
    hypotheses = "".join(f"[hypotheses.h{at}]\npoint = {row.tolist()}\n" for at, row in enumerate(table))
    path = folder / "problem.toml"
    path.write_text(f'scheme = "discrete"\nsymbols = {table.shape[1]}\n{hypotheses}')
    return path


def exponent_command(rng, symbols, folder):
    table = distributions(rng, symbols)
    script = f"from tests.analysis.oracles import *;cvxpy_dual_exponent({table.tolist()},1.0)"
    return Job(
        tellapart_command("exponent", problem_file(table, folder), "--rule", "dirichlet"),
        {"CVXPY script": python_command(script)},
    )


def curve_command(_, largest, folder):
    sizes = range(10, largest + 1, 10)
    script = f"from benchmarks.rows_analysis import *;[sorted_enumeration(CASE_1,n) for n in {sizes}]"
    options = "--rule", "dirichlet", "--smoothing", 0.5, "--n", *sizes
    return Job(
        tellapart_command("curve", problem_file(CASE_1, folder), *options),
        {"NumPy script": python_command(script)},
    )


ROWS = [
    Row("Chernoff information", chernoff, 3),
    Row("Chernoff information", chernoff, 100_000, grows=True),
    Row("dirichlet exponent", dirichlet_exponent, 3),
    Row("dirichlet exponent", dirichlet_exponent, 100, bar=20),
    Row("dirichlet exponent", dirichlet_exponent, 10_000, grows=True),
    Row("plugin exponent", plugin_exponent, 3, bar=10),
    Row("plugin exponent", plugin_exponent, 6, bar=10),
    Row("plugin exponent", plugin_exponent, 10_000, grows=True),
    Row("exact error, 3 symbols, by n", exact_error, 10),
    Row("exact error, 3 symbols, by n", exact_error, 200),
    Row("an error of 1e-18 by importance sampling, by n", tiny_error, 80, bar=5),
    Row("importance sampling, 5 hypotheses, by symbols", many_symbols, 50),
    Row("Monte Carlo error of the default classifier, by trials", default_classifier_error, 2000),
    Row("training needed, by n", training_length, 40),
    Row("tellapart exponent", exponent_command, 10, "command"),
    Row("tellapart curve, by largest n", curve_command, 100, "command"),
]
