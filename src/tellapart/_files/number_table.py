"""Tables that hold one vector or one matrix of a problem."""

import numpy as np

from tellapart._base.arrays import Floats, Ints
from tellapart._base.names import Names
from tellapart._base.saved import FilePath
from tellapart._base.text import quoted
from tellapart._files.fields import Field, Numbers, Symbols
from tellapart._files.roles import holds_numbers, name_columns, named_columns, number_columns
from tellapart._files.table import Table, open_table
from tellapart._files.words import Lookup


def read_vector(
    path: FilePath, names: Names | None, *, column: str | None = None, sheet: str | None = None
) -> Floats | dict[object, float]:
    """A column of numbers, in order or beside their names, or one row of them."""
    lookup = None if names is None else Lookup(names)
    with open_table(path, lookup, filter(None, [column]), sheet=sheet) as table:
        headed = {} if column is not None or len(table.sample(0)) > 1 else named_columns(table, lookup)
        chosen = None if column is None else table.column(column)
        labels = None if headed else _label_column(table, lookup, chosen)
        columns = list(headed.values()) or ([chosen] if chosen is not None else _amounts(table, labels))
        matrix, positions = _read(table, columns, labels, lookup)
        if len(columns) > 1 and (len(matrix) > 1 or positions is not None):
            raise table.error(
                f'the columns {table.titles(columns)} all hold numbers: choose one, as in {{ file = "...", '
                f"column = {quoted(table.header[columns[-1]] or columns[-1] + 1)} }}"
            )
    order = list(headed) if headed and len(matrix) == 1 else positions
    if names is None or order is None:
        return matrix.ravel()
    if len(order) == len(names):
        return matrix.ravel()[np.argsort(order)]
    return {names[at]: entry for at, entry in zip(order, matrix.ravel().tolist(), strict=True)}


def read_matrix(
    path: FilePath, columns: Names | None, rows: Names | None, *, sheet: str | None = None
) -> Floats:
    """Rows of numbers. Where the table names its columns or its rows, they are put in the names' order."""
    across, down = (None if names is None else Lookup(names) for names in (columns, rows))
    with open_table(
        path, down or across, map(str, () if columns is None or columns.numbered else columns), sheet=sheet
    ) as table:
        headed = named_columns(table, across)
        square = columns is not None and len(table.header) == len(columns) and not table.has_header
        labels = None if square else _label_column(table, down, None, words_only=True)
        if columns is not None and headed and len(headed) < len(columns):
            absent = next(name for at, name in enumerate(columns) if at not in headed)
            raise table.error(f"no column is named after the {columns.what} {quoted(absent)}")
        chosen = [headed[at] for at in sorted(headed)] or _amounts(table, labels)
        if (
            not headed
            and table.has_header
            and across
            and across.is_word(str(across.names[0]))
            and labels is None
            and len(chosen) > 1
        ):
            raise table.error(f"the header does not name the {across.names.what}s: correct it, or delete it")
        matrix, positions = _read(table, chosen, labels, down)
    if positions is None:
        # The rows of a square matrix follow its columns, wherever those stand.
        by_header = headed and rows is columns and len(matrix) == len(chosen)
        return matrix[np.argsort(np.argsort(chosen))] if by_header else matrix
    return matrix[np.argsort(positions)]


def _label_column(
    table: Table, lookup: Lookup | None, chosen: int | None, *, words_only: bool = False
) -> int | None:
    others = [c for c in range(len(table.header)) if c != chosen]
    if lookup is None or len(table.header) == 1:
        return None
    words = [c for c in others if table.sample(c) and not holds_numbers(table, c)]
    if words_only or words:
        named = name_columns(table, lookup, words)
        # A column of other words is a list of misspelled names, unless the names are only numbers.
        return next(iter(named or (words if lookup.is_word(str(lookup.names[0])) else [])), None)
    listed = [
        c
        for c in name_columns(table, lookup, others[:1])
        if len(set(table.sample(c))) == len(table.sample(c)) > 1
    ]
    return (
        listed[0]
        if listed and all(lookup.find(cell) is not None for cell in table.sample(listed[0]))
        else None
    )


def _amounts(table: Table, labels: int | None) -> list[int]:
    others = [c for c in range(len(table.header)) if c != labels]
    columns = (
        number_columns(table, others) if table.has_header else [c for c in others if holds_numbers(table, c)]
    )
    if not columns:
        raise table.error("no column holds numbers")
    return columns


def _read(
    table: Table, columns: list[int], labels: int | None, lookup: Lookup | None
) -> tuple[Floats, Ints | None]:
    fields: list[Field] = [Numbers(column) for column in columns]
    if labels is not None and lookup is not None:
        fields.append(Symbols(labels, lookup))
    batches = list(table.read(fields))
    matrix = np.concatenate([np.column_stack(rows.values[: len(columns)]) for rows in batches])
    if labels is None:
        return matrix, None
    positions = np.concatenate([rows.values[-1] for rows in batches])
    order = np.argsort(positions, kind="stable")
    if len(again := order[1:][np.diff(positions[order]) == 0]):
        line = np.concatenate([rows.lines for rows in batches])[again.min()]
        raise table.error("this name is listed twice: keep one row", int(line), labels)
    return matrix, positions
