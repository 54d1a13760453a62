"""A design problem, checked, and cut into convex pieces."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from tellapart._base.arrays import Array, Floats
from tellapart._base.errors import InputError
from tellapart._base.names import Names, check_choice
from tellapart._base.text import quoted
from tellapart._base.vectors import as_number, as_vector
from tellapart._regions.region import EmptyRegion, Region
from tellapart._schemes.scheme import Scheme, check_scheme
from tellapart._sets.base import Binding, Set, alternatives, check_set
from tellapart._sets.binding import about, inhabited_pieces
from tellapart._sets.learned import Learned

if TYPE_CHECKING:
    from tellapart._training.sample import Sample
    from tellapart._training.training import Training

METHODS = ("sharp", "published")
MOST_DUELS = 50_000


@dataclass(frozen=True, eq=False)
class Piece:
    """One convex piece of hypothesis number `owner`: piece `place[1]` of its alternative `place[0]`.

    If it rests on training `samples`, `region` has their pilot estimates in their place.
    """

    owner: int
    place: tuple[int, int]
    part: Set
    region: Region
    samples: tuple["Sample", ...]


class Problem:
    def __init__(self, scheme: Any, hypotheses: Any, risk: Any, method: Any, close: Any) -> None:
        self.scheme = check_scheme(scheme)
        if not isinstance(hypotheses, Mapping) or len(hypotheses) < 2:
            raise InputError("The hypotheses must map two or more names to sets.")
        self.names = Names(hypotheses, "hypothesis")
        self.sets: list[Set] = []
        for at, described in enumerate(hypotheses.values()):
            with about(self.subject(at)):
                self.sets.append(check_set(described))
        self.risks = self._risks(risk)
        check_choice("method", method, METHODS)
        self.method, self.published = method, method == "published"
        self.close = np.eye(len(self.names), dtype=bool)
        if isinstance(close, str) or not isinstance(close, Iterable):
            raise InputError('close must be a list of pairs of names, such as [("low", "middle")].')
        for pair in close:
            first, second = self.pair_of(pair, "close")
            self.close[first, second] = self.close[second, first] = True
        if self.close.all():
            raise InputError("Every pair of hypotheses is close, so there is nothing to tell apart.")
        self.training: Training | None = None

    def subject(self, at: int) -> str:
        return f"hypothesis {quoted(self.names[at])}"

    def pair_of(self, pair: Any, what: str) -> tuple[int, int]:
        if not isinstance(pair, tuple | list | set | frozenset) or len(pair) != 2:
            raise InputError(f"Each entry of {what} must be a pair of hypothesis names, not {pair!r}.")
        first, second = map(self.names.index, pair)
        return first, second

    def _risks(self, risk: Any) -> Floats:
        if isinstance(risk, Iterable) and not isinstance(risk, str) and getattr(risk, "shape", None) != ():
            risks = as_vector(risk, self.names, "The risk", missing=None)
        else:
            risks = np.full(len(self.names), as_number(risk, "The risk"))
        if (wrong := (risks < 1e-300) | (risks >= 1)).any():
            raise InputError(
                f"A risk must be a probability above 0 and below 1, such as 0.05, not {risks[wrong][0]:g}."
            )
        return risks.copy()

    def train(self, rng: Any) -> None:
        """Split the training samples, if there are any."""
        found = [
            (at, part)
            for at, each in enumerate(self.sets)
            for part in each.walk()
            if isinstance(part, Learned)
        ]
        if not found:
            return
        from tellapart._training.training import Training

        try:
            generator = np.random.default_rng(rng)
        except (TypeError, ValueError):
            raise InputError(f"rng must be a seed or a NumPy Generator, not {rng!r}.") from None
        self.training = Training(self.scheme)
        for at, learned in found:
            with about(self.subject(at)):
                self.training.add(learned, generator)
        self.training.fit_pilots()

    @property
    def working_scheme(self) -> Scheme:
        return self.training.working_scheme if self.training else self.scheme

    def _binding(self, stand_in: Callable[["Sample"], Region]) -> Binding:
        training = self.training
        return Binding(
            self.scheme, (lambda learned: stand_in(training.sample_of(learned))) if training else None
        )

    def _pilot(self, width: float, sample: "Sample") -> Region:
        reach = width * sample.pilot_error() if np.isfinite(width) else width
        return Binding(self.scheme).box(sample.pilot - reach, sample.pilot + reach)

    @cached_property
    def pieces(self) -> list[Piece]:
        pieces: list[Piece] = []
        for owner, described in enumerate(self.sets):
            with about(self.subject(owner)):
                found = [
                    piece
                    for place in enumerate(alternatives(described))
                    for piece in self._pieces(owner, *place)
                ]
                if all(isinstance(piece, EmptyRegion) for piece in found):
                    raise next(piece for piece in found if isinstance(piece, EmptyRegion))
                pieces += [piece for piece in found if isinstance(piece, Piece)]
        return pieces

    def _pieces(self, owner: int, number: int, part: Set) -> list[Piece | EmptyRegion]:
        learned = [each for each in part.walk() if isinstance(each, Learned)]
        samples = tuple(dict.fromkeys(map(self.training.sample_of, learned))) if self.training else ()
        regions = inhabited_pieces(part, self._binding(partial(self._pilot, 0.0)))
        # An estimate may fall outside a set that the truth is in, and that must not empty the piece.
        for width in (1.0, 3.0, 9.0, np.inf) if samples else ():
            if any(isinstance(region, EmptyRegion) for region in regions):
                wider = inhabited_pieces(part, self._binding(partial(self._pilot, width)))
                regions = [
                    old if isinstance(old, Region) else new for old, new in zip(regions, wider, strict=True)
                ]
        return [
            Piece(owner, (number, at), part, region, samples) if isinstance(region, Region) else region
            for at, region in enumerate(regions)
        ]

    def region_with(
        self, piece: Piece, stand_in: Callable[["Sample"], Region], *, lenient: bool = False
    ) -> Region:
        """A piece's region, with each of its training samples standing for the region given."""
        if not piece.samples:
            return piece.region
        with about(self.subject(piece.owner)):
            region = inhabited_pieces(piece.part, self._binding(stand_in))[piece.place[1]]
            if isinstance(region, Region):
                return region
            if not lenient and sum(other.owner == piece.owner for other in self.pieces) == 1:
                raise EmptyRegion("its training sample contradicts its other constraints")
            return piece.region  # unless the training misled the piece is empty, so any region is safe

    @cached_property
    def rivals(self) -> list[tuple[int, int]]:
        """The pairs of pieces that must be told apart."""
        sizes = np.bincount([piece.owner for piece in self.pieces])
        if (count := int(sizes @ ~self.close @ sizes) // 2) > MOST_DUELS:
            raise InputError(
                f"There are {count:,} pairs of convex pieces to tell apart; the most is {MOST_DUELS:,}."
            )
        numbered = combinations(enumerate(self.pieces), 2)
        return [(i, j) for (i, a), (j, b) in numbered if not self.close[a.owner, b.owner]]

    @cached_property
    def degrees(self) -> Array:
        """How many duels each piece has."""
        return np.bincount(np.ravel(self.rivals), minlength=len(self.pieces))
