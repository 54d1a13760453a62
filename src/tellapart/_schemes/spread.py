"""A positive definite matrix, kept diagonal when it is."""

from typing import Any

import numpy as np

from tellapart._base.arrays import EPS, Floats
from tellapart._base.errors import InputError
from tellapart._base.names import Names
from tellapart._base.vectors import as_floats, as_rows, as_vector, in_row_order, is_labelled


class Spread:
    """A covariance, or the shape of an ellipsoid: `matrix` = `root`·`root`ᵀ. Both are vectors if diagonal."""

    def __init__(self, value: Any, names: Names, what: str) -> None:
        self.matrix = _as_matrix(value, names, what)
        self.is_diagonal = self.matrix.ndim == 1
        self.variances = self.matrix if self.is_diagonal else self.matrix.diagonal()
        if self.variances.min() <= 0:
            name = names[self.variances.argmin()]
            raise InputError(f"{what} must be positive definite, but its entry for {name!r} is not above 0.")
        self.root = np.sqrt(self.variances)
        if not self.is_diagonal:
            if (np.abs(self.matrix - self.matrix.T) > 1e-6 * np.outer(self.root, self.root)).any():
                raise InputError(f"{what} must be symmetric.")
            self.matrix = (self.matrix + self.matrix.T) / 2
            try:
                self.root = np.linalg.cholesky(self.matrix).astype(np.float64)
                if (self.root.diagonal() ** 2 < 4 * len(names) * EPS * self.variances).any():
                    raise np.linalg.LinAlgError
            except np.linalg.LinAlgError:
                raise InputError(
                    f"{what} must be positive definite: drop any {names.what} that the others determine."
                ) from None

    def whiten(self, columns: Floats, *, transposed: bool = False) -> Floats:
        """root⁻¹·columns, or root⁻ᵀ·columns."""
        if self.is_diagonal:
            return np.asarray((columns.T / self.root).T)
        from scipy.linalg import solve_triangular

        return np.asarray(
            solve_triangular(self.root, columns, lower=True, trans=int(transposed), check_finite=False)
        )

    def solve(self, vector: Floats) -> Floats:
        """matrix⁻¹·vector."""
        return self.whiten(self.whiten(vector), transposed=True)

    def times(self, rows: Floats) -> Floats:
        return rows * self.matrix if self.is_diagonal else rows @ self.matrix

    def quadratic(self, rows: Floats) -> Floats:
        """Each row's aᵀ·matrix·a, never too low."""
        sizes = np.abs(rows) @ np.sqrt(self.variances)
        value = (self.times(rows) * rows).sum(axis=-1)
        return np.asarray(value + (rows.shape[-1] + 4) * EPS * (value if self.is_diagonal else sizes**2))

    def colour(self, rows: Floats) -> Floats:
        """Rows of white noise, given this covariance."""
        return rows * self.root if self.is_diagonal else rows @ self.root.T


def _as_matrix(value: Any, names: Names, what: str) -> Floats:
    if hasattr(value, "columns"):
        matrix = in_row_order(as_rows(value, names, what, missing=None), value, names)
    elif is_labelled(value):
        return as_vector(value, names, what, missing=None)
    else:
        matrix = as_floats(value.toarray() if hasattr(value, "toarray") else value, what)
    if matrix.ndim < 2:
        return np.full(len(names), matrix) if matrix.ndim == 0 else as_vector(matrix, names, what).copy()
    if matrix.shape != (len(names), len(names)):
        raise InputError(f"{what} must be {len(names)} by {len(names)}, not of shape {matrix.shape}.")
    diagonal = matrix.diagonal().copy()
    return diagonal if np.count_nonzero(matrix) == np.count_nonzero(diagonal) else matrix
