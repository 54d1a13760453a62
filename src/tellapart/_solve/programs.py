"""What the conic programs of the hardest pair and of the direct test share."""

from collections.abc import Iterator

import numpy as np

from tellapart._base.arrays import Floats, Ints
from tellapart._conic.program import Program, each, product
from tellapart._schemes.spread import Spread


def require_whitened(program: Program, spread: Spread, gap: Ints, first: Ints, second: Ints) -> slice:
    """Require `gap` to be first − second in units of the noise. Returns the rows."""
    coloured = each(gap, spread.root) if spread.is_diagonal else product(spread.root, gap)
    return program.require("zero", coloured - each(first) + each(second))


def weights_from(first_pull: Floats, second_pull: Floats) -> Floats:
    """The multipliers of Hellinger's cones pull by exp(∓weights) − 1, even where both members vanish."""
    logs = np.log1p(np.maximum([first_pull, second_pull], -1 + 1e-16))
    return np.asarray((logs[1] - logs[0]) / 2)


def drawn_in(weights: Floats, units: Floats | float = 1.0) -> Iterator[tuple[float, Floats]]:
    """Ever larger shares, and the weights less each share, with those that are only noise set to 0.

    Along an unbounded set, the best weights sit at the edge of those that certify at all.
    """
    reach = np.abs(weights) * units
    snapped = np.where(reach > 1e-7 * reach.max(), weights, 0.0)
    return ((shrink, snapped * (1 - shrink)) for shrink in (1e-9, 1e-7, 1e-5, 1e-3, 0.1))
