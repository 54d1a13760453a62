"""The hinge, logistic and squared losses of a score on one discrete observation.

A score h costs loss(−h) when the first hypothesis is true, and loss(h) when the second is. If a symbol has
mass a under the first and b under the second, the least cost on it is a concave function of (a, b).
"""

import math
from abc import ABC, abstractmethod

import numpy as np

from tellapart._base.arrays import Floats, Ints
from tellapart._conic.program import Program, each
from tellapart._solve.nature import equalising_odds

# Log likelihood ratios this close are one, but for the error of the pair that they come from.
_TIE = 1e-7


class Surrogate(ABC):
    """`certain` is the best score of a symbol that only the first set allows."""

    at_zero = 1.0
    certain = 1.0
    smooth = True

    @abstractmethod
    def loss(self, scores: Floats) -> Floats: ...

    @abstractmethod
    def best_scores(self, log_ratios: Floats) -> Floats:
        """The score of least cost, for each ln(a/b)."""

    @abstractmethod
    def scores_within(self, first: Floats, second: Floats) -> Floats:
        """Scores that cost no more than these under each hypothesis, if any do."""

    @abstractmethod
    def require_costs(self, program: Program, a: Ints, b: Ints, gap: float) -> list[tuple[Ints, float]]:
        """Variables and gains, whose greatest sum is the least cost. `gap` is about |a − b|/(a + b)."""

    def least_cost(self, a: Floats, b: Floats) -> float:
        both = (a > 0) & (b > 0)
        a, b = a[both], b[both]
        scores = self.best_scores(np.log(a) - np.log(b))
        return float(a @ self.loss(-scores) + b @ self.loss(scores))

    def equalised(self, p: Floats, q: Floats, log_ratios: Floats) -> tuple[Floats, float]:
        """The minimax scores for two distributions, and the log odds on the first that make them the best."""

        def excess(odds: float) -> float:
            scores = self.best_scores(log_ratios + odds)
            return float(p @ self.loss(-scores) - q @ self.loss(scores))

        odds = equalising_odds(excess)
        return self.best_scores(log_ratios + odds), odds


class Hinge(Surrogate):
    smooth = False

    def loss(self, scores: Floats) -> Floats:
        return np.maximum(1 + scores, 0.0)

    def best_scores(self, log_ratios: Floats) -> Floats:
        return np.asarray(np.sign(log_ratios))

    def scores_within(self, first: Floats, second: Floats) -> Floats:
        return np.clip((second - first) / 2, -1.0, 1.0)

    def require_costs(self, program: Program, a: Ints, b: Ints, gap: float) -> list[tuple[Ints, float]]:
        smaller = program.variables(len(a))
        program.require("nonnegative", each(a) - each(smaller), each(b) - each(smaller))
        return [(smaller, 2.0)]

    def equalised(self, p: Floats, q: Floats, log_ratios: Floats) -> tuple[Floats, float]:
        """Neyman and Pearson's test, randomised on one level of the ratio so that its errors are equal."""
        masses, order = p + q, log_ratios.argsort()
        level = float(log_ratios[order[np.searchsorted(masses[order].cumsum()[:-1], 1.0)]])
        tied = np.abs(log_ratios - level) <= _TIE
        scores = np.where(tied, 0.0, np.sign(log_ratios - level))
        scores[tied] = np.clip(-(masses @ scores) / (masses @ tied), -1.0, 1.0)
        return scores, -level


class Logistic(Surrogate):
    at_zero = math.log(2)
    certain = math.inf

    def loss(self, scores: Floats) -> Floats:
        return np.asarray(np.maximum(scores, 0.0) + np.log1p(np.exp(-np.abs(scores))))

    def best_scores(self, log_ratios: Floats) -> Floats:
        return log_ratios

    def scores_within(self, first: Floats, second: Floats) -> Floats:
        return second - first

    def require_costs(self, program: Program, a: Ints, b: Ints, gap: float) -> list[tuple[Ints, float]]:
        entropies = program.variables(len(a)), program.variables(len(a))
        for entropy, mass in zip(entropies, (a, b), strict=True):
            program.require_each("exponential", each(entropy), each(mass), each(a) + each(b))
        return [(entropy, 1.0) for entropy in entropies]


class Squared(Surrogate):
    def loss(self, scores: Floats) -> Floats:
        return (1 + scores) ** 2

    def best_scores(self, log_ratios: Floats) -> Floats:
        return np.asarray(np.tanh(log_ratios / 2))

    def scores_within(self, first: Floats, second: Floats) -> Floats:
        roots = np.sqrt(np.maximum([first, second], 0.0))
        # The root of the smaller cost is the noisier, so it counts for less.
        return np.asarray(np.clip((second - first) / (2 * np.maximum(roots.sum(axis=0), 2.0)), -1.0, 1.0))

    def require_costs(self, program: Program, a: Ints, b: Ints, gap: float) -> list[tuple[Ints, float]]:
        # 4ab/(a + b) is written a + b − (a − b)²/(a + b), in which nothing cancels when a is close to b.
        saving = program.variables(len(a))
        small, large = each(saving, gap), (each(a) + each(b)) * gap
        program.require_each("second-order", small + large, small - large, (each(a) - each(b)) * 2)
        return [(a, 1.0), (b, 1.0), (saving, -(gap**2))]


SURROGATES: dict[str, Surrogate] = {"hinge": Hinge(), "logistic": Logistic(), "squared": Squared()}
