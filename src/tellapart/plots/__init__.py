"""Pictures of a test, and the report page. They need the extra `plot`.

Each `plot_` function draws on `ax`, or on a new figure, and returns the axes.
"""

from tellapart.plots.characteristic import plot_characteristic
from tellapart.plots.curve import plot_curves
from tellapart.plots.pair import plot_pair, plot_scores
from tellapart.plots.path import plot_path
from tellapart.plots.report import write_report
from tellapart.plots.risk import plot_risk

__all__ = [
    "plot_characteristic",
    "plot_curves",
    "plot_pair",
    "plot_path",
    "plot_risk",
    "plot_scores",
    "write_report",
]
