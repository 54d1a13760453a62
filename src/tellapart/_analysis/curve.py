"""The worst error against the sample size, beside the exponent that gives its final slope."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from tellapart._analysis.experiment import LONGEST, as_entropy, as_experiment
from tellapart._analysis.exponent import Exponent, error_exponent
from tellapart._analysis.probability import ErrorProbability, error_of, warn_if_uneven
from tellapart._base.arrays import Floats, Ints
from tellapart._base.errors import InputError
from tellapart._base.text import chance
from tellapart._base.vectors import as_number, as_whole

if TYPE_CHECKING:
    from concurrent.futures import Executor

MOST_SIZES = 1000


@dataclass(frozen=True, repr=False)
class ErrorCurve:
    """For each sample size in `n`: the `training` length (None if known), and the error in `points`."""

    rule: str
    training_ratio: float | None
    n: Ints
    training: tuple[int | None, ...]
    points: tuple[ErrorProbability, ...]
    exponent: Exponent

    @property
    def worst(self) -> Floats:
        return np.array([point.worst for point in self.points])

    @property
    def label(self) -> str:
        return f"{self.rule}, " + (
            "known" if self.training_ratio is None else f"ratio {self.training_ratio:g}"
        )

    def __repr__(self) -> str:
        first, last = (f"{chance(self.worst[at])} at n = {self.n[at]:,}" for at in (0, -1))
        kind = "exact" if all(point.method == "exact" for point in self.points) else "estimated"
        return f"ErrorCurve({self.label}: from {first} to {last}, {kind}; exponent {self.exponent.value:.4g})"


def error_curve(
    distributions: Any,
    *,
    n: Iterable[int],
    training_ratio: float | None = 1.0,
    rule: str = "dirichlet",
    smoothing: float | str = "auto",
    method: str = "auto",
    rng: Any = 0,
    executor: "Executor | None" = None,
) -> ErrorCurve:
    """`error_probability` at each sample size, with training of `training_ratio` times that size.

    The training length is rounded to the nearest whole number, and is at least 1.
    """
    listed = list(n) if isinstance(n, Iterable) else [n]
    if not 1 <= len(listed) <= MOST_SIZES:
        raise InputError(f"Give from 1 to {MOST_SIZES:,} sample sizes, not {len(listed):,}.")
    sizes = sorted({as_whole(size, "The sample size n", low=1, high=LONGEST) for size in listed})
    ratio = None
    if training_ratio is not None and not (isinstance(training_ratio, float) and training_ratio == math.inf):
        ratio = as_number(training_ratio, "The training ratio", low=0, high=LONGEST)
    lengths = tuple(None if ratio is None else max(1, math.floor(ratio * size + 0.5)) for size in sizes)
    experiments = [
        as_experiment(distributions, size, length, rule, smoothing)
        for size, length in zip(sizes, lengths, strict=True)
    ]
    if rule == "dirichlet" and smoothing == 0 and ratio is not None:
        raise InputError(
            'The exponent of the rule "dirichlet" needs a smoothing above 0, such as 0.5 or "auto".'
        )
    exponent, entropy = error_exponent(distributions, training_ratio=ratio, rule=rule), as_entropy(rng)
    # The largest goes first, so that a size that is too large is refused at once.
    points = [error_of(one, method, None, entropy + one.n, executor) for one in reversed(experiments)][::-1]
    warn_if_uneven(min(points, key=lambda point: point.reliable))
    return ErrorCurve(rule, ratio, np.array(sizes), lengths, tuple(points), exponent)


def telling_sizes(exponents: Iterable[float]) -> list[int]:
    """Eight round sample sizes, over which the fastest of these errors falls by about a million."""
    fastest = max((value for value in exponents if 0 < value < math.inf), default=1.0)
    rough = min(max(14 / fastest / 8, 1.0), LONGEST / 1000)
    unit = 10 ** math.floor(math.log10(rough))
    step = unit * min((1, 2, 5, 10), key=lambda factor: abs(math.log(factor * unit / rough)))
    return [step * at for at in range(1, 9)]
