"""Numbering distinct byte strings. A hash only says where to look: tokens are equal when their bytes are."""

from collections.abc import Sequence

import numpy as np

from tellapart._base.arrays import Array, Ints
from tellapart._base.compiled import kernel
from tellapart._base.errors import InputError
from tellapart._learn.machine_words import load_word, store_word
from tellapart._learn.spans import PADDING, Spans, offsets_of

_SHORT = 15  # a token of at most this many bytes is its own key, with its length in the sixteenth
_LONG = _SHORT + 1 << 56
_MASKS = (255 * np.tri(_SHORT + 1, 16, -1, np.uint8)).view(np.int64)
_AHEAD = 256
_MOST_BYTES = (1 << 32) - 1
MIXER = 0x2545F4914F6CDD1D
_OTHER_MIXER = 0x5851F42D4C957F2D


def spans_of(spellings: Sequence[bytes]) -> Spans:
    """Byte strings as the tokens of one text."""
    return _packed(b"".join(spellings), offsets_of(spellings))


def _packed(joined: bytes, bounds: Array) -> Spans:
    data = np.frombuffer(bytearray(joined + bytes(PADDING)), np.uint8)
    bounds = np.array(bounds, np.uint32)
    return Spans(data, bounds[:-1], bounds[1:], np.array([0, len(bounds) - 1]))


def _longer(array: Array, length: int) -> Array:
    longer = np.empty((length, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer


class Vocabulary:
    """Tokens are numbered from 0 in the order in which they were first added."""

    def __init__(self, capacity: int = 256) -> None:
        self._size = 0
        self._keys, self._bounds, self._text = (
            np.zeros((1, 2), np.int64),
            np.zeros(1, np.uint32),
            np.empty(0, np.uint8),
        )
        self._reserve(capacity, 16 * capacity)

    def _reserve(self, capacity: int, room: int) -> None:
        """Make room for so many tokens, and so many bytes of them."""
        capacity, rows = 1 << max(capacity - 1, 1).bit_length(), self._size + 1
        self._text = _longer(self._text[: self._bounds[self._size]], min(room, _MOST_BYTES) + PADDING)
        if capacity >= len(self._bounds):
            self._keys = _longer(self._keys[:rows], capacity + 1)
            self._bounds = _longer(self._bounds[:rows], capacity + 1)
            # A slot holds a token's number plus 1, which is the row of its key. Sparse slots rarely collide.
            self._slots = np.zeros((8 if capacity <= 1 << 16 else 4) * capacity, np.uint32)
            _place(self._slots, self._keys[:rows])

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
        _number(self._slots, self._keys, self._text, self._bounds, -1, *spans[:3], numbers, 0)
        return spans.per_token(numbers)

    def add(self, spans: Spans) -> Array:
        """Each token's number, new or not."""
        numbers = np.empty(len(spans.starts), np.int32)
        done, before = 0, self._size
        while True:
            done, self._size = _number(
                self._slots, self._keys, self._text, self._bounds, self._size, *spans[:3], numbers, done
            )
            if done == len(numbers):
                return spans.per_token(numbers)
            needed = int(self._bounds[self._size]) + int(spans.ends[done] - spans.starts[done])
            if needed > _MOST_BYTES:
                raise InputError("The distinct tokens take over 4 GB: use a smaller ngram.")
            # If most tokens so far were new, most of the rest will be.
            expected = self._size + (self._size - before) * (len(numbers) - done) // (done + 1)
            capacity = max(3 * self._size, min(expected, 16 * self._size))
            self._reserve(capacity, max(2 * needed * (capacity // (self._size + 1) + 1), len(self._text)))

    def __getstate__(self) -> tuple[bytes, Array]:
        return self._text[: self._bounds[self._size]].tobytes(), self._bounds[: self._size + 1].copy()

    def __setstate__(self, state: tuple[bytes, Array]) -> None:
        Vocabulary.__init__(self, len(state[1]))
        self.add(_packed(*state))


@kernel
def _home(first: int, second: int, slots: int) -> int:
    return ((first * MIXER + second * _OTHER_MIXER) >> 32 & 0xFFFFFFFF) * slots >> 32


@kernel
def _place(slots: Array, keys: Ints) -> None:
    for row in range(1, len(keys)):
        slot = _home(keys[row, 0], keys[row, 1], len(slots))
        while slots[np.uint64(slot)]:
            slot = slot + 1 & len(slots) - 1
        slots[np.uint64(slot)] = row


@kernel
def _number(
    slots: Array,
    keys: Ints,
    text: Array,
    bounds: Array,
    size: int,
    data: Array,
    starts: Array,
    ends: Array,
    numbers: Array,
    done: int,
) -> tuple[int, int]:
    """Number the tokens from `done` on, adding new ones unless `size` is -1. Stops early when full."""
    last = len(slots) - 1
    firsts, seconds, homes = (
        np.empty(_AHEAD, np.int64),
        np.empty(_AHEAD, np.int64),
        np.empty(_AHEAD, np.int64),
    )
    missed = np.empty(_AHEAD + 1, np.int64)
    for base in range(done, len(starts), _AHEAD):
        count, misses = min(_AHEAD, len(starts) - base), 0
        for at in range(count):
            start = np.int64(starts[np.uint64(base + at)])
            length = np.int64(ends[np.uint64(base + at)]) - start
            if length <= _SHORT:
                first = load_word(data, start) & _MASKS[np.uint64(length), 0]
                second = load_word(data, start + 8) & _MASKS[np.uint64(length), 1] | length << 56
            else:
                first, second = load_word(data, start + length - 8), _LONG | length
                for byte in range(start, start + length - 8, 8):
                    first = (first ^ first >> 29) * MIXER + load_word(data, byte)
            firsts[at], seconds[at], homes[at] = first, second, _home(first, second, len(slots))
        # Most tokens are in their home slot. With no branch here, many reads of memory overlap.
        for at in range(count):
            entry = slots[np.uint64(homes[at])]
            numbers[np.uint64(base + at)] = np.int64(entry) - 1
            missed[np.uint64(misses)] = at
            wrong = (keys[entry, 0] ^ firsts[at]) | (keys[entry, 1] ^ seconds[at]) | (seconds[at] & _LONG)
            misses += wrong != 0
        for miss in range(misses):
            at = missed[miss]
            token, slot = np.uint64(base + at), homes[at]
            start = np.int64(starts[token])
            length = np.int64(ends[token]) - start
            row = np.int64(slots[np.uint64(slot)])
            while row:
                if (keys[row, 0] == firsts[at]) & (keys[row, 1] == seconds[at]):
                    if length <= _SHORT:
                        break
                    own = np.int64(bounds[row - 1])
                    differs = load_word(text, own + length - 8) ^ load_word(data, start + length - 8)
                    for byte in range(0, length - 8, 8):
                        differs |= load_word(text, own + byte) ^ load_word(data, start + byte)
                    if not differs:
                        break
                slot = slot + 1 & last
                row = np.int64(slots[np.uint64(slot)])
            numbers[token] = row - 1
            if row == 0 and size >= 0:
                used = np.int64(bounds[size])
                if size + 1 == len(bounds) or used + length + PADDING > len(text):
                    return base + at, size
                for byte in range(0, length, 8):
                    store_word(text, used + byte, load_word(data, start + byte))
                numbers[token] = size
                size += 1
                bounds[size], slots[slot] = used + length, size
                keys[size, 0], keys[size, 1] = firsts[at], seconds[at]
    return len(starts), size
