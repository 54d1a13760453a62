"""Ordered labels for symbols, channels and hypotheses."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from tellapart._base.errors import InputError

MOST_NAMES = 20_000_000


def unknown_name(what: str, name: object, known: Iterable[object]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one."""
    from difflib import get_close_matches

    choices = list(islice(known, 20_000))
    by_text = {str(choice).casefold(): choice for choice in choices}
    nearest = get_close_matches(str(name).strip().casefold()[:200], by_text, n=1)
    if nearest:
        return InputError(f"Unknown {what} {name!r}: did you mean {by_text[nearest[0]]!r}?")
    listed = ", ".join(map(repr, choices[:8])) + (", ..." if len(choices) > 8 else "")
    return InputError(f"Unknown {what} {name!r}: the choices are {listed}.")


def plain(label: Any) -> Any:
    """A NumPy scalar as the Python value that it stands for."""
    return label.item() if isinstance(label, np.generic) else label


class Names:
    """Labels in order. Given a count, they are 0, 1, ... and take no memory.

    `what` is the singular noun that errors use: "symbol", "channel" or "hypothesis".
    """

    def __init__(self, labels: int | Iterable[Hashable], what: str) -> None:
        self.what = what
        self.labels: Sequence[Any]
        if isinstance(labels, int | np.integer) and not isinstance(labels, bool):
            if not 1 <= labels <= MOST_NAMES:
                raise InputError(f"The number of {what}s must be from 1 to {MOST_NAMES:,}, not {labels}.")
            self.labels = range(int(labels))
            return
        if isinstance(labels, str | bytes | set | frozenset) or not isinstance(labels, Iterable):
            raise InputError(
                f"Give the {what}s as a list of names, or say how many there are, not {labels!r}."
            )
        self.labels = tuple(plain(label) for label in labels)
        if not self.labels:
            raise InputError(f"The list of {what}s is empty.")
        for label in self.labels:
            if not isinstance(label, str | int | float) or label != label:
                raise InputError(f"The name of a {what} must be text or a number, not {label!r}.")
        if len(self._positions) < len(self.labels):
            twice = next(label for at, label in enumerate(self.labels) if self._positions[label] != at)
            raise InputError(f"The {what} {twice!r} is listed twice.")

    @property
    def numbered(self) -> bool:
        """Whether the labels were given as a count."""
        return isinstance(self.labels, range)

    @cached_property
    def _positions(self) -> dict[Any, int]:
        return {label: at for at, label in enumerate(self.labels)}

    def find(self, label: Any) -> int | None:
        """The position of a label, or None."""
        label = plain(label)
        if self.numbered:
            whole = isinstance(label, int) or (isinstance(label, float) and label.is_integer())
            return int(label) if whole and 0 <= label < len(self) else None
        return self._positions.get(label) if isinstance(label, Hashable) else None

    def index(self, label: Any) -> int:
        """The position of a label, or an error that suggests the nearest."""
        at = self.find(label)
        if at is None:
            raise unknown_name(self.what, plain(label), self.labels)
        return at

    def __len__(self) -> int:
        return len(self.labels)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.labels)

    def __getitem__(self, at: int | np.integer[Any]) -> Any:
        return self.labels[int(at)]

    def as_saved(self) -> int | list[Any]:
        """The constructor's first argument."""
        return len(self) if self.numbered else list(self.labels)


def check_choice(what: str, choice: object, choices: tuple[str, ...]) -> None:
    if not isinstance(choice, str) or choice not in choices:
        raise unknown_name(what, choice, choices)
