"""The risk against the sample size, with the floor."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from tellapart._base.errors import InputError
from tellapart._base.text import amount
from tellapart._decide.test import Test
from tellapart.plots._canvas import (
    GREY,
    MOST_NAMED,
    axes_for,
    check_test,
    label,
    legend,
    n_label,
    named,
    style,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_risk(test: Test, *, n: Iterable[float] | None = None, ax: "Axes | None" = None) -> "Axes":
    """Draw each hypothesis's risk at the sample sizes `n`: by default, up to twice the test's own.

    Only the markers are computed. The shaded sizes are those at which no test can meet the risks.
    """
    sizes = _sizes(check_test(test), n)
    axes = axes_for(ax)
    guarantees = [test.guarantee(size) for size in sizes]
    risks = np.array([list(guarantee.risk.values()) for guarantee in guarantees])
    asked = np.array(list(test.risk.values()))
    names = [f"if {named(name)}" for name in test.names]
    if len(names) > MOST_NAMED:
        risks, names = risks.max(axis=1, keepdims=True), [f"the largest of {len(names):,} hypotheses"]
    axes.set_yscale("log")
    axes.set_ylim(max(min(risks[risks > 0].min(initial=1.0), asked.min()) / 2, asked.min() / 1e4), 1)
    entries: list[tuple[Any, str]] = []
    for at, (name, column) in enumerate(zip(names, risks.T, strict=True)):
        (line,) = axes.plot(sizes, np.where(column > 0, column, np.nan), marker=".", **style(at))
        entries.append((line, name if column.any() else f"{name}: 0"))
    targets = [axes.axhline(risk, color=GREY, linestyle=":") for risk in np.unique(asked)]
    entries.append((targets[0], "asked for"))
    entries.append((axes.axvline(test.n, color="black", linewidth=1), f"n = {amount(test.n)}"))
    if test.n_floor > (1 if test.scheme.whole_n else 0):
        ruled_out = axes.axvspan(0, test.n_floor, color="0.88", zorder=0)
        entries.append((ruled_out, f"floor {amount(test.n_floor)} (proved)"))
    axes.set_xlim(left=0)
    if test.scheme.whole_n:
        axes.locator_params(axis="x", integer=True)
    label(axes, n_label(test.scheme), f"chance of a wrong verdict ({guarantees[0].basis})")
    legend(axes, entries, loc="upper right")
    return axes


def _sizes(test: Test, n: Any) -> list[float]:
    if n is None:
        # Each size balances every comparison afresh, so a large rule gets fewer.
        steps = 12 if len(test._arena.duels) <= 10 else 4
        grid = test.n * (np.arange(1, 2 * steps + 1) / steps)
        n = np.maximum(np.rint(grid), 1) if test.scheme.whole_n else grid
    elif isinstance(n, str) or not isinstance(n, Iterable):
        raise InputError(f"n must be a list of sample sizes, not {n!r}.")
    if not (sizes := sorted({test.scheme.sample_size(size) for size in n})):
        raise InputError("n must hold at least one sample size.")
    return sizes
