import json
import runpy
from pathlib import Path

import pytest
from matplotlib.figure import Figure

from tellapart.plots.curve import error_curve, plot_curves

EXAMPLES = Path(__file__).parents[2] / "examples"
CASE_1 = EXAMPLES / "paper" / "case1.toml"


def test_exponent(cli):
    status, out, _ = cli("exponent", CASE_1, "--training-ratio", 0, 1, "known", "--json")
    values = {(row["rule"], row["training_ratio"]): row["value"] for row in json.loads(out)}
    assert status == 0
    assert values["dirichlet", 1] == pytest.approx(0.472619316)
    assert values["plugin", 1] == pytest.approx(0.051293294)
    assert (values["plugin", 0], round(values["plugin", None], 3)) == (0, 0.746)
    _, out, _ = cli("exponent", CASE_1, "--rule", "plugin")
    assert "0.0512933  least found" in out


def test_curve(cli, tmp_path):
    words = "curve", CASE_1, "--n", 40, 10, "--smoothing", 0.5
    status, out, _ = cli(*words, "--json", "--plot", tmp_path / "curve.png")
    dirichlet, plugin = json.loads(out)
    assert (status, plugin["n"]) == (0, [10, 40])
    assert dirichlet["worst"] == pytest.approx([0.0005624577, 2.338443e-10], rel=1e-6, abs=0)
    assert plugin["worst"] == pytest.approx([0.2649637, 0.1878505])
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")
    assert "Every error is exact" in cli(*words)[1]


def test_curve_marks_estimates_and_chooses_sizes(cli):
    assert "~" in cli("curve", CASE_1, "--n", 3, "--rule", "dirichlet")[1]
    (curve,) = json.loads(cli("curve", CASE_1, "--rule", "plugin", "--training-ratio", "known", "--json")[1])
    assert len(curve["n"]) == 8
    assert 1e-9 < curve["worst"][-1] < 1e-4


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--n", 0], "sample size"),
        (["--plot", "curve.doc"], ".png"),
        (["--plot", "no/such/folder/curve.png"], "no folder"),
        (["--smoothing", "some"], "smoothing"),
        (["--smoothing", 0], "above 0"),
    ],
)
def test_bad_input_exits_2(cli, words, cause):
    status, _, err = cli("curve", CASE_1, *words)
    assert status == 2
    assert cause in err


def test_the_plot_shows_the_errors_and_keeps_labels_as_text():
    curve = error_curve([[0.8, 0.2], [0.3, 0.7]], n=[10, 20, 40], rule="plugin")
    never = error_curve([[1, 0], [0, 1]], n=[1, 2], rule="plugin")
    figure = Figure()
    axes = plot_curves([curve, never], ax=figure.subplots(), labels=[r"_costs $\oops$", "apart"])
    figure.draw_without_rendering()
    assert axes.get_yscale() == "log"
    assert axes.lines[0].get_ydata().tolist() == curve.worst.tolist()
    assert axes.get_legend().get_texts()[0].get_text().startswith(r"_costs $\oops$")


def test_the_papers_first_figure_comes_out_reversed():
    example = runpy.run_path(str(EXAMPLES / "paper_figures.py"))
    figure = example["figure_1"]([20, 40])
    published, ours = (
        [line.get_ydata()[-1] for line in axes.lines if line.get_linestyle() == "-"] for axes in figure.axes
    )
    assert published == pytest.approx([0.19, 0.029, 0.012], rel=0.02)
    assert ours == sorted(ours)
    assert len(example["figure_2"]([10]).axes) == 2
