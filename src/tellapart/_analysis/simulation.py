"""Estimating the error by simulation: importance sampling, and plain Monte Carlo.

Work is cut into tasks of a size that depends only on the problem, each with a seed of its own. So the same
seed gives the same result on any executor.
"""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import betaincinv, ndtri

from tellapart._analysis.experiment import Experiment, spread, wrong_share
from tellapart._analysis.proposal import PLAIN, Draws, Proposal
from tellapart._analysis.seeding import first_proposal
from tellapart._base.arrays import Floats

if TYPE_CHECKING:
    from concurrent.futures import Executor

MOST_CELLS = 100_000  # hypotheses × symbols
FEWEST_EFFECTIVE = 200  # errors of equal weight that an estimate must be worth, to be trusted
_TARGET = 0.011  # the relative standard error at which sampling stops
_BUDGET = 5_000_000  # counts drawn per hypothesis, unless the user says how many trials
_PILOTS = 2


@dataclass(frozen=True)
class Estimate:
    """Per hypothesis. `low` holds for all at once, so that the largest limits bound the largest error."""

    errors: Floats
    low: Floats
    high: Floats
    effective: Floats
    trials: int


def _default_trials(experiment: Experiment) -> int:
    return int(np.clip(_BUDGET // experiment.table.size, 2000, 400_000))


def _parts(trials: int, size: int) -> list[int]:
    return [min(size, trials - done) for done in range(0, trials, size)]


def _batch(experiment: Experiment) -> int:
    """How many trials are drawn at once."""
    return int(np.clip(200_000 // experiment.table.size, 16, 5000))


def _shares(experiment: Experiment, trials: int) -> list[int]:
    """The trials of each task: few enough tasks that sending the proposal with each costs little."""
    return _parts(trials, max(2 * _batch(experiment), min(trials // 8 + 1, 1_000_000)))


def _generator(*seed: int) -> np.random.Generator:
    return np.random.default_rng(np.random.SeedSequence(seed[0], spawn_key=seed[1:]))


def monte_carlo(
    experiment: Experiment, trials: int | None, entropy: int, executor: "Executor | None"
) -> Estimate:
    trials = trials or _default_trials(experiment) // 2
    tasks = [(experiment, size, (entropy, at)) for at, size in enumerate(_shares(experiment, trials))]
    wrong = np.sum(spread(_count_errors, tasks, executor), axis=0)
    # Clopper–Pearson limits. A tie counts as part of an error, which only lowers the variance.
    low = np.where(wrong > 0, betaincinv(wrong, trials - wrong + 1, 0.025 / len(wrong)), 0.0)
    high = np.where(wrong < trials, betaincinv(wrong + 1, trials - wrong, 0.975), 1.0)
    return Estimate(wrong / trials, low, high, np.full(len(wrong), np.inf), trials * len(wrong))


def _count_errors(task: tuple[Experiment, int, tuple[int, ...]]) -> Floats:
    experiment, trials, seed = task
    rng, table = _generator(*seed), experiment.table
    wrong = np.zeros(len(table))
    for size in _parts(trials, _batch(experiment)):
        # Fitting is the dear part, so every truth shares one fit.
        fitted = experiment.fit(experiment.draw_training(rng, np.broadcast_to(table, (size, *table.shape))))
        for truth, row in enumerate(table):
            wrong[truth] += wrong_share(fitted, rng.multinomial(experiment.n, row, size=size), truth).sum()
    return wrong


def importance(
    experiment: Experiment, trials: int | None, entropy: int, executor: "Executor | None"
) -> Estimate:
    count = len(experiment.table)
    tuned = spread(_tune, [(experiment, truth, entropy) for truth in range(count)], executor)
    proposals, can_err = [proposal for proposal, _ in tuned], np.array([errs for _, errs in tuned])
    most = trials or _default_trials(experiment)
    limit = trials or max(most, min(12 * most, 200_000))
    wanted, done = np.full(count, trials or most // 40 + 1000), np.zeros(count, np.int64)
    sums = np.full((count, 2), -np.inf)  # ln Σ w and ln Σ w²
    for stage in range(1, 6):
        tasks = [
            (proposal, size, (entropy, truth, stage, at))
            for truth, proposal in enumerate(proposals)
            for at, size in enumerate(_shares(experiment, int(wanted[truth] - done[truth])))
        ]
        for (proposal, _, _), part in zip(tasks, spread(_weigh_errors, tasks, executor), strict=True):
            sums[proposal.truth] = np.logaddexp(sums[proposal.truth], part)
        done, seen = wanted, np.isfinite(sums[:, 0])
        logs = sums[:, 0] - np.log(done)
        effective = np.exp(np.subtract(2 * sums[:, 0], sums[:, 1], out=np.full(count, -np.inf), where=seen))
        noise = np.sqrt(np.maximum(1 / np.maximum(effective, 1) - 1 / done, 0.0))  # relative standard error
        # A hypothesis that cannot be the worst gets less, once its own estimate can be trusted.
        minor = (logs + 3 * noise < logs.max()) & (effective / done * (most // 3) >= 2 * FEWEST_EFFECTIVE)
        needed = np.minimum(1.2 * done * (noise / _TARGET) ** 2, np.where(minor, most // 3, most))
        # The budget stretches where that is likely to make the estimate trustworthy.
        trusted = 1.5 * FEWEST_EFFECTIVE * done / np.maximum(effective, 1)
        stretched = (effective > 25) & (effective < FEWEST_EFFECTIVE) & (trusted <= limit)
        needed = np.where(stretched, np.maximum(needed, trusted), needed)
        wanted = np.where((noise > _TARGET) & (can_err | seen), np.maximum(needed, done), done).astype(
            np.int64
        )

    errors = np.exp(logs)
    # Even if every draw had one weight, a rarer kind may have been missed.
    noise = np.maximum(noise, 2 / done)
    low = errors * np.exp(ndtri(0.025 / count) * noise)
    high = np.maximum(errors * np.exp(ndtri(0.975) * noise), math.ulp(0.0))
    # With no error seen, only the plain draws say anything.
    plain = done * np.array([proposal.share[PLAIN] for proposal in proposals])
    high = np.where(seen, high, -math.log(0.025) / plain)
    effective[~seen & ~can_err] = np.inf
    return Estimate(errors.clip(max=1), low.clip(max=1), high.clip(max=1), effective, int(done.sum()))


def _errors_drawn(proposal: Proposal, rng: np.random.Generator, trials: int) -> tuple[Draws, Floats]:
    """The draws that err, and the logarithms of their weights."""
    draws = proposal.draw(rng, trials)
    share = wrong_share(proposal.experiment.fit(draws.training), draws.samples, proposal.truth)
    errors = draws[share > 0]
    return errors, proposal.log_weights(errors) + np.log(share[share > 0])


def _tune(task: tuple[Experiment, int, int]) -> tuple[Proposal, bool]:
    """Pilot runs only shape the mixture. They are not counted, so the estimate stays unbiased."""
    experiment, truth, entropy = task
    rng = _generator(entropy, truth, 0)
    proposal, can_err = first_proposal(experiment, truth, rng)
    for _ in range(_PILOTS):
        errors, log_weights = _errors_drawn(proposal, rng, int(np.clip(_batch(experiment), 100, 2000)))
        if log_weights.size:
            proposal = proposal.adapted(rng, errors, log_weights)
    return proposal, can_err


def _weigh_errors(task: tuple[Proposal, int, tuple[int, ...]]) -> Floats:
    proposal, trials, seed = task
    rng, sizes = _generator(*seed), _parts(trials, _batch(proposal.experiment))
    logs = np.concatenate([_errors_drawn(proposal, rng, size)[1] for size in sizes])
    if not logs.size:
        return np.full(2, -np.inf)
    weights = np.exp(logs - logs.max())
    return np.asarray(np.log([weights.sum(), weights @ weights]) + logs.max() * np.array([1, 2]))
