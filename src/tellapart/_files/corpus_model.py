"""Training a model from files, and its verdicts on files."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from tellapart._base.arrays import Array
from tellapart._base.errors import InputError
from tellapart._base.names import Names
from tellapart._base.saved import read_saved
from tellapart._base.text import quoted, shown
from tellapart._files.corpus import batches_from, grouped, is_table, read_records, sources_in
from tellapart._files.corpus_text import holds_sequences, suffix_of
from tellapart._files.count_table import CountTable, read_count_table
from tellapart._files.decoding import reading
from tellapart._files.words import Lookup
from tellapart._learn.alphabets import ColumnAlphabet, SequenceAlphabet
from tellapart._learn.counting import count_samples, count_sources, tokens_of
from tellapart._learn.items import ItemTokens
from tellapart._learn.model import Model
from tellapart._learn.rows import matrix_blocks, tally
from tellapart._learn.storage import restore_model
from tellapart._learn.tokens import TextTokens
from tellapart._learn.training import train_on_sequences, untrained, with_rows
from tellapart._learn.verdicts import Verdicts
from tellapart._learn.vocabulary import Vocabulary

DEFAULT_NGRAM = {"word": 1, "char": 3, "dna": 4}


@dataclass(frozen=True)
class Reading:
    """What the user asked for, or None. `advance` hears of the bytes that were read."""

    kind: str | None = None
    ngram: int | None = None
    advance: Callable[[int], Any] = int

    def tokens(self, files: Sequence[Path]) -> TextTokens:
        """The tokens asked for, or else those that suit these files."""
        kind = self.kind or ("dna" if any(holds_sequences(f) for f in files if f.is_file()) else "word")
        tokens = tokens_of(kind, DEFAULT_NGRAM[kind] if self.ngram is None else self.ngram)
        assert isinstance(tokens, TextTokens)
        return tokens


def is_saved(path: Path, kind: str = "") -> bool:
    """Whether a file starts as those that tellapart saves do."""
    if not path.is_file():
        return False
    with reading(shown(path)), path.open("rb") as file:
        return b"".join(file.read(100).split()).startswith(b'{"format":"tellapart' + kind.encode())


def model_from(path: Path, how: Reading) -> Model:
    """From a folder, a table, a FASTA file with a record per source, or a saved model."""
    if path.is_dir():
        return _from_folder(sources_in(path), how)
    if suffix_of(path) == ".json" or is_saved(path):
        return _from_saved(path, how)
    if not is_table(path) and path.is_file() and holds_sequences(path):
        tokens = how.tokens([path])
        names = sorted({record.title or path.stem for record in read_records([path], tokens.kind, int)})
        places = {name: at for at, name in enumerate(names)}
        return _from_records(names, [path], lambda record: places[record.title or path.stem], tokens, how)
    table = read_count_table(path)
    return _from_rows(table.rows, table.columns, table.counts, table.rows)


def verdicts_on(model: Model, files: Sequence[Path], how: Reading) -> Iterator[tuple[list[str], Verdicts]]:
    """The names of some samples and the verdicts on them, in order, as the files are read."""
    alphabet = model.alphabet
    own = alphabet.tokens if isinstance(alphabet, SequenceAlphabet) else None

    def tabular(path: Path) -> bool:
        if is_table(path) or isinstance(own, ItemTokens):
            return True
        return not (own or how.kind or (path.is_file() and holds_sequences(path)))

    for tables, some in groupby(files, key=tabular):
        paths = list(some)
        if tables:
            for path in paths:
                table = read_count_table(path)
                names = [f"{path}:{row}" for row in table.rows] if len(table.rows) > 1 else [str(path)]
                yield names, _on_table(model, table, path)
            continue
        tokens = own if isinstance(own, TextTokens) else how.tokens(paths)
        for group in grouped(read_records(paths, tokens.kind, how.advance)):
            names, batches = [record.name for record in group], batches_from(tokens, group, range(len(group)))
            if isinstance(alphabet, SequenceAlphabet):
                yield names, model.decide(count_samples(tokens, batches, alphabet.vocabulary, None))
            else:
                found = Vocabulary()
                counts = count_sources(tokens, batches, found, len(group), None)
                symbols = [tokens.spell(found[at]) for at in range(len(found))]
                yield names, _on_table(model, CountTable(names, symbols, counts.T.tocsr()), group[0].path)


def _from_saved(path: Path, how: Reading) -> Model:
    kind, document = read_saved(path)
    if kind != "model":
        raise InputError(f"{shown(path)} holds a {shown(kind)}, not a model: use it with tellapart decide.")
    model = restore_model(path, document)
    if isinstance(model.alphabet, SequenceAlphabet):
        own = model.alphabet.tokens
        if how.kind not in (None, own.kind) or how.ngram not in (None, own.ngram):
            raise InputError(
                f"{shown(path)} was trained with --tokens {own.kind} --ngram {own.ngram}: "
                "leave those options out, or train again."
            )
    return model


def _from_folder(sources: dict[str, list[Path]], how: Reading) -> Model:
    names = list(sources)
    owner = {file: at for at, files in enumerate(sources.values()) for file in files}
    tables = [file for file in owner if is_table(file)]
    if not tables:
        tokens = how.tokens([files[0] for files in sources.values() if files])
        return _from_records(names, list(owner), lambda record: owner[record.path], tokens, how)
    if len(tables) < len(owner):
        text = next(file for file in owner if not is_table(file))
        raise InputError(
            f"{shown(tables[0])} is a table but {shown(text)} is not: keep one kind in the training folder."
        )
    read = [read_count_table(file) for file in tables]
    columns, places = list(read[0].columns), []
    for table in read:
        found = _columns_among(table.columns, columns)
        new = np.flatnonzero(found < 0)
        found[new] = len(columns) + np.arange(len(new))
        columns += [table.columns[at] for at in new.tolist()]
        places.append(found)
    parts = [
        csr_array((t.counts.data, found[t.counts.indices], t.counts.indptr), (len(t.rows), len(columns)))
        for t, found in zip(read, places, strict=True)
    ]
    labels = [names[owner[file]] for file, table in zip(tables, read, strict=True) for _ in table.rows]
    return _from_rows(names, columns, vstack(parts, format="csr"), labels)


def _from_records(
    names: list[str], files: list[Path], owner: Callable[[Any], int], tokens: TextTokens, how: Reading
) -> Model:
    groups = grouped(read_records(files, tokens.kind, how.advance))
    batches = (batch for group in groups for batch in batches_from(tokens, group, map(owner, group)))
    return train_on_sequences(names, tokens, batches, known={})


def _from_rows(names: list[str], columns: list[str], counts: Any, labels: list[str]) -> Model:
    places = {name: at for at, name in enumerate(sorted(names))}
    sources = np.array([places[label] for label in labels])
    model = with_rows(untrained(list(places), columns, known={}), counts, sources)
    model.require_training()
    return model


def _columns_among(wanted: Sequence[str], columns: Sequence[Any]) -> Array:
    """Where each name is, as spelled or nearly so, or -1."""
    if list(wanted) == columns:
        return np.arange(len(wanted))
    lookup = Lookup(Names(len(columns) if isinstance(columns, range) else columns, "symbol"))
    return np.array([-1 if (at := lookup.find(name)) is None else at for name in wanted], np.int64)


def _on_table(model: Model, table: CountTable, path: Path) -> Verdicts:
    alphabet, width = model.alphabet, model.counts.shape[0]
    if isinstance(alphabet, ColumnAlphabet):
        found = _columns_among(table.columns, alphabet.columns)
        if isinstance(alphabet.columns, range) and (found < 0).any():
            if len(found) != width:
                raise InputError(
                    f"{shown(path)} has {len(found):,} columns of counts, but the model has {width:,}, "
                    "and no names to match them by."
                )
            found = np.arange(width)
    elif isinstance(alphabet.tokens, ItemTokens) and alphabet.tokens.ngram == 1:
        found = _columns_among(table.columns, [str(alphabet.spell(at)) for at in range(width)])
    elif ((found := alphabet.symbols(table.columns)) < -1).any():
        raise InputError(
            f"{shown(path)} counts {quoted(table.columns[found.argmin()])}, which is not one of the model's "
            f"tokens (--tokens {alphabet.tokens.kind} --ngram {alphabet.tokens.ngram})."
        )
    blocks = matrix_blocks(table.counts)
    return model.decide(tally(found[block.columns], block.offsets, width, block.counts) for block in blocks)
