from functools import cache

import numpy as np
import pytest
from matplotlib.figure import Figure

import tellapart as ta

AWKWARD = ["<script>alert(1)</script>", r"$x\oops$", "_a", "合格 & брак"]


def _spectrum():
    channels = np.arange(1024)
    background = 0.2 * np.exp(-channels / 300)
    source = ta.Scaled(ta.Point(0.03 * np.exp(-(((channels - 660) / 20) ** 2))), 1, 50)
    learned = ta.Learned(counts=np.random.default_rng(0).poisson(20_000 * background), n=20_000)
    return ta.design(ta.Poisson(1024), {"background": learned, "source": learned + source})


def _rows():
    rng = np.random.default_rng(0)
    means = {"healthy": [0, 0, 5], "faulty": [0.8, -0.3, 5]}
    return ta.design(
        ta.Gaussian(["x", "y", "z"]), {k: ta.Learned(rng.normal(m, 1, (600, 3))) for k, m in means.items()}
    )


PROBLEMS = {
    "parts": lambda: ta.design(
        ta.Discrete(["ok", "scratch", "dent", "crack"]),
        {
            "in spec": ta.Box(upper={"scratch": 0.04, "dent": 0.02, "crack": 0.01}),
            "degraded": ta.Box(lower={"scratch": 0.06, "dent": 0.03, "crack": 0.02}),
        },
    ),
    "cans": lambda: ta.design(
        ta.Discrete(["ok", "defective"]),
        {"good": ta.Box(upper={"defective": 0.1}), "bad": ta.Box(lower={"defective": 0.2})},
        risk={"good": 0.05, "bad": 0.1},
    ),
    "awkward": lambda: ta.design(
        ta.Discrete(AWKWARD),
        {name: ta.Contaminated(np.roll([0.4, 0.2, 0.2, 0.2], at), 0.02) for at, name in enumerate(AWKWARD)},
    ),
    "union": lambda: ta.design(
        ta.Gaussian(["width", "depth"], covariance=[[0.04, 0.01], [0.01, 0.09]]),
        {
            "centred": ta.Ellipsoid([10, 4], 0.05),
            "drifted": ta.Outside(ta.Box(lower=[9.8, 3.7], upper=[10.2, 4.3])),
        },
    ),
    "grades": lambda: ta.design(
        ta.Gaussian(["size"], covariance=1),
        {at: ta.Box(lower=at, upper=at + 1) for at in range(12)},
        close=[(at, at + 1) for at in range(11)],
    ),
    "zeros": lambda: ta.design(
        ta.Poisson(["a", "b", "c"]), {"off": ta.Point([1, 2, 0]), "on": ta.Point([2, 2, 0.1])}
    ),
    "published": lambda: ta.design(
        ta.Poisson(["faults"]), {"usual": ta.Box(upper=0.5), "raised": ta.Box(lower=2)}, method="published"
    ),
    "disjoint": lambda: ta.design(ta.Discrete(2), {"zero": ta.Point([1, 0]), "one": ta.Point([0, 1])}),
    "spectrum": _spectrum,
    "rows": _rows,
}


@pytest.fixture(scope="session")
def designed():
    """The test of one of PROBLEMS, by its name."""
    return cache(lambda name: PROBLEMS[name]())


@pytest.fixture
def ax():
    return Figure(layout="constrained").subplots()
