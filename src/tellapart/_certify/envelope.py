"""One law whose score is stochastically larger than that of every member of a region."""

import numpy as np

from tellapart._base.arrays import Floats, ones_where
from tellapart._certify.lattice import LatticeLaw
from tellapart._regions.region import Region


def envelope_law(region: Region, levels: Floats, *, poisson: bool) -> LatticeLaw | None:
    """`region` has one entry per level. The levels rise, and the first may be −∞."""
    finite = np.isfinite(levels)
    integers = levels[finite].astype(np.int64)
    if not poisson and not finite.any():
        return LatticeLaw(integers, np.zeros(0))
    if not poisson:
        tails = _falling(np.minimum(region.support(ones_where(levels >= levels[finite, None])), 1.0))
        return LatticeLaw(integers, -np.diff(tails, append=0.0))
    # Rates do not compete: gains get their largest total rates, and losses their smallest.
    rates = np.zeros(len(levels))
    if (gains := levels > 0).any():
        tails = _falling(region.support(ones_where(levels >= levels[gains, None])))
        if np.isinf(tails[0]):
            return None
        rates[gains] = -np.diff(tails, append=0.0)
    if (losses := levels < 0).any():
        heads = np.maximum(-region.support(-ones_where(levels <= levels[losses, None])), 0.0)
        rates[losses] = np.diff(np.maximum.accumulate(heads), prepend=0.0)
    return LatticeLaw(integers, rates[finite], float(rates[~finite].sum()))


def _falling(tails: Floats) -> Floats:
    """A bound on a tail also bounds every later one."""
    return np.minimum.accumulate(np.maximum(tails, 0.0))
