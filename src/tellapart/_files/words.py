"""Matching what people type in a table to the names that a problem declares."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TypeVar

from tellapart._base.names import Names
from tellapart._files.numbers import parse_number, readings

Row = TypeVar("Row")

MISSING = frozenset(("", "na", "n/a", "#n/a", "nan", "null", "none", "?", "inf", "-inf", "infinity"))

# Written so that both Python's and Polars' regular expressions read it.
TOTAL_WORDS = "(?:sub-?)?totals?|totale|totaal|sum|summe|gesamt|итого|合计|合計"
_DATE = re.compile(r"\d{1,4}[-./]\d{1,2}[-./]\d{1,4}(?:[ T]+\d\d?:[\d:.+Z-]+(?: [AP]M)?)?")
STATISTICS = r"mean|average|avg|median|std|stdev|std dev|standard deviation|minimum|maximum"
_STATISTIC = re.compile(f"(?i)(?:{STATISTICS}):?")
_TOTAL = re.compile(f"(?:grand )?(?:{TOTAL_WORDS}):?")
_MENTIONS_TOTAL = re.compile(rf"\b(?:{TOTAL_WORDS})\b")


def tidy(text: str) -> str:
    """Without stray spaces, and with accents stored one way."""
    return unicodedata.normalize("NFC", " ".join(text.split()))


def key(text: str) -> str:
    """What is left of a name when spaces, underscores, letter case and letter width do not count."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("_", " ").split()).casefold()


def is_total(text: str) -> bool:
    return _TOTAL.fullmatch(key(text)) is not None


def is_statistic(text: str) -> bool:
    return _STATISTIC.fullmatch(text) is not None


def mentions_total(text: str) -> bool:
    return _MENTIONS_TOTAL.search(text.lower()) is not None


def is_missing(text: str) -> bool:
    """Whether a cell is one of the ways of saying that there is no value, such as NA or #DIV/0!."""
    return key(text) in MISSING or (text.startswith("#") and text.endswith(("!", "?")))


def is_value(cell: str) -> bool:
    """Whether a cell is a number or a date."""
    return cell.isdigit() or bool(readings(cell.strip().removesuffix("%")) or _DATE.fullmatch(cell.strip()))


def is_datum(cell: str, lookup: "Lookup | None") -> bool:
    return is_value(cell) or (lookup is not None and lookup.is_word(cell))


def lower_half(rows: list[Row], holds_data: Callable[[Row], bool]) -> list[Row]:
    """Some rows that are surely data: the later of those that seem so, clear of any title."""
    likely = list(filter(holds_data, rows))
    rows = likely if 10 * len(likely) >= len(rows) else rows
    return rows[len(rows) // 2 :]


class Lookup:
    """Finds a name from a cell: as spelled, else by `key`, else as the same number."""

    def __init__(self, names: Names) -> None:
        self.names = names

    @cached_property
    def _spellings(self) -> tuple[dict[object, int | None], ...]:
        texts = [] if self.names.numbered else [str(name) for name in self.names]
        return _positions(map(tidy, texts)), _positions(map(key, texts)), _positions(map(parse_number, texts))

    def find(self, text: str, mark: str | None = ".") -> int | None:
        if self.names.numbered:
            number = {"false": 0.0, "true": 1.0}.get(key(text)) if len(self.names) == 2 else None
            return self.names.find(parse_number(text, mark) if number is None else number)
        exact, loose, numeric = self._spellings
        at = exact.get(tidy(text))
        if at is None:
            at = loose.get(key(text))
        return numeric.get(parse_number(text, mark)) if at is None else at

    def is_word(self, text: str) -> bool:
        """Whether a cell is a name that could not be taken for a count."""
        return not self.names.numbered and self.find(text) is not None and parse_number(text) is None


def _positions(spellings: Iterable[object]) -> dict[object, int | None]:
    """A spelling that two names share finds neither."""
    found: dict[object, int | None] = {}
    for at, spelling in enumerate(spellings):
        if spelling is not None:
            found[spelling] = None if spelling in found else at
    return found
