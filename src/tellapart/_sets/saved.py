"""Sets in saved files."""

from dataclasses import fields
from typing import Any

import numpy as np

from tellapart._base.errors import InputError
from tellapart._base.names import plain
from tellapart._base.vectors import is_labelled
from tellapart._schemes.saved import restore_scheme
from tellapart._schemes.scheme import Scheme
from tellapart._sets.balls import Contaminated, HellingerBall, KLBall, ReverseKLBall, TVBall
from tellapart._sets.base import Both, Either, Set, Sum
from tellapart._sets.basic import Box, Constraints, Ellipsoid, Hull, Outside, Point, Polytope
from tellapart._sets.built import Image, Scaled
from tellapart._sets.convex import Compiled, Convex
from tellapart._sets.learned import Learned

_PLAIN = (Point, Box, Outside, Ellipsoid, Polytope, Hull, Image, Scaled, Compiled, Both, Either, Sum)
_KINDS = {
    kind.__name__: kind for kind in (*_PLAIN, Contaminated, TVBall, KLBall, ReverseKLBall, HellingerBall)
}
_MOST_SPARSE_SIDE = 20_000_000


class _Table:
    """A saved data frame, as much of one as the sets read."""

    def __init__(self, values: Any, columns: list[Any], index: list[Any]) -> None:
        self.values, self.columns, self.index = np.array(values, dtype=np.float64), columns, index
        self.shape = self.values.shape

    def to_numpy(self) -> Any:
        return self.values

    def __array__(self, *_: Any, **__: Any) -> Any:
        return self.values


def saved_form(value: Any, size: int, samples: dict[int, int]) -> Any:
    """JSON for a set or one of its fields. `samples` numbers each `Learned` by its id."""
    if isinstance(value, Learned):
        return {"learned": samples[id(value)]}
    if isinstance(value, Constraints):
        return {"constraints": value.constraints}
    if isinstance(value, Set):
        value = value.compiled(size) if isinstance(value, Convex) else value
        size = np.shape(value.matrix)[1] if isinstance(value, Image) else size
        given = {f.name: saved_form(getattr(value, f.name), size, samples) for f in fields(value)}
        return {"kind": type(value).__name__, **given}
    if isinstance(value, Scheme):
        return {"scheme": value.as_saved()}
    if hasattr(value, "tocoo"):
        entries = value.tocoo()
        return {"sparse": entries.shape, "rows": entries.row, "columns": entries.col, "values": entries.data}
    if hasattr(value, "columns"):
        labels = [[plain(label) for label in side] for side in (value.columns, getattr(value, "index", ()))]
        return {"table": value.to_numpy().astype(np.float64), "columns": labels[0], "index": labels[1]}
    if is_labelled(value):
        return {"named": [[name, float(entry)] for name, entry in value.items()]}
    if isinstance(value, list | tuple):
        return [saved_form(entry, size, samples) for entry in value]
    return value if value is None or isinstance(value, str | int) else np.asarray(value, dtype=np.float64)


def restore_form(saved: Any, samples: list[Learned]) -> Any:
    """The inverse of `saved_form`."""
    if isinstance(saved, list):
        return [restore_form(entry, samples) for entry in saved]
    if not isinstance(saved, dict):
        return float(saved) if saved in ("inf", "-inf") else saved
    if "kind" in saved:
        given = {name: restore_form(value, samples) for name, value in saved.items() if name != "kind"}
        return Either(tuple(given["parts"])) if saved["kind"] == "Either" else _KINDS[saved["kind"]](**given)
    if "learned" in saved:
        return samples[saved["learned"]]
    if "constraints" in saved:
        return Constraints(*saved["constraints"])
    if "scheme" in saved:
        return restore_scheme(saved["scheme"])
    if "sparse" in saved:
        from scipy import sparse

        if max(saved["sparse"]) > _MOST_SPARSE_SIDE:
            raise InputError(f"A sparse matrix may have at most {_MOST_SPARSE_SIDE:,} rows and columns.")
        return sparse.coo_array((saved["values"], (saved["rows"], saved["columns"])), tuple(saved["sparse"]))
    if "table" in saved:
        return _Table(saved["table"], saved["columns"], saved["index"])
    return {name: float(entry) for name, entry in saved["named"]}
