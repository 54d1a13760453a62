"""Turning what users pass into checked numbers and arrays.

`what` names the input in an error, as the subject of a sentence: "The lower bound".
"""

import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from tellapart._base.arrays import Floats, is_masked
from tellapart._base.errors import InputError
from tellapart._base.names import Names

# Wide enough for float32 input and six printed decimals, narrow enough to catch a mistyped entry.
SUM_TOLERANCE = 1e-5


def as_number(value: Any, what: str, *, low: float = -math.inf, high: float = math.inf) -> float:
    """A finite number in [low, high]."""
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, Real) or not abs(value) <= 1.7e308:  # type: ignore[operator]
        raise InputError(f"{what} must be a finite number, not {value!r}.")
    number = float(value)
    if not low <= number <= high:
        limits = f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"
        raise InputError(f"{what} must be {limits}, not {number:g}.")
    return number


def as_whole(value: Any, what: str, *, low: int = 0, high: float = 2.0**53) -> int:
    """A whole number in [low, high]."""
    number = as_number(value, what, low=low, high=high)
    if not number.is_integer():
        raise InputError(f"{what} must be a whole number, not {number:g}.")
    return int(number)


def as_floats(value: Any, what: str, *, infinite: bool = False) -> Floats:
    """An array of numbers of any shape, with no NaN, and no infinity unless allowed."""
    try:
        raw = np.asarray(value)
        if raw.dtype.kind not in "biufO" or is_masked(value):
            raise TypeError
        array = raw.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"{what} must hold numbers only, in rows of equal length.") from None
    if raw.dtype.kind in "fO" and not np.isfinite(array).all():
        if np.isnan(array).any():
            raise InputError(f"{what} holds NaN or a missing value: replace or remove it.")
        if not infinite:
            raise InputError(f"{what} holds an infinite value.")
    return array


def is_labelled(value: Any) -> bool:
    """Whether a vector carries its own names: a mapping or a pandas Series."""
    return isinstance(value, Mapping) or (hasattr(value, "index") and hasattr(value, "items"))


def as_vector(
    value: Any, names: Names, what: str, *, missing: float | None = 0.0, infinite: bool = False
) -> Floats:
    """One number per name, from a sequence in order, or a mapping or Series matched by name.

    A name that a mapping leaves out gets `missing`; None makes that an error.
    """
    if is_labelled(value):
        items = list(value.items())
        # pandas counts the values of one column under keys of one entry each.
        keys = (name[0] if isinstance(name, tuple) and len(name) == 1 else name for name, _ in items)
        positions = [names.index(key) for key in keys]
        if len(set(positions)) < len(positions):
            raise InputError(f"{what} names one {names.what} twice.")
        entries = as_floats([entry for _, entry in items], what, infinite=infinite)
        if entries.ndim != 1:
            raise InputError(f"{what} must have one number per {names.what}.")
        vector = np.full(len(names), np.nan if missing is None else missing)
        vector[positions] = entries
        if missing is None and len(positions) < len(names):
            absent = names[np.flatnonzero(np.isnan(vector))[0]]
            raise InputError(f"{what} has no entry for the {names.what} {absent!r}.")
        return vector
    vector = np.atleast_1d(as_floats(value, what, infinite=infinite))
    if vector.shape != (len(names),):
        found = f"{vector.size}" if vector.ndim == 1 else f"an array of shape {vector.shape}"
        raise InputError(f"{what} must have {len(names)} entries, one per {names.what}, not {found}.")
    return vector


def as_rows(value: Any, names: Names, what: str, *, missing: float | None = 0.0) -> Floats:
    """A matrix with one column per name, from rows in order, rows of mappings, or a data frame."""
    if hasattr(value, "columns") and not names.numbered:
        positions = [names.index(column) for column in value.columns]
        if len(set(positions)) < len(positions):
            raise InputError(f"{what} name one {names.what} twice.")
        if missing is None and len(positions) < len(names):
            absent = names[min(set(range(len(names))) - set(positions))]
            raise InputError(f"{what} have no column for the {names.what} {absent!r}.")
        entries = as_floats(value.to_numpy(), what)
        rows = np.full((len(entries), len(names)), missing or 0.0)
        rows[:, positions] = entries
        return rows
    if isinstance(value, list | tuple) and any(is_labelled(row) for row in value):
        return np.array([as_vector(row, names, what, missing=missing) for row in value])
    rows = as_floats(value.toarray() if hasattr(value, "toarray") else value, what)
    if rows.ndim != 2 or rows.shape[1] != len(names):
        raise InputError(
            f"{what} must be rows of {len(names)} entries, one per {names.what}, not of shape {rows.shape}."
        )
    return rows


def in_row_order(matrix: Floats, given: Any, names: Names) -> Floats:
    """The rows in the names' order, if `given` is a data frame whose index holds just those names."""
    if hasattr(given, "columns") and not names.numbered and set(getattr(given, "index", ())) == set(names):
        return matrix[np.argsort([names.index(name) for name in given.index])]
    return matrix


def as_distribution(vector: Floats, what: str) -> Floats:
    """Probabilities along the last axis, rescaled to remove round-off in their sum."""
    if (vector < 0).any():
        raise InputError(f"{what} has the negative probability {vector.min():g}.")
    totals = vector.sum(axis=-1, keepdims=True)
    worst = totals.flat[np.abs(totals - 1).argmax()]
    if abs(worst - 1) > SUM_TOLERANCE:
        raise InputError(f"{what} must sum to 1, but sums to {worst:.7g}.")
    return np.asarray(vector / totals)


def check_counts(counts: Floats, what: str) -> Floats:
    """The same array, if it holds whole numbers of at least 0."""
    if counts.size and counts.min() < 0:
        raise InputError(f"{what} cannot be negative, but one is {counts.min():g}.")
    fractional = counts != np.floor(counts)
    if fractional.any():
        raise InputError(f"{what} must be whole numbers, but one is {counts[fractional].flat[0]:g}.")
    return counts
