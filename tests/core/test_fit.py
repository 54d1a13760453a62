from dataclasses import replace

import numpy as np
import pytest
from random_sets import CASES, members, random_problem

import tellapart as ta
from tellapart._certify.surprise import Surprise
from tellapart._sets.binding import only_region


@pytest.mark.parametrize(
    ("scheme_kind", "kind"), [case for case in CASES if case[1] not in ("convex", "constraints")]
)
def test_members_on_the_boundary_fit(scheme_kind, kind):
    rng = np.random.default_rng([5, CASES.index((scheme_kind, kind))])
    scheme, first, second = random_problem(rng, scheme_kind, kind, "point")
    test = ta.design(scheme, {"a": first.set, "b": second.set})
    member, n = members(rng, scheme, first, -test.rule().scores, count=2)[0], 20 * int(np.ceil(test.n))
    samples = 400 if kind in ("point", "box", "tv", "contaminated") else 30
    drawn = scheme.draw(rng, member, n, samples) / (n if scheme_kind == "gaussian" else 1)
    p_values = test.decide_many(drawn, n=n).p_values
    for level in (0.01, 0.2):
        assert (p_values["a"] < level).mean() <= level + 3 * np.sqrt(level / samples)
    assert np.median(p_values["b"]) < 0.01


@pytest.mark.parametrize(
    ("scheme_kind", "kind"), [("discrete", "box"), ("poisson", "hull"), ("gaussian", "box")]
)
def test_a_table_gets_the_p_values_of_its_rows(scheme_kind, kind):
    """Rows share the members found for each other, and single samples share runs of tails."""
    rng = np.random.default_rng(3)
    scheme, first, second = random_problem(rng, scheme_kind, kind, size=6)
    test, pair = (
        ta.design(scheme, {0: first.set, 1: second.set}),
        ta.hardest_pair(scheme, first.set, second.set),
    )
    n = 4 * int(np.ceil(test.n))
    truths = [pair.first, 0.85 * pair.first + 0.15 * pair.first[::-1], pair.first[::-1]]
    rows = np.vstack([scheme.draw(rng, truth, n, 15) for truth in truths])
    rows, form = (rows / n, "mean") if scheme_kind == "gaussian" else (rows, "counts")
    together = test.decide_many(rows, n=n)
    assert together.fits.any() and not together.fits.all()
    for at, row in enumerate(rows):
        alone = test.decide(**{form: row}, n=n)
        assert alone.p_values == pytest.approx(together[at].p_values, rel=1e-5)
        assert replace(alone, p_values={}) == replace(together[at], p_values={})


@pytest.mark.parametrize("scheme", [ta.Discrete(3), ta.Poisson(3)])
def test_the_screen_of_entries_loses_nothing(scheme):
    rng = np.random.default_rng(0)
    surprise = Surprise(
        scheme, only_region(ta.Box(lower=[0.001, 0.2, 0], upper=[0.01, 0.3, 1]), scheme, "it")
    )
    rows = np.vstack([scheme.draw(rng, np.array([0.01, 0.19, 0.8]), n, 500) for n in (3, 40, 5000)])
    sizes = np.repeat([3.0, 40.0, 5000.0], 500)
    exact = surprise.entry_tails(rows, sizes).min(axis=(1, 2))
    assert np.array_equal(surprise.by_entry(rows, sizes, np.minimum(exact * 1.001, 1.0)), exact)


@pytest.mark.parametrize("kind", ["discrete", "poisson", "gaussian"])
def test_data_from_a_learned_hypothesis_fit(kind):
    rng = np.random.default_rng(1)
    truths = rng.dirichlet(np.full(20, 5.0), 2)
    scheme = {
        "discrete": ta.Discrete(20),
        "poisson": ta.Poisson(20),
        "gaussian": ta.Gaussian(20, covariance=0.003),
    }[kind]
    if kind == "gaussian":
        samples, stated = [ta.Learned(scheme.draw(rng, x, 1, 1500)) for x in truths], ta.Gaussian(20)
    else:
        samples, stated = [ta.Learned(counts=scheme.draw(rng, x, 8000, 1)[0], n=8000) for x in truths], scheme
    test = ta.design(stated, dict(enumerate(samples)))
    for n in (30, 50_000):
        drawn = scheme.draw(rng, truths[0], n, 60) / (n if kind == "gaussian" else 1)
        assert test.decide_many(drawn, n=n).fits.mean() >= 0.98
    odd = scheme.draw(rng, truths[0] * 0.8 + 0.2 * np.eye(20)[7], 2000, 1) / (
        2000 if kind == "gaussian" else 1
    )
    decision = test.decide_many(odd, n=2000)[0]
    assert decision.remark == "unlike any of them" and "7 (high)" in decision.at_fault[0]


def test_fit_is_sensitive_across_a_hull():
    # The data are inside the hull's bounding box, and score as its members do.
    segment = ta.Hull([[0.1, 0.1, 0.4, 0.4], [0.4, 0.4, 0.1, 0.1]])
    test = ta.design(ta.Discrete(4), {"a": segment, "b": ta.Point([0.05, 0.45, 0.25, 0.25])})
    decision = test.decide(counts=[2500, 2500, 3200, 1800])
    assert (decision.hypothesis, decision.fits, decision.remark) == ("a", False, "unlike any of them")
    assert "2 (high)" in str(decision)


def test_a_count_that_rules_the_rival_out_does_not_harm_the_fit():
    test = ta.design(ta.Discrete(3), {"A": ta.Point([0.6, 0.4, 0]), "B": ta.Point([0.2, 0.3, 0.5])})
    assert test.decide(counts=[20, 30, 50]).p_values == {"A": 0, "B": 1}


def test_weldons_dice():
    def band(width):
        return ta.Box(lower={"high": 1 / 3 - width}, upper={"high": 1 / 3 + width})

    scheme, counts = ta.Discrete(["low", "high"]), {"high": 106_598, "low": 315_672 - 106_598}
    loaded = ta.design(scheme, {"fair": band(0.001), "loaded": ta.Box(lower={"high": 1 / 3 + 0.005})}).decide(
        counts=counts
    )
    assert loaded.hypothesis == "loaded" and loaded.fits
    between = ta.design(scheme, {"fair": band(0.002), "loaded": ta.Outside(band(0.01))}).decide(counts=counts)
    assert not between.fits and "between the hypotheses" in str(between)


def test_check_cuts_observations_into_samples():
    rng = np.random.default_rng(0)
    test = ta.design(ta.Discrete(2), {"a": ta.Point([0.7, 0.3]), "b": ta.Point([0.4, 0.6])})
    honest = test.check({"a": (rng.random(2000 * test.n) < 0.3).astype(int)})
    assert honest.samples == {"a": 2000} and not honest.disagree
    assert honest.error["a"] == pytest.approx(honest.risk["a"], abs=0.015)
    in_runs = test.check({"a": np.repeat(rng.random(2000) < 0.3, 20).astype(int)})
    assert in_runs.refuted == ("a",) and "disagree" in str(in_runs)
