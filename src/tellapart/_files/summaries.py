"""Rows that sum up the others. Read as data, a row of totals would double the evidence."""

from collections.abc import Sequence

import numpy as np

from tellapart._base.arrays import Array
from tellapart._base.text import quoted
from tellapart._files.fields import BadCell, Field, Numbers
from tellapart._files.heading import filled
from tellapart._files.numbers import parse_number
from tellapart._files.source import Row
from tellapart._files.words import Lookup, is_statistic, is_total, is_value, key, mentions_total


def total_label(row: Row, lookup: Lookup | None) -> str | None:
    """The cell that calls this row a total: its first word, or its last if it has gaps."""
    if not mentions_total("\t".join(row.cells)):
        return None
    words = [cell for cell in row.cells if cell.strip() and not is_value(cell)]
    label = next(filter(mentions_total, words), None)
    if label is None or (lookup and any(map(lookup.is_word, words))):
        return None
    return label if words[0] == label or (words[-1] == label and filled(row) < len(row.cells)) else None


class Summaries:
    """Keeps the sums of the rows read so far, to recognise a row that states them.

    `labels` is the first cell of each of the first rows. Without a `lookup`, names are open, and "total"
    may be one of them.
    """

    def __init__(self, fields: Sequence[Field], lookup: Lookup | None, labels: list[str]) -> None:
        self._numbers = {at: field for at, field in enumerate(fields) if isinstance(field, Numbers)}
        self._lookup = lookup
        self._sums = np.zeros((2, len(self._numbers)))  # over all rows, and since the last row of totals
        self._rows = 0
        labelled = lookup is not None and bool(self._numbers) and all(map(str.strip, labels[:-1]))
        self._hints = {"", "all", "overall"} - set(map(key, labels[:-1])) if labelled else set()
        self._free_labels = labelled and all(field.column for field in fields)

    def add(self, values: list[Array]) -> None:
        with np.errstate(over="ignore", invalid="ignore"):
            self._sums += [values[at].sum() for at in self._numbers]
        self._rows += len(values[0])

    def suspect(self, row: Row) -> bool:
        """Whether a row must be put to `confirm`."""
        first = row.cells[0].strip().lower()
        statistic = self._free_labels and is_statistic(first)
        return statistic or first in self._hints or total_label(row, self._lookup) is not None

    def confirm(self, row: Row) -> bool:
        """Whether a row's numbers are the sums of those above, all of which have been added."""
        label = (total_label(row, self._lookup) or row.cells[0]).strip()
        if is_statistic(label):
            raise BadCell(f"the row is called {quoted(label)}: delete it, or rename it if it is data")
        surely = is_total(label) and self._lookup is not None
        stated = {
            at: parse_number(row.cells[field.column], field.mark)
            for at, field in enumerate(self._numbers.values())
            if row.cells[field.column].strip() not in ("", label)
        }
        if not stated:
            return surely
        numbers, sums = np.array(list(stated.values()), float), self._sums[:, list(stated)]
        rounding = np.where(sums == np.round(sums), 0, 0.005 * np.abs(numbers))
        telling = mentions_total(label) or (self._rows > 1 and numbers.any())
        if telling and (np.abs(numbers - sums) <= rounding).all(axis=1).any():
            self._sums[1] = 0
            return True
        if surely:
            raise BadCell(
                f"the row is called {quoted(label)} but is not the sum of the rows above: "
                "delete it, or rename it if it is data"
            )
        return False


class LastRow:
    """Notices totals with no label, where the last row is too plainly the sum of the others for chance."""

    def __init__(self) -> None:
        self.line = self._rows = 0
        self._least = 0.0
        self._sums: Array = np.zeros(1)
        self._last: Array = np.zeros(1)

    def add(self, matrix: Array, lines: Array) -> None:
        with np.errstate(over="ignore", invalid="ignore"):
            self._sums = self._sums + matrix.sum(axis=0)
        self._rows += int(np.count_nonzero(matrix[:9].any(axis=1)))
        self._least = min(self._least, matrix.min())
        self._last, self.line = matrix[-1], int(lines[-1])

    def is_totals(self) -> bool:
        last = self._last
        enough = self._rows > (2 if np.count_nonzero(last) > 2 else 3) and self._least >= 0
        unlikely = last.max() >= 20 or np.count_nonzero(last) > 2 or (last % 1).any()
        return bool(enough and unlikely and np.allclose(self._sums / 2, last, rtol=1e-9, atol=0))
