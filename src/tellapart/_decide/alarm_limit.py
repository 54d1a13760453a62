"""The least limit of one CUSUM at which a Markov chain proves its mean run to a false alarm."""

import math

import numpy as np

from tellapart._certify.run_length import least_mean_run
from tellapart._decide.arena import Arena
from tellapart._decide.monitor import Witness
from tellapart._decide.sample_size import first_passing

_STATES = 1500
_MOST_STATES = 3000


def sharp_limit(arena: Arena, witness: Witness, size: float, steps: float) -> tuple[float, int] | None:
    """A grid, and the least limit on it with a mean run of so many steps, if that beats the general one."""
    key = witness.piece, witness.rival, size, steps
    if key not in arena.alarm_limits:
        arena.alarm_limits[key] = _search_limit(arena, witness, size, steps)
    return arena.alarm_limits[key]


def _search_limit(arena: Arena, witness: Witness, size: float, steps: float) -> tuple[float, int] | None:
    scheme, drift = arena.problem.scheme, min(max(witness.growth * size, 1e-300), 1.0)
    guess = math.log1p(steps * drift + math.sqrt(2 * steps * drift))
    units = guess / _STATES * np.linspace(0.7, 1.3, 200)
    unit = float(units[100])
    if scheme.least == 0:
        # Counts take few values, so rounding could swamp the drift: pick the grid on which it does least.
        member = arena.problem.pieces[witness.piece].region.member
        if scheme.sums_to_one and size == 1:
            totals, shares = witness.scores, member
        else:
            spread = math.sqrt(size * scheme.variance(member, witness.scores))
            totals = np.rint(size * (member @ witness.scores) + spread * np.linspace(-1.5, 1.5, 50))
            shares = np.full(50, 1 / 50)
        values, labels = np.unique(totals, return_inverse=True)
        gains = (witness.tilt * values - size * witness.cost) / units[:, None]
        biases = np.abs((np.rint(gains) - gains) @ np.bincount(labels, shares)) * units
        if biases.min() > 0.2 * drift:
            return None
        unit = float(units[biases.argmin()])
    most = min(_MOST_STATES, int(math.log(max(steps, 2.0)) / unit))
    if most < 1:
        return None
    edges = (
        (np.arange(-most - 1, most + 2) - 0.5 - 1e-6) * unit
        + size * witness.cost
        - 2e-9 * abs(size * witness.cost)
    )
    edges, which = np.unique(
        np.ceil(edges / witness.tilt) if scheme.least == 0 else edges / witness.tilt, return_inverse=True
    )
    tails = np.exp(witness.side.log_tail(size, edges))
    tails = np.minimum.accumulate(tails)[which]

    def shortfall(limit: int) -> float:
        return math.log(steps * (1 + 1e-6) / least_mean_run(tails, limit, unit)) if limit <= most else -1.0

    limit = first_passing(shortfall, min(guess / unit, most), max(guess, 1.0), 1e-3)
    return (unit, limit) if limit <= most else None
