"""A real Dask cluster gives what one process gives."""

import numpy as np
import pytest
from scipy.sparse import csr_array

import tellapart as ta
from tellapart._base import streaming


@pytest.fixture(scope="module")
def executor():
    distributed = pytest.importorskip("distributed")
    # TCP, so that every task and result is really serialised.
    options = {"host": "127.0.0.1", "protocol": "tcp://", "processes": False, "dashboard_address": None}
    with (
        distributed.LocalCluster(2, threads_per_worker=1, **options) as cluster,
        cluster.get_client() as client,
    ):
        yield client.get_executor()


def assert_same(make, X, y, executor):
    here, there = make().fit(X, y).decide(X), make().fit(X, y, executor=executor).decide(X, executor=executor)
    assert list(there) == list(here)
    np.testing.assert_array_equal(there.scores, here.scores)


def test_text(executor, write, monkeypatch):
    monkeypatch.setattr(streaming, "_TASKS_PER_JOB", 2)
    texts = [write(0, 150_000), "", *(write(at % 2, 3000, at) for at in range(40))]
    assert_same(lambda: ta.SequenceClassifier(ngram=2), texts, np.arange(42) % 2, executor)


def test_items(executor):
    sequences = np.random.default_rng(0).integers(5, size=(4, 100))
    assert_same(lambda: ta.SequenceClassifier(tokens="item"), sequences, [*"abab"], executor)


def test_counts(executor):
    rows = csr_array(np.random.default_rng(0).poisson(1, (600, 500)))
    assert_same(ta.CountClassifier, rows, np.arange(600) % 3, executor)


def test_an_error_comes_back_as_it_was_raised(executor):
    with pytest.raises(ta.InputError, match="not a base"):
        ta.SequenceClassifier(tokens="dna").fit(["ACGT", "QQ"], [0, 1], executor=executor)
