import math

import mpmath
import numpy as np
import pytest
from scipy.optimize import minimize_scalar

import tellapart as ta


@pytest.mark.parametrize(
    ("high", "low", "published", "digits"),
    [(0.9, 0.05, 0.746, 3), (0.8, 0.1, 0.4069, 4), (0.6, 0.2, 0.1134, 4)],
)
def test_the_papers_values(high, low, published, digits):
    assert round(ta.chernoff_information([high, low, low], [low, low, high]), digits) == published


def test_lambda_is_not_stuck_at_a_half():
    assert ta.chernoff_information([0.99, 0.01], [0.5, 0.5]) == pytest.approx(0.2727747, abs=1e-7)
    assert ta.chernoff_information([0.5, 0.5], [0.99, 0.01]) == pytest.approx(0.2727747, abs=1e-7)


def test_agrees_with_a_scalar_search():
    rng = np.random.default_rng(0)
    for _ in range(100):
        p, q = rng.dirichlet(np.full(rng.integers(3, 30), rng.choice([0.1, 1, 10])), 2)
        p[0] *= rng.random() < 0.5
        p /= p.sum()
        both = (p > 0) & (q > 0)
        found = minimize_scalar(
            lambda power, p=p[both], q=q[both]: np.log(p**power @ q ** (1 - power)),
            bounds=(0, 1),
            options={"xatol": 1e-10},
        )
        assert ta.chernoff_information(p, q) == pytest.approx(-found.fun, rel=1e-6)


def test_zeros():
    assert ta.chernoff_information([1, 0], [0, 1]) == math.inf
    assert ta.chernoff_information([1, 0], [0.5, 0.5]) == pytest.approx(math.log(2))
    assert ta.chernoff_information([0.3, 0.7, 0], [0.3, 0.7, 0]) == 0


@pytest.mark.parametrize(("p", "q"), [(1e-9, 4e-9), (1e-15, 2e-15), (0.5, 0.5 + 1e-7)])
def test_tiny_distances_keep_their_digits(p, q):
    with mpmath.workdps(60):
        a, b = mpmath.mpf(p), mpmath.mpf(q)
        powers = mpmath.linspace(0.4, 0.6, 401)
        expected = max(-mpmath.log(a**x * b ** (1 - x) + (1 - a) ** x * (1 - b) ** (1 - x)) for x in powers)
    assert ta.chernoff_information([p, 1 - p], [q, 1 - q]) == pytest.approx(float(expected), rel=1e-5, abs=0)


def test_names_are_matched():
    named = ta.chernoff_information({"a": 0.6, "b": 0.4}, {"c": 0.1, "b": 0.6, "a": 0.3})
    assert named == pytest.approx(ta.chernoff_information([0.6, 0.4, 0], [0.3, 0.6, 0.1]))


@pytest.mark.parametrize(
    ("q", "cause"),
    [
        ([0.5, 0.4], "sums to 0.9"),
        ([0.5, 0.25, 0.25], "2 entries"),
        ([1.5, -0.5], "negative"),
        ([np.nan, 1], "NaN"),
    ],
)
def test_bad_input_is_named(q, cause):
    with pytest.raises(ta.InputError, match=f"distribution q.*{cause}"):
        ta.chernoff_information([0.5, 0.5], q)
