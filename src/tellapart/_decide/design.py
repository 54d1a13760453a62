"""From hypotheses to a test."""

from collections.abc import Hashable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from tellapart._base.arrays import Floats
from tellapart._base.errors import InputError, OverlapError, SolverError
from tellapart._base.normal import normal_need
from tellapart._base.parallel import run_all
from tellapart._base.vectors import as_vector
from tellapart._certify.scores import Scoring
from tellapart._certify.sides import LatticeSide
from tellapart._decide.arena import Arena, make_duel
from tellapart._decide.problem import Problem
from tellapart._decide.sample_size import smallest_plan
from tellapart._decide.scoring import COARSE, FINE, Match, choose_scores, other_scorings, scoring_of
from tellapart._decide.test import Test
from tellapart._decide.thresholds import Plan
from tellapart._schemes.detector import Detector
from tellapart._schemes.scheme import Scheme
from tellapart._sets.base import Set
from tellapart._solve.pair import Pair

if TYPE_CHECKING:
    from concurrent.futures import Executor

_TASKS = 64


def design(
    scheme: Scheme,
    hypotheses: Mapping[Any, Set],
    *,
    risk: float | Mapping[Any, float] = 0.05,
    method: str = "sharp",
    detectors: Mapping[tuple[Any, Any], Detector] | None = None,
    close: Iterable[tuple[Hashable, Hashable]] = (),
    rng: Any = 0,
    executor: "Executor | None" = None,
) -> Test:
    """A test of which hypothesis produced the data, and the sample size at which its risks are proved.

    `risk` is the largest allowed chance of a wrong verdict when a hypothesis is true: one number, or one per
    name. `method="published"` gives the test and the exponential bound of Goldenshluger, Juditsky and
    Nemirovski. `detectors` maps pairs of names to scoring rules to certify in place of tellapart's own.
    `close` lists pairs that need not be told apart. `rng` only splits training samples. `executor` shares out
    the pairs of hypotheses.
    """
    problem = Problem(scheme, hypotheses, risk, method, close)
    problem.train(rng)
    matches = _matches(problem, _users_weights(problem, detectors))
    size = -(-len(matches) // _TASKS)
    chunks = run_all(_choose_all, [matches[at : at + size] for at in range(0, len(matches), size)], executor)
    duels, pairs = [], []
    every = (each for chunk in chunks for each in chunk)
    for rivals, match, chosen in zip(problem.rivals, matches, every, strict=True):
        if isinstance(chosen, OverlapError):
            raise _explained(problem, rivals, chosen)
        pair, scoring = chosen
        if problem.training:
            from tellapart._decide.learning import learned_duel

            duels.append(learned_duel(problem, rivals, match, pair, scoring))
        else:
            duels.append(make_duel(problem, rivals, scoring, (0.0, 0.0)))
        pairs.append((pair.first, pair.second))
        if not duels[-1].distance > 0:
            raise SolverError("The hypotheses are apart, but no bound could be proved for their scores.")
    arena = Arena(problem, duels)
    plan = smallest_plan(arena.balancer, whole_n=problem.scheme.whole_n)
    if len(duels) == 1 and not problem.training and matches[0].weights is None:
        arena, plan = _best_of_other_scores(arena, plan, matches[0], pair)
    return Test(arena, plan, pairs)


def _explained(problem: Problem, rivals: tuple[int, int], overlap: OverlapError) -> OverlapError:
    if not any(problem.pieces[at].samples for at in rivals):
        return overlap
    from tellapart._decide.learning import samples_alike

    return samples_alike(problem, rivals, overlap)


def _choose_all(matches: list[Match]) -> list[tuple[Pair, Scoring] | OverlapError]:
    """An overlap is returned, not raised, so that the first one is reported whichever worker meets it."""
    found: list[tuple[Pair, Scoring] | OverlapError] = []
    for match in matches:
        try:
            found.append(choose_scores(match))
        except OverlapError as overlap:
            return found + [overlap] * (len(matches) - len(found))
    return found


def _users_weights(problem: Problem, detectors: Any) -> dict[tuple[int, int], Floats]:
    if detectors is not None and not isinstance(detectors, Mapping):
        raise InputError("detectors must map pairs of hypothesis names to Detector objects.")
    found: dict[tuple[int, int], Floats] = {}
    for names, detector in (detectors or {}).items():
        first, second = problem.pair_of(names, "detectors")
        if (first, second) in found or problem.close[first, second]:
            raise InputError(f"The pair {names!r} has two detectors, or need not be told apart.")
        given = detector.weights if isinstance(detector, Detector) else detector
        if isinstance(detector, Detector) and detector.names and not problem.scheme.names.numbered:
            given = dict(zip(detector.names, given, strict=True))
        weights = as_vector(given, problem.scheme.names, "The detector's weights", infinite=True).copy()
        found[first, second], found[second, first] = weights, 0.0 - weights
    return found


def _matches(problem: Problem, users_weights: dict[tuple[int, int], Floats]) -> list[Match]:
    matches = []
    for rivals in problem.rivals:
        first, second = (problem.pieces[at] for at in rivals)
        matches.append(
            Match(
                problem.working_scheme,
                (first.region, second.region),
                (problem.subject(first.owner), problem.subject(second.owner)),
                problem.published,
                COARSE if first.samples or second.samples else FINE,
                users_weights.get((first.owner, second.owner)),
            )
        )
    return matches


def _best_of_other_scores(arena: Arena, plan: Plan, match: Match, pair: Pair) -> tuple[Arena, Plan]:
    """Where n falls short of the limit, other scores may do better: finer ones if the envelope is tight."""
    problem, duel = arena.problem, arena.duels[0]
    sides = [side for side in duel.sides if isinstance(side, LatticeSide)]
    if not sides or not all(side.region.closed_form for side in sides) or plan.n == 1:
        return arena, plan
    normal_limit = normal_need(problem.risks) / pair.distance
    if not all(side.is_tight for side in sides):
        scorings = other_scorings(match, pair) if plan.n > 1.03 * normal_limit else []
    elif 2 < problem.scheme.size <= 12 and problem.scheme.whole_n and plan.n > normal_limit + 1:
        finer = scoring_of(match, pair, pair.detector.weights, pair.distance_lower, FINE / 10)
        scorings = [finer] if finer else []
    else:
        scorings = []
    tried = [duel.scoring.scores]
    for scoring in scorings:
        if any(np.array_equal(scoring.scores, scores) for scores in tried):
            continue
        tried.append(scoring.scores)
        other = Arena(problem, [make_duel(problem, duel.pieces, scoring, duel.misses)])
        if other.duels[0].distance > 0 and other.balancer.log_ratio(other.balancer.balance(plan.n)) < 0.05:
            found = smallest_plan(other.balancer, whole_n=problem.scheme.whole_n)
            if found.n < plan.n:
                arena, plan = other, found
    return arena, plan
