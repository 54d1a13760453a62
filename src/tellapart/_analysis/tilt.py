"""A proposal for many symbols: the true law times exp(λ·(the rival's score − the truth's)).

With many symbols, errors come less from a shift of the frequencies than from noise in the sample that happens
to agree with the rival's training and not with the truth's. No product of multinomials imitates that. But if
the counts were Poisson, the tilted law would be a small table for each symbol. So counts are drawn from these
tables in turn, each draw steered so that the three totals come out right. The probability of a draw is known
exactly, so the approximations here cost only variance.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, xlogy

from tellapart._analysis.duels import RIVAL, SAMPLE, TRUTH
from tellapart._analysis.experiment import Experiment
from tellapart._base.arrays import Array, Floats, Ints
from tellapart._learn.rules import symbol_scores

MOST_BINS = 64
_RULED_OUT = -1e3  # in place of a score of −∞
_LEAST_POWER = 0.02  # enough to keep the rival from being ruled out


@dataclass(frozen=True)
class Tilt:
    """The three parts are the sample, the truth's training and the rival's; a known one has length 0.

    For each symbol in `order` and each part: `bins` is the lowest count, the width and the number of bins (0
    if it takes all that is left); `tables` weighs the bins, given the sample's bin; `steering` is
    the mean count, its slope in the sample's count, and its pull per unit of surplus in each total.
    """

    rival: int
    sources: Floats
    lengths: Ints
    order: Ints
    bins: Ints
    tables: Array
    steering: Floats

    def _walk(self, counts: Ints, uniforms: Floats) -> Floats:
        from tellapart._analysis.stepwise import walk

        return walk(counts, uniforms, self.lengths, self.order, self.bins, self.tables, self.steering)

    def draw(self, rng: np.random.Generator, trials: int) -> Ints:
        counts = np.zeros((trials, *self.sources.shape), np.int64)
        self._walk(counts, rng.random(counts.shape))
        return counts

    def log_ratio(self, counts: Ints) -> Floats:
        """ln of the probability of `counts` (trials, 3, symbols) under the tilt over their true one."""
        true = counts.reshape(len(counts), self.sources.size) @ np.log(self.sources.clip(1e-300)).ravel()
        true += gammaln(self.lengths + 1).sum() - gammaln(counts + 1).sum(axis=(1, 2))
        return np.asarray(self._walk(counts, np.empty((0, 0, 0))) - true)


def fit_tilt(
    experiment: Experiment, truth: int, rival: int, minimum: Floats, most_bins: int, rng: np.random.Generator
) -> Tilt:
    """The tilt under which the two hypotheses tie on average. Bins span typical and `minimum`."""
    sources = experiment.table[[truth, truth, rival]]
    lengths = np.nan_to_num([experiment.n, *experiment.lengths[[truth, rival]]], posinf=0).astype(np.int64)
    typical, erring = lengths[:, None] * sources, lengths[:, None] * minimum
    least, most = np.minimum(typical, erring), np.maximum(typical, erring)
    low = np.maximum(least - 5.5 * np.sqrt(least) - 2, 0).astype(np.int64)
    high = np.minimum(most + 6 * np.sqrt(most) + 4, lengths[:, None] * (sources > 0)).astype(np.int64)
    width = (high - low) // most_bins + 1
    number = (high - low) // width + 1
    spots = np.arange(number.max())
    counts = (low + (width - 1) / 2)[..., None] + width[..., None] * spots  # (3, symbols, bins)
    poisson = xlogy(counts, typical[..., None]) - gammaln(counts + 1)
    poisson[spots >= number[..., None]] = -np.inf

    law = _solve(poisson, counts, _gains(experiment, [truth, rival], counts, rng), lengths)
    order = np.lexsort((law.means.sum(axis=0), (sources > 0).all(axis=0)))  # the roomiest symbol comes last
    bins = np.stack([low, width, number], axis=-1)[:, order]
    for part, possible in enumerate(sources[:, order] > 0):
        bins[part, np.flatnonzero(possible)[-1], 2] = 0
    tables, steering = _steered(law, counts, order)
    return Tilt(rival, sources, lengths, order, bins.transpose(1, 0, 2).copy(), tables, steering)


def _gains(experiment: Experiment, pair: list[int], counts: Floats, rng: np.random.Generator) -> Floats:
    """What a symbol adds to the rival's lead: (truth or rival, symbols, sample's bin, training's bin)."""
    # The rule is fitted to a few random trainings, and each estimate then moves in step with its own count.
    # For automatic smoothing that is only nearly right.
    training = experiment.draw_training(rng, np.broadcast_to(experiment.table, (8, *experiment.table.shape)))
    fitted, lengths = experiment.fit(training), experiment.lengths
    strength = float(fitted.strength.mean())
    totals = lengths + (strength - lengths.min() if strength < np.inf else 0.0)
    moves = (counts[1:] - training.mean(axis=0)[pair, :, None]) / totals[pair, None, None]
    estimates = np.maximum(fitted.probabilities.mean(axis=0)[pair, :, None] + moves, 0.0)
    # Training that rules the truth out would take over the tilt. It has a component of its own.
    estimates[0] = np.maximum(estimates[0], 0.05 / totals[pair[0]])
    gains = np.maximum(symbol_scores(estimates[:, :, None], strength, counts[SAMPLE, :, :, None]), -1e300)
    gains[gains == -1e300] = _RULED_OUT
    gains[0] *= -1
    return gains


@dataclass(frozen=True)
class _Law:
    """The tilted Poisson law, symbol by symbol. Its statistics are the three counts and the rival's lead."""

    log_total: float
    sample: Floats  # (symbols, bins)
    training: Floats  # (2, symbols, bins, bins), given the sample's bin
    means: Floats  # (4, symbols)
    covariance: Floats  # (symbols, 4, 4)


def _normalise(logs: Floats) -> tuple[Floats, Floats]:
    top = logs.max(axis=-1, keepdims=True)
    weights = np.exp(np.maximum(logs - top, -200))
    total = weights.sum(axis=-1, keepdims=True)
    return weights / total, (top + np.log(total))[..., 0]


def _law(poisson: Floats, counts: Floats, gains: Floats, powers: Floats) -> _Law:
    logs = poisson + powers[:3, None, None] * counts
    training, log_totals = _normalise(logs[1:, :, None] + powers[3] * gains)
    sample, log_total = _normalise(logs[SAMPLE] + log_totals.sum(axis=0))
    gained = training * gains
    count, gain = (training @ counts[1:, ..., None])[..., 0], gained.sum(axis=-1)
    given = np.concatenate([counts[:1], count, gain.sum(axis=0, keepdims=True)])
    means = (given * sample).sum(axis=-1)
    given -= means[..., None]
    covariance = np.einsum("asy,bsy,sy->sab", given, given, sample)
    squares = (training @ counts[1:, ..., None] ** 2)[..., 0] - count**2
    products = (gained @ counts[1:, ..., None])[..., 0] - count * gain
    for side, part in enumerate((TRUTH, RIVAL)):
        covariance[:, part, part] += (squares[side] * sample).sum(axis=-1)
        covariance[:, [part, 3], [3, part]] += (products[side] * sample).sum(axis=-1, keepdims=True)
    covariance[:, 3, 3] += ((np.einsum("hsyt,hsyt->hsy", gained, gains) - gain**2) * sample).sum(axis=(0, 2))
    return _Law(float(log_total.sum()), sample, training, means, covariance)


def _solve(poisson: Floats, counts: Floats, gains: Floats, lengths: Ints) -> _Law:
    """Newton's method for the powers that give the counts their `lengths`, and the lead a mean of zero."""
    wanted, powers = np.append(lengths, 0.0), np.array([0.0, 0.0, 0.0, 0.3])
    law = _law(poisson, counts, gains, powers)
    for _ in range(12):
        slope, curvature = law.means.sum(axis=1) - wanted, law.covariance.sum(axis=0) + 1e-6 * np.eye(4)
        step = -np.linalg.lstsq(curvature, slope)[0]
        if powers[3] + step[3] < _LEAST_POWER:
            step[3] = _LEAST_POWER - powers[3]
            step[:3] = -np.linalg.lstsq(curvature[:3, :3], slope[:3] + curvature[:3, 3] * step[3])[0]
        if -slope @ step < 0.02:
            break
        step /= max(1.0, 2 * np.abs(step).max())
        for _ in range(6):
            trial = _law(poisson, counts, gains, powers + step)
            if trial.log_total - wanted @ step < law.log_total:
                law, powers = trial, powers + step
                break
            step /= 3
        else:
            break
    return law


def _steered(law: _Law, counts: Floats, order: Ints) -> tuple[Array, Floats]:
    """Weigh each draw by the normal chance that the later draws can still make the totals right."""
    counts, means, covariance = (
        counts[:, order].transpose(1, 0, 2),
        law.means[:3, order].T,
        law.covariance[order],
    )
    slopes = covariance[:, :3, SAMPLE] / np.maximum(covariance[:, :1, SAMPLE], 1e-9)
    variances = covariance[:, range(3), range(3)] - slopes**2 * covariance[:, :1, SAMPLE] * [0, 1, 1]
    slopes[:, SAMPLE] = 1.0
    effects = np.tile(np.eye(3), (len(order), 1, 1))  # of each draw on the three totals
    effects[:, SAMPLE] = slopes
    spread = np.einsum("sp,spa,spb->spab", variances.clip(0), effects, effects).reshape(-1, 3, 3)
    later = np.cumsum(spread[::-1], axis=0)[::-1] - spread + 0.25 * np.eye(3)
    pulls = np.linalg.solve(later.reshape(-1, 3, 3, 3), effects[..., None])[..., 0]

    shifts = (counts[:, SAMPLE] - means[:, :1])[:, None] * (slopes * [0, 1, 1])[..., None]
    off = counts[:, :, None] - (means[..., None] + shifts)[..., None]
    tables = np.exp(-0.5 * (pulls * effects).sum(axis=-1)[..., None, None] * off**2)
    tables[:, SAMPLE] *= law.sample[order, None]
    tables[:, 1:] *= law.training[:, order].transpose(1, 0, 2, 3)
    tables /= tables.max(axis=-1, keepdims=True).clip(1e-300)
    return tables.clip(1e-30).astype(np.float32), np.dstack([means, slopes, pulls])
