"""The members that two regions share."""

import numpy as np

from tellapart._base.arrays import Floats, Ints
from tellapart._conic.program import Program
from tellapart._regions.box import BoxRegion, SimplexBox
from tellapart._regions.boxed_ball import BoxedBall, split_support
from tellapart._regions.ellipsoid import EllipsoidRegion
from tellapart._regions.linear import LinearForm
from tellapart._regions.polytope import PolytopeRegion, cut, stacked
from tellapart._regions.priced import PricedRegion
from tellapart._regions.region import Region
from tellapart._regions.variation import VariationRegion

Flat = BoxRegion | PolytopeRegion


class Intersection(Region):
    """Any two regions, known only by their conic forms."""

    def __init__(self, first: Region, second: Region) -> None:
        around = BoxRegion(np.maximum(first.lower, second.lower), np.minimum(first.upper, second.upper))
        super().__init__(around.lower, around.upper)
        self.first, self.second = first, second

    def fill(self, point: Floats) -> float:
        return max(self.first.fill(point), self.second.fill(point))

    def constrain(self, program: Program, x: Ints, factor: int | None = None) -> None:
        self.first.constrain(program, x, factor)
        self.second.constrain(program, x, factor)


class BoxedEllipsoid(Intersection):
    """A correlated ellipsoid within a box. A solver is needed only along directions that meet the bounds."""

    def __init__(self, ellipsoid: EllipsoidRegion, box: BoxRegion) -> None:
        super().__init__(box, ellipsoid)
        self._ellipsoid, self._frame = ellipsoid, box.narrowed_to(ellipsoid)

    def _maximise(self, direction: Floats) -> tuple[float, Floats | None]:
        ellipsoid, frame = self._ellipsoid, self._frame
        part = ellipsoid.turned_to_sum_one(direction) if frame.sums_to_one else direction
        member = ellipsoid.farthest(part)
        within = ((self.lower <= member) & (member <= self.upper)).all()
        if not within or (frame.sums_to_one and abs(member.sum() - 1) > 1e-12):
            return super()._maximise(direction)
        return float(split_support(ellipsoid, frame, direction[None], part[None])[0]), member


class Sliced(PricedRegion):
    """A region with a closed form, cut by a polytope's rows. The two already imply the polytope's bounds."""

    def __init__(self, base: Region, polytope: PolytopeRegion) -> None:
        super().__init__(np.maximum(base.lower, polytope.lower), np.minimum(base.upper, polytope.upper))
        self.base, self.polytope = base, polytope

    def fill(self, point: Floats) -> float:
        return self.base.fill(point)

    def support_given(self, directions: Floats, prices: Floats) -> Floats:
        return self.polytope.priced_support(directions, prices, self.base)

    def linear_form(self) -> LinearForm | None:
        form = self.base.linear_form()
        return form and self.polytope.cut_form(form)

    def constrain(self, program: Program, x: Ints, factor: int | None = None) -> None:
        self.base.constrain(program, x, factor)
        self.polytope.constrain_rows(program, x, factor)


def intersect(first: Region, second: Region) -> Region:
    """The common members, in a closed form where there is one."""
    if isinstance(first, Flat) and isinstance(second, Flat):
        return _both_flat(first, second)
    for ball, flat in ((first, second), (second, first)):
        if not isinstance(flat, Flat):
            continue
        if isinstance(ball, Sliced):
            return intersect(ball.base, _both_flat(ball.polytope, flat))
        if boxed := _within(ball, _box_of(flat)):
            return Sliced(boxed, flat) if isinstance(flat, PolytopeRegion) else boxed
        if isinstance(ball, EllipsoidRegion) and isinstance(flat, BoxRegion):
            return BoxedEllipsoid(ball, flat)
        if ball.closed_form and isinstance(flat, SimplexBox) and _only_the_sum_binds(ball, flat):
            ones = np.ones((1, flat.size))
            return Sliced(
                ball, PolytopeRegion(BoxRegion(flat.lower, flat.upper), ones, np.ones(1), np.ones(1, bool))
            )
    return Intersection(first, second)


def _only_the_sum_binds(region: Region, box: BoxRegion) -> bool:
    return bool((region.lower >= box.lower).all() and (np.minimum(region.upper, 1.0) <= box.upper).all())


def _box_of(flat: Flat) -> BoxRegion:
    return flat.box if isinstance(flat, PolytopeRegion) else flat


def _both_boxes(first: BoxRegion, second: BoxRegion) -> BoxRegion:
    return first.narrowed_to(second) if first.sums_to_one else second.narrowed_to(first)


def _within(ball: Region, box: BoxRegion) -> Region | None:
    if isinstance(ball, VariationRegion) and box.sums_to_one:
        return ball.within(box)
    if isinstance(ball, BoxedBall):
        return _within(ball.ball, _both_boxes(ball.box, box))
    return BoxedBall(ball, ball.bowl, box) if ball.bowl and ball.bowl.suits(box.upper) else None


def _both_flat(first: Flat, second: Flat) -> Region:
    box = _both_boxes(_box_of(first), _box_of(second))
    cuts = [region for region in (first, second) if isinstance(region, PolytopeRegion)]
    if not cuts:
        return box
    rows = stacked([region.rows for region in cuts])
    limits = np.concatenate([region.limits for region in cuts])
    return cut(box, rows, limits, np.concatenate([region.is_equality for region in cuts]))
