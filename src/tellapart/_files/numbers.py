"""Numbers as people write them: 1,234.5 or 1.234,5 or 1 234,5, with any minus sign."""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence

_DIGIT = re.compile(r"\d")
_SIGNED = re.compile(r"\((?P<bracketed>[\d., ']+)\)|(?P<trailing>[\d., ']+)-")
_WRITTEN_WITH = {
    mark: re.compile(
        rf"[+-]?(?:[1-9]\d{{0,2}}(?:[{group} ']\d{{2,3}})*[{group} ']\d{{3}}(?![eE])|\d+|(?=[{mark}]\d))"
        rf"(?:[{mark}]\d*)?(?:[eE][+-]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
_PLAIN_SIGNS = str.maketrans("−–’", "--'")


def readings(text: str) -> dict[str, float]:
    """The finite value of a cell under each decimal mark that can read it. "1,234" has two."""
    if not _DIGIT.search(text):
        return {}
    text = unicodedata.normalize("NFKC", text.replace("²", "^").replace("³", "^")).translate(_PLAIN_SIGNS)
    text = text.strip()
    if len(text) > 400:
        return {}
    if negative := _SIGNED.fullmatch(text):
        text = "-" + (negative["bracketed"] or negative["trailing"])
    found = {}
    for mark, pattern in _WRITTEN_WITH.items():
        if pattern.fullmatch(text):
            value = float(re.sub(f"[^\\deE+{mark}-]", "", text).replace(",", "."))
            if math.isfinite(value):
                found[mark] = value
    return found


def parse_number(text: str, mark: str | None = ".") -> float | None:
    """The value of a cell, or None. `mark` matters only where the cell reads two ways."""
    if text.isascii() and text.isdigit() and len(text) < 300:
        return float(text)
    found = readings(text)
    values = set(found.values())
    return values.pop() if len(values) == 1 else found.get(mark or "")


def marks_shown(cells: Iterable[str]) -> set[str]:
    """The decimal marks that some cell proves, as "0,5" or "1,234.5" does."""
    found = (readings(cell) for cell in cells if "." in cell or "," in cell)
    return {mark for reading in found if len(reading) == 1 for mark in reading}


def likely_mark(cells: Sequence[str], separator: str, *, whole: bool) -> str | None:
    """The decimal mark of a column in which no cell proves one, or None where that would be a guess."""
    if separator == ",":
        return "."
    doubtful = [
        cell.strip() for cell in cells if not cell.isdigit() and len(set(readings(cell).values())) == 2
    ]
    signs = {cell[-4] for cell in doubtful}
    if len(signs) != 1:
        return None
    (sign,) = signs
    # Beside a bare 987, the cell 1.234 looks like thousands: a fixed format would have written 987.000.
    beside_bare = any(cell.strip().isdigit() for cell in cells)
    if whole:
        fractional = not all(cell.endswith("000") for cell in doubtful)
        if sign == ",":
            return "." if fractional or beside_bare else None
        return "." if not (fractional or beside_bare) else "," if separator == ";" else None
    usual = separator == ";" if sign == "," else separator != ";"
    return sign if usual or (sign == "." and not beside_bare) else None
