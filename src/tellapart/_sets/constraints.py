"""Parsing typed linear constraints. The text is read by this grammar, and never evaluated.

constraint = sum (("<=" | ">=" | "==") sum)+
sum        = term (("+" | "-") term)*
term       = factor (("*" | "/")? factor)*
factor     = ("+" | "-") factor | number "%"? | name | quoted name | "x[" position "]" | "(" sum ")"
"""

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np

from tellapart._base.arrays import Bools, Floats
from tellapart._base.errors import InputError
from tellapart._base.names import Names, unknown_name

# Coefficients by position. The key None holds the constant.
Linear: TypeAlias = dict[int | None, float]

_MOST_CHARACTERS = 1_000_000
_DEEPEST = 50
_SIGNS = {"<=": "<=", "≤": "<=", "<": "<=", ">=": ">=", "≥": ">=", ">": ">=", "==": "==", "=": "=="}
_SIGNS |= {"+": "+", "-": "-", "−": "-", "*": "*", "×": "*", "·": "*", "/": "/", "(": "(", ")": ")"}
_NUMBER = re.compile(r"((?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)( ?%)?")
_QUOTED = re.compile(r"""'([^']*)'|"([^"]*)"|`([^`]*)`|x\[([0-9]{1,9})\]""")
_WORD = re.compile(r"\w+")


class _Reader:
    """Splits text into signs, numbers and names. A name may hold spaces or signs: the longest one wins."""

    def __init__(self, names: Names) -> None:
        self.names = names
        self.spelled = {} if names.numbered else {str(name): at for at, name in enumerate(names)}
        self.lengths = sorted({len(name) for name in self.spelled if name}, reverse=True)

    def _name_at(self, text: str, at: int) -> str | None:
        for length in self.lengths:
            word = text[at : at + length]
            ends_here = not (_WORD.match(word[-1]) and _WORD.match(text, at + len(word)))
            if word in self.spelled and ends_here and word not in _SIGNS and not _NUMBER.fullmatch(word):
                return word
        return None

    def _position(self, word: str) -> int:
        if word in self.spelled:
            return self.spelled[word]
        if not self.names.numbered:
            raise unknown_name(self.names.what, word, self.names)
        if not (digits := re.fullmatch(r"x?([0-9]{1,9})", word)):
            raise InputError(f"Unknown name {word!r}: numbered {self.names.what}s are x[0], x[1] and so on.")
        return self.names.index(int(digits[1]))

    def tokens(self, text: str) -> list[str | Linear]:
        found: list[str | Linear] = []
        at = 0
        while at < len(text):
            token: str | Linear
            if text[at].isspace():
                at += 1
                continue
            if word := self._name_at(text, at):
                token, at = {self.spelled[word]: 1.0}, at + len(word)
            elif match := _NUMBER.match(text, at):
                token, at = {None: float(match[1]) / (100 if match[2] else 1)}, match.end()
            elif match := _QUOTED.match(text, at) or _WORD.match(text, at):
                token, at = {self._position(match[match.lastindex or 0]): 1.0}, match.end()
            elif sign := next((s for s in (text[at : at + 2], text[at]) if s in _SIGNS), None):
                token, at = _SIGNS[sign], at + len(sign)
            else:
                raise InputError(f"Unexpected {text[at]!r}.")
            found.append(token)
        return found


def _add(total: Linear, term: Linear, sign: float) -> Linear:
    for key, value in term.items():
        total[key] = total.get(key, 0.0) + sign * value
    return total


class _Parser:
    def __init__(self, tokens: list[str | Linear]) -> None:
        self.waiting: list[str | Linear] = ["end", *reversed(tokens)]

    def take(self, *signs: str) -> Any:
        return self.waiting.pop() if self.waiting[-1] in signs else None

    def sum(self, depth: int) -> Linear:
        total = self.term(depth)
        while sign := self.take("+", "-"):
            _add(total, self.term(depth), 1.0 if sign == "+" else -1.0)
        return total

    def term(self, depth: int) -> Linear:
        left = self.factor(depth)
        while True:
            sign, following = self.take("*", "/"), self.waiting[-1]
            implied = set(left) == {None} and (
                following == "(" or (isinstance(following, dict) and None not in following)
            )
            if not sign and not implied:
                return left
            right = self.factor(depth)
            if sign != "/" and set(left) == {None}:
                left, right = right, left
            if set(right) != {None}:
                raise InputError("It is not linear: multiply or divide only by numbers.")
            if sign == "/" and right[None] == 0:
                raise InputError("It divides by zero.")
            left = {key: v / right[None] if sign == "/" else v * right[None] for key, v in left.items()}

    def factor(self, depth: int) -> Linear:
        if depth > _DEEPEST:
            raise InputError(f"It is nested more than {_DEEPEST} deep.")
        if sign := self.take("+", "-"):
            return _add({}, self.factor(depth + 1), 1.0 if sign == "+" else -1.0)
        if self.take("("):
            inner = self.sum(depth + 1)
            if not self.take(")"):
                raise InputError("A bracket is not closed.")
            return inner
        token = self.waiting.pop()
        if isinstance(token, str):
            raise InputError("A name or a number is missing.")
        return token

    def constraint(self) -> list[tuple[Linear, bool]]:
        """Linear forms that must be at most 0, or equal to 0."""
        sides, relations = [self.sum(0)], []
        while relation := self.take("<=", ">=", "=="):
            relations.append(relation)
            sides.append(self.sum(0))
        if not relations or not self.take("end"):
            raise InputError('Write it as two sums with <=, >= or == between them, like "a - b >= 0.1".')
        forms = []
        for relation, (left, right) in zip(relations, pairwise(sides), strict=True):
            small, large = (right, left) if relation == ">=" else (left, right)
            form = _add(dict(small), large, -1.0)
            if not all(map(math.isfinite, form.values())):
                raise InputError("A number in it is too large.")
            if set(form) == {None}:
                raise InputError("It names nothing: put a name that looks like a number in quotes.")
            forms.append((form, relation == "=="))
        return forms


def parse_constraints(texts: Sequence[Any], names: Names) -> tuple[Any, Floats, Bools]:
    """Rows, limits, and which rows are equalities: rows·x ≤ limits."""
    reader, forms = _Reader(names), []
    for text in texts:
        if not isinstance(text, str) or len(text) > _MOST_CHARACTERS:
            raise InputError(f"A constraint must be text of at most {_MOST_CHARACTERS:,} characters.")
        try:
            forms += _Parser(reader.tokens(text)).constraint()
        except InputError as error:
            raise InputError(f"Cannot read the constraint {text[:80]!r}. {error}") from None
    limits = np.array([-form.pop(None, 0.0) for form, _ in forms])
    if len(forms) * len(names) <= 4_000_000:
        rows = np.zeros((len(forms), len(names)))
    else:
        from scipy import sparse

        rows = sparse.lil_array((len(forms), len(names)))
    for at, (form, _) in enumerate(forms):
        rows[at, list(form)] = list(form.values())  # type: ignore[index]
    is_equality = np.array([equal for _, equal in forms], dtype=bool)
    return rows if isinstance(rows, np.ndarray) else rows.tocsr(), limits, is_equality
