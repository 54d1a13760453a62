"""One use of a learned rule: draw training sequences and a sample, fit, and classify."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from tellapart._analysis.sources import as_sources, one_each
from tellapart._base.arrays import Array, Bools, Floats
from tellapart._base.errors import InputError
from tellapart._base.names import Names
from tellapart._base.parallel import Result, Task, run_all, run_on_threads
from tellapart._base.vectors import as_whole
from tellapart._learn.options import Smoothing, check_rule
from tellapart._learn.rules import FittedRule, fit_rule, scores, winners

if TYPE_CHECKING:
    from concurrent.futures import Executor

LONGEST = 10**9  # of a sample or a training sequence: beyond it, round-off in the scores could decide


@dataclass(frozen=True)
class Experiment:
    """`table` has one distribution per row. `lengths` are those of the training, infinite where known."""

    names: Names
    table: Floats
    n: int
    lengths: Floats
    rule: str
    smoothing: Smoothing

    @property
    def known(self) -> Bools:
        return np.isinf(self.lengths)

    def fit(self, training: Array) -> FittedRule:
        return fit_rule(training, self.known, rule=self.rule, smoothing=self.smoothing)

    def draw_training(self, rng: np.random.Generator, sources: Floats) -> Floats:
        """Counts from `sources`, of shape (trials, hypotheses, symbols). Known rows hold the distribution."""
        training = np.empty(sources.shape)
        training[:, self.known] = self.table[self.known]
        if (trained := ~self.known).any():
            training[:, trained] = rng.multinomial(
                self.lengths[trained].astype(np.int64), sources[:, trained]
            )
        return training


def as_experiment(distributions: Any, n: Any, training: Any, rule: Any, smoothing: Any) -> Experiment:
    names, table = as_sources(distributions)
    size = as_whole(n, "The sample size n", low=1, high=LONGEST)
    lengths = one_each(training, names, "The training length")
    for length in lengths[np.isfinite(lengths)]:
        as_whole(length, "The training length", low=1, high=LONGEST)
    return Experiment(names, table, size, lengths, *check_rule(rule, smoothing))


def wrong_share(fitted: FittedRule, samples: Array, truth: int) -> Floats:
    """The chance of a wrong verdict on each sample, with ties split evenly."""
    best = winners(scores(fitted, samples))
    return np.asarray(1 - best[..., truth] / best.sum(axis=-1))


def as_entropy(rng: Any) -> int:
    """The root of every seed in one simulation."""
    try:
        return int(np.random.default_rng(rng).integers(2**63))
    except (TypeError, ValueError):
        raise InputError(
            f"rng must be a seed of at least 0, a NumPy Generator or None, not {rng!r}."
        ) from None


def spread(
    work: Callable[[Task], Result], tasks: Iterable[Task], executor: "Executor | None"
) -> list[Result]:
    """Results in order, from the executor or else from local threads. The tasks are the same for both."""
    if executor is None:
        return run_on_threads(work, tasks)
    if not hasattr(executor, "submit"):
        raise InputError(f"The executor must be a concurrent.futures.Executor, not {executor!r}.")
    return run_all(work, tasks, executor)
