"""Splitting lines of text into cells, and finding what separates them."""

import csv
import re
from collections.abc import Iterable
from functools import cache
from typing import Any

from tellapart._files.numbers import readings
from tellapart._files.words import Lookup, is_datum, lower_half

SPACES = " "
ONE_COLUMN = "\x1f"  # a separator that no table holds

_DECLARED = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_PADDED = re.compile(r",0\d|^-0,")  # no whole number is written 05 or -0


def split_lines(lines: Iterable[str], separator: str) -> Any:
    """A `csv.reader`: rows of cells, whose `line_num` counts the lines read."""
    if separator == SPACES:
        lines = (line.replace("\t", " ").strip(" \r\n") + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def is_comment(text: str) -> bool:
    """A remark, a code fence, or the line that tells Excel the separator."""
    return text.startswith(("# ", "##", "```", "sep=")) and not text.startswith("####")


def find_separator(lines: list[str], lookup: Lookup | None) -> str:
    """The first separator that splits most of the lines of data."""
    if lines and (declared := _DECLARED.fullmatch(lines[0])):
        return declared[1] if declared[1] in "\t;|,: " else ","

    @cache
    def holds_data(line: str) -> bool:
        cells, words = re.split(r"[\t;|,]", line[:500]), line[:500].split()[:9]
        known = [is_datum(word.strip('"'), lookup) for word in words]
        return any(is_datum(cell.strip(' "\r\n'), lookup) for cell in cells) or 2 * sum(known) >= len(known)

    lines = [line for line in lines if line.strip() and not is_comment(line)]
    body = lower_half(lines, holds_data)
    # A date with its time, or a name of two words, is one cell.
    whole = sum(is_datum(line.strip(), lookup) and not readings(line) for line in body)
    if 2 * whole <= len(body):
        for separator in ("\t", ";", "|", ",", SPACES):
            splits = 2 * sum(_width(line, separator) > 1 for line in body) > len(body)
            if splits and not (separator == "," and _commas_are_in_numbers(lines, body)):
                return separator
    return ONE_COLUMN


def _width(line: str, separator: str) -> int:
    try:
        return len(next(split_lines([line], separator), ()))
    except csv.Error:
        return 1


def _commas_are_in_numbers(lines: list[str], body: list[str]) -> bool:
    """Whether "1,5" is one number: it is under a header with no comma, or where the digits show it."""

    def numeric(line: str) -> bool:
        return all(readings(word) for word in line.split() if "," in word)

    if not all(map(numeric, body)):
        return False
    first = next(at for at, line in enumerate(lines) if "," in line and numeric(line))
    if first and "," in lines[first - 1]:
        return False
    # Under a header, or beside a whole number, or with spaces between the cells.
    return bool(first) or any(
        "," not in line or len(line.split()) > 1 or _PADDED.search(line) for line in lines
    )
