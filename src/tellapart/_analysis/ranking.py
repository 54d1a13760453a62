"""The inner loop of the exact error: for each type of sample, rank every training type's score."""

import numpy as np

from tellapart._base.arrays import Array, Floats, Ints
from tellapart._base.compiled import kernel


@kernel
def sum_errors(
    terms: Floats,
    samples: Array,
    sample_chances: Floats,
    types: Array,
    chances: Floats,
    first: Ints,
    kept: Ints,
    margin: tuple[float, float],
    nodes: Floats,
) -> Floats:
    """What some types of sample add to each hypothesis's error, at each of the `nodes`.

    A symbol adds terms[samples[y, s], types[t, s]] to a score. For the sample y, hypothesis h has
    kept[y, h] training types, from first[h] on. A rival that ties wins with the chance in `nodes`.
    """
    count = len(first)
    size = len(chances) + count
    raw, ranked, weights, tails = np.empty(size), np.empty(size), np.empty(size), np.empty(size)
    buckets, ends = np.empty(size, np.int64), np.empty(size + 2, np.int64)
    lost = np.empty((len(nodes), size))
    errors = np.zeros((count, len(nodes)))
    for y in range(len(samples)):
        for h in range(count):
            start, stop = first[h] + h, first[h] + h + kept[y, h]  # one spare place each, for the empty tail
            for t in range(kept[y, h]):
                score = 0.0
                for s in range(samples.shape[1]):
                    score += terms[samples[y, s], types[first[h] + t, s]]
                raw[t] = score
            _sort(
                raw[: kept[y, h]], chances[first[h] :], ranked[start:stop], weights[start:stop], buckets, ends
            )
            tails[stop] = 0.0
            for at in range(stop - 1, start - 1, -1):
                tails[at] = tails[at + 1] + weights[at]
        for truth in range(count):
            if sample_chances[y, truth] == 0:
                continue
            mine, held = first[truth] + truth, kept[y, truth]
            lost[:, :held] = 0.0
            for rival in range(count):
                if rival != truth:
                    start, stop = first[rival] + rival, first[rival] + rival + kept[y, rival]
                    _duel(ranked[mine : mine + held], ranked[start:stop], tails[start:], margin, nodes, lost)
            for node in range(len(nodes)):
                total = 0.0
                for t in range(held):
                    total += weights[mine + t] * lost[node, t]
                errors[truth, node] += sample_chances[y, truth] * total
    return errors


@kernel
def _duel(
    mine: Floats, theirs: Floats, tails: Floats, margin: tuple[float, float], nodes: Floats, lost: Floats
) -> None:
    """Add to `lost` the chance that this rival is the first to beat each of the truth's scores."""
    level = 0
    above = 0
    for t in range(len(mine)):
        slack = margin[0] + margin[1] * abs(mine[t]) if mine[t] > -np.inf else 0.0
        while level < len(theirs) and theirs[level] < mine[t] - slack:
            level += 1
        if level == len(theirs):
            break
        above = max(above, level)
        while above < len(theirs) and theirs[above] <= mine[t] + slack:
            above += 1
        for node in range(len(nodes)):
            beaten = tails[above] + nodes[node] * (tails[level] - tails[above])
            lost[node, t] += (1 - lost[node, t]) * beaten


@kernel
def _sort(
    scores: Floats, chances: Floats, ranked: Floats, weights: Floats, buckets: Ints, ends: Ints
) -> None:
    """Bucket sort of scores with their chances: the scores spread evenly enough to make it linear."""
    count = len(scores)
    low, high = np.inf, -np.inf
    for score in scores:
        high = max(high, score)
        low = min(low, score if score > -np.inf else np.inf)
    scale = (count - 1) / (high - low) if high - low > 1e-200 else 0.0
    ends[: count + 2] = 0
    for t in range(count):
        buckets[t] = 1 + int((scores[t] - low) * scale) if scores[t] > -np.inf else 0
        ends[buckets[t] + 1] += 1
    for bucket in range(count + 1):
        ends[bucket + 1] += ends[bucket]
    for t in range(count):
        at = ends[buckets[t]]
        ends[buckets[t]] += 1
        ranked[at], weights[at] = scores[t], chances[t]
    # Insertion finishes the job. Where scores crowd into a few buckets, wider gaps come first (Shell's sort).
    if not _insert(ranked, weights, 1, 30 * count):
        gap = count
        while gap > 1:
            gap = max(1, gap * 4 // 9)
            _insert(ranked, weights, gap, count * count)


@kernel
def _insert(ranked: Floats, weights: Floats, gap: int, moves: int) -> bool:
    """Insertion sort at a stride. Gives up, and says so, after so many `moves`."""
    for t in range(gap, len(ranked)):
        score, weight, at = ranked[t], weights[t], t
        while at >= gap and ranked[at - gap] > score:
            ranked[at], weights[at] = ranked[at - gap], weights[at - gap]
            at -= gap
            moves -= 1
        ranked[at], weights[at] = score, weight
        if moves < 0:
            return False
    return True
