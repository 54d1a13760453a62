"""Checking what the analysis functions are given: distributions, and a setting for each."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from tellapart._base.arrays import Floats
from tellapart._base.errors import InputError
from tellapart._base.names import Names, plain
from tellapart._base.vectors import SUM_TOLERANCE, as_distribution, as_floats, as_vector, is_labelled

MOST_HYPOTHESES = 1000


def as_table(vectors: list[Any], whats: list[str]) -> Floats:
    """One checked distribution per row. Vectors that carry names are matched by name."""
    if all(type(vector) in (list, tuple, np.ndarray) for vector in vectors):
        with suppress(ValueError):  # the slow way, below, names the row at fault
            table = np.array(vectors)
            if table.ndim == 2 and table.size and table.dtype == np.float64 and table.min() >= 0:
                totals = table.sum(axis=1, keepdims=True)
                if all(abs(total - 1) <= SUM_TOLERANCE for (total,) in totals.tolist()):
                    table /= totals
                    return table
    labelled = [vector for vector in vectors if is_labelled(vector)]
    if labelled:
        symbols = Names(dict.fromkeys(plain(name) for one in labelled for name, _ in one.items()), "symbol")
    else:
        first = as_floats(vectors[0], whats[0])
        if first.ndim != 1 or not first.size:
            raise InputError(f"{whats[0]} must be a list of probabilities, one per symbol.")
        symbols = Names(first.size, "symbol")
    pairs = zip(vectors, whats, strict=True)
    return np.array([as_distribution(as_vector(vector, symbols, what), what) for vector, what in pairs])


def as_sources(distributions: Any) -> tuple[Names, Floats]:
    """The hypotheses' names and their distributions, from rows in order, a mapping, or a data frame."""
    if hasattr(distributions, "iterrows"):
        items = list(distributions.iterrows())
    elif hasattr(distributions, "iter_rows"):
        items = list(enumerate(distributions.iter_rows(named=True)))
    elif is_labelled(distributions):
        items = list(distributions.items())
    elif isinstance(distributions, Iterable) and not isinstance(distributions, str | bytes):
        items = list(enumerate(distributions))
    else:
        raise InputError("Give the distributions as a list, or as a mapping from each hypothesis's name.")
    if not 2 <= len(items) <= MOST_HYPOTHESES:
        raise InputError(f"Give from 2 to {MOST_HYPOTHESES:,} distributions, not {len(items):,}.")
    names = Names([name for name, _ in items], "hypothesis")
    return names, as_table([row for _, row in items], [f"The distribution {name!r}" for name in names])


def one_each(value: Any, names: Names, what: str) -> Floats:
    """A number of at least 0 per hypothesis, from one for all or one each. None (known) becomes infinity."""

    def number(entry: Any) -> Any:
        if isinstance(entry, bool | str | bytes):
            raise InputError(f"{what} must be a number, or None for a known distribution, not {entry!r}.")
        return np.inf if entry is None else entry

    value = value.tolist() if isinstance(value, np.ndarray) else value
    entries: Any
    if is_labelled(value):
        entries = {name: number(entry) for name, entry in value.items()}
    elif isinstance(value, Iterable) and not isinstance(value, str | bytes):
        entries = [number(entry) for entry in value]
    else:
        entries = [number(value)] * len(names)
    vector = as_vector(entries, names, what, missing=None, infinite=True)
    if vector.min() < 0:
        raise InputError(f"{what} must be at least 0, not {vector.min():g}.")
    return vector
