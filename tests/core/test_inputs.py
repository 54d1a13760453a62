import dataclasses
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tellapart as ta

AB = ta.Discrete(["a", "b"])
FAIR, BENT = ta.Point([0.5, 0.5]), ta.Point([0.8, 0.2])
EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def coin():
    return ta.design(AB, {"fair": FAIR, "bent": BENT})


@pytest.mark.parametrize(
    ("scheme", "described", "words"),
    [
        (AB, ta.Point([0.3, 70]), 'hypothesis "x".*70.3'),
        (AB, ta.Point([0.5, 0.4]), 'hypothesis "x".*0.9'),
        (AB, ta.Point([np.nan, 1]), "NaN"),
        (AB, ta.Point([0.2, 0.3, 0.5]), "2 entries"),
        (ta.Discrete(["ok", "scratch"]), ta.Box(upper={"scrach": 0.1}), "did you mean 'scratch'"),
        (AB, ta.Box(lower=[0.6, 0.6]), "is empty.*1.2"),
        (AB, ta.Box(lower={"a": 0.5}, upper={"a": 0.4}), "is empty.*'a'"),
        (ta.Discrete(3), ta.Constraints("x0 >= x1 + 0.5", "x1 >= x0"), "is empty"),
        (AB, ta.KLBall([0.9, 0.1], 0.01) & ta.Box(upper=[0.2, 1]), "is empty"),
        (AB, ta.Outside(ta.Box(lower=[-1, -1])), "is empty"),
        (AB, ta.TVBall([0.9, 0.1], -1), "radius"),
        (ta.Poisson(2), ta.TVBall([0.9, 0.1], 0.1), "Discrete"),
        (ta.Poisson(2), ta.Point([-1, 1]), "negative rate"),
        (ta.Poisson(2), ta.Scaled(ta.Point([1, 1]), 2, 1), "highest factor"),
        (ta.Poisson(2), ta.Image([[1, 2]], ta.Box()), "2 rows"),
        (AB, ta.Polytope([[1, 0]], [1, 2]), "one per row"),
        (AB, ta.Constraints("a * b <= 0.1"), "not linear"),
        (AB, ta.Constraints("__import__('os').getcwd() <= 1"), "Unknown symbol"),
        (AB, ta.Constraints("a + b"), "between them"),
        (AB, ta.Convex(lambda x: [x[0] ** 2 >= 0.5]), "convex"),
        (AB, [0.9, 0.1], "Expected a set"),
        (ta.Gaussian(2), ta.Point([0, 0]), "no covariance"),
    ],
)
def test_bad_sets_are_named(scheme, described, words):
    other = ta.Point(np.full(scheme.size, 1 / scheme.size))
    with pytest.raises(ta.InputError, match=words):
        ta.design(scheme, {"x": described, "y": other})


@pytest.mark.parametrize(
    "options",
    [
        {"risk": 0},
        {"risk": 5},
        {"risk": "5%"},
        {"risk": {"fair": 0.1}},
        {"method": "best"},
        {"close": [("fair", "bent")]},
        {"close": ["fair"]},
    ],
)
def test_bad_options(options):
    with pytest.raises(ta.InputError):
        ta.design(AB, {"fair": FAIR, "bent": BENT}, **options)


@pytest.mark.parametrize("covariance", [[[1, 2], [2, 1]], [[1, 1], [1, 1]], [1, 0], -1, [[1, 0.5], [0, 1]]])
def test_covariance_must_be_positive_definite(covariance):
    with pytest.raises(ta.InputError, match=r"positive definite|symmetric"):
        ta.Gaussian(2, covariance=covariance)


@pytest.mark.parametrize(
    ("data", "words"),
    [
        ({"observations": "aaz"}, "'z'"),
        ({"observations": [3, 4]}, "Unknown symbol 3"),
        ({"observations": {"a": 3}}, "counts="),
        ({"observations": []}, "no observations"),
        ({"counts": [-1, 4]}, "negative"),
        ({"counts": [1.5, 4]}, "whole"),
        ({"counts": [1, 4], "n": 9}, "add up to 5"),
        ({"counts": [1, 4], "observations": "a"}, "either"),
        ({"mean": [0.5, 0.5], "n": 4}, "Gaussian"),
    ],
)
def test_bad_data(coin, data, words):
    with pytest.raises(ta.InputError, match=words):
        coin.decide(**data)


def test_poisson_counts_need_their_exposure():
    test = ta.design(ta.Poisson(1), {"low": ta.Point([1]), "high": ta.Point([2])})
    with pytest.raises(ta.InputError, match="exposure"):
        test.decide(counts=[3])
    assert test.decide(counts=pd.Series([3, 4, 5]), n=2) == test.decide(counts=12, n=6)
    assert list(test.decide_many([10, 10], n=[10, 5]).hypothesis) == ["low", "high"]


def test_every_way_to_give_data_agrees(coin):
    expected = coin.decide(counts=[200, 100])
    assert expected.n == 300
    for data in (
        {"counts": np.array([200, 100], dtype=np.uint8)},
        {"counts": pd.Series({"b": 100, "a": 200})},
        {"counts": [[150, 30], [50, 70]]},
        {"counts": pd.DataFrame({"count": {"b": 100, "a": 200}})},
        {"counts": pd.DataFrame({"x": list("aab" * 100)}).value_counts(["x"])},
        {"observations": pd.DataFrame({"x": list("aab" * 100)})},
        {"observations": "a" * 200 + "b" * 100},
        {"observations": np.repeat(["a", "b"], [200, 100])},
        {"observations": pd.Series(["a", "a", "b"] * 100)},
        {"observations": iter("aab" * 100)},
    ):
        assert coin.decide(**data) == expected
    many = coin.decide_many(pd.DataFrame({"b": [100, 1], "a": [200, 1]}))
    assert many[0] == expected and many.n.tolist() == [300, 2]
    assert dataclasses.asdict(expected)["hypothesis"] == "bent"
    assert pickle.loads(pickle.dumps(coin)).decide(counts=[200, 100]) == expected


def test_gaussian_rows_means_and_frames_agree():
    scheme = ta.Gaussian(["w", "d"], covariance={"d": 4, "w": 1})
    test = ta.design(scheme, {"a": ta.Point([0, 0]), "b": ta.Point({"d": 1, "w": 2})})
    rows = np.array([[1.5, 0], [2.5, 2]])
    expected = test.decide(mean=[2, 1], n=2)
    assert expected.hypothesis == "b"
    assert test.decide(rows) == test.decide(pd.DataFrame(rows[:, ::-1], columns=["d", "w"])) == expected


def test_a_detector_fitted_to_a_frame_is_matched_by_name():
    rng, y = np.random.default_rng(0), np.repeat([1, -1], 500)
    frame = pd.DataFrame(rng.normal(size=(1000, 2)) + np.outer(y, [1, 0.2]), columns=["v", "u"])
    hypotheses = {"a": ta.Point({"v": 1, "u": 0.2}), "b": ta.Point({"v": -1, "u": -0.2})}
    detectors = {("a", "b"): ta.fit_detector(frame, y)}
    u, v = ta.design(ta.Gaussian(["u", "v"], covariance=1), hypotheses, detectors=detectors).rule().scores
    assert v > 3 * u > 0


def test_zeros_settle_verdicts():
    test = ta.design(ta.Discrete(3), {"A": ta.Point([0.6, 0.4, 0]), "B": ta.Point([0.2, 0.3, 0.5])})
    assert list(test.decide_many([[2, 1, 0], [2, 1, 1]]).hypothesis) == ["A", "B"]
    assert "would settle the verdict" in str(test)
    assert test.verdict_probabilities([0.2, 0.3, 0.5])["A"] == pytest.approx(test.guarantee().risk["B"])


def test_float32_distribution_is_accepted():
    assert (
        ta.design(ta.Discrete(10), {0: ta.Point(np.full(10, 0.1, np.float32)), 1: ta.Box(lower={0: 0.5})}).n
        > 1
    )


def test_a_set_keeps_its_own_copy():
    value = np.array([0.8, 0.2])
    point = ta.Point(value)
    value[:] = 0.5
    assert ta.hardest_pair(AB, point, FAIR).first == pytest.approx([0.8, 0.2])


@pytest.mark.parametrize(
    "text",
    [
        "in spec - 2 x-ray <= 10%",
        "0.1 >= 'in spec' - (x-ray + x-ray)",
        "-1 < in spec/2 - x-ray ≤ 5e-2",
        "in spec <= 2*(x-ray + .05)",
    ],
)
def test_spellings_of_one_constraint(text):
    scheme, other = ta.Discrete(["in spec", "x-ray", "x"]), ta.Point([0.9, 0.05, 0.05])
    expected = ta.hardest_pair(scheme, ta.Polytope([[1, -2, 0]], [0.1]), other).distance
    assert ta.hardest_pair(scheme, ta.Constraints(text), other).distance == pytest.approx(expected)


def test_design_command(cli, tmp_path):
    import json

    status, out, _ = cli("design", EXAMPLES / "inspection.toml", "--save", tmp_path / "test.json")
    rule = ta.load(tmp_path / "test.json").rule()
    assert status == 0 and f"You need {rule.n} observations" in out
    assert f'Say "in spec" if the total is at most {-rule.comparisons[0].threshold:,}' in out
    assert json.loads(cli("design", EXAMPLES / "inspection.toml", "--json")[1])["n"] == rule.n
    status, _, err = cli("design", EXAMPLES / "inspection.toml", "--save", EXAMPLES / "inspection.toml")
    assert status == 2 and "different files" in err


def test_a_small_design_on_boxes_imports_numpy_alone():
    code = """
import sys, tellapart as ta
from tellapart._cli.main import main
main(["design", sys.argv[1]])
typed = {0: ta.Constraints("a <= 0.1", "b <= 0.1"), 1: ta.Constraints("a >= 0.2")}
str(ta.design(ta.Discrete(["a", "b", "c"]), typed))
print("loaded:", sorted({"scipy", "numba", "sklearn", "polars", "clarabel", "cvxpy"} & set(sys.modules)))
"""
    assert "loaded: []" in subprocess.check_output(
        [sys.executable, "-c", code, EXAMPLES / "inspection.toml"], text=True
    )


def test_public_names_match_their_type_stubs():
    from tellapart import _public

    assert [getattr(ta, name) for name in ta.__all__] == [getattr(_public, name) for name in ta.__all__]
