"""Observations that each fall into one of a list of categories."""

import math
from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from tellapart._base.arrays import Array, Floats
from tellapart._base.errors import InputError
from tellapart._base.vectors import as_distribution
from tellapart._schemes.counting import Counting, hellinger


class Discrete(Counting):
    """Independent draws of a symbol. The parameter is their probabilities, and n is the number of draws."""

    kind = "discrete"
    entry = "symbol"
    sums_to_one = True

    def __init__(self, symbols: int | Iterable[Hashable]) -> None:
        super().__init__(symbols)

    @staticmethod
    def link(excess: Array) -> Array:
        return np.asarray(np.log1p(np.maximum(excess, -1 + 1e-15)))

    def in_range(self, vectors: Floats, what: str) -> Floats:
        return as_distribution(vectors, what)

    def _sizes_of(self, counts: Floats, n: Any) -> Floats:
        totals = counts @ np.ones(self.size)
        if not totals.all():
            raise InputError("A sample holds no observations.")
        if n is not None:
            stated = self.sample_sizes(n, len(counts))
            if (wrong := stated != totals).any():
                raise InputError(
                    f"n is {stated[wrong][0]:g}, but the counts add up to {totals[wrong][0]:g}: "
                    "give a count for every symbol, and leave n out."
                )
        self.sample_size(totals.max(initial=1.0))
        return totals

    def distance(self, first: Floats, second: Floats) -> float:
        squared = hellinger(first, second)
        if squared < 0.5:
            return -math.log1p(-squared)
        affinity = float(np.sqrt(first) @ np.sqrt(second))
        return -math.log(affinity) if affinity > 0 else math.inf

    def variance(self, parameter: Floats, weights: Floats) -> float:
        return float(parameter @ (weights - parameter @ weights) ** 2)

    def draw(self, rng: "np.random.Generator", parameter: Floats, n: float, samples: int) -> Floats:
        return rng.multinomial(int(n), parameter, samples).astype(np.float64)
