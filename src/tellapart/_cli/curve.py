"""`tellapart curve`: the worst error against the sample size, as a table and a picture."""

import argparse
import io
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tellapart._base.errors import InputError, import_extra
from tellapart._base.saved import jsonable, write_atomically
from tellapart._base.text import chance, shown, table
from tellapart._cli.exponent import add_setting_arguments, settings
from tellapart._cli.output import print_json

if TYPE_CHECKING:
    from tellapart._analysis.curve import ErrorCurve
    from tellapart._analysis.probability import ErrorProbability

_PICTURES = ("png", "svg", "pdf", "jpg", "jpeg")


def _smoothing(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text  # the library says what it takes


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_setting_arguments(parser)
    parser.add_argument(
        "--n",
        nargs="+",
        action="extend",
        type=int,
        metavar="N",
        help="sample sizes; default: eight that suit",
    )
    parser.add_argument(
        "--smoothing", type=_smoothing, default="auto", help='"auto" (the default) or a number'
    )
    parser.add_argument("--method", choices=["auto", "exact", "importance", "monte-carlo"], default="auto")
    parser.add_argument("--seed", type=int, default=0, help="for simulated errors; default: 0")
    parser.add_argument(
        "--plot", type=Path, metavar="FILE", help="draw the curves in a .png, .svg or .pdf file"
    )


def run(arguments: argparse.Namespace) -> None:
    from tellapart._analysis.curve import error_curve, telling_sizes
    from tellapart._analysis.exponent import error_exponent
    from tellapart._files.problem import load_distributions

    distributions = load_distributions(arguments.problem)
    figure = arguments.plot and _blank_figure(arguments.plot)
    sizes = arguments.n or telling_sizes(
        error_exponent(distributions, training_ratio=ratio, rule=rule).value
        for rule, ratio in settings(arguments)
    )
    options = {
        "n": sizes,
        "smoothing": arguments.smoothing,
        "method": arguments.method,
        "rng": arguments.seed,
    }
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # the table marks uneven weights
        curves = [
            error_curve(distributions, training_ratio=ratio, rule=rule, **options)
            for rule, ratio in settings(arguments)
        ]
    if figure:
        from tellapart.plots.curve import plot_curves

        plot_curves(curves, ax=figure.subplots())
        picture = io.BytesIO()
        figure.savefig(picture, format=arguments.plot.suffix[1:].lower(), dpi=150)
        write_atomically(arguments.plot, picture.getvalue())
    if arguments.json:
        print_json([{**jsonable(curve), "worst": curve.worst} for curve in curves])
        return
    _print_table(curves)
    if figure:
        print(f"The picture is in {shown(arguments.plot)}.")


def _blank_figure(path: Path) -> Any:
    """A figure to draw in. Whatever would stop it from being saved is found before the long work."""
    if path.suffix[1:].lower() not in _PICTURES:
        raise InputError(f"Cannot draw {shown(path)}: end its name in .png, .svg, .pdf or .jpg.")
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {shown(path)}: there is no folder {shown(path.parent)}.")
    return import_extra("matplotlib.figure", "plot").Figure(figsize=(7, 5), layout="constrained")


def _cell(point: "ErrorProbability") -> str:
    if point.method == "exact":
        return chance(point.worst)
    if not point.worst:
        return f"none seen, < {chance(point.interval[1], upper_bound=True)}" + "?" * (not point.reliable)
    spread = max(point.interval[1] / point.worst, point.worst / max(point.interval[0], 1e-320))
    return f"~{chance(point.worst)} (x{spread:.2f})" + "?" * (not point.reliable)


def _print_table(curves: list["ErrorCurve"]) -> None:
    from tellapart._analysis.probability import UNEVEN

    rows = [[f"{n:,}", *(_cell(curve.points[at]) for curve in curves)] for at, n in enumerate(curves[0].n)]
    rows.append(["exponent", *(f"{curve.exponent.value:.4g}" for curve in curves)])
    rows.append(["", *(curve.exponent.standing for curve in curves)])
    print("The worst chance of a wrong verdict, over the draw of both training and sample:")
    print(table(["n", *(curve.label for curve in curves)], rows))
    points = [point for curve in curves for point in curve.points]
    if all(point.method == "exact" for point in points):
        print("Every error is exact.")
    else:
        print(
            "~ is an estimate, whose 95% interval lies within the factor in brackets. Other errors are exact."
        )
    if not all(point.reliable for point in points):
        print(f"? means that {UNEVEN}.")
