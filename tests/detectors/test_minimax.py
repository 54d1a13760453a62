import cvxpy as cp
import numpy as np
import pytest
from detectors.oracles import (
    LOSS,
    cvxpy_direct,
    cvxpy_minimax,
    separated_problem,
    worst_log_losses,
    worst_mean,
)
from random_sets import CASES, KINDS, cvxpy_distance
from scipy.optimize import linprog

import tellapart as ta


@pytest.mark.parametrize(("scheme_kind", "kind"), CASES)
def test_with_an_intercept_the_direct_test_is_the_likelihood_ratio_of_the_nearest_pair(scheme_kind, kind):
    scheme, first, second, pair = separated_problem(scheme_kind, kind)
    found = ta.minimax_detector(scheme, first.set, second.set)
    worst = max(worst_log_losses(scheme, first, second, found))
    assert np.log(found.loss_value) == pytest.approx(worst, abs=1e-7)
    assert worst == pytest.approx(-cvxpy_distance(scheme, first, second), rel=1e-5, abs=1e-7)
    p, q = pair.first, pair.second
    if scheme_kind == "gaussian":
        covariance = scheme.covariance if scheme.covariance.ndim == 2 else np.diag(scheme.covariance)
        weights = np.linalg.solve(covariance, p - q) / 2
        offset, seen = -weights @ (p + q) / 2, np.ones(scheme.size, dtype=bool)
    else:
        seen = np.minimum(p, q) > 1e-4
        weights, offset = np.log(p[seen] / q[seen]) / 2, (q - p).sum() / 2
    shift = found.offset if scheme_kind == "discrete" else 0.0
    assert found.weights[seen] + shift == pytest.approx(weights, abs=2e-3)
    assert found.offset - shift == pytest.approx(offset, abs=2e-3)


@pytest.mark.parametrize(("scheme_kind", "kind"), CASES)
def test_without_an_intercept_it_is_the_least_and_no_worse_than_the_saddle_point(scheme_kind, kind):
    scheme, first, second, pair = separated_problem(scheme_kind, kind)
    found = ta.minimax_detector(scheme, first.set, second.set, intercept=False)
    assert found.offset == 0
    value = np.log(found.loss_value)
    assert value == pytest.approx(max(worst_log_losses(scheme, first, second, found)), abs=1e-7)
    assert -pair.distance - 1e-7 <= value <= 0
    if scheme_kind == "discrete":
        assert value == pytest.approx(-pair.distance, rel=1e-5)
    else:
        assert value == pytest.approx(cvxpy_direct(scheme, first, second), abs=1e-5)


def test_a_gaussian_example_where_the_direct_test_wins():
    scheme, p, q = ta.Gaussian(2, covariance=1), np.array([3.0, 1.0]), np.array([1.0, -1.0])
    direct = ta.minimax_detector(scheme, ta.Point(p), ta.Point(q), intercept=False)
    # The point of the segment from p to −q that is nearest to 0 is (0, 1).
    assert direct.weights == pytest.approx([0, 1], abs=1e-6)
    assert direct.loss_value == pytest.approx(np.exp(-0.5))
    saddle = ta.hardest_pair(scheme, ta.Point(p), ta.Point(q)).detector.weights
    assert np.exp(max(-saddle @ p, saddle @ q) + saddle @ saddle / 2) == pytest.approx(np.e)


def test_nothing_through_the_origin_may_beat_zero():
    found = ta.minimax_detector(ta.Gaussian(1, covariance=1), ta.Point([2]), ta.Point([1]), intercept=False)
    assert (found.weights.tolist(), found.loss_value) == ([0], 1)


def test_unbounded_rates_without_an_intercept():
    sets = ta.Box(lower=[4, 0]), ta.Box(upper=[1, np.inf], lower=[0, 0])
    assert ta.minimax_detector(ta.Poisson(2), *sets, intercept=False).loss_value == 1
    sets = ta.Box(lower=[4, 0], upper=[np.inf, 1]), ta.Box(lower=[0, 4], upper=[1, np.inf])
    found = ta.minimax_detector(ta.Poisson(2), *sets, intercept=False)
    assert found.weights == pytest.approx([np.log(2), -np.log(2)], abs=1e-5)
    assert found.loss_value == pytest.approx(np.exp(-1))


@pytest.mark.parametrize("loss", ["hinge", "logistic", "squared"])
@pytest.mark.parametrize("kind", KINDS["discrete"])
def test_the_loss_is_the_detectors_own_and_none_is_less(kind, loss):
    scheme, first, second, _ = separated_problem("discrete", kind, seed=len(loss))
    found = ta.minimax_detector(scheme, first.set, second.set, loss=loss)
    sides = [
        worst_mean(scheme, twin, LOSS[loss](sign * found.weights))[0]
        for twin, sign in ((first, -1), (second, 1))
    ]
    assert found.loss_value == pytest.approx(max(sides), abs=1e-7)
    assert found.loss_value == pytest.approx(cvxpy_minimax(scheme, first, second, loss), abs=2e-6)


@pytest.mark.parametrize("seed", range(20))
def test_half_the_hinge_value_is_the_error_of_the_best_randomised_test(seed):
    rng = np.random.default_rng(seed)
    size = int(rng.integers(4, 9))
    points = rng.dirichlet(np.ones(size), (2, 2 - seed % 2))
    # Variables: the chance of saying "first" on each symbol, and the worst error.
    rows = np.column_stack([np.vstack([-points[0], points[1]]), -np.ones(2 * len(points[0]))])
    limits = np.repeat([-1, 0], len(points[0]))
    error = linprog(np.eye(size + 1)[-1], rows, limits, bounds=(0, 1)).fun
    sets = [ta.Point(side[0]) if seed % 2 else ta.Hull(side) for side in points]
    found = ta.minimax_detector(ta.Discrete(size), *sets, loss="hinge")
    assert found.loss_value / 2 == pytest.approx(error, abs=1e-8)


@pytest.mark.parametrize(
    ("loss", "value", "certain"),
    [("hinge", 2 / 3, -1), ("squared", 4 / (1 + np.sqrt(2)) ** 2, -1)],
)
def test_a_symbol_that_one_side_rules_out(loss, value, certain):
    found = ta.minimax_detector(ta.Discrete(2), ta.Point([1, 0]), ta.Point([0.5, 0.5]), loss=loss)
    assert (found.loss_value, found.weights[1]) == (pytest.approx(value), certain)


@pytest.mark.parametrize("loss", LOSS)
def test_sets_with_no_symbol_in_common_cost_nothing(loss):
    sets = ta.Box(upper=[1, 1, 0, 0]), ta.Hull([[0, 0, 1, 0], [0, 0, 0.5, 0.5]])
    found = ta.minimax_detector(ta.Discrete(4), *sets, loss=loss)
    assert found.loss_value < 1e-12
    assert np.sign(found.weights).tolist() == [1, 1, -1, -1]


@pytest.mark.parametrize("loss", LOSS)
@pytest.mark.parametrize("gap", [1e-2, 1e-4])
def test_near_sets_keep_their_precision(loss, gap):
    sets = ta.Polytope([[-1, 1, 0]], [-gap]), ta.Polytope([[1, -1, 0]], [-gap])
    found = ta.minimax_detector(ta.Discrete(3), *sets, loss=loss)
    gain = {"exponential": gap**2 / 2, "hinge": gap, "logistic": gap**2 / 2, "squared": gap**2}[loss]
    assert LOSS[loss](0.0) - found.loss_value == pytest.approx(gain, rel=1e-2)


@pytest.mark.parametrize("loss", LOSS)
@pytest.mark.parametrize("second", [ta.Box(lower=[0.3, 0, 0]), ta.Convex(lambda x: [cp.norm(x) <= 0.7])])
def test_an_overlap_is_refused(loss, second):
    with pytest.raises(ta.OverlapError):
        ta.minimax_detector(ta.Discrete(3), ta.Box(upper=[0.4, 1, 1]), second, loss=loss)


@pytest.mark.parametrize(
    ("scheme", "first", "options", "message"),
    [
        (ta.Poisson(3), ta.Point([1, 1, 1]), {"loss": "hinge"}, "needs a Discrete"),
        (ta.Discrete(3), ta.Point([1, 0, 0]), {"loss": "hing"}, "hinge"),
        (ta.Discrete(3), ta.Point([1, 0, 0]), {"intercept": "no"}, "True or False"),
        (ta.Discrete(3), ta.Point([1, 0, 0]) | ta.Point([0, 1, 0]), {}, "union"),
        (ta.Discrete(3), ta.Convex(lambda x: [cp.norm(x) <= 0.1]), {"loss": "squared"}, "empty"),
        ("discrete", ta.Point([1, 0, 0]), {}, "scheme"),
    ],
)
def test_bad_input(scheme, first, options, message):
    with pytest.raises(ta.InputError, match=message):
        ta.minimax_detector(scheme, first, ta.Point([0.2, 0.3, 0.5]), **options)


@pytest.mark.parametrize("loss", ["hinge", "logistic", "squared"])
def test_hulls_of_many_symbols_agree_with_the_same_sets_as_images(loss):
    points = np.random.default_rng(0).dirichlet(np.full(150, 2.0), (2, 4))
    hulls = [ta.Hull(side) for side in points]
    images = [ta.Image(side.T, ta.Convex(lambda z: [z >= 0, cp.sum(z) == 1])) for side in points]
    found, other = (ta.minimax_detector(ta.Discrete(150), *sets, loss=loss) for sets in (hulls, images))
    assert found.loss_value == pytest.approx(other.loss_value, abs=1e-6)
    worst = max((points[0] @ LOSS[loss](-found.weights)).max(), (points[1] @ LOSS[loss](found.weights)).max())
    assert worst <= found.loss_value <= worst + 1e-12


def test_a_tiny_hellinger_ball_is_solved_at_its_own_scale():
    p, radius = np.array([0.4, 0.59, 0.00996, 0.00004]), 2e-5
    q = p + np.array([3e-4, -3e-4, 0, 0])
    found = ta.minimax_detector(ta.Discrete(4), ta.HellingerBall(p, radius), ta.Point(q), loss="hinge")
    # The ball lies between its center and the total-variation ball of radius √2·r.
    at_center = ta.minimax_detector(ta.Discrete(4), ta.Point(p), ta.Point(q), loss="hinge").loss_value
    assert at_center < found.loss_value < at_center + 2 * np.sqrt(2) * radius
