"""The training sample of a learned set, typed into a problem file or kept in a table."""

from collections.abc import Iterable
from dataclasses import fields
from typing import TYPE_CHECKING, Any

import numpy as np

from tellapart._base.errors import InputError
from tellapart._files.options import TableOptions
from tellapart._files.toml_values import Value

if TYPE_CHECKING:
    from tellapart._files.data import Data

MOST_CELLS = 200_000_000

_OPTIONS = [option.name for option in fields(TableOptions) if option.name != "by"]


def training_data(value: Value, scheme: Any) -> dict[str, Any]:
    """The arguments of `Learned`. Rows stay rows, in order, so that their spread can be checked."""
    if isinstance(value.raw, dict) and "file" not in value.raw:
        return _typed_in(value, scheme)
    from tellapart._files.data import open_data

    path, given = value.path(_OPTIONS)
    ignore = given.pop("ignore", None)
    options = {key: str(v.raw) if type(v.raw) in (int, float) else v.text() for key, v in given.items()}
    ignored = [] if ignore is None else [item.text() for item in ignore.items()]
    with value.blamed():
        try:
            with open_data(path, scheme, TableOptions(**options, ignore=ignored)) as data:
                return _sample(data)
        except InputError as error:
            message = str(error)
            for option in _OPTIONS:  # here the options are keys, not flags
                message = message.replace(f"--{option.replace('_', '-')}", f"the key {option}")
            raise InputError(message) from None


def _typed_in(value: Value, scheme: Any) -> dict[str, Any]:
    keys = {"discrete": ["counts"], "poisson": ["counts", "exposure"], "gaussian": ["mean", "n"]}[scheme.kind]
    given = value.table(["file", *keys], keys)
    first = given[keys[0]]
    in_rows = isinstance(first.raw, list) and any(isinstance(row, list | dict) for row in first.raw)
    sample = {keys[0]: first.matrix(columns=scheme.names) if in_rows else first.vector(scheme.names)}
    return sample | ({"n": given[keys[1]].vector(None)} if keys[1:] else {})


def _sample(data: "Data") -> dict[str, Any]:
    from tellapart._files.steps import has_steps, steps
    from tellapart._files.totals import add_up

    if not has_steps(data) or (data.kind == "poisson" and not data.layout.values and data.times is None):
        return add_up(data).as_data(data.kind)
    parts, cells = [], 0
    for part in steps(data):
        parts.append(part)
        if (cells := cells + part.size * (1 if part.codes is not None else len(data.names))) > MOST_CELLS:
            raise data.table.error(f"a training table may hold {MOST_CELLS:,} numbers: use a part of it")
    if parts[0].codes is not None:
        return {"observations": np.array(list(data.names), object)[_joined(part.codes for part in parts)]}
    return {key: _joined(part.data[key] for part in parts) for key in parts[0].data}


def _joined(arrays: Iterable[Any]) -> Any:
    return np.concatenate(list(arrays))
