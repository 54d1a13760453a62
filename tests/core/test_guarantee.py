"""The guarantee is the product: these try to find a member that errs more often than it says."""

import math

import mpmath
import numpy as np
import pytest
from enumeration import every_count_vector, true_errors
from random_sets import CASES, members, random_problem
from scipy import stats

import tellapart as ta
from tellapart._certify.kernels import band_limited_gains
from tellapart._certify.lattice import LatticeLaw
from tellapart._certify.sides import LatticeSide
from tellapart._sets.binding import only_region

COUNTING = [case for case in CASES if case[0] != "gaussian"]


def extreme_members(rng, test, twins):
    scores = np.clip(test.rule().scores, -1e3, 1e3)
    sides = zip(test.names, twins, (-scores, scores), strict=True)
    return [
        (name, member) for name, twin, toward in sides for member in members(rng, test.scheme, twin, toward)
    ]


@pytest.mark.parametrize(("scheme_kind", "kind"), COUNTING)
def test_enumerated_error_is_within_the_bound(scheme_kind, kind):
    rng = np.random.default_rng([2, CASES.index((scheme_kind, kind))])
    scheme, *twins = random_problem(rng, scheme_kind, kind, size=3, width=0.15)
    hypotheses = {"a": twins[0].set, "b": twins[1].set}
    test = ta.design(scheme, hypotheses, risk={"a": 0.05, "b": rng.choice([0.01, 0.2])})
    truths = extreme_members(rng, test, twins)
    published = ta.design(scheme, hypotheses, method="published")
    for each, n in (
        (test, 1),
        (test, 2),
        (test, min(test.n, 90 if scheme_kind == "discrete" else 3)),
        (published, 2),
    ):
        risk = each.guarantee(n).risk
        for (name, _), error in zip(truths, true_errors(each, n, truths), strict=True):
            assert error <= risk[name] * (1 + 1e-5) + 1e-7  # the members come from a solver
    assert test.guarantee().meets_risk
    assert test.n_floor <= test.n


@pytest.mark.parametrize(("scheme_kind", "kind"), CASES)
def test_error_of_large_problems_is_within_the_bound(scheme_kind, kind):
    rng = np.random.default_rng([3, CASES.index((scheme_kind, kind))])
    scheme, *twins = random_problem(rng, scheme_kind, kind, kind, size=9, width=0.4)
    test = ta.design(scheme, {"a": twins[0].set, "b": twins[1].set})
    pair = ta.hardest_pair(scheme, twins[0].set, twins[1].set)
    risk = test.guarantee().risk
    for name, member in [("a", pair.first), ("b", pair.second), *extreme_members(rng, test, twins)[::2]]:
        drawn = scheme.draw(rng, member, test.n, 4000) / (test.n if scheme_kind == "gaussian" else 1)
        wrong = (test.decide_many(drawn, n=test.n).hypothesis != name).sum()
        assert stats.binom.sf(wrong - 1, 4000, risk[name]) > 1e-6
        exact = 1 - test.verdict_probabilities(member)[name]
        assert exact <= risk[name] * (1 + 1e-3)
        assert abs(wrong / 4000 - exact) < 0.02


@pytest.mark.parametrize("seed", range(12))
def test_each_bound_holds_on_its_own(seed):
    """Only the least bound shows in a guarantee, so each is checked here against a plain convolution."""
    rng = np.random.default_rng(seed)
    kind = ["halfspace", "polytope", "hull", "kl", "hellinger", "ellipsoid"][seed % 6]
    scheme, twin, _ = random_problem(rng, "discrete", kind, kind, size=5, width=0.6)
    scores = rng.integers(0, 4 if seed < 6 else 150, 5).astype(float)
    n = int(rng.choice([3, 20, 150]))
    deviation = scores.std() + 0.1
    side = LatticeSide(
        scheme, only_region(twin.set, scheme, "it"), scores, 2 / deviation / math.sqrt(n), deviation
    )
    thresholds = np.unique(np.rint(n * side.mean + deviation * math.sqrt(n) * np.linspace(-1, 4, 21)))
    bounds = side.candidates(n, thresholds)
    for member in members(rng, scheme, twin, scores - scores.mean() + 1e-9, count=8):
        law = np.bincount(scores.astype(int), member)
        total = np.fft.irfft(np.fft.rfft(law, 1 << 15) ** n)
        tails = total[::-1].cumsum()[::-1][np.maximum(thresholds, 0).astype(int)]
        for name, bound in bounds.items():
            assert (tails <= np.exp(bound) * (1 + 1e-5) + 1e-7).all(), name


@pytest.mark.parametrize(("tilt", "band"), [(0.01, 0.5), (0.3, 1.0), (0.002, 0.01)])
def test_band_limited_kernel_lies_above_the_tail(tilt, band):
    angles = np.linspace(0, band, 4001)
    x = np.linspace(-8 / tilt, 8 / tilt, 801)
    terms = (band_limited_gains(tilt, angles, band) * np.exp(1j * np.outer(x, angles))).real
    kernel = np.trapezoid(terms, angles) / np.pi
    assert (kernel >= np.exp(-tilt * np.maximum(x, 0)) * (x >= 0) - 1e-9).all()
    assert kernel[400] == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(
    ("n", "p", "z"),
    [(10, 0.3, 1), (201, 0.1, 19), (10**4, 0.5, 21), (4 * 10**9, 1e-9, 9), (3 * 10**9, 0.2, 20)],
)
def test_binomial_tails_are_enclosed(n, p, z):
    threshold = math.ceil(n * p + z * math.sqrt(n * p * (1 - p)))
    low, high = LatticeLaw(np.array([0, 1]), np.array([1 - p, p])).log_tails(n, np.array([threshold]))[:, 0]
    with mpmath.workdps(40):
        p = mpmath.mpf(p)
        first = (
            mpmath.log(mpmath.binomial(n, threshold))
            + threshold * mpmath.log(p)
            + (n - threshold) * mpmath.log1p(-p)
        )
    k = np.arange(threshold, min(n, threshold + 200_000))
    exact = float(first) + math.log1p(np.cumprod((n - k) / (k + 1) * float(p / (1 - p))).sum())
    assert low <= exact <= high <= exact + 1e-3


def test_poisson_tails_are_enclosed():
    thresholds = np.arange(-40.0, 90)
    low, high = LatticeLaw(np.array([-1, 1]), np.array([2.0, 3.0]), 0.0).log_tails(2.5, thresholds)
    counts = np.arange(400)
    exact = np.log([stats.poisson.pmf(counts, 5) @ stats.poisson.sf(t + counts - 1, 7.5) for t in thresholds])
    assert (low <= exact + 1e-12).all() and (exact <= high + 1e-12).all()
    assert high == pytest.approx(exact, abs=1e-5)


def test_redundant_equalities_keep_every_member():
    scheme, rival = ta.Discrete(list("abc")), ta.Point([0.3, 0.1, 0.6])
    test = ta.design(scheme, {"H": ta.Constraints("3*a + 2*c == 2.007", "3*b + c == 0.993"), "K": rival})
    for share in np.linspace(0, 1, 21):
        member = share * np.array([0.007, 0, 0.993]) + (1 - share) * np.array([0.669, 0.331, 0])
        assert test.verdict_probabilities(member)["K"] <= 0.05
    twice = ta.Constraints("a == 0.1", "3*a == 0.3") | ta.Point([0.9, 0.05, 0.05])
    assert len(ta.design(scheme, {"H": twice, "K": rival}).rule().comparisons) == 2


@pytest.mark.parametrize("decades", [0, 7, 12])
def test_units_change_nothing(decades):
    units = 10.0 ** np.array([decades, -decades])
    rows = {"A": ([[0, -1], [1, 1]], [-0.3, -1.4]), "B": ([[0, 1], [-1, 1]], [-0.3, 1.3])}

    def size(units):
        sets = {name: ta.Polytope(np.array(A) / units, b) for name, (A, b) in rows.items()}
        return ta.design(ta.Gaussian(2, covariance=units**2), sets).n

    assert size(units) == size(np.ones(2))
    u = units[1]
    blurred = ta.Ellipsoid([u, 0], 0.5 * u) + ta.Scaled(ta.Point([0, u]), 0, 1)
    test = ta.design(ta.Poisson(2), {0: blurred, 1: ta.Point([2 * u, 2 * u])})
    assert 21 < test.n_floor * u <= test.n * u < 23


def test_a_zero_that_constraints_imply_is_exact():
    test = ta.design(
        ta.Discrete(3), {0: ta.Constraints("x1 + x2 >= 1"), 1: ta.Point([0.3, 0.6, 0.1])}, risk=1e-12
    )
    assert test.n == test.n_floor == math.ceil(math.log(1e-12) / math.log(0.7))


def test_tiny_risks():
    hypotheses = {"a": ta.Point([0.9, 0.1]), "b": ta.Point([0.1, 0.9])}
    worst = ta.design(ta.Discrete(2), hypotheses).guarantee(201).worst
    assert stats.binom.sf(100, 201, 0.1) <= worst <= 5.369947e-47 * 1.01
    test = ta.design(ta.Discrete(2), hypotheses, risk=1e-100)
    assert (
        stats.binom.sf(test.n // 2, test.n, 0.1) <= 1e-100 < stats.binom.sf(test.n // 2 - 1, test.n - 2, 0.1)
    )
    assert 0 < test.guarantee(10**9).worst <= 1e-299


def test_verdict_and_bound_share_one_tie_rule():
    test = ta.design(ta.Discrete(2), {"a": ta.Point([0.7, 0.3]), "b": ta.Point([0.3, 0.7])})
    risk, tied = test.guarantee(10).risk, test.decide(counts=[5, 5]).hypothesis
    assert risk[tied] == pytest.approx(0.0473490, abs=1e-7)
    assert max(risk.values()) == pytest.approx(0.1502683, abs=1e-7)


@pytest.mark.parametrize("seed", range(6))
def test_the_floor_is_below_the_best_randomised_test(seed):
    rng = np.random.default_rng(seed)
    p, q = rng.dirichlet([2, 2, 2]) * [1, 1, seed % 3 > 0], rng.dirichlet([2, 2, 2])
    p /= p.sum()
    risks = {"a": 0.1, "b": rng.choice([0.03, 0.2])}
    floor = ta.design(ta.Discrete(3), {"a": ta.Point(p), "b": ta.Point(q)}, risk=risks).n_floor

    def least_second_error(n):
        counts = every_count_vector(3, n)
        first, second = (stats.multinomial.pmf(counts, n, x * (1 - 1e-15)) for x in (p, q))
        order = np.argsort(first / (second + 1e-300))
        return 1 - np.interp(risks["a"], np.r_[0, first[order].cumsum()], np.r_[0, second[order].cumsum()])

    assert floor == 1 or least_second_error(floor - 1) > risks["b"]
    assert least_second_error(math.ceil(1.01 * floor) + 1) <= risks["b"]


@pytest.mark.parametrize("method", ["sharp", "published"])
@pytest.mark.parametrize("seed", range(4))
def test_many_hypotheses_unions_and_close(seed, method):
    rng = np.random.default_rng(seed)
    centers = np.array(
        [[0.7, 0.2, 0.1], [0.2, 0.7, 0.1], [0.1, 0.2, 0.7], [0.45, 0.1, 0.45], [0.35, 0.35, 0.3]]
    )
    corners = [center * 0.97 + 0.03 * np.eye(3) for center in centers]
    kinds = [ta.Hull, lambda points: ta.Box(lower=points.min(axis=0))]
    pieces = [kinds[rng.integers(2)](points) for points in corners]
    hypotheses = {"a": pieces[0] | pieces[2], "b": pieces[1], "c": pieces[3], "d": pieces[4]}
    close = [("b", "d")] * (seed % 2)
    risk = dict(zip("abcd", rng.uniform(0.03, 0.2, 4), strict=True))
    test = ta.design(ta.Discrete(3), hypotheses, risk=risk, close=close, method=method)
    assert test.guarantee().meets_risk and test.n_floor <= test.n
    for n in (7, test.n):
        counts = every_count_vector(3, n)
        verdicts, stated = test.decide_many(counts).hypothesis, test.guarantee(n).risk
        for name, points in zip("abacd", corners, strict=True):
            right = np.isin(verdicts, ["b", "d"] if close and name in "bd" else [name])
            assert (
                max(stats.multinomial.pmf(counts[~right], n, x * (1 - 1e-15)).sum() for x in points)
                <= stated[name]
            )
    chances = test.verdict_probabilities(centers[4], n=7)
    assert sum(chances.values()) == pytest.approx(1) and chances.basis == "exact"
