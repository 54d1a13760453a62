"""Text, FASTA and FASTQ files, plain or gzipped, as a stream of records that arrive in parts."""

import gzip
import io
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from tellapart._base.errors import InputError
from tellapart._base.text import shown
from tellapart._files.decoding import encoding_of, reading

CHUNK = 1 << 18
_FIRST_BYTES = 1 << 19
_LONGEST_HEADER = 1 << 20

_FASTA_SUFFIXES = (".fasta", ".fa", ".fna", ".fas", ".ffn", ".faa", ".frn", ".fsa", ".mfa")
# A quoted email also starts with ">", so the line after it must look like a sequence.
_FASTA = re.compile(r"(?:;.*\n\s*)*>.*\n\s*(?:[A-Z*-]{10}|[ACGTUNacgtun-]{6})[A-Za-z*-]* *(?:\n|$)")
_FASTQ = re.compile(r"@.*\n[A-Za-z.]+\s*(?:\n\+|\Z)")
_BARE_DNA = re.compile(r"[ACGTUN]{30}[ACGTUN\s]*", re.IGNORECASE)
_COMMENT_OR_INDENT = re.compile(r"\n[ \t]*(?:;.*|(?=>))")


class Part(NamedTuple):
    """Some of a record's text. `title` is the first word of its header, where it has one."""

    record: int
    title: str | None
    text: str


def suffix_of(path: Path) -> str:
    """The ending that says what a file holds, in lower case."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def holds_sequences(path: Path) -> bool:
    """Whether a file is FASTA, FASTQ, or nothing but bases."""
    with _opened(path) as (_, start, _):
        return _format(path, start, dna=False) != "text" or bool(_BARE_DNA.fullmatch(start))


def read_parts(path: Path, kind: str, advance: Callable[[int], Any]) -> Iterator[Part]:
    """At least one part. `kind` is the kind of token, and `advance` hears of the bytes that were read."""
    name = shown(path)
    with _opened(path) as (file, start, position):
        form = _format(path, start, dna=kind == "dna")
        if form != "text" and kind == "word":
            raise InputError(f"{name} is {form}, which has no words: train with --tokens dna, or char.")
        reader = {"text": _text, "FASTA": _fasta, "FASTQ": _fastq}[form]
        done = unreported = 0
        for part in reader(file, name):
            yield part
            if (unreported := unreported + len(part.text)) >= CHUNK:
                before, done, unreported = done, position(), 0
                advance(done - before)
        advance(position() - done)


@contextmanager
def _opened(path: Path) -> Iterator[tuple[TextIO, str, Callable[[], int]]]:
    """The text, how it starts, and a way to ask how many bytes of the file have been read."""
    name = shown(path)
    with reading(name), ExitStack() as stack:
        raw: Any = stack.enter_context(open(path, "rb", buffering=_FIRST_BYTES))
        packed = raw.peek(2).startswith(b"\x1f\x8b")
        unpacked: Any = io.BufferedReader(gzip.GzipFile(fileobj=raw), _FIRST_BYTES) if packed else raw
        first = unpacked.peek(_FIRST_BYTES)
        encoding = encoding_of(first, name) if first else "utf-8"
        start = io.StringIO(first[: 1 << 16].decode(encoding, "ignore"), newline=None).read().lstrip()
        file = stack.enter_context(io.TextIOWrapper(unpacked, encoding))
        yield file, start, raw.tell if raw.seekable() else lambda: 0


def _format(path: Path, start: str, *, dna: bool) -> str:
    if suffix_of(path) in (".fastq", ".fq") or _FASTQ.match(start):
        return "FASTQ"
    marked = suffix_of(path) in _FASTA_SUFFIXES or (dna and start.startswith((">", ";")))
    return "FASTA" if marked or _FASTA.match(start) else "text"


def _text(file: TextIO, name: str) -> Iterator[Part]:
    yield Part(0, None, file.read(CHUNK))
    while text := file.read(CHUNK):
        yield Part(0, None, text)


def _fasta(file: TextIO, name: str) -> Iterator[Part]:
    record, title, previous, found = 0, None, "\n", False
    # Finishing the line keeps each header whole, while a sequence on one line still comes in parts.
    while chunk := file.read(CHUNK) + file.readline(_LONGEST_HEADER):
        chunk, previous = previous + chunk, "\n" * chunk.endswith("\n")
        if ";" in chunk or " " in chunk or "\t" in chunk:
            chunk = _COMMENT_OR_INDENT.sub("\n", chunk)
        first, *others = chunk.split("\n>")
        if found or first.strip():
            found = True
            yield Part(record, title, _unwrapped(first))
        for entry in others:
            header, ended, sequence = entry.partition("\n")
            if not ended and len(header) >= _LONGEST_HEADER:
                raise InputError(f"{name} has a header of over {_LONGEST_HEADER:,} characters: shorten it.")
            record, found = record + 1, True
            title = _title(header, record)
            yield Part(record, title, _unwrapped(sequence))
    if not found:
        yield Part(0, None, "")


def _fastq(file: TextIO, name: str) -> Iterator[Part]:
    for record in count(1):
        header = next((line for line in file if line.strip()), None)
        if header is None:
            yield from [Part(0, None, "")] * (record == 1)
            return
        sequence, plus, quality = (file.readline().strip() for _ in range(3))
        if not header.startswith("@") or not plus.startswith("+") or len(quality) != len(sequence):
            raise InputError(
                f"{name}, record {record:,}: FASTQ needs four lines, which are a header, the bases, "
                '"+" and a quality for each base.'
            )
        yield Part(record, _title(header[1:], record), sequence)


def _title(header: str, record: int) -> str:
    return next(iter(header.split(None, 1)), str(record))


def _unwrapped(lines: str) -> str:
    return lines.replace("\n", "").replace(" ", "").replace("\t", "")
