"""The exceptions that reach users."""

from importlib import import_module
from types import ModuleType
from typing import Any


class TellapartError(Exception):
    """The base of every error that tellapart raises."""


class InputError(TellapartError, ValueError):
    """An input is wrong. The message names it, says what is wrong, and gives the mend."""


class OverlapError(InputError):
    """Two hypotheses cannot be told apart. `shared` is a parameter in both, where there is one."""

    def __init__(self, message: str, shared: Any = None) -> None:
        super().__init__(message)
        self.shared = shared


class SolverError(TellapartError):
    """Nothing could be proved."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise TellapartError(
            f"This needs {module.partition('.')[0]}, which is not installed. In tellapart's source folder "
            f'run: pip install ".[{extra}]" (or just: pip install {module.partition(".")[0]})'
        ) from error
