"""Minimising a smooth loss of the margins `rows @ coefficients`, by SciPy's L-BFGS."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from tellapart._base.arrays import Floats
from tellapart._base.errors import InputError, SolverError

# Margins → the mean loss, and how steeply each row's loss falls.
Loss: TypeAlias = Callable[[Floats], tuple[float, Floats]]


def logistic(margins: Floats) -> tuple[float, Floats]:
    odds = np.exp(-np.maximum(margins, -40.0))
    return float((np.log1p(odds).sum() - np.minimum(margins + 40, 0.0).sum()) / len(odds)), odds / (1 + odds)


def exponential(margins: Floats) -> tuple[float, Floats]:
    """It goes on straight below a margin of −30, which only a line search visits."""
    slopes = np.exp(-np.maximum(margins, -30.0))
    return float(slopes @ np.maximum(-29 - margins, 1.0) / len(slopes)), slopes


SMOOTH_LOSSES: dict[str, Loss] = {"logistic": logistic, "exponential": exponential}


def descend(
    rows: Floats, penalties: Floats, loss: Loss, start: Floats, axes: Floats | float, tolerance: float
) -> Floats:
    """Some steps from `start`, measured along `axes`: columns, or one length for every coefficient."""
    from scipy.optimize import minimize

    def objective(steps: Floats) -> tuple[float, Floats]:
        at = start + np.dot(axes, steps)
        value, slopes = loss(rows @ at)
        gradient = penalties * at - slopes @ rows / len(rows)
        return value + float(penalties @ at**2) / 2, np.dot(gradient, axes)

    size = axes.shape[1] if isinstance(axes, np.ndarray) else len(start)
    options = {"maxiter": 25, "gtol": tolerance, "ftol": 0.0}
    found = minimize(objective, np.zeros(size), jac=True, method="L-BFGS-B", options=options)
    return np.asarray(start + np.dot(axes, found.x))


def fit_smooth(rows: Floats, penalties: Floats, name: str) -> tuple[Floats, float]:
    """The coefficients and their mean loss. Between runs of L-BFGS, the Hessian says how much is left."""
    loss, count = SMOOTH_LOSSES[name], len(rows)
    may_diverge = not penalties.any()
    at = descend(rows, penalties, loss, np.zeros(rows.shape[1]), 1.0, 1e-5)
    for turn in range(60):
        margins = rows @ at
        value, slopes = loss(margins)
        value += float(penalties @ at**2) / 2
        bent = rows * np.sqrt((slopes * (1 - slopes) if name == "logistic" else slopes) / count)[:, None]
        curvatures, directions = np.linalg.eigh(bent.T @ bent + np.diag(penalties))
        kept = curvatures > 1e-13 * curvatures[-1]
        axes = directions[:, kept] / np.sqrt(curvatures[kept])
        pull = (slopes @ rows / count - penalties * at) @ axes
        moves = rows @ (axes @ pull)
        settled = pull @ pull <= 1e-8 * value
        # A minimum exists if Newton's step raises no margin by 1: the slopes, corrected by that step, are
        # then positive weights under which the rows cancel. Where that fails, a linear program decides.
        if may_diverge and moves.max() < 0.5 and np.abs(rows @ directions[:, ~kept]).max(initial=0.0) < 1e-5:
            may_diverge = False
        elif may_diverge and (margins.min() > 0 or settled or turn == 3):
            if margins.min() > 0 or _separable(rows):
                raise InputError(
                    f"A plane separates the two classes in X, but for any rows that lie on it, so the {name} "
                    'loss falls for ever as the weights grow: give a ridge above 0, or use loss="hinge".'
                )
            may_diverge = False
        if settled:
            at = at + axes @ pull if np.abs(moves).max() < 1 else at
            return at, loss(rows @ at)[0]
        at = descend(rows, penalties / value, _divided(loss, value), at, axes * value**0.5, 1e-6)
    raise SolverError(f"The {name} loss did not settle on these rows: give a larger ridge.")


def _divided(loss: Loss, by: float) -> Loss:
    def divided(margins: Floats) -> tuple[float, Floats]:
        value, slopes = loss(margins)
        return value / by, slopes / by

    return divided


def _separable(rows: Floats) -> bool:
    """Whether some coefficients give no row a negative margin, and some row a positive one."""
    from scipy.optimize import linprog

    found = linprog(-rows.sum(axis=0), -rows, np.zeros(len(rows)), bounds=(-1, 1))
    if found.x is None:
        raise SolverError("Whether a plane separates the classes could not be decided: give a ridge above 0.")
    margins = rows @ found.x
    return bool(margins.max() > max(1e-9, -1e9 * margins.min()))
