"""The least n at which any test at all can tell two parameters apart with given risks.

Every test has α + γβ ≥ Σ min(pⁿ, γqⁿ) for each γ > 0. To compute the sum, each symbol is split between the
two nearest likelihood ratios of a lattice, in shares that keep its probability under both parameters. The
split data are more informative than the real ones, so what they cannot do, nothing can.
"""

import math

import numpy as np

from tellapart._base.arrays import Floats, distinct, sums_by
from tellapart._base.normal import normal_need
from tellapart._certify.lattice import LatticeLaw
from tellapart._schemes.scheme import Scheme

# Covers round-off, and a pair that a solver left a hair outside its sets.
MARGIN = 1e-6


class Floor:
    """`risks` are those allowed under `first` and under `second`."""

    def __init__(
        self,
        scheme: Scheme,
        first: Floats,
        second: Floats,
        risks: tuple[float, float],
        *,
        surely_members: bool = False,
    ) -> None:
        self.scheme, self.risks, self.surely_members = scheme, risks, surely_members
        if scheme.least == 0:
            # A solver leaves a trace where a set allows nothing, and a zero only helps a test.
            first, second = first * (first > 1e-7 * second), second * (second > 1e-7 * first)
        self.distance = scheme.distance(first, second)
        self._needed = normal_need(risks)
        self.normal_limit = self._needed / max(self.distance, 1e-300)
        if scheme.least == 0 and math.isfinite(self.distance):
            self._split(first, second)

    def _split(self, first: Floats, second: Floats) -> None:
        poisson, both = not self.scheme.sums_to_one, (first > 0) & (second > 0)
        p, q = first[both], second[both]
        ratios, middle = 2 * self.scheme.weights(p, q), np.sqrt(p * q)
        self.origin = 0.0 if poisson or not both.any() else float(ratios[middle.argmax()])
        ratios -= self.origin
        self.step = 1.0
        if widest := float(np.abs(ratios).max(initial=0.0)):
            # Splitting adds variance: take the coarsest lattice on which that is negligible.
            anchor = abs(ratios[(middle * ratios**2).argmax()]) or widest
            most_steps = min(2e4, 300 + 30 * widest * math.sqrt(middle.sum() / max(self.distance, 1e-300)))
            for parts in 2.0 ** np.arange(24):
                self.step = max(anchor / parts, widest / most_steps / 2)
                shares = ratios / self.step % 1
                if (
                    middle @ (shares * (1 - shares)) * self.step**2 <= 2e-3 * self.distance
                    or widest > most_steps * self.step
                ):
                    break
        below = np.floor(ratios / self.step + 1e-9)
        upper_q = q * np.maximum(np.expm1(ratios - below * self.step) / math.expm1(self.step), 0.0)
        levels, labels = np.unique(np.r_[below, below + 1].astype(np.int64), return_inverse=True)
        under_q = sums_by(labels, np.r_[q - upper_q, upper_q], len(levels))
        under_p = under_q * np.exp(self.origin + levels * self.step)
        # For Poisson, the likelihood ratio also has a term in the exposure.
        self.drift = float((second - first).sum()) if poisson else self.origin
        lost = [float(side[~both].sum()) if poisson else None for side in (first, second)]
        self.laws = LatticeLaw(-levels, under_p, lost[0]), LatticeLaw(levels, under_q, lost[1])

    def excess(self, n: float) -> float:
        """Positive when it is proved that no test meets both risks with this n."""
        alpha, beta = self.risks
        if self.scheme.least < 0:
            return self._needed * (1 - (1e-12 if self.surely_members else MARGIN)) - n * self.distance
        if math.isinf(self.distance):
            return -1.0
        centre, reach = (math.log(alpha / beta) - n * self.drift) / self.step, 4 / self.step + 2
        # When the likelihood ratio hardly varies, the best threshold is among the few values that it takes.
        low, high = (
            sign * (n * law.mean - 9 * math.sqrt(n * law.variance) - 9 * law.span - 2)
            for sign, law in zip((1, -1), self.laws[::-1], strict=True)
        )
        if reach > high - low > 0:
            centre, reach = (low + high) / 2, (high - low) / 2
        best = -math.inf
        for _ in range(8):
            thresholds = distinct(np.rint(centre + reach * np.linspace(-1, 1, 17)))
            log_gamma = thresholds * self.step + n * self.drift
            errors = self.laws[0].log_tails(n, 1 - thresholds)[0], self.laws[1].log_tails(n, thresholds)[0]
            excess = np.logaddexp(errors[0], log_gamma + errors[1]) - np.logaddexp(
                math.log(alpha), log_gamma + math.log(beta)
            )
            at = int(excess.argmax())
            best = max(best, excess[at])
            if best > 0.05 or (reach <= 8 and 0 < at < len(thresholds) - 1):
                break
            centre, reach = thresholds[at], reach / 8 if 0 < at < len(thresholds) - 1 else reach
        return float(best - MARGIN)
