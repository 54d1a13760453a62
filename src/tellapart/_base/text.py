"""Numbers, names and tables as people read them."""

from collections.abc import Iterable, Sequence
from decimal import ROUND_CEILING, ROUND_HALF_EVEN, Context


def shown(name: object) -> str:
    """A user's name or symbol, with anything that a terminal would act on spelled out."""
    if (text := str(name)).isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def quoted(name: object) -> str:
    return f'"{shown(name)}"'


def chance(probability: float, *, upper_bound: bool = False) -> str:
    """A probability to three figures. An upper bound is rounded up, so that it stays true."""
    rounding = ROUND_CEILING if upper_bound else ROUND_HALF_EVEN
    value = float(Context(prec=3, rounding=rounding).create_decimal(repr(float(probability))))
    return f"{100 * value:.3g}%" if value >= 1e-4 or value == 0 else f"{value:.3g}"


def amount(number: float) -> str:
    """A count with thousands separators, or any other number to six figures."""
    return f"{int(number):,}" if float(number).is_integer() and abs(number) < 1e18 else f"{number:,.6g}"


def listing(items: Iterable[str], most: int = 6) -> str:
    """ "a, b and c", cut short after `most`."""
    parts = list(items)
    if len(parts) > most:
        parts = [*parts[: most - 1], f"{len(parts) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def table(header: Sequence[object], rows: Iterable[Sequence[object]], *, indent: str = "  ") -> str:
    """Aligned columns: the first to the left, the others to the right."""
    cells = [[shown(cell) for cell in row] for row in [header, *rows]]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    lines = (
        "  ".join(c.rjust(w) if at else c.ljust(w) for at, (c, w) in enumerate(zip(row, widths, strict=True)))
        for row in cells
    )
    return "\n".join((indent + line).rstrip() for line in lines)
