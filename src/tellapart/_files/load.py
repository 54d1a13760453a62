"""Opening a saved test or model."""

from typing import Any

from tellapart._base.errors import InputError
from tellapart._base.saved import FilePath, read_saved


def load(path: FilePath) -> Any:
    """The test or classifier that `save` wrote. The file is plain JSON, and loading never runs code."""
    kind, document = read_saved(path)
    if kind == "test":
        from tellapart._decide.saved import restore_test

        return restore_test(path, document)
    if kind == "model":
        from tellapart._learn.estimators import restore_estimator

        return restore_estimator(path, document)
    raise InputError(f"{path} holds a {kind!r}, which this tellapart cannot open: upgrade tellapart.")
