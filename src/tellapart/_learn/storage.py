"""A model as a saved file: its counts, and the excerpts on which error is measured."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.sparse import coo_array

from tellapart._base.arrays import Array
from tellapart._base.errors import InputError
from tellapart._base.names import MOST_NAMES, Names, plain
from tellapart._base.saved import FilePath, restoring, write_saved
from tellapart._base.vectors import as_distribution, as_floats
from tellapart._learn.alphabets import Alphabet, ColumnAlphabet, SequenceAlphabet
from tellapart._learn.counting import tokens_of
from tellapart._learn.excerpts import Excerpt, share_of
from tellapart._learn.items import ItemTokens
from tellapart._learn.model import Model
from tellapart._learn.options import check_rule
from tellapart._learn.rows import check_amounts
from tellapart._learn.vocabulary import Vocabulary, spans_of

VERSION = 1


def save_model(model: Model, path: FilePath) -> None:
    by_source = model.counts.tocsc()
    sources = []
    for at, name in enumerate(model.names):
        entries = slice(by_source.indptr[at], by_source.indptr[at + 1])
        sources.append(
            {
                "name": _savable(name),
                "known": model.known[at],
                "symbols": by_source.indices[entries],
                "counts": _short(by_source.data[entries]),
                "excerpt": [s if isinstance(s, str) else _short(s) for s in model.excerpts[at].samples()],
            }
        )
    body = {"rule": model.rule, "smoothing": model.smoothing, **_alphabet_fields(model.alphabet)}
    write_saved(path, "model", VERSION, {**body, "sources": sources})


def restore_model(path: FilePath, document: Mapping[str, Any]) -> Model:
    """Kernels trust their indices, so every one is checked here."""
    with restoring(path, document, VERSION):
        alphabet, width = _alphabet(document)
        sources = document["sources"]
        names = list(Names([source["name"] for source in sources], "source"))
        known = np.array([source["known"] is True for source in sources])
        if len(names) < 2:
            raise ValueError("it has one source")
        symbols = [_indices(source["symbols"], width) for source in sources]
        amounts = [as_floats(source["counts"], "A list of counts") for source in sources]
        excerpts = [Excerpt(share_of(len(names))) for _ in names]
        for at, source in enumerate(sources):
            if symbols[at].ndim != 1 or amounts[at].shape != symbols[at].shape:
                raise ValueError("a source has not one count per symbol")
            check_amounts(amounts[at])
            if known[at]:
                as_distribution(amounts[at], "A known distribution")
            excerpts[at].add(_excerpt(source["excerpt"], alphabet, width))
        owners = np.repeat(np.arange(len(names)), [len(entries) for entries in symbols])
        counts = coo_array((np.concatenate(amounts), (np.concatenate(symbols), owners)), (width, len(names)))
        counts.eliminate_zeros()
        options = check_rule(document["rule"], document["smoothing"])
        return Model(names, alphabet, counts.tocsr(), known, excerpts, *options)


def _short(numbers: Array) -> Array:
    """Whole numbers are written without a point."""
    whole = (numbers == np.floor(numbers)).all() and numbers.max(initial=0) < 2**53
    return numbers.astype(np.int64) if whole else numbers


def _savable(value: Any) -> Any:
    value = plain(value)
    if isinstance(value, tuple):
        return [_savable(part) for part in value]
    if value is None or isinstance(value, str | int) or (isinstance(value, float) and np.isfinite(value)):
        return value
    raise InputError(f"Cannot save {value!r}: names and items must be text, numbers or tuples of them.")


def _tuples(value: Any) -> Any:
    return tuple(map(_tuples, value)) if isinstance(value, list) else value


def _alphabet_fields(alphabet: Alphabet) -> dict[str, Any]:
    if isinstance(alphabet, ColumnAlphabet):
        columns = alphabet.columns
        if len(columns) > MOST_NAMES:
            raise InputError(f"Cannot save a model of over {MOST_NAMES:,} columns: drop the unused ones.")
        return {"columns": len(columns) if isinstance(columns, range) else columns}
    tokens, vocabulary = alphabet.tokens, alphabet.vocabulary
    fields = {"tokens": tokens.kind, "ngram": tokens.ngram}
    if isinstance(tokens, ItemTokens):
        codes = [np.frombuffer(vocabulary[at], np.int32) for at in range(len(vocabulary))]
        return {**fields, "items": [_savable(item) for item in tokens.items], "symbols": codes}
    return {**fields, "symbols": [alphabet.spell(at) for at in range(len(vocabulary))]}


def _alphabet(document: Mapping[str, Any]) -> tuple[Alphabet, int]:
    if "columns" in document:
        columns = Names(document["columns"], "column")
        return ColumnAlphabet(columns.labels if columns.numbered else list(columns)), len(columns)
    tokens, vocabulary = tokens_of(document["tokens"], document["ngram"]), Vocabulary()
    if isinstance(tokens, ItemTokens):
        tokens.codes([_tuples(item) for item in document["items"]], learn=True)
        codes = _indices(document["symbols"], len(tokens.items)).reshape(-1, tokens.ngram)
        spellings = [row.tobytes() for row in codes]
    else:
        spellings = [symbol.encode(errors="surrogatepass") for symbol in document["symbols"]]
    if not all(spellings) or len(np.unique(vocabulary.add(spans_of(spellings)))) < len(spellings):
        raise ValueError("a symbol is empty, or is listed twice")
    return SequenceAlphabet(tokens, vocabulary), len(vocabulary)


def _indices(values: Any, size: int) -> Array:
    numbers = as_floats(values, "A list of symbols")
    if ((numbers < 0) | (numbers >= size) | (numbers != np.floor(numbers))).any():
        raise ValueError("it refers to a symbol that it does not have")
    return numbers.astype(np.int32)


def _excerpt(samples: Any, alphabet: Alphabet, width: int) -> list[Any]:
    if isinstance(alphabet, ColumnAlphabet):
        rows = [as_floats(sample, "A row").reshape(-1, 2) for sample in samples]
        for pairs in rows:
            _indices(pairs[:, 0], width)
            check_amounts(pairs[:, 1])
        return rows
    if isinstance(alphabet.tokens, ItemTokens):
        return [_indices(sample, len(alphabet.tokens.items)).ravel() for sample in samples]
    alphabet.tokens.prepare(samples, learn=False)
    return list(samples)
