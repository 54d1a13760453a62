"""The rules' score over sparse rows.

The score is the logarithm of a product with one factor per token. For small whole counts a kernel multiplies
those factors out, several sources at a time, which takes no logarithm per token. Every other count goes to
`rules.symbol_scores`.
"""

from typing import Any

import numpy as np

from tellapart._base.arrays import Array, Floats, Ints
from tellapart._base.compiled import kernel
from tellapart._learn.rows import Rows, check_amounts
from tellapart._learn.rules import symbol_scores
from tellapart._learn.totals import cells_of
from tellapart._learn.vector_product import GROUP, multiplier

# Sources in a vector. Wide ones share the work of reading the queue, but waste more lanes.
_LANES, _WIDE, _WIDE_FROM = 8, 16, 80
_multiply, _multiply_wide = multiplier(_LANES), multiplier(_WIDE)
_EXTREME = 2.0**120  # a group of factors within this of 1 can neither overflow nor underflow
_MOST = 256  # the largest count that is multiplied out: which repeat a token is must fit a byte
_QUEUE, _STRIDE = 1 << 17, 128


class Table:
    """The probabilities (symbols + 1, sources), in slabs of a few sources that each stay in the cache.

    They are `(counts + added) / (added_length + lengths) * scales`, where `added` and `added_length` go by
    symbol, and `lengths` and `scales` by source. Where a scale is 0 they are the counts themselves. The extra
    symbol has probability 1.
    """

    def __init__(
        self, counts: Any, added: Floats, added_length: Floats, lengths: Floats, scales: Floats
    ) -> None:
        self.sources = len(scales)
        self.lanes = (
            _WIDE if self.sources >= _WIDE_FROM else min(_LANES, 1 << (self.sources - 1).bit_length())
        )
        self.slabs, self.height = -(-self.sources // self.lanes), len(added) + 1
        # Aligned to a cache line, with room for a vector that starts at the last entry.
        room = np.empty(self.slabs * self.height * self.lanes + 2 * _LANES)
        self.flat = room[-room.ctypes.data % 64 // 8 :]
        shape = self.slabs, self.lanes
        by_source = np.resize(lengths, shape), np.resize(scales, shape)
        _fill(self.flat, *cells_of(counts), added, added_length, *by_source)

    def places(self, symbols: Array, sources: Array) -> Ints:
        """Positions in `flat`, under broadcasting."""
        slab, lane = np.divmod(np.arange(self.sources), self.lanes)
        return np.asarray((slab * self.height * self.lanes + lane)[sources] + symbols * np.int64(self.lanes))


def row_scores(rows: Rows, table: Table, strength: float, smallest: float) -> Floats:
    """Scores (rows, sources). No positive probability is below `smallest`."""
    if smallest > 1 / _EXTREME and _MOST / strength < _EXTREME:
        shape = table.slabs, table.height, table.lanes
        fractions, powers, skipped = _products(*rows[:3], table.flat, *shape, 1 / strength)
        with np.errstate(divide="ignore"):
            scores = (np.log(fractions) + np.log(2) * powers)[:, : table.sources]
    else:
        scores, skipped = np.zeros((len(rows.unseen), table.sources)), np.arange(len(rows.counts))
    check_amounts(rows.counts[skipped])  # only these can be bad, which spares a pass over a large matrix
    step = max((1 << 16) // table.sources, 1)
    for at in range(0, len(skipped), step):
        entries = skipped[at : at + step]
        probabilities = table.flat[table.places(rows.columns[entries, None], np.arange(table.sources))]
        terms = symbol_scores(probabilities, strength, rows.counts[entries, None])
        owners = np.searchsorted(rows.offsets, entries, side="right") - 1
        firsts = np.flatnonzero(np.diff(owners, prepend=-1))
        scores[owners[firsts]] += np.add.reduceat(terms, firsts)
    return np.asarray(scores)


@kernel
def _fill(
    flat: Floats,
    offsets: Ints,
    sources: Array,
    counts: Floats,
    added: Floats,
    added_length: Floats,
    lengths: Floats,
    scales: Floats,
) -> None:
    slabs, lanes = scales.shape
    stride, bits = (len(added) + 1) * lanes, int(np.log2(lanes))
    for symbol in range(len(added)):
        top, bottom = added[symbol], added_length[symbol]
        for slab in range(slabs):
            at = slab * stride + symbol * lanes
            for lane in range(lanes):
                flat[np.uint64(at + lane)] = top / (lengths[slab, lane] + bottom) * scales[slab, lane]
        for cell in range(np.uint64(offsets[symbol]), np.uint64(offsets[symbol + 1])):
            slab, lane = sources[cell] >> bits, sources[cell] & lanes - 1
            share = (counts[cell] + top) / (lengths[slab, lane] + bottom) * scales[slab, lane]
            flat[np.uint64(slab * stride + symbol * lanes + lane)] = (
                share if scales[slab, lane] else counts[cell]
            )
    for slab in range(slabs):
        flat[(slab + 1) * stride - lanes : (slab + 1) * stride] = 1.0
    flat[slabs * stride :] = 1.0


@kernel
def smoothed_sums(
    offsets: Ints, sources: Array, counts: Floats, added: Floats, added_length: Floats, lengths: Floats
) -> Floats:
    """Per source, the sum of its probabilities in a `Table` before scaling, without holding them all."""
    sums = np.zeros(len(lengths))
    for symbol in range(len(added)):
        top, bottom = added[symbol], added_length[symbol]
        for source in range(len(lengths)):
            sums[source] += top / (lengths[source] + bottom)
        for cell in range(np.uint64(offsets[symbol]), np.uint64(offsets[symbol + 1])):
            own = np.uint32(sources[cell])
            sums[own] += counts[cell] / (lengths[own] + bottom)
    return sums


@kernel
def _products(
    offsets: Ints,
    columns: Array,
    counts: Array,
    flat: Floats,
    slabs: int,
    height: int,
    lanes: int,
    step: float,
) -> tuple[Floats, Ints, Ints]:
    """Each row's products, as fractions and powers of two, and the entries that they leave out."""
    rows, width = len(offsets) - 1, max(lanes, _LANES)
    fractions, powers = np.empty((rows, slabs * width)), np.empty((rows, slabs * width), np.int64)
    for row in range(rows):
        for source in range(slabs * width):
            fractions[row, source], powers[row, source] = 1.0, 0
    shifts = np.empty(_MOST)
    for j in range(_MOST):
        shifts[j] = j * step if j else 0.0
    skipped, skips = np.empty(len(columns), np.int64), 0
    queue, limits = np.empty(_QUEUE + _STRIDE * _MOST + GROUP, np.int64), np.empty(rows + 1, np.int64)
    odd, one = np.empty(_STRIDE, np.uint64), (height - 1) * lanes << 8
    row = at = 0
    while row < rows:
        first, size, parts, limits[0] = row, 0, 0, 0
        while row < rows and size < _QUEUE:
            end = offsets[row + 1]
            while at < end and size < _QUEUE:
                # Queue the first token of each entry, and then go back to those whose count is not 1.
                some, odds, base, start = min(end - at, _STRIDE), 0, size, np.uint64(at)
                for i in range(np.uint64(some)):
                    queue[np.uint64(base) + i] = columns[start + i] * lanes << 8
                for i in range(np.uint64(some)):
                    odd[np.uint64(odds)] = i
                    odds += counts[start + i] != 1
                size += some
                for which in range(odds):
                    i = odd[which]
                    entry, count = queue[np.uint64(base) + i], counts[start + i]
                    whole = int(count if (count > 0) & (count <= _MOST) else 1)
                    if whole != count:
                        queue[np.uint64(base) + i], skipped[skips], whole = one, start + i, 1
                        skips += count != 0
                    for j in range(8):  # whatever the count, to spare a branch
                        queue[np.uint64(size) + np.uint64(j)] = entry + j + 1
                    for j in range(8, whole - 1):
                        queue[np.uint64(size + j)] = entry + j + 1
                    size += whole - 1
                at += some
            for j in range(GROUP):
                queue[np.uint64(size + j)] = one
            size += -size % GROUP
            parts += 1
            limits[parts] = size
            row += at == end
        for slab in range(slabs):
            for part in range(parts):
                home, span = ((first + part) * slabs + slab) * width, (limits[part], limits[part + 1])
                if width == _WIDE:
                    _multiply_wide(fractions, powers, home, flat, slab * height * lanes, shifts, queue, span)
                else:
                    _multiply(fractions, powers, home, flat, slab * height * lanes, shifts, queue, span)
    return fractions, powers, skipped[:skips]


@kernel
def largest_per_row(offsets: Ints, weights: Floats, most: int) -> Ints:
    """The entries (rows, most) with the largest positive weights, in order, and then -1."""
    chosen = np.full((len(offsets) - 1, most), -1, np.int64)
    for row in range(len(chosen)):
        bar = 0.0
        for at in range(offsets[row], offsets[row + 1]):
            if weights[at] > bar:
                place = most - 1
                while place and (chosen[row, place - 1] < 0 or weights[chosen[row, place - 1]] < weights[at]):
                    chosen[row, place] = chosen[row, place - 1]
                    place -= 1
                chosen[row, place] = at
                if chosen[row, most - 1] >= 0:
                    bar = weights[chosen[row, most - 1]]
    return chosen
