"""A test in sentences, for someone who has not read the papers."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from tellapart._base.arrays import Floats
from tellapart._base.text import amount, chance, listing, quoted, shown, table
from tellapart._decide.results import Comparison, Rule, risk_lines
from tellapart._schemes.scheme import Scheme

if TYPE_CHECKING:
    from tellapart._decide.test import Test

_MOST_ENTRIES = 40
_MOST_COMPARISONS = 8


def number(value: float) -> str:
    """A score or a threshold, precisely enough to apply."""
    if math.isinf(value):
        return "decisive +" if value > 0 else "decisive -"
    return amount(value + 0.0) if float(value).is_integer() else f"{value:.9g}"


def score_rows(scheme: Scheme, columns: Floats, most: int | None = None) -> list[list[str]]:
    """A line for each entry. In a long table, neighbours with the same scores share one."""
    changes = (columns[1:] != columns[:-1]).any(axis=1) | (len(columns) <= _MOST_ENTRIES)
    starts = np.r_[0, np.flatnonzero(changes) + 1]
    ends = np.r_[starts[1:] - 1, len(columns) - 1]
    return [
        [f"{scheme.names[a]}" + f" to {scheme.names[b]}" * bool(b > a), *map(number, columns[a])]
        for a, b in zip(starts[:most], ends, strict=False)
    ]


def how_to_score(scheme: Scheme) -> str:
    return {
        "discrete": "Add up the scores of the observations.",
        "poisson": "Multiply each channel's count by its score, and add up.",
        "gaussian": "Multiply each reading by its channel's score, and add up over all channels and rows.",
    }[scheme.kind]


def turned(comparison: Comparison) -> int:
    """The sign that makes most of the scores positive, which is easier by hand."""
    return -1 if (comparison.scores < 0).sum() > (comparison.scores > 0).sum() else 1


def unions_in(rule: Rule) -> set[Any]:
    """The hypotheses that have several convex parts."""
    return {
        name
        for c in rule.comparisons
        for name, part in zip((c.first, c.second), c.pieces, strict=True)
        if part
    }


def comparison_text(comparison: Comparison, title: str | None, unions: set[Any]) -> str:
    """What to do with the total of the turned scores. A rule of one comparison needs no `title`."""
    sides = zip((comparison.first, comparison.second), comparison.pieces, strict=True)
    first, second = (quoted(name) + f" part {part + 1}" * (name in unions) for name, part in sides)
    sign = turned(comparison)
    limit = f"at {'least' if sign > 0 else 'most'} {number(sign * comparison.threshold)}"
    if title is None:
        return f"Say {first} if the total is {limit}, and {second} otherwise."
    return f"{first} beats {second} if the total of {title} is {limit}, and loses otherwise."


def rule_text(rule: Rule, scheme: Scheme) -> str:
    comparisons, unions = rule.comparisons, unions_in(rule)
    if len(comparisons) > _MOST_COMPARISONS:
        return f"Rule: {len(comparisons):,} comparisons, too many to print. test.rule() and --json hold them."
    columns = np.array([c.scores * turned(c) for c in comparisons]).T
    rows, alone = score_rows(scheme, columns, _MOST_ENTRIES + 1), len(comparisons) == 1
    titles = ["score"] if alone else [f"score {at + 1}" for at in range(len(comparisons))]
    lines = [f"Rule: {how_to_score(scheme)}", table([scheme.entry, *titles], rows[:_MOST_ENTRIES])]
    if len(rows) > _MOST_ENTRIES:
        lines.append("  ... (test.rule() and --json hold the whole table)")
    lines += [
        comparison_text(c, None if alone else title, unions)
        for c, title in zip(comparisons, titles, strict=True)
    ]
    if np.isinf(columns).any():
        lines.append("One count with a decisive score outweighs all the other scores.")
    if unions:
        lines.append("A union is tested in convex parts, numbered in the order written.")
    if not alone:
        lines.append(
            "Say the hypothesis that wins all its comparisons. If several do, say any of those; if none, any."
        )
    return "\n".join(lines)


def assumptions(test: "Test") -> list[str]:
    """What the guarantee rests on, and what else a user should know before relying on it."""
    scheme, guarantee = test.scheme, test.guarantee()
    model = {
        "discrete": "the observations are independent, and all come from one distribution",
        "poisson": "the counts are independent and Poisson",
        "gaussian": "the rows are independent and normal, with one mean"
        + (
            " and the given covariance"
            if getattr(scheme, "covariance", None) is not None
            else " and one covariance"
        ),
    }[scheme.kind]
    if guarantee.basis == "estimated":
        model = "new data vary from row to row as the training data did"
    lines = [f"This assumes that one of the hypotheses is true, and that {model}."]
    if guarantee.basis == "estimated":
        lines.append(
            "The figures are estimated, not proved: they come from the variation measured in the "
            "training data, "
            "because those contradict the scheme's model, or because a hypothesis has no rows of its own."
        )
    if (miss := max(guarantee.training_miss.values())) > 0:
        lines.append(
            f"The risks include up to {chance(miss, upper_bound=True)} for a training sample that misleads."
        )
    if training := test._arena.problem.training:
        sizes = listing(scheme.describe_n(sample.size) for sample in training.samples)
        lines.append(f"The training data come to {sizes}.")
    forbidden = test._arena.forbidden
    for at in np.flatnonzero(forbidden.any(axis=0))[:_MOST_COMPARISONS]:
        if (telling := forbidden[:, at] & ~forbidden.all(axis=1)).any():
            entries = listing((shown(scheme.names[e]) for e in np.flatnonzero(telling)), 5).replace(
                " and ", " or "
            )
            name = quoted(test.names[test._arena.owners[at]])
            settles = (
                "would settle the verdict: it rules out" if forbidden.shape[1] == 2 else "would rule out"
            )
            part = "part of " * int((test._arena.owners == test._arena.owners[at]).sum() > 1)
            lines.append(
                f"One count in {entries} {settles} {part}{name}. "
                "If those zeros were measured and are not certain, use a learned set."
            )
    return lines


def size_text(test: "Test") -> str:
    scheme = test.scheme
    text = f"You need {scheme.describe_n(test.n)}."
    if test.n_floor > (1 if scheme.whole_n else 0):
        floor = amount(test.n_floor)
        text += f" No test that protects these sets can meet the risks with less than {floor} (proved)."
    return text


def design_text(test: "Test") -> str:
    guarantee = test.guarantee()
    title = f"The chance of a wrong verdict ({guarantee.basis}; bound: {guarantee.method}) is"
    risks = f"{title}\n{risk_lines(guarantee.risk, guarantee.basis)}"
    return "\n\n".join([size_text(test), str(test.rule()), risks, "\n".join(assumptions(test))])
