"""Building a model from sequences or from rows of counts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.sparse import coo_array, csr_array

from tellapart._base.arrays import Array, Floats, Ints
from tellapart._base.errors import InputError
from tellapart._base.names import Names
from tellapart._base.streaming import in_order
from tellapart._base.text import quoted
from tellapart._base.vectors import as_distribution, as_floats, as_vector, is_labelled
from tellapart._learn.alphabets import ColumnAlphabet, SequenceAlphabet
from tellapart._learn.counting import Batch, Tokens, count_sources
from tellapart._learn.excerpts import Excerpt, share_of
from tellapart._learn.model import Model
from tellapart._learn.options import check_rule
from tellapart._learn.rows import Rows, as_sparse_rows, check_amounts, runs_of, tally
from tellapart._learn.totals import RunningTotal
from tellapart._learn.vocabulary import Vocabulary

_MOST_ROWS_KEPT = 200  # per source and call
_ENTRIES_PER_TASK = 1 << 19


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
            runs = runs_of(batch.owners).tolist()
            for start, end in pairwise(runs):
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
    order = np.argsort(sources, kind="stable")
    order, width = order[weights[order] > 0], matrix.shape[1]
    step = max(len(sources) * _ENTRIES_PER_TASK // max(matrix.size, 1), 1)
    blocks = (order[at : at + step] for at in range(0, len(order), step))
    tasks = ((matrix[rows], sources[rows], weights[rows]) for rows in blocks)
    total = RunningTotal(len(model.names))
    for sums, owners in in_order(_summed, tasks, executor):
        total.add(sums, owners, width)
    counts = total.counts(width) + model.counts if model.counts.nnz else total.counts(width)

    excerpts = [excerpt.copy() for excerpt in model.excerpts]
    for rows in np.split(order, runs_of(sources[order])[1:-1]) if len(order) else []:
        chosen = rows[:: -(-len(rows) // _MOST_ROWS_KEPT)]
        kept = _weighted(matrix[chosen], weights[chosen])
        pairs = np.column_stack([kept.columns, kept.counts])
        excerpts[sources[rows[0]]].add([pairs[start:end] for start, end in pairwise(kept.offsets.tolist())])
    return Model(model.names, model.alphabet, counts, model.known, excerpts, model.rule, model.smoothing)


def _weighted(block: Any, weights: Floats) -> Rows:
    if not isinstance(block, np.ndarray):
        block = Rows(block.indptr, block.indices, block.data, np.zeros(len(weights)))
    rows = as_sparse_rows(block)
    check_amounts(rows.counts)
    return rows if (weights == 1).all() else rows._replace(counts=rows.counts * weights[rows.owners()])


def _summed(task: tuple[Any, Ints, Floats]) -> tuple[Rows, Ints]:
    """The sum of each run of rows from one source, and those sources."""
    block, sources, weights = task
    runs = runs_of(sources)
    if isinstance(block, np.ndarray):
        check_amounts(block)
        return as_sparse_rows(np.array([weights[a:b] @ block[a:b] for a, b in pairwise(runs)])), sources[
            runs[:-1]
        ]
    rows = _weighted(block, weights)
    return tally(rows.columns, rows.offsets[runs], block.shape[1], rows.counts), sources[runs[:-1]]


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
