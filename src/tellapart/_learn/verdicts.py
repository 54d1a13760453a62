"""What `decide` says of each sample."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, overload

import numpy as np

from tellapart._base.arrays import Array, Bools, Floats
from tellapart._base.text import amount, chance, listing, quoted
from tellapart._learn.held_out import HeldOut

REASONS = {
    "empty": "the sample holds no tokens",
    "ruled out": "no source fits, for each gives probability 0 to something in the sample",
    "unseen": "nothing in the sample was seen in training",
    "tie": "the best sources tie",
}


@dataclass(frozen=True)
class Verdict:
    """`hypothesis` is None when there is no verdict, and `reason` says why.

    `margin` is the exact lead in score over `runner_up`, and `symbols` are those that add most to it, with
    what each adds. It is not a measure of confidence: `held_out_error` is, and is estimated as `held_out`
    says. `fits` is False when the sample is unlike every source.
    """

    hypothesis: Any
    reason: str | None
    runner_up: Any
    margin: float
    symbols: list[tuple[Any, float]]
    n: float
    fits: bool
    held_out_error: float | None
    held_out: HeldOut | None

    def __str__(self) -> str:
        if self.reason:
            return f"no verdict: {REASONS[self.reason]}."
        named = quoted(self.hypothesis)
        lead = "which is ruled out" if self.margin == np.inf else f"{self.margin:,.1f} behind in log score"
        lines = [
            f"{named}." if self.fits else f"unlike every source, though nearest to {named}.",
            f"Runner-up: {quoted(self.runner_up)}, {lead}.",
        ]
        if self.symbols:
            lines.append(f"Weighed most: {listing(quoted(symbol) for symbol, _ in self.symbols)}.")
        if self.fits:  # the error on the sources' own pieces says nothing about a stranger
            lines.append(self._sureness())
        return "\n  ".join(lines)

    def _sureness(self) -> str:
        held = self.held_out
        if held is None:
            return "Error: not measured, for the training data hold too few whole tokens."
        length = f"{held.shortest:,} to " * (held.shortest < held.length) + f"{held.length:,}"
        line = (
            f"Estimated error: {chance(held.error)}, from {held.pieces:,} held-out pieces of length {length} "
            f"({held.wrong:,} missed; the sample has {amount(self.n)})."
        )
        if self.hypothesis not in held.errors:
            return f"{line} This source had too little training to be among them."
        if held.misnamed.get(self.hypothesis):
            return f"{line} This verdict was wrong {chance(held.misnamed[self.hypothesis])} of the time."
        return line


@dataclass(frozen=True, eq=False)
class Verdicts(Sequence[Verdict]):
    """A sequence of `Verdict`, whose fields are also here as arrays, with one entry per sample.

    `scores` has a column per source, in the order of `sources`.
    """

    hypothesis: Array
    reason: Array
    runner_up: Array
    margin: Floats
    symbols: Array
    n: Floats
    fits: Bools
    held_out_error: Array
    held_out: Array
    scores: Floats = field(repr=False)
    sources: tuple[Any, ...] = field(repr=False)

    def __len__(self) -> int:
        return len(self.n)

    def __iter__(self) -> Iterator[Verdict]:
        return self._between(slice(None))

    @overload
    def __getitem__(self, at: int) -> Verdict: ...
    @overload
    def __getitem__(self, at: slice) -> list[Verdict]: ...
    def __getitem__(self, at: int | slice) -> Verdict | list[Verdict]:
        return list(self._between(at)) if isinstance(at, slice) else next(self._between([at]))

    def _between(self, which: slice | list[int]) -> Iterator[Verdict]:
        return map(Verdict, *(getattr(self, f.name)[which].tolist() for f in fields(Verdict)))

    def __repr__(self) -> str:
        lines = [f"{at}: {verdict}" for at, verdict in enumerate(self[:10])]
        return "\n".join(lines + [f"... and {len(self) - 10:,} more"] * (len(self) > 10)) or "No samples."
