"""Choosing the scores of one duel."""

import math
from dataclasses import dataclass

import numpy as np

from tellapart._base.arrays import Floats
from tellapart._base.errors import InputError, SolverError
from tellapart._certify.scores import Scoring, deviation_of, integer_scores, middle_of, proved_distances
from tellapart._regions.region import Region
from tellapart._schemes.scheme import Scheme
from tellapart._sets.base import brief
from tellapart._sets.binding import capitalised
from tellapart._solve.certificate import with_certainties
from tellapart._solve.pair import Pair, solve_pair

# The share of the distance that rounding may lose. Training bounds fewer levels better.
FINE, COARSE = 0.002, 0.025


@dataclass(frozen=True, eq=False)
class Match:
    """What the scores of a duel depend on. `weights` are a user's own, if any."""

    scheme: Scheme
    regions: tuple[Region, Region]
    subjects: tuple[str, str]
    published: bool
    loss: float
    weights: Floats | None = None


def choose_scores(match: Match) -> tuple[Pair, Scoring]:
    pair = solve_pair(match.scheme, *match.regions, match.subjects)
    if match.weights is None:
        scoring = scoring_of(match, pair, pair.detector.weights, pair.distance_lower, match.loss)
    else:
        scoring = _users_scoring(match, pair, match.weights)
    if scoring is None:
        both = f"{capitalised(match.subjects[0])} and {match.subjects[1]}"
        raise SolverError(f'{both} could not be told apart by whole-number scores: try method="published".')
    return pair, scoring


def scoring_of(match: Match, pair: Pair, weights: Floats, distance: float, loss: float) -> Scoring | None:
    scheme = match.scheme
    middle = middle_of(scheme, pair.first, pair.second)
    if match.published or scheme.least < 0:
        return Scoring(weights, 1.0, deviation_of(scheme, weights, middle))
    return integer_scores(scheme, match.regions, weights, middle, distance, loss)


def other_scorings(match: Match, pair: Pair) -> list[Scoring]:
    """Scores that prove less by the exponential bound, but may need fewer observations by the sharp ones."""
    weights = pair.detector.weights
    found = [scoring_of(match, pair, weights, pair.distance_lower, loss) for loss in (COARSE, 4 * COARSE)]
    if match.scheme.sums_to_one and np.abs(weights[np.isfinite(weights)]).max(initial=0.0) > 0.1:
        # The detector of the squared loss: the likelihood ratio, with its extremes drawn in.
        squashed = np.where(np.isfinite(weights), np.tanh(weights + pair.detector.offset), weights)
        tilt, distance = best_tilt(match, pair, squashed)
        found.append(scoring_of(match, pair, tilt * squashed, distance, FINE) if distance > 0 else None)
    return [scoring for scoring in found if scoring]


def best_tilt(match: Match, pair: Pair, weights: Floats) -> tuple[float, float]:
    """The multiple of the weights that proves the largest distance, and that distance."""
    scheme = match.scheme
    deviation = deviation_of(scheme, weights, middle_of(scheme, pair.first, pair.second))
    tilt, distance = math.sqrt(2 * min(pair.distance, 100.0)) / deviation, 0.0
    for octaves in (np.arange(-20, 5), *(np.linspace(-1, 1, 9) / 4**zoom for zoom in range(5))):
        tilts = tilt * 2.0**octaves
        distances = proved_distances(scheme, *match.regions, tilts[:, None] * weights)
        tilt, distance = float(tilts[distances.argmax()]), float(distances.max())
    return tilt, distance


def _users_scoring(match: Match, pair: Pair, given: Floats) -> Scoring | None:
    scheme, (first, second) = match.scheme, match.regions
    weights = with_certainties(scheme, first, second, given)
    if (wrong := np.isinf(weights) & ((first.allowed & second.allowed) | (scheme.least < 0))).any():
        name = scheme.names[wrong.argmax()]
        raise InputError(f"The detector's weight for {name!r} is infinite, though both hypotheses allow it.")
    tilt, distance = best_tilt(match, pair, weights)
    finite = np.where(np.isfinite(weights), weights, 0.0)
    if not distance > 0:
        low, high = first.farthest(-finite), second.farthest(finite)
        raise InputError(
            f"The detector does not separate {match.subjects[0]} from {match.subjects[1]}: its mean score at "
            f"{brief(low)}, in the first, is {finite @ low:.4g}, and at {brief(high)}, in the second, it is "
            f"{finite @ high:.4g}. It must be higher all over the first"
            + (", and both sets are unbounded along it." if finite @ low > finite @ high else ".")
        )
    if scheme.least < 0 or (np.array_equal(finite, np.rint(finite)) and np.abs(finite).max() <= 750):
        return Scoring(
            weights, tilt, deviation_of(scheme, weights, middle_of(scheme, pair.first, pair.second))
        )
    return scoring_of(match, pair, tilt * weights, distance, FINE / 10)
