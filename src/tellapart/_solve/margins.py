"""Labelled rows in standard units, as the linear map from coefficients to margins."""

import numpy as np

from tellapart._base.arrays import Floats
from tellapart._base.errors import InputError


class Margins:
    """A row's margin is its label times its score. The last coefficient is the intercept.

    Columns are centred and scaled on the way, so the rows are seldom copied. The ridge is
    ½ Σ penalties·coefficients².
    """

    def __init__(self, rows: Floats, labels: Floats, ridge: float) -> None:
        self.count, self._labels = len(rows), labels
        self._origin, self._basis = np.zeros(rows.shape[1]), None
        middle, squares = _moments(rows)
        if rows.shape[1] > self.count or not (squares - middle**2 > 1e-4 * squares).all():
            # An offset that dwarfs a column's spread would cancel its digits.
            self._origin, rows = rows[0], rows - rows[0]
            if rows.shape[1] > self.count:  # the weights lie in the span of the rows
                self._basis = np.linalg.qr(rows.T)[0]
                rows = rows @ self._basis
            middle, squares = _moments(rows)
        if rows[:, squares < 1e-200].any():
            raise InputError("X has a column that varies by less than 1e-100: rescale it.")
        scales = np.sqrt(np.maximum(squares - middle**2, 0.0) + ridge)
        scales[scales <= (0.0 if self._basis is None else 1e-13 * scales.max())] = np.inf
        self._rows, self._middle, self._scales = rows, middle, scales
        self.size = len(scales) + 1
        self.penalties = np.append(ridge / scales**2, 0.0)

    def __call__(self, coefficients: Floats) -> Floats:
        weights = coefficients[:-1] / self._scales
        return np.asarray((self._rows @ weights + (coefficients[-1] - self._middle @ weights)) * self._labels)

    def mean(self, amounts: Floats) -> Floats:
        """The mean of each margin's gradient times its amount."""
        signed = amounts * self._labels
        total = signed.sum()
        centred = signed @ self._rows - total * self._middle
        return np.asarray(np.append(centred / self._scales, total) / self.count)

    def matrix(self, which: slice = slice(None)) -> Floats:
        """Some rows of the map."""
        labels = self._labels[which, None]
        found = np.empty((len(labels), self.size))
        np.subtract(self._rows[which], self._middle, out=found[:, :-1])
        found[:, -1] = 1.0
        found /= np.append(self._scales, 1.0)
        found *= labels
        return found

    @property
    def norm(self) -> Floats:
        """Penalties in proportion to the squared length of the weights."""
        least = self._scales.min()
        return np.asarray(np.append(min(least, 1e300) / self._scales, 0.0) ** 2)

    def in_own_units(self, coefficients: Floats) -> tuple[Floats, float]:
        """The weights and the offset."""
        weights = coefficients[:-1] / self._scales
        offset = coefficients[-1] - weights @ self._middle
        weights = weights if self._basis is None else self._basis @ weights
        return weights + 0.0, float(offset - weights @ self._origin)


def _moments(rows: Floats) -> tuple[Floats, Floats]:
    """Each column's mean and mean square."""
    with np.errstate(over="ignore"):
        squares = np.einsum("ij,ij->j", rows, rows) / len(rows)
    if not squares.max() < 1e200:
        raise InputError("X has a column whose values are beyond 1e100: rescale it.")
    return np.full(len(rows), 1 / len(rows)) @ rows, squares
