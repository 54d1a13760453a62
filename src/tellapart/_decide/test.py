"""A designed test, and everything that can be asked of it."""

from collections.abc import Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from tellapart._base.arrays import Array, Floats, Ints
from tellapart._base.saved import FilePath
from tellapart._base.text import amount, listing, quoted
from tellapart._decide.arena import Arena
from tellapart._decide.results import (
    Check,
    Comparison,
    Decision,
    Decisions,
    Guarantee,
    Printable,
    Probabilities,
    Rule,
)
from tellapart._decide.thresholds import Plan

if TYPE_CHECKING:
    from tellapart._decide.alarm import ChangeAlarm
    from tellapart._decide.fit import Assessor
    from tellapart._decide.sequential import SequentialTest

_PLANS_KEPT = 4096
_BLOCK = 500_000


class Test(Printable):
    """What `design` returns. `n` is the smallest sample size found at which every risk is proved.

    `scheme`, `hypotheses`, `names`, `risk` and `method` are those of the problem.
    """

    __test__ = False  # not a case for pytest to collect

    def __init__(self, arena: Arena, plan: Plan, pairs: list[Any]) -> None:
        problem = arena.problem
        self._arena, self._plan, self._pairs = arena, plan, pairs
        self._plans: dict[float, Plan] = {}
        self.scheme, self.method, self.n = problem.scheme, problem.method, plan.n
        self.names = tuple(problem.names)
        self.hypotheses = dict(zip(self.names, problem.sets, strict=True))
        self.risk = self._named(problem.risks)

    def _named(self, values: Floats) -> dict[Any, float]:
        return dict(zip(self.names, values.tolist(), strict=True))

    def _plan_at(self, n: Any) -> Plan:
        size = self.n if n is None else self.scheme.sample_size(n)
        if size == self.n:
            return self._plan
        if size not in self._plans:
            if len(self._plans) >= _PLANS_KEPT:
                self._plans.clear()
            self._plans[size] = self._arena.balancer.balance(size)
        return self._plans[size]

    @cached_property
    def n_floor(self) -> float:
        """Proved: no test that protects these sets meets the risks with a smaller n."""
        from tellapart._decide.limit import floor_of

        return floor_of(self._arena, self._pairs, self.n)

    def guarantee(self, n: float | None = None) -> Guarantee:
        """The risks at a sample size: by default the test's own."""
        arena, plan = self._arena, self._plan_at(n)
        risks = arena.risks(plan)
        methods = {
            side.method(plan.n, own[0]): None
            for at in np.argsort(-plan.log_errors.max(axis=1))[:3]
            for side, own in zip(
                arena.duels[at].sides, arena.duels[at].own_thresholds(plan.thresholds[[at]]), strict=True
            )
        }
        meets = bool((risks <= arena.problem.risks).all())
        misses = self._named(arena.by_hypothesis(arena.misses))
        return Guarantee(
            plan.n, self._named(risks), float(risks.max()), listing(methods), arena.basis, meets, misses
        )

    def rule(self, n: float | None = None) -> Rule:
        """The scores and thresholds at a sample size: by default the test's own."""
        arena, plan = self._arena, self._plan_at(n)
        within = np.arange(len(arena.owners)) - np.searchsorted(arena.owners, arena.owners)
        comparisons = tuple(
            Comparison(
                self.names[arena.owners[first]],
                self.names[arena.owners[second]],
                (int(within[first]), int(within[second])),
                duel.scoring.scores.copy(),
                int(threshold) if duel.step else threshold,
            )
            for duel, (first, second), threshold in zip(
                arena.duels, arena.ends, plan.thresholds.tolist(), strict=True
            )
        )
        return Rule(plan.n, comparisons, self.scheme.names.labels, self.scheme)

    def decide(
        self, observations: Any = None, *, counts: Any = None, mean: Any = None, n: Any = None
    ) -> Decision:
        """The verdict on one sample: observations, or `counts=`, or `mean=` with `n=`.

        Poisson counts always need `n=`, the exposure.
        """
        statistic, size = self.scheme.summarise(observations, counts, mean, n)
        arena, plan = self._arena, self._plan_at(size)
        statistics, sizes = statistic[None], np.array([float(size)])
        winners, risks = arena.winners(statistics, sizes, plan.thresholds), arena.risks(plan)
        p_values, fits, remarks, faults = self._assessor.assess(statistics, sizes, winners)
        return Decision(
            self._verdicts(winners)[0],
            plan.n,
            self._named(risks),
            bool((risks <= arena.problem.risks).all()),
            self._named(p_values[:, 0]),
            bool(fits[0]),
            remarks[0],
            faults[0],
            arena.basis,
        )

    def decide_many(self, rows: Any, *, n: Any = None) -> Decisions:
        """A verdict for each row of counts, or of Gaussian means. `n` is one number, or one per row."""
        statistics, sizes = self.scheme.summarise_rows(rows, n)
        # The tests of fit run later, by when the caller may have reused the array.
        if not isinstance(rows, list | tuple) and (
            not isinstance(rows, np.ndarray) or np.may_share_memory(statistics, rows)
        ):
            statistics = statistics.copy()
        arena = self._arena
        winners, plans, which = self._winners(statistics, sizes)
        risks = np.array([arena.risks(plan) for plan in plans]).reshape(-1, len(self.names))

        def per_row(values: Array) -> Array:
            return np.broadcast_to(values, len(sizes)) if len(plans) == 1 else values[which]

        return Decisions(
            self._verdicts(winners),
            per_row(np.array([plan.n for plan in plans])),
            {name: per_row(column) for name, column in zip(self.names, risks.T, strict=True)},
            per_row((risks - arena.problem.risks).max(axis=1) <= 0),
            arena.basis,
            partial(self._assess, statistics, sizes, winners),
        )

    def _winners(self, statistics: Floats, sizes: Floats) -> tuple[Ints, list[Plan], Ints]:
        """The winning piece of each row; the plans used; and which of them each row has."""
        if len(sizes) and sizes.min() == sizes.max():
            distinct, which = sizes[:1], np.broadcast_to(np.int64(0), len(sizes))
        else:
            distinct, which = np.unique(sizes, return_inverse=True)
        plans = [self._plan_at(size) for size in distinct.tolist()]
        thresholds = np.array([plan.thresholds for plan in plans])
        winners = np.empty(len(sizes), dtype=np.int64)
        block = min(max(500, _BLOCK // len(self._arena.duels)), 1 << 15)
        for start in range(0, len(sizes), block):
            part = slice(start, start + block)
            own = thresholds[0] if len(plans) == 1 else thresholds[which[part]]
            winners[part] = self._arena.winners(statistics[part], sizes[part], own)
        return winners, plans, which

    def _verdicts(self, winners: Ints) -> Array:
        names = np.array([*(self.names[owner] for owner in self._arena.owners), None], dtype=object)
        return names.take(winners)

    @cached_property
    def _assessor(self) -> "Assessor":
        from tellapart._decide.fit import Assessor

        return Assessor(self._arena)

    def _assess(self, statistics: Floats, sizes: Floats, winners: Ints) -> dict[str, Any]:
        """The fields of `Decisions` that concern fit. Rows that repeat are assessed once."""
        table = np.column_stack([statistics, sizes])
        as_bytes = np.ascontiguousarray(table).view(f"V{table.shape[1] * table.itemsize}")[:, 0]
        _, firsts, which = np.unique(as_bytes, return_index=True, return_inverse=True)
        p_values, fits, remarks, faults = self._assessor.assess(
            statistics[firsts], sizes[firsts], winners[firsts]
        )
        by_name = {name: row[which] for name, row in zip(self.names, p_values, strict=True)}
        return {"p_values": by_name, "fits": fits[which], "remark": remarks[which], "at_fault": faults[which]}

    def verdict_probabilities(self, parameter: Any, *, n: float | None = None) -> Probabilities:
        """The chance of each verdict when this parameter is true: the operating characteristic."""
        from tellapart._decide.characteristic import verdict_probabilities

        return verdict_probabilities(
            self._arena, self._plan_at(n), self.scheme.parameter(parameter, "The parameter")
        )

    def check(self, data: Mapping[Any, Any], *, n: Any = None) -> Check:
        """Measure the error on data whose hypothesis is known, and compare it with the stated risk.

        Observations and Gaussian rows are cut into consecutive samples of `n`, by default the test's own. A
        table of counts has one sample per row; for Poisson, `n` is their exposure.
        """
        from tellapart._decide.check import check

        return check(self, data, n)

    def sequential(self, *, max_n: float | None = None) -> "SequentialTest":
        """A test that stops as soon as it is sure, with the same risks, or at `max_n` with no verdict."""
        from tellapart._decide.sequential import SequentialTest

        return SequentialTest(self._arena, max_n)

    def change_alarm(self, before: Any, after: Any, *, false_alarm_every: float) -> "ChangeAlarm":
        """A watch for a change of hypothesis. The mean n to a false alarm is at least as given."""
        from tellapart._decide.alarm import ChangeAlarm

        return ChangeAlarm(self._arena, before, after, false_alarm_every)

    def save(self, path: FilePath) -> None:
        """Write the test as versioned JSON, which `load` reads."""
        from tellapart._decide.saved import save_test

        save_test(self._arena, self._plan, path)

    def __str__(self) -> str:
        from tellapart._decide.wording import design_text

        return design_text(self)

    def __repr__(self) -> str:
        names = listing(map(quoted, self.names))
        return f"Test({names}; n={amount(self.n)}; {self.scheme.kind}; risks {self._arena.basis})"
