"""What a column is for, judged from its name and its first cells."""

import re

from tellapart._files.numbers import parse_number, readings
from tellapart._files.table import Table
from tellapart._files.words import is_total, key

_ROW_NUMBER = re.compile(r"row ?(names?|number|no|id)?|index|idx|id|no\.?|nr\.?|#|unnamed: 0|\.\.\.1")
_COUNT = re.compile(r"counts?|freq\.?|frequency|frequencies|n|qty|quantity|tally|occurrences|anzahl|len")
_NAMES_A_THING = re.compile(
    r"(.* )?(id|no\.?|nr\.?|code|line|machine|batch|lot|shift|operator|station|sample|part|unit|"
    r"year|month|week|day|date|hour|time|timestamp|run|trial|group)"
)


def holds_numbers(table: Table, column: int, *, whole: bool = False) -> bool:
    """Whether most of the first cells do. The others are reported when the column is read."""
    cells = table.sample(column)[:60]
    values = [readings(cell if whole else cell.removesuffix("%")).values() for cell in cells]
    return 2 * sum(any(v.is_integer() or not whole for v in found) for found in values) > len(cells)


def named_count(table: Table, column: int) -> bool:
    return _COUNT.fullmatch(key(table.header[column])) is not None


def names_a_thing(table: Table, column: int) -> bool:
    """Whether the header says that the numbers are labels, like those of a machine or a day."""
    return _NAMES_A_THING.fullmatch(key(table.header[column])) is not None


def counts_up(table: Table, column: int, start: int) -> bool:
    cells = table.sample(column)
    return len(cells) > 2 and all(parse_number(cell) == at for at, cell in enumerate(cells, start))


def numbers_rows(table: Table, column: int) -> bool:
    """Whether a column only numbers the rows."""
    name = key(table.header[column])
    if len(table.header) == 1 or (named_count(table, column) and name != "n"):
        return False
    unnamed = not name and table.has_header and column == 0 and counts_up(table, column, 0)
    return bool(_ROW_NUMBER.fullmatch(name)) or unnamed or counts_up(table, column, 1)


def number_columns(table: Table, among: list[int], *, whole: bool = False) -> list[int]:
    """Those that hold amounts: not row numbers, and not the totals of other columns."""
    found = [c for c in among if holds_numbers(table, c, whole=whole) and not numbers_rows(table, c)]
    return [c for c in found if not is_total(table.header[c])] or found
