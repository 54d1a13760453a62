"""The linear detector with the least mean loss on labelled rows."""

from typing import Any

import numpy as np

from tellapart._base.arrays import Floats
from tellapart._base.errors import InputError
from tellapart._base.names import unknown_name
from tellapart._base.vectors import as_floats, as_number
from tellapart._schemes.detector import Detector
from tellapart._solve.hinge_fit import fit_hinge
from tellapart._solve.smooth_fit import SMOOTH_LOSSES, fit_smooth

LOSSES = (*SMOOTH_LOSSES, "hinge")
_MOST_DENSE_ENTRIES = 100_000_000


def fit_detector(X: Any, y: Any, *, loss: str = "logistic", ridge: float = 0.0) -> Detector:
    """Minimise the mean of loss(−y·(weights·x + offset)) over the rows x of X, plus ½·ridge·‖weights‖².

    `y` is +1 for the first hypothesis and −1 for the second. `loss` is "logistic", "exponential" or "hinge".
    `loss_value` is the mean loss on these rows, without the ridge. It promises nothing about new data:
    `design(detectors=...)` does.

    If a plane separates the classes and `ridge` is 0, the hinge gives the one with the widest margin. The other
    losses then have no minimum, which raises an InputError.
    """
    if not isinstance(loss, str) or loss not in LOSSES:
        raise unknown_name("loss", loss, LOSSES)
    ridge = as_number(ridge, "The ridge", low=0.0, high=1e100)
    rows, labels = _labelled_rows(X, y)
    count, width = rows.shape
    middle = np.full(count, 1 / count) @ (rows - rows[0]) + rows[0]
    centred, basis = rows - middle, None
    if width > count:  # the weights lie in the span of the rows
        basis = np.linalg.qr(centred.T)[0]
        centred = centred @ basis
    spreads = np.sqrt(np.einsum("ij,ij->j", centred, centred) / count)
    if not spreads.max() < 1e100 or (centred[:, spreads < 1e-100] != 0).any():
        raise InputError("X has a column whose spread is beyond 1e-100 to 1e100: rescale it.")
    scales = np.sqrt(spreads**2 + ridge)
    scales[scales <= (0.0 if basis is None else 1e-13 * scales.max())] = np.inf
    # In these rows, times their labels, the product with the coefficients is each row's margin.
    signed = np.empty((count, len(scales) + 1))
    np.divide(centred, scales, out=centred)
    np.multiply(centred, labels[:, None], out=signed[:, :-1])
    signed[:, -1] = labels
    penalties = np.append(ridge / scales**2, 0.0)
    if loss == "hinge":
        found = fit_hinge(
            signed, penalties, np.append(scales.min() / scales, 0.0) ** 2 if ridge == 0 else None
        )
        value = np.maximum(1 - signed @ found, 0.0).mean()
    else:
        found, value = fit_smooth(signed, penalties, loss)
    weights = found[:-1] / scales if basis is None else basis @ (found[:-1] / scales)
    return Detector(weights + 0.0, float(found[-1] - weights @ middle), loss_value=float(value))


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
