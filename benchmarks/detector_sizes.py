"""Print the n that each loss's minimax detector needs, on the cases of tests/reference/sample-sizes.json."""

import json
from pathlib import Path

import tellapart as ta

CASES = Path(__file__).resolve().parents[1] / "tests" / "reference" / "sample-sizes.json"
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


def main():
    columns = "floor", "default", *LOSSES, "published"
    print(f"| case | risk | {' | '.join(columns)} |\n|---|{'--:|' * (len(columns) + 1)}")
    for case in json.loads(CASES.read_text())["cases"]:
        for risk in (0.05, 0.01):
            sizes = sizes_of(case, risk)
            print(f"| {case['name']} | {risk:.0%} | {' | '.join(f'{sizes[name]:,}' for name in columns)} |")


if __name__ == "__main__":
    main()
