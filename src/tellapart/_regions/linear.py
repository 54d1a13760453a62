"""Regions as images of polytopes and bowls, which is the form that the interior-point solver takes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tellapart._base.arrays import Floats
from tellapart._regions.bowl import Bowl


class CurvedRow(NamedTuple):
    """A bowl on the variables from `first` on. A solver keeps its tangent in this row."""

    row: int
    first: int
    bowl: Bowl

    @property
    def span(self) -> slice:
        return slice(self.first, self.first + len(self.bowl.center))


@dataclass(frozen=True)
class LinearForm:
    """x = offset + Σ part·(its run of z), for lower ≤ z ≤ upper and rows·z ≤ limits.

    A part is a matrix, or a number that stands for that multiple of the identity. The rows where
    `is_equality` hold with equality. `start` is strictly within the bounds, or NaN where any will do.
    """

    lower: Floats
    upper: Floats
    rows: Floats
    limits: Floats
    is_equality: Floats
    start: Floats
    offset: Floats
    parts: tuple[Floats | float, ...] = (1.0,)
    curved: tuple[CurvedRow, ...] = ()

    @staticmethod
    def of_box(lower: Floats, upper: Floats, *, sums_to_one: bool) -> "LinearForm":
        ones, size = np.ones(int(sums_to_one)), len(lower)
        rows = np.ones((len(ones), size))
        return LinearForm(lower, upper, rows, ones, ones, np.full(size, np.nan), np.zeros(size))

    @staticmethod
    def of_point(point: Floats) -> "LinearForm":
        return replace(LinearForm.of_box(point[:0], point[:0], sums_to_one=False), offset=point, parts=())

    @cached_property
    def runs(self) -> list[tuple[Floats | float, slice]]:
        """Each part, and its variables."""
        found, end = [], 0
        for part in self.parts:
            start, end = end, end + (len(self.offset) if isinstance(part, float) else part.shape[1])
            found.append((part, slice(start, end)))
        return found

    @property
    def _is_identity(self) -> bool:
        return len(self.parts) == 1 and isinstance(self.parts[0], float) and self.parts[0] == 1

    @property
    def is_plain(self) -> bool:
        """Whether x is z itself."""
        return self._is_identity and not self.offset.any()

    @property
    def dense_matrix(self) -> Floats:
        size = len(self.offset)
        parts = [part * np.eye(size) if isinstance(part, float) else part for part in self.parts]
        return parts[0] if len(parts) == 1 else np.hstack([np.zeros((size, 0)), *parts])

    @property
    def is_nonnegative(self) -> bool:
        """Whether the bounds alone keep x at least 0."""
        least = self.offset
        for part, run in self.runs:
            if isinstance(part, float):
                least = least + part * (self.lower if part > 0 else self.upper)[run]
            elif min(part.min(initial=0.0), self.lower[run].min(initial=0.0)) < 0:
                return False
        return bool(least.min() >= 0)

    def point(self, z: Floats) -> Floats:
        x = self.offset
        for part, run in self.runs:
            x = x + (part * z[run] if isinstance(part, float) else part @ z[run])
        return x

    def pulled_back(self, directions: Floats) -> Floats:
        """Directions of x, as directions of z."""
        if self._is_identity:
            return directions
        pulled = [directions * part if isinstance(part, float) else directions @ part for part in self.parts]
        return pulled[0] if len(pulled) == 1 else np.concatenate([directions[..., :0], *pulled], axis=-1)

    def mapped(self, matrix: Floats, offset: Floats) -> "LinearForm":
        parts = (self.pulled_back(matrix),) if self.parts else ()
        return replace(self, parts=parts, offset=matrix @ self.offset + offset)

    def with_rows(self, rows: Floats, limits: Floats, is_equality: Floats) -> "LinearForm":
        """With these rows on z, before its own."""
        return replace(
            self,
            rows=np.concatenate([rows, self.rows]),
            limits=np.concatenate([limits, self.limits]),
            is_equality=np.concatenate([is_equality, self.is_equality]),
            curved=tuple(each._replace(row=each.row + len(rows)) for each in self.curved),
        )

    def within(self, bowl: Bowl) -> "LinearForm":
        """With all of z in a bowl."""
        form = self.with_rows(np.zeros((1, len(self.lower))), np.array([bowl.budget]), np.zeros(1))
        return replace(form, curved=(*form.curved, CurvedRow(0, 0, bowl)))

    def plus(self, other: "LinearForm") -> "LinearForm":
        """The sums of a member of each. It has both forms' variables and rows, this one's first."""
        count, width = self.rows.shape
        rows = np.zeros((count + len(other.rows), width + len(other.lower)))
        rows[:count, :width], rows[count:, width:] = self.rows, other.rows
        return LinearForm(
            np.concatenate([self.lower, other.lower]),
            np.concatenate([self.upper, other.upper]),
            rows,
            np.concatenate([self.limits, other.limits]),
            np.concatenate([self.is_equality, other.is_equality]),
            np.concatenate([self.start, other.start]),
            self.offset + other.offset,
            self.parts + other.parts,
            self.curved + tuple(CurvedRow(row + count, at + width, bowl) for row, at, bowl in other.curved),
        )
