"""What importance sampling draws from: a mixture of ways to err, each made typical.

A component changes three distributions: the sample's, the truth's training's and one rival's training's. The
first components come from the limit of large n. Pilot runs then weigh them afresh, and add copies moved
towards the errors that they saw.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import xlog1py

from tellapart._analysis.duels import RIVAL, SAMPLE, TRUTH
from tellapart._analysis.experiment import Experiment
from tellapart._analysis.tilt import Tilt
from tellapart._base.arrays import Array, Floats, Ints

# The first component changes nothing, which bounds every weight. The second stands for all the ways in which
# training misses a symbol that the sample then holds: one component, however many symbols there are.
PLAIN, MISSED = range(2)
_COPIES = 96
_COPIED_CELLS = 5000
_NEVER = -1e9  # ln 0, but safe to multiply by a count of 0


@dataclass(frozen=True)
class Draws:
    component: Ints
    samples: Array  # (trials, symbols)
    training: Floats  # (trials, hypotheses, symbols)

    def __getitem__(self, rows: Array) -> "Draws":
        return Draws(self.component[rows], self.samples[rows], self.training[rows])


@dataclass(frozen=True)
class Proposal:
    """Per component: `sources` (3, symbols), `rival`, `share`, and the first component it stems from."""

    experiment: Experiment
    truth: int
    sources: Floats
    rival: Ints
    share: Floats
    origin: Ints
    first_share: Floats
    tilts: dict[int, Tilt]  # the components that are drawn from a tilt instead, by position

    def draw(self, rng: np.random.Generator, trials: int) -> Draws:
        experiment = self.experiment
        component = np.repeat(np.arange(len(self.share)), rng.multinomial(trials, self.share))
        sources = np.repeat(experiment.table[None], trials, axis=0)
        sources[:, self.truth] = self.sources[component, TRUTH]
        sources[np.arange(trials), self.rival[component]] = self.sources[component, RIVAL]
        missing = component == MISSED
        samples = rng.multinomial(experiment.n - missing, self.sources[component, SAMPLE])
        if (rows := np.flatnonzero(missing)).size:
            symbols = rng.choice(sources.shape[-1], size=rows.size, p=_missing(experiment, self.truth)[0])
            samples[rows, symbols] += 1
            sources[rows, self.truth, symbols] = 0.0
            sources[rows, self.truth] /= sources[rows, self.truth].sum(axis=-1, keepdims=True)
        training = experiment.draw_training(rng, sources)
        for at, tilt in self.tilts.items():
            rows = np.flatnonzero(component == at)
            counts = tilt.draw(rng, len(rows))
            samples[rows] = counts[:, SAMPLE]
            for part, hypothesis in (TRUTH, self.truth), (RIVAL, tilt.rival):
                if not experiment.known[hypothesis]:
                    training[rows, hypothesis] = counts[:, part]
        return Draws(component, samples, training)

    @cached_property
    def _log_changes(self) -> Floats:
        """What one count adds to ln of each component's probability over the true one."""
        true = self.experiment.table[np.column_stack([np.full((len(self.rival), 2), self.truth), self.rival])]
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(self.sources > 0, np.log(self.sources) - np.log(true), _NEVER).reshape(
                len(true), -1
            )

    def log_weights(self, draws: Draws) -> Floats:
        """ln of the true probability of each draw over that under the whole mixture."""
        known, change = self.experiment.known, self._log_changes
        logs = np.empty((len(self.share), len(draws.samples)))
        with np.errstate(divide="ignore", invalid="ignore"):
            mine = draws.training[:, self.truth] * ~known[self.truth]
            for rival in np.unique(self.rival):
                counts = np.stack([draws.samples, mine, draws.training[:, rival] * ~known[rival]], axis=1)
                logs[self.rival == rival] = (
                    change[self.rival == rival] @ counts.reshape(-1, change.shape[1]).T
                )
                for at, tilt in self.tilts.items():
                    if tilt.rival == rival:
                        logs[at] = tilt.log_ratio(counts.astype(np.int64))
            if self.share[MISSED] > 0:
                _, worth, log_scale = _missing(self.experiment, self.truth)
                logs[MISSED] = np.log((draws.samples * (mine == 0)) @ worth) - log_scale
            logs += np.log(self.share)[:, None]
        top = logs.max(axis=0)
        logs -= top
        ratios = logs.astype(np.float32)  # six digits are plenty, and this exponential is the dearest step
        return np.asarray(-top - np.log(np.exp(np.maximum(ratios, -60, out=ratios), out=ratios).sum(axis=0)))

    def adapted(self, rng: np.random.Generator, errors: Draws, log_weights: Floats) -> "Proposal":
        """The mixture after a pilot run, which saw these `errors`."""
        weights = np.exp(log_weights - log_weights.max())
        # No one draw may take over: a mode that it hides would never be seen again.
        weights = np.minimum(weights, weights.sum() / np.sqrt(len(weights)))
        weights /= weights.sum()
        firsts = len(self.first_share)
        count = min(_COPIES, 1 + _COPIED_CELLS // self.sources.shape[-1])
        chosen = errors[np.searchsorted(weights.cumsum()[:-1], (np.arange(count) + rng.random()) / count)]
        special = np.isin(chosen.component, [MISSED, *self.tilts])  # these cannot be copied, and grow instead
        share = 0.2 * self.first_share + 0.3 * np.bincount(self.origin[errors.component], weights, firsts)
        share += 0.5 / count * np.bincount(chosen.component[special], minlength=firsts)
        chosen = chosen[~special]
        rival, rows = self.rival[chosen.component], np.arange(len(chosen.component))
        seen = np.stack(
            [chosen.samples, chosen.training[:, self.truth], chosen.training[rows, rival]], axis=1
        )
        parents = self.sources[chosen.component]
        # Moving by ρ multiplies the variance by about exp(ρ²·dimensions), which bounds how far copies may go.
        reach = min(0.5, np.sqrt(0.6 / max(parents.shape[-1] - 1, 1)))
        copies = parents + reach * (seen / seen.sum(axis=-1, keepdims=True) - parents)
        share = np.append(share, np.full(len(rows), 0.5 / count))
        return replace(
            self,
            sources=np.concatenate([self.sources[:firsts], copies]),
            rival=np.append(self.rival[:firsts], rival),
            share=share / share.sum(),
            origin=np.append(self.origin[:firsts], self.origin[chosen.component]),
        )


def _missing(experiment: Experiment, truth: int) -> tuple[Floats, Floats, float]:
    """For MISSED: the chance of picking each symbol, and its density ratio per unseen count, with its scale.

    Picking the symbol s removes it from the truth's training, and makes it one of the sample's n symbols.
    """
    p = experiment.table[truth]
    with np.errstate(divide="ignore"):
        met = np.minimum(1.0, experiment.n * p)
        logs = xlog1py(experiment.lengths[truth], -p) + np.log(met)
    log_scale = float(np.logaddexp.reduce(logs))
    picks = np.exp(logs - log_scale)
    return picks / picks.sum(), 1 / np.maximum(1.0, experiment.n * p), log_scale
