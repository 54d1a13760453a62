"""The error of a learned rule at a given sample size and training length."""

import warnings
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tellapart._analysis.exact import MOST_WORK, exact_errors, exact_work, independent_scores
from tellapart._analysis.experiment import Experiment, as_entropy, as_experiment
from tellapart._analysis.simulation import FEWEST_EFFECTIVE, MOST_CELLS, importance, monte_carlo
from tellapart._base.arrays import Floats
from tellapart._base.errors import InputError
from tellapart._base.names import check_choice
from tellapart._base.text import chance, quoted
from tellapart._base.vectors import as_whole

if TYPE_CHECKING:
    from concurrent.futures import Executor

METHODS = ("auto", "exact", "importance", "monte-carlo")
UNEVEN = "the importance weights are too uneven to trust, and the true error may lie above the interval"
_AUTO_WORK = 1e9
_MOST_TRIALS = 10**9
_MOST_IMPORTANCE_CELLS = 2_000_000  # hypotheses² × symbols


@dataclass(frozen=True, repr=False)
class ErrorProbability:
    """The chance of a wrong verdict, over the draw of both the training and the sample.

    `errors` is in the order of `hypotheses`, and `worst` is the largest. With the `method` "exact" they are
    exact; otherwise they are estimates from so many `trials`, and `interval` is a 95% interval for the worst.
    `reliable` is False when the importance weights were too uneven to trust.
    """

    errors: Floats
    worst: float
    interval: tuple[float, float]
    method: str
    reliable: bool
    trials: int
    hypotheses: tuple[Any, ...]

    def describe(self) -> str:
        """The worst error, and what is known of it."""
        if self.method == "exact":
            return f"{chance(self.worst)}, exact"
        low, high = self.interval
        how = "importance sampling" if self.method == "importance" else "Monte Carlo"
        limits = f"{chance(low)} to {chance(high, upper_bound=True)}"
        text = f"{chance(self.worst)}, estimated by {how}, 95% interval {limits}"
        return text if self.reliable else f"{text}, but {UNEVEN}"

    def __repr__(self) -> str:
        truth = quoted(self.hypotheses[self.errors.argmax()])
        return f"ErrorProbability(worst under {truth}: {self.describe()})"


def error_probability(
    distributions: Any,
    *,
    n: int,
    training: Any,
    rule: str = "dirichlet",
    smoothing: float | str = "auto",
    method: str = "auto",
    trials: int | None = None,
    rng: Any = None,
    executor: "Executor | None" = None,
) -> ErrorProbability:
    """How often a classifier errs on a sample of n symbols, after training on sequences from `distributions`.

    `training` is one length, or one per hypothesis; None means that the distribution is known. Ties, "none
    fits" among them, are split evenly. The defaults are those of `CountClassifier`.

    `method="auto"` enumerates where it can, and otherwise uses importance sampling. A simulation runs until
    it is within about 2% or has used a fixed budget, unless `trials` says how many to run per hypothesis.
    """
    experiment = as_experiment(distributions, n, training, rule, smoothing)
    result = error_of(experiment, method, trials, as_entropy(rng), executor)
    warn_if_uneven(result)
    return result


def warn_if_uneven(result: ErrorProbability) -> None:
    if not result.reliable:
        warnings.warn(f"{UNEVEN.capitalize()}: ask for more trials.", UserWarning, stacklevel=3)


def error_of(
    experiment: Experiment, method: str, trials: int | None, entropy: int, executor: "Executor | None"
) -> ErrorProbability:
    """`error_probability`, for a checked experiment."""
    names = tuple(experiment.names)
    if trials is not None:
        trials = as_whole(trials, "The number of trials", low=100, high=_MOST_TRIALS)
    method = _choose(experiment, method)
    if method == "exact":
        errors = exact_errors(experiment, executor)
        worst = float(errors.max())
        return ErrorProbability(errors, worst, (worst, worst), method, True, 0, names)
    found = (importance if method == "importance" else monte_carlo)(experiment, trials, entropy, executor)
    interval = float(found.low.max()), float(found.high.max())
    reliable = bool(found.effective.min() >= FEWEST_EFFECTIVE)
    return ErrorProbability(
        found.errors, float(found.errors.max()), interval, method, reliable, found.trials, names
    )


def _choose(experiment: Experiment, method: str) -> str:
    """The method to use, if it can do the job."""
    check_choice("method", method, METHODS)
    count, symbols = experiment.table.shape
    work = exact_work(experiment)
    if independent_scores(experiment) and work <= {"auto": _AUTO_WORK, "exact": MOST_WORK}.get(method, 0):
        return "exact"
    if count * symbols > MOST_CELLS:
        raise InputError(
            f"{count:,} hypotheses of {symbols:,} symbols are too many to enumerate or simulate: "
            f"their product may be at most {MOST_CELLS:,}, so pool rare symbols."
        )
    simulation = "importance" if count**2 * symbols <= _MOST_IMPORTANCE_CELLS else "monte-carlo"
    if method == "exact" and work > MOST_WORK:
        raise InputError(
            f"With {symbols:,} symbols, n = {experiment.n:,} and this training there are too many types to "
            f'enumerate: use method="{simulation}".'
        )
    if method == "exact":
        raise InputError(
            'The smoothing "auto" has no exact error, because it ties the hypotheses\' scores together: '
            f'use method="{simulation}", or a numeric smoothing such as 0.5.'
        )
    if method == "importance" != simulation:
        raise InputError(
            f"{count:,} hypotheses of {symbols:,} symbols are too many for importance sampling: "
            f'use method="{simulation}".'
        )
    return simulation if method == "auto" else method
