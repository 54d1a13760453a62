"""The hardest pair of Gaussian images of boxes, by accelerated projected gradient on the Gram matrix.

A step costs one product with that matrix, so on well-conditioned problems this beats any factorisation.
"""

from collections.abc import Iterator

import numpy as np

from tellapart._base.arrays import Floats
from tellapart._regions.linear import LinearForm
from tellapart._solve.curvature import Mahalanobis

_CHECKED_EVERY = 20
_MOST_STEPS = 1000


def gradient_path(form: LinearForm, objective: Mahalanobis, tolerance: float) -> Iterator[Floats]:
    """Yields the variables once their own gap is within the tolerance. It gives up if progress is slow."""
    gram, lower, upper = objective.gram(), form.lower, form.upper
    z = (lower + upper) / 2
    value, start = objective.at(z)
    constant = start - gram @ z
    # Steps are scaled by the diagonal, and by the largest eigenvalue that the power method finds.
    scale, probe = 1 / np.sqrt(gram.diagonal() + 1e-300), np.cos(np.arange(len(z)) ** 2.0) + 0.1
    for _ in range(12):
        probe = scale * (gram @ (scale * probe)) / (np.linalg.norm(probe) + 1e-300)
    rates = scale**2 / (1.15 * np.linalg.norm(probe) + 1e-300)
    middle, ahead, momentum, first_gap = z, z, 0, np.inf
    for step in range(1, _MOST_STEPS):
        slope = gram @ ahead + constant
        moved = np.minimum(np.maximum(ahead - rates * slope, lower), upper)
        momentum = 0 if (ahead - moved) / rates @ (moved - z) > 0 else momentum + 1
        z, ahead = moved, moved + (moved - z) * (momentum / (momentum + 3))
        if step % _CHECKED_EVERY == 0:
            slope = gram @ z + constant
            gap = float(slope @ (z - np.where(slope > 0, lower, upper)))
            if gap <= tolerance / 2 * (value + (z - middle) @ (start + slope) / 2):
                yield z
            first_gap = gap if step == _CHECKED_EVERY else first_gap
            if not gap <= 10 * first_gap * 1e-9 ** (step / _MOST_STEPS):
                return
