"""How often the rule errs on pieces of the training data that it was not fitted to.

Each source's excerpt is split into five folds. The rule is fitted again without one fold of every source,
and judges pieces cut from those folds. A known source's pieces are drawn from its distribution.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.special import stdtrit

from tellapart._base.arrays import Array, Floats, Ints
from tellapart._learn.alphabets import MOST_DRAWN, Alphabet, Material
from tellapart._learn.excerpts import Excerpt
from tellapart._learn.profiles import Profiles
from tellapart._learn.rows import Rows, tally
from tellapart._learn.rules import winners
from tellapart._learn.spans import offsets_of

FOLDS = 5
FALSE_FLAGS = 1e-3  # how often a source's own sample should be called unlike it


@dataclass(frozen=True)
class HeldOut:
    """Error estimated on held-out pieces of `length` tokens, or as few as `shortest` where a source is short.

    `errors` is, per source, the share of its pieces that did not get its name, and `error` is their mean.
    `misnamed` is, per verdict, the share of the pieces given it that came from another source, with every
    source weighing the same. A source that had nothing to hold out is in neither.
    """

    length: int
    shortest: int
    pieces: int
    wrong: int
    error: float
    errors: dict[Any, float] = field(repr=False)
    misnamed: dict[Any, float] = field(repr=False)
    method: str = field(repr=False)
    _limits: Floats = field(repr=False, compare=False)  # per source, the divergence that is unlike it


class _Fold(NamedTuple):
    """One source's part of a fold: its tokens, and what they added to the training counts."""

    symbols: Array
    columns: Array
    counts: Floats


class Trials:
    """Measures each length once, when it is first asked for."""

    def __init__(
        self, profiles: Profiles, alphabet: Alphabet, names: Sequence[Any], excerpts: Sequence[Excerpt]
    ) -> None:
        self._profiles, self._alphabet, self._names = profiles, alphabet, names
        self._folds = []
        for source, excerpt in enumerate(excerpts):
            rng = np.random.default_rng(source)
            if profiles.known[source]:
                self._folds.append(_drawn(profiles.counts[:, [source]].tocoo(), len(names), rng))
            else:
                self._folds.append(_split(alphabet.material(excerpt.samples(), rng), profiles.width))
        self._longest = max((len(fold.symbols) for folds in self._folds for fold in folds), default=0)
        self._measured: dict[int, HeldOut | None] = {0: None}

    def at(self, sizes: Floats) -> tuple[list[HeldOut | None], Ints]:
        """The measurements for samples of these sizes, and which one each sample has.

        Lengths come four to an octave, rounded down, so that many samples share a few measurements.
        """
        steps = np.floor(4 * np.log2(np.maximum(sizes, 1)) + 1e-9)
        rounded = np.minimum(np.where(sizes < 16, np.floor(sizes), np.floor(2 ** (steps / 4))), self._longest)
        lengths, which = np.unique(rounded.astype(np.int64), return_inverse=True)
        if new := [length for length in lengths.tolist() if length not in self._measured]:
            outcomes = [self._judge(fold, new) for fold in range(FOLDS)]
            for length, parts in zip(new, zip(*outcomes, strict=True), strict=True):
                self._measured[length] = self._summary(*map(np.concatenate, zip(*parts, strict=True)))
        return [self._measured[length] for length in lengths.tolist()], which

    def _judge(self, fold: int, lengths: Iterable[int]) -> list[tuple[Array, ...]]:
        """Per length, each piece's source, verdict (or -1), divergence from its source, and length."""
        held = {source: folds[fold] for source, folds in enumerate(self._folds) if folds}
        profiles, renumbered = self._without(held)
        most = min(max(2000 // len(self._names), 8), 200)
        outcomes: list[tuple[Array, ...]] = []
        for length in lengths:
            cut = [_pieces(part.symbols, length, most) for part in held.values()]
            numbers = [len(pieces) for pieces in cut]
            sources, sizes = np.repeat(list(held), numbers), np.repeat([p.shape[1] for p in cut], numbers)
            symbols = renumbered[np.concatenate([pieces.ravel() for pieces in cut])]
            rows = tally(symbols, np.concatenate([[0], np.cumsum(sizes)]), profiles.width)
            leaders = winners(profiles.scores(rows))
            verdicts = np.where(leaders.sum(axis=1) == 1, leaders.argmax(axis=1), -1)
            outcomes.append((sources, verdicts, profiles.divergences(rows, sources), sizes))
        return outcomes

    def _without(self, held: dict[int, _Fold]) -> tuple[Profiles, Array]:
        """The rule as if these parts had never been seen, and the numbers that symbols then have."""
        whole = self._profiles
        _, columns, amounts = map(np.concatenate, zip(*held.values(), strict=True))
        sources = np.repeat(list(held), np.diff(offsets_of([part.columns for part in held.values()])))
        counts = whole.counts - coo_array((amounts, (columns, sources)), shape=whole.counts.shape).tocsr()
        counts.data[counts.data < 0] = 0  # an excerpt may end in half a word
        counts.eliminate_zeros()
        kept = (np.diff(counts.indptr) > 0) | (not self._alphabet.is_open)
        renumbered = np.append(np.where(kept, np.cumsum(kept) - 1, -1), -1).astype(np.int32)
        return Profiles(counts[np.flatnonzero(kept)], whole.known, whole.rule, whole.smoothing), renumbered

    def _summary(self, sources: Ints, verdicts: Ints, divergences: Floats, sizes: Ints) -> HeldOut:
        names, wrong, named = self._names, verdicts != sources, verdicts >= 0
        pieces = np.bincount(sources, minlength=len(names))
        weights = 1 / pieces[sources]
        errors = np.bincount(sources, wrong, len(names))[pieces > 0] / pieces[pieces > 0]
        given = np.bincount(verdicts[named], weights[named], len(names))
        given_wrongly = np.bincount(verdicts[named], (weights * wrong)[named], len(names))
        origin = (
            "drawn from the known distributions" if self._profiles.known.all() else self._alphabet.pieces_are
        )
        return HeldOut(
            length=int(sizes.max()),
            shortest=int(sizes.min()),
            pieces=len(sources),
            wrong=int(wrong.sum()),
            error=float(errors.mean()),
            errors={
                names[at]: e for at, e in zip(np.flatnonzero(pieces).tolist(), errors.tolist(), strict=True)
            },
            misnamed={
                names[at]: float(given_wrongly[at] / given[at])
                for at in np.flatnonzero(given * pieces).tolist()
            },
            method=f"estimated on held-out pieces, {origin}",
            _limits=np.array([_limit(divergences[sources == at]) for at in range(len(names))]),
        )


def _drawn(distribution: Any, sources: int, rng: np.random.Generator) -> list[_Fold]:
    size = max(min(MOST_DRAWN, 4 * MOST_DRAWN // sources), 1 << 11)
    shares = distribution.data / distribution.data.sum()
    symbols = rng.choice(distribution.row.astype(np.int32), (FOLDS, size), p=shares)
    return [_Fold(part, np.empty(0, np.int32), np.empty(0)) for part in symbols]


def _split(material: Material, width: int) -> list[_Fold]:
    """Between samples where there are enough, so that a piece's own document is never in the training."""
    symbols, offsets, rows = material
    if len(symbols) < FOLDS:
        return []
    even = np.arange(FOLDS + 1) * len(symbols) // FOLDS
    nearest = np.abs(offsets - even[:, None]).argmin(axis=1)
    if np.diff(offsets[nearest]).min() * 4 * FOLDS >= len(symbols):
        cuts, rows = offsets[nearest], Rows(rows.offsets[nearest], *rows[1:])
    else:
        cuts, rows = even, tally(symbols, even, width)
    entries = [slice(*rows.offsets[at : at + 2]) for at in range(FOLDS)]
    return [
        _Fold(symbols[cuts[at] : cuts[at + 1]], rows.columns[e], rows.counts[e])
        for at, e in enumerate(entries)
    ]


def _pieces(symbols: Array, length: int, most: int) -> Array:
    """Evenly spread pieces that do not overlap, as rows. A fold shorter than `length` is one piece."""
    length = min(length, len(symbols))
    every = symbols[: len(symbols) // length * length].reshape(-1, length)
    count = min(len(every), most)
    return np.asarray(every[np.arange(count) * len(every) // count])


def _limit(divergences: Floats) -> float:
    """A prediction bound for one more piece. Cube roots of divergences are close to normal."""
    if len(divergences) < FOLDS:
        return math.inf
    roots, size = np.cbrt(divergences), len(divergences)
    spread = roots.std(ddof=1) * math.sqrt(1 + 1 / size) * stdtrit(size - 1, 1 - FALSE_FLAGS)
    return float(max(roots.mean() + spread, roots.max()) ** 3 * (1 + 1e-9) + 1e-9)
