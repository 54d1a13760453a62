"""Measuring a test's error on data whose hypothesis is known."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import betainc

from tellapart._base.arrays import Floats
from tellapart._base.errors import InputError
from tellapart._decide.results import Check
from tellapart._schemes.counting import Counting
from tellapart._schemes.gaussian import Gaussian
from tellapart._sets.binding import about
from tellapart._sets.learned import Learned
from tellapart._training.training import read_sample

if TYPE_CHECKING:
    from tellapart._decide.test import Test

_KEYS = {"observations", "counts", "mean", "n"}


def check(test: "Test", data: Mapping[Any, Any], n: Any) -> Check:
    if not isinstance(data, Mapping) or not data:
        raise InputError("check takes a mapping from hypothesis names to data known to come from each.")
    arena = test._arena
    errors, risks, samples, refuted = {}, {}, {}, []
    for name, given in data.items():
        truth = arena.problem.names.index(name)
        with about(f"the data of {arena.problem.subject(truth)}"):
            statistics, sizes = _samples(test, given, n)
        winners, plans, which = test._winners(statistics, sizes)
        wrong = int(((winners < 0) | ~arena.problem.close[truth, arena.owners[winners]]).sum())
        samples[name], errors[name] = len(sizes), wrong / len(sizes)
        risks[name] = risk = float(np.array([arena.risks(plan)[truth] for plan in plans])[which].mean())
        if wrong > risk * len(sizes) and betainc(wrong, len(sizes) - wrong + 1, risk) < 0.01 / len(data):
            refuted.append(name)
    return Check(errors, risks, samples, tuple(refuted), bool(refuted), arena.basis)


def _samples(test: "Test", given: Any, n: Any) -> tuple[Floats, Floats]:
    """Rows of statistics, and the n of each."""
    scheme = test.scheme
    if (
        isinstance(given, Mapping)
        and given
        and set(given) <= _KEYS
        and scheme.names.find(next(iter(given))) is None
    ):
        given = Learned(**given)
    if not isinstance(given, Learned):
        counted = isinstance(scheme, Counting) and (
            not scheme.whole_n or isinstance(given, Mapping) or scheme.is_table(given)
        )
        given = Learned(counts=given, n=n) if counted else Learned(given)
    if given.observations is None or not scheme.whole_n:
        statistics, sizes = read_sample(scheme, given)
        if not len(sizes):
            raise InputError("There are no rows.")
        return statistics, sizes
    size = int(test.n if n is None else scheme.sample_size(n))
    assert isinstance(scheme, Gaussian | Counting)
    steps = (
        scheme.rows(given.observations) if isinstance(scheme, Gaussian) else scheme.codes(given.observations)
    )
    if not (count := len(steps) // size):
        raise InputError(
            f"There are {len(steps):,} observations, and one sample takes {size:,}: pass a smaller n=."
        )
    if isinstance(scheme, Gaussian):
        statistics = steps[: count * size].reshape(count, size, -1).sum(axis=1)
    else:
        cells = (
            steps[: count * size].reshape(count, size).astype(np.int64)
            + scheme.size * np.arange(count)[:, None]
        )
        statistics = (
            np.bincount(cells.ravel(), minlength=count * scheme.size).reshape(count, -1).astype(np.float64)
        )
    return statistics, np.full(count, float(size))
