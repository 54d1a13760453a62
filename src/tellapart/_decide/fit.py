"""Whether data fit each hypothesis at all, and if none, what is wrong with them.

Several tests share each p-value's level equally: entry by entry and all together, at a few resolutions, and
along the duels' own scores.
"""

from functools import cache, cached_property
from typing import Any

import numpy as np

from tellapart._base.arrays import Array, Bools, Floats, Ints
from tellapart._certify.surprise import Surprise
from tellapart._decide.arena import Arena
from tellapart._decide.problem import Piece
from tellapart._decide.results import BETWEEN, FITS_FROM, UNLIKE
from tellapart._regions.combined import BetweenRegion
from tellapart._regions.region import Region
from tellapart._schemes.gaussian import Gaussian
from tellapart._schemes.scheme import Scheme

# Added to the p-value of a learned hypothesis, for the chance that its training sample misleads.
_TRAINING_MISS = 1e-3
_DUELS_USED = 2


class _View:
    """The data and a region, with the entries that share a label added up."""

    def __init__(self, scheme: Scheme, labels: Ints, region: Region, *, together: bool) -> None:
        self.labels, self.count = labels, region.size
        self.surprise = Surprise(scheme if self.count == scheme.size else type(scheme)(self.count), region)
        self.together = together and self.surprise.freedom > 1
        self._order = labels.argsort(kind="stable")
        self.in_order = bool((np.diff(labels) >= 0).all())
        self._starts = np.searchsorted(labels[self._order], np.arange(self.count))

    def pooled(self, statistics: Floats) -> Floats:
        if self.count == len(self.labels) and self.in_order:
            return statistics
        return np.add.reduceat(statistics[:, self._order], self._starts, axis=1)


class _Fit:
    """The tests of one region. Where its training samples vary too much, the data count for fewer."""

    def __init__(self, scheme: Scheme, views: list[_View], samples: list[Any]) -> None:
        self.scheme, self.views, self.samples = scheme, views, samples
        self.tests = sum(1 + view.together for view in views)
        self._inflation = cache(lambda n: max([1.0, *(sample.inflation(n) for sample in samples)]))

    def _deflated(self, statistics: Floats, sizes: Floats) -> tuple[Floats, Floats]:
        if not self.samples:
            return statistics, sizes
        distinct, which = np.unique(sizes, return_inverse=True)
        fewer = np.array([self._inflation(n) for n in distinct.tolist()])[which]
        return statistics / fewer[:, None], sizes / fewer

    def p_values(self, statistics: Floats, sizes: Floats, others: Floats | None = None) -> Floats:
        """`others` are the p-values of one more test, which gets its share too."""
        statistics, sizes = self._deflated(statistics, sizes)
        tests = self.tests + (others is not None)
        least = np.minimum(np.ones(len(sizes)) if others is None else others, 1 / tests)
        pooled = [view.pooled(statistics) for view in self.views]
        for view, rows in zip(self.views, pooled, strict=True):
            least = view.surprise.by_entry(rows, sizes, least)
        for view, rows in zip(self.views, pooled, strict=True):
            if view.together:
                least = view.surprise.overall(rows, sizes, least)
        return np.asarray(np.minimum(least * tests, 1.0))

    def at_fault(self, statistic: Floats, n: float) -> tuple[str, ...]:
        """The entries, or the runs of entries, that stand out most."""
        statistics, sizes = self._deflated(statistic[None], np.array([n]))
        views = [view for view in self.views if view.in_order]
        tails = [view.surprise.entry_tails(view.pooled(statistics), sizes)[0] for view in views]
        finest = next((at for at, table in enumerate(tails) if table.min() < FITS_FROM / 10), None)
        at = int(np.argmin([table.min() for table in tails])) if finest is None else finest
        view, strength = views[at], np.log((tails[at][:, 0] + 1e-300) / (tails[at][:, 1] + 1e-300))
        stands_out = tails[at].min(axis=1) < FITS_FROM * 2
        if not stands_out.any() and (view := next((v for v in views if v.together), view)).together:
            strength = view.surprise.residuals(view.pooled(statistics)[0], sizes[0])
            stands_out = np.abs(strength) > 0.6 * np.abs(strength).max()
        found = []
        for band in sorted(
            np.flatnonzero(stands_out), key=lambda b: (-round(abs(strength[b])), -strength[b])
        )[:5]:
            ends = [self.scheme.names[e] for e in np.flatnonzero(view.labels == band)[[0, -1]]]
            name = " to ".join(dict.fromkeys(map(str, ends)))
            named = f"{self.scheme.entry} {name}" if self.scheme.names.numbered else name
            found.append(f"{named} ({'high' if strength[band] > 0 else 'low'})")
        return tuple(found)


class Assessor:
    def __init__(self, arena: Arena) -> None:
        self.arena, self.problem = arena, arena.problem
        self._fit, self._duels_of = cache(self._make_fit), cache(self._nearest_duels)

    def __reduce__(self) -> tuple[Any, ...]:
        return Assessor, (self.arena,)

    @cached_property
    def _labellings(self) -> list[Ints]:
        """Every entry alone, then runs of neighbours with about equal counts, which sparse data need."""
        scheme = self.problem.scheme
        found = [np.arange(scheme.size)]
        if scheme.least == 0:
            members = np.array([piece.region.member for piece in self.problem.pieces[:20]])
            shares = (members / (members.sum(axis=1, keepdims=True) + 1e-300)).mean(axis=0)
            mass = np.cumsum(0.85 * shares + 0.15 / scheme.size)
            found += [
                np.unique((mass * bands * 0.999).astype(int), return_inverse=True)[1]
                for bands in (32, 6)
                if scheme.size >= 3 * bands
            ]
        return [labels for labels in found if labels[-1] or len(found) == 1]

    def _region(self, piece: Piece, labels: Ints, miss: float) -> Region:
        region = self.problem.region_with(
            piece, lambda sample: sample.envelope(labels, miss / len(piece.samples)), lenient=True
        )
        return (
            region
            if np.array_equal(labels, np.arange(len(labels)))
            else region.pooled(labels, int(labels.max()) + 1)
        )

    def _nearest_duels(self, at: int) -> list[int]:
        own = np.flatnonzero((self.arena.ends == at).any(axis=1))
        return list(own[np.argsort(self.arena.balancer.distances[own], kind="stable")[:_DUELS_USED]])

    def _make_fit(self, *numbers: int) -> _Fit:
        """The tests of one piece, or of the mixtures of two."""
        pieces, scheme = [self.problem.pieces[at] for at in numbers], self.problem.working_scheme
        samples = [sample for piece in pieces for sample in piece.samples]
        if not samples and self.problem.training and scheme is not self.problem.scheme:
            samples = self.problem.training.samples
        if noisy := [sample for sample in samples if hasattr(sample, "spread")]:
            covariance = sum(
                s.spread.matrix if s.spread.matrix.ndim == 2 else np.diag(s.spread.matrix) for s in noisy
            )
            scheme = Gaussian(scheme.names.as_saved(), covariance=covariance)
        labellings = list(self._labellings)
        if samples and scheme.least == 0 and scheme.size > 12 and len(duels := self._duels_of(numbers[0])):
            levels = np.unique(self.arena.duels[duels[0]].scoring.scores, return_inverse=True)[1]
            labellings += [levels] if 0 < levels.max() < min(40, scheme.size - 1) else []
        views = []
        for labels in labellings:
            first, *rest = (self._region(piece, labels, _TRAINING_MISS / len(labellings)) for piece in pieces)
            region = BetweenRegion(first, rest[0]) if rest else first
            together = region.responds or region.size <= 200 or not (samples or rest) or scheme.least < 0
            views.append(_View(scheme, labels, region, together=together))
        return _Fit(scheme, views, samples)

    def _along_scores(self, at: int, statistics: Floats, sizes: Floats, possible: Bools) -> Floats | None:
        """The p-values of a piece's own tails at the scores seen."""
        scheme, duels = self.problem.scheme, self._duels_of(at)
        if self.problem.training or not len(duels) or scheme.size - scheme.sums_to_one == 1:
            return None
        least = np.ones(len(sizes))
        for number in duels:
            duel = self.arena.duels[number]
            seat = duel.pieces.index(at)
            totals = statistics @ self.arena.scores[:, number] * (2 * seat - 1)
            # One count that rules the rival out makes the score infinite, in this piece's favour.
            undecided = possible[:, duel.pieces[1 - seat]]
            for n in set(sizes[undecided].tolist()):
                rows = (sizes == n) & undecided
                tails = duel.sides[seat].quick_log_tail(n, totals[rows])
                least[rows] = np.minimum(least[rows], np.exp(tails) * len(duels))
        return least

    def assess(self, statistics: Floats, sizes: Floats, winners: Ints) -> tuple[Floats, Bools, Array, Array]:
        """The p-values (hypotheses, rows); and per row, whether it fits, a remark, and what is at fault."""
        arena, names = self.arena, self.problem.names
        possible = arena.possible(statistics)
        p_values = np.zeros((len(names), len(sizes)))
        for at, piece in enumerate(self.problem.pieces):
            rows = (possible[:, at] & (p_values[piece.owner] < 1)).nonzero()[0]
            if len(rows):
                data = statistics[rows], sizes[rows]
                found = self._fit(at).p_values(*data, self._along_scores(at, *data, possible[rows]))
                found = np.minimum(np.maximum(found + _TRAINING_MISS * bool(piece.samples), 1e-300), 1.0)
                p_values[piece.owner, rows] = np.maximum(p_values[piece.owner, rows], found)
        fits = p_values.max(axis=0, initial=0.0) >= FITS_FROM
        remarks, faults = np.empty(len(sizes), dtype=object), np.empty(len(sizes), dtype=object)
        faults.fill(())
        for at in (~fits).nonzero()[0].tolist():
            between = winners[at] >= 0 and self._is_between(statistics[at], sizes[at], int(winners[at]))
            remarks[at] = BETWEEN if between else UNLIKE
            faults[at] = self._fit(max(int(winners[at]), 0)).at_fault(statistics[at], sizes[at])
        return p_values, fits, remarks, faults

    def _is_between(self, statistic: Floats, n: float, winner: int) -> bool:
        """Whether the score lies between the winner's and a rival's, and a mixture of the two fits."""
        arena = self.arena
        for number in np.flatnonzero((arena.ends == winner).any(axis=1)):
            duel, score = arena.duels[number], statistic @ arena.scores[:, number] / n
            if not duel.sides[1].mean < score < -duel.sides[0].mean:
                continue
            if self._fit(*duel.pieces).p_values(statistic[None], np.array([n]))[0] >= FITS_FROM / 10:
                return True
        return False
