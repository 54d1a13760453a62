"""Tokens for sequences of arbitrary hashable items."""

from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import chain, pairwise, repeat
from typing import Any

import numpy as np

from tellapart._base.arrays import Array
from tellapart._base.errors import InputError
from tellapart._base.names import plain
from tellapart._learn.spans import Spans, fixed_spans, offsets_of
from tellapart._learn.tokens import BATCH
from tellapart._learn.vocabulary import Vocabulary


class ItemTokens:
    """Items are the same when Python says so. Each gets a code, and a token is the bytes of its codes."""

    kind = "item"

    def __init__(self, ngram: int) -> None:
        self.ngram = ngram
        self.items: list[Any] = []
        self._codes: dict[Any, int] = {}

    def prepare(self, samples: Sequence[Any], *, learn: bool) -> Sequence[Any]:
        """Each sample as an array of codes. Without `learn`, a new item has the code -1."""
        for at, sample in enumerate(samples):
            listed = hasattr(sample, "__len__") and getattr(sample, "ndim", 1) == 1
            if not listed or isinstance(sample, str | Mapping | Set):
                raise InputError(
                    f"Sample {at} is of type {type(sample).__name__}, but item tokens need a list or a "
                    'one-dimensional array: for strings, use tokens="word" or "char".'
                )
        offsets = offsets_of(samples)
        kinds = {sample.dtype if isinstance(sample, np.ndarray) else None for sample in samples}
        if len(kinds) == 1 and (kind := kinds.pop()) is not None and kind.kind in "biufU":
            codes = self._array_codes(np.concatenate(samples), learn)
        else:
            lists = (sample.tolist() if hasattr(sample, "tolist") else sample for sample in samples)
            codes = self.codes(list(chain.from_iterable(lists)), learn=learn)
        bounds = offsets.tolist()
        return [codes[start:end] for start, end in pairwise(bounds)]

    def _array_codes(self, values: Array, learn: bool) -> Array:
        """Python sees only the distinct values."""
        distinct, numbers = Vocabulary(), np.empty(len(values), np.int32)
        for at in range(0, len(values), BATCH):
            part = values[at : at + BATCH]
            numbers[at : at + BATCH] = distinct.add(fixed_spans(part, np.array([0, len(part)]), 1))
        items = distinct.spans().data[: len(distinct) * values.itemsize].view(values.dtype).tolist()
        return np.asarray(self.codes(items, learn=learn)[numbers])

    def codes(self, items: Sequence[Any], *, learn: bool) -> Array:
        try:
            new = [item for item in dict.fromkeys(items) if item not in self._codes]
            missing = any(item != item for item in new)
        except TypeError as error:
            raise InputError(f"An item must be a name, a number or a tuple of them ({error}).") from None
        if missing:
            raise InputError("A sample holds NaN: remove it, or give missing items a name.")
        for item in new if learn else []:
            self._codes[item] = len(self.items)
            self.items.append(plain(item))
        return np.fromiter(map(self._codes.get, items, repeat(-1)), np.int32, len(items))

    def spans(self, texts: Sequence[Any], names: Sequence[str] | None = None) -> Spans:
        return fixed_spans(np.concatenate([np.empty(0, np.int32), *texts]), offsets_of(texts), self.ngram)

    def spell(self, token: bytes) -> Any:
        """An item, or a tuple of them for an n-gram."""
        items = tuple(self.items[code] for code in np.frombuffer(token, np.int32))
        return items if self.ngram > 1 else items[0]

    def symbol_spans(self, symbols: Sequence[Any], *, learn: bool) -> Spans:
        """The tokens of symbols that are given as `spell` gives them."""
        listed = [s if self.ngram > 1 and isinstance(s, tuple) else (s,) for s in symbols]
        return self.spans(self.prepare(listed, learn=learn))

    def fragments(self, sample: Any) -> Iterator[Any]:
        """A long sample in parts that have, between them, exactly its tokens."""
        return (sample[max(at + 1 - self.ngram, 0) : at + BATCH] for at in range(0, len(sample), BATCH))
