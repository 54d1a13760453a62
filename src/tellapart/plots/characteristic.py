"""The operating characteristic: the chance of each verdict along a line of parameters."""

from typing import TYPE_CHECKING, Any

import numpy as np

from tellapart._base.arrays import Floats
from tellapart._base.errors import InputError
from tellapart._base.text import amount
from tellapart._decide.characteristic import verdict_probabilities
from tellapart._decide.test import Test
from tellapart._schemes.scheme import Scheme
from tellapart.plots._canvas import (
    GREY,
    MOST_NAMED,
    axes_for,
    check_test,
    label,
    legend,
    named,
    parameter_noun,
    style,
)
from tellapart.plots._rivals import rivals_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_POINTS = 41
# A picture cannot show the precision that `verdict_probabilities` simulates for.
_DRAWS, _FEWEST_DRAWS, _NUMBERS = 10_000, 1_000, 500_000


def plot_characteristic(
    test: Test, *, between: Any = None, ends: Any = None, n: float | None = None, ax: "Axes | None" = None
) -> "Axes":
    """Draw the chance of each verdict as the truth moves along a line, at the test's n or another.

    The line runs through the hardest pair, of all or `between` two named hypotheses, and a little beyond.
    Or it runs from one of two parameters, `ends`, to the other.
    """
    scheme = check_test(test).scheme
    size = test.n if n is None else scheme.sample_size(n)
    if ends is None:
        rivals = rivals_of(test, between)
        (first, second), marks = rivals.pair, [0.0, 1.0]
        shares = np.union1d(np.linspace(*_reach(scheme, first, second), _POINTS), marks)
        along = "from {} (0) to {} (1)".format(*map(named, rivals.names))
    else:
        first, second = _ends(scheme, ends, between)
        shares, marks, along = np.linspace(0, 1, _POINTS), [], "from the first end (0) to the second (1)"
    axes = axes_for(ax)
    line = np.maximum(first + shares[:, None] * (second - first), scheme.least)
    chances, basis = _chances(
        test, line / line.sum(axis=1, keepdims=True) if scheme.sums_to_one else line, size
    )
    x, along = _abscissa(scheme, line) or (shares, along)
    entries: list[tuple[Any, str]] = []
    likeliest = np.sort(np.argsort(-chances.max(axis=0), kind="stable")[:MOST_NAMED])
    for seat, at in enumerate(likeliest):
        if len(test.names) <= MOST_NAMED or chances[:, at].max() > 0.002:
            (curve,) = axes.plot(x, chances[:, at], **style(int(at) if len(test.names) <= 10 else seat))
            entries.append((curve, f"says {named(test.names[at])}"))
    if edges := [axes.axvline(place, color=GREY, linestyle=":") for place in x[np.isin(shares, marks)]]:
        entries.append((edges[0], "hardest pair" + " (estimated)" * rivals.learned))
    axes.set_ylim(-0.02, 1.02)
    if test._arena.basis != "proved":  # the curve is the model's, which the training did not bear out
        basis = "estimated,\nas if the scheme's model held"
    label(axes, along, f"chance at n = {amount(size)} ({basis})")
    legend(axes, entries, loc="center left")
    return axes


def _ends(scheme: Scheme, ends: Any, between: Any) -> tuple[Floats, Floats]:
    if between is not None:
        raise InputError("Give between or ends, not both.")
    if not isinstance(ends, tuple | list | np.ndarray) or getattr(ends, "ndim", 1) == 0 or len(ends) != 2:
        raise InputError("ends must be a pair of parameters.")
    first, second = (scheme.parameter(end, "Each end") for end in ends)
    if np.array_equal(first, second):
        raise InputError("The two ends are the same parameter: give different ones.")
    return first, second


def _reach(scheme: Scheme, first: Floats, second: Floats) -> tuple[float, float]:
    """How far the line may run past each end before a probability or a rate falls below 0."""
    step = second - first
    rising, falling = step > 1e-9 * np.abs(step).max(), step < -1e-9 * np.abs(step).max()
    before = ((first - scheme.least)[rising] / step[rising]).min(initial=0.75)
    after = ((second - scheme.least)[falling] / -step[falling]).min(initial=0.75)
    return -float(before), 1 + float(after)


def _abscissa(scheme: Scheme, line: Floats) -> tuple[Floats, str] | None:
    """The entry whose value says where on the line a parameter is, if one does."""
    change = np.ptp(line, axis=0)
    moving = np.flatnonzero(change > 1e-4 * change.max())
    if not 0 < len(moving) <= 1 + scheme.sums_to_one:
        return None
    at = moving[np.abs(line[:, moving]).mean(axis=0).argmin()]
    return line[:, at], f"true {parameter_noun(scheme)} of {named(scheme.names[at])}"


def _chances(test: Test, line: Floats, n: float) -> tuple[Floats, str]:
    arena = test._arena
    draws = int(np.clip(_NUMBERS // (test.scheme.size + len(arena.duels)), _FEWEST_DRAWS, _DRAWS))
    found = [verdict_probabilities(arena, test._plan_at(n), parameter, draws) for parameter in line]
    return np.array([list(each.values()) for each in found]), found[0].basis
