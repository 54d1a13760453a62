"""Guessing the size of each variable, so that a solver sees numbers near 1 whatever the user's units."""

import numpy as np

from tellapart._base.arrays import Floats, Ints, sums_by


def variable_sizes(rows: Ints, columns: Ints, values: Floats, constants: Floats, limits: Floats) -> Floats:
    """A bounded variable has the size of its bounds. From those and constants, sizes spread along rows."""
    reach = np.abs(limits).max(axis=0)
    sizes = np.where(reach == np.inf, 0.0, np.where(reach > 0, reach.clip(1e-100), 1.0))
    present = values != 0
    rows, columns, magnitudes = rows[present], columns[present], np.abs(values[present])
    for attempt in range(12):
        if sizes.all():
            break
        row_sizes = np.abs(constants)
        np.maximum.at(row_sizes, rows, magnitudes * sizes[columns])
        telling = (row_sizes[rows] > 0) & (sizes[columns] == 0)
        if not telling.any() or attempt == 11:  # nothing fixes the scale, so only the columns are evened out
            largest = np.zeros(len(sizes))
            np.maximum.at(largest, columns, magnitudes)
            return np.where(sizes > 0, sizes, 1 / np.where(largest > 0, largest, 1.0))
        votes = np.bincount(columns[telling], minlength=len(sizes))
        # The variables of a row share it.
        row_sizes /= np.sqrt(np.bincount(rows[telling], minlength=len(row_sizes)).clip(1))
        voters, logs = columns[telling], np.log(row_sizes[rows[telling]]) - np.log(magnitudes[telling])
        least = np.full(len(sizes), np.inf)
        np.minimum.at(least, voters, logs)
        # A negligible coefficient would vote for an absurd size.
        logs = sums_by(voters, np.minimum(logs, least[voters] + 7), len(sizes))
        sizes[votes > 0] = np.exp((logs[votes > 0] / votes[votes > 0]).clip(-230, 230))
    return sizes
