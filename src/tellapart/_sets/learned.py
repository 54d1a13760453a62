"""A hypothesis given by a training sample."""

from dataclasses import dataclass, field
from typing import Any

from tellapart._base.errors import InputError
from tellapart._regions.region import Region
from tellapart._sets.base import Binding, Described


@dataclass(frozen=True, eq=False, repr=False)
class Learned(Described):
    """What a training sample allows. The chance that the sample misleads is paid for out of the risk.

    Data are given as to `decide`. `counts` may also be rows of repeated measurements, and `n` is then the
    exposure of each row: one number, or one per row. Rows show whether the counts vary more than the scheme
    says.
    """

    observations: Any = None
    counts: Any = field(default=None, kw_only=True)
    mean: Any = field(default=None, kw_only=True)
    n: Any = field(default=None, kw_only=True)

    def region(self, binding: Binding) -> Region:
        if binding.learn is None:
            raise InputError(
                "Learned needs a risk to pay for its training sample: use it in design, and not inside Image."
            )
        return binding.learn(self)

    def __repr__(self) -> str:
        return "Learned(a training sample)"
