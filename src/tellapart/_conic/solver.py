"""Calling Clarabel, and turning what it says into bounds that hold whatever it says."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import clarabel
import numpy as np
from scipy import sparse

from tellapart._base.arrays import EPS, ROUND_OFF, Bools, Floats, sums_by
from tellapart._conic.cones import Cones, into_dual
from tellapart._conic.program import Program
from tellapart._conic.scaling import variable_sizes


@dataclass(frozen=True)
class Solution:
    """The solver's word. `point` is None unless it claims that the point is nearly feasible."""

    point: Floats | None
    multipliers: Floats
    unbounded: bool = False


def _native(cone: Cones) -> list[Any]:
    kinds: dict[str, tuple[Any, list[float]]] = {
        "zero": (clarabel.ZeroConeT, [cone.width]),
        "nonnegative": (clarabel.NonnegativeConeT, [cone.width]),
        "second-order": (clarabel.SecondOrderConeT, [cone.width]),
        "exponential": (clarabel.ExponentialConeT, []),
        "power": (clarabel.PowerConeT, [cone.exponent]),
        "semidefinite": (clarabel.PSDTriangleConeT, [cone.order]),
    }
    make, arguments = kinds[cone.kind]
    return [make(*arguments)] * cone.copies


@lru_cache(maxsize=16)
def _no_squares(size: int) -> Any:
    return sparse.csc_matrix((size, size))


class Solver:
    """One program's constraints, ready for many objectives. `sizes` are the variables' expected sizes."""

    def __init__(self, program: Program, sizes: Floats | None = None) -> None:
        self.cones = program.cones
        assembled = program.assembled()
        self._rows, self._columns, self._values, self._constants, (self._low, self._high) = assembled
        self.sizes = variable_sizes(*assembled) if sizes is None else sizes
        # Clarabel equilibrates by at most 1e4, and would take a bound of 1e-9 for zero.
        sized = self._values * self.sizes[self._columns]
        largest = np.abs(self._constants)
        np.maximum.at(largest, self._rows, np.abs(sized))
        self._cone_of = np.full(program.rows, -1)  # for rows of curved cones, the first row of their cone
        start = 0
        for cone in self.cones:
            block = slice(start, start := start + cone.rows)
            if cone.kind not in ("zero", "nonnegative"):
                self._cone_of[block] = np.arange(block.start, block.stop, cone.width).repeat(cone.width)
                grouped = largest[block].reshape(cone.copies, cone.width)
                grouped[:] = grouped.max(axis=1, keepdims=True)
        self._row_sizes = np.where(largest > 0, largest, 1.0)
        order = np.lexsort((self._rows, self._columns))
        starts = np.searchsorted(self._columns[order], np.arange(program.size + 1)).astype(np.int32)
        entries = (-sized / self._row_sizes[self._rows])[order], self._rows[order].astype(np.int32), starts
        self._matrix = sparse.csc_matrix(entries, shape=(program.rows, program.size))
        self._matrix.sum_duplicates()

    def maximise(
        self, gains: Floats, squares: Floats | None = None, *, size: float = 0.0, tolerance: float = 1e-11
    ) -> Solution:
        """Maximise gains·z − ½ Σ squares·z². `size` is the objective's expected size."""
        size = size or float(np.abs(gains * self.sizes).max()) or 1.0
        quadratic = _no_squares(len(gains))
        if squares is not None:
            quadratic = sparse.diags(squares * self.sizes**2 / size, format="csc")
        settings = clarabel.DefaultSettings()
        settings.verbose = False
        settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = tolerance
        cones = [native for cone in self.cones for native in _native(cone)]
        constants = self._constants / self._row_sizes
        try:
            found = clarabel.DefaultSolver(
                quadratic,
                (-gains * self.sizes / size).tolist(),
                self._matrix,
                constants.tolist(),
                cones,
                settings,
            ).solve()
        except (KeyboardInterrupt, SystemExit, MemoryError):
            raise
        except BaseException:  # a Rust panic is not an Exception
            return Solution(None, np.zeros(len(constants)))
        point, multipliers = np.array(found.x), np.array(found.z)
        multipliers[~np.isfinite(multipliers)] = 0.0
        status = str(found.status)
        usable = (
            "Infeasible" not in status
            and found.r_prim < max(1e-6, 10 * tolerance)
            and np.isfinite(point).all()
        )
        return Solution(
            point * self.sizes if usable else None,
            multipliers * size / self._row_sizes,
            "DualInfeasible" in status,
        )

    def pull(self, multipliers: Floats, rows: slice = slice(None)) -> Floats:
        """Gᵀ·y, over some of the rows."""
        kept = np.zeros_like(multipliers)
        kept[rows] = multipliers[rows]
        return sums_by(self._columns, self._values * kept[self._rows], len(self.sizes))

    def _residual(
        self, gains: Floats, multipliers: Floats, share: float = 1.0
    ) -> tuple[Floats, Floats, Bools]:
        """gains + Gᵀ·y; the size of its terms; and where it points along an unbounded variable."""
        residual = gains + self.pull(multipliers)
        terms = np.abs(gains) + sums_by(
            self._columns, np.abs(self._values * multipliers[self._rows]), len(gains)
        )
        # Each variable's own, so that no choice of units can hide a residual.
        noise = share * ROUND_OFF * terms
        escapes = np.isinf(np.where(residual > 0, self._high, self._low)) & (np.abs(residual) > noise)
        return residual, terms, escapes

    def repaired(self, gains: Floats, multipliers: Floats) -> Floats:
        """Multipliers in the dual cone, corrected until only round-off acts on unbounded variables."""
        given = into_dual(self.cones, multipliers)
        if not self._residual(gains, given, 0.01)[2].any():
            return given
        scaled = np.abs(given) * self._row_sizes
        # First without the constraints that the solver has all but let go. Curved cones need room to move in.
        for idle, room in ((1e-8, 1e-9), (0.0, 1e-9), (1e-8, 1e-7)):
            let_go = (self._cone_of < 0) & (scaled < idle * scaled.max(initial=0.0))
            multipliers = into_dual(self.cones, np.where(let_go, 0.0, given), room)
            for _ in range(4):
                residual, terms, escapes = self._residual(gains, multipliers, 0.01)
                if not escapes.any() or not multipliers.any():
                    break
                multipliers = into_dual(
                    self.cones, multipliers + self._correction(multipliers, residual, terms)
                )
                # What a correction has all but cancelled is meant to be 0.
                multipliers[(self._cone_of < 0) & (np.abs(multipliers) < 1e-6 * np.abs(given))] = 0.0
            if not self._residual(gains, multipliers)[2].any():
                break
        return multipliers

    def _correction(self, multipliers: Floats, residual: Floats, terms: Floats) -> Floats:
        """The least change that cancels the residual, in a metric that tends to stay in the cones.

        One on a linear row moves in proportion to its size. Those of a curved cone mainly grow together.
        """
        from scipy.sparse.linalg import splu

        scaled = multipliers * self._row_sizes
        largest = np.abs(scaled).max()
        scaled /= largest
        curved = np.flatnonzero(self._cone_of >= 0)
        ease = np.sqrt(np.abs(scaled)) * np.where(self._cone_of < 0, 1.0, 1e-4)
        together = sparse.csc_matrix((scaled[curved], (curved, self._cone_of[curved])), (len(ease),) * 2)
        moves = sparse.hstack(
            [sparse.diags(ease), together[:, np.unique(self._cone_of[curved])]], format="csc"
        )
        unbounded = (np.isinf(self._low) | np.isinf(self._high)) & (terms > 0)
        weights = 1 / np.maximum((terms * self.sizes)[unbounded] / largest, 1e-6)
        effects = sparse.diags(weights) @ self._matrix[:, unbounded].T @ moves
        ridge = [
            sparse.identity(count) * size for count, size in zip(effects.shape, (-1e-9, 1e-9), strict=True)
        ]
        right = np.r_[np.zeros(effects.shape[1]), weights * (residual * self.sizes)[unbounded]]
        try:
            amounts = splu(sparse.bmat([[ridge[1], effects.T], [effects, ridge[0]]], format="csc")).solve(
                right
            )
        except RuntimeError:
            return np.zeros_like(multipliers)
        return np.asarray(moves @ amounts[: effects.shape[1]] / self._row_sizes)

    def bound(self, gains: Floats, multipliers: Floats) -> float:
        """An upper bound on gains·z over the constraints, by weak duality, from any multipliers."""
        with np.errstate(all="ignore"):
            multipliers = self.repaired(gains, multipliers)
            residual, terms, escapes = self._residual(gains, multipliers)
            low, high = (np.where(np.isinf(side), 0.0, side) for side in (self._low, self._high))
            value = self._constants @ multipliers + np.where(residual > 0, high, low) @ residual
            reach = np.maximum(np.abs(low), np.abs(high))
            value += (len(multipliers) + 8) * EPS * (np.abs(self._constants) @ np.abs(multipliers))
            value += (np.bincount(self._columns, minlength=len(gains)) + 8) * EPS * terms @ reach
        return np.inf if escapes.any() or np.isnan(value) else float(value)

    def resized(self, point: Floats, *, ratio: float = 1e-4) -> Floats:
        """Sizes for a second solve: those of a first solution, but not many orders smaller at once."""
        return np.maximum(np.abs(point), ratio * self.sizes)
