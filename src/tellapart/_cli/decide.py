"""`tellapart decide`: the verdict on a table of data, as a whole or for each group of its rows."""

import argparse
from collections import Counter
from typing import Any

import numpy as np

from tellapart._base.saved import jsonable
from tellapart._base.text import amount, chance, listing, quoted, table
from tellapart._cli.output import print_json
from tellapart._cli.table_options import add_table_options, add_test, open_test, print_notes, table_options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_test(parser)
    parser.add_argument("data", metavar="DATA", help="a table: text, xlsx or Parquet; - for standard input")
    add_table_options(parser, by="give one verdict for each value in this column")


def run(arguments: argparse.Namespace) -> None:
    from tellapart._files.data import open_data
    from tellapart._files.totals import add_up

    test = open_test(arguments.problem)
    with open_data(arguments.data, test.scheme, table_options(arguments)) as data:
        totals = add_up(data)
    if test.scheme.kind == "discrete" and not (filled := totals.rows.any(axis=1)).all():
        group = totals.groups[int(filled.argmin())]
        raise data.table.error(f"the counts{f' of {quoted(group)}' * bool(group)} are all 0")
    print_notes(data.notes())
    if data.by is None:
        decision = test.decide(**totals.as_data(test.scheme.kind))
        (print_json if arguments.json else print)(decision)
        return
    decisions = test.decide_many(totals.rows, n=totals.n)
    if arguments.json:
        print_json([{"group": group, **jsonable(decisions[at])} for at, group in enumerate(totals.groups)])
    else:
        print(_summary(data.table.header[data.by] or "group", totals.groups, decisions))


def _summary(title: str, groups: list[str], decisions: Any) -> str:
    risks = np.max(list(decisions.risk.values()), axis=0)
    verdicts = ["none" if name is None else name for name in decisions.hypothesis]
    header = [title, "n", "verdict", "risk", "remark"]
    rows = [
        [group, amount(n), verdict, chance(risk, upper_bound=True), remark or ""]
        for group, n, verdict, risk, remark in zip(
            groups, decisions.n, verdicts, risks, decisions.remark, strict=True
        )
    ]
    columns = len(header) if any(row[-1] for row in rows) else -1
    counted = listing(f"{count:,} {quoted(name)}" for name, count in Counter(verdicts).most_common())
    lines = [
        table(header[:columns], [row[:columns] for row in rows], indent=""),
        "",
        f"Verdicts: {counted}.",
        f"The risk ({decisions.basis}) is the largest chance of a wrong verdict, for each group on its own.",
    ]
    if short := int(np.count_nonzero(~np.asarray(decisions.meets_risk))):
        lines.append(
            f"In {short:,} of {len(groups):,}, the data are too few for the risk that was asked for."
        )
    return "\n".join(lines)
