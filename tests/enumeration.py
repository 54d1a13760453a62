"""Exact error probabilities, by listing every sample."""

from itertools import combinations, product

import numpy as np
from scipy import stats


def every_count_vector(size, n):
    bars = np.array(list(combinations(range(n + size - 1), size - 1)))
    return np.diff(bars, prepend=-1, append=n + size - 1) - 1


def true_errors(test, n, truths):
    """The chance that `decide_many` is wrong at each (name, parameter). Poisson's far tail is left out."""
    size = test.scheme.size
    if test.scheme.kind == "discrete":
        counts = every_count_vector(size, n)
        chances = [stats.multinomial.pmf(counts, n, p / p.sum() * (1 - 1e-15)) for _, p in truths]
    else:
        most = stats.poisson.isf(1e-12, n * np.max([p for _, p in truths], axis=0) + 1e-9).astype(int)
        counts = np.array(list(product(*map(range, most + 1))))
        chances = [stats.poisson.pmf(counts, n * p).prod(axis=1) for _, p in truths]
    verdicts = test.decide_many(counts, n=n).hypothesis
    return [chance[verdicts != name].sum() for (name, _), chance in zip(truths, chances, strict=True)]


def reference_hypotheses(case):
    import tellapart as ta

    return {
        side: getattr(ta, kind)(**given) for side in ("first", "second") for kind, given in case[side].items()
    }
