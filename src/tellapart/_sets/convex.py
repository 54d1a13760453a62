"""Any convex constraints, written in CVXPY and compiled to conic data."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tellapart._base.errors import InputError, import_extra
from tellapart._base.vectors import as_floats, as_whole
from tellapart._conic.cones import Cones, check_cones
from tellapart._regions.combined import ConicRegion
from tellapart._regions.region import Region
from tellapart._sets.base import Binding, ConvexSet


@dataclass(frozen=True, eq=False, repr=False)
class Compiled(ConvexSet):
    """The x for which some y puts matrix·(x, y) + constants in the cones. It is how `Convex` is saved."""

    matrix: Any
    constants: Any
    cones: Any

    def region(self, binding: Binding) -> Region:
        constants = as_floats(self.constants, "A constant of a convex constraint")
        cones = [Cones(k, as_whole(w, "A width"), as_whole(c, "A count"), e) for k, w, c, e in self.cones]
        check_cones(cones, len(constants))
        as_floats(self.matrix.data, "A coefficient of a convex constraint")
        if self.matrix.shape[0] != len(constants) or self.matrix.shape[1] < binding.scheme.size:
            raise InputError("The compiled constraints do not match the scheme.")
        region = ConicRegion(binding.scheme.size, self.matrix, constants, cones)
        return region if binding.scheme.least < 0 else binding.cut(region)

    def __repr__(self) -> str:
        return "Convex(CVXPY constraints)"


class Convex(ConvexSet):
    """`Convex(lambda x: [...])`: CVXPY constraints on the vector x. It needs the extra `cvxpy`."""

    def __init__(self, constraints: Callable[[Any], Any]) -> None:
        self.constraints = constraints
        self._compiled: dict[int, Compiled] = {}

    def region(self, binding: Binding) -> Region:
        return self.compiled(binding.scheme.size).region(binding)

    def compiled(self, size: int) -> Compiled:
        if size not in self._compiled:
            self._compiled[size] = _compile(self.constraints, size)
        return self._compiled[size]

    def __getstate__(self) -> dict[str, Any]:
        """A lambda does not pickle, and is not needed once it is compiled."""
        return {**vars(self), "constraints": None} if self._compiled else vars(self)

    __repr__ = Compiled.__repr__


def _compile(constraints: Callable[[Any], Any], size: int) -> Compiled:
    cp = import_extra("cvxpy", "cvxpy")
    x = cp.Variable(size)
    try:
        listed = constraints(x)
        # The objective numbers the entries of x, which shows where CVXPY puts each.
        objective = cp.Minimize(np.arange(1.0, size + 1) @ x)
        problem = cp.Problem(objective, list(listed) if isinstance(listed, list | tuple) else [listed])
        if not problem.is_dcp() or problem.is_mixed_integer():
            raise ValueError("CVXPY cannot see that they are convex")
        data = problem.get_problem_data(cp.CLARABEL)[0]
        dims = data["dims"]
        cones = [Cones("zero", dims.zero), Cones("nonnegative", dims.nonneg)]
        cones += [Cones("second-order", width) for width in dims.soc]
        cones += [Cones("semidefinite", order * (order + 1) // 2) for order in dims.psd]
        cones += [Cones("exponential", 3, dims.exp), *(Cones("power", 3, 1, float(a)) for a in dims.p3d)]
        if sum(cone.rows for cone in cones) != len(data["b"]):
            raise ValueError("they need a generalised power cone")
    except Exception as error:
        raise InputError(f"Cannot use the constraints of Convex: {error}.") from None
    order = np.argsort(np.where(data["c"] > 0, data["c"], np.inf), kind="stable")
    return Compiled(-data["A"].tocsc()[:, order], data["b"], [cone for cone in cones if cone.rows])
