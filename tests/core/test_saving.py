import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from random_sets import CASES, random_problem

import tellapart as ta

SAVED = Path(__file__).parent / "saved"


def assert_same(test, loaded, rng):
    scheme = test.scheme
    rows = (
        rng.normal(size=(30, scheme.size))
        if scheme.kind == "gaussian"
        else rng.integers(1, 30, (30, scheme.size))
    )
    if scheme.kind == "discrete":
        rows = rng.multinomial(test.n, rng.dirichlet(np.ones(scheme.size), 30))
    assert loaded.n == test.n and loaded.names == test.names
    assert loaded.guarantee().risk == pytest.approx(test.guarantee().risk, rel=1e-5)
    assert (
        loaded.decide_many(rows, n=test.n).hypothesis == test.decide_many(rows, n=test.n).hypothesis
    ).all()


@pytest.mark.parametrize(("scheme_kind", "kind"), CASES)
def test_every_set_survives_saving(scheme_kind, kind, tmp_path):
    rng = np.random.default_rng([4, CASES.index((scheme_kind, kind))])
    scheme, first, second = random_problem(rng, scheme_kind, kind, "box")
    test = ta.design(scheme, {"é<": first.set, 2: second.set}, method=rng.choice(["sharp", "published"]))
    test.save(tmp_path / "test.json")
    assert_same(test, ta.load(tmp_path / "test.json"), rng)


def learned_problems(rng):
    background = ta.Scaled(ta.Learned(counts=rng.poisson(400, 20), n=100), 0.9, 1.1)
    yield (
        ta.Poisson(20),
        {"off": background, "on": background + ta.Scaled(ta.Point(np.eye(20)[3]), 5, np.inf)},
    )
    yield ta.Gaussian(3), {at: ta.Learned(rng.normal(at, 1, (200, 3))) for at in (0, 1)}
    yield ta.Gaussian(3, covariance=1), {0: ta.Learned(mean=[0, 0, 0], n=500), 1: ta.Point([1, 0, 0])}
    yield (
        ta.Discrete(3),
        {0: ta.Learned(counts=[500, 300, 200]), 1: ta.Outside(ta.Box(upper={0: 0.7, 2: 0.4}))},
    )


@pytest.mark.parametrize("at", range(4))
def test_learned_sets_survive_saving(at, tmp_path):
    rng = np.random.default_rng(0)
    test = ta.design(*list(learned_problems(rng))[at])
    test.save(tmp_path / "once.json")
    ta.load(tmp_path / "once.json").save(tmp_path / "twice.json")
    assert_same(test, ta.load(tmp_path / "twice.json"), rng)


@pytest.mark.parametrize("name", json.loads((SAVED / "verdicts.json").read_text()))
def test_version_1_files_give_their_verdicts(name):
    test, expected = ta.load(SAVED / f"{name}.json"), json.loads((SAVED / "verdicts.json").read_text())[name]
    assert test.n == expected["n"] and test.guarantee().meets_risk
    assert list(test.decide_many(expected["rows"], n=test.n).hypothesis) == expected["verdicts"]


@pytest.fixture
def saved(tmp_path):
    test = ta.design(ta.Discrete(2), {"a": ta.Box(upper=[0.2, 1]), "b": ta.Box(lower=[0.4, 0])})
    test.save(tmp_path / "test.json")
    return test, tmp_path / "test.json"


def test_an_edited_threshold_gets_its_own_bound(saved):
    document = json.loads(saved[1].read_text())
    document["duels"][0]["threshold"] += 5
    saved[1].write_text(json.dumps(document))
    assert ta.load(saved[1]).guarantee().worst > 0.2


@pytest.mark.parametrize(("key", "value"), [("version", 99), ("duels", []), ("n", -1), ("scheme", None)])
def test_damaged_files_are_refused(saved, key, value):
    saved[1].write_text(json.dumps({**json.loads(saved[1].read_text()), key: value}))
    with pytest.raises(ta.InputError, match=r"test\.json"):
        ta.load(saved[1])


def test_a_failed_save_leaves_the_old_file(saved, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    before = saved[1].read_bytes()
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(ta.InputError, match="No space"):
        saved[0].save(saved[1])
    assert saved[1].read_bytes() == before and len(list(saved[1].parent.iterdir())) == 1


def test_duels_on_a_dask_cluster_match_one_process():
    from dask.distributed import Client, LocalCluster

    centers = np.random.default_rng(0).dirichlet(np.ones(5), 4)
    hypotheses = {at: (ta.TVBall, ta.KLBall)[at % 2](center, 0.002) for at, center in enumerate(centers)}
    hypotheses[4] = ta.Constraints("x0 >= 0.9 + x1")
    alone = ta.design(ta.Discrete(5), hypotheses)
    cluster = LocalCluster(
        n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with cluster, Client(cluster) as client, ThreadPoolExecutor(2) as threads:
        for executor in (client.get_executor(), threads):
            shared = ta.design(ta.Discrete(5), hypotheses, executor=executor)
            assert shared.n == alone.n and (shared.rule().scores == alone.rule().scores).all()
            assert (shared.rule().thresholds == alone.rule().thresholds).all()
