"""Points, boxes, polytopes, hulls and ellipsoids: the sets that every scheme takes."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tellapart._base.arrays import Floats
from tellapart._base.errors import InputError
from tellapart._base.vectors import as_floats, as_number, as_rows, as_vector, is_labelled
from tellapart._regions.ellipsoid import EllipsoidRegion
from tellapart._regions.hull import HullRegion
from tellapart._regions.polytope import cut, stacked
from tellapart._regions.region import EmptyRegion, Region
from tellapart._schemes.spread import Spread
from tellapart._sets.base import Binding, ConvexSet, Described, Set, attempt, check_piece_count
from tellapart._sets.constraints import parse_constraints


@dataclass(frozen=True, eq=False, repr=False)
class Point(Described):
    """One parameter."""

    value: Any

    def region(self, binding: Binding) -> Region:
        point = binding.scheme.parameter(self.value, "The point")
        return binding.box(point, point)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Box(Described):
    """Bounds per entry, or one bound for all. An entry not named is free."""

    lower: Any = None
    upper: Any = None

    def bounds(self, binding: Binding) -> tuple[Floats, Floats]:
        names = binding.scheme.names

        def side(value: Any, what: str, free: float) -> Floats:
            if value is None or isinstance(value, int | float):
                return np.full(len(names), free if value is None else as_floats(value, what, infinite=True))
            return as_vector(value, names, what, missing=free, infinite=True)

        return side(self.lower, "The lower bound", -np.inf), side(self.upper, "The upper bound", np.inf)

    def region(self, binding: Binding) -> Region:
        lower, upper = self.bounds(binding)
        if (crossed := lower > upper).any():
            at = crossed.argmax()
            name = binding.scheme.names[at]
            raise EmptyRegion(f"the lower bound of {name!r}, {lower[at]:g}, is above its upper bound")
        return binding.box(lower, upper)


@dataclass(frozen=True, eq=False, repr=False)
class Outside(Set):
    """The parameters with some entry on or beyond the bounds of a box."""

    box: Box

    def pieces(self, binding: Binding) -> list[Region | EmptyRegion]:
        if not isinstance(self.box, Box):
            raise InputError(f"Outside takes a Box, not {type(self.box).__name__}.")
        lower, upper = self.box.bounds(binding)
        if (lower > upper).any():
            raise InputError("The box of Outside has a lower bound above its upper bound.")
        floors, caps = np.flatnonzero(lower > -np.inf), np.flatnonzero(upper < np.inf)
        check_piece_count(len(floors) + len(caps))
        at = np.arange(len(lower))
        pieces = [attempt(binding.box, None, np.where(at == i, lower, np.inf)) for i in floors]
        pieces += [attempt(binding.box, np.where(at == i, upper, -np.inf), None) for i in caps]
        return pieces or [EmptyRegion("no parameter lies beyond its box")]


@dataclass(frozen=True, eq=False, repr=False)
class Ellipsoid(Described):
    """(x − center)ᵀ matrix⁻¹ (x − center) ≤ radius². Without a matrix, a ball."""

    center: Any
    radius: float
    matrix: Any = field(default=None, kw_only=True)

    def region(self, binding: Binding) -> Region:
        scheme = binding.scheme
        center = as_vector(self.center, scheme.names, "The center", missing=scheme.unnamed)
        radius = as_number(self.radius, "The radius", low=0)
        shape = Spread(1.0 if self.matrix is None else self.matrix, scheme.names, "The ellipsoid's matrix")
        if radius == 0:
            return Point(center).region(binding)
        return binding.cut(EllipsoidRegion(center, radius, shape))


@dataclass(frozen=True, eq=False, repr=False)
class Polytope(Described):
    """A·x ≤ b, and A_eq·x = b_eq. The matrices may be sparse."""

    A: Any
    b: Any
    A_eq: Any = field(default=None, kw_only=True)
    b_eq: Any = field(default=None, kw_only=True)

    def region(self, binding: Binding) -> Region:
        rows, limits = _system(self.A, self.b, binding, "A", "b")
        equations, values = _system(self.A_eq, self.b_eq, binding, "A_eq", "b_eq")
        if len(values):
            rows = stacked([rows, equations])
        is_equality = np.arange(len(limits) + len(values)) >= len(limits)
        return cut(binding.box(), rows, np.concatenate([limits, values]), is_equality)


def _system(matrix: Any, vector: Any, binding: Binding, left: str, right: str) -> tuple[Any, Floats]:
    names = binding.scheme.names
    if (matrix is None) != (vector is None):
        raise InputError(f"A polytope needs both {left} and {right}, or neither.")
    limits = np.zeros(0) if vector is None else np.atleast_1d(as_floats(vector, right))
    if matrix is None or (isinstance(matrix, list) and not matrix):
        rows = np.zeros((0, len(names)))
    elif hasattr(matrix, "tocsr") and matrix.shape[1:] == (len(names),):
        from scipy import sparse

        rows = sparse.csr_array(matrix, dtype=np.float64)
        as_floats(rows.data, left)
    else:
        one_row = is_labelled(matrix) and not hasattr(matrix, "columns") and not hasattr(matrix, "tocsr")
        rows = as_rows([matrix] if one_row else matrix, names, f"The rows of {left}")
    if limits.shape != rows.shape[:1]:
        raise InputError(
            f"{right} must have {rows.shape[0]} entries, one per row of {left}, not {limits.size}."
        )
    return rows, limits


@dataclass(frozen=True, eq=False, repr=False, init=False)
class Constraints(ConvexSet):
    """Linear constraints typed with the scheme's names, such as "yes - no >= 0.1". They are never run."""

    constraints: tuple[str, ...]

    def __init__(self, *constraints: str) -> None:
        listed = (
            constraints[0] if len(constraints) == 1 and isinstance(constraints[0], list | tuple) else None
        )
        object.__setattr__(self, "constraints", constraints if listed is None else tuple(listed))

    def region(self, binding: Binding) -> Region:
        return cut(binding.box(), *parse_constraints(self.constraints, binding.scheme.names))

    def __repr__(self) -> str:
        return f"Constraints({', '.join(map(repr, self.constraints))})"


@dataclass(frozen=True, eq=False, repr=False)
class Hull(Described):
    """Mixtures of the rows."""

    points: Any

    def region(self, binding: Binding) -> Region:
        scheme = binding.scheme
        points = as_rows(self.points, scheme.names, "The points of a hull", missing=scheme.unnamed)
        if not len(points):
            raise EmptyRegion("its hull has no points")
        if scheme.sums_to_one:
            points = scheme.in_range(points, "Each point of a hull")
        return binding.cut(HullRegion(points))
