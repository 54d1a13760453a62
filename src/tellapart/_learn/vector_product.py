"""Multiplying many factors into the products of several sources at once, in vector registers.

Numba has no vector type, and does not vectorise a loop over as few as eight sources.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

GROUP = 8  # factors between two rescalings


def multiplier(width: int) -> Any:
    """For kernels: multiply `width` products by a span of a queue.

    Product k is fractions[at + k] * 2 ** powers[at + k].
    An entry of the queue is place * 256 + j, and stands for flat[slab + place + k] + shifts[j].
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        fractions, powers, at, flat, slab, shifts, queue, span = (
            context.make_array(kind)(context, builder, value).data if isinstance(kind, types.Array) else value
            for kind, value in zip(signature.args, arguments, strict=True)
        )
        whole = ir.IntType(64)
        reals, wholes = ir.VectorType(ir.DoubleType(), width), ir.VectorType(whole, width)

        def vector_at(array: Any, index: Any, kind: Any) -> Any:
            return builder.bitcast(builder.gep(array, [index]), kind.as_pointer())

        def factor(index: Any) -> Any:
            entry = builder.load(builder.gep(queue, [index]))
            place = builder.add(slab, builder.lshr(entry, whole(8)))
            shift = builder.load(builder.gep(shifts, [builder.and_(entry, whole(255))]))
            first = builder.insert_element(reals(None), shift, whole(0))
            spread = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), width)(None))
            return builder.fadd(builder.load(vector_at(flat, place, reals), align=8), spread)

        homes = vector_at(fractions, at, reals), vector_at(powers, at, wholes)
        fraction, power = (cgutils.alloca_once_value(builder, builder.load(h, align=8)) for h in homes)
        with cgutils.for_range_slice(builder, *cgutils.unpack_tuple(builder, span), whole(GROUP)) as (i, _):
            factors = [factor(builder.add(i, whole(offset))) for offset in range(GROUP)]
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

    def multiply(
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
        index = types.int64
        return types.void(fractions, powers, index, flat, index, shifts, queue, span), generate

    return intrinsic(multiply)
