"""Redraw both figures of Liu, Liang and Cui from exact errors, with the rule `dirichlet` beside theirs.

python examples/paper_figures.py [FOLDER]
"""

import sys
import tomllib
from pathlib import Path

from matplotlib.figure import Figure

import tellapart as ta
from tellapart.plots.curve import error_curve, plot_curves

RULES = {"plugin": "The published rule", "dirichlet": "The rule dirichlet, with smoothing 0.5"}


def case(number):
    problem = tomllib.loads((Path(__file__).parent / "paper" / f"case{number}.toml").read_text())
    return [hypothesis["point"] for hypothesis in problem["hypotheses"].values()]


def side_by_side(title, sizes, lines):
    """One panel per rule. `lines` maps each label to its distributions and training ratio."""
    figure = Figure(figsize=(11, 4.8), layout="constrained")
    figure.suptitle(title)
    for axes, (rule, heading) in zip(figure.subplots(1, 2), RULES.items(), strict=True):
        curves = [
            error_curve(distributions, n=sizes, training_ratio=ratio, rule=rule, smoothing=0.5)
            for distributions, ratio in lines.values()
        ]
        plot_curves(curves, ax=axes, labels=list(lines)).set_title(heading)
    return figure


def figure_1(sizes=range(5, 85, 5)):
    lines = {f"case {at}, C = {ta.chernoff_information(*case(at)):.3f}": (case(at), 1) for at in (1, 2, 3)}
    return side_by_side(
        "Figure 1: the Chernoff information C, with β = 1 (the two scales differ)", sizes, lines
    )


def figure_2(sizes=range(10, 60, 10)):
    lines = {f"β = {ratio}": (case(2), ratio) for ratio in (0.1, 0.5, 1, 2, 3, 5)}
    return side_by_side("Figure 2: the ratio β of training length to sample size, in case 2", sizes, lines)


if __name__ == "__main__":
    folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
    for draw in figure_1, figure_2:
        path = folder / f"{draw.__name__}.png"
        draw().savefig(path, dpi=130)
        print(f"Drew {path}.")
