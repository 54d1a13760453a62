"""From a named set to its regions, with errors that name the hypothesis."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from tellapart._base.errors import InputError
from tellapart._regions.region import EmptyRegion, Region
from tellapart._schemes.scheme import Scheme
from tellapart._sets.base import Binding, Set, attempt, check_set

_LARGEST = 1e60


@contextmanager
def about(subject: str) -> Iterator[None]:
    """Say which set an error is about. `subject` is like 'hypothesis "in spec"'."""
    try:
        yield
    except EmptyRegion as empty:
        raise InputError(f"{capitalised(subject)} is empty: {empty}.") from None
    except InputError as error:
        message = str(error)
        raise InputError(
            f"In {subject}: "
            f"{message[0].lower() + message[1:] if message.startswith(('The ', 'A ')) else message}"
        ) from None
    except RecursionError:
        raise InputError(f"In {subject}: the sets are nested too deeply.") from None


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def _inhabited(region: Region) -> Region:
    ends = np.abs([region.lower, region.upper])
    if ends[ends < np.inf].max(initial=0.0) > _LARGEST:
        raise InputError(f"A value is above {_LARGEST:g}: use other units.")
    _ = region.member
    return region


def inhabited_pieces(described: Set, binding: Binding) -> list[Region | EmptyRegion]:
    """A set's pieces, each with a member, or proved to have none."""
    return [attempt(_inhabited, piece) for piece in described.pieces(binding)]


def only_region(described: Any, scheme: Scheme, subject: str) -> Region:
    """The region of a convex set. Whether a solver can find a member of it is left to its user."""
    with about(subject):
        pieces = check_set(described).pieces(Binding(scheme))
        if len(pieces) > 1:
            pieces = [attempt(_inhabited, piece) for piece in pieces]
        regions = [piece for piece in pieces if isinstance(piece, Region)]
        if len(regions) > 1:
            raise InputError("A union is not convex, and only design takes one.")
        if not regions:
            raise next(piece for piece in pieces if isinstance(piece, EmptyRegion))
        return regions[0]
