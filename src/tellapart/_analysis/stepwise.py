"""Drawing a sample and two training sequences one count at a time, and the probability of such a draw."""

import math

import numpy as np

from tellapart._base.arrays import Floats, Ints
from tellapart._base.compiled import kernel


@kernel
def walk(
    counts: Ints, uniforms: Floats, lengths: Ints, order: Ints, bins: Ints, tables: Floats, steering: Floats
) -> Floats:
    """Draw `counts` (trials, 3, symbols) from `uniforms`; with none, give ln of their probabilities.

    The other arrays follow the symbols in `order`, and are described in `tilt.Tilt`.
    """
    logs = np.zeros(len(counts))
    running, left, surplus = np.empty(tables.shape[-1]), np.empty(3, np.int64), np.empty(3)
    for trial in range(len(counts)):
        left[:] = lengths
        surplus[:] = 0.0  # how far each total is now expected to pass its length
        for at in range(len(order)):
            row, shift = 0, 0.0  # the bin of the sample's count, and that count less its mean
            for part in range(3):
                low, width, number = bins[at, part, 0], bins[at, part, 1], bins[at, part, 2]
                guide = steering[at, part]
                if number == 0 or left[part] < low:  # no choice is left
                    count = left[part]
                    if not len(uniforms) and counts[trial, part, order[at]] != count:
                        logs[trial] = -np.inf
                else:
                    number = min(number, (left[part] - low) // width + 1)
                    pull = guide[2] * surplus[0] + guide[3] * surplus[1] + guide[4] * surplus[2]
                    factor = math.exp(-min(max(pull * width, -4.0), 4.0))
                    table = tables[at, part, row]
                    total, power = 0.0, 1.0
                    for spot in range(number):
                        total += table[spot] * power
                        running[spot] = total
                        power *= factor
                    if len(uniforms):
                        target, spot = uniforms[trial, part, at] * total, 0
                        while spot < number - 1 and running[spot] <= target:
                            spot += 1
                        before = running[spot - 1] if spot else 0.0
                        room = min(width, left[part] - low - spot * width + 1)
                        inside = int(room * (target - before) / (running[spot] - before))
                        count = low + spot * width + min(max(inside, 0), room - 1)
                    else:
                        count = counts[trial, part, order[at]]
                        spot = (count - low) // width
                        if not 0 <= spot < number:
                            logs[trial] = -np.inf
                            break
                        room = min(width, left[part] - low - spot * width + 1)
                        logs[trial] += math.log(table[spot] * factor**spot / (total * room))
                    if part == 0:
                        row = spot
                if len(uniforms):
                    counts[trial, part, order[at]] = count
                left[part] -= count
                if part == 0:
                    shift = count - guide[0]
                    for other in range(3):
                        surplus[other] += steering[at, other, 1] * shift
                else:
                    surplus[part] += count - guide[0] - guide[1] * shift
            if logs[trial] == -np.inf:
                break
    return logs
