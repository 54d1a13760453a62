"""What training samples add to a design: how much risk they get, and what to say when they are too short."""

import math
from collections.abc import Callable
from dataclasses import replace
from operator import attrgetter
from typing import TYPE_CHECKING

import numpy as np

from tellapart._base.arrays import Floats, finite_part
from tellapart._base.errors import OverlapError
from tellapart._base.normal import normal_quantile
from tellapart._base.text import listing, quoted
from tellapart._certify.scores import Scoring, few_levels, middle_of, proved_distances
from tellapart._decide.arena import make_duel
from tellapart._decide.duel import Duel
from tellapart._decide.problem import Piece, Problem
from tellapart._decide.scoring import Match, best_tilt, scoring_of
from tellapart._decide.thresholds import Balancer
from tellapart._sets.base import Binding, Both
from tellapart._solve.pair import Pair

if TYPE_CHECKING:
    from tellapart._regions.region import Region
    from tellapart._training.sample import Sample

_LEVELS = 8
_CAPS = (1.6, 1.1, 0.8, 0.55, 0.35)
_SHARES = (0.003, 0.01, 0.03, 0.1, 0.2, 0.3, 0.45)


def learned_duel(
    problem: Problem, rivals: tuple[int, int], match: Match, pair: Pair, scoring: Scoring
) -> Duel:
    """A duel of a problem that has training samples, from what its pilot estimates gave."""
    learned = any(problem.pieces[at].samples for at in rivals)
    misses = [_choose_miss(problem, problem.pieces[at], problem.degrees[at], pair.distance) for at in rivals]
    if learned:
        scoring = _cautious_scoring(problem, rivals, match, pair, scoring, misses)
    duel = make_duel(problem, rivals, scoring, misses)
    if learned or problem.working_scheme is not problem.scheme:
        _check_separated(problem, duel)
    return duel


def _choose_miss(problem: Problem, piece: Piece, rivals: int, distance: float) -> float:
    """The chance that each of a piece's samples may mislead in one duel, out of that duel's part of the risk.

    It must not depend on held-out data, so a pilot's `distance` counts only if every sample is split.
    """
    assert problem.training is not None
    risk = min(problem.risks[piece.owner] / rivals, 0.4)
    share = 0.25
    if piece.samples and all(sample.split for sample in problem.training.samples):
        # Margins for the test's noise and for the training's add up, each in its own standard errors.
        needed = normal_quantile(risk) ** 2 / (2 * distance)
        ratio = math.sqrt(needed / max(min(sample.held_size for sample in piece.samples), 1e-300))
        share = min(
            _SHARES, key=lambda s: normal_quantile(risk * (1 - s)) + 1.2 * ratio * normal_quantile(risk * s)
        )
    return float(risk * share / max(len(piece.samples), 1))


def _cautious_scoring(
    problem: Problem, rivals: tuple[int, int], match: Match, pair: Pair, given: Scoring, misses: list[float]
) -> Scoring:
    """Scores of a few levels, with their extremes cut to whatever does best in a rehearsal.

    A large score on a channel that training seldom hit costs more in the training's margin than it gains.
    """
    pieces = [problem.pieces[at] for at in rivals]
    samples = [sample for piece in pieces for sample in piece.samples]
    if (
        problem.scheme.least < 0
        or match.weights is not None
        or not all(s.split and s.held_size for s in samples)
    ):
        return given
    weights = pair.detector.weights + pair.detector.offset * problem.scheme.sums_to_one
    finite, middle, scorings = np.isfinite(weights), middle_of(problem.scheme, pair.first, pair.second), []
    for cap in (math.inf, *(cap for cap in _CAPS if cap * 1.2 < np.abs(weights[finite]).max(initial=0.0))):
        capped = weights.copy()
        capped[finite] = few_levels(weights[finite].clip(-cap, cap), middle[finite], _LEVELS)
        tilt, distance = best_tilt(match, pair, capped)
        scoring = scoring_of(match, pair, tilt * capped, distance, match.loss) if distance > 0 else None
        scorings += [scoring] if scoring else []

    def rehearsed(piece: Piece, along: Floats, miss: float) -> "Region":
        return problem.region_with(piece, lambda sample: sample.rehearsal().region(along, miss), lenient=True)

    def foretold(scoring: Scoring) -> float:
        seats = zip(pieces, (-scoring.tilt, scoring.tilt), misses, strict=True)
        regions = [rehearsed(piece, tilt * scoring.scores, miss) for piece, tilt, miss in seats]
        tilts = scoring.tilt * np.array([[0.3], [0.6], [1.0]])
        return float(proved_distances(problem.scheme, regions[0], regions[1], tilts * scoring.scores).max())

    return max(scorings, key=foretold) if len(scorings) > 1 else next(iter(scorings), given)


def _names(problem: Problem, pieces: list[Piece]) -> str:
    return " from ".join(quoted(problem.names[piece.owner]) for piece in pieces)


def samples_alike(problem: Problem, rivals: tuple[int, int], overlap: OverlapError) -> OverlapError:
    pieces = [problem.pieces[at] for at in rivals]
    return OverlapError(
        f"The training samples do not tell {_names(problem, pieces)}: the estimate of one lies in the other. "
        "Either they overlap, or the training is too short and many times as much is needed.",
        overlap.shared,
    )


def _check_separated(problem: Problem, duel: Duel) -> None:
    """Refuse a duel whose sides the training samples do not hold apart, and say what would."""
    pieces = [problem.pieces[at] for at in duel.pieces]
    wander = sum(math.sqrt(side.wander) for side in duel.sides) * normal_quantile(
        min(problem.risks.min(), 0.2)
    )
    if duel.distance > 0 and duel.gap > wander:
        longest = min(*(side.longest for side in duel.sides), 1e12)
        if not any(side.basis == "estimated" for side in duel.sides) or _can_meet(problem, duel, longest):
            return
    scores = finite_part(duel.scoring.scores)
    gaps = [_apparent_gap(problem, pieces, scores, attrgetter(name)) for name in ("estimate", "pilot")]
    assert problem.training is not None
    samples = [sample for piece in pieces for sample in piece.samples] or problem.training.samples
    suspect = any(side.basis == "estimated" for side in duel.sides)
    # The margins fall as the root of the training, and a usable test needs them below half of the gap.
    seen = gaps[0] if gaps[0] > gaps[1] / 10 else gaps[1] / 3
    margins = gaps[0] - duel.gap + wander if math.isfinite(duel.gap) else seen
    factor = max(2.0, float(f"{min((2 * margins / max(seen, 1e-300)) ** 2, 1e12):.2g}"))
    needed = listing(
        dict.fromkeys(problem.scheme.describe_n(float(f"{factor * s.size:.2g}")) for s in samples)
    )
    cause = (
        "The training rows drift, or are correlated, so much that they do not tell"
        if suspect and problem.scheme.least < 0
        else "The training is too short to tell"
    )
    raise OverlapError(
        f"{cause} {_names(problem, pieces)} with this risk. {'About' if seen == gaps[0] else 'At least'} "
        f"{factor:,.0f} times as much training is needed ({needed}; an estimate), if they differ as "
        "the samples suggest."
    )


def _can_meet(problem: Problem, duel: Duel, n: float) -> bool:
    """An estimated risk has a level below which no n takes it."""
    owners = [problem.pieces[at].owner for at in duel.pieces]
    degrees = problem.degrees[list(duel.pieces)]
    budgets = problem.risks[owners] / degrees - [side.miss for side in duel.sides]
    # Rows that wander say little about the future, so they must meet the risk with room to spare.
    room = 0.5 if any(side.wander for side in duel.sides) else 1.0
    balancer = Balancer([replace(duel, pieces=(0, 1))], room * budgets, published=False)
    return balancer.log_ratio(balancer.balance(max(1, int(min(n, 1e4 / duel.distance + 1e4))))) <= 0


def _apparent_gap(
    problem: Problem, pieces: list[Piece], scores: Floats, estimate: Callable[["Sample"], Floats]
) -> float:
    """The gap between the sides' mean scores, were each sample's estimate exact."""
    box, gap = Binding(problem.scheme).box, 0.0
    for piece, sign in zip(pieces, (-1, 1), strict=True):
        region = piece.region
        # An estimate may miss an intersection.
        if not any(isinstance(part, Both) for part in piece.part.walk()):
            region = problem.region_with(piece, lambda sample: box(estimate(sample), estimate(sample)))
        gap -= float(region.support(sign * scores[None])[0])
    return gap
