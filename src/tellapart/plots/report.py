"""One self-contained page about a test, to attach to a quality plan."""

import os
from collections.abc import Iterator, Sequence
from html import escape
from typing import Any

import numpy as np

from tellapart import __version__
from tellapart._base.errors import InputError
from tellapart._base.saved import FilePath, write_atomically
from tellapart._base.text import amount, chance, listing, quoted, shown
from tellapart._decide.results import Comparison
from tellapart._decide.test import Test
from tellapart._decide.wording import (
    assumptions,
    comparison_text,
    how_to_score,
    score_rows,
    size_text,
    turned,
)
from tellapart._sets.base import brief
from tellapart.plots._canvas import check_test
from tellapart.plots._figures import figures
from tellapart.plots._html import element, figure, page, table
from tellapart.plots._set_words import Describer, Outline

_COMPARISONS_PER_TABLE = 6
_SHORT_RULE = 60  # lines
_MOST_SCORES = 250_000


def write_report(test: Test, path: FilePath, *, title: str | None = None) -> None:
    """Write the hypotheses, the guarantee, its assumptions, the rule and the pictures as one HTML file."""
    check_test(test)
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"The report's path must be text or a Path, not {path!r}.")
    drawn = [figure(*each) for each in figures(test)]
    pictures = [element("h2", "Pictures"), '<div class="figures">', *drawn, "</div>"]
    rule = list(_rule(test))
    short = sum(part.count("\n") + 1 for part in rule) <= _SHORT_RULE
    body = [
        element("p", size_text(test)),
        *_hypotheses(test),
        *_guarantee(test),
        *(rule + pictures if short else pictures + rule),
        element("footer", f'Written by tellapart {__version__}, with the method "{test.method}".'),
    ]
    heading = title or f"A test between {listing(map(quoted, test.names), 4)}"
    write_atomically(path, page(heading, body).encode())


def _hypotheses(test: Test) -> Iterator[str]:
    problem = test._arena.problem
    yield element("h2", "Hypotheses")
    yield element("p", _data_text(test))
    describer = Describer(test.scheme, problem.training)
    for name, described in test.hypotheses.items():
        yield element("h3", name)
        yield f"<div>{_outline(describer.outline(described))}</div>"
    if len(close := np.argwhere(np.triu(problem.close, 1))):
        pairs = "; ".join(f"{quoted(test.names[a])} and {quoted(test.names[b])}" for a, b in close)
        yield element("p", f"Within each of these pairs, either verdict counts as right: {pairs}.")


def _data_text(test: Test) -> str:
    scheme = test.scheme
    entries = f"{scheme.size:,} {scheme.entry}{'s' * (scheme.size > 1)}"
    entries += ", numbered from 0" if scheme.names.numbered else f": {listing(map(shown, scheme.names), 40)}"
    if scheme.kind == "discrete":
        return f"Each observation is one of {entries}."
    if scheme.kind == "poisson":
        return f"Events are counted in {entries}. Rates are per unit of exposure."
    text = f"Each observation is a row of readings in {entries}."
    if (covariance := getattr(scheme, "covariance", None)) is None:
        return f"{text} Their covariance is estimated from the training rows."
    if covariance.ndim == 1 and covariance.min() == covariance.max():
        return f"{text} Each reading has a variance of {amount(covariance[0])}."
    return f"{text} Their {'covariance is' if covariance.ndim > 1 else 'variances are'} {brief(covariance)}."


def _outline(outline: Outline) -> str:
    parts = "".join(f"<li>{_outline(part)}</li>" for part in outline.parts)
    return escape(outline.text) + (f"<ul>{parts}</ul>" if parts else "")


def _guarantee(test: Test) -> Iterator[str]:
    guarantee = test.guarantee()
    bound = "at most" if guarantee.basis == "proved" else "about"
    yield element("h2", "Guarantee")
    yield table(
        ["If the truth is", f"the chance of a wrong verdict ({guarantee.basis}) is", "Asked for"],
        [
            [name, f"{bound} {chance(risk, upper_bound=True)}", chance(test.risk[name])]
            for name, risk in guarantee.risk.items()
        ],
    )
    yield element(
        "p",
        f"This is for {test.scheme.describe_n(test.n)}, anywhere in each set. Bound: {guarantee.method}.",
    )
    yield element("h2", "Assumptions")
    yield from (element("p", line) for line in assumptions(test))


def _rule(test: Test) -> Iterator[str]:
    scheme, comparisons = test.scheme, test.rule().comparisons
    yield element("h2", "Rule")
    if len(comparisons) * scheme.size > _MOST_SCORES:
        count = amount(len(comparisons) * scheme.size)
        yield element("p", f"The rule has {count} scores, too many for a page. The saved test holds them.")
        return
    yield element(
        "p", f"Take {scheme.describe_n(test.n)}: any other n needs other thresholds. {how_to_score(scheme)}"
    )
    if len(comparisons) > 1:
        yield element(
            "p",
            f"Do so for all {len(comparisons):,} scores, and say the one that wins all its comparisons. "
            "If several do, say any of those; if none does, any verdict keeps the guarantee.",
        )
    for name, parts in _parts(test).items():
        if parts > 1:
            yield element(
                "p", f"{quoted(name)} is cut into {parts:,} convex parts. It wins if any part does."
            )
    if any(np.isinf(comparison.scores).any() for comparison in comparisons):
        yield element("p", 'One count with a "decisive" score makes the total infinite, with that sign.')
    for start in range(0, len(comparisons), _COMPARISONS_PER_TABLE):
        yield from _comparisons(test, comparisons[start : start + _COMPARISONS_PER_TABLE], start)


def _parts(test: Test) -> dict[Any, int]:
    return dict(zip(test.names, np.bincount(test._arena.owners).tolist(), strict=True))


def _comparisons(test: Test, comparisons: Sequence[Comparison], start: int) -> Iterator[str]:
    scheme, alone, pieces = test.scheme, len(test._arena.duels) == 1, _parts(test)
    titles = ["score"] if alone else [f"score {start + at + 1}" for at in range(len(comparisons))]
    for title, c in zip(titles, comparisons, strict=True):
        text = comparison_text(
            c, None if alone else title, {name for name, count in pieces.items() if count > 1}
        )
        yield f"<p>{element('b', text)}</p>" if alone else element("div", text)
    columns = np.array([c.scores * turned(c) for c in comparisons]).T
    rows = score_rows(scheme, columns)
    yield table([scheme.entry, *titles], rows, long=alone and len(rows) > _SHORT_RULE)
