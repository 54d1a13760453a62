import json
from pathlib import Path

import numpy as np
import pytest
from enumeration import reference_hypotheses

import tellapart as ta

SIZES = json.loads((Path(__file__).parents[1] / "reference" / "sample-sizes.json").read_text())["cases"]


@pytest.fixture(scope="module")
def shift():
    return ta.design(ta.Gaussian(1, covariance=1), {"before": ta.Point([0]), "after": ta.Point([1])})


@pytest.mark.parametrize(("risk", "most"), [(0.05, 0.70), (0.01, 0.55)])
@pytest.mark.parametrize("case", SIZES, ids=lambda case: case["name"])
def test_stopping_early_keeps_the_risk_and_saves_samples(case, risk, most):
    rng, scheme, hypotheses = (
        np.random.default_rng(0),
        ta.Discrete(case["symbols"]),
        reference_hypotheses(case),
    )
    test, pair = ta.design(scheme, hypotheses, risk=risk), ta.hardest_pair(scheme, *hypotheses.values())
    for name, truth in (("first", pair.first), ("second", pair.second)):
        streams = rng.choice(scheme.size, (400, 8 * test.n), p=truth)
        states = [test.sequential().update(stream) for stream in streams]
        assert all(state.done for state in states)
        assert np.mean([state.hypothesis != name for state in states]) <= risk + 3 * np.sqrt(risk / 400)
        sizes = [state.n for state in states]
        assert test.n <= 100 or np.mean(sizes) - 2 * np.std(sizes) / 20 <= most * test.n


@pytest.mark.parametrize("method", ["sharp", "published"])
@pytest.mark.parametrize("kind", ["discrete", "poisson", "gaussian"])
def test_many_hypotheses_one_step_at_a_time_or_in_batches(kind, method):
    rng = np.random.default_rng(0)
    scheme = {
        "discrete": ta.Discrete(3),
        "poisson": ta.Poisson(3),
        "gaussian": ta.Gaussian(3, covariance=0.3),
    }[kind]
    truths = np.array([[0.5, 0.3, 0.2], [0.3, 0.5, 0.2], [0.2, 0.3, 0.5], [0.2, 0.2, 0.6]])
    boxes = [ta.Box(lower=x - 0.02, upper=x + 0.02) for x in truths]
    test = ta.design(
        scheme, {"a": boxes[0] | boxes[3], "b": boxes[1], "c": boxes[2]}, risk=0.1, method=method
    )

    def stream(truth):
        if kind == "discrete":
            return {"observations": rng.choice(3, 6000, p=truth)}
        return (
            {"counts": scheme.draw(rng, truth, 0.7, 9000), "n": 0.7}
            if kind == "poisson"
            else {"observations": scheme.draw(rng, truth, 1, 6000)}
        )

    for name, truth in zip(
        "abca",
        truths + np.array([[-0.02, 0.02, 0], [0.02, -0.02, 0], [0, -0.02, 0.02], [0, 0.02, -0.02]]),
        strict=True,
    ):
        assert (
            np.mean([test.sequential().update(**stream(truth)).hypothesis != name for _ in range(100)])
            <= 0.17
        )
    data, slowly = stream(truths[1]), test.sequential()
    whole, key = test.sequential().update(**data), next(iter(data))
    for step in data[key][: whole.steps + 3]:
        state = slowly.update(**{**data, key: step})
    assert (state.done, state.hypothesis, state.n, state.steps) == (
        True,
        whole.hypothesis,
        whole.n,
        whole.steps,
    )


def test_the_cap_and_impossible_data():
    test = ta.design(ta.Discrete(4), {"a": ta.Point([0.5, 0.5, 0, 0]), "b": ta.Point([0.45, 0.45, 0.1, 0])})
    capped = test.sequential(max_n=5).update([0, 1] * 50)
    assert (capped.done, capped.hypothesis, capped.n) == (True, None, 5)
    assert test.sequential().update([0, 1] * 50).n == 29  # 0.9ⁿ falls below 5%
    assert (state := test.sequential().update([0, 2, 0])).hypothesis == "b" and state.n == 2
    assert (state := test.sequential().update([0, 3])).done and state.hypothesis is None


def test_bad_data_leave_the_state_alone(shift):
    monitor = shift.sequential()
    before = monitor.update([0.4])
    with pytest.raises(ta.InputError):
        monitor.update([0.1, np.nan])
    assert monitor.state == before


def test_published_gaussian_cusum(shift):
    rng = np.random.default_rng(0)
    assert shift.change_alarm("before", "after", false_alarm_every=117.6).threshold == pytest.approx(
        3, rel=0.01
    )
    for mean, run in ((0, 117.6), (1, 6.40), (1.5, 3.75)):
        runs = [
            shift.change_alarm("before", "after", false_alarm_every=117.6).update(rng.normal(mean, 1, 1500)).n
            for _ in range(1000)
        ]
        assert abs(np.mean(runs) - run) < 3.5 * np.std(runs) / np.sqrt(1000)


@pytest.mark.parametrize(
    ("scheme", "before", "after", "truth", "size", "most"),
    [
        (ta.Discrete(2), ta.Box(upper=[0.02, 1]), ta.Box(lower=[0.05, 0]), [0.02, 0.98], 1, 1.3),
        (ta.Discrete(2), ta.Box(upper=[0.1, 1]), ta.Box(lower=[0.2, 0]), [0.1, 0.9], 5, 1.6),
        (ta.Discrete(3), ta.Constraints("x0 <= x1"), ta.Constraints("x0 >= x1 + 0.3"), [0.5, 0.5, 0], 1, 30),
        (ta.Discrete(2), ta.Point([0.5, 0.5]), ta.Outside(ta.Box(upper=[0.7, 0.7])), [0.5, 0.5], 1, 1.6),
        (ta.Discrete(2), ta.Outside(ta.Box(upper=[0.7, 0.7])), ta.Point([0.5, 0.5]), [0.7, 0.3], 1, 1.6),
        (ta.Poisson(1), ta.Box(lower=3), ta.Box(upper=1), [3.0], 1, 1.8),
        (ta.Poisson(1), ta.Box(upper=1), ta.Box(lower=2), [1.0], None, 10),
        (ta.Gaussian(1, covariance=1), ta.Point([0]), ta.Point([0.1]), [0.0], 1, 1.2),
    ],
)
def test_false_alarms_are_as_rare_as_asked_and_not_much_rarer(scheme, before, after, truth, size, most):
    rng, runs = np.random.default_rng(0), []
    test = ta.design(scheme, {"before": before, "after": after})
    for _ in range(300):
        alarm = test.change_alarm("before", "after", false_alarm_every=300)
        while not alarm.state.alarm:
            if size is None:
                exposures = np.r_[1.0, rng.uniform(0.2, 2, 2000)]
                alarm.update(counts=rng.poisson(exposures), n=exposures)
            else:
                rows = scheme.draw(rng, np.array(truth), size, 2000)
                alarm.update(rows) if scheme.kind == "gaussian" else alarm.update(counts=rows, n=size)
        runs.append(alarm.state.n)
    assert 300 * 0.83 <= np.mean(runs) <= 300 * most


def test_a_huge_first_step_can_be_calibrated():
    test = ta.design(ta.Discrete(2), {0: ta.Point([0.9, 0.1]), 1: ta.Point([0.5, 0.5])})
    alarm = test.change_alarm(0, 1, false_alarm_every=1e6)
    assert not alarm.update(counts=[9000, 1000]).alarm and alarm.update(counts=[5000, 5000]).alarm


def test_the_onset_is_found_in_batches_too(shift):
    data = np.r_[np.tile([-0.5, 0.2], 10_000), np.full(50, 1.5)]
    whole = shift.change_alarm("before", "after", false_alarm_every=1e6).update(data)
    assert (whole.alarm, whole.onset) == (True, 20_000) and 20_005 < whole.n < 20_020
    alarm = shift.change_alarm("before", "after", false_alarm_every=1e6)
    assert [alarm.update(part) for part in np.array_split(data, 3001)][-1] == whole
