"""Where to look for the minimum of a duel that is not convex: corners in closed form, and starting points."""

import math
from collections.abc import Iterator

import numpy as np

from tellapart._analysis.duels import LOG_ZERO, RIVAL, SAMPLE, TRUTH, Duels
from tellapart._base.arrays import Bools, Floats, Ints

_MOST_SYMBOLS = 12  # that get starts of their own
_MOST_DROPPED = 48  # that the sample is tried without
_DEEPEST = 30.0  # training that holds less than exp(−this) of a symbol's share costs as much as missing it


def corners(duels: Duels) -> Iterator[tuple[Bools, Floats]]:
    """Ways to err that no descent reaches, as the duels that they apply to and the logarithms."""
    possible = duels.centre > LOG_ZERO + 1
    trained = duels.trained
    # Both hypotheses come out with the same estimate, and tie on every sample.
    share = duels.weight[:, TRUTH] / (duels.weight[:, TRUTH] + duels.weight[:, RIVAL])
    share = np.where(trained[:, 1:2], share * trained[:, 2:], 1.0)
    shared = possible[:, TRUTH] & possible[:, RIVAL]
    middle = np.where(shared, share * duels.centre[:, TRUTH] + (1 - share) * duels.centre[:, RIVAL], -np.inf)
    alike = duels.home.copy()
    alike[:, 1:] = middle[:, None]
    reachable = (trained[:, 1:] | (possible[:, 1:] == shared[:, None]).all(axis=-1)).all(axis=1)
    alike[:, SAMPLE] = np.where(shared | (duels.strength < math.inf), alike[:, SAMPLE], -np.inf)
    yield shared.any(axis=1) & reachable & trained[:, 1:].any(axis=1), duels.normalised(alike)

    if duels.strength == math.inf and not trained[:, 1:].all():
        # The sample keeps to symbols that do not favour the truth. That may be the only way to err.
        level = duels.free[:, SAMPLE] & (duels.centre[:, RIVAL] >= duels.centre[:, TRUTH] - 1e-12)
        kept = duels.home.copy()
        kept[:, SAMPLE][~level] = -np.inf
        yield np.asarray(level.any(axis=1) & ~trained[:, 1:].any(axis=1)), duels.normalised(kept)

    several = trained[:, TRUTH] & (possible[:, TRUTH].sum(axis=1) > 1)
    if duels.strength == math.inf:
        # Training misses the truth's rarest symbol, and a typical sample rules the truth out. That is an
        # error even if the rival is ruled out too, because "none fits" is a tie.
        missed = duels.centre.copy()
        rarest = np.where(possible[:, TRUTH], duels.centre[:, TRUTH], np.inf).argmin(axis=1)
        missed[np.arange(len(duels)), TRUTH, rarest] = LOG_ZERO
        missed[:, TRUTH] = duels.normalised(missed)[:, TRUTH]
        yield several, missed
    elif (apart := several & trained[:, RIVAL] & ~shared.any(axis=1)).any():
        # A rival that shares no symbol with the truth only ties, when sample and training share none either.
        split = duels.home.copy()
        for row in np.flatnonzero(apart):
            part = _best_part(duels[row : row + 1])
            split[row, SAMPLE, ~part] = split[row, TRUTH, part] = LOG_ZERO
        yield apart, duels.normalised(split)


def _best_part(duel: Duels) -> Bools:
    """The symbols A with the least −ln p(A) − β·ln(1 − p(A)), which is a subset-sum problem."""
    symbols = np.flatnonzero(duel.free[0, SAMPLE])
    symbols = symbols[np.argsort(-duel.centre[0, SAMPLE, symbols])]
    p, ratio = np.exp(duel.centre[0, SAMPLE, symbols]), duel.weight[0, TRUTH, 0]
    # Every choice among the likeliest symbols is tried, and then filled up greedily from the rest.
    first = min(len(p), 12)
    chosen = np.zeros((2**first, len(p)), bool)
    chosen[:, :first] = np.arange(2**first)[:, None] >> np.arange(first) & 1
    total = chosen[:, :first] @ p[:first]
    for at in range(first, len(p)):
        chosen[:, at] = total + p[at] / 2 <= 1 / (1 + ratio)
        total += chosen[:, at] * p[at]
    cost = -np.log(total) - ratio * np.log(np.maximum(p.sum() - total, 0.0))
    part = np.zeros(duel.free.shape[-1], bool)
    part[symbols] = chosen[np.where(chosen.all(axis=1), np.inf, cost).argmin()]
    return part


def _front(first: Floats, second: Floats, most: int) -> Ints:
    """All positions if they are few. Else an even choice of those that none beats by being lower in both."""
    if len(first) <= most:
        return np.arange(len(first))
    order = np.lexsort((second, first))
    front = order[np.append(True, second[order][1:] < np.minimum.accumulate(second[order])[:-1])]
    spread = front[np.linspace(0, len(front) - 1, most // 2).round().astype(int)]
    return np.unique([*spread, *order[: most // 4], *np.argsort(second)[: most // 4]])


def _singles(duel: Duels, symbols: Ints) -> Floats:
    """One row for each of `symbols`, with a 1 in its place."""
    return np.asarray(symbols[:, None] == np.arange(duel.free.shape[-1]), dtype=np.float64)


def edge_starts(duel: Duels, ceiling: float) -> tuple[Floats, Bools]:
    """Starts for one duel, each near an edge, and whether its training type stays put on the way to erring.

    Edges that must cost more than `ceiling` are left out.
    """
    log_q, log_p, log_r = duel.home[0, SAMPLE], duel.centre[0, TRUTH], duel.centre[0, RIVAL]
    ratio, plugin, trained = duel.weight[0, TRUTH, 0], duel.strength == math.inf, duel.trained[0, TRUTH]
    # The cost turns concave in t(y) only after t(y) has lost about a quarter of β·p(y); a tenth is safe.
    affordable = 0.1 * ratio * np.exp(log_p) <= ceiling if plugin and trained else True
    symbols = np.flatnonzero(duel.free[0, SAMPLE] & affordable)
    symbols = symbols[_front(log_p[symbols], (log_p - log_r)[symbols], _MOST_SYMBOLS)]
    single = _singles(duel, symbols)
    none = np.zeros_like(single)
    if plugin and trained:
        # With everything else typical, training must hold this little of the symbol.
        depth = 1 + np.exp(log_q) @ (log_p - log_r) / np.exp(log_q[symbols])
        deep = np.stack([none, -single * depth[:, None], none], axis=1)[(depth > 4) & (depth < _DEEPEST)]
        moves = np.concatenate([np.stack([none, -2.5 * single, none], axis=1), deep])
        return duel.normalised(duel.home + moves), np.arange(len(moves)) < len(symbols)
    # Otherwise the sample and the truth's training part ways: over one symbol, or over two groups of them.
    towards = single * (1 - log_p[symbols, None].clip(-30))
    ways = np.concatenate([towards, -2 * single])
    moves = np.stack([ways, -ways, ways * plugin], axis=1)
    if trained:
        away = np.concatenate([-2 * single, towards, [4 * (0.5 - _best_part(duel))]])
        sides = np.array([[-min(ratio, 1.0)], [min(1 / ratio, 1.0)], [0.0]])
        moves = np.concatenate([moves[: len(symbols)], away[:, None] * sides])
    return duel.normalised(duel.home + moves), np.zeros(len(moves), bool)


def neighbours(duel: Duels, logs: Floats, cost: float) -> Floats:
    """Starts beside a minimum under `dirichlet`, in which a symbol is lost, regained, or swapped for another.

    When training is short, each set of symbols that the sample or the truth's training can afford to miss has
    a minimum of its own.
    """
    log_p, log_r = duel.centre[0, 1:]
    short = math.log(min(duel.strength, 1.0))
    starts = []
    for part, gone in (SAMPLE, [short - 6, 0.5, 0.0]), (TRUTH, [0.5, -6.0, 0.0]):
        symbols = np.flatnonzero(duel.free[0, part] & (duel.weight[0, part] * np.exp(log_p) < 1.2 * cost))
        symbols = symbols[_front(-log_p[symbols], (log_r - log_p)[symbols], _MOST_DROPPED // (1 + 3 * part))]
        lost = logs[part] < log_p + gone[part] + 3
        toggled = np.where(_singles(duel, symbols)[:, None], duel.home + np.outer(gone, ~lost), logs)
        starts.append(toggled)
        if lost.any():
            starts.append(np.where(lost, duel.home, toggled)[~lost[symbols]])
    return duel.normalised(np.concatenate(starts))
