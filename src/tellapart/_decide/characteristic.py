"""The chance of each verdict at one parameter."""

import math

import numpy as np

from tellapart._base.arrays import Floats, sums_by
from tellapart._base.normal import log_normal_tail
from tellapart._certify.lattice import LatticeLaw
from tellapart._decide.arena import Arena
from tellapart._decide.results import Probabilities
from tellapart._decide.thresholds import Plan
from tellapart._schemes.counting import Counting

_SIMULATED = 200_000
_MOST_SIMULATED_NUMBERS = 50_000_000


def verdict_probabilities(
    arena: Arena, plan: Plan, parameter: Floats, draws: int = _SIMULATED
) -> Probabilities:
    """Exact for two pieces and for small samples, and otherwise simulated from a fixed seed."""
    problem, scheme = arena.problem, arena.problem.working_scheme
    exact = scheme is problem.scheme and arena.basis == "proved"
    if len(arena.owners) == 2 and (scheme.least < 0 or arena.duels[0].step):
        shares = _two_pieces(arena, plan, parameter)
    elif (
        scheme.sums_to_one
        and scheme.size < 30
        and math.comb(int(plan.n) + scheme.size - 1, scheme.size - 1) <= draws
    ):
        shares = _tally(arena, plan, *_every_sample(int(plan.n), parameter))
    else:
        rng, exact = np.random.default_rng(0), False
        width = scheme.size + len(arena.duels)
        block = max(1, min(2_000_000 // width, draws // 10))
        blocks = max(min(2000, draws), min(draws, _MOST_SIMULATED_NUMBERS // width)) // block
        weights = np.full(block, 1 / (block * blocks))
        drawn = (scheme.draw(rng, parameter, plan.n, block) for _ in range(blocks))
        shares = np.sum([_tally(arena, plan, rows, weights) for rows in drawn], axis=0)
    found = Probabilities(zip(problem.names, np.bincount(arena.owners, shares).tolist(), strict=True))
    found.basis = "exact" if exact else "estimated"
    return found


def _tally(arena: Arena, plan: Plan, statistics: Floats, weights: Floats) -> Floats:
    winners = arena.winners(statistics, np.full(len(statistics), plan.n), plan.thresholds)
    return sums_by(winners + 1, weights, len(arena.owners) + 1)[1:]


def _every_sample(n: int, parameter: Floats) -> tuple[Floats, Floats]:
    from tellapart._schemes.multinomial import all_types, type_probabilities

    types = all_types(n, parameter > 0)
    return types.T.astype(np.float64), type_probabilities(types, n, parameter)


def _two_pieces(arena: Arena, plan: Plan, parameter: Floats) -> Floats:
    scheme, scores, n = arena.problem.working_scheme, arena.scores[:, 0], plan.n
    if scheme.least < 0:
        z = (plan.thresholds[0] - n * (scores @ parameter)) / math.sqrt(
            n * scheme.variance(parameter, scores)
        )
        return np.exp(log_normal_tail(np.array([z, -z])))
    assert isinstance(scheme, Counting)
    # Without a count that rules a piece out, the score decides. With one, the other piece wins if it can.
    either = arena.forbidden.any(axis=1)
    unseen = [
        math.exp(n * float(scheme.link(-parameter[which].sum()))) for which in (*arena.forbidden.T, either)
    ]
    tails = []
    for sign, own in zip((1, -1), arena.duels[0].own_thresholds(plan.thresholds)[::-1], strict=True):
        levels, labels = np.unique(sign * scores[~either].astype(np.int64), return_inverse=True)
        loss = None if scheme.sums_to_one else float(parameter[either].sum())
        law = LatticeLaw(levels, sums_by(labels, parameter[~either], len(levels)), loss)
        tails.append(math.exp(law.log_tails(n, own)[1, 0]))
    small = int(tails[1] < tails[0])
    tails[1 - small] = max(unseen[2] - tails[small], 0.0)
    return np.array([tail + (alone - unseen[2]) for tail, alone in zip(tails, unseen, strict=False)])
