"""A linear scoring rule."""

from dataclasses import dataclass, field
from typing import Any

from tellapart._base.arrays import Floats, weighted_sum
from tellapart._base.vectors import as_floats, as_number, is_labelled


@dataclass(frozen=True, eq=False)
class Detector:
    """weights·(the counts, or the sum of the rows) + n·offset. A positive score favours the first hypothesis.

    `weights` is a vector. `loss_value` is the loss that a fitted or minimax detector reaches. `names`
    are those of the columns that it was fitted to, by which `design` matches the weights to named entries.
    """

    weights: Any
    offset: float = 0.0
    loss_value: float | None = field(default=None, kw_only=True)
    names: tuple[Any, ...] | None = field(default=None, kw_only=True)

    def __post_init__(self) -> None:
        if not is_labelled(self.weights):
            object.__setattr__(self, "weights", as_floats(self.weights, "The weights", infinite=True))
        object.__setattr__(self, "offset", as_number(self.offset, "The offset"))

    def score(self, statistic: Any, n: float = 1) -> Floats:
        """The score of a statistic, or of each row of statistics, in the order of the weights."""
        weights = [w for _, w in self.weights.items()] if is_labelled(self.weights) else self.weights
        ordered = as_floats(weights, "The weights", infinite=True)
        return weighted_sum(as_floats(statistic, "The statistic"), ordered) + n * self.offset
