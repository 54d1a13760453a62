"""The envelope of every saved file: versioned JSON, written atomically."""

import json
import math
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from tellapart._base.errors import InputError

FilePath: TypeAlias = str | os.PathLike[str]


def jsonable(value: Any) -> Any:
    """Plain JSON values. JSON has no infinity, so it is written "inf", which `float` and NumPy read back."""
    if isinstance(value, np.ndarray):
        listed = value.tolist()
        exact = value.dtype.kind in "biuU" or (value.dtype.kind == "f" and np.isfinite(value).all())
        return listed if exact else jsonable(listed)
    if isinstance(value, np.generic):
        return jsonable(value.item())
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if is_dataclass(value) and not isinstance(value, type):
        return {f.name: jsonable(getattr(value, f.name)) for f in fields(value) if not f.name.startswith("_")}
    if isinstance(value, Mapping):
        return {str(key): jsonable(entry) for key, entry in value.items()}
    if isinstance(value, list | tuple | range):
        return [jsonable(entry) for entry in value]
    return value


def write_atomically(path: FilePath, content: bytes) -> None:
    """Replace a file in one step, so that a failure leaves the old one whole."""
    target = Path(os.path.realpath(path))
    draft = target.parent / f".{target.name}.{os.urandom(4).hex()}.tmp"
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"Cannot write {path}: it is not an ordinary file.")
        try:
            with draft.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                draft.chmod(target.stat().st_mode)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None


def write_saved(path: FilePath, kind: str, version: int, body: Mapping[str, Any]) -> None:
    """Save `body` as version `version` of the format of a `kind` of thing: "test" or "model"."""
    document = {"format": f"tellapart {kind}", "version": version, **jsonable(body)}
    write_atomically(path, json.dumps(document, allow_nan=False, separators=(",", ":")).encode())


def read_saved(path: FilePath) -> tuple[str, dict[str, Any]]:
    """The kind of thing that a saved file holds, and its content, "version" included."""
    try:
        document = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except (ValueError, RecursionError):
        raise InputError(
            f"{path} was not saved by tellapart, or is cut short: it is not valid JSON."
        ) from None
    label = document.get("format") if isinstance(document, dict) else None
    if not isinstance(label, str) or not label.startswith("tellapart "):
        raise InputError(f"{path} is not a test or a model saved by tellapart.")
    return label.removeprefix("tellapart "), document


@contextmanager
def restoring(path: FilePath, document: Mapping[str, Any], newest: int) -> Iterator[None]:
    """Guard the code that rebuilds a saved thing: check the version, and report damage as bad input."""
    version = document.get("version")
    if not isinstance(version, int) or version < 1:
        raise InputError(f"{path} is damaged: its format version is {version!r}.")
    if version > newest:
        raise InputError(
            f"{path} has format version {version!r}, and this tellapart reads up to {newest}: upgrade "
            "tellapart."
        )
    try:
        yield
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError, RecursionError) as error:
        raise InputError(f"{path} is damaged ({type(error).__name__}: {error}): save it again.") from None
