"""What sequential tests and change alarms share: turning a stream into steps of evidence against pieces.

For a score s and any tilt λ, exp(λ·Σs − n·sup ln E e^(λs)) is a supermartingale under every member of a
piece. Its logarithm is the evidence against that piece.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from tellapart._base.arrays import Array, Floats
from tellapart._base.errors import InputError
from tellapart._certify.sides import Side
from tellapart._decide.arena import Arena
from tellapart._schemes.counting import Counting
from tellapart._schemes.gaussian import Gaussian

State = TypeVar("State")
# What one impossible count adds to the evidence, for and against. Infinities would make NaN.
CERTAIN, HOPELESS = 1e100, -1e4
_MOST_GAINS = 2_000_000


@dataclass(frozen=True)
class Witness:
    """Evidence against `piece`: tilt·scores·statistic − n·cost. Under `rival` it gains `growth` per n."""

    piece: int
    rival: int
    side: Side
    scores: Floats
    tilt: float
    cost: float
    growth: float


def witnesses_of(arena: Arena, number: int) -> tuple[Witness, Witness]:
    """A duel's two, at the tilts that grow fastest under the rival's worst member."""
    duel = arena.duels[number]
    sides = [side.with_all_tilts() for side in duel.sides]
    growths = [
        -side.tilts * other.mean - side.log_moments for side, other in zip(sides, sides[::-1], strict=True)
    ]
    with np.errstate(all="ignore"):
        shares = [np.nan_to_num(growth / growth.max(), nan=1.0).clip(-10.0, 1.0) for growth in growths]
    # If the two break-even scores left a gap, data between the hypotheses might never stop the test.
    first, second = (side.log_moments / side.tilts for side in sides)
    stalls = first[:, None] + second > 1e-6 * duel.gap
    best = np.unravel_index(
        (np.minimum.outer(*shares) + 1e-3 * np.add.outer(*shares) - 2 * stalls).argmax(), stalls.shape
    )
    found = [
        Witness(
            duel.pieces[seat],
            duel.pieces[1 - seat],
            sides[seat],
            arena.scores[:, number] * (2 * seat - 1),
            float(sides[seat].tilts[at]),
            float(sides[seat].log_moments[at]),
            float(growths[seat][at]),
        )
        for seat, at in enumerate(best)
    ]
    return found[0], found[1]


@dataclass(frozen=True)
class Steps:
    """Step i adds gains[:, codes[i]] to the evidence. It is worth sizes[i] of n, or else 1."""

    codes: Array
    gains: Floats
    sizes: Floats | None


class Monitor(ABC, Generic[State]):
    def __init__(self, arena: Arena, witnesses: list[Witness]) -> None:
        self._arena, self._witnesses, self.scheme = arena, witnesses, arena.problem.scheme
        self._scores = np.array([witness.scores for witness in witnesses])
        self._tilts = np.array([[witness.tilt] for witness in witnesses])
        self._costs = np.array([[witness.cost] for witness in witnesses])
        self._refutes = arena.forbidden.T[[witness.piece for witness in witnesses]]
        self._clears = arena.forbidden.T[[witness.rival for witness in witnesses]]
        self._by_symbol = self._gains(self._scores.copy(), None, 1.0)
        self._n, self._steps = 0.0, 0

    @property
    @abstractmethod
    def state(self) -> State: ...

    @property
    @abstractmethod
    def _stopped(self) -> bool: ...

    @abstractmethod
    def _take(self, steps: Steps) -> None: ...

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.state!r})"

    def _gains(self, totals: Floats, rows: Floats | None, sizes: Floats | float) -> Floats:
        """From the total scores of columns of statistics, or of each symbol."""
        totals *= self._tilts
        totals -= self._costs * sizes
        if self._arena.forbidden.any():
            totals[self._clears if rows is None else self._clears @ rows > 0] = HOPELESS
            totals[self._refutes if rows is None else self._refutes @ rows > 0] = CERTAIN
        return totals

    def _advance(self, steps: Steps, start: int, taken: int) -> None:
        self._steps += taken
        self._n = self._n_after(steps, start, taken)

    def _n_after(self, steps: Steps, start: int, taken: int) -> float:
        """Added one by one, so that batches give the n that single steps do."""
        if steps.sizes is None:
            return self._n + taken
        return float(np.r_[self._n, steps.sizes[start : start + taken]].cumsum()[-1])

    def _plain(self, n: float) -> float:
        return int(n) if self.scheme.whole_n else n

    def update(
        self, observations: Any = None, *, counts: Any = None, mean: Any = None, n: Any = None
    ) -> State:
        """Take more data, and return the state. Data after the stop are ignored.

        Each observation is a step. So is a vector of `counts`, each row of a table of counts, or a `mean`.
        """
        scheme = self.scheme
        if observations is not None and counts is None and mean is None and n is None and scheme.whole_n:
            if isinstance(scheme, Counting):
                return self._on_codes(scheme.codes(observations))
            assert isinstance(scheme, Gaussian)
            return self._on_rows(scheme.rows(observations), None)
        if observations is None and mean is None and isinstance(scheme, Counting) and scheme.is_table(counts):
            return self._on_rows(*scheme.summarise_rows(counts, n))
        statistic, size = scheme.summarise(observations, counts, mean, n)
        return self._on_rows(statistic[None], np.array([float(size)]))

    def update_codes(self, codes: Any) -> State:
        """`update`, for discrete observations given as the symbols' positions."""
        positions = np.asarray(codes)
        if not self.scheme.sums_to_one or positions.ndim != 1 or positions.dtype.kind not in "iu":
            raise InputError("update_codes takes a sequence of whole numbers, for the Discrete scheme.")
        if positions.size and not 0 <= positions.min() <= positions.max() < self.scheme.size:
            raise InputError(f"The position of a symbol must be from 0 to {self.scheme.size - 1}.")
        return self._on_codes(positions)

    def _on_codes(self, codes: Array) -> State:
        if len(codes) and not self._stopped:
            self._take(Steps(np.ascontiguousarray(codes), self._by_symbol, None))
        return self.state

    def _on_rows(self, statistics: Floats, sizes: Floats | None) -> State:
        block = max(1, min(_MOST_GAINS // len(self._witnesses), 1 << 15))
        for start in range(0, len(statistics), block):
            if self._stopped:
                break
            rows, own = (
                statistics[start : start + block].T,
                None if sizes is None else sizes[start : start + block],
            )
            gains = self._gains(self._scores @ rows, rows, 1.0 if own is None else own)
            self._take(Steps(np.arange(rows.shape[1]), gains, own))
        return self.state
