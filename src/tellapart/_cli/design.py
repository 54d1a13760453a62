"""`tellapart design`: how many observations a problem needs, the rule, and what is guaranteed."""

import argparse

from tellapart._base.text import shown
from tellapart._cli.output import print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("problem", metavar="PROBLEM.toml", help="the scheme, the hypotheses and the risk")
    parser.add_argument("--save", metavar="TEST.json", help="save the test, for decide and watch")
    parser.add_argument("--report", metavar="PAGE.html", help="write a self-contained page with plots")


def run(arguments: argparse.Namespace) -> None:
    import os

    from tellapart._base.errors import InputError
    from tellapart._decide.design import design
    from tellapart._decide.wording import assumptions
    from tellapart._files.problem import load_problem

    paths = [os.path.realpath(path) for path in (arguments.problem, arguments.save, arguments.report) if path]
    if len(set(paths)) < len(paths):
        raise InputError("The problem, --save and --report must be different files, or one would be lost.")
    test = design(**load_problem(arguments.problem))
    written = []
    if arguments.save:
        test.save(arguments.save)
        written.append(f"Saved the test to {shown(arguments.save)}.")
    if arguments.report:
        from tellapart.plots.report import write_report

        write_report(test, arguments.report)
        written.append(f"Wrote the report to {shown(arguments.report)}.")
    if arguments.json:
        found = {"n": test.n, "n_floor": test.n_floor, "guarantee": test.guarantee(), "rule": test.rule()}
        print_json({**found, "assumptions": assumptions(test)})
    else:
        print("\n\n".join([str(test), *written]))
