"""Choosing the scores of one duel."""

import math
from dataclasses import dataclass

import numpy as np

from tellapart._base.arrays import Floats
from tellapart._base.errors import InputError, OverlapError, SolverError
from tellapart._certify.scores import Scoring, deviation_of, integer_scores, middle_of, proved_distances
from tellapart._regions.box import BoxRegion
from tellapart._regions.intersection import intersect
from tellapart._regions.region import Region
from tellapart._schemes.scheme import Scheme
from tellapart._sets.base import brief_parameter
from tellapart._sets.binding import capitalised
from tellapart._solve.certificate import with_certainties
from tellapart._solve.pair import Pair, solve_pair

# The share of the distance that rounding may lose. Training bounds fewer levels better.
FINE, COARSE = 0.002, 0.025
# A user's whole-number scores are rounded anew if they spread further than this.
_LARGEST_KEPT = 750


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
        # Finer scores cost little where samples are short and the envelope, the cheapest bound, is tight.
        cheap = pair.distance > 0.01 and all(region.responds for region in match.regions)
        loss = FINE / 2 if cheap and match.loss == FINE else match.loss
        scoring = scoring_of(match, pair, pair.detector.weights, pair.distance_lower, loss)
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
    if match.scheme.sums_to_one:
        # The squared loss draws in the likelihood ratio's extremes, if it has any. The hinge clips them.
        spread = np.abs(weights[np.isfinite(weights)]).max(initial=0.0) > 0.1
        found += [_minimax_scoring(match, pair, loss) for loss in ["squared"] * int(spread) + ["hinge"]]
    return [scoring for scoring in found if scoring]


def _minimax_scoring(match: Match, pair: Pair, loss: str) -> Scoring | None:
    """The scores of another loss, if they keep enough of the distance to stand a chance."""
    from tellapart._solve.minimax import surrogate_detector
    from tellapart._solve.rivals import Rivals
    from tellapart._solve.surrogates import SURROGATES

    try:
        detector = surrogate_detector(Rivals(match.scheme, match.regions), SURROGATES[loss])
    except (SolverError, OverlapError):
        return None
    weights = with_certainties(match.scheme, *match.regions, detector.weights)
    tilt, distance = best_tilt(match, pair, weights)
    if distance < 0.7 * pair.distance:
        return None
    return scoring_of(match, pair, tilt * weights, distance, FINE)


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
    middle, finite = middle_of(scheme, pair.first, pair.second), np.isfinite(weights)
    # A positive factor or, for probabilities, a shift leaves the test as it is, but can spoil the arithmetic.
    shift = weights[np.where(finite, middle, -1.0).argmax()] if scheme.sums_to_one and finite.any() else 0.0
    size = float(np.abs(weights / 2 - shift / 2)[finite].max(initial=0.0)) or 1.0
    shape = (weights / 2 - shift / 2) / size
    tilt, distance = best_tilt(match, pair, shape)
    if not distance > 0:
        raise InputError(_why_not_separated(match, np.where(finite, weights, 0.0)))
    own_tilt = tilt / size / 2
    if scheme.least < 0 and 1e-50 < size < 1e50:
        return Scoring(weights, own_tilt, deviation_of(scheme, weights, middle))
    if scheme.least == 0 and np.array_equal(weights, np.rint(weights)) and size <= _LARGEST_KEPT / 2:
        # A table of whole numbers stays as it is written, unless it lies far to one side of 0.
        kept = weights if own_tilt * abs(shift) <= 2 and abs(shift) <= _LARGEST_KEPT else weights - shift
        return Scoring(kept, own_tilt, deviation_of(scheme, kept, middle))
    return scoring_of(match, pair, tilt * shape, distance, FINE / 10)


def _why_not_separated(match: Match, weights: Floats) -> str:
    (first, second), (one, other) = match.regions, match.subjects
    shape = weights / (np.abs(weights).max() or 1.0)
    low, high = _extreme(first, -shape, 1.0), _extreme(second, shape, 1.0)
    # In an unbounded set, the members that spoil the detector may lie far out.
    for reach in 10.0 ** np.arange(1, 13):
        if shape @ low <= shape @ high:
            break
        low, high = _extreme(first, -shape, reach), _extreme(second, shape, reach)
    means = (
        f"its mean score is {weights @ low:.4g} at {brief_parameter(match.scheme, low)}, in the first, "
        f"and {weights @ high:.4g} at {brief_parameter(match.scheme, high)}, in the second"
    )
    if shape @ (low - high) > 1e-7 * np.abs(shape) @ (np.abs(low) + np.abs(high)):
        return f"The detector could not be proved to separate {one} from {other}, though {means}."
    return (
        f"The detector does not separate {one} from {other}: {means}, but must be higher all over the first."
    )


def _extreme(region: Region, direction: Floats, reach: float) -> Floats:
    """A member far along a direction: if there is no farthest, within `reach` times a member's own size."""
    if np.isinf(region.support(direction[None])[0]):
        span = reach * (np.abs(region.member).max() or 1.0)
        region = intersect(region, BoxRegion(region.member - span, region.member + span))
    member = region.farthest(direction)
    return np.where(np.abs(member) > 1e-9 * np.abs(member).max(), member, 0.0)  # a solver's zero is not exact
