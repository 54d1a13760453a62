import json
import math
from pathlib import Path

import numpy as np
import pytest
from enumeration import reference_hypotheses
from scipy import stats

import tellapart as ta

REFERENCE = Path(__file__).parents[1] / "reference"
SIZES, PUBLISHED = (
    json.loads((REFERENCE / f"{stem}.json").read_text())["cases"] for stem in ("sample-sizes", "published")
)


def defect_test(good, bad, risks):
    hypotheses = {"good": ta.Box(upper={1: good}), "bad": ta.Box(lower={1: bad})}
    return ta.design(ta.Discrete(2), hypotheses, risk=dict(zip(hypotheses, risks, strict=True)))


@pytest.mark.parametrize("risk", ["0.05", "0.01"])
@pytest.mark.parametrize("case", SIZES, ids=lambda case: case["name"])
def test_reference_sizes(case, risk):
    problem = ta.Discrete(case["symbols"]), reference_hypotheses(case)
    test = ta.design(*problem, risk=float(risk))
    assert test.n_floor <= test.n <= 1.03 * case[risk]["prototype"] + 1
    assert test.n_floor == pytest.approx(case[risk]["hardest_pair_alone"], rel=0.01, abs=1)
    assert ta.design(*problem, risk=float(risk), method="published").n == case[risk]["published"]


@pytest.mark.parametrize("case", [case for case in PUBLISHED if case["kind"].endswith("plan")])
def test_published_plans(case):
    given, plan = case["inputs"], case["published"]
    risk = {"good": given["alpha"], "bad": given["beta"]}
    if case["kind"] == "binomial_plan":
        test = defect_test(given["p0"], given["p1"], risk.values())
        assert test.n == plan["n"]
        verdicts = test.decide_many([[test.n - k, k] for k in (plan["c"], plan["c"] + 1)]).hypothesis
        assert list(verdicts) == ["good", "bad"]
        assert test.guarantee().risk["good"] == pytest.approx(stats.binom.sf(plan["c"], test.n, given["p0"]))
    elif case["kind"] == "poisson_plan":
        test = ta.design(
            ta.Poisson(1), {"good": ta.Box(upper=given["p0"]), "bad": ta.Box(lower=given["p1"])}, risk=risk
        )
        assert plan["n"] - 1 < test.n <= plan["n"]
        assert list(test.guarantee(plan["n"]).risk.values()) == pytest.approx(
            [plan["err0"], plan["err1"]], abs=1e-4
        )
    else:
        hypotheses = {"good": ta.Box(lower=given["mean0"]), "bad": ta.Box(upper=given["mean1"])}
        assert ta.design(ta.Gaussian(1, covariance=1), hypotheses, risk=risk).n == plan["n"]


@pytest.mark.parametrize(("k", "ratio", "best", "most"), [(3, 2, 42, 48), (4, 2, 61, 73), (5, 1.4, 374, 440)])
def test_selecting_the_likeliest_symbol(k, ratio, best, most):
    leads = {i: ta.Constraints(*(f"x[{i}] >= {ratio} x[{j}]" for j in range(k) if j != i)) for i in range(k)}
    assert best <= ta.design(ta.Discrete(k), leads).n <= most


@pytest.mark.parametrize("seed", range(25))
def test_two_symbols_get_the_smallest_n_of_any_threshold(seed):
    rng = np.random.default_rng(seed)
    good = rng.choice([rng.uniform(0.001, 0.05), rng.uniform(0.05, 0.9)])
    bad = good + math.sqrt(good * (1 - good)) * rng.choice([0.02, 0.1, 0.3]) * rng.uniform(0.5, 1)
    alpha, beta = rng.choice([0.001, 0.01, 0.05, 0.2], 2)
    test = defect_test(good, bad, (alpha, beta))
    sizes = np.arange(1, test.n + 1)
    passes = stats.binom.cdf(stats.binom.isf(alpha, sizes, good), sizes, bad) <= beta
    assert sizes[passes].tolist() == [test.n]


def test_error_is_not_monotone_in_n():
    test = defect_test(0.2, 0.4, (0.05, 0.2))
    assert test.n == 35
    assert [test.decide(counts=[n - 9, 9]).meets_risk for n in (35, 36, 37, 38)] == [True, True, False, True]
    assert "does not meet" in str(test.decide(counts=[28, 9]))


@pytest.mark.parametrize(("gap", "n"), [(10, 1), (0.001, 10_822_174)])
def test_normal_means(gap, n):
    test = ta.design(ta.Gaussian(1, covariance=1), {"a": ta.Point([0]), "b": ta.Point([gap])})
    assert (test.n, test.n_floor, type(test.n)) == (n, n, int)
    assert test.guarantee(7).worst == pytest.approx(stats.norm.sf(gap * math.sqrt(7) / 2))


@pytest.mark.parametrize(
    ("kind", "over_published", "over_floor"),
    [
        ("box", 0.48, 1.05),
        ("tv", 0.48, 1.05),
        ("contaminated", 0.48, 1.05),
        ("kl", 0.52, 1.15),
        ("reverse-kl", 0.52, 1.15),
        ("hellinger", 0.52, 1.15),
        ("hull", 0.55, 1.15),
        ("halfspace", 0.6, 1.35),
    ],
)
def test_half_the_samples(kind, over_published, over_floor):
    from random_sets import random_set

    rng, scheme = np.random.default_rng(11), ta.Discrete(10)
    p, q = rng.dirichlet(np.full(10, 60.0), 2)
    hypotheses = {"a": random_set(rng, scheme, kind, p, q).set, "b": random_set(rng, scheme, kind, q, p).set}
    test, published = ta.design(scheme, hypotheses), ta.design(scheme, hypotheses, method="published")
    assert published.n > 200
    assert test.n <= over_published * published.n and test.n <= over_floor * test.n_floor


def test_tolerance_against_a_wider_one():
    center = np.full(6, 1 / 6)
    inner, outer = (ta.Box(lower=center - width, upper=center + width) for width in (0.01, 0.05))
    test = ta.design(ta.Discrete(6), {"within": inner, "beyond": ta.Outside(outer)})
    assert len(test.rule().comparisons) == 12
    worst_inside = center + 0.01 * np.array([1, -1, 1, -1, 1, -1])
    assert test.verdict_probabilities(worst_inside)["beyond"] <= 0.05
    assert 0.02 < test.verdict_probabilities(center + np.r_[0.05, [-0.01] * 5])["within"] <= 0.052


def test_close_hypotheses_give_the_nearest_verdict():
    ranges = {"low": (0, 0.1), "middle": (0.1, 0.2), "high": (0.2, 1)}
    hypotheses = {name: ta.Box(lower={1: a}, upper={1: b}) for name, (a, b) in ranges.items()}
    test = ta.design(ta.Discrete(2), hypotheses, close=[("low", "middle"), ("middle", "high")])
    assert list(test.decide_many([[950, 50], [810, 190], [700, 300]]).hypothesis) == list(ranges)
    assert test.n_floor == 1  # "middle" is never wrong


def test_published_shifts_reach_the_spectral_norm():
    means, risks = np.array([0, 1, 2.5, 3.2]), np.array([0.05, 0.01, 0.1, 0.05])
    hypotheses = {at: ta.Point([mean]) for at, mean in enumerate(means)}
    test = ta.design(
        ta.Gaussian(1, covariance=1), hypotheses, risk=dict(enumerate(risks)), method="published"
    )

    def norm(n):
        matrix = np.exp(-n * (means[:, None] - means) ** 2 / 8) / np.sqrt(np.outer(risks, risks))
        return np.linalg.norm(matrix - np.diag(matrix.diagonal()), 2)

    assert norm(test.n) <= 1 < norm(test.n - 1)
    assert max(np.array(list(test.guarantee().risk.values())) / risks) == pytest.approx(norm(test.n))
