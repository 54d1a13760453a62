"""Independent counts in channels, over an exposure."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from tellapart._base.arrays import Array, Floats
from tellapart._base.errors import InputError
from tellapart._base.text import amount
from tellapart._base.vectors import as_number
from tellapart._schemes.counting import Counting, hellinger


class Poisson(Counting):
    """Poisson counts. The parameter is their rates per unit of exposure, and n is the exposure."""

    kind = "poisson"
    whole_n = False

    def __init__(self, channels: int | Iterable[Hashable]) -> None:
        super().__init__(channels)

    @staticmethod
    def link(excess: Array) -> Array:
        return excess

    def in_range(self, vectors: Floats, what: str) -> Floats:
        if (vectors < 0).any():
            raise InputError(f"{what} has the negative rate {vectors.min():g}.")
        return vectors

    def sample_size(self, n: Any) -> float:
        exposure = as_number(n, "The exposure, n,", high=1e100)
        if exposure < 1e-100:
            raise InputError(f"The exposure, n, must be above 0, not {exposure:g}.")
        return exposure

    def describe_n(self, n: float) -> str:
        return f"an exposure of {amount(n)}"

    def _sizes_of(self, counts: Floats, n: Any) -> Floats:
        if n is None:
            raise InputError("Poisson counts need their exposure: pass n=, in the units of the rates.")
        return self.sample_sizes(n, len(counts))

    def distance(self, first: Floats, second: Floats) -> float:
        return hellinger(first, second)

    def variance(self, parameter: Floats, weights: Floats) -> float:
        return float(parameter @ weights**2)

    def draw(self, rng: "np.random.Generator", parameter: Floats, n: float, samples: int) -> Floats:
        return rng.poisson(parameter * n, (samples, self.size)).astype(np.float64)
