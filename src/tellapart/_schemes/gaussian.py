"""Measurements with normal noise."""

import math
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from tellapart._base.arrays import EPS, Floats
from tellapart._base.errors import InputError
from tellapart._base.vectors import as_floats, as_rows, as_vector, is_labelled
from tellapart._schemes.scheme import Scheme, Support
from tellapart._schemes.spread import Spread


class Gaussian(Scheme):
    """Independent normal rows. The parameter is their mean, and n is the number of rows.

    `covariance` is a matrix, variances or one variance. Leave it out when hypotheses are `Learned` from rows.
    """

    kind = "gaussian"
    least = -math.inf

    def __init__(self, channels: int | Iterable[Hashable], *, covariance: Any = None) -> None:
        super().__init__(channels)
        self._spread = None if covariance is None else Spread(covariance, self.names, "The covariance")

    @property
    def covariance(self) -> Floats | None:
        """The matrix, or the variances if the channels are independent."""
        return None if self._spread is None else self._spread.matrix

    @property
    def spread(self) -> Spread:
        if self._spread is None:
            raise InputError(
                "The Gaussian scheme has no covariance: give covariance=, or learn the hypotheses from rows."
            )
        return self._spread

    @property
    def unnamed(self) -> None:
        return None

    def as_saved(self) -> dict[str, Any]:
        return {**super().as_saved(), "covariance": self.covariance}

    def rows(self, observations: Any, what: str = "The observations") -> Floats:
        """A matrix, from rows, from one row, or from a sequence of readings of the only channel."""
        one_named_row = is_labelled(observations) and (self.size > 1 or isinstance(observations, Mapping))
        if hasattr(observations, "columns"):
            pass
        elif one_named_row:
            observations = [observations]
        elif not (isinstance(observations, list | tuple) and any(map(is_labelled, observations[:1]))):
            observations = as_floats(observations, what)
            if observations.ndim < 2:
                wide = self.size > 1 and observations.size
                observations = observations.reshape((1, -1) if wide else (-1, self.size))
        return as_rows(observations, self.names, what, missing=None)

    def summarise(self, observations: Any, counts: Any, mean: Any, n: Any) -> tuple[Floats, float]:
        if counts is not None or (observations is None) == (mean is None):
            raise InputError("Give Gaussian data either as rows of observations, or as mean= with n=.")
        if observations is None:
            if n is None:
                raise InputError("A mean needs n=, the number of observations behind it.")
            size = self.sample_size(n)
            return as_vector(mean, self.names, "The mean", missing=None) * size, size
        rows = self.rows(observations)
        if not len(rows):
            raise InputError("A sample holds no observations.")
        if n is not None and self.sample_size(n) != len(rows):
            raise InputError(f"n is {n}, but there are {len(rows)} rows: leave n out, or pass mean=.")
        return rows.sum(axis=0), len(rows)

    def summarise_rows(self, rows: Any, n: Any) -> tuple[Floats, Floats]:
        if n is None:
            raise InputError("Means need n=, the number of observations behind each (1 for single rows).")
        means = self.rows(rows, "The means")
        sizes = self.sample_sizes(n, len(means))
        return means * sizes[:, None], sizes

    def distance(self, first: Floats, second: Floats) -> float:
        gap = self.spread.whiten(first - second)
        return float(gap @ gap) / 8

    def weights(self, first: Floats, second: Floats) -> Floats:
        return self.spread.solve(first - second) / 2

    def log_moments(self, support: Support, weights: Floats) -> Floats:
        means, noise = support(weights), self.spread.quadratic(weights) / 2
        return np.asarray(means + noise + EPS * (np.abs(means) + noise))

    def variance(self, parameter: Floats, weights: Floats) -> float:
        return float(self.spread.quadratic(weights))

    def draw(self, rng: "np.random.Generator", parameter: Floats, n: float, samples: int) -> Floats:
        return n * parameter + math.sqrt(n) * self.spread.colour(rng.standard_normal((samples, self.size)))
