"""`tellapart watch`: read data in order, and stop at a verdict or a change."""

import argparse
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from tellapart._base.errors import InputError
from tellapart._base.saved import jsonable
from tellapart._cli.output import print_json
from tellapart._cli.table_options import add_table_options, add_test, open_test, print_notes, table_options

if TYPE_CHECKING:
    from tellapart._files.steps import Steps

_LABELS_KEPT = 100_000  # steps; an earlier onset goes by its number, so that memory stays constant


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_test(parser)
    add = parser.add_argument
    # With nargs="?", argparse would refuse a DATA that comes after an option.
    data = add(
        "data", metavar="[DATA]", default="-", help="a table, oldest row first (default: standard input)"
    )
    data.required = False
    add(
        "--change",
        nargs=2,
        metavar=("BEFORE", "AFTER"),
        help="raise an alarm when one hypothesis gives way to another",
    )
    add(
        "--false-alarm-every",
        type=float,
        metavar="N",
        help="the mean run to a false alarm, in observations or exposure",
    )
    add("--max-n", type=float, metavar="N", help="stop with no verdict after this much data")
    add_table_options(
        parser, by="the column that names each step; in a tally, rows that share it are one step"
    )


def run(arguments: argparse.Namespace) -> int:
    from tellapart._files.data import open_data
    from tellapart._files.steps import steps

    if (arguments.change is None) != (arguments.false_alarm_every is None):
        raise InputError("--change and --false-alarm-every go together: give both, or neither.")
    if arguments.change and arguments.max_n is not None:
        raise InputError("--max-n caps the wait for a verdict, and does not go with --change.")
    test = open_test(arguments.problem)
    if arguments.change:
        watch = _Watch(test.change_alarm(*arguments.change, false_alarm_every=arguments.false_alarm_every))
    else:
        watch = _Watch(test.sequential(max_n=arguments.max_n))
    data, interrupted = None, False
    try:
        with open_data(arguments.data, test.scheme, table_options(arguments), live=True) as data:
            for part in steps(data):
                if watch.stops_in(part):
                    break
    except KeyboardInterrupt:
        interrupted = True
    if data is not None:
        print_notes(data.notes())
    watch.report(as_json=arguments.json, interrupted=interrupted)
    return 130 if interrupted else 0


class _Watch:
    """A monitor, with the table's own names for where it stopped and where a change began."""

    def __init__(self, monitor: Any) -> None:
        self._monitor = monitor
        self._state = monitor.state
        self._recent: deque[tuple[int, Callable[[int], str]]] = deque()

    def stops_in(self, part: "Steps") -> bool:
        self._recent.append((self._state.steps, part.label))
        while len(self._recent) > 1 and self._recent[1][0] <= self._state.steps - _LABELS_KEPT:
            self._recent.popleft()
        monitor = self._monitor
        self._state = monitor.update(**part.data) if part.codes is None else monitor.update_codes(part.codes)
        return self._stopped()

    def _stopped(self) -> bool:
        return bool(getattr(self._state, "alarm", False) or getattr(self._state, "done", False))

    def _label(self, step: int) -> str:
        for start, label in reversed(self._recent):
            if start <= step:
                return label(step - start)
        return f"step {step + 1:,}"

    def report(self, *, as_json: bool, interrupted: bool) -> None:
        state = self._state
        places = {"at": self._label(state.steps - 1) if state.steps else None}
        if hasattr(state, "alarm"):
            places["onset_at"] = self._label(state.onset_step) if state.alarm else None
        if as_json:
            print_json({**jsonable(state), **places, "interrupted": interrupted})
            return
        if places.get("onset_at") and state.steps > 1:
            print(f"Alarm at {places['at']}. The change began at about {places['onset_at']}.")
        elif places["at"] is not None:
            how = (
                "Stopped at"
                if self._stopped()
                else "Interrupted after"
                if interrupted
                else "The data ended at"
            )
            print(f"{how} {places['at']}.")
        print(state)
