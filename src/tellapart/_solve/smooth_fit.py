"""Minimising a smooth loss of labelled rows, by SciPy's L-BFGS."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import cache
from typing import Any, TypeAlias

import numpy as np

from tellapart._base.arrays import Floats
from tellapart._base.errors import InputError, SolverError
from tellapart._solve.margins import Margins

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


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def descend(
    margins: Margins, loss: Loss, start: Floats, axes: Floats | float, tolerance: float, unit: float = 1.0
) -> Floats:
    """Some steps from `start`, measured along `axes`: columns, or one length for every coefficient.

    `unit` is the size of the objective.
    """
    from scipy.optimize import minimize

    def objective(steps: Floats) -> tuple[float, Floats]:
        at = start + np.dot(axes, steps)
        value, slopes = loss(margins(at))
        pull = margins.penalties * at
        return (value + float(pull @ at) / 2) / unit, np.dot(pull - margins.mean(slopes), axes) / unit

    size = axes.shape[1] if isinstance(axes, np.ndarray) else len(start)
    options = {"maxiter": 25, "gtol": tolerance, "ftol": 0.0}
    # L-BFGS calls SciPy's BLAS and the objective NumPy's, and their two thread pools starve each other.
    threaded = margins.count * margins.size > 20_000
    with _thread_pools().limit(limits=1, user_api="blas") if threaded else nullcontext():
        found = minimize(objective, np.zeros(size), jac=True, method="L-BFGS-B", options=options)
    return np.asarray(start + np.dot(axes, found.x))


def fit_smooth(margins: Margins, name: str) -> tuple[Floats, float]:
    """The coefficients and their mean loss. Between runs of L-BFGS, the Hessian says how much is left."""
    loss, penalties = SMOOTH_LOSSES[name], margins.penalties
    may_diverge = not penalties.any()
    # On a small table a Hessian costs less than a call of L-BFGS, so Newton's steps are tried first.
    small = not may_diverge and margins.count * margins.size**2 < 500_000
    at = np.zeros(margins.size) if small else descend(margins, loss, np.zeros(margins.size), 1.0, 1e-4)
    # At first a sample of the rows stands in for the Hessian.
    stride = max(1, margins.count // max(2000, 5 * margins.size))
    for turn in range(60):
        reached = margins(at)
        mean_loss, slopes = loss(reached)
        value = mean_loss + float(penalties @ at**2) / 2
        bends = slopes * (1 - slopes) if name == "logistic" else slopes
        axes, flat = _newton_axes(margins, bends, stride)
        if stride > 1 and (flat.size or turn > 1):
            axes, flat = _newton_axes(margins, bends, stride := 1)
        pull = (margins.mean(slopes) - penalties * at) @ axes
        moves, settled = margins(axes @ pull), pull @ pull <= (1e-6 if stride > 1 else 1e-8) * value
        # A minimum exists if Newton's step raises no margin by 1: the slopes, corrected by that step, are
        # then positive weights under which the rows cancel. Where that fails, a linear program decides.
        if may_diverge and stride * moves.max() < 0.5 and all(abs(margins(x)).max() < 1e-5 for x in flat.T):
            may_diverge = False
        elif may_diverge and (reached.min() > 0 or settled or turn == 3):
            if reached.min() > 0 or _separable(margins.matrix()):
                raise InputError(
                    f"A plane separates the two classes in X, but for any rows that lie on it, so the {name} "
                    'loss falls for ever as the weights grow: give a ridge above 0, or use loss="hinge".'
                )
            may_diverge = False
        if settled or small:
            last, last_loss = at + axes @ pull, loss(reached + moves)[0]
            small = last_loss + penalties @ last**2 / 2 <= value - pull @ pull / 10
            if settled:
                return (last, last_loss) if small else (at, mean_loss)
        at = last if small else descend(margins, loss, at, axes * value**0.5, 1e-5, value)
    raise SolverError(f"The {name} loss did not settle on these rows: give a larger ridge.")


def _newton_axes(margins: Margins, bends: Floats, stride: int) -> tuple[Floats, Floats]:
    """Columns along which the objective's curvature is 1, and those along which it has none."""
    rows = margins.matrix(slice(None, None, stride))
    rows *= np.sqrt(bends[::stride] / len(rows))[:, None]
    curvatures, directions = np.linalg.eigh(rows.T @ rows + np.diag(margins.penalties))
    kept = curvatures > 1e-13 * curvatures[-1]
    return directions[:, kept] / np.sqrt(curvatures[kept]), directions[:, ~kept]


def _separable(rows: Floats) -> bool:
    """Whether some coefficients give no row a negative margin, and some row a positive one."""
    from scipy.optimize import linprog

    found = linprog(-rows.sum(axis=0), -rows, np.zeros(len(rows)), bounds=(-1, 1))
    if found.x is None:
        raise SolverError("Whether a plane separates the classes could not be decided: give a ridge above 0.")
    margins = rows @ found.x
    return bool(margins.max() > max(1e-9, -1e9 * margins.min()))
