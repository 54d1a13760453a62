"""Which columns of a table hold the data. Where two readings are both likely, the user is asked."""

from dataclasses import dataclass, field

from tellapart._base.errors import InputError
from tellapart._base.names import unknown_name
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
        if self._column is not None:
            return self._long(self._column)
        headed = roles.named_columns(table, self._lookup, self._even_empty) if self._count is None else {}
        headed = {
            at: c
            for at, c in headed.items()
            if not roles.name_columns(table, self._lookup, [c]) or roles.holds_numbers(table, c)
        }
        listed = roles.name_columns(table, self._lookup, self._free)
        words = [c for c in listed if not roles.holds_numbers(table, c)]
        if len(headed) == self._size or (headed and not words):
            return self._wide(headed)
        if len(words) > 1 and not table.has_header and len(table.sample(words[0])) == 1:
            raise table.error(
                "there is one row, of names: put counts under it, or one observation on each line"
            )
        if words:
            return self._long(self._only(words, f"{self._what}s", "--column"))
        return self._without_words(listed)

    def _without_words(self, listed: list[int]) -> Layout:
        """No header and no column holds a word that the scheme declares. `listed` may hold its numbers."""
        table, amounts = self._table, self._amounts()
        counts = (
            [self._count] if self._count is not None else [c for c in amounts if roles.named_count(table, c)]
        )
        listed = [c for c in listed if c not in counts]
        for is_unlikely in (roles.named_row_number, roles.numbers_rows, roles.names_a_thing):
            listed = [c for c in listed if not is_unlikely(table, c)] or listed
        titled = [c for c in self._free if key(table.header[c]) == self._what]
        texts = [
            c for c in self._free if not roles.holds_numbers(table, c) and not roles.names_a_thing(table, c)
        ]
        worded = self._lookup.is_word(str(self._lookup.names[0]))
        if titled:
            return self._long(titled[0])
        numbers = amounts if table.has_header else [c for c in self._free if roles.holds_numbers(table, c)]
        numbers = numbers if len(numbers) == self._size else amounts
        if len(numbers) == self._size and not counts and not (worded and table.has_header):
            if self._size == 2 and numbers[0] in listed:
                raise table.error(
                    f"column {table.title(numbers[0])} could hold the {self._what}s or their {self._noun}: "
                    f"give --column, or name both {self._what}s in a header"
                )
            if not table.has_header and all(
                self._lookup.find(table.sample(c)[0]) == at for at, c in enumerate(numbers)
            ):
                raise table.error(
                    f"the first row could be the {self._what}s or data: put a header of words above the data"
                )
            return Layout(values=numbers)
        if worded and texts and len(amounts) < 2:
            return self._long(self._only(texts, f"{self._what}s", "--column"))
        beside = [c for c in counts or amounts if [c] != listed]
        listed = [c for c in listed if not roles.named_row_number(table, c) or len(self._free) == 1]
        if listed and (beside or self._kind == "discrete"):
            return self._long(self._only(listed, f"{self._what}s", "--column"))
        if worded and len(amounts) > 1 and not counts:
            return self._wide({})
        if self._kind == "discrete" and not worded and not counts:
            return self._long(self._only(amounts or self._free, "symbols", "--column"))
        if len(counts or amounts) > 1:
            raise table.error(
                f"{len(amounts)} columns hold numbers, and the problem has {self._size:,} {self._what}s: "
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
            near = str(unknown_name("column", str(absent), [table.header[c] for c in others]))
            raise table.error(
                f"no column is named after the {self._what} {quoted(absent)}: "
                + (f"{near.partition(': ')[2]}" if near.endswith("?") else "add one")
                + ", or give --size-column"
                * (self._kind == "discrete" and self._size == 2 and not near.endswith("?"))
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
