"""What the pictures share: the axes, the styles, and users' names as plain text."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from tellapart._base.errors import InputError, import_extra
from tellapart._base.text import shown
from tellapart._decide.test import Test
from tellapart._schemes.scheme import Scheme

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.text import Text

# With more hypotheses than this, a line and a name for each could not be read.
MOST_NAMED = 8
GREY = "0.4"
_DASHES = ("-", "--", "-.", (0, (3, 1, 1, 1, 1, 1)))
_LONGEST_NAME = 28


def check_test(test: Any) -> Test:
    if not isinstance(test, Test):
        raise InputError(f"Expected a test, from design or load, not a {type(test).__name__}.")
    return test


def axes_for(ax: "Axes | None") -> "Axes":
    if ax is not None and not isinstance(ax, import_extra("matplotlib.axes", "plot").Axes):
        raise InputError(f"ax must be one Matplotlib Axes, not a {type(ax).__name__}.")
    axes: Axes = ax or import_extra("matplotlib.pyplot", "plot").subplots(layout="constrained")[1]
    axes.grid(alpha=0.25)
    axes.set_axisbelow(True)
    return axes


def style(at: int) -> dict[str, Any]:
    """A hypothesis's colour, with dashes that tell it from the next in black and white."""
    return {"color": f"C{at % 10}", "linestyle": _DASHES[at % len(_DASHES)]}


def short(name: object) -> str:
    """A name cut in the middle, since long names tend to differ at an end."""
    text, half = shown(name), _LONGEST_NAME // 2
    return text if len(text) <= _LONGEST_NAME else f"{text[:half]}…{text[1 - half :]}"


def named(name: object) -> str:
    return f'"{short(name)}"'


def n_label(scheme: Scheme) -> str:
    return "observations, n" if scheme.whole_n else "exposure, n"


def parameter_noun(scheme: Scheme, *, plural: bool = False) -> str:
    noun = {"discrete": "probability", "poisson": "rate", "gaussian": "mean"}[scheme.kind]
    return noun.replace("ty", "tie") + "s" if plural else noun


def as_text(*texts: "Text") -> None:
    """Draw these as typed: no mathtext or TeX, and in a font that has their letters if one is installed."""
    for text in texts:
        text.set_parse_math(False)
        text.set_usetex(False)
        if extra := {_font_with(letter) for letter in text.get_text() if ord(letter) > 0x52F} - {""}:
            text.set_fontfamily([*text.get_fontfamily(), *sorted(extra)])


@cache
def _font_with(letter: str) -> str:
    fonts = import_extra("matplotlib.font_manager", "plot")
    upright = (f for f in fonts.fontManager.ttflist if f.style == "normal" and "Last Resort" not in f.name)
    for font in sorted(upright, key=lambda f: (f.name != "DejaVu Sans", "Sans" not in f.name, f.name)):
        try:
            if fonts.get_font(font.fname).get_char_index(ord(letter)):
                return str(font.name)
        except (OSError, RuntimeError):
            continue  # Matplotlib's list may name a font that is gone
    return ""


def label(axes: "Axes", x: str, y: str) -> None:
    as_text(axes.set_xlabel(x), axes.set_ylabel(y))


def legend(axes: "Axes", entries: Sequence[tuple[Any, str]], **options: Any) -> None:
    """Labels are set afterwards, since Matplotlib before 3.10 hides one that starts with an underscore."""
    box = axes.legend([handle for handle, _ in entries], ["?"] * len(entries), fontsize="small", **options)
    for text, (_, words) in zip(box.get_texts(), entries, strict=True):
        text.set_text(words)
    as_text(*box.get_texts())
