"""What design needs from a training sample.

A sample is split in two. One part picks the scores. The other, which had no say in them, bounds the few
numbers that those scores depend on, so the bounds do not widen with the number of channels.
"""

from abc import ABC, abstractmethod
from typing import Any

from tellapart._base.arrays import Floats, Ints
from tellapart._regions.region import Region
from tellapart._schemes.scheme import Scheme

# The share of a sample that picks the scores, unless the parameter has too few entries to need it.
PILOT_SHARE = 0.3
FEW_ENTRIES = 2


class Sample(ABC):
    """`pilot` is the first part's estimate. `size` is the whole sample's n, and `held_size` the rest's.

    A sample that is not `split` uses everything for both jobs, and its regions hold in every direction.
    """

    scheme: Scheme
    pilot: Floats
    size: float
    held_size: float
    split: bool

    @property
    @abstractmethod
    def estimate(self) -> Floats:
        """The parameter, estimated from the held-out part."""

    @abstractmethod
    def pilot_error(self) -> Floats:
        """The standard error of each entry of `pilot`."""

    @abstractmethod
    def region(self, weights: Floats, miss: float) -> Region:
        """A region that misses the parameter with at most this chance, and is thin along the weights."""

    def rehearsal(self) -> "Sample":
        """The sample as the first part foretells it, for trying out scores without a look at the rest."""
        raise NotImplementedError

    @abstractmethod
    def envelope(self, labels: Ints, miss: float) -> Region:
        """The same, but narrow in every band of entries that share a label."""

    @abstractmethod
    def inflation(self, n: float) -> float:
        """How many times fewer than n the data count for, in a test of fit."""

    @abstractmethod
    def as_saved(self) -> dict[str, Any]: ...
