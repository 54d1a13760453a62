"""A rule fitted to sparse training counts, and what it makes of rows of counts."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import xlogy

from tellapart._base.arrays import Array, Bools, Floats, Ints
from tellapart._learn.rows import Rows, for_kernels
from tellapart._learn.rules import Smoothing, estimate, symbol_scores, winners
from tellapart._learn.scoring import Table, largest_per_row, row_scores
from tellapart._learn.smoothing import Training

WEIGHTIEST = 5
LARGEST_TABLE = 1 << 25  # beyond this many probabilities, only those that a block needs are worked out


class Findings(NamedTuple):
    """Per sample. `symbols` are the columns that favour `best` over `second` most, and then -1."""

    scores: Floats
    best: Ints
    second: Ints
    tied: Bools
    n: Floats
    familiar: Floats
    divergence: Floats
    symbols: Ints
    weights: Floats


class Profiles:
    """`counts` is a CSR array (symbols, sources). A `known` source's column is its distribution."""

    def __init__(self, counts: Any, known: Bools, rule: str, smoothing: Smoothing) -> None:
        self.counts, self.known, self.rule, self.smoothing = counts, known, rule, smoothing
        self.width = int(counts.shape[0])
        self.lengths: Floats = np.bincount(counts.indices, counts.data, len(known)).astype(np.float64)
        totals, stated = counts @ (1.0 * ~known), counts @ (1.0 * known)
        self.seen: Bools = totals + stated > 0
        cells, symbols = counts.data, np.repeat(np.arange(self.width), np.diff(counts.indptr))
        if known.any():
            trained = ~known[counts.indices]
            cells, symbols = cells[trained], symbols[trained]
        training = Training(self.lengths[~known], totals, stated, cells, symbols)
        self._added, self._neutral, self._totals, strength = estimate(
            training, known, rule=rule, smoothing=smoothing
        )
        self._strength = float(strength)
        self._strict = known | (not self._added.any())
        least = min(counts.data.min(initial=1.0), self._added.min(initial=1.0) or 1.0)
        self._smallest = float(least / self._totals.max())

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_whole_table"}

    def prepare(self) -> None:
        """Work out the table now, so that threads do not each do it."""
        _ = self._whole_table

    @cached_property
    def _whole_table(self) -> Table | None:
        if self.width * len(self.known) > LARGEST_TABLE:
            return None
        return self._table(self.counts, slice(None), slice(None))

    def _table(self, counts: Any, symbols: Array | slice, sources: slice) -> Table:
        """The probabilities for a part of the counts."""
        trained, totals, neutral = ~self.known[sources], self._totals[sources], self._neutral[symbols]
        table = Table(self._added[symbols], trained / totals)
        rows = np.repeat(np.arange(counts.shape[0]), np.diff(counts.indptr))
        table.flat[table.places(rows, counts.indices)] += counts.data / totals[counts.indices]
        unseen = np.flatnonzero(neutral)[:, None]
        table.flat[table.places(unseen, np.arange(len(totals)))] = neutral[unseen] * trained
        return table

    def scores(self, rows: Rows) -> Floats:
        """Scores (rows, sources). A token without a column rules out any source that is not smoothed."""
        rows = for_kernels(rows)
        if self._whole_table is not None:
            scores = row_scores(rows, self._whole_table, self._strength, self._smallest)
        else:
            symbols, columns = np.unique(rows.columns, return_inverse=True)
            compact, counts = rows._replace(columns=columns.astype(np.int32)), self.counts[symbols]
            step = max(LARGEST_TABLE // (8 * len(symbols) + 8), 1)
            parts = (slice(at, at + step) for at in range(0, len(self.known), step))
            tables = (self._table(counts[:, part], symbols, part) for part in parts)
            scores = np.hstack([row_scores(compact, t, self._strength, self._smallest) for t in tables])
        if self._strict.any():
            scores[np.ix_(rows.unseen > 0, self._strict)] = -np.inf
        return scores

    def probabilities(self, symbols: Array, sources: Ints) -> Floats:
        """The probability of each symbol under the source beside it."""
        if self._whole_table is not None:
            return np.asarray(self._whole_table.flat[self._whole_table.places(symbols, sources)])
        trained, neutral = ~self.known[sources], self._neutral[symbols]
        counts = self.counts[symbols, sources] if len(symbols) else 0.0
        smoothed = (counts + self._added[symbols] * trained) / self._totals[sources]
        return np.where(neutral > 0, neutral * trained, smoothed)

    def divergences(self, rows: Rows, sources: Ints) -> Floats:
        """D(a row's frequencies ‖ its source's), as if training had half a token of what it lacks."""
        owners = rows.owners()
        floor = 0.5 / self.lengths[sources]
        expected = self.probabilities(rows.columns, sources[owners]) * self.seen[rows.columns]
        expected = np.where(expected > 0, expected, floor[owners])
        n = np.maximum(rows.sums(rows.counts) + rows.unseen, 1e-300)
        logs = np.log(np.maximum(rows.counts, 1e-300)) - np.log(expected)
        total = rows.sums(rows.counts * logs) + xlogy(rows.unseen, rows.unseen / floor)
        return np.asarray(np.maximum(total / n - np.log(n), 0.0))

    def examine(self, rows: Rows) -> Findings:
        """Everything that a verdict rests on. There must be two sources or more."""
        rows = for_kernels(rows)
        scores = self.scores(rows)
        leaders = winners(scores)
        best, every = leaders.argmax(axis=1), np.arange(len(scores))
        others = np.maximum(scores, -np.finfo(np.float64).max)
        others[every, best] = -np.inf
        second = others.argmax(axis=1)
        weights = np.append(self._weights(rows, best, second), 0.0)
        chosen = largest_per_row(rows.offsets, weights, WEIGHTIEST)
        return Findings(
            scores,
            best,
            second,
            tied=leaders.sum(axis=1) > 1,
            n=rows.sums(rows.counts) + rows.unseen,
            familiar=rows.sums(rows.counts * self.seen[rows.columns]),
            divergence=self.divergences(rows, best),
            symbols=np.append(rows.columns, -1)[chosen],
            weights=weights[chosen],
        )

    def _weights(self, rows: Rows, best: Ints, second: Ints) -> Floats:
        """What each entry adds to the lead of its row's best source over the second."""
        owners = rows.owners()
        first, other = (self.probabilities(rows.columns, sources[owners]) for sources in (best, second))
        several = np.flatnonzero(rows.counts != 1)
        both = symbol_scores(np.stack([first[several], other[several]]), self._strength, rows.counts[several])
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            weights = np.log(first / other)
            weights[several] = both[0] - both[1]
        return np.asarray(weights)
