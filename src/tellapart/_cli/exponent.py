"""`tellapart exponent`: how fast errors fall, for each rule and training ratio."""

import argparse
import math
from itertools import product

from tellapart._base.saved import jsonable
from tellapart._base.text import quoted, table
from tellapart._cli.output import print_json


def _ratio(text: str) -> float:
    try:
        ratio = math.inf if text.strip().casefold() in ("known", "none") else float(text)
    except ValueError:
        ratio = math.nan
    if not ratio >= 0:
        raise argparse.ArgumentTypeError(f'give a number of at least 0, or "known", not {text!r}')
    return ratio


def add_setting_arguments(parser: argparse.ArgumentParser) -> None:
    """What `exponent` and `curve` share."""
    parser.add_argument(
        "problem", metavar="PROBLEM.toml", help="a discrete problem whose hypotheses are points"
    )
    parser.add_argument(
        "--rule",
        nargs="+",
        action="extend",
        choices=["dirichlet", "plugin"],
        metavar="R",
        help="dirichlet (the classifiers' default) or plugin (the published rule); default: both",
    )
    parser.add_argument(
        "--training-ratio",
        nargs="+",
        action="extend",
        type=_ratio,
        metavar="B",
        help='training length per hypothesis over sample size, or "known"; default: 1',
    )


def settings(arguments: argparse.Namespace) -> list[tuple[str, float]]:
    """Each rule with each training ratio."""
    rules, ratios = arguments.rule or ["dirichlet", "plugin"], arguments.training_ratio or [1.0]
    return list(dict.fromkeys(product(rules, ratios)))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_setting_arguments(parser)
    parser.add_argument(
        "--method",
        choices=["global", "published"],
        default="global",
        help="published runs the paper's own iterations, which can stop short",
    )


def run(arguments: argparse.Namespace) -> None:
    from tellapart._analysis.exponent import error_exponent
    from tellapart._files.problem import load_distributions

    distributions = load_distributions(arguments.problem)
    results = [
        (ratio, error_exponent(distributions, training_ratio=ratio, rule=rule, method=arguments.method))
        for rule, ratio in settings(arguments)
    ]
    if arguments.json:
        print_json([{"training_ratio": None if b == math.inf else b, **jsonable(one)} for b, one in results])
        return
    rows = [
        (
            one.rule,
            "known" if ratio == math.inf else f"{ratio:g}",
            f"{one.value:.6g}",
            one.standing,
            f"{math.log(10) / one.value:,.1f}" if one.value else "never",
            f"{quoted(one.witness.truth)} taken for {quoted(one.witness.rival)}" if one.witness else "none",
        )
        for ratio, one in results
    ]
    print("For large n the worst error falls like exp(-exponent * n).")
    print(
        table(
            ["rule", "training ratio", "exponent", "standing", "n per tenfold fall", "likeliest error"], rows
        )
    )
