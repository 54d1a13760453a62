"""What a table needs from a file format."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeVar

from tellapart._base.arrays import Floats, Ints
from tellapart._files.fields import Cells, Field

HEAD_ROWS = 300
Result = TypeVar("Result")


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Request:
    """What to read. With `tally`, order is free, so equal rows may be given once with their number."""

    fields: Sequence[Field]
    width: int
    after_line: int
    tally: bool


class Block(NamedTuple):
    """Regular rows by column: one `Cells` per field. A tallied block has `repeats` and no true `lines`."""

    cells: list[Cells]
    lines: Ints
    repeats: Floats | None = None


class Source(Protocol):
    """`head` is the first rows. `separator` is the one between cells, or "," where cells are typed."""

    head: list[Row]
    separator: str

    def pieces(
        self, request: Request, quickly: Callable[[Block], Result | None]
    ) -> Iterator[Result | list[Row]]:
        """The file in order: `quickly` of each regular block, and the rows wherever that gives None."""
        ...
