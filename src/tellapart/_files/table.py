"""A table in any format: its header, a look at its first rows, and its rows in checked batches."""

import gzip
import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import BinaryIO, NamedTuple, cast

import numpy as np

from tellapart._base.arrays import Array, Floats, Ints
from tellapart._base.errors import InputError
from tellapart._base.names import unknown_name
from tellapart._base.saved import FilePath
from tellapart._base.text import listing, quoted, shown
from tellapart._files.decoding import reading
from tellapart._files.fields import BadCell, Cells, Field, Numbers
from tellapart._files.heading import find_heading, is_remark
from tellapart._files.numbers import likely_mark, marks_shown
from tellapart._files.separator import SPACES
from tellapart._files.source import Block, Request, Row, Source
from tellapart._files.summaries import Summaries, total_label
from tellapart._files.text_source import FIRST_BYTES, TextSource
from tellapart._files.words import Lookup, key

_MOST_NOTES = 8


class Rows(NamedTuple):
    """One array per field. A row stands for `repeats` rows, where that is not None."""

    values: list[Array]
    lines: Ints
    repeats: Floats | None


@contextmanager
def open_table(
    path: FilePath,
    lookup: Lookup | None = None,
    columns: Iterable[str] = (),
    *,
    sheet: str | None = None,
    live: bool = False,
) -> Iterator["Table"]:
    """Open a file, or standard input for "-". The declared names and `columns` show where the header is.

    With `live`, rows from a pipe are given as they arrive.
    """
    name = "standard input" if path == "-" else shown(os.fspath(path))
    keys = {key(column) for column in columns}

    def asked(cell: str) -> bool:
        return key(cell) in keys

    def telling(cell: str) -> bool:
        return asked(cell) or bool(lookup and lookup.is_word(cell))

    def ready(head: list[Row]) -> bool:
        return find_heading(head, lookup, asked).settled(lookup)

    def guarded(read: Callable[[int], bytes]) -> Callable[[int], bytes]:
        def guarded_read(size: int) -> bytes:
            with reading(name):
                return read(size)

        return guarded_read

    with ExitStack() as stack:
        with reading(name):
            file = cast(
                io.BufferedReader,
                sys.stdin.buffer if path == "-" and sys.stdin else stack.enter_context(open(path, "rb")),
            )
            live = live and not file.seekable()
            packed = not live and os.fspath(path).lower().endswith(".gz")
        read = guarded(gzip.GzipFile(fileobj=file).read if packed else file.read1 if live else file.read)
        start = read(FIRST_BYTES)
        source: Source
        if start.startswith((b"PAR1", b"PK\x03\x04", b"\xd0\xcf\x11\xe0")) and b"\0" in start:
            from tellapart._files.typed_sources import LARGEST_WORKBOOK, open_parquet, open_workbook

            if start.startswith(b"PAR1") and file.seekable() and not packed:
                file.seek(0)
                source = open_parquet(name, cast(BinaryIO, file))
            elif start.startswith(b"PAR1"):
                raise InputError(
                    f"{name} is Parquet, which cannot be read from a stream: give the file itself."
                )
            else:
                with reading(name):
                    data = start + file.read(min(LARGEST_WORKBOOK, 1 << 28))
                source = open_workbook(name, data, sheet, telling)
        else:
            source = TextSource(name, start, read, lookup, ready if live else None)
        yield Table(name, source, lookup, asked)


class Table:
    """`header` has an empty name for each column without one. `notes` says what reading left out."""

    def __init__(
        self, name: str, source: Source, lookup: Lookup | None, asked: Callable[[str], bool]
    ) -> None:
        self.name = name
        self._source = source
        self._lookup = lookup
        self._unit = "line" if isinstance(source, TextSource) else "row"
        self._heading = heading = find_heading(source.head, lookup, asked)
        if not heading.width:
            raise InputError(f"{name} is empty.")
        self.has_header = heading.names is not None
        self.header = heading.names or [""] * heading.width
        self.notes: list[str] = []
        if heading.skipped:
            self.notes.append(
                f"Read as a heading, not data: {self._unit} {listing(map(str, heading.skipped))}."
            )
        self._sample = [row.cells for row in heading.body if not total_label(row, lookup)]
        self._blank_rows = self._last_line = 0
        if not heading.body:
            raise InputError(f"{name} has no rows of data.")

    def sample(self, column: int) -> list[str]:
        """The filled cells of a column in the first rows."""
        return [cell for row in self._sample if column < len(row) and (cell := row[column].strip())]

    def title(self, column: int) -> str:
        """How a message names a column."""
        return quoted(self.header[column]) if self.header[column] else str(column + 1)

    def titles(self, columns: Iterable[int]) -> str:
        return listing(map(self.title, columns))

    def column(self, name: str) -> int:
        """The column with this name, or with this number, counting from 1."""
        found = [at for at, title in enumerate(self.header) if title == name]
        found = found or [at for at, title in enumerate(self.header) if key(title) == key(name)]
        if len(found) > 1:
            raise self.error(f"two columns are named {quoted(name)}: rename one")
        if found:
            return found[0]
        if name.isdecimal() and len(name) < 9 and 1 <= int(name) <= len(self.header):
            return int(name) - 1
        if not self.has_header:
            raise self.error(
                f"no header names the column {quoted(name)}: add one, or give the column's number"
            )
        raise InputError(f"{self.name}: {unknown_name('column', name, filter(None, self.header))}")

    def place(self, line: int) -> str:
        return f"{self._unit} {line}"

    def error(self, reason: str, line: int | None = None, column: int | None = None) -> InputError:
        where = [
            self.name,
            self.place(line) if line else "",
            "" if column is None else f"column {self.title(column)}",
        ]
        return InputError(
            f"{', '.join(filter(None, where))}: {reason}{'' if reason.endswith(('?', '.')) else '.'}"
        )

    def read(self, fields: Sequence[Field], *, tally: bool = False) -> Iterator[Rows]:
        """The data rows, once. With `tally`, the order of rows within a batch is not kept."""

        def quickly(block: Block) -> Rows | None:
            try:
                return self._convert(fields, block)
            except InputError:
                return None

        self._summaries = Summaries(fields, self._lookup, [cells[0] for cells in self._sample])
        request = Request(fields, len(self.header), self._heading.last_line, tally)
        found = False
        for piece in self._source.pieces(request, quickly):
            for rows in [piece] if isinstance(piece, Rows) else self._carefully(fields, piece):
                found = True
                yield rows
        if not found:
            raise InputError(f"{self.name} has no rows of data.")
        if self._blank_rows:
            self.notes.append(f"Empty rows between the values, left out: {self._blank_rows:,}.")

    def _convert(self, fields: Sequence[Field], block: Block) -> Rows:
        values = []
        for field, cells in zip(fields, block.cells, strict=True):
            try:
                values.append(field.read(cells))
            except BadCell as bad:
                raise self.error(bad.reason, int(block.lines[bad.row]), field.column) from None
        self._summaries.add(values)
        self._last_line = 0
        return Rows(values, block.lines, block.repeats)

    def _carefully(self, fields: Sequence[Field], rows: list[Row]) -> Iterator[Rows]:
        """Rows that may be blank, ragged, a second header or a total."""
        width = len(self.header)
        kept: list[Row] = []
        for row in rows:
            text = "\t".join(row.cells)
            if not text.strip() or (self.has_header and row.cells == self._heading.names and width > 1):
                continue
            if is_remark(row, self._lookup):
                continue
            if len(row.cells) != width:
                row = self._fitted(row)
            if self._summaries.suspect(row):
                yield from self._batch(fields, kept)
                kept = []
                if self._is_totals(row):
                    continue
            kept.append(row)
        yield from self._batch(fields, kept)

    def _is_totals(self, row: Row) -> bool:
        try:
            found = self._summaries.confirm(row)
        except BadCell as bad:
            raise self.error(bad.reason, row.line) from None
        if found and len(self.notes) < _MOST_NOTES:
            self.notes.append(f"Left out as totals: {self.place(row.line)}.")
        elif found:
            self.notes[_MOST_NOTES:] = [f"Left out as totals: more rows, down to {self.place(row.line)}."]
        return found

    def _fitted(self, row: Row) -> Row:
        width, cells = len(self.header), row.cells
        if any(cell.strip() for cell in cells[width:]) or (
            len(cells) < width and self._source.separator == SPACES
        ):
            raise self.error(
                f"the row has {len(cells)} cells where the table has {width} columns: "
                "fill in each cell, and quote any that holds the separator",
                row.line,
            )
        return Row(row.line, cells[:width] + [""] * (width - len(cells)))

    def _batch(self, fields: Sequence[Field], rows: list[Row]) -> Iterator[Rows]:
        """The rows, converted. Those above a bad cell come first, as they would have from a pipe."""
        if not rows:
            return
        lines, cells = zip(*rows, strict=True)
        columns = list(zip(*cells, strict=True))
        self._find_marks(fields, columns)
        if len(columns) == 1:
            self._blank_rows += lines[-1] - (self._last_line or lines[0] - 1) - len(lines)
        try:
            converted = self._convert(
                fields, Block([Cells(columns[f.column]) for f in fields], np.array(lines))
            )
        except InputError:
            if len(rows) == 1:
                raise
            yield from self._batch(fields, rows[: len(rows) // 2])
            yield from self._batch(fields, rows[len(rows) // 2 :])
        else:
            self._last_line = lines[-1]
            yield converted

    def _find_marks(self, fields: Sequence[Field], columns: Sequence[Sequence[str]]) -> None:
        """A column's own cells prove its decimal mark, or else the other columns' do, or else custom."""
        open_fields = [field for field in fields if field.mark is None]
        if not open_fields:
            return
        depth = max(20_000 // len(columns), 20)
        samples = [[c for c in column if "." in c or "," in c][:depth] for column in columns]
        shown_by = [marks_shown(sample[:30]) or marks_shown(sample) for sample in samples]
        anywhere = set[str]().union(*shown_by)
        for field in open_fields:
            marks = shown_by[field.column] or anywhere
            if len(marks) == 1:
                (field.mark,) = marks
            elif not marks:
                cells = [*columns[field.column][:depth], *samples[field.column]]
                whole = isinstance(field, Numbers) and field.whole
                field.mark = likely_mark(cells, self._source.separator, whole=whole)
