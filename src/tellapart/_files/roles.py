"""What a column is for, judged from its name and its first cells."""

import re
from collections.abc import Iterable

from tellapart._base.text import quoted
from tellapart._files.numbers import parse_number, readings
from tellapart._files.table import Table
from tellapart._files.words import Lookup, is_total, key

_ROW_NUMBER = re.compile(r"row ?(names?|number|no|id)?|index|idx|id|unnamed: 0|\.\.\.1")
_FREQUENCY = r"freq\.?|frequency|frequencies"
_COUNT = re.compile(
    rf"counts?|{_FREQUENCY}|n|qty|quantity|tally|occurrences|anzahl|len|(count|number|no\.?|#|sum) of .*"
)
_NAMES_A_THING = re.compile(
    r"(.* )?(id|no\.?|nr\.?|code|line|machine|batch|lot|shift|operator|station|sample|part|unit|serial|"
    r"year|quarter|month|week|day|date|datetime|hour|time|timestamp|run|trial|group|subgroup)"
)
_UNIT = re.compile(r"\s*[(\[][^()\[\]]*[)\]]$")


def holds_numbers(table: Table, column: int, *, whole: bool = False) -> bool:
    """Whether most of the first cells do. The others are reported when the column is read."""
    cells = table.sample(column)[:60]
    values = [readings(cell if whole else cell.removesuffix("%")).values() for cell in cells]
    return 2 * sum(any(v.is_integer() or not whole for v in found) for found in values) > len(cells)


def bare_title(table: Table, column: int) -> str:
    """The header's key, without a unit in brackets."""
    return key(_UNIT.sub("", table.header[column][:200]))


def named_count(table: Table, column: int) -> bool:
    return _COUNT.fullmatch(bare_title(table, column)) is not None


def named_frequency(table: Table, column: int) -> bool:
    return re.fullmatch(_FREQUENCY, key(table.header[column])) is not None


def names_a_thing(table: Table, column: int) -> bool:
    """Whether the header says that the numbers are labels, like those of a machine or a day."""
    return _NAMES_A_THING.fullmatch(bare_title(table, column)) is not None and not named_count(table, column)


def counts_up(table: Table, column: int, start: int) -> bool:
    """Whether the cells run start, start + 1, ... A few may do so by chance, except in the first column."""
    cells = table.sample(column)
    enough = len(cells) > (7 if column else 1)
    return enough and all(parse_number(cell) == at for at, cell in enumerate(cells, start))


def named_row_number(table: Table, column: int) -> bool:
    name = key(table.header[column])
    return _ROW_NUMBER.fullmatch(name) is not None or (column == 0 and name.rstrip(".") in ("#", "no", "nr"))


def numbers_rows(table: Table, column: int) -> bool:
    """Whether a column only numbers the rows."""
    name = key(table.header[column])
    if len(table.header) == 1 or (named_count(table, column) and name != "n"):
        return False
    if not name and column == 0 and (table.has_header or counts_up(table, column, 0)):
        return holds_numbers(table, column, whole=True)
    return named_row_number(table, column) or counts_up(table, column, 1)


def number_columns(table: Table, among: Iterable[int], *, whole: bool = False) -> list[int]:
    """Those that hold amounts: not row numbers, and not the totals of other columns."""
    found = [c for c in among if holds_numbers(table, c, whole=whole) and not numbers_rows(table, c)]
    return [c for c in found if not is_total(table.header[c])] or found


def blank_is_zero(table: Table, columns: list[int]) -> set[int]:
    """The columns in which a blank is a count of 0, as in a pivot table, and not a missing value.

    Such a table never writes 0, and a column whose counts are all large does not drop to none.
    """
    least = {c: min((parse_number(cell) or 0 for cell in table.sample(c)), default=1) for c in columns}
    return set() if 0 in least.values() else {c for c in columns if least[c] < 20}


def name_columns(table: Table, lookup: Lookup, among: Iterable[int]) -> list[int]:
    """Those in which most of the first cells are declared names."""

    def mostly_names(cells: list[str]) -> bool:
        return 2 * sum(lookup.find(cell) is not None for cell in cells) > len(cells)

    return [c for c in among if mostly_names(table.sample(c)[:60])]


def named_columns(table: Table, lookup: Lookup | None, among: Iterable[int] | None = None) -> dict[int, int]:
    """The column that the header names after each symbol or channel, by the name's position."""
    found: dict[int, int] = {}
    if lookup is None or not table.has_header:
        return found
    for column in range(len(table.header)) if among is None else among:
        at = lookup.find(table.header[column])
        at = lookup.find(bare_title(table, column)) if at is None else at
        if at is not None and found.setdefault(at, column) != column:
            raise table.error(f"two columns are named {quoted(lookup.names[at])}: rename one, or add them up")
    return found
