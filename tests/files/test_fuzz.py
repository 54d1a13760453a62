"""Damaged input gives an answer or an InputError, never another exception.

For a longer run, set TELLAPART_FUZZ_ROUNDS.
"""

import json
import os
import random
import re
from contextlib import suppress

import pytest

import tellapart as ta
from tellapart._files.count_table import read_count_table
from tellapart._files.data import open_data
from tellapart._files.number_table import read_matrix, read_vector
from tellapart._files.options import TableOptions
from tellapart._files.steps import steps
from tellapart._files.totals import add_up

ROUNDS = int(os.environ.get("TELLAPART_FUZZ_ROUNDS", "150"))
PIECES = [
    *"\n\r\t,;|\"'()[]{}=<>+-*/.%#\\\0é² ",
    *[
        "",
        "0",
        "1",
        "-1",
        "0.5",
        "1,5",
        "1e308",
        "1e-320",
        "1e999",
        "9" * 30,
        "9" * 5000,
        "nan",
        "inf",
        "true",
    ],
    *["a", "Total", "count", "2024-02-30", "[]", "{}", '""', "[[1]]", ">=", "__import__('os')", "\n\n"],
]
NUMBERS = ["0", "1", "-1", "0.999999", "1e-9", "1e-300", "1e9", "1e300", "-1e300", "inf", "-inf", "[1, 2]"]
VALUES = [None, True, -1, 0, 0.5, 7, 10**6, 10**30, 1e308, "inf", "nan", "", "a", [], {}, [[]], [1], {"a": 1}]

PROBLEMS = [
    """scheme = "discrete"\nsymbols = ["a", "b", "c"]\nrisk = "5%"
    sets.s.tv_ball = { center = [0.5, 0.3, 0.2], radius = 0.05 }
    hypotheses.x = { union = ["s", { hull = [[1, 0, 0], [0.5, 0.5, 0]] }], risk = 0.1 }
    hypotheses.y = { constraints = ["c >= 0.6", "a - 2 * b <= 0.1"], upper = { a = 0.3 } }""",
    """scheme = "poisson"\nchannels = 2\nmethod = "published"
    hypotheses.x.scaled = { of = { point = [3, 1] }, low = 0.8, high = 1.2 }
    hypotheses.y.sum = ["x", { image = { matrix = [[1], [2]], of = { lower = [1], upper = [2] } } }]""",
    """scheme = "gaussian"\nchannels = ["u", "v"]\ncovariance = [[1, 0.2], [0.2, 2]]
    hypotheses.x.ellipsoid = { center = [0, 0], radius = 0.5, matrix = [[1, 0], [0, 2]] }
    hypotheses.y.polytope = { A = [[-1, 0]], b = [-2] }""",
]
TABLES = [
    (ta.Discrete(["a", "b"]), "Title\n\nday,result,count\n1,a,5\n1,b,2\n2,a,7\nTotal,,14\n", {"by": "day"}),
    (ta.Discrete(["a", "b"]), "result\na\nb\na\n", {}),
    (ta.Discrete(3), "0;1;2\n5;6;7\n1;0;2\n", {}),
    (ta.Discrete(2), "x size\n1 5\n2 5\n", {"size_column": "size"}),
    (ta.Poisson(["a", "b"]), "a\tb\ts\n1\t2\t0,5\n3\t4\t1,5\n", {"exposure": "s"}),
    (ta.Poisson(1), "t\n2024-01-05\n2024-03-01 10:00\n", {"events": "", "period": "month"}),
    (ta.Poisson(["a", "b"]), "t,kind\n0.5,a\n2.5,b\n", {"events": "t", "period": "1000"}),
    (ta.Gaussian(["a", "b"], covariance=1), 'name,a,b\na,"1,200.5",2\nb,3,-4\n', {}),
]


def damaged_text(text, rng):
    words = re.findall(r"[\w.]+|.", text, re.S)
    numbers = [at for at, word in enumerate(words) if word[0].isdigit()]
    if numbers and rng.random() < 0.4:  # damage that leaves the syntax whole reaches further in
        words[rng.choice(numbers)] = rng.choice(NUMBERS)
        return "".join(words)
    for _ in range(rng.choice([1, 1, 2, 4])):
        at = rng.randrange(len(words) or 1)
        words[at : at + rng.choice([0, 1, 1, 1, 5])] = [rng.choice(rng.choice([PIECES, words or PIECES]))]
    return "".join(words)


def damaged_value(value, rng):
    if not isinstance(value, dict | list) or not value or rng.random() < 0.1:
        return rng.choice(VALUES)
    copy = value.copy()
    at = rng.choice(list(copy) if isinstance(copy, dict) else range(len(copy)))
    if rng.random() < 0.1:
        del copy[at]
    else:
        copy[at] = damaged_value(copy[at], rng)
    return copy


def survivors(attempt, rounds=ROUNDS):
    """How many of the seeded attempts were accepted. The others must raise InputError."""
    accepted = 0
    for seed in range(rounds):
        try:
            with suppress(ta.InputError):
                attempt(random.Random(seed))
                accepted += 1
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
    return accepted


@pytest.mark.parametrize("text", PROBLEMS, ids=["discrete", "poisson", "gaussian"])
def test_problem_files(write, text):
    def attempt(rng):
        problem = ta.load_problem(write(damaged_text(text, rng), "p.toml"))
        with suppress(ta.SolverError):
            ta.design(**problem)

    assert 0 < survivors(attempt) < ROUNDS


def test_constraints():
    def attempt(rng):
        typed = ta.Constraints(damaged_text("0.5 <= a - 2 * (b + c) / 3 <= 0.9", rng))
        ta.hardest_pair(ta.Discrete(["a", "b", "c"]), typed, ta.Point([0.1, 0.1, 0.8]))

    assert 0 < survivors(attempt) < ROUNDS


@pytest.mark.parametrize("text", PROBLEMS, ids=["discrete", "poisson", "gaussian"])
def test_saved_tests(write, text):
    path = write("", "test.json")
    test = ta.design(**ta.load_problem(write(text, "p.toml")))
    test.save(path)
    document = json.loads(path.read_text())
    data = {"discrete": {"counts": [5, 3, 2]}, "poisson": {"counts": [5, 3], "n": 2}}

    def attempt(rng):
        loaded = ta.load(write(json.dumps(damaged_value(document, rng)), "test.json"))
        with suppress(ta.SolverError):
            str(loaded.decide(**data.get(test.scheme.kind, {"mean": [0, 1], "n": 2})))

    assert survivors(attempt) < ROUNDS


@pytest.mark.parametrize(("scheme", "text", "options"), TABLES, ids=range(len(TABLES)))
def test_tables(write, scheme, text, options):
    def attempt(rng):
        path = write(damaged_text(text, rng))
        with suppress(ta.InputError):
            rng.choice([read_count_table, lambda p: read_vector(p, scheme.names)])(path)
        with suppress(ta.InputError):
            read_matrix(path, scheme.names, rng.choice([None, scheme.names]))
        with open_data(path, scheme, TableOptions(**options)) as data:
            rng.choice([add_up, lambda data: [part.label(part.size - 1) for part in steps(data)]])(data)

    assert 0 < survivors(attempt) < ROUNDS
