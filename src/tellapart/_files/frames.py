"""Large blocks of rows, read by Polars."""

import numpy as np
import polars as pl

from tellapart._base.arrays import Floats, Ints
from tellapart._files.fields import Cells, Numbers
from tellapart._files.separator import SPACES
from tellapart._files.source import Block, Request
from tellapart._files.words import STATISTICS, TOTAL_WORDS

READER_ERRORS = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)
MENTIONS_TOTAL = rf"(?i)\b(?:{TOTAL_WORDS}|{STATISTICS})\b"
_PARSE_EVERY_COLUMN = pl.QueryOptFlags(projection_pushdown=False)


class SeriesCells(Cells):
    def __init__(self, series: pl.Series) -> None:
        self._series = series

    def __len__(self) -> int:
        return len(self._series)

    def texts(self, rows: Ints) -> list[str]:
        return _as_text(self._series.gather(rows))

    def distinct(self) -> tuple[list[str], Ints]:
        values = self._series.unique(maintain_order=True)
        codes = self._series.replace_strict(values, pl.int_range(len(values), eager=True))
        return _as_text(values), codes.to_numpy()

    def plain_numbers(self, mark: str | None) -> Floats:
        series = self._series
        if not series.dtype.is_numeric():
            series = series.cast(pl.String)
            if mark != ".":
                series = series.str.replace_many([".", ","], ["?", "." if mark else "?"])
        return series.cast(pl.Float64, strict=False).to_numpy()


def _as_text(series: pl.Series) -> list[str]:
    return series.cast(pl.String).fill_null("").to_list()


def has_numbers(request: Request) -> bool:
    return any(isinstance(field, Numbers) for field in request.fields)


def tallied(frame: pl.LazyFrame, request: Request, *checks: pl.Expr) -> pl.LazyFrame:
    """The requested columns, named by position. Rows of names alone are counted, where that is allowed."""
    wanted = list(dict.fromkeys(str(field.column) for field in request.fields))
    if request.tally and not has_numbers(request):
        groups = frame.group_by(*wanted, maintain_order=len(wanted) > 1)
        return groups.agg(pl.len().alias("repeats"), *(check.any() for check in checks))
    return frame.select(*wanted, *checks)


def as_block(frame: pl.DataFrame, request: Request, lines_before: int) -> Block:
    columns = [frame[str(field.column)] for field in request.fields]
    repeats = frame["repeats"].cast(pl.Float64).to_numpy() if "repeats" in frame else None
    # A tally is often a few rows, on which each call to Polars costs more than Python's loop.
    short = repeats is not None and frame.height < 1000
    cells = [Cells(_as_text(column)) if short else SeriesCells(column) for column in columns]
    return Block(cells, np.arange(lines_before + 1, lines_before + 1 + frame.height), repeats)


def _occurrences(data: bytes, character: str) -> int:
    raw, step = np.frombuffer(data, np.uint8), 1 << 18  # in steps that stay in the processor's cache
    return sum(
        int(np.count_nonzero(raw[at : at + step] == ord(character))) for at in range(0, len(raw), step)
    )


def regular_text(data: bytes, separator: str, request: Request) -> tuple[pl.DataFrame, int] | None:
    """The requested columns and the number of lines, if each line is one ordinary row. Otherwise None."""
    lines, last = _occurrences(data, "\n"), str(request.width - 1)
    quotes = b'"' in data
    if not lines or (quotes and _occurrences(data, '"') % 2):
        return None
    numeric = {str(f.column) for f in request.fields if isinstance(f, Numbers) and f.mark == "."}
    numeric -= {str(f.column) for f in request.fields if not isinstance(f, Numbers)}
    schema = {name: pl.Float64 if name in numeric else pl.String for name in map(str, range(request.width))}
    # Polars notices a row that is too long only if it parses every column. It need not, when there are
    # just enough separators and no row is short.
    even = not quotes and request.width > 1 and _occurrences(data, separator) == lines * (request.width - 1)
    gaps = pl.any_horizontal(pl.all().is_null()) if separator == SPACES else pl.col(last).is_null()
    checks = [gaps.alias("gaps")] if request.width > 1 else []
    may_total = has_numbers(request) and len(numeric) < request.width
    try:
        if may_total and pl.Series([data]).cast(pl.String).str.contains(MENTIONS_TOTAL).item():
            return None
        scan = pl.scan_csv(
            data, has_header=False, separator=separator, schema=schema, missing_columns="insert"
        )
        query = tallied(scan, request, *checks)
        frame = query.collect() if even else None
        if frame is None or (checks and frame["gaps"].any()):
            frame = query.collect(optimizations=_PARSE_EVERY_COLUMN)
    except READER_ERRORS:
        return None
    rows = frame["repeats"].sum() if "repeats" in frame else frame.height
    if rows != lines or (separator == SPACES and checks and frame["gaps"].any()):
        return None
    return frame, lines
