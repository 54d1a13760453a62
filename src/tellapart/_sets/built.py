"""Sets made from another set."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tellapart._base.errors import InputError
from tellapart._base.vectors import as_floats, as_number, as_rows, as_vector, in_row_order
from tellapart._regions.combined import ImageRegion, ScaledRegion
from tellapart._regions.region import EmptyRegion, Region
from tellapart._schemes.gaussian import Gaussian
from tellapart._schemes.scheme import Scheme, check_scheme
from tellapart._sets.base import Binding, Set, attempt, check_set, snapshot


@dataclass(frozen=True, eq=False, repr=False)
class Scaled(Set):
    """A member times a factor from `low` to `high`, which may be infinite."""

    set: Set
    low: float
    high: float

    def uncut(self, binding: Binding) -> list[Region | EmptyRegion]:
        low = as_number(self.low, "The lowest factor", low=0)
        unlimited = isinstance(self.high, float) and self.high == math.inf
        high = math.inf if unlimited else as_number(self.high, "The highest factor", low=low)
        return [attempt(ScaledRegion, piece, low, high) for piece in check_set(self.set).uncut(binding)]

    def pieces(self, binding: Binding) -> list[Region | EmptyRegion]:
        return [attempt(binding.cut, piece) for piece in self.uncut(binding)]


@dataclass(frozen=True, eq=False, repr=False)
class Image(Set):
    """matrix·z + offset for z in `of`. z is any real vector, unless `space` names its scheme."""

    matrix: Any
    of: Set
    offset: Any = field(default=None, kw_only=True)
    space: Scheme | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        for name in ("matrix", "offset"):
            object.__setattr__(self, name, snapshot(getattr(self, name)))

    def pieces(self, binding: Binding) -> list[Region | EmptyRegion]:
        names, what, given = binding.scheme.names, "The image's matrix", self.matrix
        matrix = as_floats(given.toarray() if hasattr(given, "toarray") else given, what)
        if matrix.ndim != 2 or matrix.shape[0] != len(names) or not matrix.size:
            raise InputError(
                f"{what} must have {len(names)} rows, one per {names.what}, not shape {matrix.shape}."
            )
        space = Gaussian(matrix.shape[1]) if self.space is None else check_scheme(self.space)
        matrix = as_rows(
            given if hasattr(given, "columns") else matrix, space.names, f"The rows of {what.lower()}"
        )
        matrix = in_row_order(matrix, given, names)
        offset = np.zeros(len(names)) if self.offset is None else as_vector(self.offset, names, "The offset")
        inner = check_set(self.of).pieces(Binding(space))
        return [attempt(binding.cut, attempt(ImageRegion, matrix, piece, offset)) for piece in inner]
