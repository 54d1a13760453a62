"""The hardest pair and the scores, entry by entry."""

from typing import TYPE_CHECKING, Any

import numpy as np

from tellapart._base.arrays import Floats, finite_part
from tellapart._decide.test import Test
from tellapart._decide.wording import turned
from tellapart._schemes.gaussian import Gaussian
from tellapart._schemes.scheme import Scheme
from tellapart.plots._canvas import (
    GREY,
    as_text,
    axes_for,
    label,
    legend,
    named,
    parameter_noun,
    short,
    style,
)
from tellapart.plots._rivals import rivals_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_BARS = 24


def plot_pair(test: Test, *, between: Any = None, ax: "Axes | None" = None) -> "Axes":
    """Draw the two parameters that are hardest to tell apart: of all, or `between` two named hypotheses."""
    rivals = rivals_of(test, between)
    axes, scheme = axes_for(ax), test.scheme
    at, both = np.arange(scheme.size), np.array(rivals.pair)
    noun = parameter_noun(scheme)
    if scheme.least < 0 and scheme.size > 1:
        # Channels have their own units and offsets, which would hide the difference.
        working = test._arena.problem.working_scheme
        assert isinstance(working, Gaussian)
        both = (both - both[0]) / np.sqrt(working.spread.variances)
        noun = "shift, in standard deviations"
    entries = []
    for seat, (owner, values) in enumerate(zip(rivals.owners, both, strict=True)):
        colour = style(owner if len(test.names) <= 10 else seat)["color"]
        if scheme.size <= _MOST_BARS:
            (line,) = axes.plot(at + 0.16 * seat - 0.08, values, "os"[seat], color=colour)
        else:
            (line,) = axes.plot(at, values, drawstyle="steps-mid", color=colour, linewidth=2 - 1.2 * seat)
        entries.append((line, f"hardest member of {named(test.names[owner])}"))
    if scheme.least == 0 and both.min() > 0 and both.max() > 15 * np.median(both.min(axis=0)):
        axes.set_yscale("log")  # or the common entries would hide the rare ones
        axes.set_ylim(max(both.min() / 1.5, both.max() / 1e6), 1.5 * both.max())
    elif scheme.least == 0:
        axes.set_ylim(-0.05 * both.max(), 1.08 * both.max())
    _entry_axis(axes, scheme, f"{noun} (estimated)" if rivals.learned else noun)
    legend(axes, entries)
    return axes


def plot_scores(test: Test, *, between: Any = None, ax: "Axes | None" = None) -> "Axes":
    """Draw the scores of the comparison that `plot_pair` shows, signed as in the printed rule."""
    rivals = rivals_of(test, between)
    axes, scheme = axes_for(ax), test.scheme
    comparison = test.rule().comparisons[rivals.at]
    scores: Floats = comparison.scores * turned(comparison)
    at, finite = np.arange(scheme.size), finite_part(scores)
    favoured, other = map(named, rivals.names[:: turned(comparison)])
    drawn: Any
    if scheme.size <= _MOST_BARS:
        drawn = axes.bar(at, finite, width=0.6, color="0.6")
    else:
        drawn = axes.stairs(finite, np.arange(scheme.size + 1) - 0.5, fill=True, color="0.6")
    axes.axhline(0, color=GREY, linewidth=0.8)
    entries = [(drawn, f"higher favours {favoured} over {other}")]
    for value, height, marker, loser in ((np.inf, 0.97, "^", other), (-np.inf, 0.03, "v", favoured)):
        if (decisive := at[scores == value]).size:
            heights = np.full(decisive.size, height)
            (marks,) = axes.plot(
                decisive, heights, marker, color="black", transform=axes.get_xaxis_transform()
            )
            entries.append((marks, f"one count decides against {loser}"))
    axes.use_sticky_edges = False
    axes.margins(y=0.25)  # room for the legend
    _entry_axis(axes, scheme, "score")
    legend(axes, entries)
    return axes


def _entry_axis(axes: "Axes", scheme: Scheme, y: str) -> None:
    axes.set_xlim(-0.6, scheme.size - 0.4)
    label(axes, scheme.entry, y)
    if scheme.names.numbered and scheme.size > _MOST_BARS:
        return
    ticks = range(0, scheme.size, 1 if scheme.size <= _MOST_BARS else -(-scheme.size // 12))
    names = [short(scheme.names[at]) for at in ticks]
    crowded = max(map(len, names)) * len(names) > 48
    slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    axes.set_xticks(ticks, names, minor=False, **slant)
    as_text(*axes.get_xticklabels())
