"""What an approximate pair costs: the error of its likelihood-ratio test over the whole sets."""

import math
from dataclasses import dataclass, fields, replace
from typing import Any, Literal

import numpy as np

from tellapart._base.arrays import EPS, Floats
from tellapart._base.errors import InputError
from tellapart._base.normal import log_normal_tail
from tellapart._regions.region import Region
from tellapart._schemes.detector import Detector
from tellapart._schemes.scheme import Scheme
from tellapart._sets.base import Set
from tellapart._sets.binding import about
from tellapart._solve.pair import SUBJECTS, Pair
from tellapart._solve.rivals import Rivals, exp_above

# How far outside its set a parameter may lie and still count as inside, relative to the pair's gap.
_INSIDE = 1e-6


@dataclass(frozen=True, eq=False, repr=False)
class InexactBounds:
    """`error` is the worst error, on one unit of n, of the test that goes by the sign of `detector`.

    `detector` is half the pair's log likelihood ratio. `basis` says that `error` is "exact" (Gaussian) or a
    "proved" bound. Both errors of `balanced`, the same weights with the best offset, are proved to be at most
    exp(−n·distance_lower). `inside` says whether each parameter lies in its set.

    The rest is for Gaussians, with the equation numbers of Dalalyan's discussion. A separation is
    ‖Σ^(−½)(p − q)‖. `best_error` (eq. 8) and `best_separation` are those of the hardest pair. `delta` is by
    how much the pair misses the optimality condition, and `normalised_delta` is that over separation². The
    ranges (eq. 9 and 10) hold the separation, and the bounds are proved for `error`. Each is None unless the
    pair is inside and its own condition holds.
    """

    error: float
    basis: Literal["exact", "proved"]
    detector: Detector
    balanced: Detector
    distance_lower: float
    inside: bool
    separation: float | None = None
    best_separation: float | None = None
    best_error: float | None = None
    delta: float | None = None
    normalised_delta: float | None = None
    separation_range: tuple[float, float] | None = None
    normalised_range: tuple[float, float] | None = None
    pair_bound: float | None = None
    delta_bound: float | None = None
    normalised_bound: float | None = None

    def __repr__(self) -> str:
        values = ((field.name, getattr(self, field.name)) for field in fields(self))
        shown = (f"{name}={value!r}" for name, value in values if not isinstance(value, Detector | None))
        return f"InexactBounds({', '.join(shown)})"


def inexact_bounds(scheme: Scheme, first: Set, second: Set, pair: Any) -> InexactBounds:
    """How badly the likelihood-ratio test of an approximate pair, (p, q), can err on two convex sets."""
    rivals = Rivals.of(scheme, first, second)
    for region, subject in zip(rivals.regions, SUBJECTS, strict=True):
        with about(subject):
            _ = region.member
    p, q = _parameters(scheme, pair)
    detector = _likelihood_ratio(scheme, p, q)
    moments = rivals.log_losses(detector.weights, detector.offset)
    finite = math.isfinite(sum(moments))
    shift = (moments[0] - moments[1]) / 2 if finite else 0.0
    found = InexactBounds(
        error=exp_above(min(max(moments), 0.0), most=1.0),
        basis="proved",
        detector=detector,
        balanced=Detector(detector.weights, detector.offset + shift),
        distance_lower=max(0.0, -sum(moments) / 2 - 4 * EPS * sum(map(abs, moments))) if finite else 0.0,
        inside=all(map(_holds, rivals.regions, (p, q), (q, p))),
    )
    return _gaussian(found, rivals, p, q) if scheme.least < 0 else found


def _parameters(scheme: Scheme, pair: Any) -> tuple[Floats, Floats]:
    if isinstance(pair, Pair):
        pair = pair.first, pair.second
    if not (isinstance(pair, tuple | list) or (isinstance(pair, np.ndarray) and pair.ndim)) or len(pair) != 2:
        raise InputError("The pair must be two parameters, (p, q): one for each set.")
    p, q = map(scheme.parameter, pair, ("The pair's first parameter", "The pair's second parameter"))
    if not scheme.distance(p, q) > 0:
        raise InputError("The pair's two parameters are the same, so they give no test.")
    return p, q


def _likelihood_ratio(scheme: Scheme, p: Floats, q: Floats) -> Detector:
    weights = scheme.weights(p, q)
    if scheme.least < 0:
        return Detector(weights, -float(weights @ (p + q)) / 2)
    weights = np.where((p == 0) != (q == 0), np.copysign(np.inf, weights), weights)
    return Detector(weights, 0.0 if scheme.sums_to_one else float((q - p).sum()) / 2)


def _holds(region: Region, point: Floats, rival: Floats) -> bool:
    # A region's tolerance is relative to the point, which may be far larger than the gap.
    size, gap = float(np.abs(point).max()), float(np.abs(point - rival).max())
    return region.contains(point, _INSIDE * min(0.1, gap / size if size else 1.0))


def _tail(z: float) -> float:
    return exp_above(float(log_normal_tail(max(z, -40.0))), most=1.0)


def _gaussian(found: InexactBounds, rivals: Rivals, p: Floats, q: Floats) -> InexactBounds:
    scheme, (first, second), weights = rivals.scheme, rivals.regions, found.detector.weights
    own = math.sqrt(8 * scheme.distance(p, q))
    misses = [
        2 * float(region.support(toward[None])[0] - toward @ x + 4 * EPS * np.abs(toward) @ np.abs(x))
        for region, toward, x in ((first, -weights, p), (second, weights, q))
    ]
    hardest = rivals.hardest_pair()
    # The best separation is only known to lie between these, so each bound takes the end that is safe for it.
    least, most = math.sqrt(8 * hardest.distance_lower), math.sqrt(8 * hardest.distance)
    error = _tail(own / 2 - max(misses) / own)
    inside = found.inside and min(misses) >= -_INSIDE * own**2 and own >= least * (1 - _INSIDE)
    delta = sum(max(miss, 0.0) for miss in misses) if inside else sum(misses)
    share = delta / own**2
    found = replace(
        found,
        error=error,
        basis="exact",
        inside=inside,
        separation=own,
        best_separation=most,
        best_error=_tail(least / 2),
        delta=delta,
        normalised_delta=share,
    )
    if not inside:
        return found

    # `inside` has a tolerance, so the figures that are known outright cover what that lets through.
    def bound(z: float) -> float:
        return max(_tail(z), error)

    def span(low: float, high: float) -> tuple[float, float]:
        return min(max(low, 0.0), own), max(high, own)

    root, part = math.sqrt(delta), math.sqrt(share)
    return replace(
        found,
        separation_range=span(least - root, most + root),
        normalised_range=span(least / (1 + part), most / (1 - part)) if part < 1 else None,
        pair_bound=bound(own / 2 - delta / own),
        delta_bound=bound((least - root) / 2 - delta / (least - root)) if root < least else None,
        normalised_bound=bound((0.5 - share) * least / (1 + part)) if share <= 0.5 else None,
    )
