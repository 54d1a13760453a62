"""The distance between two images, with its gradient and the Newton systems of its Hessian."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from tellapart._base.arrays import Bools, Floats
from tellapart._regions.linear import LinearForm
from tellapart._schemes.counting import TINY, hellinger
from tellapart._schemes.gaussian import Gaussian
from tellapart._schemes.scheme import Scheme

Solve: TypeAlias = Callable[[Floats], Floats]
_MOST_DENSE_UNKNOWNS = 4000


class Curvature(ABC):
    """An objective of both forms' variables, and the detector's weights at the latest point."""

    boldness = 0.995

    def __init__(self, first: LinearForm, second: LinearForm) -> None:
        self.first, self.second, self.split = first, second, len(first.lower)
        self.weights = np.zeros(len(first.point(np.zeros(self.split))))

    def pair(self, z: Floats) -> tuple[Floats, Floats]:
        return self.first.point(z[: self.split]), self.second.point(z[self.split :])

    def pulled_back(self, first: Floats, second: Floats) -> Floats:
        forms = (first, self.first), (second, self.second)
        return np.concatenate([part if form.matrix is None else part @ form.matrix for part, form in forms])

    @abstractmethod
    def at(self, z: Floats, length: float = 0.0) -> tuple[float, Floats]:
        """Move to z, which is `length` of a Newton step away, and give the value and the gradient there."""

    @abstractmethod
    def stretches(self) -> tuple[Floats, Floats]:
        """(a, b), where the Hessian in (p, q) is that of ½ Σ (a·p − b·q)²."""

    def gram(self) -> Floats:
        a, b = self.stretches()
        stacked = np.hstack([a[:, None] * self.first.dense_matrix, -b[:, None] * self.second.dense_matrix])
        return stacked.T @ stacked

    @property
    def separable(self) -> bool:
        return self.first.matrix is None and self.second.matrix is None

    def factor(self, barrier: Floats, moves: Bools) -> Solve:
        """Solves (Hessian + diag(barrier))·x = each row, holding still the variables that cannot move."""
        if self.separable:
            return self._factor_pairs(barrier, moves)
        from scipy.linalg import cho_solve

        system = self.gram().copy()
        # A free variable gets a little damping, which changes the path but not where it ends.
        diagonal = system.diagonal() * np.where(barrier > 0, 1 + 1e-14, 1 + 1e-9) + barrier + TINY
        np.fill_diagonal(system, np.where(moves, diagonal, 1e200))
        # NumPy's and SciPy's thread pools slow each other down, so the heavy work stays in NumPy's.
        factor = np.linalg.cholesky(system).T, False
        return lambda rows: np.asarray(cho_solve(factor, rows.T, check_finite=False).T)

    def _factor_pairs(self, barrier: Floats, moves: Bools) -> Solve:
        split = self.split
        stretch, free = np.array(self.stretches()) * moves.reshape(2, split), moves.reshape(2, split)
        squares, given = stretch**2, barrier.reshape(2, split)
        # A little damping changes the path but not where it ends, and keeps the last systems solvable.
        given = np.maximum(given, np.where(given > 0, 1e-9, 1e-7) * squares + ~free)
        determinant = squares[0] * given[1] + (squares[1] + given[1]) * given[0]
        own, shared = (squares + given)[::-1] * free / determinant, stretch[0] * stretch[1] / determinant

        def solve(rows: Floats) -> Floats:
            halves = rows.reshape(len(rows), 2, split)
            return np.asarray(own * halves + shared * halves[:, ::-1]).reshape(rows.shape)

        return solve


class Hellinger(Curvature):
    """The saddle form: the largest Σ p(1 − e⁻ʷ) + q(1 − eʷ) over the weights w, halved.

    The weights take their own Newton steps. Read off p/q, they would jump about wherever both tend to 0.
    """

    boldness = 0.998
    _p: Floats
    _q: Floats
    _ratio: Floats
    _mass: Floats
    _lag: Floats

    def at(self, z: Floats, length: float = 0.0) -> tuple[float, Floats]:
        p, q = self.pair(z)
        if length:
            step = (
                length * self._lag + ((p - self._p) / self._ratio - (q - self._q) * self._ratio) / self._mass
            )
            # A step of at most 1 keeps the exponentials in range for as long as the method runs.
            self.weights = self.weights + step / np.maximum(np.abs(step), 1.0)
        self._p, self._q, self._ratio = p, q, np.exp(self.weights)
        left, right = p / self._ratio, q * self._ratio
        self._mass = left + right + TINY
        self._lag = (left - right) / self._mass
        slopes = (
            self._lag / self._ratio - np.expm1(-self.weights),
            -self._lag * self._ratio - np.expm1(self.weights),
        )
        return hellinger(p, q), self.pulled_back(*slopes) / 2

    def stretches(self) -> tuple[Floats, Floats]:
        common = (self._mass > TINY) / np.sqrt(2 * self._mass)
        return common / self._ratio, common * self._ratio


class Mahalanobis(Curvature):
    def __init__(self, scheme: Gaussian, first: LinearForm, second: LinearForm) -> None:
        super().__init__(first, second)
        self.scheme = scheme
        self._gram: Floats | None = None

    @property
    def separable(self) -> bool:
        return super().separable and self.scheme.spread.is_diagonal

    def at(self, z: Floats, length: float = 0.0) -> tuple[float, Floats]:
        p, q = self.pair(z)
        self.weights = self.scheme.weights(p, q)
        half = self.weights / 2
        return float(half @ (p - q)) / 2, self.pulled_back(half, -half)

    def stretches(self) -> tuple[Floats, Floats]:
        return (0.5 / self.scheme.spread.root,) * 2

    def gram(self) -> Floats:
        if self._gram is None:
            stacked = self.scheme.spread.whiten(
                np.hstack([self.first.dense_matrix, -self.second.dense_matrix])
            )
            self._gram = stacked.T @ stacked / 4
        return self._gram


def curvature_of(scheme: Scheme, first: LinearForm, second: LinearForm) -> Curvature | None:
    """The objective, unless the dense systems would be too large or a rate could turn negative on the way."""
    found: Curvature
    if isinstance(scheme, Gaussian):
        found = Mahalanobis(scheme, first, second)
    else:
        found = Hellinger(first, second)
        parts = (part for form in (first, second) for part in (form.lower, form.matrix, form.offset))
        if any(np.min(part, initial=0.0) < 0 for part in parts if part is not None):
            return None
    unknowns = len(first.lower) + len(second.lower)
    return found if found.separable or 0 < unknowns <= min(_MOST_DENSE_UNKNOWNS, 1e8 / scheme.size) else None
