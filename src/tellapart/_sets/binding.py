"""From a named set to its non-empty regions, with errors that name the hypothesis."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from tellapart._base.errors import InputError
from tellapart._regions.region import EmptyRegion, Region
from tellapart._schemes.scheme import Scheme
from tellapart._sets.base import Binding, attempt, check_piece_count, check_set


@contextmanager
def about(subject: str) -> Iterator[None]:
    """Say which set an error is about. `subject` is like 'hypothesis "in spec"'."""
    try:
        yield
    except EmptyRegion as empty:
        raise InputError(f"No parameter satisfies {subject}: {empty}.") from None
    except InputError as error:
        message = str(error)
        lowered = message[0].lower() + message[1:] if message.startswith(("The ", "A ", "Each ")) else message
        raise InputError(f"In {subject}: {lowered}") from None
    except RecursionError:
        raise InputError(f"In {subject}: the sets are nested too deeply.") from None


def _inhabited(region: Region) -> Region:
    _ = region.member
    return region


def regions_of(described: Any, binding: Binding, subject: str) -> dict[int, Region]:
    """The pieces that have members, by their place among all the set's pieces."""
    with about(subject):
        pieces = check_set(described).pieces(binding)
        check_piece_count(len(pieces))
        checked = [attempt(_inhabited, piece) for piece in pieces]
        regions = {at: piece for at, piece in enumerate(checked) if isinstance(piece, Region)}
        if not regions:
            raise next(piece for piece in checked if isinstance(piece, EmptyRegion))
        return regions


def only_region(described: Any, scheme: Scheme, subject: str) -> Region:
    """The region of a convex set. Whether a solver can find a member of it is left to its user."""
    with about(subject):
        pieces = check_set(described).pieces(Binding(scheme))
    if len(pieces) == 1 and isinstance(pieces[0], Region):
        return pieces[0]
    region, *others = regions_of(described, Binding(scheme), subject).values()
    if others:
        raise InputError(f"This takes convex sets, and {subject} is a union: design takes unions.")
    return region
