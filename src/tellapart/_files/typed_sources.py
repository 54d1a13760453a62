"""Workbooks and Parquet files, whose cells are typed already."""

import io
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import BinaryIO

import polars as pl

from tellapart._base.errors import InputError
from tellapart._base.names import Names
from tellapart._base.text import listing, quoted
from tellapart._files.frames import MENTIONS_TOTAL, READER_ERRORS, as_block, has_numbers, tallied
from tellapart._files.source import HEAD_ROWS, Block, Request, Result, Row
from tellapart._files.words import Lookup

LARGEST_WORKBOOK = 1 << 30  # bytes, unpacked
_BLOCK_CELLS = 2_000_000
_STRETCH_ROWS = 10_000_000  # are counted at once, without being held


def _rows(frame: pl.DataFrame, lines_before: int) -> list[Row]:
    """Cells as text. Lists and the like, which no command reads, are left empty."""
    texts = frame.select(
        pl.repeat("", pl.len()).alias(name)
        if kind.is_nested() or kind in (pl.Binary, pl.Duration)
        else pl.col(name).cast(pl.String).fill_null("")
        for name, kind in frame.schema.items()
    )
    return [Row(line, list(cells)) for line, cells in enumerate(texts.iter_rows(), lines_before + 1)]


class FrameSource:
    """The rows of a frame. `header`, if any, is line 0, so that the first row is row 1."""

    separator = ","

    def __init__(self, name: str, frame: pl.LazyFrame, header: Sequence[str] = ()) -> None:
        self._name = name
        self._frame = frame.select(pl.nth(at).alias(str(at)) for at in range(len(frame.collect_schema())))
        self._top = _rows(self._frame.head(HEAD_ROWS).collect(), 0)
        self.head = [Row(0, list(header)), *self._top] if header else self._top

    def pieces(
        self, request: Request, quickly: Callable[[Block], Result | None]
    ) -> Iterator[Result | list[Row]]:
        yield [row for row in self._top if row.line > request.after_line]
        if len(self._top) < HEAD_ROWS:
            return
        for before in range(HEAD_ROWS, self._frame.select(pl.len()).collect().item(), _STRETCH_ROWS):
            stretch, result = self._frame.slice(before, _STRETCH_ROWS), None
            if request.tally and not has_numbers(request):
                with suppress(*READER_ERRORS):  # reading in blocks finds where the damage is
                    result = quickly(as_block(tallied(stretch, request).collect(), request, before))
            yield from self._in_blocks(stretch, before, request, quickly) if result is None else [result]

    def _in_blocks(
        self, stretch: pl.LazyFrame, before: int, request: Request, quickly: Callable[[Block], Result | None]
    ) -> Iterator[Result | list[Row]]:
        words = pl.col(pl.String).str.contains(MENTIONS_TOTAL)
        try:
            for frame in stretch.collect_batches(chunk_size=max(_BLOCK_CELLS // request.width, 1)):
                totals = has_numbers(request) and any(column.any() for column in frame.select(words))
                block = as_block(tallied(frame.lazy(), request).collect(), request, before)
                if totals or (result := quickly(block)) is None:
                    for at in range(0, frame.height, 10_000):
                        yield _rows(frame.slice(at, 10_000), before + at)
                else:
                    yield result
                before += frame.height
        except READER_ERRORS:
            raise InputError(f"{self._name} is damaged after row {before:,}: save it again.") from None


def open_parquet(name: str, file: BinaryIO) -> FrameSource:
    try:
        frame = pl.scan_parquet(file)
        return FrameSource(name, frame, frame.collect_schema().names())
    except READER_ERRORS:
        raise InputError(f"{name} is not a whole Parquet file: save it again.") from None


def open_workbook(name: str, data: bytes, sheet: str | None, wanted: Callable[[str], bool]) -> FrameSource:
    """The named sheet, or else the only one with a `wanted` name in its first rows, or the only table."""
    import fastexcel

    try:
        if data.startswith(b"PK"):
            unpacked = sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(data)).infolist())
            if unpacked > LARGEST_WORKBOOK:
                raise InputError(f"{name} unpacks to over 1 GB: save the sheet as CSV or Parquet.")
        book = fastexcel.read_excel(data)
        titles = book.sheet_names
        if sheet is not None:
            names = Names(titles, "sheet")
            at = Lookup(names).find(sheet)
            titles = [titles[names.index(sheet) if at is None else at]]
        sources = {}
        for title in titles:
            texts, numbers = (
                book.load_sheet(title, header_row=None, skip_rows=0, dtypes=kind).to_polars()
                for kind in ("string", "float")
            )
            sources[title] = FrameSource(name, _unrounded(texts, numbers).lazy())
    except (fastexcel.FastExcelError, zipfile.BadZipFile, NotImplementedError, *READER_ERRORS):
        raise InputError(
            f"{name} cannot be opened as a workbook: save it again, without a password."
        ) from None
    tests: list[Callable[[str], bool]] = [wanted, str.isdigit, bool]
    for test in tests:
        found = [t for t, source in sources.items() if any(test(c) for r in source.head for c in r.cells)]
        if len(found) == 1:
            return sources[found[0]]
        if found:
            raise InputError(
                f"{name} has data on the sheets {listing(map(quoted, found))}: choose one with --sheet."
            )
    raise InputError(f"{name} is empty.")


def _unrounded(texts: pl.DataFrame, numbers: pl.DataFrame) -> pl.DataFrame:
    """As text, fastexcel rounds numbers to nine decimals, which would turn 1e-12 into 0."""
    columns = []
    for text, number in zip(texts, numbers, strict=True):
        rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
        columns.append(number.cast(pl.String).zip_with(rounded, text))
    return pl.DataFrame(columns)
