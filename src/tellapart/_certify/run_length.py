"""The mean run of a CUSUM on whole numbers: S ← max(S, 0) + step, with an alarm at S ≥ limit.

A stochastically larger step only shortens the run, so a bound on the step's tails bounds it for a whole
region.
"""

import numpy as np
from scipy.linalg import solve_toeplitz

from tellapart._base.arrays import EPS, Floats


def _solve(masses: Floats, right: Floats) -> tuple[Floats, Floats]:
    """x = right + E x(state + step) on the states 1 … limit − 1, and a bound on its error at each state."""
    size = len(right)
    centre = len(masses) // 2
    up, down = masses[centre : centre + size], masses[centre - size + 1 : centre + 1][::-1]
    unit = np.arange(size) == 0
    sides = np.column_stack([right, np.ones(size)])
    solutions = solve_toeplitz((unit - down, unit - up), sides, check_finite=False)
    band = masses[centre - size + 1 : centre + size]
    residuals = [
        np.abs(x - b - np.correlate(band, x, "valid")[::-1]).max() + size * EPS * np.abs(x).max()
        for x, b in zip(solutions.T, sides.T, strict=True)
    ]
    # The inverse is non-negative, so the solution for a right side of ones bounds the effect of any residual.
    sound = residuals[1] < 0.5 and solutions[:, 1].min() > 0
    return solutions[:, 0], 2 * residuals[0] * solutions[:, 1] if sound else np.full(size, np.inf)


def least_mean_run(tails: Floats, limit: int, unit: float) -> float:
    """A lower bound on the mean number of steps. `tails[i]` bounds Pr(step ≥ i − len(tails)//2).

    The steps times `unit` are about a log likelihood ratio, which is only used to keep the numbers in scale.
    """
    centre = len(tails) // 2
    window = tails[centre - limit : centre + limit + 2]
    masses = -np.diff(window)
    if limit == 1:
        return 1 / max(float(window[2]), 1e-300)
    states, entering = np.arange(1, limit), masses[limit + 1 : 2 * limit]
    growth = np.exp(unit * (limit - states))
    try:
        with np.errstate(all="ignore"):
            # Wald: the mean run is the mean length of one excursion from 0, over its chance of ending in an
            # alarm.
            lengths, slack = _solve(masses, np.ones(limit - 1))
            tilted = masses * np.exp(unit * np.arange(-limit, limit + 1))
            chances, error = _solve(tilted, window[2 * limit - states] * growth)
            run = (1 + entering @ (lengths - slack)) / (
                window[2 * limit] + entering @ ((chances + error) / growth)
            )
    except np.linalg.LinAlgError:
        return 1.0
    return min(float(run), 1e300) * (1 - 1e-9) if run > 1 else 1.0
