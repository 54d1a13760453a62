"""Neighbourhoods of a distribution, for the discrete scheme."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

from tellapart._base.arrays import EPS, Floats
from tellapart._base.errors import InputError
from tellapart._base.vectors import as_number
from tellapart._regions.divergence import HellingerRegion, KLRegion, ReverseKLRegion
from tellapart._regions.region import Region
from tellapart._regions.variation import VariationRegion
from tellapart._sets.base import Binding, Described


def _center(neighbourhood: "Contaminated | Ball", binding: Binding) -> Floats:
    if not binding.scheme.sums_to_one:
        raise InputError(
            f"{type(neighbourhood).__name__} is for the Discrete scheme: use a Box or an Ellipsoid here."
        )
    return binding.scheme.parameter(neighbourhood.center, "The center")


@dataclass(frozen=True, eq=False, repr=False)
class Contaminated(Described):
    """(1 − fraction)·center + fraction·anything."""

    center: Any
    fraction: float

    def region(self, binding: Binding) -> Region:
        center = _center(self, binding)
        fraction = as_number(self.fraction, "The fraction", low=0, high=1)
        return binding.box(center * (1 - fraction - 2 * EPS)) if fraction else binding.box(center, center)


@dataclass(frozen=True, eq=False, repr=False)
class Ball(Described):
    center: Any
    radius: float
    # From this radius on, the ball holds every distribution.
    whole = math.inf

    @abstractmethod
    def _region(self, center: Floats, radius: float) -> Region: ...

    def region(self, binding: Binding) -> Region:
        center = _center(self, binding)
        radius = as_number(self.radius, "The radius", low=0)
        if radius == 0:
            return binding.box(center, center)
        return binding.box() if radius >= self.whole else self._region(center, max(radius, 1e-60))


class TVBall(Ball):
    """½‖x − center‖₁ ≤ radius."""

    whole = 1.0

    def _region(self, center: Floats, radius: float) -> Region:
        return VariationRegion(center, radius)


class KLBall(Ball):
    """D(x‖center) ≤ radius."""

    def _region(self, center: Floats, radius: float) -> Region:
        return KLRegion(center, min(radius, 1000.0))


class ReverseKLBall(Ball):
    """D(center‖x) ≤ radius."""

    whole = 700.0

    def _region(self, center: Floats, radius: float) -> Region:
        return ReverseKLRegion(center, radius)


class HellingerBall(Ball):
    """½ Σ (√x − √center)² ≤ radius²."""

    whole = 1.0

    def _region(self, center: Floats, radius: float) -> Region:
        return HellingerRegion(center, radius)
