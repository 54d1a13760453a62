import math

import numpy as np
import pytest
from analysis.oracles import cost_and_lead, cvxpy_dual_exponent, slsqp_exponent, strength

import tellapart as ta
from tellapart._analysis.dual import tangent_bound
from tellapart._analysis.duels import evaluate, make_duels

RULES = ["dirichlet", "plugin"]
CASE_1 = [[0.9, 0.05, 0.05], [0.05, 0.05, 0.9]]
CASE_3 = [[0.6, 0.2, 0.2], [0.2, 0.2, 0.6]]


def check_witness(result, table, ratios):
    """The witness errs, and its cost is the value, by the definitions."""
    way, table = result.witness, np.asarray(table, dtype=float)
    types = np.array([way.sample, way.truth_training, way.rival_training])
    assert types.sum(axis=1) == pytest.approx(1, abs=1e-12)
    setting = table[way.truth], table[way.rival], ratios[way.truth], ratios[way.rival]
    with np.errstate(invalid="ignore"):  # both may be ruled out
        cost, lead = cost_and_lead(types, *setting, strength(ratios, result.rule))
    assert cost == pytest.approx(result.value, rel=1e-8)
    assert not lead > 1e-10
    assert result.value == result.pairs[way.rival][way.truth] == result.pairs.min()


def random_case(seed, symbols):
    rng = np.random.default_rng(seed)
    table = 0.97 * rng.dirichlet(np.full(symbols, rng.choice([0.5, 2])), 2) + 0.03 / symbols
    return table, [None if rng.random() < 0.2 else float(rng.choice([0.1, 0.5, 1, 4])) for _ in range(2)]


@pytest.mark.parametrize("rule", RULES)
def test_reference_values(reference, rule):
    for case in reference("exponents"):
        result = ta.error_exponent(case["distributions"], training_ratio=case["training_ratio"], rule=rule)
        assert result.value == pytest.approx(case[rule], rel=1e-6)
        check_witness(result, case["distributions"], case["training_ratio"])
        if rule == "plugin" and any(case["training_ratio"]):
            assert result.lower is None
        else:
            assert 0.95 * result.value < result.lower <= result.value


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("seed", range(4))
def test_many_start_slsqp_finds_nothing_lower(rule, seed):
    table, ratios = random_case(seed, 2 + seed % 3)
    result = ta.error_exponent(table, training_ratio=ratios, rule=rule)
    check_witness(result, table, ratios)
    assert result.value <= slsqp_exponent(table, ratios, rule, random_starts=1) * (1 + 1e-6)


@pytest.mark.parametrize("rule", RULES)
def test_a_grid_over_two_symbols_finds_nothing_lower(rule):
    first = np.concatenate([np.logspace(-30, -2, 15), np.linspace(0.015, 0.5, 33)])
    grid = np.concatenate([np.column_stack([first, 1 - first]), np.column_stack([1 - first, first])])
    for seed in range(12):
        table, ratios = random_case(seed, 2)
        w = strength(ratios, rule)
        t, u = (table[at : at + 1] if ratios[at] is None else grid for at in range(2))

        def divergences(x, y):
            return (x * np.log(x / y)).sum(axis=-1)

        def misfits(training, w=w):
            middle = training if w == math.inf else (w * training + grid[:, None]) / (1 + w)
            return divergences(grid[:, None], middle) + (w < math.inf and w * divergences(training, middle))

        cost = divergences(grid, table[0])[:, None, None] + (ratios[1] or 0) * divergences(u, table[1])
        cost = cost + (ratios[0] or 0) * divergences(t, table[0])[:, None]
        least = cost[misfits(u)[:, None, :] <= misfits(t)[:, :, None]].min()
        found = ta.error_exponent(table, training_ratio=ratios, rule=rule).pairs[1][0]
        assert 0.9 * least - 0.02 <= found <= least + 1e-12


def test_agrees_with_the_dual_in_cvxpy():
    table, _ = random_case(1, 12)
    result = ta.error_exponent(table, training_ratio=2)
    assert result.exact
    assert result.lower == pytest.approx(cvxpy_dual_exponent(table, 2), rel=1e-4)


def test_the_bound_holds_from_any_point():
    rng = np.random.default_rng(0)
    for seed in range(15):
        table, _ = random_case(seed, 4)
        ratios = rng.choice([0.2, 1, 5, np.inf], 2)
        result = ta.error_exponent(table, training_ratio=ratios)
        way = result.witness
        duels = make_duels(table, ratios, ratios.min(), np.full(300, way.truth), np.full(300, way.rival))
        noise = rng.normal(size=duels.home.shape) * np.logspace(-5, 0, 300)[:, None, None]
        logs = duels.normalised(np.log([way.sample, way.truth_training, way.rival_training]) + noise)
        with np.errstate(all="ignore"):
            assert tangent_bound(duels, evaluate(duels, logs)).max() <= result.value


def test_the_four_cases_of_theorem_1():
    table = [[0.5, 0.3, 0.2], [0.2, 0.3, 0.5], [0.3, 0.5, 0.2], [0.25, 0.45, 0.3]]
    pairs = ta.error_exponent(table, training_ratio=[None, None, 1, 1], rule="plugin").pairs
    assert pairs[0][1] == pairs[1][0] == pytest.approx(ta.chernoff_information(table[0], table[1]))
    for i, j in (0, 2), (2, 0), (2, 3):
        assert 0 < pairs[i][j] < ta.chernoff_information(table[i], table[j])


@pytest.mark.parametrize("rule", RULES)
def test_corollaries_1_and_2(rule):
    ratios = [0, 1e-9, 0.01, 1, 100, 1e9, math.inf]
    values = [ta.error_exponent(CASE_3, training_ratio=ratio, rule=rule).value for ratio in ratios]
    assert values[0] == 0 < values[1] < 1e-9
    assert values == sorted(values)
    assert values[-2:] == pytest.approx([ta.chernoff_information(*CASE_3)] * 2, rel=1e-8)
    assert ta.error_exponent(CASE_3, training_ratio=[None, 0], rule=rule).value == 0


def test_the_published_rule_fails_when_training_misses_a_symbol():
    result = ta.error_exponent(CASE_1, rule="plugin")
    assert result.value == pytest.approx(-math.log(0.95))
    assert result.witness.truth_training.min() < 1e-12


@pytest.mark.parametrize(
    ("table", "ratio", "rule", "expected"),
    [
        ([[1, 0], [0, 1]], 1, "dirichlet", math.inf),
        ([[1, 0], [0, 1]], 1, "plugin", math.inf),
        ([[0.5, 0.5, 0], [0, 0.5, 0.5]], None, "plugin", math.log(2)),
        ([[0.5, 0.5, 0], [0.1, 0.1, 0.8]], None, "plugin", math.log(5)),
        ([[0.5, 0.5, 0, 0], [0, 0, 0.3, 0.7]], 1, "plugin", -math.log(0.7)),  # neither fits
        (
            [[0.5, 0.5, 0, 0], [0, 0, 0.3, 0.7]],
            1,
            "dirichlet",
            2 * math.log(2),
        ),  # sample and training are apart
        ([[0.3, 0.7], [0.3, 0.7]], 1, "dirichlet", 0),
    ],
)
def test_zeros_in_closed_form(table, ratio, rule, expected):
    assert ta.error_exponent(table, training_ratio=ratio, rule=rule).value == pytest.approx(
        expected, abs=1e-12
    )


def test_a_tie_is_the_only_way_to_err():
    pairs = ta.error_exponent([[0.5, 0.5, 0], [0.5, 0.2, 0.3]], training_ratio=None).pairs
    assert pairs[1][0] == pytest.approx(math.log(2))


@pytest.mark.parametrize("rule", RULES)
def test_padding_and_order_change_nothing(rule):
    table, ratios = random_case(3, 4)
    padded = np.pad(table, [(0, 0), (3, 50)])[::-1, ::-1]
    expected = ta.error_exponent(table, training_ratio=ratios, rule=rule).pairs[::-1, ::-1]
    assert ta.error_exponent(padded, training_ratio=ratios[::-1], rule=rule).pairs == pytest.approx(expected)


def test_near_twins_follow_the_normal_limit():
    table = [[0.5, 0.5], [0.5 + 1e-6, 0.5 - 1e-6]]
    for rule in RULES:
        expected = ta.chernoff_information(*table) * 2 / 3  # C/(1 + 1/2β) on a line
        assert ta.error_exponent(table, rule=rule).value == pytest.approx(expected, rel=1e-5, abs=0)


def test_ten_thousand_symbols_are_proved():
    table = np.random.default_rng(0).dirichlet(np.full(10_000, 3), 2)
    result = ta.error_exponent(table)
    assert result.exact
    check_witness(result, table, [1, 1])


def test_short_training_finds_the_sample_that_misses_a_symbol():
    # From the middle, SLSQP ends at a minimum in which the sample holds every symbol.
    table, ratios = np.random.default_rng(160).dirichlet(np.ones(5), 2), [None, 0.05]
    result = ta.error_exponent(table, training_ratio=ratios)
    check_witness(result, table, ratios)
    assert result.witness.sample.min() < 1e-6
    assert result.value < 0.999 * slsqp_exponent(table, ratios, "dirichlet", random_starts=0)


def test_published_iterations_agree_inside_and_stop_short_at_an_edge():
    for ratios in [1, 1], [None, 1], [None, None]:
        result = ta.error_exponent(CASE_3, training_ratio=ratios, rule="plugin", method="published")
        best = ta.error_exponent(CASE_3, training_ratio=ratios, rule="plugin")
        check_witness(result, CASE_3, ratios)
        assert result.pairs == pytest.approx(best.pairs, rel=1e-3)
    stopped = ta.error_exponent(CASE_1, rule="plugin", method="published")
    check_witness(stopped, CASE_1, [1, 1])
    assert stopped.value > 1.1 * -math.log(0.95)


def test_names_reach_the_result():
    result = ta.error_exponent(
        {"fair": [0.5, 0.5], "bent\n": [0.9, 0.1]}, training_ratio={"bent\n": 1, "fair": None}
    )
    assert result.value == ta.error_exponent([[0.5, 0.5], [0.9, 0.1]], training_ratio=[None, 1]).value
    assert {result.witness.truth, result.witness.rival} == {"fair", "bent\n"}
    assert '"bent\\n"' in repr(result)


@pytest.mark.parametrize(
    ("distributions", "options", "cause"),
    [
        ([[0.5, 0.5]], {}, "not 1"),
        ([0.5, 0.5], {}, "list of probabilities"),
        ("ab", {}, "as a list"),
        ({"a": [0.5, 0.5], "b": [0.3, 70]}, {}, "'b' must sum to 1"),
        (CASE_3, {"training_ratio": -1}, "at least 0"),
        (CASE_3, {"training_ratio": 1e-40}, "0, or at least"),
        (CASE_3, {"training_ratio": math.nan}, "NaN"),
        (CASE_3, {"training_ratio": [1, 1, 1]}, "2 entries"),
        (CASE_3, {"training_ratio": "1"}, "must be a number"),
        (CASE_3, {"rule": "plug-in"}, "did you mean 'plugin'"),
        (CASE_3, {"method": "local"}, "Unknown method"),
        (np.full((1000, 50), 0.02), {}, "too many"),
    ],
)
def test_bad_input_is_named(distributions, options, cause):
    with pytest.raises(ta.InputError, match=cause):
        ta.error_exponent(distributions, **options)
