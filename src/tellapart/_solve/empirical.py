"""The linear detector with the least mean loss on labelled rows."""

from typing import Any

import numpy as np

from tellapart._base.arrays import Floats
from tellapart._base.errors import InputError
from tellapart._base.names import check_choice
from tellapart._base.vectors import as_floats, as_number
from tellapart._schemes.detector import Detector
from tellapart._solve.hinge_fit import fit_hinge
from tellapart._solve.margins import Margins
from tellapart._solve.smooth_fit import SMOOTH_LOSSES, fit_smooth

LOSSES = (*SMOOTH_LOSSES, "hinge")
_MOST_DENSE_ENTRIES = 100_000_000


def fit_detector(X: Any, y: Any, *, loss: str = "logistic", ridge: float = 0.0) -> Detector:
    """Minimise the mean of loss(−y·(weights·x + offset)) over the rows x of X, plus ½·ridge·‖weights‖².

    `y` is +1 for the first hypothesis and −1 for the second. `loss` is "logistic", "exponential" or "hinge".
    `loss_value` is the mean loss on these rows, without the ridge. It promises nothing about new data:
    `design(detectors=...)` does.

    If a plane separates the classes and `ridge` is 0, the hinge gives the one with the widest margin. The
    other losses then have no minimum, which raises an InputError.
    """
    check_choice("loss", loss, LOSSES)
    ridge = as_number(ridge, "The ridge", low=0.0, high=1e100)
    margins = Margins(*_labelled_rows(X, y), ridge)
    found, value = fit_hinge(margins) if loss == "hinge" else fit_smooth(margins, loss)
    names = tuple(getattr(X, "columns", ()))
    named = names and all(isinstance(name, str) for name in names)
    return Detector(*margins.in_own_units(found), loss_value=value, names=names if named else None)


def _labelled_rows(X: Any, y: Any) -> tuple[Floats, Floats]:
    if hasattr(X, "toarray"):
        if X.shape[0] * X.shape[-1] > _MOST_DENSE_ENTRIES:
            raise InputError(f"X is fitted as a dense matrix, and one of shape {X.shape} is too large.")
        X = X.toarray()
    rows, labels = as_floats(X, "X"), as_floats(y, "y")
    if rows.ndim == 1:
        rows = rows[:, None]
    if rows.ndim != 2 or not rows.size:
        raise InputError(f"X must be rows of one or more numbers, not of shape {rows.shape}.")
    if labels.shape != (len(rows),):
        raise InputError(f"y must have one label for each of the {len(rows)} rows, not shape {labels.shape}.")
    if (wrong := np.abs(labels) != 1).any():
        raise InputError(
            f"y must be +1 for the first hypothesis and -1 for the second, but holds {labels[wrong][0]:g}."
        )
    if labels.min() == labels.max():
        raise InputError(f"y holds only {labels[0]:+g}: give rows of both hypotheses.")
    return rows, labels
