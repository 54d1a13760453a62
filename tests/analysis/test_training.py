import pytest

import tellapart as ta

CASE_2 = [[0.8, 0.1, 0.1], [0.1, 0.1, 0.8]]


@pytest.mark.parametrize(
    ("rule", "known", "risk"), [("plugin", [], 0.05), ("dirichlet", [], 0.004), ("dirichlet", [0], 0.004)]
)
def test_no_shorter_training_passes(rule, known, risk):
    options = {"n": 12, "rule": rule, "smoothing": 0.5}
    found = ta.training_needed(CASE_2, risk=risk, known=known, **options)
    errors = [
        ta.error_probability(CASE_2, training=[None if known else length, length], **options).worst
        for length in range(1, found.length + 1)
    ]
    assert found.error == errors[-1] <= risk < min(errors[:-1])


def test_an_estimated_error_meets_the_risk_with_its_whole_interval():
    found = ta.training_needed(CASE_2, n=12, risk=0.03)
    assert found.probability.method == "importance"
    assert found.error < found.probability.interval[1] <= 0.03
    shorter = ta.error_probability(CASE_2, n=12, training=found.length - 1, method="monte-carlo", rng=0)
    assert shorter.interval[1] > 0.03


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"risk": 1e-9}, "even with the distributions known"),
        ({"risk": 0}, "between 0 and 1"),
        ({"risk": 0.1, "known": [0, 1]}, "nothing to train"),
        ({"risk": 0.1, "known": ["first"]}, "Unknown hypothesis"),
    ],
)
def test_what_cannot_be_had_is_refused(options, cause):
    with pytest.raises(ta.InputError, match=cause):
        ta.training_needed(CASE_2, n=12, **options)
