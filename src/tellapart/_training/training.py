"""All the training samples of one problem."""

import hashlib
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from tellapart._base.arrays import Floats
from tellapart._base.errors import InputError
from tellapart._base.vectors import as_floats, as_number, as_vector, check_counts
from tellapart._certify.scores import Scoring
from tellapart._certify.sides import DispersedSide, PublishedSide, Side, make_side
from tellapart._regions.region import Region
from tellapart._schemes.counting import Counting
from tellapart._schemes.gaussian import Gaussian
from tellapart._schemes.scheme import Scheme
from tellapart._sets.learned import Learned
from tellapart._training.counts import CountSample, split_counts
from tellapart._training.means import MeanSample, split_mean
from tellapart._training.measured import MeasuredSide
from tellapart._training.rows import FEWEST_ROWS, RowSample, pooled_covariance
from tellapart._training.sample import Sample
from tellapart._training.smoothing import smoothed


def read_sample(scheme: Scheme, data: Learned) -> tuple[Floats, Floats]:
    """Rows of statistics, and the n of each."""
    if isinstance(scheme, Gaussian) and data.observations is not None:
        rows = scheme.rows(data.observations)
        scheme.summarise(rows, data.counts, data.mean, data.n)  # for its checks
        return rows, np.ones(len(rows))
    if isinstance(scheme, Counting) and data.observations is None and scheme.is_table(data.counts):
        return scheme.summarise_rows(data.counts, data.n)
    statistic, n = scheme.summarise(data.observations, data.counts, data.mean, data.n)
    return statistic[None], np.array([float(n)])


class Training:
    """`places` gives each `Learned` set's sample, by the set's id."""

    def __init__(self, scheme: Scheme) -> None:
        self.scheme = scheme
        self.samples: list[Sample] = []
        self._sets: list[tuple[Learned, int]] = []
        self._by_content: dict[bytes, int] = {}

    @property
    def places(self) -> dict[int, int]:
        return {id(learned): at for learned, at in self._sets}

    def sample_of(self, learned: Learned) -> Sample:
        return next(self.samples[at] for known, at in self._sets if known is learned)

    def add(self, learned: Learned, rng: np.random.Generator) -> None:
        """Equal data are one sample: split twice, a part that picks the scores would also bound them."""
        scheme = self.scheme
        rows, sizes = read_sample(scheme, learned)
        if not len(rows):
            raise InputError("The training sample has no rows.")
        content = hashlib.sha256(np.r_[rows.sum(axis=0), sizes.sum()].tobytes()).digest()
        if content not in self._by_content:
            self._by_content[content] = len(self.samples)
            # The proof averages over the split's noise, so one seed must not give every sample the same
            # noise.
            rng = np.random.default_rng([int(rng.integers(2**62)), *content])
            if not isinstance(scheme, Gaussian):
                self.samples.append(CountSample(scheme, rows, sizes, *split_counts(scheme, rows, sizes, rng)))
            elif len(rows) >= FEWEST_ROWS or (scheme.covariance is None and learned.mean is None):
                self.samples.append(RowSample(scheme, rows))
            else:
                n = float(sizes.sum())
                mean = rows.sum(axis=0) / n
                self.samples.append(MeanSample(scheme, mean, n, split_mean(scheme, mean, n, rng)))
        self._sets.append((learned, self._by_content[content]))

    def fit_pilots(self) -> None:
        counted = [sample for sample in self.samples if isinstance(sample, CountSample)]
        for sample in counted:
            others = [other.pilot_counts for other in counted if other is not sample]
            plain = (sample.pilot_counts + 0.5) / (sample.pilot_counts + 0.5).sum()
            sample.set_pilot(smoothed(sample.pilot_counts, others) if sample.split else plain)

    @cached_property
    def working_scheme(self) -> Scheme:
        """The scheme, with a covariance fitted to the rows if it has none."""
        rows = [sample for sample in self.samples if isinstance(sample, RowSample)]
        if isinstance(self.scheme, Gaussian) and self.scheme.covariance is None and rows:
            return Gaussian(self.scheme.names.as_saved(), covariance=pooled_covariance(rows))
        return self.scheme

    def side(
        self,
        region: Region,
        own: Sequence[Sample],
        scoring: Scoring,
        sign: int,
        miss: float,
        *,
        published: bool,
    ) -> Side:
        """The tails of sign·score over a region whose `own` samples each mislead with chance `miss`."""
        scheme, scores = self.working_scheme, sign * scoring.scores
        rows = [sample for sample in own if isinstance(sample, RowSample)]
        side: Side
        if rows or scheme is not self.scheme:
            mean = float(region.support(scores[None])[0])
            measured = rows or [sample for sample in self.samples if isinstance(sample, RowSample)]
            side = MeasuredSide(mean, scores, measured, miss, own=bool(rows))
            if published and side.basis == "proved":
                side = PublishedSide(1.0, float(side.log_moments[side.tilts == 1][0]), side.with_all_tilts)
        else:
            side = make_side(scheme, region, scoring, sign, published=published)
            counted = [sample for sample in own if isinstance(sample, CountSample)]
            dispersion = max([1.0, *(sample.dispersion(scoring.tilt * scores) for sample in counted)])
            if dispersion > 1:
                side = DispersedSide(side, dispersion, whole_n=scheme.whole_n)
        # An estimate from rows allows for its own error in the tail.
        side.miss = miss * len(own) * (side.basis == "proved" or not rows)
        return side

    def restore(self, saved: Mapping[str, Any]) -> Learned:
        """Add a sample from `Sample.as_saved`, and give the set that stands for it."""
        scheme = self.scheme
        sample: Sample
        if isinstance(scheme, Gaussian) and saved["kind"] == "rows":
            sample = RowSample(scheme, scheme.rows(saved["rows"]))
            learned = Learned(sample.rows)
        elif isinstance(scheme, Gaussian):
            mean, pilot = (as_vector(saved[key], scheme.names, "A mean") for key in ("mean", "pilot"))
            sample = MeanSample(scheme, mean, scheme.sample_size(saved["n"]), pilot)
            learned = Learned(mean=mean, n=saved["n"])
        else:
            rows, sizes = scheme.summarise_rows(
                as_floats(saved["rows"], "The training counts"), saved["sizes"]
            )
            held = check_counts(
                as_vector(saved["held"], scheme.names, "The held-out counts"), "The held-out counts"
            )
            size = as_number(saved["held_size"], "The held-out size", low=0, high=float(sizes.sum()))
            if (held > rows.sum(axis=0)).any() or (size != held.sum() if scheme.sums_to_one else not size):
                raise InputError("The held-out counts are not a part of the training counts.")
            sample = CountSample(scheme, rows, sizes, held, size)
            sample.pilot = np.maximum(scheme.parameter(saved["pilot"], "The pilot estimate"), 1e-300)
            learned = Learned(counts=rows, n=sizes)
        self._sets.append((learned, len(self.samples)))
        self.samples.append(sample)
        return learned
