"""Minimax scores for two hulls with many symbols and few vertices.

Nature's choice is then a short list of weights on the vertices. Each solver yields scores, and the masses
that those weights put on the symbols under each hypothesis.
"""

from collections.abc import Iterator

import numpy as np

from tellapart._base.arrays import Floats
from tellapart._regions.central_path import Gain, central_path
from tellapart._regions.linear import LinearForm
from tellapart._schemes.counting import TINY
from tellapart._solve.surrogates import Surrogate

# With more vertices than these, Clarabel is quicker.
_MOST_SMOOTH, _MOST_HINGE = 60, 300


def by_mixing(surrogate: Surrogate, first: Floats, second: Floats) -> Iterator[tuple[Floats, Floats, Floats]]:
    count = len(first) + len(second)
    if surrogate.smooth and count <= _MOST_SMOOTH:
        yield _smooth(surrogate, first, second)
    elif not surrogate.smooth and count <= _MOST_HINGE:
        yield from _hinge(first, second)


def _masses(mix: Floats, first: Floats, second: Floats) -> tuple[Floats, Floats]:
    mix = np.maximum(mix, 0.0) / np.maximum(mix, 0.0).sum()
    return mix[: len(first)] @ first, mix[len(first) :] @ second


def _smooth(surrogate: Surrogate, first: Floats, second: Floats) -> tuple[Floats, Floats, Floats]:
    from scipy.optimize import minimize

    def choice(mix: Floats) -> tuple[Floats, Floats, Floats]:
        a, b = _masses(mix, first, second)
        return surrogate.best_scores(np.log((a + TINY) / (b + TINY))), a, b

    def gain(mix: Floats) -> tuple[float, Floats]:
        scores = choice(mix)[0]
        gains = surrogate.at_zero - np.r_[first @ surrogate.loss(-scores), second @ surrogate.loss(scores)]
        return float(mix @ gains), gains

    found = minimize(
        gain,
        np.repeat([0.5 / len(first), 0.5 / len(second)], [len(first), len(second)]),
        jac=True,
        method="SLSQP",
        bounds=[(0, 1)] * (len(first) + len(second)),
        constraints={"type": "eq", "fun": lambda mix: mix.sum() - 1, "jac": np.ones_like},
        options={"ftol": 1e-18, "maxiter": 100},
    )
    return choice(found.x)


def _hinge(first: Floats, second: Floats) -> Iterator[tuple[Floats, Floats, Floats]]:
    """A linear program: scores within ±1 whose mean is at least a margin to the right side at each vertex."""
    rows = np.column_stack([np.vstack([-first, second]), np.ones(len(first) + len(second))])
    ones, zeros = np.ones(rows.shape[1]), np.zeros(len(rows))
    form = LinearForm.of_box(-ones, ones, sums_to_one=False).with_rows(rows, zeros, zeros)
    with np.errstate(all="ignore"):
        for z, prices in central_path(form, Gain(np.append(0 * ones[1:], 1.0)), 1e-8):
            yield z[:-1], *_masses(prices, first, second)
