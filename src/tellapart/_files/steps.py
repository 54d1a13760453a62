"""A table of data in its own order, as the steps that a sequential test or an alarm looks at."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from tellapart._base.arrays import Array, Ints
from tellapart._base.text import shown
from tellapart._files import roles
from tellapart._files.data import Batch, Data
from tellapart._files.fields import Texts
from tellapart._files.totals import Sums, Totals, add_up
from tellapart._files.words import key

LONGEST_GAP = 100_000_000  # empty periods in a row
_CELLS_AT_ONCE = 1 << 20


@dataclass(frozen=True)
class Steps:
    """`size` steps. `data` is the arguments of `update`, or `codes` the symbols' positions.

    `label(i)` is how the table names step i.
    """

    size: int
    label: Callable[[int], str]
    data: dict[str, Any]
    codes: Ints | None = None


def has_steps(data: Data) -> bool:
    """Whether the rows come in the order of time. Those of a tally do not."""
    return data.layout.amount is None or data.times is not None


def steps(data: Data) -> Iterator[Steps]:
    """Periods, or single rows. A tally is one step, or one for each run of a value in the column `by`."""
    if data.times is not None:
        return _periods(data)
    if has_steps(data):
        return _rows(data)
    if data.by is not None:
        return _runs(data, data.by)
    data.table.notes.append("A tally has no order in time, so it is one step; --by names a column of steps.")
    return _pooled(data, add_up(data), lambda _: "the end of the table")


def _rows(data: Data) -> Iterator[Steps]:
    table = data.table
    if data.kind == "poisson" and not data.layout.values:
        raise table.error("each row is one event with no time: give --events and --period")
    named = [
        c for c in data.unused() if roles.names_a_thing(table, c) and not roles.named_row_number(table, c)
    ]
    varied = [c for c in named if len(set(table.sample(c))) == len(table.sample(c))]
    column = next(iter(varied), None) if data.by is None else data.by

    def label(lines: Ints, keys: Array | None, at: int) -> str:
        place = table.place(int(lines[at]))
        return place if column is None or keys is None else f"{_titled(data, column, keys[at])} ({place})"

    for batch in data.batches(None if column is None else Texts(column)):
        given: dict[str, Any] = {"observations" if data.kind == "gaussian" else "counts": batch.rows}
        if data.kind == "poisson":
            given["n"] = (
                np.full(len(batch.lines), data.exposure) if batch.exposures is None else batch.exposures
            )
        yield Steps(len(batch.lines), partial(label, batch.lines, batch.keys), given, batch.codes)


def _titled(data: Data, column: int, cell: str) -> str:
    return shown(f"{data.table.header[column]} {cell.strip()}".strip())


def _pooled(data: Data, totals: Totals, label: Callable[[int], str]) -> Iterator[Steps]:
    if data.kind == "gaussian":
        for at in range(len(totals.rows)):
            yield Steps(1, partial(_shifted, label, at), totals.as_data(data.kind, at))
    elif len(totals.rows):
        exposures = {} if totals.n is None else {"n": totals.n}
        yield Steps(len(totals.rows), label, {"counts": totals.rows, **exposures})


def _shifted(label: Callable[[int], str], start: int, at: int) -> str:
    return label(start + at)


def _filed(data: Data, sums: Sums, batch: Batch, step_of: Ints) -> Iterator[tuple[int, int]]:
    """Add rows to their steps, counted from the open one, 0. Yields each range of steps that is then
    complete, for the caller to take. The last step stays open.
    """
    most, last = max(_CELLS_AT_ONCE // len(data.names), 1), int(step_of[-1])
    for start in range(0, last + 1, most):
        stop = min(start + most, last + 1)
        rows = slice(*np.searchsorted(step_of, [start, stop]))
        part = Batch(*(None if array is None else array[rows] for array in vars(batch).values()))  # type: ignore[arg-type]
        sums.add(part, step_of[rows] - start, stop - start)
        yield start, min(stop, last)


def _periods(data: Data) -> Iterator[Steps]:
    assert data.times is not None
    sums, times, current = Sums(data), data.times, None
    for batch in data.batches():
        assert batch.periods is not None
        current = int(batch.periods[0]) if current is None else current
        gaps = np.diff(batch.periods, prepend=current)
        for wrong, reason in (
            (gaps < 0, "this time is in an earlier period than the one above: sort the rows, oldest first"),
            (
                gaps > LONGEST_GAP,
                f"this time is over {LONGEST_GAP:,} periods after the one above: correct it",
            ),
        ):
            if wrong.any():
                raise data.table.error(reason, int(batch.lines[wrong.argmax()]), times.column)
        for start, stop in _filed(data, sums, batch, (batch.periods - current).astype(np.int64)):
            label = partial(_shifted, times.label, current + start)
            yield from _pooled(data, sums.take([""] * (stop - start)), label)
        current = int(batch.periods[-1])
    yield from _pooled(data, sums.take([""]), partial(_shifted, times.label, current or 0))


def _runs(data: Data, column: int) -> Iterator[Steps]:
    sums, names = Sums(data), list[str]()

    def taken(groups: list[str]) -> Iterator[Steps]:
        return _pooled(data, sums.take(groups), lambda at: _titled(data, column, groups[at]))

    for batch in data.batches(Texts(column)):
        assert batch.keys is not None
        names = names[-1:] or [batch.keys[0]]
        keys = np.array([key(cell) for cell in (names[0], *batch.keys)])
        changes = keys[1:] != keys[:-1]
        names += batch.keys[changes].tolist()
        for start, stop in _filed(data, sums, batch, np.cumsum(changes)):
            yield from taken(names[start:stop])
    yield from taken(names[-1:])
