"""The rules' score over sparse rows.

The score is the logarithm of a product with one factor per token. For small whole counts a kernel multiplies
those factors out, which takes no logarithm per token. Every other count goes to `rules.symbol_scores`.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from tellapart._base.arrays import Array, Floats, Ints
from tellapart._base.compiled import kernel
from tellapart._learn.rows import Rows
from tellapart._learn.rules import symbol_scores

_MOST = 256  # the largest count that is quicker to multiply out
_QUEUE = 128
_EXTREME = 2.0**120  # eight factors within this of 1 can neither overflow nor underflow
_FRACTION, _ONE = (1 << 52) - 1, 1023 << 52


def row_scores(rows: Rows, table: Floats, strength: float, smallest: float) -> Floats:
    """Scores (rows, sources). `table` has the probabilities (symbols, sources), and then a row of ones.

    No positive probability is below `smallest`.
    """
    most = _MOST if smallest > 1 / _EXTREME and _MOST / strength < _EXTREME else 0
    scores, skipped = _log_products(rows.offsets, rows.columns, rows.counts, table, 1 / strength, most)
    step = max((1 << 16) // table.shape[1], 1)
    for at in range(0, len(skipped), step):
        entries = skipped[at : at + step]
        terms = symbol_scores(table[rows.columns[entries]], strength, rows.counts[entries, None])
        owners = np.searchsorted(rows.offsets, entries, side="right") - 1
        firsts = np.flatnonzero(np.diff(owners, prepend=-1))
        scores[owners[firsts]] += np.add.reduceat(terms, firsts)
    return scores


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(typing: Any, values: Any, at: Any) -> Any:
    """Start fetching an element of an array into the cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        start = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, number, number, number])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        address = builder.bitcast(builder.gep(start, [arguments[1]]), pointer)
        builder.call(function, [address, number(0), number(3), number(1)])  # to read, to keep, as data

    return types.void(values, types.int64), generate


@kernel
def _log_products(
    offsets: Ints, columns: Array, counts: Floats, table: Floats, step: float, most: int
) -> tuple[Floats, Ints]:
    """The scores, and the entries that they leave out."""
    sources = table.shape[1]
    scores = np.empty((len(offsets) - 1, sources))
    skipped, skips = np.empty(len(columns), np.int64), 0
    # A queue of factors: the j-th token of a symbol stands for table[symbol] + j * step.
    symbols, shifts = np.empty(_QUEUE + _MOST + 8, np.uint32), np.empty(_QUEUE + _MOST + 8)
    product, exponent = np.empty(sources), np.empty(sources, np.int64)
    for row in range(len(scores)):
        for k in range(sources):
            product[k], exponent[k] = 1.0, 0
        at, end = offsets[row], offsets[row + 1]
        while at < end:
            size = 0
            while at < end and size < _QUEUE:
                symbol, count = columns[np.uint64(at)], counts[np.uint64(at)]
                for k in range(0, min(sources, 25), 8):
                    _prefetch(table, symbol * sources + k)
                whole = int(min(count, most))
                if whole != count:
                    skipped[skips], whole = at, 0
                    skips += 1
                for j in range(4):  # whatever the count, to spare a branch
                    symbols[np.uint64(size + j)], shifts[np.uint64(size + j)] = symbol, j * step
                for j in range(4, whole):
                    symbols[np.uint64(size + j)], shifts[np.uint64(size + j)] = symbol, j * step
                size += whole
                at += 1
            for j in range(8):
                symbols[np.uint64(size + j)], shifts[np.uint64(size + j)] = len(table) - 1, 0.0
            for first in range(0, size, 8):
                s, t = symbols[first : first + 8], shifts[first : first + 8]
                s0, s1, s2, s3, s4, s5, s6, s7 = s[0], s[1], s[2], s[3], s[4], s[5], s[6], s[7]
                t0, t1, t2, t3, t4, t5, t6, t7 = t[0], t[1], t[2], t[3], t[4], t[5], t[6], t[7]
                for k in range(sources):
                    left = (
                        (table[s0, k] + t0)
                        * (table[s1, k] + t1)
                        * ((table[s2, k] + t2) * (table[s3, k] + t3))
                    )
                    right = (
                        (table[s4, k] + t4)
                        * (table[s5, k] + t5)
                        * ((table[s6, k] + t6) * (table[s7, k] + t7))
                    )
                    # Move the power of two aside, so that the product stays in [1, 2), or at 0.
                    bits = np.float64(product[k] * (left * right)).view(np.int64)
                    exponent[k] += (bits >> 52) - 1023
                    product[k] = np.int64(bits & _FRACTION | _ONE if bits else 0).view(np.float64)
        for k in range(sources):
            scores[row, k] = np.log(product[k]) + exponent[k] * np.log(2.0)
    return scores, skipped[:skips]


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
