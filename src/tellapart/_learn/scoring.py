"""The rules' score over sparse rows.

The score is the logarithm of a product with one factor per token. For small whole counts a kernel multiplies
those factors out, eight sources at a time, which takes no logarithm per token. Every other count goes to
`rules.symbol_scores`.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from tellapart._base.arrays import Array, Floats, Ints
from tellapart._base.compiled import kernel
from tellapart._learn.rows import Rows, check_amounts
from tellapart._learn.rules import symbol_scores

_LANES = 8  # sources in a vector
_GROUP = 8  # factors between two rescalings
_EXTREME = 2.0**120  # a group of factors within this of 1 can neither overflow nor underflow
_MOST = 256  # the largest count that is multiplied out: which repeat a token is must fit a byte
_QUEUE, _STRIDE = 1 << 15, 128


class Table:
    """The probabilities (symbols + 1, sources), in slabs of a few sources that each stay in the cache.

    It starts as if every count were 0: `added / (added_length + lengths) * scales`, where the first two go by
    symbol and the others by source. The extra symbol has probability 1.
    """

    def __init__(self, added: Floats, added_length: Floats, lengths: Floats, scales: Floats) -> None:
        self.sources = len(scales)
        self.lanes = min(_LANES, 1 << (self.sources - 1).bit_length())
        self.slabs, self.height = -(-self.sources // self.lanes), len(added) + 1
        # Aligned to a cache line, with room for a vector that starts at the last entry.
        room = np.empty(self.slabs * self.height * self.lanes + 2 * _LANES)
        self.flat = room[-room.ctypes.data % 64 // 8 :]
        shape = self.slabs, self.lanes
        _fill(self.flat, added, added_length, np.resize(lengths, shape), np.resize(scales, shape))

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
def _fill(flat: Floats, added: Floats, added_length: Floats, lengths: Floats, scales: Floats) -> None:
    at, lanes = 0, scales.shape[1]
    for slab in range(len(scales)):
        for symbol in range(len(added)):
            top, bottom = added[symbol], added_length[symbol]
            for lane in range(lanes):
                flat[np.uint64(at + lane)] = top / (lengths[slab, lane] + bottom) * scales[slab, lane]
            at += lanes
        flat[at : at + lanes] = 1.0
        at += lanes
    flat[at:] = 1.0


@kernel
def quotient_sums(added: Floats, added_length: Floats, lengths: Floats) -> Floats:
    """Per source, the sum over symbols of added / (added_length + its length), without holding them all."""
    sums = np.zeros(len(lengths))
    for symbol in range(len(added)):
        top, bottom = added[symbol], added_length[symbol]
        for source in range(len(lengths)):
            sums[source] += top / (lengths[source] + bottom)
    return sums


@intrinsic  # type: ignore[untyped-decorator]
def _multiply(
    typing: Any,
    fractions: Any,
    powers: Any,
    at: Any,
    flat: Any,
    slab: Any,
    shifts: Any,
    queue: Any,
    span: Any,
) -> Any:
    """Multiply eight products, each fractions[at + k] * 2 ** powers[at + k], by a span of the queue.

    An entry of the queue is place * 256 + j, and stands for flat[slab + place + k] + shifts[j].
    Numba has no vector type, and does not vectorise a loop over as few as eight sources.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        fractions, powers, at, flat, slab, shifts, queue, span = (
            context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
            for kind, value in zip(signature.args, arguments, strict=True)
        )
        whole = ir.IntType(64)
        reals, wholes = ir.VectorType(ir.DoubleType(), _LANES), ir.VectorType(whole, _LANES)

        def vector_at(array: Any, index: Any, kind: Any) -> Any:
            return builder.bitcast(builder.gep(array, [index]), kind.as_pointer())

        def factor(index: Any) -> Any:
            entry = builder.load(builder.gep(queue, [index]))
            place = builder.add(slab, builder.lshr(entry, whole(8)))
            shift = builder.load(builder.gep(shifts, [builder.and_(entry, whole(255))]))
            first = builder.insert_element(reals(None), shift, whole(0))
            spread = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), _LANES)(None))
            return builder.fadd(builder.load(vector_at(flat, place, reals), align=8), spread)

        homes = vector_at(fractions, at, reals), vector_at(powers, at, wholes)
        fraction, power = (cgutils.alloca_once_value(builder, builder.load(h, align=8)) for h in homes)
        with cgutils.for_range_slice(builder, *cgutils.unpack_tuple(builder, span), whole(_GROUP)) as (i, _):
            factors = [factor(builder.add(i, whole(offset))) for offset in range(_GROUP)]
            while len(factors) > 1:
                factors = list(map(builder.fmul, factors[::2], factors[1::2]))
            # Move the power of two aside, so that the fraction stays in [1, 2), or at 0.
            bits = builder.bitcast(builder.fmul(builder.load(fraction), factors[0]), wholes)
            gained = builder.sub(builder.lshr(bits, wholes(52)), wholes(1023))
            rescaled = builder.sub(bits, builder.shl(gained, wholes(52)))
            rescaled = builder.select(builder.icmp_signed("==", bits, wholes(0)), bits, rescaled)
            builder.store(builder.bitcast(rescaled, reals), fraction)
            builder.store(builder.add(builder.load(power), gained), power)
        for value, home in zip((fraction, power), homes, strict=True):
            builder.store(builder.load(value), home, align=8)

    index = types.int64
    return types.void(fractions, powers, index, flat, index, shifts, queue, span), generate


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
    rows = len(offsets) - 1
    fractions, powers = np.empty((rows, slabs * _LANES)), np.empty((rows, slabs * _LANES), np.int64)
    for row in range(rows):
        for source in range(slabs * _LANES):
            fractions[row, source], powers[row, source] = 1.0, 0
    shifts = np.empty(_MOST)
    for j in range(_MOST):
        shifts[j] = j * step if j else 0.0
    skipped, skips = np.empty(len(columns), np.int64), 0
    queue, limits = np.empty(_QUEUE + _STRIDE * _MOST + _GROUP, np.int64), np.empty(rows + 1, np.int64)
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
            for j in range(_GROUP):
                queue[np.uint64(size + j)] = one
            size += -size % _GROUP
            parts += 1
            limits[parts] = size
            row += at == end
        for slab in range(slabs):
            for part in range(parts):
                home, span = ((first + part) * slabs + slab) * _LANES, (limits[part], limits[part + 1])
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
