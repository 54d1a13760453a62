"""Kernels that find the tokens of a batch of texts, each as a span of bytes in one canonical buffer."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tellapart._base.arrays import Array, Ints
from tellapart._base.compiled import kernel
from tellapart._learn import folding
from tellapart._learn.folding import ALONE, FILLED, LENGTH_SHIFT, LETTER, MARK, NEEDS_CONTEXT, SPACE
from tellapart._learn.machine_words import store_word

PADDING = 16  # a buffer is read and written in whole words, so it runs this far past its last token
_BLANK, _AMBIGUOUS, _FOREIGN = 1, 2, 0

_BASES = np.full(256, _FOREIGN, np.uint8)
_BASES[list(b" \t\r\n")] = _BLANK
_BASES[list(b"RYSWKMBDHVNXryswkmbdhvnx-.*?")] = _AMBIGUOUS
_BASES[list(b"ACGTUacgtu")] = list(b"ACGTT" * 2)


class Spans(NamedTuple):
    """Token i is data[starts[i]:ends[i]], and text j has the tokens from offsets[j] to offsets[j + 1].

    With `picks`, each distinct token has just one span, and token i is the span picks[i].
    """

    data: Array
    starts: Array
    ends: Array
    offsets: Ints
    picks: Array | None = None

    def per_token(self, values: Array) -> Array:
        """One value per token, from one per span."""
        return values if self.picks is None else _gather(values, self.picks)


class NotABase(Exception):
    """The arguments are which text holds a character that DNA cannot, and where."""


def text_spans(texts: Sequence[str], ngram: int, *, words: bool) -> Spans:
    """The n-grams of words, joined by single spaces, or of characters, with each run of spaces as one."""
    points, limits = _code_points(texts)
    if awkward := _needing_context(points, limits, folding_next=True):
        texts = list(texts)
        for at in awkward:
            texts[at] = folding.fold(texts[at])
        _needing_context(*_code_points([texts[at] for at in awkward]), folding_next=False)
        points, limits = _code_points(texts)
    data = np.empty(len(points) * (points.itemsize + 1) + PADDING, np.uint8)
    units = np.empty(len(points) + 1, np.uint32)
    offsets = (_words if words else _characters)(points, limits, folding.TABLE, data, units)
    return Spans(data, *_ngrams(units, offsets, ngram, int(words)))


def dna_spans(texts: Sequence[str], k: int) -> Spans:
    """The k-mers that hold no ambiguous base."""
    joined = "".join(texts)
    letters = np.frombuffer(joined.encode() if joined.isascii() else _ascii_only(joined), np.uint8)
    limits = offsets_of(texts)
    data = np.empty(len(letters) + PADDING, np.uint8)
    # Short k-mers are so few that a place for each is quicker than hashing them all.
    places = np.zeros(4**k if 4**k <= 2 * len(letters) else 0, np.uint32)
    starts, picks, offsets, foreign = _kmers(letters, limits, _BASES, k, data, places)
    if foreign >= 0:
        text = int(np.searchsorted(limits, foreign, side="right")) - 1
        raise NotABase(text, int(foreign - limits[text]))
    return Spans(data, starts, starts + k, offsets, picks if len(places) else None)


def fixed_spans(values: Array, offsets: Ints, ngram: int) -> Spans:
    """The n-grams of an array of numbers, in which each sequence starts at one of `offsets`."""
    data = np.concatenate([values.view(np.uint8), np.zeros(PADDING, np.uint8)])
    return Spans(
        data, *_ngrams(np.arange(len(values) + 1, dtype=np.uint32) * values.itemsize, offsets, ngram, 0)
    )


def offsets_of(parts: Sequence[Any]) -> Ints:
    """Where each part starts when they are joined, and where the last one ends."""
    offsets = np.zeros(len(parts) + 1, np.int64)
    np.cumsum(np.fromiter(map(len, parts), np.int64, len(parts)), out=offsets[1:])
    return offsets


def _ascii_only(text: str) -> bytes:
    return bytes(ord(c) if c.isascii() else 32 if c.isspace() else 0 for c in text)


def _code_points(texts: Sequence[str]) -> tuple[Array, Ints]:
    joined = "".join(texts)
    if joined.isascii():
        return np.frombuffer(joined.encode(), np.uint8), offsets_of(texts)
    return np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), np.uint32), offsets_of(texts)


def _needing_context(points: Array, limits: Ints, *, folding_next: bool) -> list[int]:
    """Which texts the table alone cannot fold. The characters that it will be asked for get their entries."""
    if points.itemsize == 1:
        return []
    awkward, filled = _survey(points, limits, folding.TABLE, folding_next)
    if not filled:
        folding.fill(np.unique(points[folding.TABLE[points] == 0]).tolist())
        awkward, _ = _survey(points, limits, folding.TABLE, folding_next)
    return list(np.flatnonzero(awkward).tolist())


# The loops below always write, and then step on by 0 or 1: a branch per character would be mispredicted.
# Unsigned indices spare Numba's check for negative ones.


@kernel
def _gather(values: Array, picks: Array) -> Array:
    """`values[picks]`, without NumPy's widening and checking of each index."""
    gathered = np.empty(len(picks), values.dtype)
    for at in range(len(picks)):
        gathered[at] = values[np.uint32(picks[at])]
    return gathered


@kernel
def _survey(points: Array, limits: Ints, table: Ints, folding_next: bool) -> tuple[Array, bool]:
    awkward = np.zeros(len(limits) - 1, np.bool_)
    filled = True
    for text in range(len(awkward)):
        for at in range(limits[text], limits[text + 1]):
            entry = table[points[np.uint64(at)]]
            if entry & (FILLED | NEEDS_CONTEXT) != FILLED:
                awkward[text] = True
                filled &= entry != 0
                if folding_next:  # the rest of this text is looked at once it is folded
                    break
    return awkward, filled


@kernel
def _words(points: Array, limits: Ints, table: Ints, data: Array, units: Array) -> Ints:
    offsets = np.zeros(len(limits), np.int64)
    size = count = 0
    for text in range(len(limits) - 1):
        last = 0  # LETTER or ALONE inside a word, else 0. A mark leaves it as it was.
        for at in range(limits[text], limits[text + 1]):
            entry = table[points[np.uint64(at)]]
            role = entry & (LETTER | ALONE)
            begins = int(role & ~(last & LETTER) != 0)
            last = role | last & -(entry & MARK)
            store_word(data, size, 32)
            size += begins
            store_word(data, size, entry)
            units[np.uint64(count)] = size
            count += begins
            size += entry >> LENGTH_SHIFT & 7 & -last >> 63
        offsets[text + 1] = count
    units[count] = size + 1
    return offsets


@kernel
def _characters(points: Array, limits: Ints, table: Ints, data: Array, units: Array) -> Ints:
    offsets = np.zeros(len(limits), np.int64)
    size = count = 0
    for text in range(len(limits) - 1):
        previous = 0
        for at in range(limits[text], limits[text + 1]):
            entry = table[points[np.uint64(at)]]
            kept = int(entry & previous & SPACE == 0)
            store_word(data, size, entry)
            units[np.uint64(count)] = size
            count += kept
            size += kept * (entry >> LENGTH_SHIFT & 7)
            previous = entry
        offsets[text + 1] = count
    units[count] = size
    return offsets


@kernel
def _ngrams(units: Array, unit_offsets: Ints, ngram: int, gap: int) -> tuple[Array, Array, Ints]:
    starts = np.empty(unit_offsets[-1], np.uint32)
    ends = np.empty(unit_offsets[-1], np.uint32)
    offsets = np.zeros(len(unit_offsets), np.int64)
    count = 0
    for text in range(len(offsets) - 1):
        first, found = (
            np.uint64(unit_offsets[text]),
            max(unit_offsets[text + 1] - unit_offsets[text] - ngram + 1, 0),
        )
        for at in range(np.uint64(found)):
            starts[np.uint64(count) + at] = units[first + at]
            ends[np.uint64(count) + at] = units[first + np.uint64(ngram) + at] - gap
        count += found
        offsets[text + 1] = count
    return starts[:count], ends[:count], offsets


@kernel
def _kmers(
    letters: Array, limits: Ints, bases: Array, k: int, data: Array, places: Array
) -> tuple[Array, Array, Ints, int]:
    starts, picks = np.empty(len(letters), np.uint32), np.empty(len(letters), np.int32)
    offsets = np.zeros(len(limits), np.int64)
    size = count = distinct = code = 0
    for text in range(len(limits) - 1):
        run = 0
        for at in range(limits[text], limits[text + 1]):
            base = bases[letters[np.uint64(at)]]
            if base <= _AMBIGUOUS:
                if base == _FOREIGN:
                    return starts, picks, offsets, at
                run *= base == _BLANK
                continue
            data[np.uint64(size)] = base
            size += 1
            run += 1
            code = (code << 2 | base >> 1 & 3) & len(places) - 1  # these two bits differ in A, C, G and T
            if run >= k:
                if not len(places) or not places[np.uint64(code)]:
                    starts[np.uint64(distinct)] = size - k
                    distinct += 1
                    if len(places):
                        places[np.uint64(code)] = distinct
                if len(places):
                    picks[np.uint64(count)] = places[np.uint64(code)] - 1
                count += 1
        offsets[text + 1] = count
    return starts[:distinct], picks[:count], offsets, -1
