"""What a model's symbols are: the tokens found in sequences, or the columns of a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, TypeAlias

import numpy as np

from tellapart._base.arrays import Array, Ints
from tellapart._learn.counting import Tokens
from tellapart._learn.rows import Rows, tally
from tellapart._learn.spans import offsets_of
from tellapart._learn.vocabulary import Vocabulary

MOST_DRAWN = 1 << 18


class Material(NamedTuple):
    """A source's tokens, from which pieces are cut. Sample i starts at offsets[i].

    `counts` are what each sample added to the training counts.
    """

    symbols: Array
    offsets: Ints
    counts: Rows


@dataclass(frozen=True)
class SequenceAlphabet:
    tokens: Tokens
    vocabulary: Vocabulary
    is_open: ClassVar[bool] = True
    pieces_are: ClassVar[str] = "stretches of the training sequences"

    def __str__(self) -> str:
        unit = {"char": "character", "dna": "base"}.get(self.tokens.kind, self.tokens.kind)
        return f"{unit}s" if self.tokens.ngram == 1 else f"runs of {self.tokens.ngram} {unit}s"

    def spell(self, symbol: int) -> Any:
        return self.tokens.spell(self.vocabulary[symbol])

    def symbols(self, names: Sequence[Any], *, learn: bool = False) -> Array:
        """The number of each named symbol: -1 if it is new, and -2 if it is not exactly one token."""
        spans = self.tokens.symbol_spans(names, learn=learn)
        numbers = np.append(self.vocabulary.add(spans) if learn else self.vocabulary.find(spans), -2)
        return np.where(np.diff(spans.offsets) == 1, numbers[spans.offsets[:-1]], -2)

    def material(self, samples: Sequence[Any], rng: np.random.Generator) -> Material:
        spans = self.tokens.spans(samples)
        symbols = self.vocabulary.find(spans)
        return Material(symbols, spans.offsets, tally(symbols, spans.offsets, len(self.vocabulary)))


@dataclass(frozen=True)
class ColumnAlphabet:
    """A sample is kept as an array of (column, count) pairs."""

    columns: Sequence[Any]
    is_open: ClassVar[bool] = False
    pieces_are: ClassVar[str] = "drawn at random from the training rows"

    def __str__(self) -> str:
        return f"counts of {len(self.columns):,} symbols"

    def spell(self, symbol: int) -> Any:
        return self.columns[symbol]

    def material(self, samples: Sequence[Any], rng: np.random.Generator) -> Material:
        """Each row's observations in random order. Fractional counts are not observations, and give none."""
        pairs, offsets = np.concatenate([np.empty((0, 2)), *samples]), offsets_of(samples)
        rows = Rows(offsets, pairs[:, 0].astype(np.int32), pairs[:, 1], np.zeros(len(samples)))
        whole = (rows.counts == np.floor(rows.counts)).all() and rows.counts.max(initial=0) < 2**62
        drawn = (rows.counts if whole else 0 * rows.counts).astype(np.int64)
        if (total := drawn.sum(dtype=np.float64)) > MOST_DRAWN:
            drawn = rng.binomial(drawn, MOST_DRAWN / total)
        symbols = np.repeat(rows.columns, drawn)
        limits = np.concatenate([[0], np.cumsum(drawn)])[offsets]
        for part in np.split(symbols, limits[1:-1]):
            rng.shuffle(part)
        return Material(symbols, limits, rows)


Alphabet: TypeAlias = SequenceAlphabet | ColumnAlphabet
