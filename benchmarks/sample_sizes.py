"""How many observations the sharp and sequential tests need: python -m benchmarks.sample_sizes [SEED]."""

import json
import secrets
import sys
from pathlib import Path

import numpy as np

import tellapart as ta
from tests.enumeration import reference_hypotheses
from tests.random_sets import random_set

FAMILIES = {
    "boxes, total variation, contamination": ["box", "tv", "contaminated"],
    "divergence balls": ["kl", "reverse-kl", "hellinger"],
    "hulls of 4 points": ["hull"],
    "polytopes of 1 or 4 rows": ["halfspace", "polytope"],
}
PROBLEMS = 60


def random_ratios(rng, kinds):
    while True:
        scheme, kind = ta.Discrete(int(rng.integers(4, 31))), rng.choice(kinds)
        p, q = rng.dirichlet(np.full(scheme.size, 3.0), 2)
        q, width = p + (q - p) * rng.uniform(0.15, 0.8), rng.uniform(0.1, 0.35)
        hypotheses = {
            0: random_set(rng, scheme, kind, p, q, width).set,
            1: random_set(rng, scheme, kind, q, p, width).set,
        }
        try:
            published = ta.design(scheme, hypotheses, method="published").n
        except ta.OverlapError:
            continue
        test = ta.design(scheme, hypotheses)
        if published > 200 and len(np.unique(test.rule().scores)) > 2:
            return test.n / published, test.n / test.n_floor


def mean_stop(rng, test, pair):
    """The larger of the mean n under each member of the hardest pair."""
    streams = (
        rng.choice(test.scheme.size, (2000, 8 * test.n), p=truth) for truth in (pair.first, pair.second)
    )
    return max(np.mean([test.sequential().update(each).n for each in some]) for some in streams)


def main():
    seed = int(sys.argv[1]) if len(sys.argv) > 1 else secrets.randbelow(10**6)
    rng = np.random.default_rng(seed)
    print(
        f"Seed {seed}.\n\n| sets | n / published n: median, 9 in 10, worst | n / floor: median, 9 in "
        "10, worst |\n|---|--:|--:|"
    )
    for name, kinds in FAMILIES.items():
        ratios = np.quantile([random_ratios(rng, kinds) for _ in range(PROBLEMS)], [0.5, 0.9, 1], axis=0).T
        print(
            f"| {name} | " + " | ".join(", ".join(f"{x:.3f}" for x in row) for row in ratios) + " |",
            flush=True,
        )
    print("\n| problem | risk | published | sharp | floor | sequential, mean |\n|---|--:|--:|--:|--:|--:|")
    for case in json.loads((Path(__file__).parents[1] / "tests/reference/sample-sizes.json").read_text())[
        "cases"
    ]:
        scheme, hypotheses = ta.Discrete(case["symbols"]), reference_hypotheses(case)
        for risk in (0.05, 0.01):
            test, published = (
                ta.design(scheme, hypotheses, risk=risk, method=m) for m in ("sharp", "published")
            )
            mean = mean_stop(rng, test, ta.hardest_pair(scheme, *hypotheses.values()))
            print(
                f"| {case['name']} | {risk} | {published.n} | {test.n} | {test.n_floor} | {mean:.0f} "
                f"({mean / test.n:.2f}) |"
            )


main()
