import math

import numpy as np
import pytest
from analysis.oracles import brute_force_errors
from scipy.stats import binom

import tellapart as ta

RULES = ["dirichlet", "plugin"]
CASE_1 = [[0.9, 0.05, 0.05], [0.05, 0.05, 0.9]]


def exact(table, n, training, rule, smoothing=0.5):
    return ta.error_probability(table, n=n, training=training, rule=rule, smoothing=smoothing, method="exact")


@pytest.mark.parametrize("rule", RULES)
def test_reference_values(reference, rule):
    for case in reference("exact-errors"):
        result = exact(case["distributions"], case["n"], case["training"], rule)
        assert result.errors == pytest.approx(case[rule], rel=1e-6, abs=0)
        assert result.interval == (result.worst, result.worst) == (result.errors.max(),) * 2


@pytest.mark.parametrize("rule", RULES)
def test_agrees_with_brute_force_on_zeros_ties_and_many_hypotheses(rule):
    rng = np.random.default_rng(0)
    for _ in range(40):
        table = rng.integers(0, 4, (rng.integers(2, 6), rng.integers(2, 4))).astype(float)
        table[:, 0] += ~table.any(axis=1)
        table /= table.sum(axis=1, keepdims=True)
        lengths = [None if rng.random() < 0.3 else int(rng.integers(1, 4)) for _ in table]
        n, smoothing = int(rng.integers(1, 6)), rng.choice([0, 0.5, 3])
        expected = brute_force_errors(table, n, lengths, rule, smoothing)
        assert exact(table, n, lengths, rule, smoothing).errors == pytest.approx(
            expected, rel=1e-9, abs=1e-15
        )


def test_crowded_scores_are_still_sorted():
    table = [[0.5, 0.3, 0.2], [0.3, 0.3, 0.4]]
    expected = brute_force_errors(table, 3, [30, 30], "dirichlet", 1e-200)
    assert exact(table, 3, 30, "dirichlet", 1e-200).errors == pytest.approx(expected, rel=1e-8)


def test_known_distributions_give_binomial_tails():
    tie = exact([[0.7, 0.3], [0.3, 0.7]], 10, None, "plugin")
    assert tie.errors == pytest.approx([0.0473490 + 0.1029193 / 2] * 2, abs=1e-7)
    tiny = ta.error_probability([[0.9, 0.1], [0.1, 0.9]], n=1001, training=None)
    assert tiny.method == "exact"
    assert tiny.worst == pytest.approx(binom.sf(500, 1001, 0.1), rel=1e-8, abs=0)


@pytest.mark.parametrize(
    ("rule", "smoothing", "known"),
    [
        ("plugin", "auto", False),
        ("dirichlet", 0.5, False),
        ("dirichlet", "auto", False),
        ("dirichlet", "auto", True),
    ],
)
def test_the_real_classifier_errs_that_often(rule, smoothing, known):
    table, n, lengths, fits = np.array([[0.6, 0.3, 0.1], [0.2, 0.3, 0.5]]), 12, [8, 20], 400
    rng, wrong = np.random.default_rng(0), []
    for _ in range(fits):
        # `predict` gives a tie to the first name, so names are dealt at random to split ties evenly.
        names = rng.permutation(["a", "b"]).tolist()
        rows = [rng.multinomial(length, row) for length, row in zip(lengths, table, strict=True)]
        model = ta.CountClassifier(
            rule=rule, smoothing=smoothing, known={names[1]: table[1]} if known else None
        )
        model.fit(np.array(rows[: 2 - known]), names[: 2 - known])
        verdicts = model.predict(rng.multinomial(n, table, size=(100, 2)).reshape(-1, 3)).reshape(-1, 2)
        wrong.append((verdicts != names).mean(axis=0))
    training = [lengths[0], None] if known else lengths
    result = ta.error_probability(table, n=n, training=training, rule=rule, smoothing=smoothing, rng=0)
    assert (result.method == "exact") == (rule == "plugin" or smoothing != "auto")
    noise = np.std(wrong, axis=0) / math.sqrt(fits) + 0.01 * result.errors
    assert (np.abs(np.mean(wrong, axis=0) - result.errors) < 3 * noise).all()


@pytest.mark.parametrize(
    ("table", "ratios", "rule", "n"),
    [
        ([[0.838, 0.162], [0.478, 0.522]], [1, 1], "plugin", 300),
        ([[0.838, 0.162], [0.478, 0.522]], [0.5, 2], "dirichlet", 300),
        ([[0.9, 0.1], [0.2, 0.8]], [0.2, None], "plugin", 400),
        ([[0.9, 0.1], [0.2, 0.8], [0.5, 0.5]], [None, None, 0.5], "dirichlet", 400),
        ([[0.5, 0.5, 0], [0, 0.5, 0.5]], [1, 1], "plugin", 20),  # both are ruled out, and tie
        ([[0.7, 0.3, 0], [0.4, 0.3, 0.3]], [None, 1], "dirichlet", 50),  # a known zero rules out
        (CASE_1, [1, 1], "plugin", 100),  # also shows that three symbols reach n = 200
    ],
)
def test_the_slope_of_the_exact_error_is_the_exponent(table, ratios, rule, n):
    half, first, second = (
        exact(table, size, [ratio and round(ratio * size) for ratio in ratios], rule).errors
        for size in (n // 2, n, 2 * n)
    )
    # With errors like c·nᵃ·exp(−e·n), this difference of differences leaves only e.
    slopes = (np.log(first / second) - np.log(half / first)) / (n / 2)
    expected = ta.error_exponent(table, training_ratio=ratios, rule=rule).pairs.min(axis=0)
    assert slopes == pytest.approx(expected, rel=0.07)


def test_what_cannot_be_enumerated_names_the_method_that_works():
    table = np.random.default_rng(0).dirichlet(np.ones(50), 2)
    with pytest.raises(ta.InputError, match=r'too many types.*method="importance"'):
        exact(table, 10**6, 10**6, "plugin")
    with pytest.raises(ta.InputError, match=r'"auto" has no exact error.*method="importance"'):
        exact(CASE_1, 10, 10, "dirichlet", "auto")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"n": 0}, "sample size n"),
        ({"n": 2.5}, "whole number"),
        ({"training": 0}, "training length"),
        ({"training": [10, 2.5]}, "whole number"),
        ({"training": True}, "must be a number"),
        ({"smoothing": -1}, "smoothing"),
        ({"method": "monte carlo"}, "did you mean 'monte-carlo'"),
        ({"rng": "seed"}, "rng"),
        ({"trials": 1}, "trials"),
        ({"executor": 4}, "executor"),
    ],
)
def test_bad_input_is_named(options, cause):
    with pytest.raises(ta.InputError, match=cause):
        ta.error_probability(CASE_1, **{"n": 10, "training": 10, **options})
