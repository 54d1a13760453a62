"""What every observation scheme provides."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable
from typing import Any, ClassVar, TypeAlias

import numpy as np

from tellapart._base.arrays import Floats
from tellapart._base.errors import InputError
from tellapart._base.names import Names
from tellapart._base.text import amount
from tellapart._base.vectors import as_floats, as_vector, as_whole, check_counts

Support: TypeAlias = Callable[[Floats], Floats]


class Scheme(ABC):
    """How data arise from a parameter. The statistic of the data is their counts, or their sum."""

    kind: ClassVar[str]
    entry: ClassVar[str] = "channel"
    least: ClassVar[float] = 0.0
    sums_to_one: ClassVar[bool] = False
    whole_n: ClassVar[bool] = True

    def __init__(self, labels: int | Iterable[Hashable]) -> None:
        self.names = Names(labels, self.entry)
        self.size = len(self.names)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.names.as_saved() if self.size <= 12 else self.size!r})"

    def as_saved(self) -> dict[str, Any]:
        return {"kind": self.kind, "names": self.names.as_saved()}

    def parameter(self, value: Any, what: str) -> Floats:
        """A user's vector as a parameter of this scheme."""
        return self.in_range(as_vector(value, self.names, what, missing=self.unnamed), what)

    @property
    def unnamed(self) -> float | None:
        """The value of an entry that a mapping leaves out, or None if every entry must be given."""
        return 0.0

    def in_range(self, vectors: Floats, what: str) -> Floats:
        """Check that vectors along the last axis are parameters."""
        return vectors

    def sample_size(self, n: Any) -> float:
        """A user's n, checked."""
        return as_whole(n, "The number of observations, n,", low=1)

    def sample_sizes(self, n: Any, rows: int) -> Floats:
        """One n for all rows, or one each."""
        sizes = as_floats(n, "n")
        if sizes.ndim > 1 or (sizes.ndim == 1 and len(sizes) != rows):
            raise InputError(f"n must be one number, or one for each of the {rows} rows.")
        if sizes.size:
            self.sample_size(sizes.min())
            self.sample_size(sizes.max())
        return np.broadcast_to(check_counts(sizes, "n") if self.whole_n else sizes, rows)

    def describe_n(self, n: float) -> str:
        return f"{amount(n)} observation{'' if n == 1 else 's'}"

    @abstractmethod
    def summarise(self, observations: Any, counts: Any, mean: Any, n: Any) -> tuple[Floats, float]:
        """The statistic and the n of one sample."""

    @abstractmethod
    def summarise_rows(self, rows: Any, n: Any) -> tuple[Floats, Floats]:
        """The statistics and the n of many samples, each a row of counts or of means."""

    @abstractmethod
    def distance(self, first: Floats, second: Floats) -> float:
        """The Bhattacharyya distance, per unit of n."""

    @abstractmethod
    def weights(self, first: Floats, second: Floats) -> Floats:
        """The weights of half the log likelihood ratio."""

    @abstractmethod
    def log_moments(self, support: Support, weights: Floats) -> Floats:
        """For each row of weights, a bound on ln E exp(weights·statistic) over a set, per unit of n."""

    @abstractmethod
    def variance(self, parameter: Floats, weights: Floats) -> float:
        """The variance of weights·statistic, per unit of n."""

    @abstractmethod
    def draw(self, rng: "np.random.Generator", parameter: Floats, n: float, samples: int) -> Floats:
        """The statistics of simulated samples."""


def check_scheme(scheme: Any) -> Scheme:
    if not isinstance(scheme, Scheme):
        raise InputError(f"The scheme must be a Discrete, a Poisson or a Gaussian, not {scheme!r}.")
    return scheme
