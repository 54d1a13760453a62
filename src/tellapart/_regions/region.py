"""A convex region, and what any region can do given only its conic form."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from tellapart._base.arrays import Bools, Floats, Ints, sums_by
from tellapart._base.errors import SolverError
from tellapart._conic.program import Program, each, fixed, sums

if TYPE_CHECKING:
    from tellapart._conic.solver import Solver
    from tellapart._regions.bowl import Bowl
    from tellapart._regions.linear import LinearForm


class EmptyRegion(Exception):
    """A region is proved to have no member. The argument says why, as a clause."""


class Region(ABC):
    """A closed convex set. `lower` and `upper` are a box around it, not always the least one.

    Solvers and bounds ask what a region can do. `closed_form` says that `support` calls no solver;
    `searches`, that it still costs more than reading a solver's multipliers; `responds`, that `best_response`
    works; `smooth`, that `farthest` works and varies smoothly.
    """

    closed_form = False
    searches = False
    responds = False
    smooth = False

    def __init__(self, lower: Floats, upper: Floats) -> None:
        self.lower, self.upper, self.size = lower, upper, len(lower)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "_solver"}

    @abstractmethod
    def constrain(self, program: Program, x: Ints, factor: int | None = None) -> None:
        """Require x to be a member, or a member times the variable `factor`."""

    def declare(self, program: Program, factor: int | None = None) -> Ints:
        """New variables that range over the region."""
        x = program.variables(self.size, *((self.lower, self.upper) if factor is None else ()))
        self.constrain(program, x, factor)
        return x

    @cached_property
    def allowed(self) -> Bools:
        """For probabilities and rates: False where every member is proved to be 0."""
        return self.upper > 0

    def _build_solver(self, sizes: Floats | None = None) -> "Solver":
        from tellapart._conic.solver import Solver

        program = Program()
        self.declare(program)
        return Solver(program, sizes)

    @cached_property
    def _solver(self) -> "Solver":
        return self._build_solver()

    def _maximise(self, direction: Floats) -> tuple[float, Floats | None]:
        """A proved bound on direction·x, and a member that nearly reaches it."""
        solver, best, member = self._solver, np.inf, None
        gains = np.r_[direction, np.zeros(len(solver.sizes) - self.size)]
        for _ in range(3):
            found = solver.maximise(gains)
            if found.unbounded:
                break
            best = min(best, solver.bound(gains, found.multipliers))
            if found.point is None:
                break
            member = found.point[: self.size]
            if abs(best - direction @ member) <= 1e-8 * np.abs(direction) @ np.abs(member):
                break
            solver = self._build_solver(solver.resized(found.point))
        return best, member

    def support(self, directions: Floats) -> Floats:
        """For each row a, a number that is proved to be at least a·x for every member x."""
        from tellapart._regions.box import box_support

        bounds = box_support(directions, self.lower, self.upper)
        for at in np.flatnonzero(directions.any(axis=1)):
            bounds[at] = min(bounds[at], self._maximise(directions[at])[0])
        return bounds

    def support_given(self, directions: Floats, prices: Floats) -> Floats:
        """`support`, perhaps sooner, with the help of prices on the rows of `linear_form`."""
        return self.support(directions)

    def quick_support(self, directions: Floats) -> Floats:
        """`support` for very many rows that rise from entry to entry. It may be looser."""
        return self.support(directions)

    def farthest(self, direction: Floats) -> Floats:
        """A member with the largest direction·x, or any member if there is no largest."""
        member = self._maximise(direction)[1]
        return self.member if member is None else member

    def best_response(self, rival: Floats) -> Floats:
        """The member nearest to a parameter, when entries are independent but for a sum of 1."""
        raise NotImplementedError

    @cached_property
    def member(self) -> Floats:
        """A member, well inside if possible. Raises EmptyRegion if there is proved to be none."""
        nothing = np.zeros(len(self._solver.sizes))
        found = self._solver.maximise(nothing)
        if found.point is not None:
            return np.clip(found.point[: self.size], self.lower, self.upper)
        if self._solver.bound(nothing, found.multipliers) < 0:
            raise EmptyRegion("its constraints contradict each other")
        raise SolverError("A set is so thin, or so badly scaled, that no member of it could be found.")

    def fill(self, point: Floats) -> float:
        """For a ball: the share of its radius that a point takes. It is convex, and at most 1 for members."""
        return 0.0

    def inward(self, point: Floats, inside: Floats | None = None) -> Floats:
        """A solver's point, drawn towards a member until it is in the ball. A solver can miss a tiny one."""
        if (end := self.fill(point)) <= 1 + 1e-8:
            return point
        inside = self.member if inside is None else inside
        start = self.fill(inside)
        return (
            inside + (point - inside) * ((1 - start) / (end - start))
            if start < 1 and end < np.inf
            else inside
        )

    def contains(self, point: Floats, tolerance: float = 1e-8) -> bool:
        """Whether a member is within `tolerance` of the point, relative to the point's size."""
        from tellapart._conic.solver import Solver

        program = Program()
        x = self.declare(program)
        gap = program.variables(1)
        size = float(np.abs(point).max()) or 1.0
        reach = fixed(np.full(self.size, size), int(gap[0]))
        program.require("nonnegative", reach + each(x) - fixed(point), reach - each(x) + fixed(point))
        gains = np.zeros(program.size)
        gains[gap] = -1.0
        found = Solver(program).maximise(gains).point
        return found is not None and bool(found[gap[0]] <= tolerance)

    @cached_property
    def vertices(self) -> Floats | None:
        """A short list of points whose hull is the region, or a hair more, where one is known."""
        return None

    @cached_property
    def bowl(self) -> "Bowl | None":
        """The region as one smooth constraint that treats each entry apart, where it is one."""
        return None

    def linear_form(self) -> "LinearForm | None":
        """The region as the image of a polytope and some bowls, where it is one."""
        return None

    def pooled(self, labels: Ints, count: int) -> "Region":
        """The region of the sums over the entries that share a label."""
        if self.vertices is None:
            return Pooled(self, labels, count)
        from tellapart._regions.hull import HullRegion

        return HullRegion(np.array([np.bincount(labels, vertex, count) for vertex in self.vertices]))


def pooled_bounds(region: Region, labels: Ints, count: int) -> tuple[Floats, Floats]:
    """The sums of a region's bounds, rounded outwards. For probabilities and rates."""
    slack = np.maximum(np.bincount(labels, minlength=count) - 1, 0) * np.finfo(float).eps
    lower, upper = (np.bincount(labels, side, count) for side in (region.lower, region.upper))
    return lower * (1 - slack), upper * (1 + slack)


class Pooled(Region):
    """Sums of a region's entries, where no closed form says what they can be."""

    def __init__(self, inner: Region, labels: Ints, count: int) -> None:
        super().__init__(*pooled_bounds(inner, labels, count))
        self.inner, self.labels, self.closed_form = inner, labels, inner.closed_form

    def support(self, directions: Floats) -> Floats:
        rows = max(1, 2_000_000 // self.inner.size)
        blocks = (directions[at : at + rows][:, self.labels] for at in range(0, len(directions), rows))
        return np.concatenate([self.inner.support(block) for block in blocks])

    def farthest(self, direction: Floats) -> Floats:
        return sums_by(self.labels, self.inner.farthest(direction[self.labels]), self.size)

    def constrain(self, program: Program, x: Ints, factor: int | None = None) -> None:
        program.require("zero", sums(self.inner.declare(program, factor), self.labels, self.size) - each(x))
