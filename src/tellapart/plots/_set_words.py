"""What a set allows, as an outline in plain words."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tellapart._base.arrays import Floats
from tellapart._base.text import amount, listing, shown
from tellapart._base.vectors import as_floats, as_rows, as_vector
from tellapart._schemes.gaussian import Gaussian
from tellapart._schemes.scheme import Scheme
from tellapart._sets.balls import Ball, Contaminated, HellingerBall, KLBall, ReverseKLBall, TVBall
from tellapart._sets.base import Binding, Both, Either, Set, Sum, brief
from tellapart._sets.basic import Box, Constraints, Ellipsoid, Hull, Outside, Point, Polytope, _system
from tellapart._sets.built import Image, Scaled
from tellapart._sets.learned import Learned
from tellapart.plots._canvas import parameter_noun

_MOST_LINES = 40
_BALLS: dict[type, str] = {
    TVBall: "a total variation distance of {} from",
    HellingerBall: "a Hellinger distance of {} from",
    KLBall: "a Kullback–Leibler divergence D(it‖centre) of {} from the centre",
    ReverseKLBall: "a Kullback–Leibler divergence D(centre‖it) of {} from the centre",
}


@dataclass(frozen=True)
class Outline:
    text: str
    parts: list["Outline"] = field(default_factory=list)


@dataclass(frozen=True)
class Describer:
    """`training` holds the problem's samples, if it has any."""

    scheme: Scheme
    training: Any = None

    def outline(self, described: Set) -> Outline:
        match described:
            case Both():
                return Outline("All of these hold:", self._terms(described))
            case Sum():
                return Outline("The sum of one member of each of these:", self._terms(described))
            case Either(parts):
                return _listed("At least one of these holds:", [self.outline(part) for part in parts])
            case Scaled(inner, low, high):
                factor = _span(amount(low), None if high == math.inf else amount(high))
                return Outline(f"A member of this, times a factor that is {factor}:", [self.outline(inner)])
            case Image():
                return self._image(described)
            case Learned():
                sample = self.training.sample_of(described)
                number, size = self.training.samples.index(sample) + 1, self.scheme.describe_n(sample.size)
                return Outline(f"Whatever training sample {number} allows, which has {size}.")
            case Box():
                return self._box(described)
            case Outside(box):
                return Outline("At least one of these is false, or on its limit:", self._box(box).parts)
            case Constraints(constraints):
                title = f"With each name standing for its {parameter_noun(self.scheme)}:"
                return _listed(title, [Outline(shown(each)) for each in constraints])
            case Polytope():
                return self._polytope(described)
        return self._around(described)

    def _around(self, described: Set) -> Outline:
        """The sets that are given by points."""
        scheme = self.scheme
        match described:
            case Point(value):
                return Outline(f"Exactly these {parameter_noun(scheme, plural=True)}: {self._vector(value)}.")
            case Hull(points):
                rows = as_rows(points, scheme.names, "The points", missing=scheme.unnamed)
                return _listed("Any mixture of these:", [Outline(self._vector(row)) for row in rows])
            case Ellipsoid():
                text = (
                    f"Within a distance of {amount(described.radius)} from: {self._vector(described.center)}."
                )
                if described.matrix is not None:
                    text += f" Distance is Mahalanobis's, with the matrix {brief(described.matrix)}."
                return Outline(text)
            case Contaminated(center, fraction):
                share = f"{amount(100 * fraction)}%"
                return Outline(
                    f"Up to {share} of anything at all, and the rest from: {self._vector(center)}."
                )
            case Ball(center, radius):
                distance = _BALLS[type(described)].format(amount(radius))
                return Outline(f"Within {distance}: {self._vector(center)}.")
        return Outline("Convex constraints written in CVXPY. The saved test holds them.")

    def _terms(self, described: Both | Sum) -> list[Outline]:
        """A chain such as a & b & c, as one list."""
        terms: list[Outline] = []
        for part in (described.first, described.second):
            chained = isinstance(part, Both | Sum) and type(part) is type(described)
            terms += self.outline(part).parts if chained else [self.outline(part)]
        return terms

    def _name(self, at: Any) -> str:
        names = self.scheme.names
        return f"{self.scheme.entry} {at}" if names.numbered else shown(names[at])

    def _value(self, value: float) -> str:
        return f"{100 * value:.6g}%" if self.scheme.sums_to_one else amount(value + 0.0)

    def _vector(self, given: Any) -> str:
        values = as_vector(given, self.scheme.names, "A vector", missing=self.scheme.unnamed)
        if len(values) <= _MOST_LINES:
            return "; ".join(f"{self._name(at)} = {self._value(v)}" for at, v in enumerate(values))
        if values.min() == values.max():
            return f"{self._value(values[0])} in every {self.scheme.entry}"
        return (
            f"{len(values):,} values from {self._value(values.min())} to {self._value(values.max())}, "
            f"the largest at {self._name(values.argmax())} (the saved test lists them)"
        )

    def _box(self, box: Box) -> Outline:
        lower, upper = box.bounds(Binding(self.scheme))
        bounded = np.flatnonzero(np.isfinite(lower) | np.isfinite(upper))
        groups: dict[Any, list[int]] = {}
        for at in bounded.tolist():
            groups.setdefault((lower[at], upper[at], at if len(bounded) <= _MOST_LINES else 0), []).append(at)
        lines = []
        for (low, high, _), entries in groups.items():
            span = _span(*(self._value(end) if math.isfinite(end) else None for end in (low, high)))
            who = listing(map(self._name, entries))
            lines.append(Outline(f"{'each of ' * (len(entries) > 1)}{who} is {span}"))
        noun = parameter_noun(self.scheme, plural=True)
        title = f"The {noun} meet {'all of these' if len(lines) > 1 else 'this'}:"
        return _listed(title, lines) if lines else Outline(f"Any {noun}.")

    def _polytope(self, polytope: Polytope) -> Outline:
        lines, count = [], 0
        for matrix, vector, sign in ((polytope.A, polytope.b, "≤"), (polytope.A_eq, polytope.b_eq, "=")):
            rows, limits = _system(matrix, vector, Binding(self.scheme), "A", "b")
            first, count = rows[:_MOST_LINES], count + len(limits)
            dense = first.toarray() if hasattr(first, "toarray") else first
            lines += [
                Outline(f"{self._sum(row)} {sign} {amount(limit + 0.0)}")
                for row, limit in zip(dense, limits, strict=False)
            ]
        return _listed(f"With each name standing for its {parameter_noun(self.scheme)}:", lines, count)

    def _sum(self, row: Floats) -> str:
        used = np.flatnonzero(row)
        terms = [
            "+−"[weight < 0] + " " + f"{amount(abs(weight))} × " * (abs(weight) != 1) + self._name(at)
            for at, weight in zip(used[:12], row[used].tolist(), strict=False)
        ]
        more = f" + {len(used) - 12:,} more terms" * (len(used) > 12)
        return (" ".join(terms).removeprefix("+ ") or "0") + more

    def _image(self, image: Image) -> Outline:
        given = image.matrix
        matrix = as_floats(given.toarray() if hasattr(given, "toarray") else given, "The matrix")
        text = f"A hidden vector, times the {len(matrix):,} by {matrix.shape[1]:,} matrix {brief(matrix)}"
        if image.offset is not None:
            text += f", plus the offset {brief(image.offset)}"
        space = image.space or Gaussian(f"hidden entry {at}" for at in range(matrix.shape[1]))
        return Outline(f"{text}. For the hidden vector:", [Describer(space).outline(image.of)])


def _span(low: str | None, high: str | None) -> str:
    if low and high:
        return f"exactly {low}" if low == high else f"from {low} to {high}"
    return f"at least {low}" if low else f"at most {high}"


def _listed(title: str, parts: list[Outline], count: int | None = None) -> Outline:
    left_out = (len(parts) if count is None else count) - _MOST_LINES
    rest = [Outline(f"and {left_out:,} more, which the saved test lists")] * (left_out > 0)
    return Outline(title, parts[:_MOST_LINES] + rest)
