"""Samples as sparse rows of counts."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from tellapart._base.arrays import Array, Floats, Ints
from tellapart._base.compiled import kernel, plain_array
from tellapart._base.errors import InputError

LARGEST_COUNT = 1e30
_BLOCK_ENTRIES = 1 << 18


class Rows(NamedTuple):
    """Row i has the entries from offsets[i] to offsets[i + 1], each column once.

    `unseen` counts, per row, the tokens that have no column.
    """

    offsets: Ints
    columns: Array
    counts: Array
    unseen: Floats

    def owners(self) -> Ints:
        """The row of each entry."""
        return np.repeat(np.arange(len(self.unseen)), np.diff(self.offsets))

    def sums(self, entries: Array) -> Floats:
        """Per row, the sum of one number per entry."""
        return np.bincount(self.owners(), entries, len(self.unseen)).astype(np.float64)


def tally(columns: Array, offsets: Ints, width: int, amounts: Floats | None = None) -> Rows:
    """Count the columns between each pair of offsets. -1 is a token without a column."""
    weights = np.empty(0) if amounts is None else _as_amounts(amounts)
    return Rows(*_tally(plain_array(columns, np.int32), offsets, width, weights))


def added_up(parts: Iterable[Rows], width: int) -> Rows:
    """The sum of single rows."""
    counts, unseen = np.zeros(width), np.zeros(1)
    for part in parts:
        counts[part.columns] += part.counts
        unseen += part.unseen
    columns = np.flatnonzero(counts).astype(np.int32)
    return Rows(np.array([0, len(columns)]), columns, counts[columns], unseen)


def runs_of(owners: Ints) -> Ints:
    """Where each run of one owner starts, and where the last one ends."""
    return np.concatenate([[0], np.flatnonzero(owners[1:] != owners[:-1]) + 1, [len(owners)]])


def check_amounts(amounts: Array, what: str = "The counts") -> None:
    """Refuse what cannot be a count. The words are the ones that scikit-learn's users know."""
    if amounts.size and not (amounts.min() >= 0 and float(amounts.max()) <= LARGEST_COUNT):
        if not np.isfinite(amounts).all():
            raise InputError(f"{what} hold NaN or inf: replace or remove it.")
        if amounts.min() < 0:
            raise InputError(f"Negative values in data: {what.lower()} include {amounts.min():g}.")
        raise InputError(f"{what} must be at most {LARGEST_COUNT:g}, but one is {amounts.max():g}.")


def matrix_blocks(matrix: Any) -> Iterator[Any]:
    """A dense or CSR matrix in blocks for `as_sparse_rows`. Nothing is copied."""
    if isinstance(matrix, np.ndarray):
        step = max(4 * _BLOCK_ENTRIES // matrix.shape[1], 1)
        yield from (matrix[at : at + step] for at in range(0, len(matrix), step))
        return
    ends, at = matrix.indptr, 0
    while at < matrix.shape[0]:
        full = min(int(ends[at]) + _BLOCK_ENTRIES, int(ends[-1]))
        stop = max(int(np.searchsorted(ends, ends.dtype.type(full), side="right")) - 1, at + 1)
        entries = slice(ends[at], ends[stop])
        offsets = ends[at : stop + 1].astype(np.int64) - ends[at]
        yield Rows(offsets, matrix.indices[entries], matrix.data[entries], np.zeros(stop - at))
        at = stop


def as_sparse_rows(block: Rows | Array) -> Rows:
    """A block of a user's matrix, which may be dense."""
    if isinstance(block, np.ndarray):
        filled = block != 0
        offsets = np.concatenate([[0], np.cumsum(filled.sum(axis=1))])
        block = Rows(offsets, np.nonzero(filled)[1], block[filled], np.zeros(len(block)))
    return for_kernels(block)


def without_repeats(rows: Rows, width: int) -> Rows:
    """A CSR matrix may hold a column twice in a row, and the score of a count is not that of its parts."""
    if _increasing(rows.offsets, rows.columns):
        return rows
    check_amounts(rows.counts)
    return tally(rows.columns, rows.offsets, width, rows.counts)._replace(unseen=rows.unseen)


def for_kernels(rows: Rows) -> Rows:
    """With the types that the kernels are compiled for."""
    offsets, columns = plain_array(rows.offsets, np.int64), plain_array(rows.columns, np.int32)
    return Rows(offsets, columns, _as_amounts(rows.counts), rows.unseen)


def _as_amounts(counts: Array) -> Array:
    return plain_array(counts, np.int64 if counts.dtype == np.int64 else np.float64)


@kernel
def _increasing(offsets: Ints, columns: Array) -> bool:
    for row in range(len(offsets) - 1):
        falls = False
        for at in range(np.uint64(offsets[row] + 1), np.uint64(offsets[row + 1])):
            falls |= columns[at] <= columns[at - np.uint64(1)]
        if falls:
            return False
    return True


@kernel
def _tally(tokens: Array, limits: Ints, width: int, amounts: Floats) -> tuple[Ints, Array, Floats, Floats]:
    sums = np.zeros(width + 1)  # shifted by one, so that -1 has a place
    offsets = np.zeros(len(limits), np.int64)
    columns = np.empty(min(len(tokens), (len(limits) - 1) * (width + 1)) + 1, np.int32)
    counts = np.empty(len(columns))
    unseen = np.empty(len(limits) - 1)
    size = 0
    for row in range(len(unseen)):
        first = size
        for at in range(limits[row], limits[row + 1]):
            token = tokens[np.uint64(at)]
            amount = amounts[np.uint64(at)] if len(amounts) else 1.0
            before = sums[np.uint64(token + 1)]
            sums[np.uint64(token + 1)] = before + amount
            columns[np.uint64(size)] = token
            size += (before == 0) & (token >= 0) & (amount > 0)
        for at in range(first, size):
            place = np.uint64(columns[np.uint64(at)] + 1)
            counts[np.uint64(at)] = sums[place]
            sums[place] = 0.0
        unseen[row], sums[0] = sums[0], 0.0
        offsets[row + 1] = size
    return offsets, columns[:size], counts[:size], unseen
