"""Which columns of a table hold the data. Where two readings are both likely, the user is asked."""

from dataclasses import dataclass, field
from difflib import get_close_matches

from tellapart._base.errors import InputError
from tellapart._base.text import quoted
from tellapart._files import roles
from tellapart._files.numbers import parse_number
from tellapart._files.table import Table
from tellapart._files.words import Lookup, is_total, key

_SIZES = ("all", "n", "size", "sample size", "inspected")


@dataclass(frozen=True)
class Layout:
    """A table is long or wide.

    A long row is about one symbol or channel: the one in `names`, or without that, the next in order.
    `amount` is then its count or value, and without it the row is one observation.

    A wide row is a whole measurement, with the columns `values` in the scheme's order. `amount` is then
    how often it occurred, and `total` is a column that should be the sum of the values.
    """

    names: int | None = None
    amount: int | None = None
    values: list[int] = field(default_factory=list)
    total: int | None = None


class Chooser:
    """Finds the layout among the columns that are `free`. `column` and `count` are the user's choices."""

    def __init__(
        self, table: Table, kind: str, lookup: Lookup, free: list[int], column: int | None, count: int | None
    ) -> None:
        self._table, self._kind, self._lookup = table, kind, lookup
        self._column, self._count = column, count
        self._even_empty = [c for c in free if c not in (column, count)]
        self._free = [c for c in self._even_empty if table.sample(c)]
        self._size, self._what = len(lookup.names), lookup.names.what
        self._worded = lookup.is_word(str(lookup.names[0]))
        self._noun = "values" if kind == "gaussian" else "counts"

    def _amounts(self, *, but: int | None = None) -> list[int]:
        """The free columns that could be counts or values."""
        table, whole = self._table, self._kind != "gaussian"
        found = roles.number_columns(table, [c for c in self._free if c != but], whole=whole)
        return [c for c in found if not roles.names_a_thing(table, c)]

    def one_value(self, headed: list[int]) -> Layout:
        """One number a row, perhaps with its frequency. `headed` is the columns named after the channel."""
        table = self._table
        if self._column is not None and self._count is not None and self._column != self._count:
            if not roles.holds_numbers(table, self._column):
                return Layout(names=self._column, amount=self._count)
            return Layout(values=[self._column], amount=self._count)
        frequencies = [c for c in self._amounts() if roles.named_frequency(table, c) and c not in headed]
        value = self._count if self._column is None else self._column
        if value is None:
            found = headed or self._amounts() or roles.number_columns(table, self._free)
            found = [c for c in found if c not in frequencies] or found
            counts = [c for c in found if roles.named_count(table, c)]
            if len(counts) == 1 and self._kind != "gaussian" and not any(map(self._tallies, found)):
                found = counts
            value = self._only(found or self._free, self._noun, "--column")
        frequencies = [c for c in frequencies if c != value and self._count is None]
        if self._kind == "gaussian" and not self._tallies(value):
            frequencies = []  # a sensor's reading in hertz
        return Layout(values=[value], amount=frequencies[0] if frequencies else None)

    def _tallies(self, column: int) -> bool:
        """Whether a column could be the values of a frequency table: each once, rising."""
        values = [parse_number(cell) or 0.0 for cell in self._table.sample(column)]
        return not roles.named_count(self._table, column) and values == sorted(set(values))

    def several(self) -> Layout:
        """A column of observations, a long table, or a wide one."""
        table = self._table
        titled = [c for c in self._free if key(table.header[c]) == self._what]
        if self._column is not None:
            plainly_amounts = self._worded or titled or roles.named_count(table, self._column)
            if not (self._count is None and plainly_amounts and roles.holds_numbers(table, self._column)):
                return self._long(self._column)
            self._column, self._count = None, self._column
        listed = roles.name_columns(table, self._lookup, self._free)
        words = [c for c in listed if not roles.holds_numbers(table, c)]
        others = [] if self._count is not None else sorted({*self._even_empty} - {*words})
        headed = roles.named_columns(table, self._lookup, others)
        if len(headed) == self._size or (headed and not words):
            return self._wide(headed)
        if len(words) > 1 and not table.has_header and len(table.sample(words[0])) == 1:
            raise table.error(
                "there is one row, of names: put counts under it, or one observation on each line"
            )
        if words or titled:
            return self._long(self._only(words or titled, f"{self._what}s", "--column"))
        amounts = self._amounts()
        counts = [c for c in amounts if roles.named_count(table, c)] if self._count is None else [self._count]
        listed = [c for c in listed if c not in counts]
        for is_unlikely in (roles.named_row_number, roles.numbers_rows, roles.names_a_thing):
            listed = [c for c in listed if not is_unlikely(table, c)] or listed
        wide = None if counts else self._wide_in_order(amounts, listed)
        return wide or self._by_numbers(amounts, counts, listed)

    def _wide_in_order(self, amounts: list[int], listed: list[int]) -> Layout | None:
        """As many columns of numbers as there are names, and no header that should have named them."""
        table, what = self._table, self._what
        numbers = [c for c in self._free if roles.holds_numbers(table, c)]
        if table.has_header or len(numbers) != self._size:
            numbers = amounts
        if len(numbers) != self._size or (self._worded and table.has_header):
            return None
        if self._kind == "discrete" and key(table.header[numbers[-1]]) in _SIZES:
            raise table.error(f"column {table.title(numbers[-1])} seems to hold sizes: give --size-column")
        if self._size == 2 and numbers[0] in listed:
            raise table.error(
                f"column {table.title(numbers[0])} could hold the {what}s or their {self._noun}: "
                f"give --column, or name both {what}s in a header"
            )
        first_row = [self._lookup.find(table.sample(c)[0]) for c in numbers]
        if not table.has_header and first_row == list(range(self._size)):
            raise table.error(
                f"the first row could be the {what}s or data: put a header of words above the data"
            )
        return Layout(values=numbers)

    def _by_numbers(self, amounts: list[int], counts: list[int], listed: list[int]) -> Layout:
        """What is left: names that are numbers, in a `listed` column, or one column in the scheme's order.

        Misspelled names end here too, and are read so that the error names them.
        """
        table, names = self._table, f"{self._what}s"
        texts = [
            c for c in self._free if not (roles.holds_numbers(table, c) or roles.names_a_thing(table, c))
        ]
        if self._worded and texts and len(amounts) < 2:
            return self._long(self._only(texts, names, "--column"))
        beside = any([c] != listed for c in counts or amounts)
        listed = [c for c in listed if not roles.named_row_number(table, c) or len(self._free) == 1]
        if listed and (beside or self._kind == "discrete"):
            return self._long(self._only(listed, names, "--column"))
        if self._worded and len(amounts) > 1 and not counts:
            return self._wide({})
        if self._kind == "discrete" and not self._worded and not counts:
            return self._long(self._only(amounts or self._free, names, "--column"))
        if len(counts or amounts) > 1:
            raise table.error(
                f"{len(amounts)} columns hold numbers, and the problem has {self._size:,} {names}: "
                "leave columns out with --ignore, or choose with --column and --count-column"
            )
        return Layout(amount=self._only(counts or amounts, self._noun, "--count-column"))

    def _long(self, names: int) -> Layout:
        table = self._table
        if self._count is not None:
            return Layout(names=names, amount=self._count)
        counts = [c for c in self._even_empty if c != names and roles.named_count(table, c)]
        counts = [c for c in counts if not roles.numbers_rows(table, c)]
        counts = counts or [c for c in self._free if c > names and is_total(table.header[c])]
        amounts = counts or self._amounts(but=names)
        cells = [key(cell) for cell in table.sample(names)]
        each_once = 1 < len(cells) == len(set(cells))
        shares = any(self._are_shares(c) for c in self._free if c != names)
        if each_once and not amounts and self._column is None and (shares or len(cells) == self._size > 7):
            raise table.error(f"each {self._what} is listed once, but no column holds whole counts: add one")
        if counts or self._kind == "gaussian" or (amounts and each_once):
            return Layout(names=names, amount=self._only(amounts, self._noun, "--count-column"))
        if each_once:
            after = [c for c in self._free if c > names and not roles.counts_up(table, c, 1)]
            amounts = [c for c in after if roles.holds_numbers(table, c, whole=True)]
        if amounts and self._column is None:
            raise table.error(
                f"give --count-column if {table.titles(amounts[:1])} holds counts, "
                f"or --column {table.title(names)} if each row is one observation"
            )
        return Layout(names=names)

    def _are_shares(self, column: int) -> bool:
        total = sum(parse_number(cell.removesuffix("%")) or 0 for cell in self._table.sample(column))
        return abs(total - 1) < 0.02 or abs(total - 100) < 2

    def _wide(self, headed: dict[int, int]) -> Layout:
        table, used = self._table, set(headed.values())
        others = [c for c in self._amounts() if c not in used]
        if len(headed) < self._size:
            absent = next(name for at, name in enumerate(self._lookup.names) if at not in headed)
            near = get_close_matches(key(str(absent)), [key(table.header[c]) for c in others], n=1)
            pair = self._kind == "discrete" and self._size == 2
            mend = "add one, or give --size-column" if pair else "add one"
            raise table.error(
                f"no column is named after the {self._what} {quoted(absent)}: "
                + (f"is {quoted(near[0])} misspelled?" if near else mend)
            )
        values = [headed[at] for at in range(self._size)]
        if self._kind != "discrete":
            return Layout(values=values)
        totals = [
            c
            for c in self._free
            if c not in used and (is_total(table.header[c]) or key(table.header[c]) in _SIZES)
        ]
        totals = [c for c in totals if roles.holds_numbers(table, c) and not roles.numbers_rows(table, c)]
        # Leaving out one kind of outcome would change the shares of all the others.
        if unknown := [c for c in others if c not in totals]:
            raise table.error(
                f"the column {table.title(unknown[0])} holds whole numbers but is not a symbol: "
                f"declare it, or give --ignore {table.title(unknown[0])}"
            )
        return Layout(values=values, total=totals[0] if totals else None)

    def _only(self, columns: list[int], holding: str, option: str) -> int:
        if len(columns) == 1:
            return columns[0]
        raise self._unclear(columns, holding, option)

    def _unclear(self, columns: list[int], holding: str, option: str) -> InputError:
        table = self._table
        if not columns:
            return table.error(f"no column seems to hold the {holding}: name it with {option}")
        commas = (
            not table.has_header
            and len(table.header) == 2
            and all(roles.holds_numbers(table, c) for c in columns)
        )
        return table.error(
            f"the columns {table.titles(columns)} could each hold the {holding}: choose one with {option}"
            + ", or add a header if the commas are decimal marks" * commas
        )
