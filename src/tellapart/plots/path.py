"""The path of a sequential test or a change alarm."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from tellapart._base.errors import InputError
from tellapart._base.text import amount
from tellapart.plots._canvas import GREY, MOST_NAMED, axes_for, label, legend, named, style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from tellapart._decide.alarm import AlarmState
    from tellapart._decide.sequential import SequentialState


def plot_path(states: "Iterable[SequentialState | AlarmState]", *, ax: "Axes | None" = None) -> "Axes":
    """Draw the evidence in the states that `update` returned, up to the first that stops."""
    path = _until_stopped(states)
    axes = axes_for(ax)
    entries = (_draw_alarm if hasattr(path[0], "alarm") else _draw_test)(axes, path)
    axes.set_xlim(left=0)
    legend(axes, entries)
    return axes


def _until_stopped(states: Any) -> list[Any]:
    from tellapart._decide.alarm import AlarmState
    from tellapart._decide.sequential import SequentialState

    path: list[Any] = []
    for state in states if isinstance(states, Iterable) else [None]:
        if not isinstance(state, type(path[0]) if path else SequentialState | AlarmState):
            raise InputError("Give the states of one run, as in [watch.update(x) for x in data].")
        if path and (state.n < path[-1].n or _names(state) != _names(path[0])):
            raise InputError("The states must come from one run, oldest first.")
        path.append(state)
        if state.alarm if isinstance(state, AlarmState) else state.done:
            break
    if not path:
        raise InputError("There are no states to draw.")
    return path


def _names(state: Any) -> list[Any]:
    return [state.before, state.after] if hasattr(state, "alarm") else list(state.evidence)


def _draw_test(axes: "Axes", path: list[Any]) -> list[tuple[Any, str]]:
    last, names = path[-1], list(path[0].evidence)
    n = [0, *(state.n for state in path)]
    evidence = np.array([[0.0] * len(names), *(list(state.evidence.values()) for state in path)])
    longest = np.sort(np.argsort(evidence.sum(axis=0))[:MOST_NAMED])  # those that held out
    entries: list[tuple[Any, str]] = []
    for seat, at in enumerate(longest):
        (line,) = axes.plot(n, evidence[:, at], **style(seat))
        entries.append((line, f"against {named(names[at])}"))
    if rest := len(names) - len(longest):
        lines = axes.plot(n, np.delete(evidence, longest, axis=1), color="0.75", linewidth=0.7, zorder=1)
        entries.append((lines[0], f"against {rest:,} more"))
    axes.axhline(1, color=GREY, linestyle=":")
    if last.done:
        outcome = "no verdict" if last.hypothesis is None else f"verdict {named(last.hypothesis)}"
        entries.append(
            (axes.axvline(last.n, color="black", linewidth=1), f"{outcome} at n = {amount(last.n)}")
        )
    axes.set_ylim(max(evidence.min(), -2.0) - 0.1, 1.1)
    label(axes, "n", "evidence (1 rejects)")
    return entries


def _draw_alarm(axes: "Axes", path: list[Any]) -> list[tuple[Any, str]]:
    last = path[-1]
    (line,) = axes.plot([0, *(s.n for s in path)], [0, *(s.evidence for s in path)], **style(0))
    entries: list[tuple[Any, str]] = [
        (line, f"change from {named(last.before)} to {named(last.after)}"),
    ]
    axes.axhline(1, color=GREY, linestyle=":")
    if last.alarm:
        onset = axes.axvline(last.onset, color=GREY, linestyle="--", linewidth=1)
        entries.append((onset, f"onset after n = {amount(last.onset)} (estimated)"))
        entries.append((axes.axvline(last.n, color="black", linewidth=1), f"alarm at n = {amount(last.n)}"))
    axes.set_ylim(-0.03, 1.1)
    label(axes, "n", "evidence (1 raises the alarm)")
    return entries
