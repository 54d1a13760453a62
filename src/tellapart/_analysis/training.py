"""How much training a learned rule needs."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from tellapart._analysis.experiment import LONGEST, as_entropy, as_experiment
from tellapart._analysis.probability import ErrorProbability, error_of, warn_if_uneven
from tellapart._base.errors import InputError
from tellapart._base.text import chance
from tellapart._base.vectors import as_number

if TYPE_CHECKING:
    from concurrent.futures import Executor

_LOOK_BACK = 4  # lengths that fail in a row before the search believes that no shorter one passes
_ROUGH_TRIALS = 3000


@dataclass(frozen=True, repr=False)
class TrainingNeeded:
    """The shortest training found, per hypothesis, that meets the risk.

    `error` is the worst error at that `length`, and `probability` has the details. Where the error is
    estimated, the whole of its 95% interval meets the risk.
    """

    length: int
    error: float
    probability: ErrorProbability

    def __repr__(self) -> str:
        return f"TrainingNeeded(length {self.length:,}; worst error {self.probability.describe()})"


def training_needed(
    distributions: Any,
    *,
    n: int,
    risk: float,
    rule: str = "dirichlet",
    smoothing: float | str = "auto",
    known: Iterable[Any] = (),
    method: str = "auto",
    rng: Any = 0,
    executor: "Executor | None" = None,
) -> TrainingNeeded:
    """The training length at which the worst error on samples of n symbols is at most `risk`.

    `known` lists the hypotheses that need no training. The other options are those of `error_probability`.
    """
    ideal = as_experiment(distributions, n, None, rule, smoothing)
    risk = as_number(risk, "The risk")
    if not 0 < risk < 1:
        raise InputError(f"The risk must lie between 0 and 1, not {risk:g}.")
    trained = np.ones(len(ideal.names), bool)
    listed = known if isinstance(known, Iterable) and not isinstance(known, str) else [known]
    trained[[ideal.names.index(name) for name in listed]] = False
    if not trained.any():
        raise InputError("Every hypothesis is known, so there is nothing to train: use error_probability.")
    entropy = as_entropy(rng)

    @cache
    def error_at(length: float, trials: int | None = None) -> ErrorProbability:
        lengths = np.where(trained, length, np.inf)
        return error_of(replace(ideal, lengths=lengths), method, trials, entropy, executor)

    def passes(length: int) -> bool:
        # A short simulation settles most lengths, whose error is nowhere near the risk.
        rough = error_at(length, _ROUGH_TRIALS)
        low, high = rough.interval
        if rough.method == "exact" or (rough.reliable and not 2 * low - high <= risk <= 2 * high - low):
            return high <= risk
        return error_at(length).interval[1] <= risk

    limit = error_at(np.inf)
    # The worst error can dip below its limit, since training blurs a lopsided rule. The mean cannot.
    hopeless = limit.errors.mean() * limit.interval[0] > risk * limit.worst
    longest = 0 if hopeless else LONGEST if limit.interval[0] <= risk else min(64 * ideal.n, LONGEST)
    failing, length = 0, 1
    while length <= longest and not passes(length):
        failing, length = length, 2 * length
    if length > longest and limit.worst <= risk:
        raise InputError(
            f"A risk of {chance(risk)} is too close to the error with known distributions "
            f"({limit.describe()}) for any training to be shown to meet it. Raise n or the risk."
        )
    if length > longest:
        raise InputError(
            f"No training length meets a risk of {chance(risk)} at n = {ideal.n:,}: even with the "
            f"distributions known, the worst error is {limit.describe()}. Raise n or the risk."
        )
    exact = error_at(length, _ROUGH_TRIALS).method == "exact"
    while length - failing > (1 if exact else 1 + length // 200):  # noise hides finer differences
        middle = (failing + length) // 2
        failing, length = (failing, middle) if passes(middle) else (middle, length)
    # The error does not always fall as training grows, so a slightly shorter length may pass too.
    while exact and (shorter := [at for at in range(max(length - _LOOK_BACK, 1), length) if passes(at)]):
        length = shorter[0]
    while (found := error_at(length, _ROUGH_TRIALS if exact else None)).interval[
        1
    ] > risk and length < LONGEST:
        length += 1 + length // 100
    warn_if_uneven(found)
    return TrainingNeeded(length, found.worst, found)
