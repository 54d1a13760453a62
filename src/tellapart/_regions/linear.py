"""Regions that are images of polytopes, in the form that the interior-point solver takes."""

from dataclasses import dataclass, replace

import numpy as np

from tellapart._base.arrays import Floats


@dataclass(frozen=True)
class LinearForm:
    """x = matrix·z + offset (x = z without a matrix), for lower ≤ z ≤ upper and rows·z ≤ limits.

    The rows where `is_equality` hold with equality.
    """

    lower: Floats
    upper: Floats
    rows: Floats
    limits: Floats
    is_equality: Floats
    matrix: Floats | None = None
    offset: Floats | float = 0.0

    @staticmethod
    def of_box(lower: Floats, upper: Floats, *, sums_to_one: bool) -> "LinearForm":
        ones = np.ones(int(sums_to_one))
        return LinearForm(lower, upper, np.ones((len(ones), len(lower))), ones, ones)

    @property
    def dense_matrix(self) -> Floats:
        return np.eye(len(self.lower)) if self.matrix is None else self.matrix

    def point(self, z: Floats) -> Floats:
        return z if self.matrix is None else self.matrix @ z + self.offset

    def mapped(self, matrix: Floats, offset: Floats) -> "LinearForm":
        moved = matrix @ np.broadcast_to(self.offset, matrix.shape[1]) + offset
        return replace(self, matrix=matrix if self.matrix is None else matrix @ self.matrix, offset=moved)

    def beside(self, other: "LinearForm") -> "LinearForm":
        """Both forms' variables and rows, with no matrix."""
        rows = np.zeros((len(self.rows) + len(other.rows), len(self.lower) + len(other.lower)))
        rows[: len(self.rows), : len(self.lower)] = self.rows
        rows[len(self.rows) :, len(self.lower) :] = other.rows
        return LinearForm(
            np.concatenate([self.lower, other.lower]),
            np.concatenate([self.upper, other.upper]),
            rows,
            np.concatenate([self.limits, other.limits]),
            np.concatenate([self.is_equality, other.is_equality]),
        )

    def plus(self, other: "LinearForm") -> "LinearForm":
        """The sums of a member of each."""
        matrix = np.hstack([self.dense_matrix, other.dense_matrix])
        return replace(self.beside(other), matrix=matrix, offset=self.offset + other.offset)
