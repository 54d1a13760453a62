import numpy as np
import pytest
from scipy import stats
from scipy.signal import lfilter

import tellapart as ta


@pytest.mark.parametrize(
    ("kind", "size"),
    [("discrete", 2), ("discrete", 40), ("poisson", 1), ("poisson", 40), ("gaussian", 2), ("gaussian", 30)],
)
def test_error_with_training_included_is_within_the_risk(kind, size):
    rng = np.random.default_rng(size)
    scheme = {
        "discrete": ta.Discrete(size),
        "poisson": ta.Poisson(size),
        "gaussian": ta.Gaussian(size, covariance=1),
    }[kind]
    truths = np.ones(size) / size + np.outer([0, 1], np.arange(size) % 2 == 0) / size * (
        size**0.5 * 0.8 if kind == "gaussian" else 0.8
    )
    truths /= truths.sum(axis=1, keepdims=True) if kind == "discrete" else 1
    errors = []
    for seed in range(15):
        drawn = [scheme.draw(rng, truth, 4000, 1)[0] for truth in truths]
        given = [{"mean": x / 4000} if kind == "gaussian" else {"counts": x} for x in drawn]
        test = ta.design(
            scheme, {at: ta.Learned(**data, n=4000) for at, data in enumerate(given)}, risk=0.1, rng=seed
        )
        assert test.guarantee().basis == "proved" and test.guarantee().worst <= 0.1
        errors.append([1 - test.verdict_probabilities(truth)[at] for at, truth in enumerate(truths)])
    assert 0.002 < np.mean(errors) <= 0.1


@pytest.mark.parametrize("kind", ["discrete", "poisson"])
def test_confidence_regions_cover(kind):
    from tellapart._training.training import Training

    rng, scheme = np.random.default_rng(0), {"discrete": ta.Discrete, "poisson": ta.Poisson}[kind](8)
    truth, weights, missed = rng.dirichlet(np.ones(8)), np.array([-0.5, -0.5, 0, 0, 0.1, 0.3, 0.3, 0.8]), 0
    for _ in range(400):
        training = Training(scheme)
        training.add(ta.Learned(counts=scheme.draw(rng, truth, 150, 1)[0], n=150), rng)
        training.fit_pilots()
        region = training.samples[0].region(weights, 0.3)
        totals, polytope = np.bincount(region.labels, truth), region.totals
        missed += not (polytope.box.contains(totals) and (polytope.rows @ totals <= polytope.limits).all())
    assert 0 < missed <= 0.3 * 400


def test_a_thousand_channels_need_no_pooling():
    rng, channels = np.random.default_rng(0), np.arange(1000)
    rate = 5 * np.exp(-channels / 100) / 100
    source = stats.norm.pdf(channels, 400, 10)
    background = ta.Scaled(ta.Learned(counts=rng.poisson(900 * rate), n=900), 0.8, 1.2)
    test = ta.design(
        ta.Poisson(1000), {"off": background, "on": background + ta.Scaled(ta.Point(source / 5), 1, np.inf)}
    )
    assert test.n < 1.6 * test.n_floor
    assert test.verdict_probabilities(1.2 * rate)["on"] <= 0.05
    assert test.verdict_probabilities(0.8 * rate + source / 5)["off"] <= 0.05
    elsewhere = test.decide(counts=rng.poisson(100 * (rate + stats.norm.pdf(channels, 800, 10))), n=100)
    assert elsewhere.remark == "unlike any of them"
    assert any(770 < int(word) < 830 for word in " ".join(elsewhere.at_fault).split() if word.isdigit())


def test_short_training_says_how_much_is_needed():
    def attempt(scale):
        samples = {"a": ta.Learned(counts=[50 * scale] * 2), "b": ta.Learned(counts=[60 * scale, 40 * scale])}
        return ta.design(ta.Discrete(2), samples)

    with pytest.raises(ta.OverlapError, match=r"too short.*About \d+ times") as caught:
        attempt(1)
    assert attempt(int(str(caught.value).split("About ")[1].split()[0])).n < 2000


def test_an_estimate_outside_the_other_constraints_keeps_the_piece():
    capped = ta.Learned(counts=[52, 30, 18, 10]) & ta.Box(upper={0: 0.3}) | ta.Point([0, 0, 0.1, 0.9])
    test = ta.design(ta.Discrete(4), {"a": capped, "b": ta.Point([0.98, 0.01, 0.005, 0.005])})
    assert len(test.rule().comparisons) == 2


def test_a_piece_that_the_training_rules_out_does_no_harm():
    beyond = ta.Learned(counts=[500, 500], n=100) & ta.Outside(ta.Box(lower={0: 2}, upper={0: 4}))
    assert ta.design(ta.Poisson(2), {"a": beyond, "b": ta.Point([5, 9])}).guarantee().meets_risk


def test_one_seed_splits_different_samples_differently():
    scheme, rival = ta.Gaussian(5, covariance=1), ta.Point([9, 0, 0, 0, 0])
    noises = []
    for mean in (np.zeros(5), np.full(5, 0.01)):
        test = ta.design(scheme, {0: ta.Learned(mean=mean, n=400), 1: rival})
        noises.append(test._arena.problem.training.samples[0].pilot - mean)
    assert not np.allclose(*noises)


def series(rng, rows, correlation=0.0, size=3):
    noise = rng.normal(size=(rows + 200, size))
    return lfilter([np.sqrt(1 - correlation**2)], [1, -correlation], noise, axis=0)[200:]


@pytest.mark.parametrize(
    ("correlation", "spread", "basis"),
    [(0, 1, "proved"), (0, 3, "proved"), (0.8, 1, "estimated"), (0.5, 2, "estimated")],
)
def test_long_stationary_series_get_a_larger_n(correlation, spread, basis):
    rng, shift = np.random.default_rng(5), np.array([1.0, 0, 0])
    draw = {
        "ok": lambda rows: series(rng, rows, correlation),
        "fault": lambda rows: series(rng, rows, correlation) * spread + shift,
    }
    test = ta.design(ta.Gaussian(3), {name: ta.Learned(rows(20_000)) for name, rows in draw.items()})
    n, r = np.arange(1, 1000), correlation
    per_row = (1 + r) / (1 - r) - 2 * r * (1 - r**n) / (n * (1 - r) ** 2)
    ideal = n[1.645 * (1 + spread) * np.sqrt(per_row / n) <= 1][0]
    assert ideal <= test.n <= 2 * ideal and test.guarantee().basis == basis
    checked = test.check({name: rows(200_000) for name, rows in draw.items()})
    assert not checked.disagree and 0 < max(checked.error.values()) <= 0.055


def test_a_given_covariance_that_the_rows_refute_is_not_trusted():
    rng = np.random.default_rng(0)
    samples = {at: ta.Learned(series(rng, 5000, 0.7) * 2 + at) for at in (0, 1)}
    test = ta.design(ta.Gaussian(3, covariance=1), samples)
    assert test.guarantee().basis == "estimated" and "estimated" in str(test)
    assert not test.check({at: series(rng, 100_000, 0.7) * 2 + at for at in (0, 1)}).disagree


def test_short_stationary_series_are_not_taken_for_drift():
    rng = np.random.default_rng(0)
    for _ in range(5):
        samples = {at: ta.Learned(series(rng, 400, 0.5, size=8) + 0.6 * at) for at in (0, 1)}
        assert ta.design(ta.Gaussian(8), samples).guarantee().basis == "estimated"


def test_drifting_rows_are_refused():
    walks = np.random.default_rng(0).normal(size=(2, 600, 2)).cumsum(axis=1)
    with pytest.raises(ta.InputError, match="drift"):
        ta.design(ta.Gaussian(2), {"a": ta.Learned(walks[0]), "b": ta.Learned(walks[1] + 5)})


@pytest.mark.parametrize("channels", [1, 6])
def test_overdispersed_counts_get_a_larger_n(channels):
    rng = np.random.default_rng(0)

    def rows(rate, count):
        return rng.poisson(rate * rng.gamma(10, 0.1, (count, 1)) * np.ones(channels) / channels)

    test = ta.design(
        ta.Poisson(channels), {rate: ta.Learned(counts=rows(rate, 2000), n=1) for rate in (20, 24)}
    )
    known = ta.design(
        ta.Poisson(channels), {rate: ta.Point([rate / channels] * channels) for rate in (20, 24)}
    )
    assert test.guarantee().basis == "estimated" and test.n > 3 * known.n
    for each, disagree in ((test, False), (known, True)):
        n = int(np.ceil(each.n))
        data = {rate: rows(rate, 2000 * n).reshape(2000, n, -1).sum(axis=1) for rate in (20, 24)}
        assert each.check(data, n=n).disagree == disagree


def test_sides_may_differ_in_dispersion():
    rng = np.random.default_rng(1)
    counts = [
        rng.poisson(np.array(rates) * rng.gamma(20, 0.05, (200, 1))) for rates in ([50, 30, 10], [70, 30, 20])
    ]
    test = ta.design(ta.Poisson(3), {at: ta.Learned(counts=rows, n=1) for at, rows in enumerate(counts)})
    assert 1 < test.n < 30 and test.verdict_probabilities([50, 30, 10]).basis == "estimated"


def spectrum(folder, name):
    return np.loadtxt(folder / "gamma" / f"{name}.csv", delimiter=",", skiprows=1)[:, 1].astype(int)


def test_gamma_spectra(real_data):
    rng = np.random.default_rng(0)
    quiet, caesium = spectrum(real_data, "background"), spectrum(real_data, "cs137")
    quiet_half, caesium_half = rng.binomial(quiet, 0.5), rng.binomial(caesium, 0.5)
    background = ta.Scaled(ta.Learned(counts=quiet_half, n=900), 0.8, 1.2)
    source = ta.Scaled(ta.Learned(counts=caesium_half, n=caesium_half.sum()), 1, np.inf)
    test = ta.design(ta.Poisson(1024), {"background": background, "source": background + source})
    rest, shape = (quiet - quiet_half) / 900, (caesium - caesium_half) / (caesium - caesium_half).sum()
    assert test.n <= 150
    assert test.verdict_probabilities(1.2 * rest)["source"] <= 0.05
    assert test.verdict_probabilities(0.8 * rest + shape)["background"] <= 0.05
    assert not test.decide(counts=spectrum(real_data, "co60"), n=300).fits


@pytest.mark.parametrize("fault", ["01", "03", "04", "05", "11"])
def test_tennessee_eastman(real_data, fault):
    def rows(part):
        files = {"normal": "normal", "fault": f"fault{fault}"}
        return {
            k: np.loadtxt(real_data / "tennessee_eastman" / part / f"{v}.csv", delimiter=",", skiprows=1)
            for k, v in files.items()
        }

    try:
        test = ta.design(ta.Gaussian(52), {name: ta.Learned(x) for name, x in rows("train").items()})
    except ta.InputError as refusal:
        assert fault in ("03", "11") and "training" in str(refusal)
    else:
        assert max(test.check(rows("test")).error.values()) <= 0.05


@pytest.mark.parametrize(
    "fault", ["cavitation", "hot_water", "inlet_valve", "outlet_valve", "rotor_imbalance"]
)
@pytest.mark.parametrize("share", [0.5, 0.6, 0.7])
def test_pump_faults(real_data, fault, share):
    table = np.loadtxt(
        real_data / "skab_pump" / f"{fault}.csv", delimiter=",", skiprows=1, usecols=range(1, 10)
    )
    rows = {label: table[table[:, 8] == label, :8] for label in (0, 1)}
    parts = {label: np.split(x, [int(share * len(x))]) for label, x in rows.items()}
    try:
        test = ta.design(ta.Gaussian(8), {label: ta.Learned(x[0]) for label, x in parts.items()})
    except ta.InputError as refusal:
        assert "drift" in str(refusal)
    else:
        assert max(test.check({label: x[1] for label, x in parts.items()}).error.values()) <= 0.05
