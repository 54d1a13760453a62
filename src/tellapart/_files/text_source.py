"""Delimited text, from a file or a pipe, in blocks of whole lines.

Python's csv module defines what the text means. Polars reads the regular stretches of a large file, and
a block that it cannot vouch for is halved until the irregular part is small enough for the csv module.
"""

import codecs
import csv
import io
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

from tellapart._base.errors import InputError
from tellapart._base.streaming import in_order
from tellapart._files.decoding import encoding_of
from tellapart._files.separator import find_separator, split_lines
from tellapart._files.source import HEAD_ROWS, Block, Request, Result, Row
from tellapart._files.words import Lookup

FIRST_BYTES = 1 << 17  # below this, the csv module finishes before Polars has loaded
BLOCK_BYTES = 1 << 23
SMALL_BYTES = 1 << 15
LONGEST_LINE = 1 << 26


def _split(data: bytes) -> list[str]:
    return io.StringIO(data.decode(errors="replace"), newline="").readlines()


def _last_break(data: bytes, end: int) -> int:
    """Where the last whole line before `end` stops. A final CR may be half of a CRLF."""
    return data.rfind(b"\n", 0, end) + 1 or data.rfind(b"\r", 0, max(end - 1, 0)) + 1


class TextSource:
    """`read(size)` gives the bytes after `start`. With `ready`, they are a live stream: `read` returns
    what has arrived, and the head is only as long as `ready` needs.
    """

    def __init__(
        self,
        name: str,
        start: bytes,
        read: Callable[[int], bytes],
        lookup: Lookup | None,
        ready: Callable[[list[Row]], bool] | None = None,
    ) -> None:
        self._name = name
        self._blocks = self._whole_lines(start, read)
        self._block_bytes = BLOCK_BYTES // 4  # rows kept in order take many times the memory of their text
        self._first = b""
        self._lines_read = 0
        self._unfinished: list[str] = []
        self._start_over([], lookup)
        for block in self._blocks:
            self._first += block
            lines = self._first.splitlines(keepends=True)[:HEAD_ROWS]
            self._start_over(_split(b"".join(lines)), lookup)
            self._head_bytes = sum(map(len, lines))
            if len(lines) == HEAD_ROWS or len(self._first) > BLOCK_BYTES or (ready and ready(self.head)):
                break

    def _start_over(self, lines: list[str], lookup: Lookup | None) -> None:
        self.separator = find_separator(lines, lookup)
        self._lines_read, self._unfinished, self._head_bytes = 0, [], 0
        self.head = self._rows(lines)

    def _whole_lines(self, start: bytes, read: Callable[[int], bytes]) -> Iterator[bytes]:
        """The text as UTF-8, in blocks that end with a line."""
        encoding, decoder, rest = None, None, b""
        for data in chain([start], iter(lambda: read(self._block_bytes), b"")):
            # Plain letters say nothing of the encoding, and the first accent may be far down.
            if encoding is None and (not data.isascii() or (data is start and b"\0" in data)):
                encoding = encoding_of(data, self._name)
                decoder = None if encoding == "utf-8" else codecs.getincrementaldecoder(encoding)("replace")
            if decoder is not None:
                data = decoder.decode(data).encode()
            end = _last_break(data, len(data))
            if end:
                yield b"".join((rest, memoryview(data)[:end]))
                rest = data[end:]
            elif len(rest := rest + data) > LONGEST_LINE:
                raise InputError(
                    f"{self._name} has a line of over {LONGEST_LINE >> 20} MB: it is not a table."
                )
        if rest:
            yield rest + b"\n"

    def _rows(self, lines: list[str]) -> list[Row]:
        """The rows that these lines complete. One that stops inside quotes waits for the next lines."""
        lines, before = self._unfinished + lines, self._lines_read
        reader = split_lines([*lines, "\n"], self.separator)
        rows, used = [], 0
        try:
            for cells in reader:
                if reader.line_num > len(lines):
                    break
                rows.append(Row(before + used + 1, cells))
                used = reader.line_num
        except csv.Error:
            raise self._unclosed(before + used + 1) from None
        self._unfinished, self._lines_read = lines[used:], before + used
        return rows

    def _unclosed(self, line: int) -> InputError:
        return InputError(
            f"{self._name}, line {line}: a cell does not end: close its quotation mark, or shorten it."
        )

    def pieces(
        self, request: Request, quickly: Callable[[Block], Result | None]
    ) -> Iterator[Result | list[Row]]:
        yield [row for row in self.head if row.line > request.after_line]
        if request.tally:
            self._block_bytes = BLOCK_BYTES

        def parsed(block: tuple[bytes, bool]) -> tuple[bytes, bool, Any]:
            data, large = block
            return data, large, self._regular(data, request) if large else None

        # Where nothing can end the reading early, the next blocks are parsed while this one is checked.
        for data, large, regular in (in_order if request.tally else map)(parsed, self._body()):
            yield from self._halving(data, regular, request, quickly) if large else [self._rows(_split(data))]
        if self._unfinished:
            raise self._unclosed(self._lines_read + 1)

    def _body(self) -> Iterator[tuple[bytes, bool]]:
        """Each block after the head, and whether it is large enough for Polars."""
        first = self._first[self._head_bytes :]
        yield first, len(self._first) > FIRST_BYTES * 0.9 and len(first) > SMALL_BYTES
        for data in self._blocks:
            yield data, len(data) > SMALL_BYTES

    def _regular(self, data: bytes, request: Request) -> Any:
        from tellapart._files.frames import regular_text

        return regular_text(data, self.separator, request)

    def _halving(
        self, data: bytes, regular: Any, request: Request, quickly: Callable[[Block], Result | None]
    ) -> Iterator[Result | list[Row]]:
        """`regular` is what Polars made of the block, or None if it cannot vouch for it."""
        if regular and not self._unfinished:
            from tellapart._files.frames import as_block

            if (result := quickly(as_block(regular[0], request, self._lines_read))) is not None:
                self._lines_read += regular[1]
                yield result
                return
        if len(data) > SMALL_BYTES and (middle := _last_break(data, len(data) // 2)):
            for half in data[:middle], data[middle:]:
                regular = None if self._unfinished else self._regular(half, request)
                yield from self._halving(half, regular, request, quickly)
        else:
            yield self._rows(_split(data))
