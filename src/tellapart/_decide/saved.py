"""A test as a file. It holds the problem and the rule. No bound is read from it: each is proved again."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from tellapart._base.arrays import finite_part
from tellapart._base.errors import InputError, SolverError
from tellapart._base.saved import FilePath, restoring, write_saved
from tellapart._base.vectors import as_floats, as_number, as_vector
from tellapart._certify.scores import Scoring
from tellapart._decide.arena import Arena, make_duel
from tellapart._decide.duel import Duel
from tellapart._decide.problem import Problem
from tellapart._decide.test import Test
from tellapart._decide.thresholds import Plan
from tellapart._schemes.saved import restore_scheme
from tellapart._sets.saved import restore_form, saved_form
from tellapart._solve.certificate import with_certainties

VERSION = 1


def save_test(arena: Arena, plan: Plan, path: FilePath) -> None:
    problem, names = arena.problem, arena.problem.names
    places = problem.training.places if problem.training else {}
    hypotheses = [
        {"name": name, "risk": risk, "set": saved_form(described, problem.scheme.size, places)}
        for name, risk, described in zip(names, problem.risks, problem.sets, strict=True)
    ]
    duels = [
        {
            "pieces": [_place(problem, at) for at in duel.pieces],
            "scores": duel.scoring.scores,
            "threshold": threshold,
            "tilt": duel.scoring.tilt,
            "deviation": duel.scoring.deviation,
            "misses": duel.misses,
        }
        for duel, threshold in zip(arena.duels, plan.thresholds, strict=True)
    ]
    body = {
        "scheme": problem.scheme.as_saved(),
        "method": problem.method,
        "n": plan.n,
        "hypotheses": hypotheses,
        "close": [(names[a], names[b]) for a, b in np.argwhere(np.triu(problem.close, 1))],
        "samples": [sample.as_saved() for sample in problem.training.samples] if problem.training else [],
        "duels": duels,
        "anchors": arena.anchors,
    }
    write_saved(path, "test", VERSION, body)


def _place(problem: Problem, at: int) -> list[int]:
    return [problem.pieces[at].owner, *problem.pieces[at].place]


def restore_test(path: FilePath, document: Mapping[str, Any]) -> Test:
    with restoring(path, document, VERSION), np.errstate(all="ignore"):
        try:
            return _restore(document)
        except SolverError as error:
            raise InputError(str(error)) from None


def _restore(document: Mapping[str, Any]) -> Test:
    scheme, training, samples = restore_scheme(document["scheme"]), None, []
    if document["samples"]:
        from tellapart._training.training import Training

        training = Training(scheme)
        samples = [training.restore(saved) for saved in document["samples"]]
    sets = {each["name"]: restore_form(each["set"], samples) for each in document["hypotheses"]}
    risks = [each["risk"] for each in document["hypotheses"]]
    problem = Problem(scheme, sets, risks, document["method"], document["close"])
    problem.training = training
    if [each["pieces"] for each in document["duels"]] != [
        [_place(problem, at) for at in r] for r in problem.rivals
    ]:
        raise InputError("its comparisons do not match its hypotheses")
    duels = [
        _duel(problem, rivals, saved) for rivals, saved in zip(problem.rivals, document["duels"], strict=True)
    ]
    if any(
        sum(d.sides[d.pieces.index(at)].miss for d in duels if at in d.pieces) >= problem.risks[piece.owner]
        for at, piece in enumerate(problem.pieces)
        if piece.samples
    ):
        raise InputError("its training samples take all of the risk")
    arena = Arena(problem, duels)
    if arena.anchors is not None:
        arena.anchors = as_floats(restore_form(document["anchors"], []), "An anchor", infinite=True).reshape(
            arena.anchors.shape
        )
    thresholds = np.array(
        [as_number(each["threshold"], "A threshold", low=-1e200, high=1e200) for each in document["duels"]]
    )
    if duels[0].step and (thresholds != np.rint(thresholds)).any():
        raise InputError("a threshold is not a whole number")
    plan = arena.balancer.certify(scheme.sample_size(document["n"]), thresholds)
    return Test(arena, plan, [None] * len(duels))


def _duel(problem: Problem, rivals: tuple[int, int], saved: Mapping[str, Any]) -> Duel:
    scheme, regions = problem.scheme, [problem.pieces[at].region for at in rivals]
    scores = as_vector(restore_form(saved["scores"], []), scheme.names, "The scores", infinite=True)
    finite = finite_part(scores)
    whole = (
        scheme.least < 0
        or problem.published
        or (np.array_equal(finite, np.rint(finite)) and np.abs(finite).max() <= 2e6)
    )
    if not whole or not np.array_equal(scores, with_certainties(scheme, regions[0], regions[1], finite)):
        raise InputError("its scores do not suit its hypotheses")
    tilt, deviation = (
        as_number(saved[key], f"The {key}", low=1e-150, high=1e150) for key in ("tilt", "deviation")
    )
    misses = [
        as_number(miss, "A miss", low=1e-300 * bool(problem.training), high=0.5) for miss in saved["misses"]
    ]
    duel = make_duel(problem, rivals, Scoring(scores, tilt, deviation), misses)
    if not duel.distance > 0:
        raise InputError("its scores do not separate its hypotheses")
    return duel
