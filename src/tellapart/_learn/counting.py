"""Counting the tokens of many samples, a batch at a time."""

from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor
from functools import partial
from itertools import chain, groupby
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from tellapart._base.arrays import Ints
from tellapart._base.names import check_choice
from tellapart._base.streaming import in_order
from tellapart._base.vectors import as_whole
from tellapart._learn.items import ItemTokens
from tellapart._learn.rows import Rows, added_up, runs_of, tally
from tellapart._learn.spans import offsets_of
from tellapart._learn.tokens import BATCH, TextTokens
from tellapart._learn.totals import RunningTotal
from tellapart._learn.vocabulary import Vocabulary

KINDS = ("word", "char", "dna", "item")
LONGEST_NGRAM = 64
Tokens: TypeAlias = TextTokens | ItemTokens
_MOST_SAMPLES = 1 << 12  # in a batch


class Batch(NamedTuple):
    """Texts, and the source or sample that each belongs to. `names` are for errors."""

    texts: Sequence[Any]
    owners: Ints
    names: Sequence[str] | None = None


def tokens_of(kind: Any, ngram: Any) -> Tokens:
    check_choice("kind of token", kind, KINDS)
    n = as_whole(ngram, "The ngram", low=1, high=LONGEST_NGRAM)
    return ItemTokens(n) if kind == "item" else TextTokens(kind, n)


def batches_of(
    tokens: Tokens, texts: Sequence[Any], owners: Ints, names: Sequence[str] | None = None
) -> Iterator[Batch]:
    """Prepared samples in batches that depend on nothing but the samples, so that results do not either."""
    if len(texts) == 1 and len(texts[0]) <= BATCH:
        yield Batch(texts, owners, names)
        return
    offsets, at = offsets_of(texts), 0
    # A small corpus is halved, so that two cores share it.
    size = min(BATCH, max(int(offsets[-1]) * 9 // 16, BATCH // 4))
    while at < len(texts):
        stop = min(int(np.searchsorted(offsets, offsets[at] + size, side="right")) - 1, at + _MOST_SAMPLES)
        some = slice(at, max(stop, at + 1))
        parts = [texts[some]] if len(texts[at]) <= BATCH else ([part] for part in tokens.fragments(texts[at]))
        yield from (Batch(part, owners[some], names and names[some]) for part in parts)
        at = some.stop


def count_sources(
    tokens: Tokens, batches: Iterable[Batch], vocabulary: Vocabulary, sources: int, executor: Executor | None
) -> Any:
    """The counts, as a CSR array (symbols, sources). New tokens join `vocabulary`."""
    total = RunningTotal(sources)
    for own, rows, owners in in_order(partial(_count_afresh, tokens), batches, executor):
        total.add(rows._replace(columns=vocabulary.add(own.spans())[rows.columns]), owners, len(vocabulary))
    return total.counts(len(vocabulary))


def count_samples(
    tokens: Tokens, batches: Iterable[Batch], vocabulary: Vocabulary, executor: Executor | None
) -> Iterator[Rows]:
    """A row per sample, in blocks. The fragments of a long sample are added up as they come."""
    counted = in_order(partial(_count_known, tokens, vocabulary), batches, executor)
    for _, group in groupby(counted, key=lambda result: result[0]):
        parts = (rows for _, rows in group)
        first, second = next(parts), next(parts, None)
        yield first if second is None else added_up(chain([first, second], parts), len(vocabulary))


def _count_afresh(tokens: Tokens, batch: Batch) -> tuple[Vocabulary, Rows, Ints]:
    spans, runs = tokens.spans(batch.texts, batch.names), runs_of(batch.owners)
    own = Vocabulary(min(len(spans.starts), 1 << 14))
    numbers = own.add(spans)
    return own, tally(numbers, spans.offsets[runs], len(own)), batch.owners[runs[:-1]]


def _count_known(tokens: Tokens, vocabulary: Vocabulary, batch: Batch) -> tuple[int, Rows]:
    spans = tokens.spans(batch.texts, batch.names)
    return int(batch.owners[0]), tally(vocabulary.find(spans), spans.offsets, len(vocabulary))
