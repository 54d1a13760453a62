import numpy as np
import pytest
from random_sets import CASES, Twin, cvxpy_distance, members, random_problem, random_set, solved, variable_in
from scipy import sparse

import tellapart as ta
from tellapart._sets.binding import only_region


@pytest.mark.parametrize(("scheme_kind", "kind"), CASES)
@pytest.mark.parametrize("size", [5, 60])
def test_distance_agrees_with_cvxpy(scheme_kind, kind, size):
    rng = np.random.default_rng([size, CASES.index((scheme_kind, kind))])
    scheme, first, second = random_problem(rng, scheme_kind, kind, kind if size > 5 else None, size)
    pair = ta.hardest_pair(scheme, first.set, second.set)
    assert pair.distance == pytest.approx(cvxpy_distance(scheme, first, second), rel=2e-5)
    assert pair.distance * (1 - 1e-6) <= pair.distance_lower <= pair.distance


@pytest.mark.parametrize(("scheme_kind", "kind"), CASES)
def test_no_member_beats_the_certificate(scheme_kind, kind):
    rng = np.random.default_rng([1, CASES.index((scheme_kind, kind))])
    scheme, *twins = random_problem(rng, scheme_kind, kind)
    pair = ta.hardest_pair(scheme, twins[0].set, twins[1].set)
    for twin, sign in zip(twins, (-1, 1), strict=True):
        a = sign * pair.detector.weights
        for member in members(rng, scheme, twin, a, count=2):
            if scheme_kind == "gaussian":
                covariance = scheme.covariance if scheme.covariance.ndim == 2 else np.diag(scheme.covariance)
                moment = a @ member + a @ covariance @ a / 2
            else:
                moment = np.log(member @ np.exp(a)) if scheme_kind == "discrete" else member @ np.expm1(a)
            assert moment + sign * pair.detector.offset <= -pair.distance_lower + 1e-6


@pytest.mark.parametrize("seed", range(20))
def test_a_ball_within_a_box_that_may_miss_its_center(seed):
    import cvxpy as cp

    rng, scheme = np.random.default_rng(seed), ta.Discrete(6)
    center, rival = rng.dirichlet(np.full(6, 2.0), 2)
    inside = 0.9 * center + 0.1 * rng.dirichlet(np.ones(6))
    lower, upper = inside - rng.uniform(0, 0.06, 6), inside + rng.uniform(0, 0.06, 6)
    radius = np.abs(inside - center).sum() / 2 * rng.uniform(1, 2)
    both = ta.TVBall(center, radius) & ta.Box(lower=lower, upper=upper)
    twin = Twin(both, lambda x: [x >= lower, x <= upper, cp.norm1(x - center) <= 2 * radius])
    pair = ta.hardest_pair(scheme, both, ta.Point(rival))
    expected = cvxpy_distance(scheme, twin, Twin(None, lambda x: [x == rival]))
    assert (pair.distance, pair.distance_lower) == pytest.approx((expected, expected), rel=1e-5)
    labels, directions = np.array([0, 1, 0, 2, 1, 2]), rng.normal(size=(3, 3))
    x, constraints = variable_in(scheme, twin)
    largest = [solved(cp.Maximize(a[labels] @ x), constraints) for a in directions]
    assert only_region(both, scheme, "it").pooled(labels, 3).support(directions) == pytest.approx(
        largest, abs=1e-7
    )


ROUND = ["kl", "reverse-kl", "hellinger", "sphere", "ellipsoid"]


@pytest.mark.parametrize("kind", ROUND)
@pytest.mark.parametrize("width", [0.02, 0.2, 0.35, 3.0])
def test_support_of_a_smooth_ball_within_a_box(kind, width):
    """From a box that the ball holds whole, to one that holds the ball. The box may miss the center."""
    import cvxpy as cp

    rng, scheme = np.random.default_rng([ROUND.index(kind), int(100 * width)]), ta.Discrete(8)
    center, rival = rng.dirichlet(np.full(8, 2.0), 2)
    ball, inside = random_set(rng, scheme, kind, center, rival), 0.95 * center + 0.05 * rival
    lower, upper = inside * (1 - width * rng.random(8)), inside * (1 + width * rng.random(8))
    twin = Twin(
        ball.set & ta.Box(lower=lower, upper=upper), lambda x: [*ball.constrain(x), x >= lower, x <= upper]
    )
    region, (x, constraints) = only_region(twin.set, scheme, "it"), variable_in(scheme, twin)
    directions = np.vstack([rng.normal(size=(2, 8)), rng.integers(3, size=8), -np.eye(8)[:1], np.ones(8)])
    largest = [solved(cp.Maximize(a @ x), constraints) for a in directions]
    assert region.support(directions) == pytest.approx(largest, abs=1e-7)
    for direction, value in zip(directions, largest, strict=True):
        x.value = region.farthest(direction)
        assert direction @ x.value == pytest.approx(value, abs=1e-7)
        assert max(np.max(each.violation()) for each in constraints) < 1e-9
        assert region.support_given(direction[None], rng.normal(size=2))[0] >= value - 1e-8


@pytest.mark.parametrize(
    ("scheme_kind", "kind"),
    [
        ("discrete", "polytope"),
        ("discrete", "kl & polytope"),
        ("discrete", "tv & polytope"),
        ("poisson", "polytope"),
    ],
)
def test_support_of_a_large_set_with_rows(scheme_kind, kind):
    import cvxpy as cp

    rng = np.random.default_rng(len(kind))
    scheme, twin, _ = random_problem(rng, scheme_kind, kind, "point", size=120, width=0.1)
    x, constraints = variable_in(scheme, twin)
    directions = np.vstack([rng.normal(size=120), rng.integers(2, size=120), -np.eye(120)[0], np.zeros(120)])
    largest = [solved(cp.Maximize(a @ x), constraints) for a in directions]
    assert only_region(twin.set, scheme, "it").support(directions) == pytest.approx(
        largest, rel=1e-6, abs=1e-7
    )


def test_an_ellipsoid_whose_center_is_not_a_distribution():
    import cvxpy as cp

    center, matrix = np.array([0.3, 0.35, 0.4]), np.array([[2, 1, 0], [1, 2, 0.5], [0, 0.5, 1]])
    region, x = only_region(ta.Ellipsoid(center, 0.05, matrix=matrix), ta.Discrete(3), "it"), cp.Variable(3)
    constraints = [cp.matrix_frac(x - center, matrix) <= 0.05**2, cp.sum(x) == 1]
    largest = [solved(cp.Maximize(x[at]), constraints) for at in range(3)]
    assert region.support(np.eye(3)) == pytest.approx(largest, abs=1e-7)


@pytest.mark.parametrize("radius", [1e-11, 1e-10, 1e-9, 1e-7])
@pytest.mark.parametrize("boxed", [False, True])
def test_a_ball_too_small_for_the_solver_is_like_its_center(radius, boxed):
    scheme, center, rival = ta.Discrete(3), np.array([1, 2, 3]) / 6, ta.Point([0.3, 0.4, 0.3])
    ball = ta.HellingerBall(center, radius)
    ball = ball & ta.Box(lower=0.9 * center, upper=1.1 * center) if boxed else ball
    assert ta.hardest_pair(scheme, ball, rival).first == pytest.approx(center, abs=3 * radius)
    floors = [ta.design(scheme, {0: first, 1: rival}).n_floor for first in (ball, ta.Point(center))]
    assert floors[0] == floors[1]


def test_no_floor_rests_on_a_point_outside_its_set():
    test = ta.design(ta.Discrete(2), {0: ta.Box(upper=[0.3, 1]), 1: ta.Box(lower=[0.6, 0])})
    test._pairs = [(np.array([0.31, 0.69]), np.array([0.6, 0.4]))]
    assert test.n_floor == 1


@pytest.mark.parametrize("cap", [0, 1e-30, 1e-12])
def test_a_hellinger_ball_with_a_symbol_ruled_out(cap):
    scheme, center = ta.Discrete(10), np.arange(1, 11) / 55
    ball = ta.HellingerBall(center, 0.1) & ta.Box(upper=[cap] + [1] * 9)
    # On the other symbols it is a smaller ball about the center rescaled.
    rest = np.r_[0, center[1:]] / center[1:].sum()
    angle = np.arccos((1 - 0.1**2) / np.sqrt(center[1:].sum()))
    rival = np.r_[0, center[:0:-1]] / center[1:].sum()
    expected = -np.log(np.cos(np.arccos(np.sqrt(rest * rival).sum()) - angle))
    assert ta.hardest_pair(scheme, ball, ta.Point(rival)).distance_lower == pytest.approx(expected, rel=1e-3)


def test_support_of_a_sliced_ellipsoid_far_from_the_origin():
    signs = (-1.0) ** np.arange(120)
    sliced = ta.Ellipsoid(1e3 * signs, 1) & ta.Polytope([np.ones(120)], [0])
    region = only_region(sliced, ta.Gaussian(120, covariance=1), "it")
    assert region.support(1 + 8e-13 * signs[None])[0] >= 8e-13 * 1e3 * 120 * 0.999


def test_a_box_that_misses_a_ball_is_empty():
    both = ta.KLBall([0.5, 0.3, 0.2], 0.01) & ta.Box(lower=[0.6, 0, 0])
    with pytest.raises(ta.InputError, match="empty"):
        ta.hardest_pair(ta.Discrete(3), both, ta.Point([0.1, 0.1, 0.8]))


MIXED = [
    *(
        ("discrete", "hull", kind)
        for kind in ("point", "box", "tv", "sphere", "kl", "reverse-kl", "hellinger")
    ),
    *(("discrete", "tv & polytope", kind) for kind in ("box", "kl & polytope", "box & hellinger & polytope")),
    ("discrete", "polytope & kl & box", "reverse-kl & box"),
    ("discrete", "sum", "sum"),
    ("poisson", "box", "sum"),
    ("poisson", "halfspace", "polytope"),
    ("poisson", "sphere & box", "hull"),
    ("gaussian", "sphere & polytope", "image"),
    ("gaussian", "ellipsoid & polytope & box", "box"),
    ("gaussian", "ellipsoid", "hull"),
]


@pytest.mark.parametrize(("scheme_kind", "first", "second"), MIXED)
def test_mixed_kinds_of_set(scheme_kind, first, second, monkeypatch):
    rng = np.random.default_rng(MIXED.index((scheme_kind, first, second)))
    scheme, *twins = random_problem(rng, scheme_kind, first, second, size=50)
    if not first.startswith("ellipsoid &"):
        monkeypatch.setattr("tellapart._solve.conic.conic", lambda _: pytest.fail("left to Clarabel"))
    pair = ta.hardest_pair(scheme, twins[0].set, twins[1].set)
    assert pair.distance == pytest.approx(cvxpy_distance(scheme, *twins), rel=2e-5)
    assert pair.distance * (1 - 1e-6) <= pair.distance_lower <= pair.distance


def test_padding_with_zeros_changes_nothing():
    tests = []
    for pad in (0, 50):
        sets = ta.Point([0.7, 0.3] + [0] * pad), ta.Point([0.4, 0.6] + [0] * pad)
        assert np.exp(-ta.hardest_pair(ta.Discrete(2 + pad), *sets).distance) == pytest.approx(0.9534143)
        tests.append(ta.design(ta.Discrete(2 + pad), dict(enumerate(sets))))
    assert tests[0].n == tests[1].n
    assert tests[0].guarantee().risk == pytest.approx(tests[1].guarantee().risk)
    rows = np.array([[k, 20 - k] for k in range(21)])
    assert (
        tests[0].decide_many(rows).hypothesis
        == tests[1].decide_many(np.pad(rows, ((0, 0), (0, 50)))).hypothesis
    ).all()


@pytest.mark.parametrize(
    "sets",
    [
        (ta.Box(upper=[0.3, 1, 0]), ta.Box(lower=[0.6, 0, 0], upper=[1, 1, 0])),
        (
            ta.Constraints("x[0] <= 0.3", "x[2] == 0"),
            ta.Constraints("x[0] >= 0.6", "x[0] + x[2] <= 1", "x[2] = 0"),
        ),
    ],
)
def test_a_symbol_that_both_rule_out(sets):
    pair = ta.hardest_pair(ta.Discrete(3), *sets)
    assert pair.first == pytest.approx([0.3, 0.7, 0], abs=1e-5)
    assert pair.second == pytest.approx([0.6, 0.4, 0], abs=1e-5)
    assert 0.9534143309 <= np.exp(-pair.distance_lower) <= 0.953415
    decision = ta.design(ta.Discrete(3), dict(enumerate(sets))).decide(counts=[5, 5, 1])
    assert decision.hypothesis is None and not decision.fits


@pytest.mark.parametrize(
    "sets",
    [
        (ta.Box(upper=[1e-9, 1, 1]), ta.Box(lower=[4e-9, 0, 0])),
        (ta.Constraints("x0 + x1 <= 1e-9"), ta.Constraints("x0 + x1 >= 4e-9")),
        (ta.Hull([[1e-9, 0, 1 - 1e-9], [0, 0, 1]]), ta.Hull([[4e-9, 0, 1 - 4e-9], [0.5, 0, 0.5]])),
    ],
)
def test_tiny_probabilities_are_not_taken_for_zero(sets):
    pair = ta.hardest_pair(ta.Discrete(3), *sets)
    assert pair.distance == pytest.approx(5e-10, rel=1e-4)
    assert pair.distance_lower == pytest.approx(5e-10, rel=1e-4)
    assert 2e9 < ta.design(ta.Discrete(3), dict(enumerate(sets))).n < 4e9


@pytest.mark.parametrize(
    ("scheme", "first", "second", "shared"),
    [
        (ta.Discrete(2), ta.Box(upper=[0.5, 1]), ta.Box(lower=[0.5, 0]), [0.5, 0.5]),
        (ta.Discrete(3), ta.Constraints("x0 >= x1", "x2 = 0.2"), ta.Constraints("x1 >= x0"), [0.4, 0.4, 0.2]),
        (ta.Gaussian(2, covariance=1), ta.Ellipsoid([0, 0], 1), ta.Ellipsoid([2, 0], 1), [1, 0]),
        (ta.Discrete(2), ta.KLBall([0.5, 0.5], 0.1), ta.Point([0.6, 0.4]), [0.6, 0.4]),
        (ta.Poisson(2), ta.Constraints("x0 - x1 >= 1"), ta.Constraints("x0 - x1 <= 0"), None),
    ],
)
def test_overlap_carries_a_shared_parameter(scheme, first, second, shared):
    with pytest.raises(ta.OverlapError, match=r'"a".*"b"') as caught:
        ta.design(scheme, {"a": first, "b": second})
    assert (
        caught.value.shared is None
        if shared is None
        else caught.value.shared == pytest.approx(shared, abs=1e-3)
    )


def test_unbounded_sets():
    # Two parallel half-planes, 1/√2 apart.
    halves = ta.Constraints("x0 + x1 <= 0"), ta.Constraints("x0 + x1 >= 1")
    assert ta.hardest_pair(ta.Gaussian(3, covariance=1), *halves).distance_lower == pytest.approx(1 / 16)
    # A nuisance of any size along (1, 1) leaves only the part of the gap across it.
    lines = [ta.Image([[1], [1]], ta.Box(), offset=offset) for offset in ([0, 0], [1, 0])]
    assert ta.hardest_pair(ta.Gaussian(2, covariance=1), *lines).distance_lower == pytest.approx(1 / 16)
    cones = ta.Constraints("x0 >= 2*x1", "x1 >= 1"), ta.Constraints("x0 <= x1")
    expected = (2 + 1) / 2 - (np.sqrt(2) + 1) ** 2 / 4
    pair = ta.hardest_pair(ta.Poisson(2), *cones)
    assert pair.distance_lower == pytest.approx(expected, rel=1e-5)
    assert ta.design(ta.Poisson(2), dict(enumerate(cones))).n < np.log(20) / expected


def test_sparse_polytopes_match_dense_ones():
    rows = np.array([[0.0, 1, 2, 3], [0, 0, 1, 0]])
    found = [
        ta.hardest_pair(
            ta.Discrete(4), ta.Polytope(form(rows), [1, 0.2]), ta.Polytope(form(-rows[:1]), [-1.5])
        ).distance
        for form in (np.array, sparse.csr_matrix, sparse.coo_array)
    ]
    assert found == pytest.approx([found[0]] * 3)


def test_semidefinite_and_power_constraints():
    import cvxpy as cp

    # [[1, x0], [x0, 1]] is semidefinite when |x0| ≤ 1.
    band = ta.Convex(lambda x: [cp.bmat([[1, x[0]], [x[0], 1]]) >> 0, cp.PowCone3D(x[0] + 5, 1.0, x[1], 0.3)])
    assert ta.hardest_pair(
        ta.Gaussian(2, covariance=1), band, ta.Point([3, 0])
    ).distance_lower == pytest.approx(0.5, rel=1e-6)
