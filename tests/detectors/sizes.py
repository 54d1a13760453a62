"""The sample sizes of one case of tests/reference/sample-sizes.json, by each loss."""

import tellapart as ta

LOSSES = "exponential", "logistic", "squared", "hinge"


def sizes_of(case, risk):
    """The proved floor, and the n of the default, of each loss and of the published test."""
    scheme = ta.Discrete(case["symbols"])
    sets = {
        side: getattr(ta, kind)(**arguments)
        for side in ("first", "second")
        for kind, arguments in case[side].items()
    }
    default = ta.design(scheme, sets, risk=risk)
    sizes = {"floor": default.n_floor, "default": default.n}
    for loss in LOSSES:
        detector = ta.minimax_detector(scheme, *sets.values(), loss=loss)
        sizes[loss] = ta.design(scheme, sets, risk=risk, detectors={("first", "second"): detector}).n
    return {**sizes, "published": ta.design(scheme, sets, risk=risk, method="published").n}
