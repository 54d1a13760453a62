"""Designing, deciding and watching, from Python and as whole processes."""

import sys
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np

import tellapart as ta
from benchmarks.harness import Command, Job, Row, python_command, tellapart_command
from benchmarks.peers import distance, with_each_solver
from benchmarks.rows_pair import box, box_and, centers, kl, polytope

EXAMPLE = Path(__file__).parents[1] / "examples" / "inspection.toml"
CVXPY_SCRIPT = """
import cvxpy as cp
p, q, means = cp.Variable(4), cp.Variable(4), cp.Variable(4)
limits = [cp.sum(p) == 1, cp.sum(q) == 1, p[1:] <= [0.04, 0.02, 0.01], q[1:] >= [0.06, 0.03, 0.02]]
print(cp.Problem(cp.Maximize(cp.sum(means)), [*limits, cp.SOC(p + q, cp.vstack([2 * means, p - q]))]).solve())
"""


def whole_design(kind, beside_cvxpy):
    def make(rng, size, folder):
        p, q = centers(rng, size, 30.0)
        (a, on_a), (b, on_b), scheme = kind(p, q), kind(q, p), ta.Discrete(size)
        peers = with_each_solver(distance, scheme, on_a, on_b) if beside_cvxpy else {}
        return Job(lambda: ta.design(scheme, {0: a(), 1: b()}).n, peers)

    return make


def many_hypotheses(rng, size, folder):
    hypotheses = {
        at: box(center, center, 0.02)[0]() for at, center in enumerate(rng.dirichlet(np.full(20, 20.0), size))
    }
    return Job(lambda: ta.design(ta.Discrete(20), hypotheses).n)


def outside(rng, size, folder):
    center = rng.dirichlet(np.full(size, 20.0))
    hypotheses = {
        "within": box(center, center, 0.1)[0](),
        "beyond": ta.Outside(box(center, center, 0.5)[0]()),
    }
    return Job(lambda: ta.design(ta.Discrete(size), hypotheses).n)


def learned_spectrum(rng, size, folder):
    channels = np.arange(size) / size
    background = ta.Scaled(
        ta.Learned(counts=rng.poisson(45_000 / size * np.exp(-10 * channels)), n=900), 0.8, 1.2
    )
    peak = np.exp(-(((channels - 0.3) / 0.02) ** 2))
    hypotheses = {"off": background, "on": background + ta.Scaled(ta.Point(peak / peak.sum()), 0.5, np.inf)}
    return Job(lambda: ta.design(ta.Poisson(size), hypotheses).n)


def learned_rows(rng, size, folder):
    hypotheses = {at: ta.Learned(rng.normal(0.2 * at, 1, (size, 20))) for at in (0, 1)}
    return Job(lambda: ta.design(ta.Gaussian(20), hypotheses).n)


def inspection():
    return ta.design(**ta.load_problem(EXAMPLE))


def naive_bayes():
    from sklearn.naive_bayes import MultinomialNB

    return MultinomialNB(fit_prior=False).fit([[930, 40, 20, 10], [890, 60, 30, 20]], [0, 1])


def decide_many(rng, size, folder):
    test = inspection()
    rows = rng.multinomial(test.n, [0.91, 0.05, 0.025, 0.015], size)
    return Job(
        lambda: test.decide_many(rows).hypothesis, {"MultinomialNB": partial(naive_bayes().predict, rows)}
    )


def fits_of_many(rng, size, folder):
    test = inspection()
    rows = rng.multinomial(test.n, [0.93, 0.04, 0.02, 0.01], size)
    return Job(lambda: test.decide_many(rows).p_values)


def decide_one(rng, size, folder):
    from scipy import stats

    test, model = inspection(), naive_bayes()
    samples = rng.multinomial(size, [0.93, 0.04, 0.02, 0.01], (300, 100))
    ours, theirs = cycle(samples), cycle(samples)  # each call gets 100 samples that it has not seen

    def by_hand(counts):
        expected = size * np.exp(model.feature_log_prob_)
        return model.predict([counts]), [stats.chisquare(counts, each).pvalue for each in expected]

    return Job(
        lambda: [test.decide(counts=counts) for counts in next(ours)],
        {"MultinomialNB and chisquare": lambda: [by_hand(counts) for counts in next(theirs)]},
    )


def stream(watch):
    def make(rng, size, folder):
        # So close that the test runs to the end of the batch.
        test = ta.design(
            ta.Discrete(4), {0: ta.Point([0.25] * 4), 1: ta.Point([0.2501, 0.2499, 0.25, 0.25])}, risk=1e-6
        )
        codes, scores = rng.integers(0, 4, size), test.rule().scores
        start = partial(test.change_alarm, 0, 1, false_alarm_every=1e15) if watch else test.sequential
        return Job(lambda: start().update(codes), {"NumPy cumsum": lambda: scores[codes].cumsum()})

    return make


def design_process(rng, size, folder):
    return Job(tellapart_command("design", EXAMPLE), {"CVXPY script": python_command(CVXPY_SCRIPT)})


def start_up(command: Command):
    return lambda rng, size, folder: Job(
        command, {"import numpy": Command([sys.executable, "-c", "import numpy"])}
    )


ROWS = [
    *(
        Row(
            "design: boxes, beside CVXPY's pair alone",
            whole_design(partial(box, width=0.03), True),
            size,
            bar=1,
            grows=size > 1000,
        )
        for size in (1000, 10_000)
    ),
    Row("design: KL balls", whole_design(kl, False), 10),
    Row("design: KL balls within boxes", whole_design(box_and(kl, 0.08), False), 1000),
    Row("design: polytopes, 3 rows", whole_design(polytope(3), False), 10),
    Row("design: polytopes, 3 rows", whole_design(polytope(3), False), 1000),
    Row("design: many hypotheses, 20 symbols", many_hypotheses, 50, grows=True),
    Row("design: a box against Outside", outside, 100, grows=True),
    Row("design: learned spectrum", learned_spectrum, 1024),
    Row("design: learned rows of 20 channels", learned_rows, 100_000, grows=True),
    Row("decide, with p-values, 100 times", decide_one, 523),
    Row("decide_many, verdicts", decide_many, 1_000_000, grows=True),
    Row("decide_many, p-values", fits_of_many, 100_000, grows=True),
    Row("sequential update", stream(False), 10_000_000, grows=True),
    Row("change alarm update", stream(True), 10_000_000),
    Row("design: the README's example", design_process, 4, "command line"),
    Row("--help", start_up(tellapart_command("--help")), 1, "command line", bar=0.8),
    Row("import tellapart", start_up(python_command("import tellapart")), 1, "process", bar=0.8),
]
