"""Splitting lines of text into cells, and finding what separates them."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from tellapart._files.numbers import readings
from tellapart._files.words import Lookup

SPACES = " "
ONE_COLUMN = "\x1f"  # a separator that no table holds

_DECLARED = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_DATE_AND_CLOCK = re.compile(r"[\d./-]{8,10} \d\d?:\d\d\S*(?: [AP]M)?")


def split_lines(lines: Iterable[str], separator: str) -> "csv._reader":  # type: ignore[name-defined]
    """Rows of cells. The result's `line_num` counts the lines read."""
    if separator == SPACES:
        lines = (line.replace("\t", " ").strip(" \r\n") + "\n" for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def is_comment(text: str) -> bool:
    """A remark, a code fence, or the line that tells Excel the separator."""
    return (text.startswith(("# ", "##", "```")) and not text.startswith("####")) or text.startswith("sep=")


def find_separator(lines: list[str], lookup: Lookup | None) -> str:
    """The first separator that splits most of the rows evenly."""
    if lines and (declared := _DECLARED.fullmatch(lines[0])):
        return declared[1] if declared[1] in "\t;|,: " else ","
    lines = [line for line in lines if line.strip() and not is_comment(line)]
    body = [line.strip() for line in lines[len(lines) // 2 :]]
    whole_values = sum(
        bool((lookup and lookup.is_word(line)) or _DATE_AND_CLOCK.fullmatch(line)) for line in body
    )
    if 2 * whole_values <= len(body):
        for separator in ("\t", ";", "|", ",", SPACES):
            widths = list(_widths(lines, separator))
            lower = widths[len(widths) // 2 :]
            even = 2 * sum(width > 1 for width in lower) > len(lower)
            if even and not (separator == "," and _commas_are_in_numbers(lines, widths)):
                return separator
    return ONE_COLUMN


def _widths(lines: list[str], separator: str) -> Iterator[int]:
    try:
        yield from map(len, split_lines(lines, separator))
    except csv.Error:
        return


def _commas_are_in_numbers(lines: list[str], widths: list[int]) -> bool:
    """Whether "1,5" is one number: it is when nothing, the header above all, has a comma elsewhere."""
    words = [word for line in lines for word in line.split() if "," in word]
    spaced = 2 * sum(len(line.split()) > 1 for line in lines) > len(lines)
    headed = widths[0] == 1 and len(Counter(widths)) > 1
    return (spaced or headed) and all(readings(word) for word in words)
