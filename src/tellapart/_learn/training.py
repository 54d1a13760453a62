"""Building a model from sequences or from rows of counts."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from copy import deepcopy
from typing import Any

import numpy as np
from scipy.sparse import coo_array, csr_array

from tellapart._base.arrays import Array, Floats, Ints
from tellapart._base.errors import InputError
from tellapart._base.names import Names
from tellapart._base.text import quoted
from tellapart._base.vectors import as_distribution, as_floats, as_vector, is_labelled
from tellapart._learn.alphabets import ColumnAlphabet, SequenceAlphabet
from tellapart._learn.counting import Batch, Tokens, count_sources
from tellapart._learn.excerpts import Excerpt, share_of
from tellapart._learn.model import Model
from tellapart._learn.rows import check_amounts
from tellapart._learn.rules import check_rule
from tellapart._learn.streaming import in_order
from tellapart._learn.vocabulary import Vocabulary

_MOST_ROWS_KEPT = 200  # per source and call
_ENTRIES_PER_TASK = 1 << 21


def train_on_sequences(
    names: Sequence[Any],
    tokens: Tokens,
    batches: Iterable[Batch],
    *,
    known: Mapping[Any, Any],
    rule: Any = "dirichlet",
    smoothing: Any = "auto",
    executor: Executor | None = None,
) -> Model:
    """The batches' owners are positions in `names`."""
    options = check_rule(rule, smoothing)
    _check_sources(names)
    alphabet = SequenceAlphabet(tokens, Vocabulary())
    stated = {names.index(name): _known_tokens(alphabet, name, value) for name, value in known.items()}
    excerpts = [Excerpt(share_of(len(names))) for _ in names]

    def keeping_excerpts() -> Iterator[Batch]:
        for batch in batches:
            runs = batch.runs().tolist()
            for start, end in itertools.pairwise(runs):
                excerpts[batch.owners[start]].add(batch.texts[start:end])
            yield batch

    counts = count_sources(tokens, keeping_excerpts(), alphabet.vocabulary, len(names), executor)
    is_known = np.isin(range(len(names)), list(stated))
    model = Model(names, alphabet, _with_known(counts, stated), is_known, excerpts, *options)
    model.require_training()
    return model


def untrained(
    names: Sequence[Any],
    columns: Sequence[Any],
    *,
    known: Mapping[Any, Any],
    rule: Any = "dirichlet",
    smoothing: Any = "auto",
) -> Model:
    """A model over these columns, to which `with_rows` adds training."""
    options = check_rule(rule, smoothing)
    _check_sources(names)
    stated = {}
    for name, value in known.items():
        what = f"The known distribution of {quoted(name)}"
        labels = Names(len(columns) if isinstance(columns, range) else columns, "symbol")
        distribution = as_distribution(as_vector(value, labels, what), what)
        stated[names.index(name)] = np.arange(len(columns)), distribution
    counts = _with_known(csr_array((len(columns), len(names))), stated)
    excerpts = [Excerpt(share_of(len(names)) // 8) for _ in names]
    is_known = np.isin(range(len(names)), list(stated))
    return Model(names, ColumnAlphabet(columns), counts, is_known, excerpts, *options)


def with_rows(
    model: Model, matrix: Any, sources: Ints, weights: Floats | None = None, executor: Executor | None = None
) -> Model:
    """A new model that has also seen the rows of a dense or CSR matrix. A weight multiplies its row."""
    weights = np.ones(len(sources)) if weights is None else weights
    step = max(len(sources) * _ENTRIES_PER_TASK // max(matrix.size, 1), 1)
    blocks = (slice(at, at + step) for at in range(0, len(sources), step))
    tasks = ((matrix[rows], _members(sources[rows], weights[rows], len(model.names))) for rows in blocks)
    counts = sum(in_order(_summed, tasks, executor), model.counts)
    members = _members(sources, weights, len(model.names))
    excerpts = deepcopy(model.excerpts)
    for excerpt, rows in zip(excerpts, np.split(members.indices, members.indptr[1:-1]), strict=True):
        if len(rows):
            chosen = rows[:: -(-len(rows) // _MOST_ROWS_KEPT)]
            excerpt.add([_pairs(matrix, row, weights[row]) for row in chosen.tolist()])
    return Model(model.names, model.alphabet, counts, model.known, excerpts, model.rule, model.smoothing)


def _members(sources: Ints, weights: Floats, size: int) -> Any:
    """The weight of each row in each source, as a CSR array (sources, rows)."""
    rows = np.flatnonzero(weights).astype(np.int32)
    return coo_array((weights[rows], (sources[rows].astype(np.int32), rows)), (size, len(sources))).tocsr()


def _summed(task: tuple[Any, Any]) -> Any:
    block, members = task
    check_amounts(block if isinstance(block, np.ndarray) else block.data)
    return csr_array((members @ block).T)


def _pairs(matrix: Any, row: int, weight: float) -> Floats:
    if isinstance(matrix, np.ndarray):
        columns = np.flatnonzero(matrix[row])
        counts = matrix[row, columns]
    else:
        entries = slice(matrix.indptr[row], matrix.indptr[row + 1])
        columns, counts = matrix.indices[entries], matrix.data[entries]
    pairs = np.empty((len(columns), 2))
    pairs[:, 0], pairs[:, 1] = columns, counts
    pairs[:, 1] *= weight
    return pairs


def _check_sources(names: Sequence[Any]) -> None:
    if len(names) < 2:
        found = f"only one class, {quoted(names[0])}" if names else "none"
        raise InputError(f"Telling sources apart takes two or more, but there is {found}: add another.")


def _known_tokens(alphabet: SequenceAlphabet, name: Any, value: Any) -> tuple[Array, Floats]:
    what = f"The known distribution of {quoted(name)}"
    if is_labelled(value):
        symbols, entries = [symbol for symbol, _ in value.items()], [entry for _, entry in value.items()]
    elif alphabet.tokens.kind == "item" and np.ndim(value) == 1:
        symbols, entries = list(range(len(value))), list(value)
    else:
        raise InputError(f"{what} must map each token to its probability.")
    probabilities = as_floats(entries, what)
    if probabilities.ndim != 1:
        raise InputError(f"{what} must have one number per token.")
    probabilities = as_distribution(probabilities, what)
    symbols = [symbol for symbol, p in zip(symbols, probabilities, strict=True) if p > 0]
    numbers = alphabet.symbols(symbols, learn=True)
    if (numbers < 0).any():
        raise InputError(
            f"{what} names {quoted(symbols[numbers.argmin()])}, which is not one token of "
            f"{alphabet.tokens.ngram} {alphabet.tokens.kind}: change it, or the tokens and ngram."
        )
    return numbers, probabilities[probabilities > 0]


def _with_known(counts: Any, stated: Mapping[int, tuple[Array, Floats]]) -> Any:
    if not stated:
        return counts
    symbols, probabilities = map(np.concatenate, zip(*stated.values(), strict=True))
    sources = np.repeat(list(stated), [len(entries) for entries, _ in stated.values()])
    return counts + coo_array((probabilities, (symbols, sources)), shape=counts.shape).tocsr()
