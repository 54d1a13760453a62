"""Minimising the hinge loss of labelled rows, by Clarabel.

Only rows near a margin of 1 shape the answer. The solver gets those, and the sum of the rows that fall well
short, whose losses are linear. That is a lower bound on the loss, and exact once no other row crosses over.
"""

import numpy as np

from tellapart._base.arrays import Floats
from tellapart._base.errors import SolverError
from tellapart._conic.program import Program, each, fixed, product
from tellapart._solve.margins import Margins
from tellapart._solve.smooth_fit import descend, logistic

# The width over which the first guess rounds off the hinge's corner.
_CORNER = 0.05


def fit_hinge(margins: Margins) -> tuple[Floats, float]:
    """The coefficients and their mean loss. Of several that have no loss, those with the widest margin."""
    rows, found = margins.matrix(), np.zeros(margins.size)
    if len(rows) > _first_batch(rows):
        found = descend(margins, _rounded, found, 1.0, 1e-3)
    found = _refined(rows, margins.penalties, found, hard=False)
    if not margins.penalties.any() and (least := margins(found).min()) > 0.5:
        found = _refined(rows, margins.norm, found / least, hard=True)
        found /= margins(found).min()
    return found, float(np.maximum(1 - margins(found), 0.0).mean())


def _first_batch(rows: Floats) -> int:
    return int(20 + 2 * rows.shape[1] + 0.5 * np.sqrt(rows.size))


def _rounded(margins: Floats) -> tuple[float, Floats]:
    value, slopes = logistic((margins - 1) / _CORNER)
    return value * _CORNER, slopes


def _refined(rows: Floats, penalties: Floats, guess: Floats, *, hard: bool) -> Floats:
    """With `hard`, no margin may be below 1."""
    margins = rows @ guess
    nearest, batch = np.abs(margins - 1).argsort(), _first_batch(rows)
    near = np.zeros(len(rows), dtype=bool)
    while True:
        near[nearest[:batch]] = True
        short = ~near & (margins < 1) & (not hard)
        summary = short @ rows / max(short.sum(), 1)
        if short.any():
            found = _solved(np.vstack([rows[near], summary]), penalties * len(rows), short.sum(), hard=hard)
        else:
            found = _solved(rows[near], penalties * len(rows), 1, hard=hard)
        crossed = ~near & (np.where(short, 1, -1) * (rows @ found - 1) > 1e-9)
        if not crossed.any():
            return found
        if crossed.sum() > batch:
            batch *= 2
        else:
            near |= crossed


def _solved(rows: Floats, penalties: Floats, last_weight: float, *, hard: bool) -> Floats:
    from tellapart._conic.solver import Solver

    program = Program()
    coefficients, losses = program.variables(rows.shape[1]), program.variables(0 if hard else len(rows))
    excess = product(rows, coefficients) - fixed(np.ones(len(rows)))
    program.require("nonnegative", *([excess] if hard else [excess + each(losses), each(losses)]))
    gains, squares = np.zeros(program.size), np.zeros(program.size)
    gains[losses], squares[coefficients] = -1.0, penalties
    gains[losses[-1:]] = -last_weight
    found = Solver(program).maximise(gains, squares, size=len(rows)).point
    if found is None:
        raise SolverError("The hinge loss could not be minimised on these rows: give a larger ridge.")
    return found[coefficients]
