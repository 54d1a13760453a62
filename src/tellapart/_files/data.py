"""A table of data for one scheme, as batches of checked arrays."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from tellapart._base.arrays import Array, Floats, Ints
from tellapart._base.errors import InputError
from tellapart._base.saved import FilePath
from tellapart._base.text import amount, quoted
from tellapart._files import roles
from tellapart._files.fields import CountsOrBlanks, Field, Numbers, Symbols
from tellapart._files.layout import Chooser, Layout
from tellapart._files.numbers import parse_number
from tellapart._files.options import TableOptions
from tellapart._files.outcomes import counted_symbol
from tellapart._files.summaries import LastRow
from tellapart._files.table import Rows, Table, open_table
from tellapart._files.times import DatePeriods, NumberPeriods
from tellapart._files.words import Lookup

_USUAL_HEADERS = ("result", "outcome", "observation", "symbol", "value", "reading", "count", "counts")


@dataclass(frozen=True)
class Batch:
    """Rows of a table. A long table gives `codes`, the names' positions, and a wide one `rows`.

    `amounts` is each row's count or value (long), or how often it occurred (wide); None stands for ones.
    `exposures` and `periods` are per row, and `keys` is the column that the caller asked for.
    """

    codes: Ints | None
    rows: Floats | None
    amounts: Floats | None
    exposures: Floats | None
    periods: Floats | None
    keys: Array | None
    lines: Ints


@contextmanager
def open_data(path: FilePath, scheme: Any, options: TableOptions, *, live: bool = False) -> Iterator["Data"]:
    _check_options(scheme, options)
    lookup = Lookup(scheme.names)
    with open_table(
        path, lookup, [*options.columns(), *_USUAL_HEADERS], sheet=options.sheet, live=live
    ) as table:
        yield Data(table, scheme.kind, lookup, options)


def _check_options(scheme: Any, options: TableOptions) -> None:
    if scheme.kind != "poisson" and (options.exposure, options.events, options.period) != (None,) * 3:
        raise InputError(
            f"--exposure, --events and --period are for Poisson problems, and this one is {scheme.kind}."
        )
    if options.size_column is not None and (scheme.kind, scheme.size) != ("discrete", 2):
        mend = ": give --exposure instead" if scheme.kind == "poisson" else ""
        raise InputError(f"--size-column is for discrete problems with two symbols{mend}.")
    if options.symbol is not None and options.size_column is None:
        raise InputError("--symbol says what is counted out of --size-column: give that too.")
    if (options.events is None) != (options.period is None):
        raise InputError(
            "--events and --period go together: give the column of times and the length of a period."
        )


class Data:
    """`exposure` is that of each wide row or period, or of a whole long table, unless a column gives it."""

    def __init__(self, table: Table, kind: str, lookup: Lookup, options: TableOptions) -> None:
        self.table, self.kind, self.names = table, kind, lookup.names
        self._lookup = lookup
        self._used = {table.column(name) for name in options.ignore}
        self._fields: dict[str, Field] = {}
        self.by = self._claim(options.by)
        self.exposure = self._amount("exposure", options.exposure)
        self._size = self._amount("size", options.size_column)
        column, count = self._claim(options.column), self._claim(options.count_column)
        self.times: NumberPeriods | DatePeriods | None = None
        if options.period is not None:
            column = self._find_times(options.events, options.period, column)
        if kind == "poisson" and self.exposure is None and "exposure" not in self._fields:
            self._find_exposure()
        self.layout = layout = self._choose(column, count, sized=options.size_column is not None)
        self._counted = None
        if options.size_column is not None:
            self._counted = counted_symbol(table, layout.values[0], lookup, options.symbol)
        self._add_fields()
        self._describe()

    def unused(self) -> list[int]:
        return [c for c in range(len(self.table.header)) if c not in self._used and self.table.sample(c)]

    def _claim(self, name: str | None) -> int | None:
        if name is None:
            return None
        self._used.add(column := self.table.column(name))
        return column

    def _amount(self, role: str, given: str | None) -> float | None:
        """The number that an option gives. If it names a column instead, that becomes a field."""
        if given is None:
            return None
        number = None if given in self.table.header and not given.isdigit() else parse_number(given)
        if number is None:
            self._used.add(column := self.table.column(given))
            self._fields[role] = Numbers(column, whole=role == "size", positive=role == "exposure")
        elif number <= 0 or (role == "size" and not number.is_integer()):
            raise InputError(
                f"The {role} must be a {'whole ' * (role == 'size')}number above 0, not {given}."
            )
        return number

    def _find_exposure(self) -> None:
        named = [c for c in self.unused() if roles.bare_title(self.table, c) == "exposure"]
        if len(named) != 1:
            raise self.table.error(
                "Poisson counts need their exposure: give --exposure with a number or a column, "
                "or --events and --period for a list of times"
            )
        self._amount("exposure", self.table.header[named[0]])

    def _find_times(self, events: str | None, period: str, column: int | None) -> int | None:
        """Set the field of times, and return `column` if that is still to be read."""
        table = self.table
        if "exposure" in self._fields:
            raise InputError("With --events, --exposure must be a number: the exposure of each period.")
        times = self._claim(events or None)
        if times is None and column is not None and not self._names_channels(column):
            times, column = column, None
        if times is None:
            free = [
                c for c in self.unused() if not roles.numbers_rows(table, c) and not self._names_channels(c)
            ]
            if len(free) != 1:
                raise table.error("say which column holds the times, as in --events date")
            self._used.add(times := free[0])
        numeric = roles.holds_numbers(table, times)
        self.times = (
            NumberPeriods(times, period) if numeric else DatePeriods(times, period, table.sample(times))
        )
        self._fields["periods"] = self.times
        self.exposure = self.exposure or self.times.length
        return None if column == times else column

    def _names_channels(self, column: int) -> bool:
        return len(self.names) > 1 and bool(roles.name_columns(self.table, self._lookup, [column]))

    def _choose(self, column: int | None, count: int | None, *, sized: bool) -> Layout:
        table = self.table
        free = [c for c in range(len(table.header)) if c not in self._used]
        chooser = Chooser(table, self.kind, self._lookup, free, column, count)
        if len(self.names) > 1 and not sized:
            return chooser.several()
        headed = list(roles.named_columns(table, self._lookup, free).values())
        if self.times is not None:
            counts = [count, column, *headed, *(c for c in free if roles.named_count(table, c))]
            return Layout(values=[c for c in counts if c is not None and roles.holds_numbers(table, c)][:1])
        layout = chooser.one_value(headed[:1] if sized else headed)
        if sized and not layout.values:
            raise table.error("with --size-column, each row needs one count: name its column with --column")
        return layout

    def _add_fields(self) -> None:
        layout, whole = self.layout, self.kind != "gaussian"
        # A blank rate may be a counter that was off, so only discrete counts may be left blank.
        pivot = self.kind == "discrete" and len(layout.values) > 1
        sparse = roles.blank_is_zero(self.table, layout.values) if pivot else set()
        self._values = [(CountsOrBlanks if c in sparse else Numbers)(c, whole=whole) for c in layout.values]
        if layout.names is not None:
            self._fields["codes"] = Symbols(layout.names, self._lookup)
        if layout.amount is not None:
            self._fields["amounts"] = Numbers(layout.amount, whole=whole or bool(layout.values))
        if layout.total is not None:
            self._fields["total"] = Numbers(layout.total, whole=True)
        if "exposure" in self._fields and not layout.values and layout.amount is None:
            raise self.table.error(
                "each row is one event, so --exposure must be a number: that of the whole table"
            )
        self._used |= {field.column for field in (*self._values, *self._fields.values())}

    def _describe(self) -> None:
        """Say how the table is read, so that a wrong guess cannot pass unseen."""
        table, layout, what = self.table, self.layout, self.names.what
        noun = "values" if self.kind == "gaussian" else "counts"
        parts = []
        if self.times is not None:
            parts.append(f"event times in column {table.title(self.times.column)}")
        if layout.names is not None:
            parts.append(f"{what}s in column {table.title(layout.names)}")
        if layout.values:
            of = "" if self._counted is None else f" of {quoted(self.names[self._counted])}"
            parts.append(
                f"{noun}{of} in column{'s' * (len(layout.values) > 1)} {table.titles(layout.values)}"
            )
        if layout.amount is not None:
            order = f", one row per {what} in order" * self._in_order
            parts.append(
                f"{'frequencies' if layout.values else noun} in column {table.title(layout.amount)}{order}"
            )
        if self.exposure is not None:
            unit = (
                "each period"
                if self.times
                else "each row"
                if layout.values
                else "each group"
                if self.by is not None
                else "the whole table"
            )
            parts.append(f"exposure {amount(self.exposure)} for {unit}")
        table.notes.append(f"Read {table.name}: {'; '.join(parts)}.")

    @property
    def _in_order(self) -> bool:
        return self.layout.names is None and not self.layout.values and self.times is None

    def batches(self, keys: Field | None = None, *, tally: bool = False) -> Iterator[Batch]:
        """The rows, once. With `tally`, equal rows may come as one, and in any order."""
        named = self._fields if keys is None else {**self._fields, "keys": keys}
        self._used |= {field.column for field in named.values()}
        seen, last = 0, LastRow()
        for rows in self.table.read([*self._values, *named.values()], tally=tally):
            found = dict(zip(named, rows.values[len(self._values) :], strict=True))
            codes, matrix = found.get("codes"), None
            if self._values:
                last.add(matrix := self._matrix(rows, found), rows.lines)
                if len(matrix) > 2:  # before a monitor can stop on it; a pipe's rows come singly
                    self._refuse_totals(last)
            elif self._in_order:
                codes = np.arange(seen, seen + len(rows.lines))
                if (seen := seen + len(codes)) > len(self.names):
                    raise self._wrong_length("more")
            elif codes is None:
                codes = np.zeros(len(rows.values[0]), np.int64)
            amounts = found.get("amounts", rows.repeats)
            yield Batch(
                codes,
                matrix,
                amounts,
                found.get("exposure"),
                found.get("periods"),
                found.get("keys"),
                rows.lines,
            )
        self._refuse_totals(last)
        if self._in_order and seen < len(self.names):
            raise self._wrong_length(f"{seen:,}")

    def _refuse_totals(self, last: LastRow) -> None:
        if last.is_totals() and self.layout.amount is None:
            reason = "the row is the sum of those above: delete it if it is their total, or else move it up"
            raise self.table.error(reason, last.line)

    def _wrong_length(self, found: str) -> InputError:
        what = self.names.what
        return self.table.error(
            f"the problem has {len(self.names):,} {what}s, and the table has {found} rows: "
            f"give one row for each, or name the column of {what}s with --column",
            column=self.layout.amount,
        )

    def _matrix(self, rows: Rows, found: dict[str, Array]) -> Floats:
        matrix = np.array(rows.values[: len(self._values)]).T
        if "total" in found and (wrong := matrix.sum(axis=1) != found["total"]).any():
            reason = (
                "this is not the sum of the row's counts: correct it, or leave the column out with --ignore"
            )
            raise self.table.error(reason, int(rows.lines[wrong.argmax()]), self.layout.total)
        if self._counted is None:
            return matrix
        rest = found.get("size", self._size) - matrix[:, 0]
        if (rest < 0).any():
            line = int(rows.lines[(rest < 0).argmax()])
            raise self.table.error("the count is larger than the size", line, self.layout.values[0])
        return np.column_stack((rest, matrix) if self._counted else (matrix, rest))

    def notes(self) -> list[str]:
        """How the table was read, and what was left out."""
        table = self.table
        left = [c for c in self.unused() if not roles.numbers_rows(table, c)]
        blanks = any(isinstance(field, CountsOrBlanks) and field.met_blank for field in self._values)
        return (
            table.notes
            + [f"Columns not used: {table.titles(left)}."] * bool(left)
            + ["Empty cells were counted as 0."] * blanks
        )
