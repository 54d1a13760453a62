"""The two rules that pick a hypothesis from training counts.

Both score a sample with counts y by  Σ_s Σ_{j < y_s} ln(a_s + j/w),  where `a` is the hypothesis's estimated
distribution. With w = ∞ that is the likelihood: the rule `plugin`, eq. 9 of Liu, Liang and Cui. With a finite
w it is the Dirichlet-multinomial probability under parameters w·a, less a term that no hypothesis changes.

Every function works over any leading axes, so that many training sets and samples go through at once.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, xlogy

from tellapart._base.arrays import Array, Bools, Floats
from tellapart._learn.options import Smoothing
from tellapart._learn.smoothing import Training, borrowed_counts


@dataclass(frozen=True)
class FittedRule:
    """`probabilities` is a, of shape (..., hypotheses, symbols); `strength` is w, of shape (...)."""

    probabilities: Floats
    strength: Floats


class Estimate(NamedTuple):
    """A trained source's probabilities are (counts + added) / (its length + added_length).

    With `rescale`, they are then scaled to sum to 1. Where `neutral` is positive, it takes their place.
    """

    added: Floats  # (..., symbols), as are the next two
    added_length: Floats
    neutral: Floats
    rescale: bool
    strength: Floats  # (...)


def estimate(training: Training, *, rule: str, smoothing: Smoothing) -> Estimate:
    """The rule's a and w, in a form that suits sparse counts as well as dense ones."""
    nothing = np.zeros(training.totals.shape)
    if rule == "plugin" or not training.lengths.shape[-1]:
        return Estimate(nothing, nothing, nothing, False, np.full(nothing.shape[:-1], np.inf))
    if smoothing == "auto":
        added, added_length = borrowed_counts(training)
        # Else each symbol that nobody has seen would be a vote for whichever source had the least training.
        unseen = training.totals + training.stated == 0
        neutral = unseen * added / (training.lengths.max(axis=-1, keepdims=True) + added_length)
    else:
        added, added_length, neutral = (
            nothing + smoothing,
            nothing + smoothing * training.totals.shape[-1],
            nothing,
        )
    # One w for all: with each hypothesis's own total, unequal training costs a quarter of the exponent.
    strength = training.lengths.min(axis=-1) + added.sum(axis=-1)
    return Estimate(added, added_length, neutral, smoothing == "auto", np.asarray(strength))


def fit_rule(training: Array, known: Bools, *, rule: str, smoothing: Smoothing) -> FittedRule:
    """Fit to `training`, of shape (..., hypotheses, symbols), in which no row is all zero.

    A row holds training counts, or the distribution itself where `known`, of shape (hypotheses,), says so.
    `plugin` is the published rule, and ignores `smoothing`.
    """
    amounts = np.array(training, dtype=np.float64)
    amounts[..., known, :] /= amounts[..., known, :].sum(axis=-1, keepdims=True)
    counts = amounts[..., ~known, :]
    symbols = np.tile(np.arange(counts.shape[-1]), counts.shape[-2])
    cells = counts.reshape(*counts.shape[:-2], len(symbols))
    summary = Training(counts.sum(-1), counts.sum(-2), amounts[..., known, :].sum(-2), cells, symbols)
    fit = estimate(summary, rule=rule, smoothing=smoothing)
    trained = (counts + fit.added[..., None, :]) / (
        summary.lengths[..., None] + fit.added_length[..., None, :]
    )
    if fit.rescale:
        neutral = fit.neutral[..., None, :]
        trained = np.where(neutral > 0, neutral, trained / trained.sum(axis=-1, keepdims=True))
    amounts[..., ~known, :] = trained
    return FittedRule(amounts, fit.strength)


def symbol_scores(probabilities: Array, strength: Array | float, counts: Array) -> Floats:
    """What each symbol adds to a score, entry by entry under broadcasting. Counts may be fractional."""
    if np.isinf(strength).all():
        return np.asarray(xlogy(counts, probabilities))
    alpha = probabilities * strength
    with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        terms = gammaln(alpha + counts) - gammaln(alpha) - counts * np.log(strength)
        if (large := alpha > 1e4).any():  # there the two gammaln cancel, and Stirling's series does not
            excess = (alpha + counts - 0.5) * np.log1p(counts / alpha) - counts
            series = xlogy(counts, probabilities) + excess - counts / (12 * alpha * (alpha + counts))
            terms = np.where(large, series, terms)
    return np.where(counts > 0, terms, 0.0)


def scores(fitted: FittedRule, samples: Array) -> Floats:
    """Scores (..., hypotheses) of counts (..., symbols). The largest wins, and -inf rules a hypothesis out.

    The leading axes of `samples` broadcast against those of `fitted`.
    """
    counts = np.asarray(samples, dtype=np.float64)[..., None, :]
    terms = symbol_scores(fitted.probabilities, fitted.strength[..., None, None], counts)
    return np.asarray(terms.sum(axis=-1))


def tie_margin(score: Array) -> Floats:
    """Another score closer to this one than its margin ties with it: the difference is round-off."""
    return np.where(np.isfinite(score), 1e-10 + 1e-13 * np.abs(score), 0.0)


def winners(all_scores: Floats) -> Bools:
    """Which hypotheses share the best score, along the last axis. When every one is ruled out, all do."""
    best = all_scores.max(axis=-1, keepdims=True)
    return np.asarray(all_scores >= best - tie_margin(best))
