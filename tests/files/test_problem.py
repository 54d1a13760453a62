"""A problem file gives the test that the same sets give in Python."""

import subprocess
import sys

import numpy as np
import pytest

import tellapart as ta
from tellapart._base.names import Names
from tellapart._files.number_table import read_matrix, read_vector
from tellapart._files.problem import load_distributions

TOP = 'scheme = "discrete"\nsymbols = ["a", "b", "c"]\n'
FAR = "[hypotheses.far]\npoint = [0.1, 0.1, 0.8]\n"
CENTER = [0.5, 0.3, 0.2]
BALL = "{ center = [0.5, 0.3, 0.2], radius = 0.05 }"
SPELLINGS = {
    "point = { a = 0.5, b = 0.5 }": lambda: ta.Point([0.5, 0.5, 0]),
    'lower = { a = "50%" }\nupper = [1, 1, "7 %"]': lambda: ta.Box(lower={"a": 0.5}, upper={"c": 0.07}),
    'constraints = "a - c >= 0.1"': lambda: ta.Constraints("a - c >= 0.1"),
    "polytope = { A = [[0, 0, 1]], b = [0.3], A_eq = [{ b = 1 }], b_eq = [0.4] }": lambda: ta.Polytope(
        [[0, 0, 1]], [0.3], A_eq=[[0, 1, 0]], b_eq=[0.4]
    ),
    "ellipsoid = { center = [0.5, 0.3, 0.2], radius = 0.1, matrix = [[1, 0, 0], [0, 2, 0], [0, 0, 3]] }": (
        lambda: ta.Ellipsoid(CENTER, 0.1, matrix=np.diag([1, 2, 3]))
    ),
    "hull = [[0.5, 0.3, 0.2], [0.2, 0.7, 0.1]]": lambda: ta.Hull([CENTER, [0.2, 0.7, 0.1]]),
    "outside = { upper = { a = 0.5, b = 0.6 } }": lambda: ta.Outside(ta.Box(upper={"a": 0.5, "b": 0.6})),
    "union = [{ lower = { a = 0.5 } }, { lower = { b = 0.4 } }]": lambda: (
        ta.Box(lower={"a": 0.5}) | ta.Box(lower={"b": 0.4})
    ),
    f"tv_ball = {BALL}\nupper = {{ c = 0.21 }}": lambda: ta.TVBall(CENTER, 0.05) & ta.Box(upper={"c": 0.21}),
    f"kl_ball = {BALL}": lambda: ta.KLBall(CENTER, 0.05),
    f"reverse_kl_ball = {BALL}": lambda: ta.ReverseKLBall(CENTER, 0.05),
    f"hellinger_ball = {BALL}": lambda: ta.HellingerBall(CENTER, 0.05),
    'contaminated = { center = [0.5, 0.3, 0.2], fraction = "5%" }': lambda: ta.Contaminated(CENTER, 0.05),
    "image.matrix = [[0.7, 0.1], [0.2, 0.2], [0.1, 0.7]]\nimage.of.lower = { x = 0.8 }\n"
    'image.space = { scheme = "discrete", symbols = ["x", "y"] }': lambda: ta.Image(
        [[0.7, 0.1], [0.2, 0.2], [0.1, 0.7]], ta.Box(lower={"x": 0.8}), space=ta.Discrete(["x", "y"])
    ),
    "learned = { counts = [500, 300, 200] }": lambda: ta.Learned(counts=[500, 300, 200]),
}


def near(write, spelling, top=TOP):
    return write(f"{top}{FAR}[hypotheses.near]\n{spelling}\n", "problem.toml")


def assert_same_test(problem, scheme, hypotheses):
    ours, theirs = ta.design(**problem), ta.design(scheme, hypotheses)
    assert ours.n == pytest.approx(theirs.n)
    assert ours.guarantee().worst == pytest.approx(theirs.guarantee().worst, rel=1e-4)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_spelling_is_its_set(write, spelling):
    hypotheses = {"far": ta.Point([0.1, 0.1, 0.8]), "near": SPELLINGS[spelling]()}
    assert_same_test(ta.load_problem(near(write, spelling)), ta.Discrete(["a", "b", "c"]), hypotheses)


def test_background_plus_source_shares_one_sample(write):
    write("high,low,seconds\n51,200,100\n98,410,200\n47,195,100\n", "quiet.csv")
    text = """
        scheme = "poisson"
        channels = ["low", "high"]
        sets.quiet.learned = { file = "quiet.csv", exposure = "seconds" }
        hypotheses.clean.scaled = { of = "quiet", low = 0.9, high = 1.1 }
        hypotheses.source.sum = ["clean", { lower = { high = 1 } }]
    """
    clean = ta.Scaled(ta.Learned(counts=[[200, 51], [410, 98], [195, 47]], n=[100, 200, 100]), 0.9, 1.1)
    hypotheses = {"clean": clean, "source": clean + ta.Box(lower={"high": 1})}
    assert_same_test(ta.load_problem(write(text, "p.toml")), ta.Poisson(["low", "high"]), hypotheses)


def test_the_same_sample_spelled_twice_is_one_object(write):
    write("a\nb\na\nc\n", "sample.txt")
    text = TOP + 'hypotheses.x.learned = "sample.txt"\nhypotheses.y.learned = "sample.txt"'
    first, second = ta.load_problem(write(text, "p.toml"))["hypotheses"].values()
    assert first is second


def test_gaussian_rows_are_learned_as_rows(write):
    rng = np.random.default_rng(0)
    rows = {name: rng.normal(mean, size=(400, 2)).round(3) for name, mean in (("calm", 0), ("hot", 1))}
    text = 'scheme = "gaussian"\nchannels = ["x", "y"]\n'
    for name, sample in rows.items():
        write("y,x\n" + "".join(f"{y},{x}\n" for x, y in sample), f"{name}.csv")
        text += f'hypotheses.{name}.learned = "{name}.csv"\n'
    hypotheses = {name: ta.Learned(sample) for name, sample in rows.items()}
    assert_same_test(ta.load_problem(write(text, "p.toml")), ta.Gaussian(["x", "y"]), hypotheses)


def test_risks_method_and_close_pairs(write):
    top = TOP + 'risk = "7%"\nmethod = "published"\nclose = [["far", "near"]]\n'
    problem = ta.load_problem(near(write, "lower = { a = 0.5 }\nrisk = 0.01", top))
    assert problem["risk"] == {"far": 0.07, "near": 0.01}
    assert (problem["method"], problem["close"]) == ("published", [("far", "near")])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_distributions_by_number_from_a_windows_file(write, encoding):
    text = 'scheme = "discrete"\r\nsymbols = 2\r\n'
    text += 'hypotheses."é".point = { 1 = 1 }\r\nhypotheses.q.point = [0.5, 0.5]'
    found = load_distributions(write(text.encode(encoding), "p.toml"))
    assert {name: p.tolist() for name, p in found.items()} == {"é": [0, 1], "q": [0.5, 0.5]}


def test_distributions_must_be_points_that_sum_to_one(write):
    for spelling, message in (("upper = [1, 1, 0.1]", "only point"), ("point = [0.5, 0.4, 0]", "near.*0.9")):
        with pytest.raises(ta.InputError, match=message):
            load_distributions(near(write, spelling))


@pytest.mark.parametrize(
    ("spelling", "message"),
    [
        ("uper = { a = 0.1 }", "hypotheses.near: Unknown key 'uper': did you mean 'upper'"),
        ("upper = { d = 0.1 }", "hypotheses.near.upper: Unknown symbol 'd'"),
        ("upper = { a = 4% }", 'line 6.*as in "4%"'),
        ("upper = { a = nan }", "must be a number"),
        ("upper = { a = true }", "must be a number"),
        ("tv_ball = { center = [1, 0, 0] }", '"radius" is missing'),
        ("", "nothing says what is allowed"),
        ("point = [1, 0, 0]\nrisk = 5", "between 0 and 1"),
        ('point = [1, 0, 0]\nmethod = "sharp"', "move it above"),
        ("union = [{ point = [1, 0, 0], risk = 0.1 }]", "belongs to a whole hypothesis"),
        ('set = "near"', "in terms of itself"),
        ('set = "fra"', "did you mean 'far'"),
        ('point = "absent.csv"', "Cannot read .*absent.csv"),
        ('learned = { file = "problem.toml", colum = "x" }', "did you mean 'column'"),
        ("set." * 60 + "point = [1, 0, 0]", "nested"),
        ("a." * 100_000 + "b = 1", "nested"),
        ("point = " + "[" * 100_000, "nested"),
        (
            'set = "s0"\n[sets]\ns19.point = [1, 0, 0]\n'
            + "".join(f's{at}.union = ["s{at + 1}", "s{at + 1}"]\n' for at in range(19)),
            "100,000 parts",
        ),
    ],
    ids=lambda value: value[:30],
)
def test_a_mistake_is_named(write, spelling, message):
    with pytest.raises(ta.InputError, match=f"problem.toml.*{message}"):
        ta.load_problem(near(write, spelling))


NAMES = Names(["a", "b", "c"], "channel")


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("1\n2\n3\n", NAMES),
        ("1,2,3\n", NAMES),
        ("rate\n1\n2\n3\n", None),
        ("c,a,b\n3,1,2\n", NAMES),
        ("name;rate\nC;3,0\na;1\nb;2\n", NAMES),
        ("channel,rate\n2,3\n0,1\n1,2\n", Names(3, "channel")),
        (",rate\n0,1\n1,2\n2,3\n", NAMES),
    ],
)
def test_a_vector_from_a_table(write, text, names):
    assert read_vector(write(text), names).tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    "text",
    [
        "1,4,5\n4,2,6\n5,6,3\n",
        "b,c,a\n2,6,4\n6,3,5\n4,5,1\n",
        ",b,c,a\nc,6,3,5\na,4,5,1\nb,2,6,4\n",
    ],
)
def test_a_covariance_from_a_table(write, text):
    assert read_matrix(write(text), NAMES, NAMES).tolist() == [[1, 4, 5], [4, 2, 6], [5, 6, 3]]


def test_a_matrix_keeps_a_first_column_that_counts_up(write):
    assert read_matrix(write("1,5\n2,7\n3,6\n"), None, NAMES).tolist() == [[1, 5], [2, 7], [3, 6]]


@pytest.mark.parametrize(
    ("text", "message"),
    [("name,x,y\na,1,2\nb,3,4\n", "choose one"), ("a,1\nb,2\na,3\n", "line 3.*twice"), ("a,1\nz,2\n", "'z'")],
)
def test_an_unclear_vector_is_refused(write, text, message):
    with pytest.raises(ta.InputError, match=message):
        read_vector(write(text), NAMES)


def test_a_problem_with_no_table_loads_no_reader(write):
    code = "import sys, tellapart as ta; ta.load_problem(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output(
        [sys.executable, "-c", code, near(write, "lower = { a = 0.5 }")], text=True
    )
    assert not {"polars", "chardet", "scipy", "tellapart._files.table"} & set(loaded.split())
