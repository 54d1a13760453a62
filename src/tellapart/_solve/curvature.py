"""The distance between two images, with its gradient and the Newton systems of its Hessian."""

from abc import abstractmethod

import numpy as np

from tellapart._base.arrays import Bools, Floats
from tellapart._regions.central_path import Objective, Solve
from tellapart._regions.linear import LinearForm
from tellapart._schemes.counting import TINY
from tellapart._schemes.gaussian import Gaussian
from tellapart._schemes.scheme import Scheme

_MOST_DENSE_UNKNOWNS = 4000
_SIDES = np.array([[1.0], [-1.0]])


class Curvature(Objective):
    """An objective of both forms' variables, and the detector's weights at the latest point."""

    def __init__(self, first: LinearForm, second: LinearForm, *, by_entry: bool = True) -> None:
        """With `by_entry`, the objective is a sum over entries, so variables of one entry are cheap."""
        self.first, self.second, self.split = first, second, len(first.lower)
        self.weights = np.zeros(len(first.offset))
        runs = [(side, *run) for side, form in enumerate((first, second)) for run in form.runs]
        self._plain = all(form.is_plain for form in (first, second))
        blocks = [(side, part) for side, part, _ in runs if by_entry and isinstance(part, float)]
        self._blocks = np.array([[part * (side == 0), part * side] for side, part in blocks]).reshape(-1, 2)
        self._matrices = [(side, part) for side, part, _ in runs if not isinstance(part, float)]
        self._local = np.repeat(
            [by_entry and isinstance(part, float) for _, part, _ in runs],
            [run.stop - run.start for _, _, run in runs],
        )

    @property
    def dense_unknowns(self) -> int:
        return len(self._local) - len(self._blocks) * len(self.weights)

    @property
    def is_dense(self) -> bool:
        return not len(self._blocks)

    def pair(self, z: Floats) -> Floats:
        """The two members, as rows."""
        if self._plain:
            return z.reshape(2, -1)
        return np.array([self.first.point(z[: self.split]), self.second.point(z[self.split :])])

    def pulled_back(self, directions: Floats) -> Floats:
        if self._plain:
            return directions.ravel()
        return np.concatenate([self.first.pulled_back(directions[0]), self.second.pulled_back(directions[1])])

    @abstractmethod
    def stretches(self) -> Floats:
        """Rows a and b, where the Hessian in (p, q) is that of ½ Σ (a·p + b·q)²."""

    def gram(self) -> Floats:
        a, b = self.stretches()
        stacked = np.hstack([a[:, None] * self.first.dense_matrix, b[:, None] * self.second.dense_matrix])
        return np.asarray(stacked.T @ stacked)

    def factor(self, barrier: Floats, moves: Bools) -> Solve:
        if self.is_dense:
            return _cholesky(self.gram().copy(), barrier, moves)
        stretches, size = self.stretches(), len(self.weights)
        local = self._local if self._matrices else slice(None)
        stretch = self._blocks.dot(stretches)
        given, free = barrier[local].reshape(-1, size), moves[local].reshape(-1, size)
        # A little damping changes the path but not where it ends, and keeps the last systems solvable.
        give = free / np.maximum(given, np.where(given, 1e-9, 1e-7) * (stretch * stretch + TINY))
        # Each entry's variables meet in one square, so Sherman and Morrison's formula solves for them.
        lever = stretch * give
        kept = 1 / (1 + np.add.reduce(stretch * lever))
        if self._matrices:
            columns = np.hstack([stretches[side][:, None] * part for side, part in self._matrices])
            weighted = columns * np.sqrt(kept)[:, None]
            solve_dense = _cholesky(weighted.T @ weighted, barrier[~self._local], moves[~self._local])

        def solve(rows: Floats) -> Floats:
            own = rows[:, local].reshape(len(rows), len(give), size)
            square, alone = np.einsum("mkn,kn->mn", own, lever * kept), give * own
            if not self._matrices:
                alone -= lever * square[:, None]
                return np.asarray(alone).reshape(rows.shape)
            found = np.empty_like(rows)
            found[:, ~self._local] = dense = solve_dense(rows[:, ~self._local] - square @ columns)
            square += dense @ columns.T * kept
            found[:, local] = (alone - lever * square[:, None]).reshape(len(rows), give.size)
            return found

        return solve


def _cholesky(system: Floats, barrier: Floats, moves: Bools) -> Solve:
    from scipy.linalg import cho_solve

    # A free variable gets a little damping too.
    diagonal = system.diagonal() * np.where(barrier > 0, 1 + 1e-14, 1 + 1e-9) + barrier + TINY
    np.fill_diagonal(system, np.where(moves, diagonal, 1e200))
    # NumPy's and SciPy's thread pools slow each other down, so the heavy work stays in NumPy's.
    factor = np.linalg.cholesky(system).T, False
    return lambda rows: np.asarray(cho_solve(factor, rows.T, check_finite=False).T)


class Hellinger(Curvature):
    """The saddle form: the largest Σ p(1 − e⁻ʷ) + q(1 − eʷ) over the weights w, halved.

    The weights take their own Newton steps. Read off p/q, they would jump about wherever both tend to 0.
    """

    boldness = 0.998
    _members: Floats
    _growth: Floats
    _mass: Floats
    _lag: Floats

    @property
    def typical(self) -> float:
        return 0.1 * float(self._members.sum()) or super().typical

    def at(self, z: Floats, length: float = 0.0) -> tuple[float, Floats]:
        members = self.pair(z)
        if length:
            step = length * self._lag + np.add.reduce((members - self._members) * self._growth) / self._mass
            # A step of at most 1 keeps the exponentials in range for as long as the method runs.
            self.weights = self.weights + step / np.maximum(np.abs(step), 1.0)
        exponents = _SIDES * -self.weights
        self._members, self._growth = members, np.exp(exponents) * _SIDES
        terms, roots = members * self._growth, np.sqrt(members)
        self._mass = terms[0] - terms[1] + TINY
        self._lag = (terms[0] + terms[1]) / self._mass
        gaps = roots[0] - roots[1]
        return float(gaps.dot(gaps)) / 2, self.pulled_back(self._lag * self._growth - np.expm1(exponents)) / 2

    def stretches(self) -> Floats:
        return np.asarray((self._mass > TINY) / np.sqrt(2 * self._mass) * self._growth)


class Mahalanobis(Curvature):
    def __init__(self, scheme: Gaussian, first: LinearForm, second: LinearForm) -> None:
        super().__init__(first, second, by_entry=scheme.spread.is_diagonal)
        self.scheme = scheme
        self._gram: Floats | None = None

    def at(self, z: Floats, length: float = 0.0) -> tuple[float, Floats]:
        p, q = self.pair(z)
        self.weights = self.scheme.weights(p, q)
        half = self.weights / 2
        return float(half @ (p - q)) / 2, self.pulled_back(_SIDES * half)

    def stretches(self) -> Floats:
        return np.asarray(_SIDES * 0.5 / self.scheme.spread.root)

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
        if not (first.is_nonnegative and second.is_nonnegative):
            return None
    if found.is_dense and not found.dense_unknowns:
        return None  # two points
    return found if found.dense_unknowns <= min(_MOST_DENSE_UNKNOWNS, 1e8 / scheme.size) else None
