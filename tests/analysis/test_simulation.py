import numpy as np
import pytest

import tellapart as ta

CASE_1 = [[0.9, 0.05, 0.05], [0.05, 0.05, 0.9]]


def estimate(table, method="importance", smoothing=0.5, rng=0, **options):
    return ta.error_probability(table, method=method, smoothing=smoothing, rng=rng, **options)


@pytest.mark.parametrize("rule", ["dirichlet", "plugin"])
def test_importance_sampling_meets_the_reference_values(reference, rule):
    cases = reference("exact-errors")
    for case in cases if rule == "plugin" else [cases[at] for at in (0, 2, 4, 9, 13, 14)]:
        result = estimate(case["distributions"], n=case["n"], training=case["training"], rule=rule)
        assert result.reliable
        assert result.errors == pytest.approx(case[rule], rel=0.05, abs=0)


@pytest.mark.filterwarnings("ignore:The importance weights")
@pytest.mark.parametrize(
    ("method", "case", "rule"), [("importance", 2, "dirichlet"), ("monte-carlo", 6, "plugin")]
)
def test_intervals_cover(reference, method, case, rule):
    case = reference("exact-errors")[case]
    options = {"n": case["n"], "training": case["training"], "rule": rule, "trials": 4000}
    intervals = [estimate(case["distributions"], method, rng=seed, **options).interval for seed in range(40)]
    assert sum(low <= max(case[rule]) <= high for low, high in intervals) >= 35


@pytest.mark.parametrize(
    ("training", "rule", "n"),
    [([5, 7], "dirichlet", 8), ([None, 14], "plugin", 6), ([None, None], "plugin", 25)],
)
def test_the_tilt_for_many_symbols_is_unbiased(training, rule, n):
    table = [[0.5, 0.25, 0.15, 0.06, 0.04, 0], [0, 0.04, 0.1, 0.2, 0.26, 0.4]]
    options = {"n": n, "training": training, "rule": rule}
    expected = estimate(table, "exact", **options).errors
    assert estimate(table, trials=20_000, **options).errors == pytest.approx(expected, rel=0.06, abs=0)


def test_wide_bins_are_unbiased():
    # Splitting each symbol in proportion changes no likelihood ratio, so two symbols give the exact error.
    coarse = np.array([[0.5, 0.5], [0.46, 0.54]])
    fine = np.kron(coarse, [0.2, 0.3, 0.5])
    expected = estimate(coarse, "exact", n=20_000, training=None).errors
    assert estimate(fine, n=20_000, training=None).errors == pytest.approx(expected, rel=0.05, abs=0)


def test_fifty_symbols_and_five_hypotheses():
    table = np.random.default_rng(0).dirichlet(np.ones(50), 5)
    sampled = estimate(table, n=60, training=60, trials=2500)
    plain = estimate(table, "monte-carlo", n=60, training=60, trials=12_000)
    assert sampled.reliable
    assert sampled.worst == pytest.approx(plain.worst, rel=0.15)


def test_fifty_symbols_far_in_the_tail():
    table = np.random.default_rng(0).dirichlet(np.ones(50), 2)
    first, second = (estimate(table, n=300, training=300, trials=6000, rng=seed) for seed in (1, 2))
    assert first.reliable
    assert 0 < first.worst < 1e-12
    assert first.errors == pytest.approx(second.errors, rel=0.2, abs=0)


def test_missed_symbols_add_up_however_many_there_are():
    # The supports are apart, so the only errors are ties: training misses a symbol that the sample holds.
    table = np.kron(np.eye(2), np.full(100, 0.01))
    expected = 100 * 0.99**2500 * (1 - 0.99**30) / 2
    result = estimate(table, n=30, training=2500, rule="plugin", trials=3000)
    assert result.errors == pytest.approx([expected] * 2, rel=0.1, abs=0)


def test_uneven_weights_are_reported():
    with pytest.warns(UserWarning, match="too uneven"):
        result = estimate(CASE_1, n=80, training=80, trials=300)
    assert not result.reliable
    assert "too uneven" in repr(result)


@pytest.mark.parametrize("method", ["importance", "monte-carlo"])
def test_seeing_no_error_is_not_a_claim_that_there_is_none(method):
    result = estimate([[1, 0], [0, 1]], method, n=5, training=5, trials=1000)
    assert result.worst == result.interval[0] == 0 < result.interval[1] < 0.01


def test_a_dask_cluster_gives_the_same_result():
    distributed = pytest.importorskip("distributed")
    wide = np.random.default_rng(0).dirichlet(np.ones(6), 2)
    jobs = [
        (wide, {"smoothing": "auto", "trials": 6000}),
        (CASE_1, {"method": "monte-carlo", "trials": 30_000}),
        (CASE_1, {"method": "exact"}),
    ]
    settings = {"n_workers": 1, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**settings) as cluster, distributed.Client(cluster) as client:
        for table, options in jobs:
            there = estimate(table, n=40, training=40, executor=client.get_executor(), **options)
            here = estimate(table, n=40, training=40, **options)
            assert (there.errors.tolist(), there.interval) == (here.errors.tolist(), here.interval)
    assert estimate(CASE_1, n=9, training=9, rng=1).worst != estimate(CASE_1, n=9, training=9, rng=2).worst
