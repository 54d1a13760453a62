import cvxpy as cp
import numpy as np
import pytest
from detectors.oracles import LOSS
from random_sets import solved
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

import tellapart as ta

LOSSES = ["logistic", "exponential", "hinge"]


def sample(seed, count=300, width=4):
    rng = np.random.default_rng(seed)
    y = np.where(rng.random(count) < 0.35, 1, -1)
    noise = rng.normal(size=(count, width)) @ (np.eye(width) + 0.3 * rng.normal(size=(width, width)))
    return noise + 0.3 * y[:, None] + 2, y


@pytest.mark.parametrize("ridge", [0, 1e-3, 1])
@pytest.mark.parametrize("seed", range(3))
def test_logistic_agrees_with_scikit_learn(seed, ridge):
    X, y = sample(seed)
    theirs = LogisticRegression(
        C=1 / (ridge * len(y)) if ridge else np.inf, solver="newton-cholesky", tol=1e-12
    )
    theirs.fit(X, y)
    ours = ta.fit_detector(X, y, ridge=ridge)
    assert [*ours.weights, ours.offset] == pytest.approx([*theirs.coef_[0], *theirs.intercept_], abs=1e-6)


@pytest.mark.parametrize("ridge", [1e-2, 0.1])
@pytest.mark.parametrize("count", [40, 1500])
def test_hinge_agrees_with_scikit_learn(count, ridge):
    X, y = sample(0, count)
    theirs = SVC(kernel="linear", C=1 / (ridge * count), tol=1e-8).fit(X, y)
    ours = ta.fit_detector(X, y, loss="hinge", ridge=ridge)
    assert ours.score(X) == pytest.approx(theirs.decision_function(X), abs=1e-3)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(
    ("count", "width", "ridge"), [(400, 4, 0), (400, 4, 0.1), (400, 4, 100), (10, 30, 0.1), (150, 40, 1e-3)]
)
def test_the_objective_is_the_least(loss, count, width, ridge):
    X, y = sample(4, count, width)
    found = ta.fit_detector(X, y, loss=loss, ridge=ridge)
    assert found.loss_value == pytest.approx(LOSS[loss](-y * found.score(X)).mean(), abs=1e-12)
    w, b = cp.Variable(width), cp.Variable()
    each = {"logistic": cp.logistic, "exponential": cp.exp, "hinge": lambda u: cp.pos(1 + u)}[loss]
    least = solved(cp.Minimize(cp.mean(each(-cp.multiply(y, X @ w + b))) + ridge * cp.sum_squares(w) / 2), [])
    assert found.loss_value + ridge * found.weights @ found.weights / 2 == pytest.approx(least, abs=1e-7)


@pytest.mark.parametrize("loss", LOSSES)
def test_units_and_idle_columns_change_nothing(loss):
    X, y = sample(5)
    plain = ta.fit_detector(X, y, loss=loss)
    awkward = np.column_stack([X * [1e-9, 1e9, 1, 1] + [0, 0, 1e6, 0], X[:, 3], np.full(len(y), 0.1)])
    found = ta.fit_detector(awkward, y, loss=loss)
    assert found.score(awkward) == pytest.approx(plain.score(X), abs=1e-5)
    assert found.weights[-1] == 0
    assert ta.fit_detector(sparse.csr_matrix(X), y, loss=loss).weights == pytest.approx(plain.weights)


@pytest.mark.parametrize("loss", LOSSES[:2])
def test_separable_rows_are_refused_without_a_ridge(loss):
    X, y = sample(6)
    lone = np.arange(len(y)) == y.argmax()  # a feature that one row alone has
    for rows, labels in [
        (X + 10 * y[:, None], y),
        (np.column_stack([X, lone]), y),
        ([0, 1, 1, 2], [-1, -1, 1, 1]),
        ([0, 1, 1 + 1e-6, 2], [-1, -1, 1, 1]),
        sample(7, 10, 30),
    ]:
        with pytest.raises(ta.InputError, match=r"separates.*ridge"):
            ta.fit_detector(rows, labels, loss=loss)
        assert np.isfinite(ta.fit_detector(rows, labels, loss=loss, ridge=1e-9).weights).all()


@pytest.mark.parametrize("loss", LOSSES[:2])
def test_rows_that_are_barely_not_separable_are_fitted(loss):
    assert ta.fit_detector([0, 1 + 1e-4, 1, 2], [-1, -1, 1, 1], loss=loss).weights[0] > 5


def test_the_hinge_gives_separable_rows_the_widest_margin():
    X, y = sample(8)
    X = (X + 3 * y[:, None]) * [1, 2, 3, 4]
    found = ta.fit_detector(X, y, loss="hinge")
    assert found.loss_value < 1e-12
    assert found.weights == pytest.approx(SVC(kernel="linear", C=1e6, tol=1e-8).fit(X, y).coef_[0], abs=1e-4)


@pytest.mark.parametrize(
    ("X", "y", "options", "message"),
    [
        ([[0], [1]], [0, 1], {}, r"\+1 for the first"),
        ([[0], [1]], [1, 1], {}, "both hypotheses"),
        ([[0], [1]], [1, -1, 1], {}, "one label for each"),
        ([[0], [np.nan]], [1, -1], {}, "NaN"),
        ([[0], [1e200]], [1, -1], {}, "rescale"),
        ([], [], {}, "one or more"),
        ([[0], [1]], [1, -1], {"ridge": -1}, "ridge"),
        ([[0], [1]], [1, -1], {"loss": "squared"}, "logistic"),
    ],
)
def test_bad_input(X, y, options, message):
    with pytest.raises(ta.InputError, match=message):
        ta.fit_detector(X, y, **options)


def test_a_long_sample_with_a_rare_feature():
    X, y = sample(9, 9000)
    rare = np.zeros(len(y))
    rare[
        [at for label in (1, -1) for at in np.flatnonzero((y == label) & (np.arange(len(y)) % 4 == 1))[:2]]
    ] = 1
    X = np.column_stack([X, rare])
    theirs = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-12).fit(X, y)
    assert ta.fit_detector(X, y).weights == pytest.approx(theirs.coef_[0], abs=1e-4)
    X[y < 0, -1] = 0
    with pytest.raises(ta.InputError, match="separates"):
        ta.fit_detector(X, y)
