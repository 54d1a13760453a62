"""design(detectors=...), against enumeration."""

from itertools import product

import numpy as np
import pytest
from detectors.oracles import LOSS, separated_problem, worst_mean
from detectors.sizes import sizes_of
from enumeration import every_count_vector
from random_sets import members
from scipy.stats import multinomial, norm, poisson

import tellapart as ta

RATINGS = ta.Discrete(5)
LOW, HIGH = ta.Polytope([[0, 1, 2, 3, 4]], [1.8]), ta.Polytope([[0, -1, -2, -3, -4]], [-2.3])


def certified(scheme, first, second, detector, **options):
    return ta.design(scheme, {"a": first, "b": second}, detectors={("a", "b"): detector}, **options)


@pytest.mark.parametrize("method", ["sharp", "published"])
@pytest.mark.parametrize("loss", LOSS)
@pytest.mark.parametrize("kind", ["box", "hull", "halfspace", "tv", "kl"])
def test_discrete_risks_hold_by_enumeration(kind, loss, method):
    rng = np.random.default_rng(0)
    scheme, first, second, pair = separated_problem("discrete", kind, "box")
    detector = ta.minimax_detector(scheme, first.set, second.set, loss=loss)
    test = certified(scheme, first.set, second.set, detector, risk=0.2, method=method)
    assert np.corrcoef(test.rule().scores, detector.weights)[0, 1] > 0.999
    gap = pair.first - pair.second
    truths = {
        "a": [pair.first, *members(rng, scheme, first, -gap, 2)],
        "b": [pair.second, *members(rng, scheme, second, gap, 2)],
    }
    for n in (1, 7, 30):
        counts = every_count_vector(4, n)
        verdicts = test.decide_many(counts).hypothesis
        for name, parameters in truths.items():
            worst = max(multinomial.pmf(counts, n, p) @ (verdicts != name) for p in parameters)
            assert worst <= test.guarantee(n).risk[name] + 1e-7


@pytest.mark.parametrize("table", [[2, -1], [0.731, -0.2], [1, 0]])
def test_poisson_risks_hold_by_enumeration_and_are_sharp(table):
    boxes = {"a": ([5, 1], [7, 2]), "b": ([1, 2], [3, 4])}
    sets = [ta.Box(lower=lower, upper=upper) for lower, upper in boxes.values()]
    test = certified(ta.Poisson(2), *sets, ta.Detector(table))
    counts = np.indices([150, 100]).reshape(2, -1).T
    verdicts = test.decide_many(counts, n=test.n).hypothesis
    for name, box in boxes.items():
        chances = [
            poisson.pmf(counts, np.array(x) * test.n).prod(axis=1) for x in product(*np.transpose(box))
        ]
        worst = max(each @ (verdicts != name) for each in chances)
        assert 0.99 * test.guarantee().risk[name] <= worst <= test.guarantee().risk[name] <= 0.05


@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
def test_a_fitted_gaussian_detector_gets_its_exact_risk(scale):
    rng = np.random.default_rng(3)
    scheme, first, second, pair = separated_problem("gaussian", "ellipsoid", "box")
    rows = np.vstack([scheme.draw(rng, mean, 1, 3000) for mean in (pair.first, pair.second)])
    fitted = ta.fit_detector(rows, np.repeat([1, -1], 3000))
    test = certified(scheme, first.set, second.set, ta.Detector(fitted.weights * scale))
    scores, (threshold,) = test.rule().scores, test.rule().thresholds
    assert scores / scores[0] == pytest.approx(fitted.weights / fitted.weights[0])
    spread = np.sqrt(test.n * scheme.variance(scores, scores))
    for name, twin, sign in (("a", first, -1), ("b", second, 1)):
        error = norm.sf((sign * threshold - test.n * worst_mean(scheme, twin, sign * scores)[0]) / spread)
        assert test.guarantee().risk[name] == pytest.approx(error, rel=1e-5)


def test_a_table_is_kept_and_its_units_change_nothing():
    table = np.arange(5.0)
    test = certified(RATINGS, HIGH, LOW, table)
    assert test.rule().scores.tolist() == table.tolist()
    for same in (table + 1e6, table * 1e-200, table * 1e200, table / 7 - 500):
        assert certified(RATINGS, HIGH, LOW, same).n == pytest.approx(test.n, rel=0.02)
    assert ta.design(RATINGS, {"b": LOW, "a": HIGH}, detectors={("a", "b"): ta.Detector(table)}).n == test.n


def test_a_table_by_name_for_one_pair_of_three():
    hypotheses = {
        "low": ta.Box(upper={"bad": 0.1}),
        "middle": ta.Box(lower={"bad": 0.3}, upper={"bad": 0.4}),
        "high": ta.Box(lower={"bad": 0.7}),
    }
    detectors = {("middle", "low"): ta.Detector({"bad": 3})}
    test = ta.design(ta.Discrete(["ok", "bad"]), hypotheses, detectors=detectors)
    assert test.rule().comparisons[0].scores.tolist() == [0, -3]
    assert test.verdict_probabilities([0.7, 0.3])["middle"] >= 0.95


@pytest.mark.parametrize(
    ("scheme", "first", "second", "weights", "shown"),
    [
        (RATINGS, HIGH, LOW, [0, 0, 0, 0, 1], r"0 at .*and 0\.45 at \[0\.55, 0, 0, 0, 0\.45\]"),
        (RATINGS, HIGH, LOW, [4, 3, 2, 1, 0], r"0 at \[0, 0, 0, 0, 1\].*and 4 at \[1, 0, 0, 0, 0\]"),
        (RATINGS, HIGH, LOW, [1, 1, 1, 1, 1], "is 1 at"),
        (ta.Poisson(2), ta.Box(lower=[9, 0]), ta.Point([1, 1]), [1, -0.01], r"at \[9, 90\d\]"),
        (ta.Gaussian(2, covariance=1), ta.Box(lower={0: 1}), ta.Point([0, 0]), [1, 0.5], r"at \[1, -10\]"),
    ],
)
def test_a_detector_that_does_not_separate_is_shown_where(scheme, first, second, weights, shown):
    with pytest.raises(ta.InputError, match=f"does not separate.*{shown}"):
        certified(scheme, first, second, ta.Detector(weights))


def test_infinite_weights_need_a_symbol_that_one_side_rules_out():
    sets = ta.Point([0.5, 0.5]), ta.Point([1, 0])
    detector = ta.minimax_detector(ta.Discrete(2), *sets, loss="logistic")
    assert certified(ta.Discrete(2), *sets, detector).n == 5  # 2⁻⁵ < 0.05 < 2⁻⁴
    with pytest.raises(ta.InputError, match="infinite"):
        certified(ta.Discrete(2), sets[0], ta.Point([0.9, 0.1]), detector)


@pytest.mark.parametrize("risk", [0.05, 0.01])
def test_no_loss_beats_the_default_on_the_reference_cases(reference, risk):
    for case in reference("sample-sizes"):
        sizes = sizes_of(case, risk)
        # The default may give up 0.2% for short whole numbers, which a user's detector is not asked to.
        assert sizes["default"] <= 1.002 * min(sizes[loss] for loss in LOSS), (case["name"], sizes)


def test_the_default_matches_the_hinge_where_that_is_best():
    hinge, exponential = (
        certified(RATINGS, HIGH, LOW, ta.minimax_detector(RATINGS, HIGH, LOW, loss=loss)).n
        for loss in ("hinge", "exponential")
    )
    assert ta.design(RATINGS, {"a": HIGH, "b": LOW}).n <= hinge < exponential
