"""The worst tail when each observation may come from another member of a region, chosen with hindsight.

G₀(t) = [t ≤ 0] and G_k(t) = sup_θ Σ θ_y·G_(k−1)(t − score_y), kept on a window of t.
"""

import math
from typing import NamedTuple

import numpy as np

from tellapart._base.arrays import EPS, Array, Floats
from tellapart._regions.region import Region

# The work allowed, in multiplications: a fraction of a second. Beyond it the Fourier bound is as good.
_BUDGET = 3e7
_MOST_STEPS = 400
_KEPT_EVERY = 16
# Each step may add this much to a tail, and round a tail this close to 1 up, to keep the window narrow.
_CUT_OFF = 1e-12
_NEARLY_ONE = 1 - 1e-7


class _Tails(NamedTuple):
    """G at start, start + 1, and so on. The values at the ends hold beyond them too."""

    start: int
    values: Floats


def _undominated(vertices: Floats) -> Floats:
    """G falls, so a vertex whose every tail is below another's is never the worst."""
    tails = vertices[:, ::-1].cumsum(axis=1)[:, :-1]
    waiting, kept = np.argsort(-tails.sum(axis=1)), []
    while len(waiting):
        kept.append(waiting[0])
        waiting = waiting[(tails[waiting] > tails[waiting[0]]).any(axis=1)]
    return vertices[kept]


class Recursion:
    """For a discrete region with one entry per level. `longest` is the largest n within the budget."""

    def __init__(self, region: Region, levels: Floats, deviation: float) -> None:
        self.region, self.finite = region, np.isfinite(levels)
        self.levels = levels[self.finite].astype(np.int64)
        self.vertices = None if region.vertices is None else _undominated(region.vertices)
        per_state = len(levels) * (12 if self.vertices is None else 1 + len(self.vertices) / 12)
        span = int(np.ptp(self.levels)) + 1
        steps = np.arange(1, _MOST_STEPS + 1)
        states = np.minimum(steps * span, 12 * deviation * np.sqrt(steps) + 6 * span)
        self.longest = int((states.cumsum() * per_state <= _BUDGET).sum())
        self._known = {0: _Tails(0, np.array([1.0, 0.0]))}

    def _step(self, tails: _Tails, done: int) -> _Tails:
        span, low = int(np.ptp(self.levels)), int(self.levels[0])
        padded = np.concatenate(
            [np.full(span, tails.values[0]), tails.values, np.full(span, tails.values[-1])]
        )
        width = len(tails.values) + span
        ahead = np.zeros((len(self.finite), width))
        for row, level in zip(ahead[len(ahead) - len(self.levels) :], self.levels - low, strict=True):
            row[:] = padded[span - level :][:width]
        worst = (
            self.region.quick_support(ahead.T)
            if self.vertices is None
            else (self.vertices @ ahead).max(axis=0)
        )
        worst = np.minimum.accumulate(np.minimum(worst * (1 + (2 * len(ahead) + 64) * EPS), ahead[-1]))
        first = max(int((worst >= worst[0] * _NEARLY_ONE).sum()) - 1, 0)
        last = min(int((worst > (done + 1) * _CUT_OFF).sum()), width - 1)
        kept = worst[first : max(last, first) + 1].copy()
        kept[0] = worst[0]
        return _Tails(tails.start + low + first, kept)

    def log_tail(self, n: int, thresholds: Array) -> Floats:
        done = max(k for k in self._known if k <= n)
        tails = self._known[done]
        for k in range(done + 1, n + 1):
            tails = self._step(tails, k)
            if k % _KEPT_EVERY == 0 or k == n:
                self._known[k] = tails
        at = np.clip(thresholds - tails.start, 0, len(tails.values) - 1).astype(np.int64)
        # Products below the smallest float vanish, so the least tail that this proves is a small one.
        return np.asarray(np.log(np.maximum(tails.values[at], math.ulp(0.0) * 1e30)))
