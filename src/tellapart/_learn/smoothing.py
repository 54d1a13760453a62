"""The smoothing "auto": each source borrows from the pooled frequencies as much as the counts justify."""

import numpy as np
from scipy.special import digamma

from tellapart._base.arrays import Bools, Floats


def smoothed(training: Floats, known: Bools) -> Floats:
    """Counts (..., hypotheses, symbols) plus s × the pooled frequencies. Known rows stay as they are."""
    counts = training[..., ~known, :]
    lengths = counts.sum(axis=-1, keepdims=True)
    total = lengths.sum(axis=-2, keepdims=True)
    pooled = counts.sum(axis=-2, keepdims=True) + 0.5 / counts.shape[-1]
    pooled += training[..., known, :].sum(axis=-2, keepdims=True) * total / counts.shape[-2]
    pooled /= pooled.sum(axis=-1, keepdims=True)
    low, high = np.log(np.minimum(total, 0.5)), np.log(total)
    for _ in range(12):
        s = np.exp((low + high) / 2)
        gain = (pooled * (digamma(counts + s * pooled) - digamma(s * pooled))).sum(axis=-1, keepdims=True)
        rising = (gain - digamma(lengths + s) + digamma(s)).sum(axis=-2, keepdims=True) > 0
        low, high = np.where(rising, np.log(s), low), np.where(rising, high, np.log(s))
    return np.asarray(training + np.exp(high) * pooled * ~known[:, None])
