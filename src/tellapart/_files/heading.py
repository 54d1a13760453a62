"""Finding the header among the first rows, under any title and above any row of units."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import islice

from tellapart._files.separator import is_comment
from tellapart._files.source import Row
from tellapart._files.words import Lookup, is_datum, is_missing, is_value, key, lower_half

_UNIT = re.compile(r"[(\[].*[)\]]|[^\d\s]{1,7}[23]?|1/\w+")
_SMUDGED = re.compile(r"[~<>]?[+-]?\d[\d.,]* ?\S{0,3}")  # a number, with a unit or a slip
_SAMPLE_CELLS = 4000


@dataclass(frozen=True)
class Heading:
    """`names` is None without a header. `body` is the rows of the head that follow line `last_line`."""

    names: list[str] | None
    width: int
    last_line: int
    body: list[Row]
    skipped: list[int]

    def settled(self, lookup: Lookup | None) -> bool:
        """Whether a stream has shown enough rows to be read, so that it need not wait for more."""
        cells = self.body[-1].cells if self.body else []
        numbers = [is_value(cell) for cell in cells]
        names = [lookup is not None and lookup.find(cell) is not None for cell in cells]
        if not any(numbers + names):
            return len(self.body) >= 20
        if len(cells) == 1 or len(self.body) >= 3 or all(numbers):
            return True
        # A number beside a name may be its count or the row's number, which takes three rows to show.
        worded = any(name and not number for name, number in zip(names, numbers, strict=True))
        return self.names is not None and not (worded and any(numbers))


def filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row.cells)


def find_heading(head: Sequence[Row], lookup: Lookup | None, asked: Callable[[str], bool]) -> Heading:
    """The header is the row above the first that looks like those further down.

    `asked` knows the names that the user gave to columns, which settle any doubt.
    """
    rows = [row for row in head if filled(row) and (asked(row.cells[0]) or not is_remark(row, lookup))]
    if not rows:
        return Heading(None, 0, 0, [], [])
    lower = lower_half(rows, lambda row: any(is_datum(cell, lookup) for cell in row.cells[:50]))
    width = Counter(len(row.cells) for row in lower).most_common(1)[0][0]
    header, units = _find_header(rows, lower[-max(_SAMPLE_CELLS // width, 3) :], width, lookup, asked)
    if header is None:
        start = next(at for at, row in enumerate(rows) if not _is_title(row, width) or row is rows[-1])
        return Heading(None, width, rows[start].line - 1, rows[start:], [row.line for row in rows[:start]])
    names = [cell.strip() for cell in rows[header].cells]
    body = rows[header + units + 1 :]
    if len(names) == width - 1 and all(row.cells[-1].strip() for row in body) and _named_rows(body):
        names = ["", *names]  # R leaves the column of row names out of the header
    elif len(names) < width and not any(cell.strip() for row in body for cell in row.cells[len(names) :]):
        names += [""] * (width - len(names))
    skipped = [row.line for at, row in enumerate(rows[: header + units + 1]) if at != header]
    return Heading(names, len(names), rows[header + units].line, body, skipped)


def _named_rows(body: list[Row]) -> bool:
    first = [row.cells[0] for row in body]
    numbered = first == [str(number) for number in range(1, len(body) + 1)]
    return numbered or (len(set(first)) == len(first) and not any(map(is_value, first)))


def is_remark(row: Row, lookup: Lookup | None) -> bool:
    first = row.cells[0].strip()
    return is_comment(first) and not (lookup and lookup.is_word(first))


def _is_title(row: Row, width: int) -> bool:
    first = next(cell.strip() for cell in row.cells if cell.strip())
    if is_value(first):
        return False
    return ":" in first or len(first.split()) > 2 if width == 1 else filled(row) == 1 and " " in first


def _find_header(
    rows: list[Row], lower: list[Row], width: int, lookup: Lookup | None, asked: Callable[[str], bool]
) -> tuple[int | None, int]:
    """The header's place among `rows`, and how many rows of units follow it."""

    def is_name(cell: str) -> bool:
        return lookup is not None and lookup.is_word(cell)

    def usual(column: int, test: Callable[[str], bool]) -> bool:
        cells = [cell for row in lower for cell in row.cells[column : column + 1] if cell.strip()]
        return 2 * sum(map(test, cells)) > len(cells)

    # What each telling column holds further down: numbers or dates, or declared names.
    holds = {c: test for c in range(width) for test in (is_name, is_value) if usual(c, test)}

    used = {c for row in lower for c, cell in enumerate(row.cells) if cell.strip()}

    def telling(row: Row) -> list[tuple[str, Callable[[str], bool]]]:
        return [(row.cells[c].strip(), test) for c, test in holds.items() if c < len(row.cells)]

    def is_heading(row: Row) -> bool:
        cells = [(cell, test) for cell, test in telling(row) if cell]
        if any(test(cell) for cell, test in cells):
            return False
        spoiled = [
            is_missing(cell) or (_misspelled(cell, lookup) if test is is_name else _SMUDGED.fullmatch(cell))
            for cell, test in cells
        ]
        return not spoiled or not all(spoiled) or any(map(asked, row.cells))

    def is_data(row: Row) -> bool:
        cells = telling(row)
        return bool(holds) and len(row.cells) >= width and all(test(cell) for cell, test in cells if cell)

    def rank(at: int) -> tuple[int, int, bool, int]:
        row = rows[at]
        hits = sum(asked(cell) or is_name(cell) for cell in row.cells)
        gaps = sum(rows[i].line - rows[i - 1].line > 1 for i in range(1, at + 1))
        named = sum(bool(cell.strip()) for c, cell in enumerate(row.cells) if c in used)
        fits = named if len(row.cells) <= width or (width > 1 and gaps) else named - 1
        return hits, fits, not _is_title(row, width), gaps

    top = rows[:50]
    numbered = next((at for at, row in enumerate(top[:10]) if _is_numbered_header(row, lower, lookup)), None)
    if numbered is not None:
        return numbered, 0
    first_data = next((at for at, row in enumerate(top) if is_data(row) and not is_heading(row)), len(top))
    candidates = [at for at in range(first_data) if is_heading(top[at])]
    if not holds:
        candidates = [at for at in candidates[:10] if rank(at)[0]] or candidates[: max(len(top) // 2, 1)][:10]
        candidates = [max(candidates, key=lambda at: rank(at)[:3])]
    elif width > 1 and not any(filled(top[at]) > 1 for at in candidates):
        # Lines such as "Rows,32" look like data, until a full header follows them.
        later = (at for at in range(first_data, min(len(top) - 1, 20)) if filled(top[at]) >= width)
        apart = (at for at in later if at and top[at].line - top[at - 1].line > 1 and is_heading(top[at]))
        candidates += islice(apart, 1)
    if not candidates:
        return None, 0
    header = max(candidates, key=rank)
    if filled(top[header]) == 1 and not rank(header)[0] and _is_title(top[header], width):
        return (header if width == 1 or not top[header].cells[0].strip() else None), 0
    below = [cell for row in top[header + 1 : header + 2] for cell, _ in telling(row) if cell]
    bracketed = all(cell[0] in "([" for cell in below)
    unlabelled = width > 1 and bool(below) and filled(top[header + 1]) == len(below)
    units = (
        header + 1 in candidates
        and (bracketed or unlabelled or len(below) > 1)
        and all(map(_UNIT.fullmatch, below))
    )
    return header, int(units and bool(below))


def _misspelled(cell: str, lookup: Lookup | None) -> bool:
    names = [key(str(name)) for name in islice(lookup.names if lookup else (), 1000)]
    return bool(get_close_matches(key(cell)[:100], names, n=1, cutoff=0.75))


def _is_numbered_header(row: Row, lower: list[Row], lookup: Lookup | None) -> bool:
    """Whether a row is a header such as "sample,1,2,3,4,5,6". A short "0,1,2" may as well be data, unless
    the rows below are of another kind.
    """
    if lookup is None or not 2 <= len(lookup.names) <= filled(row):
        return False
    size, numbers = len(lookup.names), [cell for cell in row.cells if is_value(cell)]
    if len(numbers) != size or any(lookup.find(cell) != at for at, cell in enumerate(numbers)):
        return False
    unlike = all(len(below.cells[0].strip()) > 1 and lookup.find(below.cells[0]) is None for below in lower)
    return size > 3 or not is_value(row.cells[0]) or unlike
