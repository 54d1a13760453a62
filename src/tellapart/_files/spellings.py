"""How each set is spelled in a problem file."""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import tellapart as ta
from tellapart._base.names import Names, unknown_name
from tellapart._base.text import quoted
from tellapart._files.toml_values import Value

MOST_PARTS = 100_000  # of one set, with its references written out
DEEPEST = 40

SCHEME_KEYS = ("scheme", "symbols", "channels", "covariance")
_BALLS = {
    "tv_ball": ("TVBall", "radius"),
    "contaminated": ("Contaminated", "fraction"),
    "kl_ball": ("KLBall", "radius"),
    "reverse_kl_ball": ("ReverseKLBall", "radius"),
    "hellinger_ball": ("HellingerBall", "radius"),
}
_JOINS: dict[str, Callable[[Any, Any], Any]] = {
    "sum": operator.add,
    "union": operator.or_,
    "intersection": operator.and_,
}
_BOUNDS = ("lower", "upper")
_OTHERS = "point constraints ellipsoid polytope hull image learned scaled outside set"
SET_KEYS = (*_BOUNDS, *_OTHERS.split(), *_JOINS, *_BALLS)


def read_scheme(place: Value, keys: dict[str, Value]) -> Any:
    if "scheme" not in keys:
        raise place.error('the key "scheme" is missing: give "discrete", "poisson" or "gaussian"')
    kind = keys["scheme"].choice("scheme", ["discrete", "poisson", "gaussian"])
    wanted = "symbols" if kind == "discrete" else "channels"
    for key in SCHEME_KEYS[1:]:
        if key in keys and key != wanted and (key, kind) != ("covariance", "gaussian"):
            raise keys[key].error(f"a {kind} scheme takes {quoted(wanted)}, not {quoted(key)}")
    if wanted not in keys:
        raise place.error(f"the key {quoted(wanted)} is missing: list their names, or say how many there are")
    labels = keys[wanted].raw
    if type(labels) is not int:
        labels = [label.raw for label in keys[wanted].items()]
    with keys[wanted].blamed():
        scheme = getattr(ta, kind.capitalize())(labels)
    if "covariance" not in keys:
        return scheme
    covariance = _square(keys["covariance"], scheme.names)
    with keys["covariance"].blamed():
        return ta.Gaussian(labels, covariance=covariance)


def _square(value: Value, names: Names | None) -> Any:
    """A symmetric matrix, its diagonal, or one number."""
    if not isinstance(value.raw, list) and not value.names_a_table():
        return value.vector(names)
    matrix = value.matrix(columns=names, rows=names)
    return matrix.ravel() if 1 in getattr(matrix, "shape", ()) else matrix


class SetReader:
    """Builds sets over one scheme. `named` holds those that others may refer to.

    Each is built once, so that a training sample that two hypotheses share is one `Learned`.
    """

    def __init__(self, scheme: Any, named: dict[str, Value]) -> None:
        self._scheme = scheme
        self._names: Names | None = None if scheme is None else scheme.names
        self._named = named
        self._built: dict[str, tuple[Any, int]] = {}
        self._samples: dict[str, Any] = {}
        self._open: list[Value] = []
        self._parts = 0

    def read(self, value: Value) -> Any:
        """The set that a table of keys spells, or that a name refers to."""
        if isinstance(value.raw, str):
            return self._referred(value)
        keys = value.table([*SET_KEYS, "risk"] if value.keys.startswith("hypotheses.") else SET_KEYS)
        if "risk" in keys and not any(value is named for named in self._named.values()):
            raise keys["risk"].error("a risk belongs to a whole hypothesis")
        if len(self._open) >= DEEPEST:
            raise self._open[0].error(f"sets are nested more than {DEEPEST} deep")
        self._open.append(value)
        self._parts += 1
        sets = [self._keyed(key, entry) for key, entry in keys.items() if key not in (*_BOUNDS, "risk")]
        if any(key in keys for key in _BOUNDS):
            sets.insert(0, self._box(value, keys))
        if not sets:
            raise value.error('nothing says what is allowed: give a key such as "point", "lower" or "upper"')
        self._open.pop()
        return reduce(operator.and_, sets)

    def _referred(self, value: Value) -> Any:
        name = value.raw
        if name not in self._named:
            raise value.error(str(unknown_name("set", name, self._named)))
        if any(self._named[name] is outer for outer in self._open):
            raise value.error(f"the set {quoted(name)} is defined in terms of itself")
        if name not in self._built:
            before, self._parts = self._parts, 0
            self._built[name] = self.read(self._named[name]), self._parts
            self._parts = before
        built, parts = self._built[name]
        self._parts += parts if self._open else 0
        if self._parts > MOST_PARTS:
            raise value.error(f"written out, the set would have more than {MOST_PARTS:,} parts")
        return built

    def _box(self, value: Value, keys: dict[str, Value]) -> Any:
        return _made(value, ta.Box, **{key: keys[key].vector(self._names) for key in _BOUNDS if key in keys})

    def _keyed(self, key: str, value: Value) -> Any:
        names = self._names
        if key in _JOINS:
            return _joined(_JOINS[key], [self.read(item) for item in value.items()])
        if key in _BALLS:
            kind, size = _BALLS[key]
            given = value.table(["center", size], ["center", size])
            return _made(value, getattr(ta, kind), given["center"].vector(names), given[size].number())
        match key:
            case "set":
                return self.read(value)
            case "point":
                return _made(value, ta.Point, value.vector(names))
            case "constraints":
                lines = [value] if isinstance(value.raw, str) else value.items()
                return _made(value, ta.Constraints, *[line.text() for line in lines])
            case "outside":
                return _made(value, ta.Outside, self._box(value, value.table(_BOUNDS)))
            case "hull":
                return _made(value, ta.Hull, value.matrix(columns=names))
            case "ellipsoid":
                given = value.table(["center", "radius", "matrix"], ["center", "radius"])
                matrix = _square(given["matrix"], names) if "matrix" in given else None
                center, radius = given["center"].vector(names), given["radius"].number()
                return _made(value, ta.Ellipsoid, center, radius, matrix=matrix)
            case "polytope":
                given = value.table(["A", "b", "A_eq", "b_eq"], ["A", "b"])
                sides = {k: v.matrix(columns=names) if "A" in k else v.vector(None) for k, v in given.items()}
                return _made(value, ta.Polytope, **sides)
            case "scaled":
                given = value.table(["of", "low", "high"], ["of", "low", "high"])
                return _made(
                    value, ta.Scaled, self.read(given["of"]), given["low"].number(), given["high"].number()
                )
            case "image":
                return self._image(value)
            case _:
                return self._learned(value)

    def _image(self, value: Value) -> Any:
        given = value.table(["matrix", "of", "offset", "space"], ["matrix", "of"])
        space = read_scheme(given["space"], given["space"].table(SCHEME_KEYS)) if "space" in given else None
        inner = SetReader(space, self._named)
        inner._open = self._open
        of = inner.read(given["of"])
        self._parts += inner._parts
        matrix = given["matrix"].matrix(columns=inner._names, rows=self._names)
        offset = given["offset"].vector(self._names) if "offset" in given else None
        return _made(value, ta.Image, matrix, of, offset=offset, space=space)

    def _learned(self, value: Value) -> Any:
        if self._scheme is None:
            raise value.error('a learned set inside an image needs the image\'s "space"')
        spelled = repr(sorted(value.raw.items()) if isinstance(value.raw, dict) else value.raw)
        if spelled not in self._samples:
            from tellapart._files.training import training_data

            self._samples[spelled] = _made(value, ta.Learned, **training_data(value, self._scheme))
        return self._samples[spelled]


def _made(value: Value, kind: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    with value.blamed():
        return kind(*arguments, **options)


def _joined(join: Callable[[Any, Any], Any], sets: list[Any]) -> Any:
    """By halves, so that a union of thousands is neither deep nor quadratic."""
    middle = len(sets) // 2
    return join(_joined(join, sets[:middle]), _joined(join, sets[middle:])) if middle else sets[0]
