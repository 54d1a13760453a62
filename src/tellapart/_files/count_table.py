"""Tables of counts per source or sample, over an alphabet that nobody declared."""

import sys
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from tellapart._base.saved import FilePath
from tellapart._files.fields import CountsOrBlanks, Field, Labels, Numbers
from tellapart._files.numbers import readings
from tellapart._files.roles import holds_numbers, named_count, numbers_rows
from tellapart._files.table import Table, open_table
from tellapart._files.words import is_total, key, tidy

_SYMBOL_HEADERS = ("symbol", "word", "token", "term", "item", "letter", "kmer", "k-mer", "ngram", "category")
_SOURCE_HEADERS = ("source", "sample", "hypothesis", "class", "label", "author", "document", "name", "id")
_REMARK_HEADERS = ("remark", "remarks", "note", "notes", "comment", "comments")
_FEWEST_SPARSE_CELLS = 100


class CountTable(NamedTuple):
    """`counts` is a SciPy CSR array, with a row per source or sample and a column per symbol."""

    rows: list[str]
    columns: list[str]
    counts: Any


def read_count_table(path: FilePath, *, sheet: str | None = None) -> CountTable:
    """Read a wide table (a name, then a column per symbol) or a long one (name, symbol, count).

    A repeated name adds up. Without a column of names, a wide table's rows are named 1, 2, ..., and a
    long table is one row, named after the file. A first column headed "word" or "symbol" holds symbols.
    """
    with open_table(path, columns=(*_SYMBOL_HEADERS, *_SOURCE_HEADERS), sheet=sheet) as table:
        used = [c for c in range(len(table.header)) if table.header[c] or table.sample(c)]
        headed = {c: key(table.header[c]) for c in used}
        used = [c for c in used if headed[c] not in _REMARK_HEADERS or holds_numbers(table, c)]
        words = [c for c in used if table.sample(c) and not holds_numbers(table, c)]
        # In a wide table of words, "name" and "count" are symbols like any other, unless they lead.
        long = len(used) <= 4 and any(named_count(table, c) for c in used)
        if not long:  # a column of counts with a bad cell is not a second column of names
            words = words[:1] + [c for c in words[1:] if not any(map(readings, table.sample(c)))]
        leading = used if long else used[: 0 if words else 1]
        labels = [
            c for c in used if c in words or (c in leading and headed[c] in _SYMBOL_HEADERS + _SOURCE_HEADERS)
        ]
        others = [c for c in used if not named_count(table, c)]
        if long and not labels and len(others) == 1:  # such as numbered channels beside their counts
            labels = others
        if len(labels) > (2 if long else 1):
            labels = [c for c in labels if c in words or not numbers_rows(table, c)]
        counts = [c for c in used if c not in labels and not (c == used[0] and numbers_rows(table, c))]
        if long:
            counts = [c for c in counts if named_count(table, c) or not numbers_rows(table, c)]
        if len(labels) > 2 or (len(labels) == 2 and len(counts) > 1):
            raise table.error(
                f"the columns {table.titles(labels)} all hold names: keep one beside a column of counts per "
                "symbol, or two (source and symbol) beside one column of counts"
            )
        labels.sort(key=lambda c: (headed[c] in _SYMBOL_HEADERS) - (headed[c] in _SOURCE_HEADERS))
        if len(labels) == 2:
            return _long(table, labels, counts)
        if not counts:
            raise table.error("no column holds counts")
        sideways = bool(labels) and headed[labels[0]] not in _SOURCE_HEADERS
        sideways = sideways and (len(counts) == 1 or headed[labels[0]] in _SYMBOL_HEADERS)
        if sideways and len(counts) == 1 and (long or not table.has_header):
            table.header[counts[0]] = table.header[counts[0]] and Path(path).stem
        found = _wide(table, labels, counts, any_case=not sideways)
        return CountTable(found.columns, found.rows, found.counts.T.tocsr()) if sideways else found


def _long(table: Table, labels: list[int], counts: list[int]) -> CountTable:
    from scipy.sparse import coo_array

    sources, symbols = Labels(labels[0]), Labels(labels[1], any_case=False)
    fields: list[Field] = [*(Numbers(c, whole=True) for c in counts), sources, symbols]
    parts = []
    for rows in table.read(fields, tally=True):
        ones = np.ones(len(rows.lines)) if rows.repeats is None else rows.repeats
        parts.append((rows.values[0] if counts else ones, *rows.values[-2:]))
    amounts, row_of, column_of = map(np.concatenate, zip(*parts, strict=True))
    matrix = coo_array((amounts, (row_of, column_of)), shape=(len(sources.names), len(symbols.names)))
    return CountTable(sources.names, symbols.names, matrix.tocsr())


def _wide(table: Table, labels: list[int], counts: list[int], *, any_case: bool) -> CountTable:
    from scipy.sparse import coo_array, csr_array, vstack

    names = [Labels(column, any_case=any_case) for column in labels]
    # A large table of words leaves out its zeros. In a small one, an empty cell is more likely a slip.
    is_sparse = len(counts) * len(table.sample(counts[0])) >= _FEWEST_SPARSE_CELLS
    fields = [(CountsOrBlanks if is_sparse else Numbers)(c, whole=True) for c in counts]
    blocks, codes = [], []
    for rows in table.read([*fields, *names]):
        blocks.append(csr_array(np.column_stack(rows.values[: len(counts)])))
        codes += rows.values[len(counts) :]
    if any(isinstance(field, CountsOrBlanks) and field.met_blank for field in fields):
        print(f"Empty cells of {table.name} were counted as 0.", file=sys.stderr)
    cells = vstack(blocks, format="csr")
    titles = [tidy(table.header[c]) or str(at) for at, c in enumerate(counts, 1)]
    sums = cells.sum(axis=1)
    totals = [
        at
        for at, t in enumerate(titles)
        if is_total(t) and (2 * cells[:, [at]].toarray()[:, 0] == sums).all()
    ]
    kept = [at for at in range(len(titles)) if at not in totals[-1:]]
    places = {title: at for at, title in enumerate(dict.fromkeys(titles[at] for at in kept))}
    cells = cells[:, kept].tocoo()
    row_names = names[0].names if names else [str(at + 1) for at in range(cells.shape[0])]
    row_of = np.concatenate(codes)[cells.row] if names else cells.row
    column_of = np.array([places[titles[at]] for at in kept])[cells.col]
    matrix = coo_array((cells.data, (row_of, column_of)), shape=(len(row_names), len(places)))
    return CountTable(row_names, list(places), matrix.tocsr())
