"""What the discrete and Poisson schemes share: both are laws of counts."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sized
from itertools import islice
from typing import Any

import numpy as np

from tellapart._base.arrays import EPS, Array, Floats, is_masked
from tellapart._base.errors import InputError
from tellapart._base.vectors import as_floats, as_rows, as_vector, check_counts
from tellapart._schemes.scheme import Scheme, Support

# Stands in for 0 in a ratio, so that a symbol that both parameters leave out weighs nothing.
TINY = 1e-150
_LARGEST_EXPONENT = 300.0


def hellinger(first: Floats, second: Floats) -> float:
    """½ Σ (√p − √q)², without cancellation."""
    gaps = (first - second) / (np.sqrt(first) + np.sqrt(second) + TINY)
    return 0.5 * float(gaps @ gaps)


def _only_column(table: Any) -> Any:
    """A pandas frame of one column as that column."""
    return table.iloc[:, 0] if hasattr(table, "iloc") and table.shape[1:] == (1,) else table


class Counting(Scheme):
    """ln E exp(a·counts) is `link(θ·(eᵃ − 1))` per unit of n."""

    @staticmethod
    @abstractmethod
    def link(excess: Array) -> Array: ...

    @abstractmethod
    def _sizes_of(self, counts: Floats, n: Any) -> Floats:
        """The n of each row of counts."""

    def weights(self, first: Floats, second: Floats) -> Floats:
        smaller = np.minimum(first, second) + TINY
        gaps = first - second
        return np.asarray(np.copysign(0.5 * np.log1p(np.abs(gaps) / smaller), gaps))

    def log_moments(self, support: Support, weights: Floats) -> Floats:
        """A weight of +inf must be on an entry that the set rules out."""
        capped = weights
        if too_large := weights.max() > _LARGEST_EXPONENT:
            capped = np.where(weights > _LARGEST_EXPONENT, 0.0, weights)
        excess = np.expm1(capped)
        moments = self.link(support(excess + 2 * EPS * np.abs(excess)))
        if too_large:
            moments[((weights > _LARGEST_EXPONENT) & (weights < np.inf)).any(axis=1)] = np.inf
        return np.asarray(moments * (1 + 2 * EPS * np.sign(moments)))

    def _as_sequence(self, observations: Any) -> Any:
        if isinstance(observations, Mapping):
            raise InputError("A mapping is not a sequence of observations: pass it as counts=.")
        if not isinstance(observations, Iterable) or (
            isinstance(observations, str) and self.names.find(observations) is not None
        ):
            return [observations]
        if is_masked(observations):
            raise InputError("The observations hold a masked value: remove it.")
        if hasattr(observations, "__array__"):
            observations = np.atleast_1d(np.asarray(_only_column(observations)))
            if observations.ndim != 1:
                raise InputError(
                    f"The observations must be one sequence of {self.entry}s, not of shape "
                    f"{observations.shape}. For rows of counts use counts= or decide_many."
                )
        return observations

    def codes(self, observations: Any) -> Array:
        """The position of each observed symbol, in order."""
        sequence = self._as_sequence(observations)
        if isinstance(sequence, np.ndarray) and sequence.dtype.kind in "iub" and self.names.numbered:
            codes = (
                sequence.astype(np.int64)
                if sequence.dtype.kind == "b" or not sequence.dtype.isnative
                else sequence
            )
            # Read as unsigned, a negative code is huge, so one pass checks both ends.
            unsigned = codes.view(f"u{codes.itemsize}")
            if codes.size and int(unsigned.max()) >= min(self.size, int(np.iinfo(codes.dtype).max) + 1):
                self.names.index(codes[unsigned.argmax()])
            return codes
        listed = sequence.tolist() if isinstance(sequence, np.ndarray) else list(sequence)
        positions = {symbol: self.names.index(symbol) for symbol in self._tally(listed)}
        return np.fromiter(map(positions.__getitem__, listed), np.int64, len(listed))

    def _tally(self, sequence: Any) -> Counter[Any]:
        try:
            return Counter(sequence)
        except TypeError:
            raise InputError(f"Each observation must be one {self.entry}, not a list or a table.") from None

    def _count(self, observations: Any) -> Floats:
        sequence = self._as_sequence(observations)
        if isinstance(sequence, np.ndarray):
            if sequence.dtype.kind in "iub" and self.names.numbered:
                return np.bincount(
                    self.codes(sequence).astype(np.intp, copy=False), minlength=self.size
                ).astype(np.float64)
            sequence = sequence.tolist()
        return as_vector(self._tally(sequence), self.names, "The observations")

    def summarise(self, observations: Any, counts: Any, mean: Any, n: Any) -> tuple[Floats, float]:
        if mean is not None:
            raise InputError(f"mean= is for Gaussian data: give {type(self).__name__} data as counts=.")
        if (observations is None) == (counts is None):
            raise InputError("Give the data either as observations or as counts=.")
        if self.is_table(counts):
            rows, sizes = self.summarise_rows(counts, n)
            return rows.sum(axis=0), self.sample_size(sizes.sum())
        if counts is None:
            total = self._count(observations)
        else:
            total = check_counts(as_vector(_only_column(counts), self.names, "The counts"), "The counts")
        return total, self.sample_size(self._sizes_of(total[None], n)[0])

    def is_table(self, counts: Any) -> bool:
        """Whether counts are rows of repeated measurements, and not one vector."""
        if len(shape := getattr(counts, "shape", ())) == 2:
            return bool(self.size == 1 or _only_column(counts) is counts)
        if not isinstance(counts, list | tuple) and len(shape) != 1:
            return False
        return (self.size == 1 and len(counts) > 1) or any(
            isinstance(first, Sized) and not isinstance(first, str) for first in islice(counts, 1)
        )

    def summarise_rows(self, rows: Any, n: Any) -> tuple[Floats, Floats]:
        listed = isinstance(rows, list | tuple) or len(getattr(rows, "shape", ())) == 1
        if self.size == 1 and listed and all(map(np.isscalar, islice(rows, 1))):
            rows = as_floats(rows, "The counts").reshape(-1, 1)
        counts = as_rows(rows, self.names, "The counts")
        if getattr(getattr(rows, "dtype", None), "kind", "f") not in "iu" or (counts.size and rows.min() < 0):
            check_counts(counts, "The counts")
        return counts, self._sizes_of(counts, n)
