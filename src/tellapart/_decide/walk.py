"""The compiled loop of sequential tests and change alarms: running totals, until one reaches its limit."""

import numpy as np

from tellapart._base.arrays import Array, Floats, Ints
from tellapart._base.compiled import kernel

_BLOCK = 8192


@kernel
def _two(
    codes: Array, gains: Floats, floors: Floats, limits: Floats, totals: Floats, resets: Ints, a: int, b: int
) -> int:
    """Two totals at a time stay in registers. Returns how many steps were taken."""
    first, second, limit_a, limit_b = totals[a], totals[b], limits[a], limits[b]
    gains_a, gains_b, restarts = gains[a], gains[b], len(floors) > 0
    # A total is a plain sum less its lowest dip below the floors, so neither waits for the other.
    dip_a = dip_b = 0.0
    reset_a = reset_b = -1
    taken = len(codes)
    for at in range(len(codes)):
        code = np.uint64(codes[at])
        if restarts:
            floor = floors[code]
            reset_a = at if first - floor <= dip_a else reset_a
            reset_b = at if second - floor <= dip_b else reset_b
            dip_a, dip_b = min(dip_a, first - floor), min(dip_b, second - floor)
        first += gains_a[code]
        second += gains_b[code]
        if first - dip_a >= limit_a or second - dip_b >= limit_b:
            taken = at + 1
            break
    totals[a], totals[b], resets[a], resets[b] = first - dip_a, second - dip_b, reset_a, reset_b
    return taken


@kernel
def walk(codes: Array, gains: Floats, floors: Floats, limits: Floats, totals: Floats, resets: Ints) -> int:
    """Add gains[:, code] to the totals for each code, and stop after a total reaches its limit.

    If there are `floors`, each total is first raised to floors[code], and `resets` records the last such
    step. Returns how many steps were taken.
    """
    count, done = len(totals), 0
    trial, marks = totals.copy(), resets.copy()
    while done < len(codes):
        length = min(_BLOCK, len(codes) - done)
        again = True
        while again:
            trial[:] = totals
            again = False
            for a in range(0, count, 2):
                taken = _two(
                    codes[done : done + length], gains, floors, limits, trial, marks, a, min(a + 1, count - 1)
                )
                again |= a > 0 and taken < length
                length = taken
        crossed = False
        for a in range(count):
            totals[a] = trial[a]
            resets[a] = done + marks[a] if marks[a] >= 0 else resets[a]
            crossed |= totals[a] >= limits[a]
        done += length
        if crossed:
            break
    return done
