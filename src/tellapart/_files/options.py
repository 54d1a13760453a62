"""What the user says about a table of data, where the table itself cannot show it."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class TableOptions:
    """Columns go by name or by number. `size_column` and `exposure` may instead be an amount.

    `events` is "" when the times are in `column`, or in the only column that could hold them.
    """

    column: str | None = None
    count_column: str | None = None
    size_column: str | None = None
    symbol: str | None = None
    exposure: str | None = None
    events: str | None = None
    period: str | None = None
    by: str | None = None
    sheet: str | None = None
    ignore: Sequence[str] = ()

    def columns(self) -> list[str]:
        """The words that the header should hold."""
        given = (self.column, self.count_column, self.size_column, self.exposure, self.events, self.by)
        return [name for name in (*given, *self.ignore) if name and any(map(str.isalpha, name))]
