"""The options of the rules. They are apart from the rules themselves, which load SciPy."""

from typing import Any, Literal, TypeAlias

from tellapart._base.errors import InputError
from tellapart._base.names import check_choice
from tellapart._base.vectors import as_number

RULES = ("dirichlet", "plugin")
Smoothing: TypeAlias = float | Literal["auto"]


def check_rule(rule: Any, smoothing: Any = "auto") -> tuple[str, Smoothing]:
    """The two options, as `fit_rule` takes them."""
    check_choice("rule", rule, RULES)
    if not isinstance(smoothing, str):
        return rule, as_number(smoothing, "The smoothing", low=0, high=1e100)
    if smoothing != "auto":
        raise InputError(f'The smoothing must be "auto" or a number of at least 0, not {smoothing!r}.')
    return rule, "auto"
