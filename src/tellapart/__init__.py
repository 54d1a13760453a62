"""Which hypothesis produced these data, how often can that verdict be wrong, and how much data is needed?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tellapart._public import *  # noqa: F403

__version__ = "0.1.0"

# Names load on first use, so that a small job never pays for scikit-learn, Numba or Polars.
_HOMES = {
    "_base.errors": "InputError OverlapError SolverError TellapartError",
    "_schemes.detector": "Detector",
    "_schemes.discrete": "Discrete",
    "_schemes.gaussian": "Gaussian",
    "_schemes.poisson": "Poisson",
    "_sets.basic": "Box Constraints Ellipsoid Hull Outside Point Polytope",
    "_sets.balls": "Contaminated HellingerBall KLBall ReverseKLBall TVBall",
    "_sets.built": "Image Scaled",
    "_sets.convex": "Convex",
    "_sets.learned": "Learned",
    "_solve.pair": "Pair hardest_pair",
    "_solve.inexact": "InexactBounds inexact_bounds",
    "_solve.minimax": "minimax_detector",
    "_solve.empirical": "fit_detector",
    "_decide.design": "design",
    "_decide.test": "Test",
    "_decide.results": "Check Comparison Decision Decisions Guarantee Rule",
    "_learn.estimators": "CountClassifier SequenceClassifier",
    "_analysis.chernoff": "chernoff_information",
    "_analysis.curve": "ErrorCurve error_curve",
    "_analysis.exponent": "Exponent error_exponent",
    "_analysis.probability": "ErrorProbability error_probability",
    "_analysis.training": "TrainingNeeded training_needed",
    "_files.problem": "load_problem",
    "_files.load": "load",
}
_HOME_OF = {name: home for home, names in _HOMES.items() for name in names.split()}

__all__ = sorted(_HOME_OF)


def __getattr__(name: str) -> Any:
    if name == "plots":
        return import_module("tellapart.plots")
    if name not in _HOME_OF:
        raise AttributeError(f"module 'tellapart' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"tellapart.{_HOME_OF[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "plots", "__version__"]
