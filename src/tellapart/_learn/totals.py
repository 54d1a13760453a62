"""Training counts as a CSR array (symbols, sources): adding rows up into one, and its sums."""

from typing import Any

import numpy as np
from scipy.sparse import coo_array, csr_array

from tellapart._base.arrays import Array, Bools, Floats, Ints
from tellapart._base.compiled import kernel, plain_array
from tellapart._learn.rows import Rows

# With at least this share of the cells filled, a dense table is the quicker way to sort them.
_DENSE = 0.25


class RunningTotal:
    """Adds rows up by source, in memory that grows with the distinct counts and not with the data."""

    def __init__(self, sources: int) -> None:
        self._sources = sources
        self._parts: list[tuple[Array, ...]] = [(np.empty(0), np.empty(0, np.int32), np.empty(0, np.int32))]
        self._held, self._limit = 0, 1 << 21

    def add(self, rows: Rows, owners: Ints, width: int) -> None:
        self._parts.append((rows.counts, rows.columns, owners.astype(np.int32).repeat(np.diff(rows.offsets))))
        self._held += len(rows.counts)
        if self._held > self._limit:
            so_far = self.counts(width).tocoo()
            self._parts = [(so_far.data, so_far.row, so_far.col)]
            self._held, self._limit = so_far.nnz, so_far.nnz + max(1 << 21, so_far.nnz)

    def counts(self, width: int) -> Any:
        shape = width, self._sources
        if not 0 < _DENSE * width * self._sources <= self._held < 2**28:
            counts, symbols, owners = map(np.concatenate, zip(*self._parts, strict=True))
            return coo_array((counts, (symbols, owners)), shape=shape).tocsr()
        table = np.zeros((self._sources, width | 8))  # rows a power of two apart would share cache sets
        for counts, symbols, owners in self._parts:
            _add(table, counts, np.asarray(symbols, np.int32), np.asarray(owners, np.int32))
        room = np.count_nonzero(table) + 1
        counts, sources, offsets = np.empty(room), np.empty(room, np.int32), np.zeros(width + 1, np.int32)
        _compress(table, counts, sources, offsets)
        return csr_array((counts[:-1], sources[:-1], offsets), shape=shape)


def cells_of(counts: Any) -> tuple[Ints, Array, Floats]:
    """The offsets, sources and entries, with the types that kernels are compiled for."""
    offsets, sources = plain_array(counts.indptr, np.int64), plain_array(counts.indices, np.int32)
    return offsets, sources, plain_array(counts.data, np.float64)


@kernel
def margins(offsets: Ints, sources: Array, counts: Floats, known: Bools) -> tuple[Floats, Floats]:
    """The sums by source; and by symbol, over the trained sources and over the known ones."""
    lengths, totals = np.zeros(len(known)), np.empty((2, len(offsets) - 1))
    for symbol in range(len(offsets) - 1):
        trained = stated = 0.0
        for cell in range(np.uint64(offsets[symbol]), np.uint64(offsets[symbol + 1])):
            source = np.uint32(sources[cell])
            lengths[source] += counts[cell]
            trained += 0.0 if known[source] else counts[cell]
            stated += counts[cell] if known[source] else 0.0
        totals[0, symbol], totals[1, symbol] = trained, stated
    return lengths, totals


@kernel
def _add(table: Floats, counts: Floats, symbols: Array, owners: Array) -> None:
    for at in range(len(counts)):
        table[np.uint32(owners[at]), np.uint32(symbols[at])] += counts[at]


@kernel
def _compress(table: Floats, counts: Floats, sources: Array, offsets: Array) -> None:
    size = 0
    for symbol in range(len(offsets) - 1):
        for source in range(len(table)):
            counts[np.uint64(size)], sources[np.uint64(size)] = table[source, symbol], source
            size += table[source, symbol] != 0
        offsets[symbol + 1] = size
