"""Event times, as the number of the period that each falls in."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np

from tellapart._base.arrays import Floats
from tellapart._base.errors import InputError
from tellapart._base.text import listing, quoted
from tellapart._files.fields import BadCell, Cells, Field, Numbers, require_filled
from tellapart._files.numbers import parse_number

_UNITS = {"year": "Y", "month": "M", "week": "D", "day": "D", "hour": "h", "minute": "m", "second": "s"}
_YEAR_FIRST = re.compile(r"(\d{4})[-./](\d\d?)[-./](\d\d?)(?!\d)(.*)")
_YEAR_LAST = re.compile(r"(\d\d?)([-./])(\d\d?)\2(\d{4})(?!\d)(.*)")
_MONTH_NAMED = re.compile(r"(?:(\d\d?)[ .-]+)?([A-Za-z]{3,9})[ .-]+(?:(\d\d?),? )?(\d{4})(?!\d)(.*)")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_CLOCK = re.compile(r"[ T,]+(\d\d?)(:\d\d.*?) ?([AP]M)?", re.IGNORECASE)
_MONDAY = 4  # the first after NumPy's day 0


class NumberPeriods(Numbers):
    """Times that are plain numbers. Periods start at the multiples of `length`, which is their exposure."""

    def __init__(self, column: int, period: str) -> None:
        super().__init__(column)
        self._years = period.lower().removesuffix("s") == "year"
        length = 1.0 if self._years else parse_number(period)
        if length is None or length <= 0:
            raise InputError(
                f"The times are plain numbers, so --period must be a number above 0 in the same unit, "
                f"not {quoted(period)}."
            )
        self.length = length

    def read(self, cells: Cells) -> Floats:
        with np.errstate(over="ignore"):
            periods = super().read(cells) / self.length
        if self._years and (periods > 9999).any():
            raise BadCell("this is not a year: format the column as dates", int((periods > 9999).argmax()))
        if (far := np.abs(periods) > 1e14).any():
            raise BadCell("the time is over 1e14 periods from 0: give a longer --period", int(far.argmax()))
        return np.floor(periods + np.abs(periods) * 1e-15)  # 0.3 / 0.1 falls just short of 3

    def label(self, period: float) -> str:
        return f"{period * self.length:.15g}"


class DatePeriods(Field):
    """Dates, with or without a time of day. Each period of the calendar is one unit of exposure."""

    length = 1.0

    def __init__(self, column: int, period: str, sample: Sequence[str]) -> None:
        super().__init__(column)
        self._period = period.lower().removesuffix("s")
        if self._period not in _UNITS:
            raise InputError(
                f"The times are dates, so --period must be one of {listing(_UNITS, 7)}, not {quoted(period)}."
            )
        self._type = np.dtype(f"datetime64[{_UNITS[self._period]}]")
        dates = [found for cell in sample if (found := _YEAR_LAST.fullmatch(cell))]
        orders = {True for date in dates if date[2] == "." or int(date[1]) > 12}
        orders |= {False for date in dates if int(date[3]) > 12}
        self._day_first = orders.pop() if len(orders) == 1 else None

    def _seconds(self, text: str) -> float:
        require_filled(text)
        written = text = text.strip()[:60]
        if (date := _MONTH_NAMED.fullmatch(text)) and (month := date[2][:3].lower()) in _MONTHS:
            text = f"{date[4]}-{_MONTHS.index(month) + 1}-{date[1] or date[3]}{date[5]}"
        if date := _YEAR_LAST.fullmatch(text):
            if self._day_first is None:
                raise BadCell(
                    f"{quoted(text)} may have the day or the month first: write dates as 2024-01-31"
                )
            day, month = (date[1], date[3]) if self._day_first else (date[3], date[1])
            text = f"{date[4]}-{month}-{day}{date[5]}"
        if date := _YEAR_FIRST.fullmatch(text):
            rest = date[4]
            if clock := _CLOCK.fullmatch(rest):
                hour = int(clock[1]) % 12 + 12 * (clock[3].upper() == "PM") if clock[3] else int(clock[1])
                rest = f"T{hour:02}{clock[2]}"
            text = f"{date[1]}-{date[2]:0>2}-{date[3]:0>2}{rest}"
        try:
            moment = datetime.fromisoformat(text)
        except ValueError:
            raise BadCell(f"{quoted(written)} is not a date such as 2024-01-31 or 2024-01-31 14:30") from None
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() // 1

    def read(self, cells: Cells) -> Floats:
        moments = cells.mapped(self._seconds, np.int64).astype("datetime64[s]")
        periods = moments.astype(self._type).astype(np.int64)
        return ((periods - _MONDAY) // 7 if self._period == "week" else periods).astype(np.float64)

    def label(self, period: float) -> str:
        start = int(period) * 7 + _MONDAY if self._period == "week" else int(period)
        return str(np.array(start).astype(self._type)).replace("T", " ") + ":00" * (self._period == "hour")
