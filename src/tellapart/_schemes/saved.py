"""Schemes in saved files."""

from collections.abc import Mapping
from typing import Any

from tellapart._schemes.discrete import Discrete
from tellapart._schemes.gaussian import Gaussian
from tellapart._schemes.poisson import Poisson
from tellapart._schemes.scheme import Scheme


def restore_scheme(saved: Mapping[str, Any]) -> Scheme:
    """The inverse of `Scheme.as_saved`."""
    if saved["kind"] == "gaussian":
        return Gaussian(saved["names"], covariance=saved["covariance"])
    return {"discrete": Discrete, "poisson": Poisson}[saved["kind"]](saved["names"])
