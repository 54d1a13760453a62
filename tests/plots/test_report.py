import re
from base64 import b64decode
from html import unescape
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import sparse

import tellapart as ta
from tellapart._decide.wording import assumptions
from tellapart.plots import report
from tellapart.plots._set_words import Describer


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.source, self.tags, self.pictures, self.text = path.read_text("utf-8"), set(), [], ""
        self.feed(self.source)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        if tag == "img":
            svg = b64decode(dict(attrs)["src"].removeprefix("data:image/svg+xml;base64,"))
            self.pictures.append(" ".join(ElementTree.fromstring(svg).itertext()))

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def written(tmp_path):
    def write(test, **options):
        ta.plots.write_report(test, tmp_path / "page.html", **options)
        return Page(tmp_path / "page.html")

    return write


@pytest.fixture
def no_pictures(monkeypatch):
    monkeypatch.setattr(report, "figures", lambda test: [])


@pytest.mark.parametrize("name", ["union", "grades", "zeros", "published", "disjoint", "spectrum", "rows"])
def test_every_kind_of_test_has_a_whole_page(designed, written, name):
    test = designed(name)
    page = written(test)
    assert len(page.pictures) == 5
    assert all(line in page.text for line in assumptions(test))
    assert len(re.findall(r"if the total (?:of score \d+ )?is", page.text)) == len(test.rule().comparisons)
    assert not re.search(r"https?:|href|url\(", page.source)


@pytest.mark.parametrize("name", ["parts", "rows", "spectrum"])
def test_a_loaded_test_has_the_same_page(designed, written, tmp_path, name):
    designed(name).save(tmp_path / "test.json")
    assert written(ta.load(tmp_path / "test.json")).text == written(designed(name)).text


@pytest.mark.filterwarnings("error::UserWarning")
def test_names_stay_text(designed, written):
    test = designed("awkward")
    page = written(test, title="<i>plan</i>")
    assert not page.tags & {"script", "i"}
    assert "<i>plan</i>" in page.text
    assert all(name in page.text and name in page.pictures[0] for name in test.names)


@pytest.mark.parametrize("name", ["parts", "union", "awkward", "zeros"])
def test_the_rule_is_the_printed_one(designed, written, no_pictures, name):
    test = designed(name)
    page, printed = written(test), str(test.rule()).splitlines()
    sentences = [line for line in printed if "if the total" in line]
    assert sentences
    assert all(sentence in page.text for sentence in sentences)
    rows = ["".join(unescape(re.sub("<.*?>", "", line)).split()) for line in page.source.splitlines()]
    assert all("".join(line.split()) in rows for line in printed[2 : 2 + test.scheme.size])


def test_a_long_rule_is_whole(written, no_pictures):
    shift = np.linspace(0.01, 0.02, 2500)
    page = written(ta.design(ta.Gaussian(2500, covariance=1), {"a": ta.Point(shift), "b": ta.Point(-shift)}))
    assert "<tr><td>2499</td><td>0.02</td></tr>" in page.source


def test_the_command_writes_it_and_a_failure_is_bad_input(cli, tmp_path, no_pictures):
    problem = tmp_path / "problem.toml"
    problem.write_text('scheme="poisson"\nchannels=["faults"]\nhypotheses={low={upper=1}, high={lower=2}}')
    assert cli("design", problem, "--report", tmp_path / "page.html")[0] == 0
    assert "faults is at most 1" in Page(tmp_path / "page.html").text
    status, _, err = cli("design", problem, "--report", tmp_path / "missing" / "page.html")
    assert (status, "Cannot write" in err) == (2, True)


def flat(outline):
    return " ".join([outline.text, *map(flat, outline.parts)])


HALVES = [0.5, 0.5]


@pytest.mark.parametrize(
    ("described", "expected"),
    [
        (ta.Point({"a": 1}), "a = 100%; b = 0%"),
        (ta.Box(lower={"a": 0.1}, upper=[0.2, 0.9]), "a is from 10% to 20% b is at most 90%"),
        (ta.Box(), "Any probabilities"),
        (ta.Outside(ta.Box(upper={"b": 0.3})), "false, or on its limit: b is at most 30%"),
        (ta.Constraints("a - b >= 0.1"), "probability: a - b >= 0.1"),
        (ta.Polytope(sparse.csr_array([[1, -2]]), [0], A_eq=[[0, 1]], b_eq=[0.5]), "a − 2 × b ≤ 0 b = 0.5"),
        (ta.Hull([[1, 0], HALVES]), "mixture of these: a = 100%; b = 0% a = 50%; b = 50%"),
        (ta.Ellipsoid(HALVES, 0.1, matrix=[1, 4]), "Mahalanobis's, with the matrix [1, 4]"),
        (ta.Contaminated(HALVES, 0.07), "Up to 7% of anything"),
        (ta.TVBall(HALVES, 0.1), "total variation distance of 0.1"),
        (ta.HellingerBall(HALVES, 0.1), "Hellinger distance of 0.1"),
        (ta.KLBall(HALVES, 0.1), "D(it‖centre) of 0.1"),
        (ta.ReverseKLBall(HALVES, 0.1), "D(centre‖it) of 0.1"),
        (ta.Scaled(ta.Box(), 1, np.inf) + ta.Box(), "times a factor that is at least 1"),
        (ta.Box() & ta.Box() & ta.Box(), "All of these hold: Any probabilities. Any probabilities. Any"),
        (ta.Box() | ta.Box(), "At least one of these holds"),
        (ta.Image(np.eye(2), ta.Box(lower=[0, 2])), "hidden entry 1 is at least 2"),
        (ta.Convex(lambda x: []), "CVXPY"),
    ],
)
def test_each_set_has_its_words(described, expected):
    assert expected in flat(Describer(ta.Discrete(["a", "b"])).outline(described))


def test_results_show_in_a_notebook_as_text(designed):
    test = designed("awkward")
    sample = list(test.names) * 30
    results = [test, test.rule(), test.guarantee(), test.decide(sample), test.sequential().update(sample[:2])]
    results += [test.check({test.names[0]: sample}), test.decide_many([[9, 1, 1, 1]])]
    for result in results:
        shown = result._repr_html_()
        assert "<script>" not in shown
        assert "&lt;script&gt;" in shown
