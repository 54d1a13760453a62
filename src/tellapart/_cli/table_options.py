"""What `decide` and `watch` share: the test, and the options that describe a table of data."""

import argparse
import sys
from dataclasses import fields
from typing import Any

import tellapart as ta
from tellapart._base.errors import InputError
from tellapart._files.options import TableOptions


def add_test(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("problem", metavar="PROBLEM", help="a problem file (.toml), or a saved test (.json)")


def open_test(path: str) -> Any:
    if not path.lower().endswith(".json"):
        return ta.design(**ta.load_problem(path))
    test = ta.load(path)
    if not isinstance(test, ta.Test):
        raise InputError(f"{path} holds a classifier, not a test: use tellapart classify.")
    return test


def add_table_options(parser: argparse.ArgumentParser, by: str) -> None:
    add = parser.add_argument_group(
        "table options", "Needed only for what the table does not show."
    ).add_argument
    add("--by", metavar="C", help=by)
    add("--column", metavar="C", help="the column of observations, by name or by number")
    add("--count-column", metavar="C", help="the column of counts")
    add("--size-column", "--size", metavar="C|N", help="out of how many each count is: a column or a number")
    add(
        "--symbol",
        metavar="S",
        help="the symbol that is counted out of the size (default: the defective one)",
    )
    add(
        "--exposure",
        metavar="C|N",
        help="a column, or a number: for each row of measurements, or for a whole tally",
    )
    add(
        "--events",
        metavar="C",
        nargs="?",
        const="",
        help="each row is one event, with its time in this column",
    )
    add(
        "--period",
        metavar="P",
        help="events are counted per period: a number, or year, month, week, day, hour...",
    )
    add("--ignore", metavar="C", action="append", default=[], help="leave this column out (may be repeated)")
    add("--sheet", metavar="NAME", help="the sheet of a workbook")


def table_options(arguments: argparse.Namespace) -> TableOptions:
    return TableOptions(**{option.name: getattr(arguments, option.name) for option in fields(TableOptions)})


def print_notes(notes: list[str]) -> None:
    """On standard error, so that the answer stays the same however the table was saved."""
    print(*notes, sep="\n", file=sys.stderr)
