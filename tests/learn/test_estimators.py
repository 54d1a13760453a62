"""The estimators as scikit-learn and its users treat them."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import coo_matrix, csc_array, csr_array
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

import tellapart as ta

ROWS = np.random.default_rng(0).poisson(np.tile([[3, 1, 2, 0.2], [1, 3, 2, 0.2], [2, 2, 1, 1]], (10, 1)))
LABELS = np.array([*"abc"] * 10)


@pytest.fixture(scope="module")
def corpus(write):
    return [write(at % 3, 600, at) for at in range(18)], [*"xyz"] * 6


@parametrize_with_checks([ta.CountClassifier()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_every_form_of_a_matrix_gives_the_same_scores():
    rows, columns = np.nonzero(ROWS)
    ones = np.repeat(columns, ROWS[rows, columns])
    repeated = csr_array((np.ones(len(ones)), ones, np.append(0, ROWS.sum(axis=1).cumsum())), ROWS.shape)
    expected = ta.CountClassifier().fit(ROWS, LABELS).decision_function(ROWS)
    forms = [ROWS.tolist(), ROWS.astype(np.uint8), csc_array(ROWS), coo_matrix(ROWS), repeated]
    for form in [*forms, pd.DataFrame(ROWS, columns=[*"pqrs"])]:
        np.testing.assert_allclose(ta.CountClassifier().fit(form, LABELS).decision_function(form), expected)
    assert repeated.nnz == ROWS.sum()  # the caller's matrix is left as it was


def test_partial_fit_adds_up_to_fit():
    model = ta.CountClassifier().partial_fit(ROWS[:1], LABELS[:1], classes=[*"cba"])
    assert model.predict(ROWS[:2]).tolist() == ["a", "a"]
    with pytest.raises(ta.InputError, match='"b" and "c" hold nothing'):
        model.decide(ROWS)
    model.partial_fit(csr_array(ROWS[1:]), LABELS[1:])
    expected = ta.CountClassifier().fit(ROWS, LABELS)
    np.testing.assert_allclose(model.decision_function(ROWS), expected.decision_function(ROWS))
    with pytest.raises(ta.InputError, match="Unknown class 'd'"):
        model.partial_fit(ROWS[:1], ["d"])


def test_known_distributions_match_columns_by_name():
    frame = pd.DataFrame({"heads": [9, 5], "tails": [1, 5]})
    known = {"fair": {"tails": 0.5, "heads": 0.5}, "bent": pd.Series({"tails": 0.1, "heads": 0.9})}
    verdicts = ta.CountClassifier(known=known).fit(frame[:0], []).decide(frame)
    assert verdicts.hypothesis.tolist() == ["bent", "fair"]
    assert verdicts[0].symbols == [("heads", pytest.approx(9 * np.log(1.8)))]


def test_known_and_trained_sequences_mix():
    model = ta.SequenceClassifier(tokens="char", known={"coin": {"H": 0.5, "t": 0.5}})
    model.fit(["hhhhhhhht" * 20], ["bent"])
    assert model.predict(["hththtthth", "hhhhhhhhhh", "hthtx"]).tolist() == ["coin", "bent", "bent"]


def test_sequences_score_as_their_counts_do(corpus):
    pipeline = make_pipeline(CountVectorizer(), ta.CountClassifier()).fit(*corpus)
    samples = [*corpus[0][:3], "w1 unheard w2"]
    found = ta.SequenceClassifier().fit(*corpus).decision_function(samples)
    np.testing.assert_allclose(found, pipeline.decision_function(samples))


def test_sequence_classifier_in_scikit_learn(corpus):
    texts, labels = corpus
    model = ta.SequenceClassifier(smoothing=0.5)
    assert clone(model).get_params() == model.get_params()
    with pytest.raises(NotFittedError):
        model.predict(texts)
    assert cross_val_score(model, pd.Series(texts), pd.Series(labels), cv=3).min() == 1
    pipeline = make_pipeline(FunctionTransformer(lambda some: [text.upper() for text in some]), model)
    assert pipeline.fit(np.array(texts), labels).score(texts, labels) == 1
    assert repr(pickle.loads(pickle.dumps(model)).decide(texts)) == repr(model.decide(texts))
    search = GridSearchCV(ta.SequenceClassifier(), {"rule": ["plugin", "dirichlet"], "ngram": [6, 1]}, cv=2)
    assert search.fit(texts, labels).best_params_ == {"rule": "dirichlet", "ngram": 1}


def test_the_order_of_training_changes_nothing(corpus):
    texts, labels = corpus
    samples = [*texts[:2], "", "unheard"]
    forward, backward = (ta.SequenceClassifier().fit(texts[::step], labels[::step]) for step in (1, -1))
    np.testing.assert_allclose(forward.decision_function(samples), backward.decision_function(samples))
    assert forward.predict(samples).tolist() == backward.predict(samples).tolist()


@pytest.mark.parametrize(
    ("options", "X", "y", "message"),
    [
        ({}, "one string", ["a"], "list of samples"),
        ({}, ["a", None], [0, 1], "Sample 1 is of type NoneType"),
        ({}, ["a", "b"], [0], "2 samples but 1 labels"),
        ({}, ["a", "b"], ["x", "x"], 'only one class, "x"'),
        ({}, ["a", "..."], ["x", "y"], '"y" hold nothing'),
        ({}, ["", ""], ["x", "y"], '"x" and "y" hold nothing'),
        ({}, ["a", "b"], ["x", 1], "all text or all numbers"),
        ({}, ["a", "b"], [1, float("nan")], "missing"),
        ({"tokens": "words"}, ["a", "b"], [0, 1], "did you mean 'word'"),
        ({"ngram": 0}, ["a", "b"], [0, 1], "from 1 to 64"),
        ({"rule": "bayes"}, ["a", "b"], [0, 1], "Unknown rule"),
        ({"smoothing": -1}, ["a", "b"], [0, 1], "smoothing"),
        ({"tokens": "item"}, ["ab", "cd"], [0, 1], "need a list"),
        ({"tokens": "item"}, [[1.0], [float("nan")]], [0, 1], "NaN"),
        ({"tokens": "item"}, [[[1]], [[2]]], [0, 1], "unhashable"),
        ({"known": {"k": {"a": 0.5, "b": 0.4}}}, ["a"], ["x"], '"k" must sum to 1, but sums to 0.9'),
        ({"known": {"k": {"a b": 1}}}, ["a"], ["x"], '"a b", which is not one token'),
        ({"known": {"k": {"a": 1}}}, ["a", "b"], ["k", "x"], "both known and trained"),
    ],
)
def test_bad_training_is_named(options, X, y, message):
    with pytest.raises(ta.InputError, match=message):
        ta.SequenceClassifier(**options).fit(X, y)


@pytest.mark.parametrize("bad", [-1, -0.5, np.nan, np.inf, 1e200])
@pytest.mark.parametrize("form", [np.array, csr_array])
def test_bad_counts_are_refused(bad, form):
    rows = form(np.array([[1, 2, 3, 4], [1, bad, 3, 4]]))
    with pytest.raises(ta.InputError):
        ta.CountClassifier().fit(rows, [0, 1])
    model = ta.CountClassifier().fit(ROWS, LABELS)
    for method in model.predict, model.decide:
        with pytest.raises(ta.InputError):
            method(rows)


def test_a_failed_fit_leaves_no_model():
    model = ta.CountClassifier().fit(ROWS, LABELS)
    with pytest.raises(ta.InputError):
        model.fit(-np.ones((2, 50)), [0, 1])
    with pytest.raises(NotFittedError):
        model.predict(np.ones((1, 50)))


def test_the_core_does_not_import_scikit_learn():
    code = "import sys, tellapart._files.corpus_model; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
