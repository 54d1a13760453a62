"""How fast the error of a learned rule falls: theorem 1 of Liu, Liang and Cui, for both rules."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from tellapart._analysis.duels import LEAST_RATIO, make_duels, probabilities, strength_of
from tellapart._analysis.published import iterate
from tellapart._analysis.search import BATCH_ENTRIES, search
from tellapart._analysis.sources import as_sources, one_each
from tellapart._base.arrays import Floats
from tellapart._base.errors import InputError
from tellapart._base.names import check_choice
from tellapart._base.text import quoted
from tellapart._learn.options import check_rule

METHODS = ("global", "published")
MOST_ENTRIES = 20_000_000  # ordered pairs × symbols


@dataclass(frozen=True)
class Witness:
    """The likeliest way to err: the frequencies in the sample and in the two training sequences.

    For a known hypothesis, the training frequencies are its distribution.
    """

    truth: Any
    rival: Any
    sample: Floats
    truth_training: Floats
    rival_training: Floats


@dataclass(frozen=True, repr=False)
class Exponent:
    """The worst error falls like exp(−n·exponent).

    `value` is the exponent of the `witness`, so the true one is at most that. `lower` is proved, or None
    where no proof is known, and `exact` says that the two meet. `pairs[i][j]` is the exponent of the rival i
    beating the truth j, in the order of `hypotheses`. The witness is None when no error is possible.
    """

    value: float
    lower: float | None
    pairs: Floats
    witness: Witness | None
    hypotheses: tuple[Any, ...]
    rule: str
    method: str
    exact: bool

    @property
    def standing(self) -> str:
        """What is known of `value`, in a few words."""
        if self.exact:
            return "exact"
        if self.lower is not None:
            return f"proved at least {self.lower * (1 - 1e-5):.6g}"  # so that rounding cannot raise it
        return "least found" if self.method == "global" else "where the published iterations stop"

    def __repr__(self) -> str:
        way = (
            self.witness
            and f"; likeliest error: {quoted(self.witness.truth)} taken for {quoted(self.witness.rival)}"
        )
        return f"Exponent({self.value:.6g}, {self.standing}; rule {self.rule}{way or ''})"


def error_exponent(
    distributions: Any, *, training_ratio: Any = 1.0, rule: str = "dirichlet", method: str = "global"
) -> Exponent:
    """The rate at which the worst error falls with the sample size n, when training grows in proportion.

    `training_ratio` is the training length over n: one number, or one per hypothesis. None means that the
    distribution is known, as does infinity. `method="published"` runs the paper's own iterations, which may
    stop at a local minimum and so overstate the exponent.
    """
    names, table = as_sources(distributions)
    ratios = one_each(training_ratio, names, "The training ratio")
    check_rule(rule)
    check_choice("method", method, METHODS)
    if ((ratios > 0) & (ratios < LEAST_RATIO)).any():
        raise InputError(f"The training ratio must be 0, or at least {LEAST_RATIO:g}.")
    count, symbols = table.shape
    if count * (count - 1) * symbols > MOST_ENTRIES:
        raise InputError(
            f"{count:,} hypotheses of {symbols:,} symbols are too many: ordered pairs times symbols may be "
            f"at most {MOST_ENTRIES:,}, so pool rare symbols or leave out distant hypotheses."
        )
    pairs = np.zeros((count, count))
    np.fill_diagonal(pairs, np.inf)
    value, lower, witness = math.inf, math.inf, None
    if ratios.min() == 0:
        # Corollary 2: training that costs nothing can imitate any rival.
        truth = int(ratios.argmin())
        rival = int(truth == 0)
        value, lower = 0.0, 0.0
        witness = Witness(names[truth], names[rival], table[truth], table[rival], table[rival])

    all_rivals, all_truths = np.nonzero(np.outer(ratios > 0, ratios > 0) & (pairs == 0))
    size = max(1, BATCH_ENTRIES // symbols)
    for at in range(0, len(all_truths), size):
        truths, rivals = all_truths[at : at + size], all_rivals[at : at + size]
        duels = make_duels(table, ratios, strength_of(ratios, rule), truths, rivals)
        found, bounds = search(duels) if method == "global" else (iterate(duels), np.array([np.nan]))
        pairs[rivals, truths] = found.least(len(duels))
        lower = np.minimum(lower, bounds.min())
        if found.cost.size and found.cost.min() < value:
            best = found.cost.argmin()
            value, duel = float(found.cost[best]), found.duel[best]
            witness = Witness(names[truths[duel]], names[rivals[duel]], *probabilities(found.logs[best]))

    proved = 0.0 if value == 0 else None if math.isnan(lower) else float(lower)
    exact = proved is not None and proved >= value * (1 - 1e-6)
    return Exponent(value, proved, pairs, witness, tuple(names), rule, method, exact)
