"""Problem files: a scheme and its hypotheses, in TOML."""

from dataclasses import replace
from typing import Any

from tellapart._base.arrays import Floats
from tellapart._base.saved import FilePath
from tellapart._base.text import quoted
from tellapart._base.vectors import as_distribution, as_vector
from tellapart._files.spellings import SCHEME_KEYS, SET_KEYS, SetReader, read_scheme
from tellapart._files.toml_values import Value, read_toml

_KEYS = (*SCHEME_KEYS, "hypotheses", "sets", "risk", "method", "close")
_DEFAULT_RISK = 0.05


def load_problem(path: FilePath) -> dict[str, Any]:
    """The arguments of `design` that a problem file spells: `design(**load_problem(path))`.

    The tables that it names are looked for beside it. Reading a file never runs code.
    """
    keys, scheme, hypotheses = _opened(path)
    shared = keys["sets"].table() if "sets" in keys else {}
    for name in shared.keys() & hypotheses.keys():
        raise shared[name].error(f"{quoted(name)} also names a hypothesis: rename one")
    reader = SetReader(scheme, shared | hypotheses)
    problem = {
        "scheme": scheme,
        "hypotheses": {name: reader.read(replace(value, raw=name)) for name, value in hypotheses.items()},
        "risk": _risk(keys.get("risk"), hypotheses),
    }
    if "method" in keys:
        problem["method"] = keys["method"].choice("method", ["sharp", "published"])
    if "close" in keys and keys["close"].raw != []:
        problem["close"] = [_pair(pair) for pair in keys["close"].items()]
    return problem


def load_distributions(path: FilePath) -> dict[str, Floats]:
    """Each hypothesis's probabilities, from a discrete problem whose hypotheses are all points."""
    keys, scheme, hypotheses = _opened(path)
    if scheme.kind != "discrete":
        raise keys["scheme"].error('error exponents and curves need the scheme "discrete"')
    distributions = {}
    for name, value in hypotheses.items():
        given = value.table([*SET_KEYS, "risk"])
        if given.keys() - {"risk"} != {"point"}:
            raise value.error("error exponents and curves need one distribution: give only point = [...]")
        point = given["point"].vector(scheme.names)
        with given["point"].blamed():
            distributions[name] = as_distribution(as_vector(point, scheme.names, "The point"), "The point")
    return distributions


def _opened(path: FilePath) -> tuple[dict[str, Value], Any, dict[str, Value]]:
    document = read_toml(path)
    keys = document.table(_KEYS)
    hypotheses = keys["hypotheses"].table() if "hypotheses" in keys else {}
    for value in hypotheses.values():
        for key, stray in value.table().items():
            if key in _KEYS and key != "risk":
                raise stray.error(
                    f"{quoted(key)} belongs to the whole problem: move it above the first [section]"
                )
    scheme = read_scheme(document, keys)
    if len(hypotheses) < 2:
        raise document.error("give two or more hypotheses, each under a heading such as [hypotheses.good]")
    return keys, scheme, hypotheses


def _risk(overall: Value | None, hypotheses: dict[str, Value]) -> float | dict[str, float]:
    own = {name: value.table()["risk"] for name, value in hypotheses.items() if "risk" in value.raw}
    if overall is not None and isinstance(overall.raw, dict):
        listed = overall.table(hypotheses)
        for name in listed.keys() & own.keys():
            raise own[name].error("this risk is also given at the top of the file: keep one")
        own, overall = own | listed, None
    usual = _DEFAULT_RISK if overall is None else _chance(overall)
    return {name: _chance(own[name]) if name in own else usual for name in hypotheses} if own else usual


def _chance(value: Value) -> float:
    if not 0 < (risk := value.number()) < 1:
        raise value.error(f'a risk lies between 0 and 1, such as 0.05 or "5%", and {risk:g} does not')
    return risk


def _pair(value: Value) -> tuple[str, ...]:
    if not isinstance(value.raw, list) or len(value.raw) != 2:
        raise value.error('give pairs of hypotheses, as in close = [["low", "middle"]]')
    return tuple(name.text() for name in value.items())
