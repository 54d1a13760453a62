"""What a test returns."""

from collections.abc import Callable
from dataclasses import InitVar, dataclass, field
from typing import Any

import numpy as np

from tellapart._base.arrays import Array, Bools, Floats
from tellapart._base.text import amount, chance, listing, quoted, shown, table
from tellapart._certify.sides import Basis

BETWEEN = "between the hypotheses"
UNLIKE = "unlike any of them"
# Data fit a hypothesis when its p-value is at least this.
FITS_FROM = 0.01
_MOST_LINES = 40


class Printable:
    """A result that prints as sentences, in a notebook too."""

    def _repr_html_(self) -> str:
        from html import escape

        return f'<pre style="white-space: pre-wrap">{escape(str(self))}</pre>'


def risk_lines(risk: dict[Any, float], basis: Basis) -> str:
    bound = "at most" if basis == "proved" else "about"
    worst_first = sorted(risk, key=lambda name: -risk[name]) if len(risk) > _MOST_LINES else list(risk)
    lines = [
        f"  {bound} {chance(risk[name], upper_bound=True)} if {quoted(name)} is true" for name in worst_first
    ]
    return "\n".join(lines[:_MOST_LINES] + ["  and less for the others"] * (len(lines) > _MOST_LINES))


@dataclass(frozen=True)
class Guarantee(Printable):
    """`risk` bounds the chance of a wrong verdict at this `n`, when each hypothesis is true.

    `method` names the bounds used. `basis` is "proved", or "estimated" if training data contradict the
    scheme. `training_miss` is the part of each risk that covers a misleading training sample.
    """

    n: float
    risk: dict[Any, float]
    worst: float
    method: str
    basis: Basis
    meets_risk: bool
    training_miss: dict[Any, float]

    def __str__(self) -> str:
        return f"With n = {amount(self.n)}, the chance of a wrong verdict ({self.basis}) is\n" + risk_lines(
            self.risk, self.basis
        )


@dataclass(frozen=True, eq=False)
class Comparison:
    """`first` beats `second` when the total score is at least `threshold`.

    `pieces` number the two convex pieces within their hypotheses, from 0.
    """

    first: Any
    second: Any
    pieces: tuple[int, int]
    scores: Floats
    threshold: float


@dataclass(frozen=True, eq=False)
class Rule(Printable):
    """The comparisons to make at this `n`. A total is scores·counts, or scores·(the sum of the rows)."""

    n: float
    comparisons: tuple[Comparison, ...]
    entries: Any = field(repr=False)
    _scheme: Any = field(repr=False)

    @property
    def scores(self) -> Floats:
        """The scores: a vector if there is one comparison, and otherwise a row for each."""
        rows = np.array([comparison.scores for comparison in self.comparisons])
        return np.asarray(rows[0] if len(rows) == 1 else rows)

    @property
    def thresholds(self) -> Floats:
        return np.array([comparison.threshold for comparison in self.comparisons])

    def __str__(self) -> str:
        from tellapart._decide.wording import rule_text

        return rule_text(self, self._scheme)


@dataclass(frozen=True)
class Decision(Printable):
    """A verdict. `hypothesis` is None only when every hypothesis makes the data impossible.

    `risk` holds for the n actually seen, if some hypothesis is true; `basis` says if it is proved or
    estimated. `p_values` hold for whole sets. When none `fits`, `remark` says whether the data lie between
    the hypotheses or are unlike any of them, and `at_fault` names the entries that stand out.
    """

    hypothesis: Any
    n: float
    risk: dict[Any, float]
    meets_risk: bool
    p_values: dict[Any, float]
    fits: bool
    remark: str | None
    at_fault: tuple[str, ...]
    basis: Basis

    def __str__(self) -> str:
        standing_out = f" What stands out: {listing(map(shown, self.at_fault))}." if self.at_fault else ""
        if self.hypothesis is None:
            return f"No verdict: every hypothesis rules these data out, so they are {UNLIKE}.{standing_out}"
        lines = [f"Verdict: {quoted(self.hypothesis)}, from n = {amount(self.n)}."]
        if not self.fits:
            lines.append(
                f"But the data fit no hypothesis: they are {self.remark}.{standing_out}\n"
                "The verdict is only the nearest one, and the risks below are not confidence in it."
            )
        lines += [
            f"The chance of a wrong verdict at this n ({self.basis}) is",
            risk_lines(self.risk, self.basis),
        ]
        if not self.meets_risk:
            lines.append("That is more than the risk that was asked for: this n does not meet it.")
        best = sorted(self.p_values, key=lambda name: -self.p_values[name])[:6]
        fit = ", ".join(f"{quoted(name)} {self.p_values[name]:.2g}" for name in best)
        return "\n".join([*lines, f"Fit (bounds on p-values; below {FITS_FROM} is a poor fit): {fit}."])


@dataclass(frozen=True, eq=False, repr=False)
class Decisions(Printable):
    """The fields of `Decision` as arrays, with one entry per row. `decisions[i]` is one row's `Decision`.

    The tests of fit cost far more than the verdicts, so they are run when one of their fields is first read.
    """

    hypothesis: Array
    n: Floats
    risk: dict[Any, Floats]
    meets_risk: Bools
    basis: Basis
    assess: InitVar[Callable[[], dict[str, Any]]]
    p_values: dict[Any, Floats] = field(init=False)
    fits: Bools = field(init=False)
    remark: Array = field(init=False)
    at_fault: Array = field(init=False)

    def __post_init__(self, assess: Callable[[], dict[str, Any]]) -> None:
        vars(self)["_assess"] = assess

    def __getattr__(self, name: str) -> Any:
        if name not in ("p_values", "fits", "remark", "at_fault"):
            raise AttributeError(name)
        vars(self).update(self._assess())
        return vars(self)[name]

    def __len__(self) -> int:
        return len(self.n)

    def __getitem__(self, at: int) -> Decision:
        return Decision(
            self.hypothesis[at],
            self.n[at].item(),
            {name: float(risks[at]) for name, risks in self.risk.items()},
            bool(self.meets_risk[at]),
            {name: float(values[at]) for name, values in self.p_values.items()},
            bool(self.fits[at]),
            self.remark[at],
            self.at_fault[at],
            self.basis,
        )

    def __repr__(self) -> str:
        counted = (f"{int((self.hypothesis == name).sum()):,} {quoted(name)}" for name in self.risk)
        return f"Decisions({len(self):,} rows: {listing(counted)}; risks {self.basis})"


class Probabilities(dict[Any, float]):
    """The chance of each verdict. `basis` is "exact", or "estimated" by simulation or from rows."""

    basis: Basis = "exact"

    def __repr__(self) -> str:
        return f"{super().__repr__()} ({self.basis})"


@dataclass(frozen=True)
class Check(Printable):
    """`error` is measured on so many `samples` of each hypothesis, beside the `risk` that the test states.

    They `disagree` when, for some name in `refuted`, so many errors would occur by chance under 1% of the
    time.
    """

    error: dict[Any, float]
    risk: dict[Any, float]
    samples: dict[Any, int]
    refuted: tuple[Any, ...]
    disagree: bool
    basis: Basis

    def __str__(self) -> str:
        rows = [
            [name, amount(self.samples[name]), chance(error), chance(self.risk[name], upper_bound=True)]
            for name, error in self.error.items()
        ]
        verdict = (
            f"They disagree for {listing(map(quoted, self.refuted))}: these data do not follow the model."
            if self.disagree
            else "The measured errors agree with the risks."
        )
        return (
            table(["truth", "samples", "error (measured)", f"risk ({self.basis})"], rows, indent="")
            + "\n"
            + verdict
        )
