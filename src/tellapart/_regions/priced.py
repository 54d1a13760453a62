"""Regions cut by rows, whose support is a closed form once the rows have prices."""

from functools import cached_property

import numpy as np

from tellapart._base.arrays import Floats
from tellapart._regions.central_path import Gain, central_path
from tellapart._regions.linear import LinearForm
from tellapart._regions.region import Region

# Up to this many entries, Clarabel finds the prices sooner.
_SMALL = 100


class PricedRegion(Region):
    """Subclasses give `linear_form` and `support_given`."""

    @cached_property
    def _bounded_form(self) -> LinearForm | None:
        form = self.linear_form() if self.size > _SMALL else None
        return form if form and np.isfinite(form.lower).all() else None

    def _maximise(self, direction: Floats) -> tuple[float, Floats | None]:
        if (form := self._bounded_form) and (scale := float(np.abs(direction).max())):
            with np.errstate(all="ignore"):
                for z, prices in central_path(form, Gain(form.pulled_back(direction / scale)), 2e-9):
                    bound, member = self.support_given(direction[None], prices * scale)[0], form.point(z)
                    room = 1e-8 * np.abs(direction) @ np.abs(member) + 1e-15 * scale
                    if abs(bound - direction @ member) <= room:
                        return float(bound), member
        return super()._maximise(direction)
