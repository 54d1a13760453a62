"""Writing down conic constraints, G·z + h ∈ K, without a modelling library."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tellapart._base.arrays import Array, Floats, Ints
from tellapart._conic.cones import Cones, Kind


@dataclass(frozen=True)
class Affine:
    """A vector of affine functions: (row, variable, coefficient) triplets, and a constant per row."""

    terms: tuple[tuple[Ints, Ints, Floats], ...]
    constant: Floats

    def __add__(self, other: "Affine") -> "Affine":
        return Affine(self.terms + other.terms, self.constant + other.constant)

    def __mul__(self, factor: float) -> "Affine":
        return Affine(tuple((r, c, v * factor) for r, c, v in self.terms), self.constant * factor)

    def __sub__(self, other: "Affine") -> "Affine":
        return self + other * -1.0


def each(variables: Ints, coefficients: Floats | float = 1.0) -> Affine:
    """One row per variable."""
    size = len(variables)
    return Affine(((np.arange(size), variables, np.ones(size) * coefficients),), np.zeros(size))


def sums(variables: Ints, labels: Ints | None = None, count: int = 1) -> Affine:
    """The sum of the variables, or one sum per label."""
    rows = np.zeros(len(variables), dtype=np.int64) if labels is None else labels
    return Affine(((rows, variables, np.ones(len(variables))),), np.zeros(count))


def product(matrix: Any, variables: Ints) -> Affine:
    """A dense or sparse matrix times the variables."""
    if isinstance(matrix, np.ndarray):
        rows, columns = matrix.nonzero()
        values = matrix[rows, columns]
    else:
        entries = matrix.tocoo()
        rows, columns, values = entries.row, entries.col, entries.data
    return Affine(((rows, variables[columns], values),), np.zeros(matrix.shape[0]))


def fixed(values: Array | float, factor: int | None = None) -> Affine:
    """Constants, or constants times the variable `factor`, which writes a scaled copy of a set."""
    column = np.atleast_1d(np.asarray(values, dtype=np.float64))
    if factor is None:
        return Affine((), column)
    return Affine(((np.arange(len(column)), np.full(len(column), factor), column),), np.zeros(len(column)))


class Program:
    """Variables and constraints, as they are added."""

    def __init__(self) -> None:
        self.cones: list[Cones] = []
        self.size = 0
        self.rows = 0
        self._parts: list[tuple[Ints, Ints, Floats]] = []
        self._constants: list[Floats] = []
        self._limits: list[Floats] = []

    def variables(self, count: int, low: Floats | float = -np.inf, high: Floats | float = np.inf) -> Ints:
        """New variables. `low` and `high` constrain nothing: they are bounds that the constraints imply."""
        limits = np.empty((2, count))
        limits[0], limits[1] = low, high
        self._limits.append(limits)
        self.size += count
        return np.arange(self.size - count, self.size)

    def require(self, kind: Kind, *parts: Affine) -> slice:
        """The parts, end to end, lie in one cone. Returns their rows."""
        return self.require_all([Cones(kind, sum(len(part.constant) for part in parts))], *parts)

    def require_all(self, cones: list[Cones], *parts: Affine) -> slice:
        """The parts, end to end, lie in a product of cones."""
        first = self.rows
        for part in parts:
            self._parts += [(self.rows + r, c, v) for r, c, v in part.terms]
            self._constants.append(part.constant)
            self.rows += len(part.constant)
        self.cones += [cone for cone in cones if cone.rows]
        return slice(first, self.rows)

    def require_each(self, kind: Kind, *parts: Affine) -> slice:
        """For each i, the parts' entries i lie in a cone."""
        width, copies = len(parts), len(parts[0].constant)
        terms = tuple((width * r + at, c, v) for at, part in enumerate(parts) for r, c, v in part.terms)
        woven = Affine(terms, np.array([part.constant for part in parts]).T.ravel())
        return self.require_all([Cones(kind, width, copies)], woven)

    def assembled(self) -> tuple[Ints, Ints, Floats, Floats, Floats]:
        """The rows, columns and values of G; h; and the variables' implied bounds."""
        none = np.zeros(0, dtype=np.int64)
        rows, columns, values = map(np.concatenate, zip((none, none, np.zeros(0)), *self._parts, strict=True))
        constants = np.concatenate([np.zeros(0), *self._constants])
        return rows, columns, values, constants, np.concatenate(self._limits, axis=1)


def require_hellinger(program: Program, p: Affine, q: Affine, terms: Affine, gap: float) -> slice:
    """Each term is at least ½(√p − √q)². `gap` is the expected size of |√p − √q| relative to √p.

    It is written t·(p + q − t) ≥ ((p − q)/2)², in which nothing cancels when p is close to q.
    """
    small, large = terms * (1 / gap), (p + q - terms) * gap
    return program.require_each("second-order", small + large, small - large, p - q)
