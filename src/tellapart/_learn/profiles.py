"""A rule fitted to sparse training counts, and what it makes of rows of counts."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.special import xlogy

from tellapart._base.arrays import Array, Bools, Floats, Ints
from tellapart._learn.options import Smoothing
from tellapart._learn.rows import Rows, for_kernels
from tellapart._learn.rules import estimate, symbol_scores, winners
from tellapart._learn.scoring import Table, largest_per_row, row_scores, smoothed_sums
from tellapart._learn.smoothing import Training
from tellapart._learn.totals import cells_of, margins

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
        cells = cells_of(counts)
        self.lengths, (totals, stated) = margins(*cells, known)
        self.seen: Bools = totals + stated > 0
        symbols = np.repeat(np.arange(self.width, dtype=np.int32), np.diff(counts.indptr))
        trained = ~known[counts.indices] if known.any() else slice(None)
        training = Training(self.lengths[~known], totals, stated, counts.data[trained], symbols[trained])
        self._fit = fit = estimate(training, rule=rule, smoothing=smoothing)
        self._strength = float(fit.strength)
        self._strict = known | (not fit.added.any())
        # Per source, what scales its smoothed counts to probabilities. A known source has none.
        self._scales = np.where(known, 0.0, 1.0)
        if fit.rescale:
            self._scales /= smoothed_sums(*cells, fit.added, fit.added_length, self.lengths)
        least = min(counts.data.min(initial=1.0), fit.added.min(initial=1.0) or 1.0)
        self._smallest = float(least / (self.lengths.max() + fit.added_length.max(initial=0.0)))

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_whole_table"}

    def prepare(self) -> None:
        """Work out the table now, so that threads do not each do it."""
        _ = self._whole_table

    @cached_property
    def _whole_table(self) -> Table | None:
        if self.width * len(self.known) > LARGEST_TABLE:
            return None
        return self._table(self.counts, np.arange(self.width), np.arange(len(self.known)))

    def _table(self, counts: Any, symbols: Array, sources: Ints) -> Table:
        """The probabilities for a part of the counts."""
        fit = self._fit
        by_source = self.lengths[sources], self._scales[sources]
        table = Table(counts, fit.added[symbols], fit.added_length[symbols], *by_source)
        unseen = np.flatnonzero(fit.neutral[symbols])[:, None]
        table.flat[table.places(unseen, np.arange(len(sources)))] = self._smoothed(
            0.0, symbols[unseen], sources
        )
        return table

    def _smoothed(self, counts: Floats | float, symbols: Array, sources: Array) -> Floats:
        """The probabilities of symbols that have these training counts, under broadcasting."""
        fit = self._fit
        shares = (counts + fit.added[symbols]) / (self.lengths[sources] + fit.added_length[symbols])
        shares *= self._scales[sources]
        if fit.rescale and not self.seen.all():
            shares = np.where(self.seen[symbols], shares, fit.neutral[symbols])
        return np.where(self.known[sources], counts, shares) if self.known.any() else np.asarray(shares)

    def scores(self, rows: Rows) -> Floats:
        """Scores (rows, sources). A token without a column rules out any source that is not smoothed."""
        rows = for_kernels(rows)
        if self._whole_table is not None:
            scores = row_scores(rows, self._whole_table, self._strength, self._smallest)
        else:
            symbols, columns = np.unique(rows.columns, return_inverse=True)
            compact, counts = rows._replace(columns=columns.astype(np.int32)), self.counts[symbols]
            step = max(LARGEST_TABLE // (8 * len(symbols) + 8), 1)
            parts = np.split(np.arange(len(self.known)), range(step, len(self.known), step))
            tables = (self._table(counts[:, part], symbols, part) for part in parts)
            scores = np.hstack([row_scores(compact, t, self._strength, self._smallest) for t in tables])
        if self._strict.any():
            scores[np.ix_(rows.unseen > 0, self._strict)] = -np.inf
        return scores

    def probabilities(self, symbols: Array, sources: Ints) -> Floats:
        """The probability of each symbol under the source beside it."""
        if self._whole_table is not None:
            return np.asarray(self._whole_table.flat[self._whole_table.places(symbols, sources)])
        return self._smoothed(self.counts[symbols, sources] if len(symbols) else 0.0, symbols, sources)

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
