"""Folders of training data and samples: which files they hold, and their records in batches."""

import os
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tellapart._base.errors import InputError
from tellapart._base.text import shown
from tellapart._files.corpus_text import read_parts, suffix_of
from tellapart._files.decoding import reading
from tellapart._learn.counting import Batch, batches_of
from tellapart._learn.tokens import TextTokens

_TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet")
_CLUTTER = ("thumbs.db", "desktop.ini", "__macosx")
_GROUP_LENGTH, _GROUP_RECORDS = 1 << 22, 1 << 13


class Record(NamedTuple):
    """`text` is a string, or for a long record its parts, which must be read before the next record."""

    path: Path
    title: str | None
    text: str | Iterator[str]

    @property
    def name(self) -> str:
        return str(self.path) if self.title is None else f"{self.path}:{self.title}"


def is_table(path: Path) -> bool:
    return suffix_of(path) in _TABLE_SUFFIXES


def files_under(path: Path, above: frozenset[str] = frozenset()) -> list[Path]:
    """The file itself, or those in a folder and its subfolders, by name."""
    with reading(shown(path)):
        path.stat()
        if not path.is_dir():
            return [path]
    real = os.path.realpath(path)
    if real in above:
        raise InputError(f"{shown(path)} is a link to a folder that holds it: remove the link.")
    return [file for entry in _entries(path) for file in files_under(entry, above | {real})]


def sources_in(folder: Path) -> dict[str, list[Path]]:
    """The files of each source, by name: a subfolder's name, or a file's without its ending."""
    sources: dict[str, list[Path]] = {}
    for entry in _entries(folder):
        unpacked = entry.with_suffix("") if entry.suffix.lower() == ".gz" else entry
        sources.setdefault(entry.name if entry.is_dir() else unpacked.stem, []).extend(files_under(entry))
    return dict(sorted(sources.items()))


def _entries(folder: Path) -> list[Path]:
    """Without hidden files, and those that file managers and editors leave behind."""
    with reading(shown(folder)):
        names = sorted(os.listdir(folder))
    return [
        folder / name
        for name in names
        if not (name.startswith((".", "~$")) or name.endswith("~") or name.lower() in _CLUTTER)
    ]


def read_records(paths: Iterable[Path], kind: str, advance: Callable[[int], Any]) -> Iterator[Record]:
    """A record per text file, and one per entry of a FASTA or FASTQ file."""
    for path in paths:
        for _, parts in groupby(read_parts(path, kind, advance), key=lambda part: part.record):
            first, second = next(parts), next(parts, None)  # noqa: B031
            if second is None:
                yield Record(path, first.title, first.text)
            else:
                yield Record(path, first.title, (part.text for part in chain([first, second], parts)))


def grouped(records: Iterable[Record]) -> Iterator[list[Record]]:
    """As many records as are comfortable in memory. Only the last of a group may still be unread."""
    group: list[Record] = []
    length = 0
    for record in records:
        group.append(record)
        length += len(record.text) if isinstance(record.text, str) else _GROUP_LENGTH
        if length >= _GROUP_LENGTH or len(group) == _GROUP_RECORDS:
            yield group
            group, length = [], 0
    if group:
        yield group


def batches_from(tokens: TextTokens, group: list[Record], owners: Iterable[int]) -> Iterator[Batch]:
    """The text of a group, for counting."""
    numbers, names = np.fromiter(owners, np.int64), [record.name for record in group]
    texts = [record.text for record in group if isinstance(record.text, str)]
    yield from batches_of(tokens, tokens.prepare(texts, learn=False), numbers[: len(texts)], names)
    if not isinstance(group[-1].text, str):
        for fragment in tokens.stream(group[-1].text, shown(names[-1])):
            yield Batch([fragment], numbers[-1:], names[-1:])
