"""A trained model: the core behind the estimators and the command line."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor
from functools import cached_property, partial
from typing import Any

import numpy as np

from tellapart._base.arrays import Array, Bools, Floats, Ints
from tellapart._base.errors import InputError
from tellapart._base.streaming import in_order
from tellapart._base.text import listing, quoted
from tellapart._learn.alphabets import Alphabet
from tellapart._learn.excerpts import Excerpt
from tellapart._learn.held_out import Trials
from tellapart._learn.options import Smoothing
from tellapart._learn.profiles import Findings, Profiles
from tellapart._learn.rows import Rows, as_sparse_rows, without_repeats
from tellapart._learn.rules import winners
from tellapart._learn.verdicts import REASONS, Verdicts


class Model:
    """`counts` is a CSR array (symbols, sources), in which a `known` source's column is its distribution.

    Samples come in blocks: `Rows` from `counting`, or for a table of columns what `matrix_blocks` gives.
    A source may still lack training, as between calls of `partial_fit`. It is then never predicted.
    """

    def __init__(
        self,
        names: Sequence[Any],
        alphabet: Alphabet,
        counts: Any,
        known: Bools,
        excerpts: Sequence[Excerpt],
        rule: str,
        smoothing: Smoothing,
    ) -> None:
        self.names, self.alphabet, self.counts, self.known = tuple(names), alphabet, counts, known
        self.excerpts, self.rule, self.smoothing = excerpts, rule, smoothing
        has_cells = np.zeros(len(names), dtype=bool)
        has_cells[counts.indices] = True
        self._ready = np.flatnonzero(has_cells)
        if len(self._ready) < len(names):
            counts, known = counts[:, self._ready], known[self._ready]
        self._profiles = Profiles(counts, known, rule, smoothing) if len(self._ready) else None

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_trials"}

    def require_training(self, *, of_all: bool = True) -> Profiles:
        """The fitted rule, or an error that names the sources without training."""
        if self._profiles is None or (of_all and len(self._ready) < len(self.names)):
            empty = [quoted(self.names[at]) for at in np.setdiff1d(range(len(self.names)), self._ready)]
            raise InputError(
                f"The training data for {listing(empty)} hold nothing to count: add some, or leave "
                f"{'them' if len(empty) > 1 else 'it'} out."
            )
        return self._profiles

    def scores(self, blocks: Iterable[Any]) -> Floats:
        """Scores (samples, sources)."""
        parts = self._each(Profiles.scores, blocks, None, of_all=False)
        found = np.concatenate(list(parts))
        scores = np.full((len(found), len(self.names)), -np.inf)
        scores[:, self._ready] = found
        return scores

    def predict(self, blocks: Iterable[Any]) -> Ints:
        """The best source of each sample. A tie goes to the first, so the names must be in sorted order."""
        parts = self._each(_best, blocks, None, of_all=False)
        return np.asarray(self._ready[np.concatenate(list(parts))])

    def decide(self, blocks: Iterable[Any], executor: Executor | None = None) -> Verdicts:
        """The verdicts on one sample or more."""
        parts = self._each(Profiles.examine, blocks, executor, of_all=True)
        return self._verdicts(Findings(*map(np.concatenate, zip(*parts, strict=True))))

    def _each(
        self,
        work: Callable[[Profiles, Rows], Any],
        blocks: Iterable[Any],
        executor: Executor | None,
        *,
        of_all: bool,
    ) -> Iterator[Any]:
        profiles = self.require_training(of_all=of_all)
        if executor is None:
            profiles.prepare()
        return in_order(partial(_apply, work, profiles, not self.alphabet.is_open), blocks, executor)

    @cached_property
    def _trials(self) -> Trials:
        return Trials(self.require_training(), self.alphabet, self.names, self.excerpts)

    def _verdicts(self, found: Findings) -> Verdicts:
        every = np.arange(len(found.n))
        top, next_best = found.scores[every, found.best], found.scores[every, found.second]
        causes = [found.n == 0, top == -np.inf, found.familiar == 0, found.tied]
        cause = np.select(causes, range(len(REASONS)), -1)
        decided = cause < 0
        measured, which = self._trials.at(np.where(decided | (cause == 3), found.n, 0))
        limits = np.array([held._limits if held else np.full(len(self.names), np.inf) for held in measured])
        names = _objects([*self.names, None])
        return Verdicts(
            hypothesis=names[np.where(decided, found.best, -1)],
            reason=_objects([*REASONS, None])[cause],
            runner_up=names[np.where(decided, found.second, -1)],
            margin=np.where(decided, top, 0.0) - np.where(decided, next_best, 0.0),
            symbols=self._spelled(np.where(decided[:, None], found.symbols, -1), found.weights),
            n=found.n,
            fits=(cause != 1) & (cause != 2) & (found.divergence <= limits[which, found.best]),
            held_out_error=_objects([held and held.error for held in measured])[which],
            held_out=_objects(measured)[which],
            scores=found.scores,
            sources=self.names,
        )

    def _spelled(self, symbols: Ints, weights: Floats) -> Array:
        spelling = {at: self.alphabet.spell(at) for at in np.unique(symbols).tolist() if at >= 0}
        return _objects(
            [
                [(spelling[at], weight) for at, weight in zip(*row, strict=True) if at >= 0]
                for row in zip(symbols.tolist(), weights.tolist(), strict=True)
            ]
        )


def _objects(values: Sequence[Any]) -> Array:
    return np.fromiter(values, object, len(values))


def _apply(work: Callable[[Profiles, Rows], Any], profiles: Profiles, unchecked: bool, block: Any) -> Any:
    return work(profiles, without_repeats(as_sparse_rows(block), profiles.width) if unchecked else block)


def _best(profiles: Profiles, rows: Rows) -> Ints:
    return np.asarray(winners(profiles.scores(rows)).argmax(axis=1))
