"""Adding up a table of data, as a whole or by group, in memory that does not grow with its rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tellapart._base.arrays import Floats, Ints
from tellapart._base.text import amount, quoted
from tellapart._files.data import Batch, Data
from tellapart._files.fields import Labels

MOST_CELLS = 50_000_000  # groups times symbols or channels


@dataclass(frozen=True)
class Totals:
    """A row of counts or of means per group, and its n, which discrete counts need not state."""

    groups: list[str]
    rows: Floats
    n: Floats | None

    def as_data(self, kind: str, group: int = 0) -> dict[str, Any]:
        """One group, as the arguments of `decide`, `update` and `Learned`."""
        if self.n is None:
            return {"counts": self.rows[group]}
        n = float(self.n[group])
        return (
            {"counts": self.rows[group], "n": n}
            if kind == "poisson"
            else {"mean": self.rows[group], "n": int(n)}
        )


class Sums:
    """Running sums per group: of the counts or values, and of the rows or exposure behind each."""

    def __init__(self, data: Data) -> None:
        self._data = data
        # In a long table each channel has its own rows, and so its own n, which must agree.
        long = not data.layout.values
        self._weighs = data.kind == "gaussian" or (
            data.kind == "poisson" and data.times is None and not (long and data.exposure)
        )
        self.sums = np.zeros((0, len(data.names)))
        self._n = np.zeros((0, len(data.names) if long and self._weighs else 1))

    def add(self, batch: Batch, groups: Ints | None, size: int) -> None:
        """Add each row to its group, of which there are `size` by now. None is all to the first."""
        if size > len(self.sums):
            more = ((0, max(size - len(self.sums), len(self.sums) // 2)), (0, 0))
            self.sums, self._n = np.pad(self.sums, more), np.pad(self._n, more)
        amounts = 1.0 if batch.amounts is None else batch.amounts
        each = (self._data.exposure or 1.0) if batch.exposures is None else batch.exposures
        with np.errstate(over="ignore", invalid="ignore"):
            if batch.rows is None:
                assert batch.codes is not None
                cells = batch.codes if groups is None else groups * self.sums.shape[1] + batch.codes
                np.add.at(self.sums.reshape(-1), cells, amounts)
                if self._weighs:
                    np.add.at(self._n.reshape(-1), cells, each)
                return
            rows = batch.rows if batch.amounts is None else batch.rows * batch.amounts[:, None]
            weights = np.broadcast_to(each * amounts, len(rows))
            if groups is None:
                self.sums[0] += rows.sum(axis=0)
                self._n[0] += weights.sum()
            else:
                np.add.at(self.sums, groups, rows)
                np.add.at(self._n[:, 0], groups, weights)

    def take(self, groups: list[str], periods: float = 1.0) -> Totals:
        """Remove the first groups, which are complete. Events span `periods` in each."""
        data, size = self._data, len(groups)
        (sums, self.sums), (by_name, self._n) = np.split(self.sums, [size]), np.split(self._n, [size])
        if not np.isfinite(sums).all():
            raise data.table.error("the numbers are too large to add up")
        if not self._weighs:
            return Totals(
                groups, sums, None if data.exposure is None else np.full(size, data.exposure * periods)
            )
        n = by_name.max(axis=1)
        short = by_name < n[:, None] * (1 - 1e-9)
        if data.kind == "poisson":
            short &= by_name > 0  # a tally leaves out the channels that counted nothing
        if short.any():
            group, at = np.argwhere(short)[0]
            unit = "an exposure of {}" if data.kind == "poisson" else "{} rows"
            raise data.table.error(
                f"the channel {quoted(data.names[at])} has {unit.format(amount(by_name[group, at]))}"
                f"{f' in {quoted(groups[group])}' * bool(groups[group])} and another has {amount(n[group])}: "
                "give every channel a row for each measurement"
            )
        if not n.all():
            raise data.table.error("the frequencies are all 0")
        return Totals(groups, sums / n[:, None] if data.kind == "gaussian" else sums, n)


def add_up(data: Data) -> Totals:
    """One group for each value in the column `by`, in order of appearance, or else one in all."""
    labels = None if data.by is None else Labels(data.by, most=max(MOST_CELLS // len(data.names), 1))
    sums, first, last = Sums(data), np.inf, -np.inf
    for batch in data.batches(labels, tally=True):
        sums.add(batch, batch.keys, 1 if labels is None else len(labels.names))
        if batch.periods is not None:
            first, last = min(first, batch.periods.min()), max(last, batch.periods.max())
    periods = 1.0
    if data.times is not None:
        periods = last - first + 1
        span = f"from {data.times.label(first)} to {data.times.label(last)}"
        data.table.notes.append(f"Periods, with the empty ones: {amount(periods)}, {span}.")
    return sums.take([""] if labels is None else labels.names, periods)
