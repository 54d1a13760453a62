"""The error of learned rules against the sample size."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from tellapart._analysis.curve import ErrorCurve, error_curve
from tellapart._base.errors import InputError, import_extra
from tellapart._base.text import shown
from tellapart.plots._canvas import GREY, axes_for, legend

if TYPE_CHECKING:
    from matplotlib.axes import Axes

__all__ = ["ErrorCurve", "error_curve", "plot_curves"]

_MARKERS = "osD^vP*X"


def plot_curves(
    curves: ErrorCurve | Sequence[ErrorCurve],
    *,
    ax: "Axes | None" = None,
    labels: Sequence[str] | None = None,
) -> "Axes":
    """Draw each curve's worst error on a log scale, and a dotted line with the slope of its exponent.

    Exact errors have filled markers. Estimates have hollow ones, with their 95% intervals. An error of zero
    has no place on the scale, and is left out.
    """
    listed = list(curves) if isinstance(curves, Sequence) else [curves]
    names = [curve.label for curve in listed] if labels is None else list(labels)
    if len(names) != len(listed):
        raise InputError(f"Give one label for each of the {len(listed)} curves, not {len(names)}.")
    axes = axes_for(ax)
    axes.set_yscale("log")
    entries = [
        (
            _draw(axes, curve, _MARKERS[at % len(_MARKERS)]),
            f"{shown(name)}: exponent {curve.exponent.value:.3g}",
        )
        for at, (curve, name) in enumerate(zip(listed, names, strict=True))
    ]
    line = import_extra("matplotlib.lines", "plot").Line2D
    entries.append((line([], [], color=GREY, linestyle=":"), "slope of the exponent"))
    if any(point.method != "exact" for curve in listed for point in curve.points):
        hollow = line([], [], color=GREY, marker="o", markerfacecolor="white", linestyle="")
        entries.append((hollow, "estimated, with 95% interval"))
    if not all(point.reliable for curve in listed for point in curve.points):
        entries.append((line([], [], color="black", marker="x", linestyle=""), "weights too uneven to trust"))
    legend(axes, entries)
    if not any(curve.worst.any() for curve in listed):
        axes.set_ylim(1e-6, 1)
    axes.set_ylim(top=min(axes.get_ylim()[1], 1.0))
    axes.set(xlabel="sample size n", ylabel="worst error probability")
    return axes


def _draw(axes: "Axes", curve: ErrorCurve, marker: str) -> Any:
    n, worst = curve.n, np.where(curve.worst > 0, curve.worst, np.nan)
    (line,) = axes.plot(n, worst, marker=marker, markersize=5, scaley=bool(curve.worst.any()))
    colour = line.get_color()
    estimated = np.array([point.method != "exact" for point in curve.points]) & (curve.worst > 0)
    if estimated.any():
        low, high = np.array([point.interval for point in curve.points])[estimated].T
        axes.vlines(n[estimated], low, high, color=colour)
        axes.plot(n[estimated], worst[estimated], marker, color=colour, markersize=5, markerfacecolor="white")
    if (doubtful := np.array([not point.reliable for point in curve.points])).any():
        axes.plot(n[doubtful], worst[doubtful], "x", color="black", markersize=9)
    if (drawn := np.flatnonzero(curve.worst)).size > 1 and curve.exponent.value < math.inf:
        # The exponent fixes a slope and no height, so its line is drawn back from the last point.
        last, slope = drawn[-1], curve.exponent.value
        height = math.log(worst[last])
        back = min(n[last] - n[drawn[0]], -height / slope if slope else math.inf)
        axes.plot([n[last] - back, n[last]], np.exp([height + slope * back, height]), ":", color=colour)
    return line
