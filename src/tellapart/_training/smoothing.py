"""A pilot estimate of a distribution from few counts. It only steers the scores, so it needs no proof."""

import numpy as np

from tellapart._base.arrays import Floats


def _running_sum(values: Floats, half: int) -> Floats:
    totals = np.cumsum(np.pad(values, (half + 1, half)))
    return totals[2 * half + 1 :] - totals[: -2 * half - 1]


def smoothed(counts: Floats, others: list[Floats]) -> Floats:
    """A mixture of the counts, their blurs, other sources' counts and the uniform law.

    The shares are those that best predict each count from all the others. So neighbouring channels of a
    spectrum are pooled, and symbols in no order are not.
    """
    size, total = len(counts), float(counts.sum())
    if total < 2:
        return (counts + 0.5) / (total + size / 2)
    seen = counts > 0
    shapes, left_out = [counts / total], [(counts[seen] - 1) / (total - 1)]
    for half in (2**power for power in range(min(int(np.log2(size)) - 2, 9))):
        # Two running sums make a triangle, whose peak is each count's own share.
        padded = np.pad(counts, half), np.pad(np.ones(size), half)
        blurred, mass = (_running_sum(_running_sum(x, half), half)[half:-half] for x in padded)
        scale = float((blurred / mass).sum())
        shapes.append(blurred / mass / scale)
        left_out.append((blurred - (2 * half + 1))[seen] / mass[seen] / scale * total / (total - 1))
    others = [other for other in others[:8] if other.any()]
    for other in [*others, np.ones(size)]:
        shapes.append(other / other.sum())
        left_out.append(shapes[-1][seen])
    table, parts, mixed = np.maximum(left_out, 0.0), np.array(shapes), np.zeros(size)
    # Where counts are sparse a wider blur is best, so each stretch of like density has its own shares.
    blurs = len(shapes) - 2 - len(others)
    density = np.log10(parts[min(blurs, 6)] * total + 0.03) if blurs else np.zeros(size)
    groups = np.floor(density - density.max()).astype(int)
    for group in np.unique(groups):
        own, shares = groups == group, np.full(len(shapes), 1 / len(shapes))
        rows, weights, mass = table[:, own[seen]], counts[seen & own], parts[:, own].sum(axis=1) + 1e-300
        for _ in range(200 * bool(len(weights))):
            shares *= rows @ (weights / (shares @ rows)) / (total * mass)
        mixed[own] = shares @ parts[:, own]
    floor = min(0.5 * size / total, 0.02)
    return np.asarray((1 - floor) * mixed / mixed.sum() + floor / size)
