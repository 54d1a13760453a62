"""The cones of a program, and how to move a solver's multipliers into their duals."""

from typing import Literal, NamedTuple, TypeAlias, get_args

import numpy as np

from tellapart._base.arrays import EPS, Floats
from tellapart._base.errors import InputError

Kind: TypeAlias = Literal["zero", "nonnegative", "second-order", "exponential", "power", "semidefinite"]
_TINY = 1e-200


class Cones(NamedTuple):
    """`copies` cones in a row, each of `width` entries. Only a power cone has an `exponent`."""

    kind: Kind
    width: int
    copies: int = 1
    exponent: float = 0.0

    @property
    def rows(self) -> int:
        return self.width * self.copies

    @property
    def order(self) -> int:
        """The side of a semidefinite cone's matrix."""
        return int((np.sqrt(8 * self.width + 1) - 1) / 2)


def into_dual(cones: list[Cones], multipliers: Floats, room: float = 1e-14) -> Floats:
    """A nearby point of the dual cone, with this relative room to spare. Weak duality then holds for it."""
    moved = multipliers.copy()
    start = 0
    for cone in cones:
        y = moved[start : start + cone.rows].reshape(cone.copies, cone.width)
        start += cone.rows
        if cone.kind == "nonnegative":
            np.maximum(y, 0.0, out=y)
        elif cone.kind == "second-order":
            y[:, 0] = np.maximum(y[:, 0], np.linalg.norm(y[:, 1:], axis=1) * (1 + room + cone.width * EPS))
        elif cone.kind == "exponential":
            y[:, 0], y[:, 2] = np.minimum(y[:, 0], -_TINY), np.maximum(y[:, 2], _TINY)
            logs = np.log(y[:, 2]), np.log(-y[:, 0])
            least = y[:, 0] * (1 + logs[0] - logs[1] - room * (1 + np.abs(logs).sum(axis=0)))
            y[:, 1] = np.maximum(y[:, 1], least)
        elif cone.kind == "power":
            y[:, :2] = np.maximum(y[:, :2], 0.0)
            a = cone.exponent
            most = (y[:, 0] / a) ** a * (y[:, 1] / (1 - a)) ** (1 - a) * (1 - room)
            y[:, 2] = np.clip(y[:, 2], -most, most)
        elif cone.kind == "semidefinite":
            rows, columns = np.tril_indices(cone.order)
            for packed in y:
                matrix = np.zeros((cone.order, cone.order))
                matrix[rows, columns] = np.where(rows == columns, packed, packed / np.sqrt(2))
                spectrum = np.linalg.eigvalsh(matrix)
                packed[rows == columns] += max(0.0, (room + cone.order * EPS) * spectrum[-1] - spectrum[0])
    return moved


def check_cones(cones: list[Cones], rows: int) -> None:
    """Cones from a saved file must be cones that a solver can take."""
    for cone in cones:
        fits = {
            "exponential": cone.width == 3,
            "power": cone.width == 3 and 0 < cone.exponent < 1,
            "semidefinite": cone.order * (cone.order + 1) == 2 * cone.width,
        }.get(cone.kind, cone.kind in get_args(Kind))
        if not fits or not cone.rows:
            raise InputError(f"{cone} is not a cone.")
    if sum(cone.rows for cone in cones) != rows:
        raise InputError("The cones do not match their constraints.")
