"""Tails of sums of integer scores, to full relative accuracy, for any n.

The law is tilted towards the threshold, and the tail is read off its characteristic function at N points:

    Pr(S ≥ t) ≤ exp(n·K(λ) − λt) · (1/N) Σ_j φ(ω_j)ⁿ exp(−iω_j·t) / (1 − exp(−λ − iω_j)).

The sum wraps the law around a circle, which only adds probability, so the bound holds for every N. Only the
frequencies at which |φ|ⁿ matters are evaluated, so the cost hardly grows with n.
"""

import math

import numpy as np

from tellapart._base.arrays import EPS, Array, Floats, Ints
from tellapart._certify.kernels import geometric_gains

_ACCURACY = 1e-7
_NEGLIGIBLE = -36.0
_MOST_POINTS = 2**31
_MOST_TERMS = 8_000_000
# One spectrum serves every n within this factor of its own.
_REACH = 1.25


def _power_of_two(least: float) -> int:
    return 1 << max(4, math.ceil(math.log2(least)))


class LatticeLaw:
    """Integer `levels` with probabilities that sum to at most 1, or with Poisson rates if `loss` is given.

    The missing probability, or the rate `loss`, is that of a score of −∞.
    """

    def __init__(self, levels: Ints, masses: Floats, loss: float | None = None) -> None:
        self.is_poisson, self.loss = loss is not None, loss or 0.0
        kept = (masses > 0) & (levels != 0 if self.is_poisson else True)
        self.levels, self.masses = levels[kept], masses[kept]
        total = float(self.masses.sum())
        self.log_finite = -self.loss if self.is_poisson else math.log(total) if total else -math.inf
        self.is_constant = len(self.levels) <= (0 if self.is_poisson else 1)
        ends = np.r_[self.levels, [0] * (self.is_poisson or not total)]
        self.top, self.span = int(ends.max()), int(np.ptp(ends))
        self._spectra: list[_Spectrum] = []
        self.mean, self.variance = self.moments(0.0) if total else (0.0, 0.0)

    def tilted(self, tilt: float) -> tuple[Floats, int, float]:
        """The tilted masses, a level near their middle, and ln E exp(tilt·(score − that level))."""
        if self.is_poisson:
            growth = np.expm1(tilt * self.levels)
            return self.masses * np.exp(tilt * self.levels), 0, float(self.masses @ growth) - self.loss
        middle = int(self.levels[(np.log(self.masses) + tilt * self.levels).argmax()])
        half = np.exp(tilt / 2 * (self.levels - middle))
        masses = self.masses * half * half
        total = float(masses.sum())
        return masses / total, middle, math.log(total)

    def moments(self, tilt: float) -> tuple[float, float]:
        """The mean and the variance per unit of n, after tilting."""
        masses, middle, _ = self.tilted(tilt)
        mean = float(masses @ (self.levels - middle))
        return middle + mean, float(masses @ (self.levels - (0 if self.is_poisson else middle + mean)) ** 2.0)

    def least_tilt(self, n: float) -> float:
        """About two deviations: with less, the circle would have to be long."""
        return min(1.0, 2 / math.sqrt(n * self.variance + 1e-300), 8 / self.span)

    def _tilt_towards(self, n: float, threshold: float) -> float:
        """Roughly the tilt that puts the mean just below the threshold."""
        low = self.least_tilt(n)
        tilt, high = low, 600 / self.top if self.is_poisson and self.top > 0 else 800.0
        for _ in range(100):
            mean, variance = self.moments(tilt)
            short = threshold - 0.5 - n * mean
            if (
                short * short <= 0.05 * n * variance
                or (short < 0 and tilt == low)
                or high - low < 1e-9 * high
            ):
                break
            low, high = (tilt, high) if short > 0 else (low, tilt)
            step = tilt + short / (n * variance + 1e-300)
            tilt = (
                step if low < step < min(high, 4 * tilt + 2 / self.span) else min((low + high) / 2, 4 * tilt)
            )
        return tilt

    def log_tails(self, n: Array | float, thresholds: Array) -> Floats:
        """Lower and upper bounds on ln Pr(the sum over n ≥ threshold), in two rows. `n` may be an array."""
        t = np.asarray(thresholds, dtype=np.float64)
        sizes = np.broadcast_to(np.asarray(n, dtype=np.float64), t.shape)
        slack = 4 * EPS * (len(self.levels) + 8) * sizes * (self.loss if self.is_poisson else 1.0)
        possible = (t <= sizes * self.top) | (self.is_poisson and self.top > 0)
        whole = np.where(possible, sizes * self.log_finite, -np.inf)
        bounds = np.array([whole if self.is_constant else np.full(t.shape, -np.inf), whole])
        far_below = t < sizes * self.mean - 7 * np.sqrt(sizes * self.variance) - 8 * self.span
        pending = np.flatnonzero(possible & ~far_below & (not self.is_constant))
        known = iter(self._spectra[::-1])
        while len(pending):
            own = -1
            if (spectrum := next(known, None)) is None:
                own = pending[len(pending) // 2]
                spectrum = _Spectrum(self, sizes[own], self._tilt_towards(sizes[own], t[own]))
                self._spectra = [*self._spectra[-2:], spectrum]
            near = pending[spectrum.serves(sizes[pending], t[pending]) | (pending == own)]
            if len(near):
                found = spectrum.log_tails(sizes[near], t[near])
                bounds[0, near] = np.maximum(bounds[0, near], found[0])
                bounds[1, near] = np.minimum(bounds[1, near], found[1])
                # Next to the point that a spectrum was made for, another would do no better.
                beside = (
                    (np.abs(t[near] - t[own]) <= spectrum.deviation)
                    & (sizes[near] == sizes[own])
                    & (own >= 0)
                )
                settled = beside | (found[2] < _ACCURACY) | spectrum.is_best_for(sizes[near], t[near])
                pending = np.delete(pending, pending.searchsorted(near[settled]))
        return np.array([bounds[0] - slack, np.minimum(bounds[1] + slack, 0.0)])


class _Spectrum:
    """The characteristic function of one tilted law, at the frequencies that matter near one n."""

    def __init__(self, law: LatticeLaw, n: float, tilt: float) -> None:
        self.law, self.n, self.tilt = law, n, tilt
        self._whole: tuple[float, Floats] = 0.0, np.zeros(0)  # every threshold's sum, at the latest n
        self.masses, self.middle, self.cumulant = law.tilted(tilt)
        self.mean, self.variance = law.moments(tilt)
        self.offsets = law.levels - self.middle
        self.deviation = math.sqrt(n * self.variance)
        self.points = _power_of_two(min(28 * self.deviation + 40 * law.span + 80 / tilt, 2 * _MOST_POINTS))
        events = float(law.masses.sum() + self.masses.sum()) if law.is_poisson else 1.0
        self.log_error = 4 * EPS * n * _REACH * events * (len(law.levels) + 8 + tilt * law.span)
        frequencies = self._frequencies() if self.points <= _MOST_POINTS else None
        self.frequencies = np.zeros(0, dtype=np.int64) if frequencies is None else frequencies
        angles = self._angles(self.frequencies[:, None] * self.offsets)
        excess = -2 * np.sin(angles / 2) ** 2 @ self.masses + 1j * (np.sin(angles) @ self.masses)
        self.logs = excess if law.is_poisson else _complex_log1p(excess)
        matters = self.logs.real * n / _REACH > _NEGLIGIBLE
        self.frequencies, self.logs, angles = self.frequencies[matters], self.logs[matters], angles[matters]
        halves = (self.frequencies == 0) | (2 * self.frequencies == self.points)
        self.gains = (
            geometric_gains(tilt, self._angles(self.frequencies)) * np.where(halves, 1, 2) / self.points
        )
        least_power = n / _REACH if law.is_poisson else max(n / _REACH - 1, 0.0)
        wobble = n * _REACH * (len(law.levels) + 8) * (np.abs(angles) @ self.masses) + len(self.gains) + 128
        round_off = EPS * float((np.abs(self.gains) * np.exp(least_power * self.logs.real)) @ wobble)
        # With no frequencies, what is left is Chernoff's bound.
        self.error = 1.0 if frequencies is None else round_off + math.exp(_NEGLIGIBLE) / -math.expm1(-tilt)

    def _angles(self, turns: Ints) -> Floats:
        """2π·turns/N, reduced exactly to [−π, π)."""
        half = self.points // 2
        return np.asarray((((turns + half) & (self.points - 1)) - half) * (math.pi / half))

    def _frequencies(self) -> Ints | None:
        """Those in the cells of a coarse grid on which |φ|ⁿ is not proved to be negligible."""
        balance = math.sqrt(8 * self.points * len(self.offsets))
        cells = min(self.points, _power_of_two(max(32 * math.sqrt(self.variance), balance)), 2**22)
        transform = np.fft.rfft(np.bincount(self.offsets % cells, self.masses, cells))
        # Re φ and |φ|²/2 bend by at most the variance, which bounds them between grid points.
        bend = self.variance * (2 * math.pi / cells) ** 2 / 8
        if self.law.is_poisson:
            decay = transform.real - self.masses.sum() * (1 - 64 * EPS) + bend
        else:
            decay = np.log(transform.real**2 + transform.imag**2 + 2 * bend + 128 * EPS) / 2
        starts = np.flatnonzero(np.maximum(decay[:-1], decay[1:]) * self.n / _REACH > _NEGLIGIBLE)
        stride = self.points // cells
        if len(starts) * stride * len(self.offsets) > _MOST_TERMS:
            return None
        inner = (starts[:, None] * stride + np.arange(stride)).ravel()
        return np.append(inner, self.points // 2)

    def is_best_for(self, sizes: Floats, thresholds: Floats) -> Array:
        """Thresholds below the mean would all be given the least tilt."""
        return np.asarray((thresholds <= sizes * self.mean) & (self.tilt == self.law.least_tilt(self.n)))

    def serves(self, sizes: Floats, thresholds: Floats) -> Array:
        near = np.abs(thresholds - sizes * self.mean) <= 5 * self.deviation + 2 * self.law.span
        near |= self.is_best_for(sizes, thresholds)
        return np.asarray(near & (sizes * _REACH >= self.n) & (sizes <= self.n * _REACH))

    def _sums(self, sizes: Floats, gaps: Floats) -> Floats:
        if not len(self.gains):
            return np.zeros(len(gaps))
        turns = gaps.astype(np.int64) & (self.points - 1)
        one_n = sizes.min() == sizes.max()
        if one_n and (sizes[0] == self._whole[0] or 3 * len(gaps) * len(self.gains) > self.points):
            if sizes[0] != self._whole[0]:
                terms = np.zeros(self.points // 2 + 1, dtype=np.complex128)
                terms[self.frequencies] = np.conj(np.exp(sizes[0] * self.logs) * self.gains) / 2
                terms[[0, -1]] *= 2
                self._whole = sizes[0], np.fft.irfft(terms, norm="forward")
            return self._whole[1].take(turns)
        sums = np.zeros(len(gaps))
        block = max(1, 200_000 // len(self.gains))
        for at in range(0, len(turns), block):
            part = slice(at, at + block)
            powers = (sizes[:1] if one_n else sizes[part])[:, None] * self.logs
            phases = powers.imag + np.angle(self.gains) - self._angles(turns[part, None] * self.frequencies)
            sums[part] = (np.exp(powers.real) * np.cos(phases)) @ np.abs(self.gains)
        return sums

    def log_tails(self, sizes: Floats, thresholds: Floats) -> Floats:
        """Lower and upper bounds, and the share of each that is round-off, in three rows."""
        gaps = thresholds - sizes * self.middle
        sums = self._sums(sizes, gaps)
        # Bernstein's inequality bounds what the circle wrapped in, for the lower bound.
        room = np.maximum(self.points / 2 - np.abs(thresholds - sizes * self.mean), 1e-9)
        wrapped = 4 * np.exp(-(room**2) / (2 * sizes * self.variance + 2 * self.law.span * room / 3))
        wrapped += 2 * math.exp(-self.tilt * self.points / 2)
        scale = sizes * self.cumulant - self.tilt * gaps
        error = self.log_error + 4 * EPS * (np.abs(sizes * self.cumulant) + self.tilt * np.abs(gaps))
        with np.errstate(divide="ignore"):
            low = np.log(np.maximum(sums - self.error - wrapped, 0.0))
            high = np.log(np.clip(sums + self.error, 1e-300, 1.0))
        return np.array([scale + low - error, scale + high + error, self.error / np.maximum(sums, 1e-200)])


def _complex_log1p(z: Array) -> Array:
    """ln(1 + z), accurate both near z = 0 and near z = −1."""
    small = np.abs(z) < 0.5
    size = np.where(small, np.log1p(np.where(small, z.real * (2 + z.real) + z.imag**2, 0.0)) / 2, 0.0)
    size = np.where(small, size, np.log(np.abs(1 + z) + 1e-300))
    return np.asarray(size + 1j * np.arctan2(z.imag, 1 + z.real))
