"""The smoothing "auto": each source borrows from the pooled frequencies as much as the counts justify."""

from typing import NamedTuple

import numpy as np
from scipy.special import digamma

from tellapart._base.arrays import Array, Floats

# Rare symbols set the fitted mass. Unchecked, it would also wash out the differences in the common ones,
# which are well measured and tell authors apart best.
MOST_BORROWED = 5.0


class Training(NamedTuple):
    """What smoothing needs to know of the training data, whether they are dense or sparse.

    Along the last axis: `lengths` has an entry per trained source; `totals` (of the training counts) and
    `stated` (of the known distributions) one per symbol; `cells` and `cell_symbols` one per count.
    """

    lengths: Floats
    totals: Floats
    stated: Floats
    cells: Floats
    cell_symbols: Array


def borrowed_counts(training: Training) -> tuple[Floats, Floats]:
    """Per symbol, what every trained source adds to its count, and the length of text which that stands for.

    The first is the second times the symbol's pooled frequency.
    """
    total = training.lengths.sum(axis=-1, keepdims=True)
    # One more of each symbol seen evens out the rare ones. A known source weighs as an average trained one.
    pooled = training.totals + np.minimum(training.totals, 1) + 0.5 / training.totals.shape[-1]
    pooled += training.stated * total / training.lengths.shape[-1]
    pooled /= pooled.sum(axis=-1, keepdims=True)
    # The pool holds each source's own counts, which makes it look closer to each than it is: hence a half.
    mass = 0.5 * _likeliest_mass(training, pooled)
    lengths = 1 / (1 / mass + pooled / MOST_BORROWED)
    return lengths * pooled, lengths


def _likeliest_mass(training: Training, pooled: Floats) -> Floats:
    """The s, at most the total count, at which the marginal likelihood of the counts stops rising."""
    cells, symbols = training.cells, training.cell_symbols
    if cells.ndim == 1 and len(cells) > 500:
        cells, shares, repeats = _distinct(cells, symbols, pooled)
    else:
        shares, repeats = pooled[..., symbols], np.ones(1)
    total = training.lengths.sum(axis=-1, keepdims=True)
    low, high = np.log(np.minimum(total, 0.5)), np.log(total)
    for _ in range(8):
        s = np.exp((low + high) / 2)
        gain = repeats * shares * (digamma(cells + s * shares) - digamma(s * shares))
        loss = digamma(training.lengths + s) - digamma(s)
        rising = gain.sum(axis=-1, keepdims=True) > loss.sum(axis=-1, keepdims=True)
        low, high = np.where(rising, np.log(s), low), np.where(rising, high, np.log(s))
    return np.asarray(np.exp((low + high) / 2))


def _distinct(cells: Floats, symbols: Array, pooled: Floats) -> tuple[Floats, Floats, Floats]:
    """Each count and share once, to seven figures, with how often it occurs. Real counts make few such pairs.

    A count of 1 gains 1/s whatever its share, so those all count as one pair.
    """
    others = (cells != 1).nonzero()[0]
    pairs = np.empty((len(others), 2), np.float32)
    pairs[:, 0], pairs[:, 1] = np.minimum(cells[others], 1e38), np.maximum(pooled[symbols[others]], 1e-37)
    packed, repeats = np.unique(pairs.view(np.int64), return_counts=True)
    unpacked = np.append(packed.view(np.float32).astype(np.float64), [1.0, 1 / len(pooled)])
    return unpacked[::2], unpacked[1::2], np.append(repeats, float(len(cells) - len(others)))
