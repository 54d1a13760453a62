import cvxpy as cp
import numpy as np
import pytest
from detectors.oracles import covariance_of, separated_problem, worst_log_losses, worst_mean
from random_sets import KINDS, cvxpy_distance, members
from scipy.stats import norm, poisson

import tellapart as ta

BOUNDS = "pair_bound", "delta_bound", "normalised_bound"


def perturbed_pairs(rng, scheme, first, second, pair):
    """Pairs near the hardest one, and whether they were drawn inside the sets."""
    p, q = pair.first, pair.second
    others = members(rng, scheme, first, q - p, 2)[-1], members(rng, scheme, second, p - q, 2)[-1]
    for share in (0.0, 1e-3, 0.05, 0.5):
        yield [x + share * (other - x) for x, other in zip((p, q), others, strict=True)], True
    for noise in (0.01, 0.3):
        moved = [x * np.exp(noise * rng.normal(size=scheme.size)) for x in (p, q)]
        yield [x / x.sum() if scheme.kind == "discrete" else x for x in moved], False


@pytest.mark.parametrize("kind", KINDS["gaussian"])
def test_gaussian_error_is_exact_and_under_every_bound(kind):
    rng = np.random.default_rng(1)
    bounded = kind not in ("halfspace", "polytope", "constraints")
    scheme, first, second, pair = separated_problem("gaussian", kind, "ellipsoid")
    best, reported = np.sqrt(8 * cvxpy_distance(scheme, first, second)), set()
    for (p, q), inside in perturbed_pairs(rng, scheme, first, second, pair):
        found = ta.inexact_bounds(scheme, first.set, second.set, (p, q))
        w = np.linalg.solve(covariance_of(scheme), p - q)
        own = np.sqrt(w @ (p - q))
        assert found.best_error == pytest.approx(norm.sf(best / 2), rel=1e-5)
        assert found.separation == pytest.approx(own)
        if not bounded and found.delta == np.inf:
            assert found.error == 1
            continue
        lowest, highest = -worst_mean(scheme, first, -w)[0], worst_mean(scheme, second, w)[0]
        middle = w @ (p + q) / 2
        error = max(norm.cdf((middle - lowest) / own), norm.sf((middle - highest) / own))
        assert (found.error, found.basis) == (pytest.approx(error, rel=1e-6), "exact")
        delta = w @ p - lowest + highest - w @ q
        assert found.delta == pytest.approx(delta, abs=1e-6)
        assert found.normalised_delta == pytest.approx(delta / own**2, abs=1e-6)
        assert found.inside or not inside
        if not found.inside:
            assert all(getattr(found, name) is None for name in (*BOUNDS, "separation_range"))
            continue
        root, part = np.sqrt(found.delta), np.sqrt(found.normalised_delta)
        assert best - root - 1e-6 <= own <= best + root + 1e-6
        assert found.separation_range == pytest.approx((max(best - root, 0), best + root), abs=1e-5)
        assert (found.normalised_range is None) == (part >= 1)
        if part < 1:
            assert best / (1 + part) - 1e-6 <= own <= best / (1 - part) + 1e-6
            assert found.normalised_range == pytest.approx((best / (1 + part), best / (1 - part)), rel=1e-5)
        published = (
            own / 2 - root**2 / own,
            (best - root) / 2 - root**2 / (best - root) if root < best else None,
            (0.5 - part**2) * best / (1 + part) if part**2 <= 0.5 else None,
        )
        for name, z in zip(BOUNDS, published, strict=True):
            assert getattr(found, name) == (None if z is None else pytest.approx(norm.sf(z), rel=1e-4))
            if z is not None:
                reported.add(name)
                assert error <= norm.sf(z) + 1e-6
    assert reported == set(BOUNDS)


@pytest.mark.parametrize("scheme_kind", ["discrete", "poisson"])
@pytest.mark.parametrize("kind", ["box", "ellipsoid", "polytope", "hull", "image", "convex", "both"])
def test_counts_get_the_certificate_of_their_detector(scheme_kind, kind):
    rng = np.random.default_rng(2)
    scheme, first, second, pair = separated_problem(scheme_kind, kind, "box")
    grid = np.indices([22] * 4).reshape(4, -1).T if scheme_kind == "poisson" else None
    for (p, q), _ in perturbed_pairs(rng, scheme, first, second, pair):
        p, q = p + 1e-9, q + 1e-9
        found = ta.inexact_bounds(scheme, first.set, second.set, (p, q))
        ratio = ta.Detector(np.log(p / q) / 2, (q - p).sum() / 2)
        moments = worst_log_losses(scheme, first, second, ratio)
        assert (found.error, found.basis) == (pytest.approx(min(1, np.exp(max(moments))), rel=1e-5), "proved")
        assert found.distance_lower == pytest.approx(max(0, -sum(moments) / 2), abs=1e-5)
        assert found.delta is None
        for twin, sign in ((first, -1), (second, 1)):
            if grid is None:
                error = worst_mean(scheme, twin, 1.0 * (sign * ratio.weights >= 0))[0]
            else:
                rates = np.maximum(worst_mean(scheme, twin, np.expm1(sign * ratio.weights))[1], 0)
                chances = poisson.pmf(np.arange(22)[:, None], rates)[grid, np.arange(4)].prod(axis=1)
                error = chances @ (sign * ratio.score(grid) >= 0)
            assert error <= found.error + 1e-8
    balanced = worst_log_losses(scheme, first, second, found.balanced)
    assert balanced[0] == pytest.approx(balanced[1], abs=1e-6)


@pytest.mark.parametrize("scheme_kind", KINDS)
def test_the_hardest_pair_loses_nothing(scheme_kind):
    scheme, first, second, pair = separated_problem(scheme_kind, "box", "box")
    found = ta.inexact_bounds(scheme, first.set, second.set, pair)
    assert found.inside
    assert found.error == pytest.approx(found.best_error or np.exp(-pair.distance), rel=1e-5)
    assert "None" not in repr(found)


def test_a_zero_in_the_pair_is_fatal_only_if_the_set_allows_that_symbol():
    scheme, second, pair = ta.Discrete(2), ta.Point([0.5, 0.5]), ([1, 0], [0.5, 0.5])
    assert ta.inexact_bounds(scheme, ta.Point([1, 0]), second, pair).error == pytest.approx(0.5**0.5)
    spoiled = ta.inexact_bounds(scheme, ta.Box(upper=[1, 0.1]), second, pair)
    assert (spoiled.error, spoiled.distance_lower) == (1, 0)


def test_a_pair_far_from_the_origin_is_not_mistaken_for_inside():
    sets = ta.Box(lower=[1e9 + 1]), ta.Box(upper=[1e9])
    found = ta.inexact_bounds(ta.Gaussian(1, covariance=1), *sets, ([1e9 + 0.75], [1e9 + 0.25]))
    assert (found.inside, found.pair_bound) == (False, None)
    assert found.error == pytest.approx(norm.sf(0.5), rel=1e-4)


@pytest.mark.parametrize(
    ("first", "pair", "message"),
    [
        (ta.Point([1, 1]), ([1, 1], [1, 1]), "the same"),
        (ta.Point([1, 1]), None, "two parameters"),
        (ta.Point([1, 1]), ([1, 1], [1, 1, 1]), "second parameter"),
        (ta.Point([1, 1]), ([1, -1], [1, 1]), "negative"),
        (ta.Convex(lambda x: [cp.sum(x) <= -1]), ([1, 1], [2, 2]), "empty"),
    ],
)
def test_bad_input(first, pair, message):
    with pytest.raises(ta.InputError, match=message):
        ta.inexact_bounds(ta.Poisson(2), first, ta.Point([2, 2]), pair)
