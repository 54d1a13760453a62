"""Turning a detector's weights into the small integers that make the test."""

import math
from dataclasses import dataclass

import numpy as np

from tellapart._base.arrays import Floats, distinct, finite_part, sums_by
from tellapart._regions.region import Region
from tellapart._schemes.scheme import Scheme

# The largest score, in the order tried. Small ones find weights that already lie on a lattice.
_LARGEST = distinct(np.concatenate([np.arange(1, 25), 24 * 1.12 ** np.arange(95)]).round())
_MOST_LEVELS = 1500


@dataclass(frozen=True, eq=False)
class Scoring:
    """Scores that favour the first side. Times `tilt` they are about half a log likelihood ratio.

    `deviation` is roughly their standard deviation over one unit of n, midway between the sides.
    """

    scores: Floats
    tilt: float
    deviation: float


def deviation_of(scheme: Scheme, scores: Floats, middle: Floats) -> float:
    return math.sqrt(scheme.variance(middle, finite_part(scores))) or 1.0


def middle_of(scheme: Scheme, first: Floats, second: Floats) -> Floats:
    """The parameter at which the duel is closest."""
    if scheme.least < 0:
        return (first + second) / 2
    middle = np.sqrt(first * second)
    return middle / (middle.sum() or 1.0) if scheme.sums_to_one else middle


def proved_distances(scheme: Scheme, first: Region, second: Region, weights: Floats) -> Floats:
    """What each row of weights proves, as `Pair.distance_lower` does."""
    return -(scheme.log_moments(first.support, -weights) + scheme.log_moments(second.support, weights)) / 2


def few_levels(weights: Floats, masses: Floats, count: int) -> Floats:
    """Each weight replaced by the mean of its cluster, by Lloyd's method."""
    if len(distinct(weights)) <= count:
        return weights
    masses = masses + 1e-12 * masses.max() + 1e-300
    centres = np.linspace(weights.min(), weights.max(), count)
    for _ in range(20):
        labels = np.searchsorted((centres[1:] + centres[:-1]) / 2, weights)
        totals = sums_by(labels, masses, count)
        centres = np.where(
            totals > 0, sums_by(labels, masses * weights, count) / np.maximum(totals, 1e-300), centres
        )
    return centres[labels]


def integer_scores(
    scheme: Scheme,
    regions: tuple[Region, Region],
    weights: Floats,
    middle: Floats,
    distance: float,
    loss: float,
) -> Scoring | None:
    """The smallest scores that lose at most this share of `distance`, or else those that lose least."""
    finite = np.isfinite(weights) & (regions[0].allowed | regions[1].allowed)
    plain = np.where(finite, weights, 0.0)
    if scheme.sums_to_one:  # a shift changes nothing, so the commonest symbol is spared any rounding
        plain = (plain - plain[np.where(finite, middle, -1.0).argmax()]) * finite
    certain = np.where(np.isinf(weights), weights, 0.0)
    if not plain.any():
        return Scoring(certain, 1.0, 1.0)
    shape = plain / np.abs(plain).max()
    # Two neighbouring thresholds differ by about this share of n, when the largest score is 1.
    grain = 0.5 * math.sqrt(min(distance, 1.0)) / deviation_of(scheme, shape, middle)
    exact = regions[0].closed_form and regions[1].closed_form
    batch = int(np.clip(8000 // scheme.size, 1, 32)) if exact or scheme.size <= 12 else 1
    best: tuple[float, Scoring] | None = None
    # Finer scores than this cannot show in the few counts that the test will see.
    root = math.sqrt(middle.sum() / distance)
    finest = 200 + min(20 * root, 3000) + 50 * np.abs(plain).max() * root
    sizes = _promising(
        shape, middle, grain, loss, finest if scheme.size <= _MOST_LEVELS else min(finest, _MOST_LEVELS / 2)
    )
    for at in range(0, len(sizes), batch):
        rounded = np.rint(sizes[at : at + batch, None] * shape) + 0.0
        centred = rounded - (rounded @ middle)[:, None] if scheme.sums_to_one else rounded
        variances = centred**2 @ middle
        fitted = (centred * plain) @ middle / np.where(variances > 0, variances, 1.0)
        tilts = np.where(fitted > 0, fitted, np.abs(plain).max() / sizes[at : at + batch])
        # Where a rate is unbounded, a tilt that rounding has made a little too large proves nothing.
        tilts *= 1.0 if scheme.sums_to_one else 0.99
        proved = proved_distances(scheme, *regions, tilts[:, None] * rounded + certain)
        for scores, tilt, value, variance in zip(rounded, tilts, proved, variances, strict=True):
            if value > (0.0 if best is None else best[0]):
                best = value, Scoring(scores + certain, float(tilt), math.sqrt(variance) or 1.0)
                if value >= distance * (1 - loss):
                    return best[1]
    return None if best is None else best[1]


def _promising(shape: Floats, middle: Floats, grain: float, loss: float, finest: float) -> Floats:
    """The largest scores worth certifying: rounding adds little variance, and thresholds are fine enough."""
    sizes = _LARGEST[finest >= _LARGEST]
    sample = slice(None, None, max(1, len(shape) // 200))
    errors = np.rint(sizes[:, None] * shape[sample]) / sizes[:, None] - shape[sample]
    added = errors**2 @ middle[sample] / (shape[sample] ** 2 @ middle[sample] + 1e-300)
    on_lattice = np.abs(errors).max(axis=1) < 1e-5
    good = on_lattice | ((added <= loss) & (grain / sizes <= 2 * loss))
    good[-1] = True
    chosen = sizes[good]
    return np.asarray(chosen if len(shape) <= 12 else np.r_[chosen[:2], chosen[2:-1:3], chosen[2:][-1:]])
