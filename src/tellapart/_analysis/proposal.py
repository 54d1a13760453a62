"""What importance sampling draws from: a mixture of ways to err, each made typical.

A component changes three distributions: the sample's, the truth's training's and one rival's training's. The
first components lie on the way to each minimum of the exponent. A finite n is not the limit, so pilot runs
then weigh them afresh, and add copies moved towards the errors that they saw.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import xlog1py

from tellapart._analysis.duels import RIVAL, SAMPLE, TRUTH, make_duels, probabilities, strength_of
from tellapart._analysis.experiment import Experiment
from tellapart._analysis.search import search
from tellapart._base.arrays import Array, Floats, Ints

# The first component changes nothing, which bounds every weight. The second stands for all the ways in which
# training misses a symbol that the sample then holds: one component, however many symbols there are.
PLAIN, MISSED = range(2)
_ON_THE_WAY = np.array([0.4, 0.6, 0.75, 0.88, 1.0])
_PAST = np.array([0.1, 0.3, 1.0])
_COPIES = 96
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
    """Per component: `sources` (3, symbols), its `rival`, its `share`, and the first component it stems from."""

    experiment: Experiment
    truth: int
    sources: Floats
    rival: Ints
    share: Floats
    origin: Ints
    first_share: Floats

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
        return Draws(component, samples, experiment.draw_training(rng, sources))

    def log_weights(self, draws: Draws) -> Floats:
        """ln of the true probability of each draw over that under the whole mixture."""
        table, known = self.experiment.table, self.experiment.known
        true = table[np.column_stack([np.full((len(self.rival), 2), self.truth), self.rival])]
        with np.errstate(divide="ignore", invalid="ignore"):
            tilt = np.where(self.sources > 0, np.log(self.sources / true), _NEVER)
            logs = draws.samples @ tilt[:, SAMPLE].T
            if not known[self.truth]:
                logs += draws.training[:, self.truth] @ tilt[:, TRUTH].T
            for rival in np.unique(self.rival[~known[self.rival]]):
                logs[:, self.rival == rival] += draws.training[:, rival] @ tilt[self.rival == rival, RIVAL].T
            if self.share[MISSED] > 0:
                unseen = draws.samples * (draws.training[:, self.truth] == 0)
                _, worth, log_scale = _missing(self.experiment, self.truth)
                logs[:, MISSED] = np.log(unseen @ worth) - log_scale
            logs += np.log(self.share)
        top = logs.max(axis=1)
        logs -= top[:, None]
        return np.asarray(-top - np.log(np.exp(np.maximum(logs, -100, out=logs), out=logs).sum(axis=1)))

    def adapted(self, rng: np.random.Generator, errors: Draws, log_weights: Floats) -> "Proposal":
        """The mixture after a pilot run, which saw these `errors`."""
        weights = np.exp(log_weights - log_weights.max())
        # No one draw may take over: a mode that it hides would never be seen again.
        weights = np.minimum(weights, weights.sum() / np.sqrt(len(weights)))
        weights /= weights.sum()
        firsts = len(self.first_share)
        earned = np.bincount(self.origin[errors.component], weights, firsts)
        chosen = errors[np.searchsorted(weights.cumsum()[:-1], (np.arange(_COPIES) + rng.random()) / _COPIES)]
        chosen = chosen[chosen.component != MISSED]
        rival, rows = self.rival[chosen.component], np.arange(len(chosen.component))
        seen = np.stack(
            [chosen.samples, chosen.training[:, self.truth], chosen.training[rows, rival]], axis=1
        )
        parents = self.sources[chosen.component]
        # Moving by ρ multiplies the variance by about exp(ρ²·dimensions), which bounds how far copies may go.
        reach = min(0.6, np.sqrt(0.6 / max(parents.shape[-1] - 1, 1)))
        copies = parents + reach * (seen / seen.sum(axis=-1, keepdims=True) - parents)
        share = np.append(0.2 * self.first_share + 0.3 * earned, np.full(len(rows), 0.5 / _COPIES))
        share[MISSED] += 0.5 * (1 - len(rows) / _COPIES)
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


def first_proposal(experiment: Experiment, truth: int) -> tuple[Proposal, bool]:
    """The mixture around the minima of the exponent, and whether there is any way to err in the limit."""
    table, ratios = experiment.table, experiment.lengths / experiment.n
    rivals = np.delete(np.arange(len(table)), truth)
    duels = make_duels(
        table, ratios, strength_of(ratios, experiment.rule), np.full(len(rivals), truth), rivals
    )
    found, _ = search(duels, prove=False, precision=1e-7)
    # Many starts end at one minimum. Those kept are the best of each duel, and the best few of the rest.
    excess = experiment.n * (found.cost - found.cost.min(initial=np.inf))
    spots = np.column_stack([found.duel, np.round(np.exp(found.logs / 2) * 20).reshape(len(excess), -1)])
    order = np.argsort(excess, kind="stable")
    order = order[np.sort(np.unique(spots[order], axis=0, return_index=True)[1])]
    kept = np.union1d(order[:16], order[np.unique(found.duel[order], return_index=True)[1]])

    typical = probabilities(duels.centre[found.duel[kept]])[:, None]
    minima = probabilities(found.logs[kept])[:, None]
    before = typical + _ON_THE_WAY[:, None, None] * (minima - typical)
    # Smoothing can keep the minimum itself from erring. A sample that is like the rival always does.
    past = minima.repeat(len(_PAST), axis=1)
    like_rival = (typical[:, :, RIVAL] + 1e-12) * (table[truth] > 0)
    past[:, :, SAMPLE] += _PAST[:, None] * (
        like_rival / like_rival.sum(axis=-1, keepdims=True) - past[:, :, SAMPLE]
    )
    ladders = np.concatenate([before, past], axis=1)
    plain = table[[truth, truth, rivals[0]]]
    sources = np.concatenate([[plain, plain], ladders.reshape(-1, *plain.shape)]).clip(0)
    rival = np.append(rivals[[0, 0]], rivals[found.duel[kept]].repeat(ladders.shape[1]))

    merit = (1 / (1 + excess[kept] / 3) ** 2).repeat(ladders.shape[1])
    rules_out = experiment.rule == "plugin" or (experiment.smoothing != "auto" and experiment.smoothing < 0.1)
    can_miss = rules_out and not experiment.known[truth] and np.count_nonzero(table[truth]) > 1
    share = np.append([0.1, 0.2 * can_miss], merit / max(merit.sum(), 1.0))
    share /= share.sum()
    sources /= sources.sum(axis=-1, keepdims=True)
    return Proposal(experiment, truth, sources, rival, share, np.arange(len(share)), share), bool(kept.size)
