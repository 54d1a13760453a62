"""What every set provides, and the sets that operators make."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, fields
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from tellapart._base.arrays import Floats
from tellapart._base.errors import InputError
from tellapart._base.text import listing, shown
from tellapart._regions.box import BoxRegion, SimplexBox
from tellapart._regions.combined import SumRegion
from tellapart._regions.intersection import intersect
from tellapart._regions.region import EmptyRegion, Region
from tellapart._schemes.scheme import Scheme

if TYPE_CHECKING:
    from tellapart._sets.learned import Learned

MOST_PIECES = 2000


@dataclass(frozen=True)
class Binding:
    """A scheme, and the region that stands for each `Learned` set."""

    scheme: Scheme
    learn: "Callable[[Learned], Region] | None" = None

    def box(self, lower: Any = None, upper: Any = None) -> BoxRegion:
        """Bounds cut to the scheme's range. Without bounds, the whole range."""
        size, least = self.scheme.size, self.scheme.least
        low = np.full(size, least) if lower is None else np.maximum(lower, least)
        high = np.full(size, np.inf) if upper is None else upper + 0.0
        return (SimplexBox if self.scheme.sums_to_one else BoxRegion)(low, high)

    def cut(self, region: Region) -> Region:
        """The members of a region that are parameters."""
        inside = bool((region.lower >= self.scheme.least).all())
        if inside and self.scheme.sums_to_one:
            most, least = region.support(np.outer([1.0, -1.0], np.ones(region.size)))
            inside = max(most - 1, least + 1) < 1e-12 + 1e-15 * region.size
        return region if inside else intersect(self.box(), region)


class Set(ABC):
    """What a hypothesis allows. It only describes, and is checked when it meets a scheme."""

    @abstractmethod
    def pieces(self, binding: Binding) -> list[Region | EmptyRegion]:
        """The convex pieces whose union is the set. A piece known to be empty keeps its place."""

    def uncut(self, binding: Binding) -> list[Region | EmptyRegion]:
        """The pieces as a term of a sum. A share of a distribution need not sum to 1: only the whole must."""
        return self.pieces(binding)

    def __and__(self, other: "Set") -> "Set":
        return Both(self, check_set(other))

    def __or__(self, other: "Set") -> "Set":
        return Either((*alternatives(self), *alternatives(check_set(other))))

    def __add__(self, other: "Set") -> "Set":
        return Sum(self, check_set(other))

    def walk(self) -> Iterator["Set"]:
        """This set and every set inside it."""
        yield self
        for value in vars(self).values():
            for part in value if isinstance(value, tuple) else [value]:
                if isinstance(part, Set):
                    yield from part.walk()

    def __repr__(self) -> str:
        given = [(f, getattr(self, f.name)) for f in fields(self)]  # type: ignore[arg-type]
        words = (f"{f.name}=" * bool(f.kw_only) + brief(value) for f, value in given if value is not None)
        return f"{type(self).__name__}({', '.join(words)})"


class ConvexSet(Set):
    """A set of one piece."""

    @abstractmethod
    def region(self, binding: Binding) -> Region: ...

    def pieces(self, binding: Binding) -> list[Region | EmptyRegion]:
        return [attempt(self.region, binding)]


def attempt(make: Callable[..., Region], *arguments: Any) -> Region | EmptyRegion:
    """What `make` gives, or why that is empty."""
    for argument in arguments:
        if isinstance(argument, EmptyRegion):
            return argument
    try:
        return make(*arguments)
    except EmptyRegion as empty:
        return empty


def brief(value: Any) -> str:
    """A vector or a matrix in a few words."""
    if hasattr(value, "items") and not hasattr(value, "columns") and not hasattr(value, "nnz"):
        entries = [f"{shown(name)}: {brief(entry)}" for name, entry in value.items()]
        return "{" + (", ".join(entries) if len(entries) <= 12 else listing(entries)) + "}"
    if isinstance(value, list | tuple | np.ndarray) and getattr(value, "shape", None) != ():
        entries = [brief(entry) for entry in value[: 12 if len(value) <= 12 else 3]]
        return "[" + ", ".join(entries) + (f", and {len(value) - 3:,} more]" if len(value) > 12 else "]")
    if getattr(value, "shape", ()):
        return f"a table of shape {value.shape}"
    return f"{value:.6g}" if isinstance(value, float | np.number) else repr(value)


def brief_parameter(scheme: Scheme, parameter: Floats) -> str:
    """By name, where the entries are few and have names."""
    named = not scheme.names.numbered and scheme.size <= 12
    return brief(dict(zip(scheme.names, parameter, strict=True)) if named else parameter)


def snapshot(value: Any) -> Any:
    """A copy, so that later changes to a user's array or mapping do not change a set."""
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, list | tuple | Iterator):
        return [entry if isinstance(entry, str | float | int) else snapshot(entry) for entry in value]
    return value.copy() if hasattr(value, "copy") else value


class Described(ConvexSet):
    """A convex set whose fields are users' numbers."""

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None:
                object.__setattr__(self, name, snapshot(value))


def check_set(value: Any) -> Set:
    if not isinstance(value, Set):
        raise InputError(f"Expected a set, such as Point(...) or Box(...), not {brief(value)[:80]}.")
    return value


def alternatives(union: Set) -> tuple[Set, ...]:
    return union.parts if isinstance(union, Either) else (union,)


def check_piece_count(count: int) -> None:
    if count > MOST_PIECES:
        raise InputError(f"A set may have at most {MOST_PIECES:,} convex pieces, and this one has {count:,}.")


def _combine(
    join: Callable[[Region, Region], Region],
    left: list[Region | EmptyRegion],
    right: list[Region | EmptyRegion],
) -> list[Region | EmptyRegion]:
    check_piece_count(len(left) * len(right))
    return [attempt(join, *pair) for pair in product(left, right)]


@dataclass(frozen=True, eq=False, repr=False)
class Both(Set):
    first: Set
    second: Set

    def pieces(self, binding: Binding) -> list[Region | EmptyRegion]:
        return _combine(intersect, self.first.pieces(binding), self.second.pieces(binding))

    def __repr__(self) -> str:
        return f"({self.first!r} & {self.second!r})"


@dataclass(frozen=True, eq=False, repr=False)
class Either(Set):
    parts: tuple[Set, ...]

    def pieces(self, binding: Binding) -> list[Region | EmptyRegion]:
        return [piece for part in self.parts for piece in part.pieces(binding)]

    def uncut(self, binding: Binding) -> list[Region | EmptyRegion]:
        return [piece for part in self.parts for piece in part.uncut(binding)]

    def __repr__(self) -> str:
        return f"({' | '.join(map(repr, self.parts))})"


@dataclass(frozen=True, eq=False, repr=False)
class Sum(Set):
    first: Set
    second: Set

    def pieces(self, binding: Binding) -> list[Region | EmptyRegion]:
        return [attempt(binding.cut, piece) for piece in self.uncut(binding)]

    def uncut(self, binding: Binding) -> list[Region | EmptyRegion]:
        return _combine(SumRegion, self.first.uncut(binding), self.second.uncut(binding))

    def __repr__(self) -> str:
        return f"({self.first!r} + {self.second!r})"
