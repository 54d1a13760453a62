"""The report's pictures, as SVG."""

import io
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from tellapart._base.errors import import_extra
from tellapart._base.text import quoted
from tellapart._decide.test import Test
from tellapart.plots._canvas import legend
from tellapart.plots._rivals import Rivals, rivals_of
from tellapart.plots.characteristic import plot_characteristic
from tellapart.plots.pair import plot_pair, plot_scores
from tellapart.plots.path import plot_path
from tellapart.plots.risk import plot_risk

_STEPS_PER_N = 100
# Text stays text, so that the browser finds a font for any name. A fixed salt makes the page reproducible.
_SETTINGS = {
    "svg.fonttype": "none",
    "svg.hashsalt": "tellapart",
    "font.sans-serif": ["DejaVu Sans", "Verdana"],
}


def figures(test: Test) -> Iterator[tuple[bytes, str, str]]:
    """Each picture, with its title and caption."""
    rivals = rivals_of(test)
    first, second = map(quoted, rivals.names)
    yield (
        _svg(partial(plot_risk, test)),
        "Risk against sample size",
        "Each marker has the thresholds for its own n. The rule on this page is for the n at the black line. "
        "Below the floor, if one is shaded, no test at all can meet the risks.",
    )
    yield (
        _svg(partial(plot_characteristic, test)),
        "Operating characteristic",
        f"The chance of each verdict as the truth moves from {first} to {second}. "
        "Between the hypotheses, the guarantee says nothing.",
    )
    yield (
        _svg(partial(plot_pair, test)),
        "Hardest pair",
        f"The members of {first} and {second} that are most alike.",
    )
    yield (
        _svg(partial(plot_scores, test)),
        "Scores",
        f"How the rule weighs the data between {first} and {second}.",
    )
    yield (
        _svg(partial(plot_path, _simulated_run(rivals))),
        "A sequential run",
        f"One simulated run, with the hardest member of {second} true. The sequential test is an "
        "alternative to the rule on this page: it has the same risks, and stops when one hypothesis is left.",
    )


def _simulated_run(rivals: Rivals) -> Iterator[Any]:
    test, rng = rivals.test, np.random.default_rng(0)
    scheme, watch = test._arena.problem.working_scheme, test.sequential()
    size = max(1, test.n // _STEPS_PER_N) if scheme.whole_n else test.n / _STEPS_PER_N
    for _ in range(10 * _STEPS_PER_N):
        (drawn,) = scheme.draw(rng, rivals.pair[1], size, 1)
        yield (
            watch.update(mean=drawn / size, n=size)
            if scheme.least < 0
            else watch.update(counts=drawn, n=size)
        )


def _lift_legend(axes: Any) -> None:
    """A reader cannot move a legend, so it goes above the axes, where it covers nothing."""
    box = axes.get_legend()
    words = [text.get_text() for text in box.get_texts()]
    entries = list(zip(box.legend_handles, words, strict=True))
    columns = max(1, min(3, 66 // (max(map(len, words)) + 6)))
    legend(axes, entries, loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, frameon=False, borderpad=0)


def _svg(draw: Callable[..., Any]) -> bytes:
    styles, output = import_extra("matplotlib.style", "plot"), io.BytesIO()
    with styles.context(["default", _SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        figure = import_extra("matplotlib.figure", "plot").Figure(figsize=(5.6, 4.2), layout="constrained")
        _lift_legend(draw(ax=figure.subplots()))
        figure.savefig(output, format="svg", metadata={"Date": None})
    return output.getvalue()
