"""The kinds of column, each turning cells into a checked array."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from tellapart._base.arrays import Array, Floats, Ints
from tellapart._base.names import unknown_name
from tellapart._base.text import quoted
from tellapart._files.numbers import parse_number, readings
from tellapart._files.words import Lookup, key, tidy


class BadCell(Exception):
    """A cell cannot be read. The table adds the file, the line and the column to `reason`."""

    def __init__(self, reason: str, row: int = 0) -> None:
        self.reason = reason
        self.row = row


class Cells:
    """One column of a block of rows."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._texts = texts

    def __len__(self) -> int:
        return len(self._texts)

    def texts(self, rows: Ints) -> list[str]:
        return [self._texts[row] for row in rows.tolist()]

    def distinct(self) -> tuple[list[str], Ints]:
        """The different cells in order of appearance, and which of them each row holds."""
        codes = {text: at for at, text in enumerate(dict.fromkeys(self._texts))}
        return list(codes), np.fromiter(map(codes.__getitem__, self._texts), np.int64, len(self._texts))

    def plain_numbers(self, mark: str | None) -> Floats:
        """Quickly, the cells that are bare numbers under this decimal mark. The others are not finite."""
        texts = self._texts
        if mark != ".":
            texts = ["" if "." in text else text.replace(",", ".") if mark else text for text in texts]
        try:
            return np.fromiter(map(float, texts), np.float64, len(texts))
        except ValueError:
            return np.full(len(texts), np.nan)

    def mapped(self, convert: Callable[[str], float], dtype: type) -> Array:
        """`convert` of every cell, computed once for each different one."""
        texts, codes = self.distinct()
        values = []
        for code, text in enumerate(texts):
            try:
                values.append(convert(text))
            except BadCell as bad:
                raise BadCell(bad.reason, int(np.argmax(codes == code))) from None
        converted: Array = np.array(values, dtype)[codes]
        return converted


class Field:
    """A column to read. The table sets `mark`, the decimal mark, once the cells show it."""

    def __init__(self, column: int) -> None:
        self.column = column
        self.mark: str | None = None

    def read(self, cells: Cells) -> Array:
        raise NotImplementedError


def require_filled(text: str) -> None:
    if not text.strip():
        raise BadCell("the cell is empty: fill it in or delete the row")


class Numbers(Field):
    """Finite numbers: measurements, or with `whole` counts, or with `positive` exposures."""

    def __init__(self, column: int, *, whole: bool = False, positive: bool = False) -> None:
        super().__init__(column)
        self.whole = whole
        self.positive = positive

    def parse(self, text: str) -> float:
        require_filled(text)
        percent = not self.whole and text.rstrip().endswith("%")
        number = parse_number(text.rstrip()[:-1] if percent else text, self.mark)
        if number is not None:
            return number / 100 if percent else number
        if both := sorted(readings(text).values()):
            raise BadCell(
                f"{quoted(text.strip())} could be {both[0]:g} or {both[1]:g}: "
                "save the numbers with a decimal point and no thousands separator"
            )
        raise BadCell(f"{quoted(text.strip()[:60])} is not a number: correct it or delete the row")

    def read(self, cells: Cells) -> Floats:
        values = cells.plain_numbers(self.mark)
        if not np.isfinite(values).all():
            others = np.flatnonzero(~np.isfinite(values))
            values = values.copy()
            try:
                values[others] = Cells(cells.texts(others)).mapped(self.parse, np.float64)
            except BadCell as bad:
                raise BadCell(bad.reason, int(others[bad.row])) from None
        if self.whole:
            wrong = (values < 0) | (values != np.floor(values)) | (values > 2.0**53)
            _refuse(wrong, values, "is not a count: counts are whole numbers of at least 0")
        if self.positive:
            _refuse(values <= 0, values, "is not an exposure: it must be above 0")
        return values


def _refuse(wrong: Array, values: Floats, reason: str) -> None:
    if wrong.any():
        row = int(wrong.argmax())
        raise BadCell(f"{values[row]:.15g} {reason}", row)


class CountsOrBlanks(Numbers):
    """Counts in a cross-table, where a pivot table leaves blank what never occurred."""

    met_blank = False

    def parse(self, text: str) -> float:
        self.met_blank |= not text.strip()
        return super().parse(text) if text.strip() else 0.0


class Texts(Field):
    """Cells as they are written."""

    def read(self, cells: Cells) -> Array:
        return np.array(cells.texts(np.arange(len(cells))), object)


class Symbols(Field):
    """Declared symbols or channels, as their positions."""

    def __init__(self, column: int, lookup: Lookup) -> None:
        super().__init__(column)
        self.lookup = lookup

    def _position(self, text: str) -> int:
        at = self.lookup.find(text, self.mark)
        if at is None:
            require_filled(text)
            names = self.lookup.names
            message = str(unknown_name(names.what, tidy(text)[:60], names))
            raise BadCell(message[0].lower() + message[1:])
        return at

    def read(self, cells: Cells) -> Ints:
        return cells.mapped(self._position, np.int64)


class Labels(Field):
    """Names that nobody declared, numbered in order of appearance and listed in `names`.

    With `any_case`, spellings that differ only in letter case are one name.
    """

    def __init__(self, column: int, *, any_case: bool = True, most: float = math.inf) -> None:
        super().__init__(column)
        self.names: list[str] = []
        self._codes: dict[str, int] = {}
        self._same = key if any_case else tidy
        self._most = most

    def _code(self, text: str) -> int:
        code = self._codes.setdefault(self._same(text), len(self.names))
        if code == len(self.names):
            if code >= self._most:
                raise BadCell(f"the column has more than {self._most:,} different values: split the file")
            self.names.append(tidy(text))
        return code

    def read(self, cells: Cells) -> Ints:
        cells.mapped(require_label, np.int64)  # first, so that a block that fails leaves no names behind
        return cells.mapped(self._code, np.int64)


def require_label(text: str) -> int:
    require_filled(text)
    if "\ufffd" in text:
        raise BadCell(
            f"{quoted(text[:60])} is not in the encoding of the lines above: save the file as UTF-8"
        )
    return 0
