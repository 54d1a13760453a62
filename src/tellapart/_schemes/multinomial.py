"""Every type of a sequence (its vector of counts), with its probability."""

import math

import numpy as np
from scipy.special import gammaln, xlogy

from tellapart._base.arrays import Array, Bools, Floats


def count_types(length: float, symbols: int) -> float:
    """How many types there are, without listing them; at most 1e100."""
    log = math.lgamma(length + symbols) - math.lgamma(length + 1) - math.lgamma(symbols)
    return math.exp(min(log, 230.0))


def all_types(length: int, possible: Bools) -> Array:
    """The types over the `possible` symbols, of shape (symbols, types)."""
    *firsts, last = np.flatnonzero(possible)
    left = np.array([length], dtype=np.int32)
    levels = []
    for _ in firsts:
        parent = np.repeat(np.arange(len(left), dtype=np.int32), left + 1)
        count = (
            np.arange(len(parent), dtype=np.int32) - (np.cumsum(left + 1, dtype=np.int32) - left - 1)[parent]
        )
        levels.append((parent, count))
        left = left[parent] - count
    types = np.zeros((len(possible), len(left)), dtype=np.int32)
    types[last] = left
    at = np.arange(len(left), dtype=np.int32)
    for symbol, (parent, count) in zip(reversed(firsts), reversed(levels), strict=True):
        types[symbol], at = count[at], parent[at]
    return types


def type_probabilities(types: Array, length: int, distribution: Floats) -> Floats:
    counts = np.arange(types.min(), length + 1)
    factorials = gammaln(counts + 1)
    logs = np.full(types.shape[1], math.lgamma(length + 1))
    for row, probability in zip(types, distribution, strict=True):
        logs += (xlogy(counts, probability) - factorials)[row - counts[0]]
    return np.asarray(np.exp(logs))
