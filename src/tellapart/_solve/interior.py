"""The hardest pair of polytopes, balls and their images."""

from functools import partial

import numpy as np

from tellapart._regions.central_path import central_path
from tellapart._solve.certificate import Proposal, Search
from tellapart._solve.curvature import Mahalanobis, curvature_of
from tellapart._solve.gradient import gradient_path


def interior(search: Search) -> None:
    first, second = search.first.linear_form(), search.second.linear_form()
    if first is None or second is None or (curvature := curvature_of(search.scheme, first, second)) is None:
        return
    rows = len(first.limits)
    with np.errstate(all="ignore"):
        both = first.plus(second)
        boxed = not len(both.limits) and np.isfinite(both.upper - both.lower).all()
        if boxed and isinstance(curvature, Mahalanobis) and curvature.is_dense:
            for z in gradient_path(both, curvature, search.tolerance):
                if search.offer(Proposal(*curvature.pair(z))):
                    return
        for z, prices in central_path(both, curvature, search.tolerance):
            pair = curvature.pair(z)
            # The gradient is half of exp(∓weights) − 1, or half of ∓weights, so the prices double.
            supports = [
                partial(region.support_given, prices=2 * own)
                for region, own in ((search.first, prices[:rows]), (search.second, prices[rows:]))
            ]
            if search.offer(Proposal(pair[0], pair[1], curvature.weights, (supports[0], supports[1]))):
                return
