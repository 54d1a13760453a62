"""The entry point. Each command is a module with `add_arguments(parser)` and `run(arguments)`."""

import argparse
import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from tellapart import __version__
from tellapart._base.errors import InputError, TellapartError

COMMANDS = {
    "design": "say how many observations a problem needs, and give the rule",
    "decide": "give the verdict on a file of data",
    "watch": "read a stream, and stop at a verdict or a change",
    "classify": "say which source each sample came from, given training samples",
    "exponent": "say how fast errors fall as samples grow",
    "curve": "tabulate or plot the error against the sample size",
}


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tellapart",
        description="Which hypothesis produced these data, how often can that verdict be wrong, "
        "and how much data do I need?",
    )
    parser.add_argument("--version", action="version", version=f"tellapart {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary.capitalize() + ".")
        if name == chosen:  # the others stay unloaded, which keeps start-up short
            module = import_module(f"tellapart._cli.{name}")
            module.add_arguments(command)
            command.add_argument("--json", action="store_true", help="print JSON instead of sentences")
            command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Exit 0 on an answer, 2 on bad input, 1 when nothing could be proved, 130 on Ctrl-C."""
    words = list(sys.argv[1:] if argv is None else argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name that the terminal cannot show is spelled out
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        arguments = _parser(words[0] if words else None).parse_args(words)
        status: int | None = arguments.run(arguments)
        sys.stdout.flush()
    except TellapartError as error:
        print(f"tellapart: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python tries again at exit
        if isinstance(error, BrokenPipeError):
            return 0
        print(f"tellapart: {error.strerror or error}: the output is incomplete.", file=sys.stderr)
        return 2
    return status or 0


def process() -> int:
    """`main` as a whole process. Looking for cycles while libraries load, and at exit, is slow."""
    gc.set_threshold(1_000_000)
    status = main()
    gc.freeze()
    return status
