"""Numbering distinct byte strings. A hash only says where to look: tokens are equal when their bytes are."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from tellapart._base.arrays import Array, Ints
from tellapart._base.compiled import kernel
from tellapart._learn.spans import PADDING, Spans, offsets_of

_SHORT = 15  # a token of at most this many bytes is its own key, with its length in the sixteenth
_LONG = _SHORT + 1 << 56
MIXER = 0x2545F4914F6CDD1D
_OTHER_MIXER = 0x5851F42D4C957F2D


def spans_of(spellings: Sequence[bytes]) -> Spans:
    """Byte strings as the tokens of one text."""
    return _packed(b"".join(spellings), offsets_of(spellings))


def _packed(joined: bytes, bounds: Ints) -> Spans:
    data = np.frombuffer(bytearray(joined + bytes(PADDING)), np.uint8)
    bounds = np.array(bounds)
    return Spans(data, bounds[:-1], bounds[1:], np.array([0, len(bounds) - 1]))


class Vocabulary:
    """Tokens are numbered from 0 in the order in which they were first added."""

    def __init__(self, capacity: int = 256) -> None:
        self._clear(capacity, 8 * capacity)

    def _clear(self, capacity: int, room: int) -> None:
        capacity = 1 << max(capacity - 1, 1).bit_length()
        self._slots = np.zeros((2 * capacity, 3), np.int64)  # the two words of a key, then the number
        self._text = np.empty(room + PADDING, np.uint8)
        self._bounds = np.zeros(capacity + 1, np.int64)
        self._size = 0

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, number: int) -> bytes:
        return self._text[self._bounds[number] : self._bounds[number + 1]].tobytes()

    def spans(self) -> Spans:
        """Every token, in order."""
        size = self._size
        return Spans(self._text, self._bounds[:size], self._bounds[1 : size + 1], np.array([0, size]))

    def find(self, spans: Spans) -> Array:
        """Each token's number, or -1. Any number of threads may do this at once."""
        numbers = np.empty(len(spans.starts), np.int32)
        _number(self._slots, self._text, self._bounds, -1, *spans[:3], numbers, 0)
        return numbers

    def add(self, spans: Spans) -> Array:
        """Each token's number, new or not."""
        numbers = np.empty(len(spans.starts), np.int32)
        done = 0
        while True:
            done, self._size = _number(
                self._slots, self._text, self._bounds, self._size, *spans[:3], numbers, done
            )
            if done == len(numbers):
                return numbers
            present, used = self.spans(), int(self._bounds[self._size])
            room = 4 * (used + int(spans.ends[done] - spans.starts[done]))
            self._clear(max(3 * self._size, len(self._bounds) - 1), max(room, len(self._text)))
            self.add(present)

    def __getstate__(self) -> tuple[bytes, Ints]:
        return self._text[: self._bounds[self._size]].tobytes(), self._bounds[: self._size + 1].copy()

    def __setstate__(self, state: tuple[bytes, Ints]) -> None:
        self._clear(len(state[1]), len(state[0]))
        self.add(_packed(*state))


@intrinsic  # type: ignore[untyped-decorator]
def _load(typing: Any, data: Any, at: Any) -> Any:
    """Read eight bytes from any position of a byte array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        source = builder.bitcast(builder.gep(start, [arguments[1]]), ir.IntType(64).as_pointer())
        return builder.load(source, align=1)

    return types.int64(data, types.int64), generate


@kernel
def _number(
    slots: Ints,
    text: Array,
    bounds: Ints,
    size: int,
    data: Array,
    starts: Ints,
    ends: Ints,
    numbers: Array,
    done: int,
) -> tuple[int, int]:
    """Number the tokens from `done` on, adding new ones unless `size` is -1. Stops early when full."""
    last = len(slots) - 1
    for token in range(done, len(starts)):
        start = starts[np.uint64(token)]
        length = ends[np.uint64(token)] - start
        if length <= _SHORT:
            half = 4 * min(length, 8)  # two shifts, because one of 64 bits is undefined
            first = _load(data, start) & ~(-1 << half << half)
            second = _load(data, start + 8) & ~(-1 << 8 * max(length - 8, 0)) | length << 56
        else:
            first, second = _load(data, start + length - 8), _LONG | length
            for at in range(start, start + length - 8, 8):
                first = (first ^ first >> 29) * MIXER + _load(data, at)
        mixed = first * MIXER + second * _OTHER_MIXER
        slot = (mixed ^ mixed >> 32) * MIXER >> 32 & last
        while True:
            place = np.uint64(slot)
            number = slots[place, 2] - 1
            if (slots[place, 0] == first) & (slots[place, 1] == second):
                if length <= _SHORT:
                    break
                differs = _load(text, bounds[number] + length - 8) ^ _load(data, start + length - 8)
                for at in range(0, length - 8, 8):
                    differs |= _load(text, bounds[number] + at) ^ _load(data, start + at)
                if not differs:
                    break
            if number < 0:
                if size >= 0:
                    if size + 1 == len(bounds) or bounds[size] + length + PADDING > len(text):
                        return token, size
                    for at in range(length):
                        text[np.uint64(bounds[size] + at)] = data[np.uint64(start + at)]
                    bounds[size + 1] = bounds[size] + length
                    number = size
                    size += 1
                    slots[place, 0], slots[place, 1], slots[place, 2] = first, second, size
                break
            slot = slot + 1 & last
        numbers[np.uint64(token)] = number
    return len(starts), size
