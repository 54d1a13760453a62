"""The first proposal for importance sampling, built around the minima of the error exponent."""

from dataclasses import replace

import numpy as np

from tellapart._analysis.duels import RIVAL, SAMPLE, Duels, evaluate, make_duels, probabilities, strength_of
from tellapart._analysis.experiment import Experiment
from tellapart._analysis.newton import descend
from tellapart._analysis.proposal import Proposal
from tellapart._analysis.search import Minima, search
from tellapart._analysis.tilt import MOST_BINS, fit_tilt
from tellapart._base.arrays import Floats, Ints

_ON_THE_WAY = np.array([0.4, 0.6, 0.75, 0.88, 1.0])
_PAST = np.array([0.1, 0.3, 1.0])
_SHAKEN = 64
_SHAKEN_CELLS = 4000  # in many dimensions, a few shaken minima cover nothing
_MOST_TILTS = 8
_TILT_SYMBOLS = 5  # with fewer, products of multinomials do as well
_TILT_CELLS = 4e6


def first_proposal(experiment: Experiment, truth: int, rng: np.random.Generator) -> tuple[Proposal, bool]:
    """The mixture, and whether there is any way to err in the limit."""
    table, ratios = experiment.table, experiment.lengths / experiment.n
    rivals = np.delete(np.arange(len(table)), truth)
    strength = strength_of(ratios, experiment.rule)
    duels = make_duels(table, ratios, strength, np.full(len(rivals), truth), rivals)
    found, _ = search(duels, slack=10 / experiment.n, precision=1e-7)
    bests, kept = _choose(found)
    typical, minima = probabilities(duels.centre[found.duel]), probabilities(found.logs)
    # The exponent ranks the minima only roughly at a finite n, so their shares fall slowly with it.
    merit = 1 / (1 + experiment.n * (found.cost[kept] - found.cost.min(initial=np.inf)) / 3) ** 2
    merit /= max(merit.sum(), 1.0)

    ladders = _ladders(typical[kept], minima[kept])
    rungs = ladders.shape[1]
    shaken = kept.repeat(np.round(merit * min(_SHAKEN, _SHAKEN_CELLS // table.shape[1])).astype(int))
    valley = probabilities(_valley(duels[found.duel[shaken]], found.logs[shaken], experiment.n, rng))
    symbols = np.count_nonzero(table[truth])
    tilted = bests[: _MOST_TILTS * (symbols >= _TILT_SYMBOLS)]
    bins = min(MOST_BINS, int(np.sqrt(_TILT_CELLS / max(tilted.size * table.shape[1], 1))))
    tilts = [fit_tilt(experiment, truth, rivals[found.duel[at]], minima[at], bins, rng) for at in tilted]
    rules_out = experiment.rule == "plugin" or (experiment.smoothing != "auto" and experiment.smoothing < 0.1)
    can_miss = rules_out and not experiment.known[truth] and symbols > 1

    plain = table[[truth, truth, rivals[0]]]
    groups = [  # the sources, duels and shares of each kind of component; PLAIN and MISSED come first
        ([plain, plain], [0, 0], [0.1, 0.3 * can_miss]),
        (ladders.reshape(-1, *plain.shape), found.duel[kept].repeat(rungs), merit.repeat(rungs) / rungs),
        (0.95 * valley + 0.05 * typical[shaken], found.duel[shaken], np.full(len(shaken), 1 / _SHAKEN)),
        (typical[tilted], found.duel[tilted], np.full(len(tilts), 3 / max(len(tilts), 1))),
    ]
    sources, duel, share = (np.concatenate(parts) for parts in zip(*groups, strict=True))
    sources /= sources.sum(axis=-1, keepdims=True)
    share /= share.sum()
    places = dict(enumerate(tilts, len(share) - len(tilts)))
    proposal = Proposal(experiment, truth, sources, rivals[duel], share, np.arange(len(share)), share, places)
    return proposal, bool(kept.size)


def _choose(found: Minima) -> tuple[Ints, Ints]:
    """The best minimum of each duel, best first; and those with the best few others."""
    order = np.argsort(found.cost, kind="stable")
    bests = order[np.sort(np.unique(found.duel[order], return_index=True)[1])]
    return bests, np.union1d(bests, order[: min(16, _SHAKEN_CELLS // found.logs.shape[-1])])


def _ladders(typical: Floats, minima: Floats) -> Floats:
    """For each minimum, points on the way to it and past it."""
    typical, minima = typical[:, None], minima[:, None]
    weights = _ON_THE_WAY[:, None, None]
    # Smoothing can keep the minimum itself from erring. A sample that is like the rival always does.
    like_rival = (typical[:, :, RIVAL] + 1e-12) * (typical[:, :, SAMPLE] > 0)
    like_rival /= like_rival.sum(axis=-1, keepdims=True)
    past = minima.repeat(len(_PAST), axis=1)
    past[:, :, SAMPLE] = (1 - _PAST[:, None]) * past[:, :, SAMPLE] + _PAST[:, None] * like_rival
    return np.concatenate([(1 - weights) * typical + weights * minima, past], axis=1)


def _valley(duels: Duels, logs: Floats, n: int, rng: np.random.Generator) -> Floats:
    """The minima after the distributions are shaken by sampling noise.

    They slide furthest where the cost along the boundary is flattest. Errors spread widely there, and a
    proposal that misses them has rare, huge weights.
    """
    if not len(logs):
        return logs
    size = rng.uniform(0.2, 1.0, (len(logs), 1, 1)) * min(1.0, np.sqrt(2 / logs.shape[-1]))
    noise = size * rng.standard_normal(logs.shape) / np.sqrt(n * duels.weight * np.exp(logs) + 1)
    shaken = replace(duels, centre=duels.centre + noise * duels.free)
    with np.errstate(all="ignore"):
        return descend(shaken, evaluate(shaken, logs.copy()), precision=1e-4, steps=12)
