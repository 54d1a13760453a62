"""The exact error at a finite n, by the method of types.

Given the sample, the hypotheses' scores are independent, each a function of its own training type. So for
each type of sample the scores are sorted once, and the chance that a rival beats the truth is a tail sum.
Only positive terms are added, so a tiny error keeps its digits. Types too unlikely to matter are left out,
and their whole mass is held below a billionth of the result.
"""

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from tellapart._analysis.experiment import Experiment, spread
from tellapart._base.arrays import Array, Floats, Ints
from tellapart._learn.rules import fit_rule, symbol_scores, tie_margin
from tellapart._schemes.multinomial import all_types, count_types, type_probabilities

if TYPE_CHECKING:
    from concurrent.futures import Executor

MOST_WORK = 4e9  # scores, before the unlikely ones are left out: n = 200 with three symbols takes 8e8
_MOST_CELLS = 2e7  # in one list of types
_NEGLIGIBLE = 1e-9
_BLOCK = 500_000  # terms of a score worked out at once
_TASK = 300_000  # scores in one task, at least


@dataclass(frozen=True)
class _Training:
    """The types of one hypothesis's training, the likeliest first. A known hypothesis has just one."""

    types: Array  # (symbols, types): positions in `estimates`
    estimates: Floats  # the probability that the rule gives a symbol, by its count
    chances: Floats

    def likeliest(self, kept: int) -> "_Training":
        types = self.types[:, :kept]
        low = types.min()
        return _Training(types - low, self.estimates[low : types.max() + 1], self.chances[:kept])


@dataclass(frozen=True)
class _Task:
    trainings: list[_Training]
    strength: float
    samples: Array  # (samples, symbols)
    chances: Floats  # (samples, hypotheses)
    kept: Ints  # (samples, hypotheses): how many training types matter


def independent_scores(experiment: Experiment) -> bool:
    """False for automatic smoothing, which fits one number to all the training at once."""
    return experiment.rule == "plugin" or experiment.smoothing != "auto" or bool(experiment.known.all())


def exact_work(experiment: Experiment) -> float:
    """What enumeration costs, in scores; infinite if a list of types would not fit in memory."""
    count, symbols = experiment.table.shape
    possible = experiment.table > 0
    samples = count_types(experiment.n, possible.any(axis=0).sum())
    pairs = zip(experiment.lengths, possible.sum(axis=1), strict=True)
    trainings = [1.0 if length == np.inf else count_types(length, size) for length, size in pairs]
    longest = experiment.lengths[~experiment.known].max(initial=0)
    if max(samples * (symbols + count), (sum(trainings) + longest) * symbols) > _MOST_CELLS:
        return np.inf
    # Each score is a sum over the symbols, and is looked up among each rival's. Two symbols give no two
    # types a term in common, which makes them dearer.
    each = 4.0 if symbols == 2 else (symbols + 17) / 20
    return float(samples * sum(size + 10 for size in trainings) * each * count * (count + 6) / 16)


def exact_errors(experiment: Experiment, executor: "Executor | None") -> Floats:
    """The error under each hypothesis."""
    trainings = [_training(experiment, at) for at in range(len(experiment.table))]
    # The rule's w depends only on the lengths, so any training of those lengths gives it.
    lengths = np.where(experiment.known, 1.0, experiment.lengths)
    strength = float(experiment.fit(experiment.table * lengths[:, None]).strength)
    samples = all_types(experiment.n, experiment.table.sum(axis=0) > 0)
    chances = np.array([type_probabilities(samples, experiment.n, row) for row in experiment.table])
    # beyond[h][m] is the mass of all but the m + 1 likeliest types.
    beyond = [np.append(np.cumsum(one.chances[:0:-1])[::-1], 0.0) for one in trainings]
    errors = np.zeros(len(trainings))
    # Guess each error, leave out what is negligible beside the guess, and try again where it was too high.
    guess = np.full(len(trainings), 1e-4 if exact_work(experiment) > 3e5 else 0.0)
    pending = np.ones(len(trainings), bool)
    while pending.any():
        wanted = chances * pending[:, None]
        allowance = guess[:, None] * _NEGLIGIBLE / (samples.shape[1] * len(trainings))
        spare = np.divide(allowance, wanted, out=np.ones_like(wanted), where=wanted > allowance).min(axis=0)
        rows = np.argsort(spare, kind="stable")[: np.count_nonzero(spare < 1)]
        kept = np.array([1 + np.searchsorted(-mass, -spare[rows]) for mass in beyond])
        wanted[wanted <= allowance] = 0.0
        parts = int(np.clip(kept.sum() // _TASK, 1, min(32, len(rows))))
        needed = [one.likeliest(most) for one, most in zip(trainings, kept.max(axis=1), strict=True)]
        tasks = [
            _Task(
                needed,
                strength,
                samples.T[rows[at::parts]],
                wanted.T[rows[at::parts]],
                kept.T[at::parts].copy(),
            )
            for at in range(parts)
        ]
        errors = np.where(pending, np.sum(spread(_sum_errors, tasks, executor), axis=0), errors)
        pending &= errors < guess
        guess = np.maximum(errors * (1 - 1e-9), (guess * _NEGLIGIBLE) ** 2)
    return np.minimum(errors, 1.0)


def _training(experiment: Experiment, at: int) -> _Training:
    distribution, known = experiment.table[at], experiment.known
    if known[at]:
        return _Training(np.arange(len(distribution))[:, None], distribution, np.ones(1))
    length = int(experiment.lengths[at])
    # The rule itself supplies the estimates, from training that puts each count in turn on the first symbol.
    examples = np.zeros((length + 1, len(distribution)))
    examples[:, -1] = np.arange(length, -1, -1)
    examples[:, 0] += np.arange(length + 1)
    alone = fit_rule(
        examples[:, None], known[at : at + 1], rule=experiment.rule, smoothing=experiment.smoothing
    )
    types = all_types(length, distribution > 0)
    chances = type_probabilities(types, length, distribution)
    order = np.argsort(-chances, kind="stable")[: np.count_nonzero(chances)]
    return _Training(types[:, order], alone.probabilities[:, 0, 0].copy(), chances[order])


def _sum_errors(task: _Task) -> Floats:
    """What the task's samples add to each error."""
    from tellapart._analysis.ranking import sum_errors

    trainings = task.trainings
    offsets = np.cumsum([0, *(len(one.estimates) for one in trainings[:-1])])
    types = np.hstack([one.types + offset for one, offset in zip(trainings, offsets, strict=True)])
    types = np.ascontiguousarray(types.T, dtype=np.uint32)
    estimates = np.concatenate([one.estimates for one in trainings])
    chances = np.concatenate([one.chances for one in trainings])
    first = np.cumsum([0, *(len(one.chances) for one in trainings[:-1])])
    floor, at_large = tie_margin(np.array([0.0, 1e12]))
    margin = float(floor), float(at_large - floor) / 1e12
    # Splitting ties evenly is giving the truth a uniform draw z, which each tied rival beats with chance z.
    # The error is then a polynomial in z, which a few Gauss nodes integrate exactly.
    nodes, weights = _gauss_nodes((len(trainings) + 1) // 2)

    errors = np.zeros(len(trainings))
    few_counts = (int(task.samples.max()) + 1) * len(estimates) <= _BLOCK
    size = len(task.samples) if few_counts else 1 + _BLOCK // (len(estimates) * types.shape[1])
    for start in range(0, len(task.samples), size):
        block = slice(start, start + size)
        counts, positions = np.unique(task.samples[block], return_inverse=True)
        terms = symbol_scores(estimates, task.strength, counts[:, None])
        samples = positions.reshape(-1, types.shape[1]).astype(np.uint32)
        errors += (
            sum_errors(
                terms, samples, task.chances[block], types, chances, first, task.kept[block], margin, nodes
            )
            @ weights
        )
    return errors


@cache
def _gauss_nodes(count: int) -> tuple[Floats, Floats]:
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return (nodes + 1) / 2, weights / 2
