"""Balls in Kullback-Leibler divergence, either way round, and in Hellinger distance.

Each support function is a minimum over one multiplier. Every value of it gives a true bound, so the search
for the best one needs no proof.
"""

import math
from abc import abstractmethod
from functools import cached_property
from typing import ClassVar

import numpy as np

from tellapart._base.arrays import EPS, Floats, Ints, ones_where, sums_by
from tellapart._conic.program import Program, each, fixed, require_hellinger, sums
from tellapart._regions.bowl import Bowl, DivergenceBowl, best_multipliers
from tellapart._regions.box import SimplexBox
from tellapart._regions.boxed_ball import BoxedBall
from tellapart._regions.linear import LinearForm
from tellapart._regions.region import Region


class DivergenceRegion(Region):
    """Directions enter as `drops`: the largest entry less each entry, scaled to at most 1."""

    closed_form = smooth = True
    # The member that a direction favours is center·(1 + drop/multiplier)^−power; 0 means an exponential.
    power: ClassVar[int]

    def __init__(self, center: Floats, radius: float) -> None:
        super().__init__(np.zeros(len(center)), ones_where((center > 0) | bool(self.power)))
        self.center, self.radius = center, radius
        self._held = np.flatnonzero(center) if not center.all() else slice(None)
        self._mass = center[self._held]

    @property
    def _budget(self) -> float:
        """The radius, in units in which a small divergence is half a chi-square."""
        return self.radius

    @abstractmethod
    def _dual(self, drops: Floats, multipliers: Floats) -> Floats:
        """A bound on the largest −drops·x."""

    @abstractmethod
    def _tilted(self, drops: Floats, multipliers: Floats) -> tuple[Floats, Floats]:
        """x/center of the member that each multiplier favours, and that member's divergence."""

    def _drops(self, directions: Floats) -> tuple[Floats, Floats, Floats]:
        held = directions[:, self._held]
        top = (directions if self.power else held).max(axis=1)
        span = np.maximum(top - held.min(axis=1), 1e-300)
        return (top[:, None] - held) / span[:, None], top, span

    def _guess(self, drops: Floats) -> Floats:
        """The best multiplier, by the divergence's expansion to third order."""
        mean = drops @ self._mass
        centred = drops - mean[:, None]
        squares = centred * centred
        variance = np.maximum(squares @ self._mass, 1e-100)
        skew = -((squares * centred) @ self._mass) / variance**1.5
        step = math.sqrt(2 * self._budget)
        bend = np.maximum(1 + (1 / 3, 2 / 3, 1 / 2)[self.power] * skew * step, 0.5)
        reach = np.sqrt(variance) * bend / step
        return np.asarray(np.maximum(self.power * reach - mean, 0.05 * reach) if self.power else reach)

    def _best_multipliers(self, drops: Floats, tolerance: float) -> Floats:
        return best_multipliers(
            lambda multipliers: self._tilted(drops, multipliers)[1] / self._budget,
            self._guess(drops),
            tolerance,
        )

    def _bound(self, drops: Floats, top: Floats, span: Floats, multipliers: Floats) -> Floats:
        slack = (self.size + 8) * EPS * (1 + self._budget * multipliers)
        below = np.minimum(self._dual(drops, multipliers) + slack, 0.0)
        return np.asarray(top + span * below + 2 * EPS * np.abs(top))

    def support(self, directions: Floats) -> Floats:
        drops, top, span = self._drops(directions)
        return self._bound(drops, top, span, self._best_multipliers(drops, 1e-5))

    def quick_support(self, directions: Floats) -> Floats:
        drops, top, span = self._drops(directions)
        return self._bound(drops, top, span, self._guess(drops))

    def farthest(self, direction: Floats) -> Floats:
        drops, _, _ = self._drops(direction[None])
        ratios, used = self._tilted(drops, self._best_multipliers(drops, 1e-9))
        member = np.zeros(self.size)
        member[self._held] = self._mass * ratios[0]
        if self.power and not self.center[direction.argmax()]:
            # What is left of the radius moves mass to a symbol that the center lacks.
            member *= math.exp(min(used[0] - self._budget, 0.0) / self.power)
            member[direction.argmax()] = max(0.0, 1 - member.sum())
        elif used[0] > self._budget:
            member += (self.center - member) * min(1.0, 2 * (1 - self._budget / used[0]))
        return member

    @cached_property
    def member(self) -> Floats:
        return self.center

    @cached_property
    def _bowl(self) -> Bowl:
        return DivergenceBowl(self.center, 4 * self.radius**2 if self.power == 2 else self.radius, self.power)

    @cached_property
    def bowl(self) -> Bowl | None:
        """Mass that moves to a symbol that the center lacks has a cost with no curvature."""
        return None if self.power and not self.center.all() else self._bowl

    def fill(self, point: Floats) -> float:
        return float(self._bowl.height(point)) / self._bowl.budget

    def linear_form(self) -> LinearForm | None:
        simplex = SimplexBox(self.lower, self.upper)
        return BoxedBall(self, self.bowl, simplex).linear_form() if self.bowl else None

    def _on_simplex(self, program: Program, x: Ints, factor: int | None) -> None:
        program.require("zero", sums(x) - fixed(1.0, factor))
        if len(self._mass) < self.size:
            program.require("nonnegative" if self.power else "zero", each(x[self.center == 0]))

    def pooled(self, labels: Ints, count: int) -> Region:
        """Pooling a ball gives the ball about the pooled center."""
        return type(self)(sums_by(labels, self.center, count), self.radius * (1 + 1e-9))


class KLRegion(DivergenceRegion):
    power = 0

    def _log_mean(self, exponents: Floats) -> Floats:
        """ln Σ center·exp(exponents), accurate both near 0 and far below it."""
        excess = np.expm1(exponents) @ self._mass
        logs = np.log1p(np.maximum(excess, -0.75))
        if (far := excess < -0.5).any():
            logs[far] = np.log(np.exp(exponents[far]) @ self._mass)
        return np.asarray(logs)

    def _dual(self, drops: Floats, multipliers: Floats) -> Floats:
        return multipliers * (self.radius + self._log_mean(drops / -multipliers[:, None]))

    def _tilted(self, drops: Floats, multipliers: Floats) -> tuple[Floats, Floats]:
        exponents = drops / -multipliers[:, None]
        logs = exponents - self._log_mean(exponents)[:, None]
        ratios = np.exp(logs)
        return ratios, (ratios * logs) @ self._mass

    def constrain(self, program: Program, x: Ints, factor: int | None = None) -> None:
        self._on_simplex(program, x, factor)
        terms = program.variables(len(self._mass), *((-1.0, self.radius + 1) if factor is None else ()))
        program.require_each("exponential", each(terms, -1.0), each(x[self._held]), fixed(self._mass, factor))
        program.require("nonnegative", fixed(self.radius, factor) - sums(terms))


class ReverseKLRegion(DivergenceRegion):
    power = 1

    def _dual(self, drops: Floats, multipliers: Floats) -> Floats:
        return -multipliers * np.expm1(np.log1p(drops / multipliers[:, None]) @ self._mass - self.radius)

    def _tilted(self, drops: Floats, multipliers: Floats) -> tuple[Floats, Floats]:
        logs = np.log1p(drops / multipliers[:, None])
        excess = np.expm1((logs @ self._mass)[:, None] - logs)
        total = excess @ self._mass
        return (1 + excess) / (1 + total[:, None]), np.log1p(np.maximum(total, 0.0))

    def constrain(self, program: Program, x: Ints, factor: int | None = None) -> None:
        self._on_simplex(program, x, factor)
        terms = program.variables(len(self._mass), *((-1.0, self.radius + 1) if factor is None else ()))
        program.require_each("exponential", each(terms, -1.0), fixed(self._mass, factor), each(x[self._held]))
        program.require("nonnegative", fixed(self.radius, factor) - sums(terms))


class HellingerRegion(DivergenceRegion):
    power = 2

    @property
    def _budget(self) -> float:
        return -4 * math.log1p(-min(self.radius**2, 1 - EPS))

    def _dual(self, drops: Floats, multipliers: Floats) -> Floats:
        inverse = 1 / (multipliers[:, None] + drops)
        lost = -math.expm1(-self._budget / 2)
        return np.asarray((lost - (drops * inverse) @ self._mass) / (inverse @ self._mass))

    def _tilted(self, drops: Floats, multipliers: Floats) -> tuple[Floats, Floats]:
        roots = 1 / (multipliers[:, None] + drops)
        roots /= (roots @ self._mass)[:, None]
        variance = (roots - 1) ** 2 @ self._mass
        return roots**2 / (1 + variance[:, None]), 2 * np.log1p(variance)

    def constrain(self, program: Program, x: Ints, factor: int | None = None) -> None:
        self._on_simplex(program, x, factor)
        terms = program.variables(len(self._mass), 0.0, 1.0 if factor is None else np.inf)
        require_hellinger(program, each(x[self._held]), fixed(self._mass, factor), each(terms), self.radius)
        outside = sums(x[self.center == 0]) * 0.5
        program.require("nonnegative", fixed(self.radius**2, factor) - sums(terms) - outside)
