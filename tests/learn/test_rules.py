"""The scores against SciPy's distributions and exact arithmetic."""

import mpmath
import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.sparse import csr_array
from scipy.special import gammaln
from scipy.stats import dirichlet_multinomial, entropy

import tellapart as ta
from tellapart._learn import profiles
from tellapart._learn.rules import fit_rule, scores, symbol_scores


def test_plugin_picks_the_least_divergence():
    rng = np.random.default_rng(1)
    training = rng.integers(1, 30, (3, 5)) * np.array([[1], [10], [100]])
    stated, samples = rng.dirichlet(np.ones(5) * 5), rng.integers(0, 6, (200, 5)) + np.eye(5, dtype=int)[0]
    model = ta.CountClassifier(rule="plugin", known={3: stated}).fit(training, [0, 1, 2])
    divergences = [[entropy(y, p) for p in [*training, stated]] for y in samples]
    assert model.predict(samples).tolist() == np.argmin(divergences, axis=1).tolist()


def test_dirichlet_is_the_dirichlet_multinomial_with_one_strength():
    training, stated = np.array([[5, 0, 2], [40, 70, 10]]), np.array([0.2, 0.3, 0.5])
    samples = np.array([[1, 0, 0], [3, 4, 9], [300, 20, 1000]])
    model = ta.CountClassifier(smoothing=0.5, known={2: stated}).fit(training, [0, 1])
    means = [*((training + 0.5) / (training + 0.5).sum(axis=1, keepdims=True)), stated]
    expected = np.array([[dirichlet_multinomial.logpmf(y, 8.5 * a, y.sum()) for a in means] for y in samples])
    found = model.decision_function(samples)
    np.testing.assert_allclose(found - found[:, :1], expected - expected[:, :1], atol=1e-9)


@pytest.mark.parametrize("strength", [0.5, 1e3, 1e6, 1e15])
@pytest.mark.parametrize("count", [0.25, 1, 7, 1e5])
def test_a_symbols_score_keeps_its_digits(strength, count):
    with mpmath.workdps(50):
        alpha = mpmath.mpf(0.3) * strength
        exact = mpmath.loggamma(alpha + count) - mpmath.loggamma(alpha) - count * mpmath.log(strength)
    assert symbol_scores(np.array(0.3), strength, np.array(count)) == pytest.approx(float(exact), rel=1e-10)


def test_automatic_smoothing_follows_the_likeliest_mass():
    rng = np.random.default_rng(2)
    training = np.array([rng.multinomial(n, rng.dirichlet(np.full(400, 2))) for n in (500, 3000, 9000)])
    pooled = (training.sum(axis=0) + 1) / (training.sum() + 400)

    def loss(log_s):
        s = np.exp(log_s)
        cells = gammaln(training + s * pooled) - gammaln(s * pooled)
        return (gammaln(training.sum(axis=1) + s) - gammaln(s)).sum() - cells.sum()

    likeliest = np.exp(minimize_scalar(loss, bounds=(0, 9), method="bounded").x)
    fitted = fit_rule(training, np.zeros(3, bool), rule="dirichlet", smoothing="auto")
    lengths = 1 / (2 / likeliest + pooled / 5)
    expected = (training + lengths * pooled) / (training.sum(axis=1, keepdims=True) + lengths)
    np.testing.assert_allclose(
        fitted.probabilities, expected / expected.sum(axis=1, keepdims=True), rtol=0.03
    )
    assert fitted.strength - 500 == pytest.approx(lengths @ pooled, rel=0.03)


@pytest.mark.parametrize("sources", [3, 8, 21])
@pytest.mark.parametrize("options", [{}, {"smoothing": 1.0}, {"smoothing": 0}, {"rule": "plugin"}])
@pytest.mark.parametrize("whole_table", [True, False])
def test_the_kernel_agrees_with_the_formula(sources, options, whole_table, monkeypatch):
    if not whole_table:
        monkeypatch.setattr(profiles, "LARGEST_TABLE", 2000)
    rng = np.random.default_rng(sources)
    training = rng.poisson(3.0, (sources, 200)).astype(float)
    training[:, -5:] = 0
    training[-1] /= training[-1].sum()
    samples = rng.poisson([[0], [0.01], [0.1], [1], [9], [250], [250], [1e6]], (8, 200)).astype(float)
    samples[:-1, (training == 0).any(axis=0)] *= np.arange(7)[:, None] % 2
    samples = np.vstack([samples, samples[3:5] / 3])
    model = ta.CountClassifier(known={sources - 1: training[-1]}, **options)
    model.fit(csr_array(training[:-1]), range(sources - 1))
    known = np.arange(sources) == sources - 1
    fitted = fit_rule(training, known, rule=model.rule, smoothing=model.smoothing)
    np.testing.assert_allclose(model.decision_function(samples), scores(fitted, samples), rtol=1e-9)

    verdict = model.decide(samples[4:5])[0]
    both = fitted.probabilities[[verdict.hypothesis, verdict.runner_up]]
    lead = np.subtract(*symbol_scores(both, fitted.strength, samples[4]))
    assert [weight for _, weight in verdict.symbols] == pytest.approx(np.sort(lead)[::-1][:5])
    assert verdict.margin == pytest.approx(lead.sum())


def test_tiny_probabilities_do_not_underflow():
    model = ta.CountClassifier(known={"a": [1e-300, 1.0], "b": [1e-200, 1.0]}).fit()
    assert model.decision_function([[9, 1]]) == pytest.approx(900 * np.log(10))


def test_an_unseen_column_favours_no_source():
    model = ta.CountClassifier().fit([[3, 1, 0], [400, 600, 0]], ["little", "much"])
    plain, padded = model.decision_function([[2, 3, 0], [2, 3, 50]])
    assert padded == pytest.approx(plain)
