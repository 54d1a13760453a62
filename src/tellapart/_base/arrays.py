"""Array types, and arithmetic that gives infinite scores their meaning."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]
Array: TypeAlias = NDArray[Any]

EPS = float(np.finfo(np.float64).eps)
# Along a direction in which a set is unbounded, a weight this small beside its terms counts as zero.
ROUND_OFF = 1e-12


def finite_part(values: Floats) -> Floats:
    """With 0 in place of whatever is not finite."""
    return np.where(np.isfinite(values), values, 0.0)


def weighted_sum(amounts: Array, weights: Floats) -> Floats:
    """`amounts @ weights`, where nothing times infinity is nothing, and +inf meeting -inf is NaN."""
    finite = np.isfinite(weights)
    if finite.all():
        return np.asarray(amounts @ weights, dtype=np.float64)
    total = np.asarray(amounts @ np.where(finite, weights, 0.0), dtype=np.float64)
    up = (amounts[..., weights == np.inf] != 0).any(axis=-1)
    down = (amounts[..., weights == -np.inf] != 0).any(axis=-1)
    return np.where(up & down, np.nan, np.where(up, np.inf, np.where(down, -np.inf, total)))


def times(directions: Floats, vector: Floats) -> Floats:
    """Entry by entry, where nothing times infinity is nothing."""
    return np.multiply(directions, vector, out=np.zeros(directions.shape), where=directions != 0)


def sums_by(labels: Array, values: Array, count: int = 0) -> Floats:
    """The sum of the values that have each label from 0 up."""
    return np.asarray(np.bincount(labels, values, count), dtype=np.float64)


def ones_where(mask: Array) -> Floats:
    return mask.astype(np.float64)


def distinct(values: Array) -> Array:
    """The distinct values in order. A plain `np.unique` would load numpy.ma, which slows a short process."""
    return np.unique(values, return_counts=True)[0]


def is_masked(value: Any) -> bool:
    return hasattr(value, "recordmask") and bool(np.ma.is_masked(value))
