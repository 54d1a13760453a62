import io
import sys

import numpy as np
import pytest
from matplotlib import rc_context
from matplotlib.text import Text
from scipy.stats import binom, norm

import tellapart as ta

P = ta.plots


def words(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_the_risks_drawn_are_the_binomial_tails(designed, ax):
    test = designed("cans")
    assert P.plot_risk(test, ax=ax) is ax
    (n, good), (_, bad) = (line.get_data() for line in ax.lines[:2])
    accept = np.array([-test.rule(size).thresholds[0] for size in n])
    assert test.n in n
    assert good == pytest.approx(binom.sf(accept, n, 0.1), rel=1e-4)
    assert bad == pytest.approx(binom.cdf(accept, n, 0.2), rel=1e-4)
    assert f"floor {test.n_floor} (proved)" in words(ax)
    assert "(proved)" in ax.get_ylabel()


def test_many_hypotheses_share_the_line_of_the_largest_risk(designed, ax):
    test = designed("grades")
    P.plot_risk(test, n=[20, 5], ax=ax)
    assert list(ax.lines[0].get_ydata()) == [test.guarantee(5).worst, test.guarantee(20).worst]


def test_the_characteristic_of_two_outcomes_is_the_binomial_one(designed, ax):
    test = designed("cans")
    P.plot_characteristic(test, n=50, ax=ax)
    share, accepted = ax.lines[0].get_data()
    assert accepted == pytest.approx(binom.cdf(-test.rule(50).thresholds[0], 50, share), abs=1e-8)
    assert [line.get_xdata()[0] for line in ax.lines[2:]] == pytest.approx([0.1, 0.2])
    assert (ax.get_xlabel(), ax.get_ylabel()) == (
        'true probability of "defective"',
        "chance at n = 50 (exact)",
    )


def test_a_simulated_characteristic_says_so_and_is_near_the_truth(designed, ax):
    test = designed("union")
    P.plot_characteristic(test, ends=([10, 4], [10.3, 4]), ax=ax)
    width, centred = ax.lines[0].get_data()
    # The depth stays far inside its limits, so the upper limit on the width all but decides.
    upper = min(test.rule().comparisons, key=lambda comparison: comparison.scores[0])
    spread = np.sqrt(test.n * upper.scores @ test.scheme.covariance @ upper.scores)
    mean = test.n * (upper.scores[0] * width + upper.scores[1] * 4)
    assert centred == pytest.approx(norm.sf(upper.threshold, mean, spread), abs=0.03)
    assert "(estimated)" in ax.get_ylabel()


def test_a_characteristic_is_not_called_exact_when_the_training_contradicts_the_model(ax):
    rng = np.random.default_rng(0)
    rows = {rate: rng.poisson(rate * rng.gamma(10, 0.1, (2000, 1))) for rate in (50, 100)}
    test = ta.design(ta.Poisson(1), {rate: ta.Learned(counts=each, n=1) for rate, each in rows.items()})
    assert "as if the scheme's model held" in P.plot_characteristic(test, ax=ax).get_ylabel()


@pytest.mark.parametrize("loaded", [False, True])
def test_the_pair_is_the_nearest_corners(designed, ax, tmp_path, loaded):
    test = designed("parts")
    if loaded:
        test.save(tmp_path / "test.json")
        test = ta.load(tmp_path / "test.json")
    P.plot_pair(test, ax=ax)
    drawn = np.array([line.get_ydata() for line in ax.lines])
    assert drawn == pytest.approx(np.array([[0.93, 0.04, 0.02, 0.01], [0.89, 0.06, 0.03, 0.02]]), abs=1e-5)


def test_between_picks_the_comparison(designed, ax):
    P.plot_pair(designed("grades"), between=(7, 2), ax=ax)
    assert [line.get_ydata()[0] for line in ax.lines] == pytest.approx([3, 7])


def test_scores_have_the_printed_sign_and_mark_decisive_counts(designed, ax):
    P.plot_scores(designed("zeros"), ax=ax)
    assert [bar.get_height() for bar in ax.patches] == [1, 0, 0]
    assert words(ax) == ['higher favours "on" over "off"', 'one count decides against "off"']
    assert list(ax.lines[-1].get_xdata()) == [2]


def test_a_path_ends_where_the_test_stops(designed, ax):
    watch, cans = designed("cans").sequential(), iter(["defective", "ok"] * 100)
    P.plot_path((watch.update([can]) for can in cans), ax=ax)
    n, against_good = ax.lines[0].get_data()
    assert (n[-1], against_good[-1], len(list(cans))) == (watch.state.n, 1, 200 - watch.state.n)
    assert f'verdict "bad" at n = {watch.state.n}' in words(ax)


def test_an_alarm_shows_its_onset(designed, ax):
    watch = designed("cans").change_alarm("good", "bad", false_alarm_every=1000)
    P.plot_path([watch.update([can]) for can in ["ok"] * 30 + ["defective"] * 20], ax=ax)
    assert words(ax)[1:] == ["onset after n = 30 (estimated)", f"alarm at n = {watch.state.n}"]


@pytest.mark.filterwarnings("ignore:Glyph")  # a font with Chinese letters may not be installed
@pytest.mark.parametrize("draw", [P.plot_risk, P.plot_characteristic, P.plot_pair, P.plot_scores])
def test_names_are_drawn_as_typed(designed, ax, draw):
    draw(designed("awkward"), ax=ax)
    with rc_context({"svg.fonttype": "none"}):
        ax.figure.savefig(io.BytesIO(), format="svg")  # as mathtext, \oops would raise
    drawn = " ".join(text.get_text() for text in ax.findobj(Text))
    assert all(name in drawn for name in designed("awkward").names)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda t: P.plot_risk("parts.toml"), "Expected a test"),
        (lambda t: P.plot_risk(t, n=100), "list of sample sizes"),
        (lambda t: P.plot_risk(t, n=[]), "at least one"),
        (lambda t: P.plot_risk(t, ax=[1, 2]), "one Matplotlib Axes"),
        (lambda t: P.plot_pair(t, between="good"), "pair of hypothesis names"),
        (lambda t: P.plot_pair(t, between=("good", "bda")), "did you mean 'bad'"),
        (lambda t: P.plot_scores(t, between=("good", "good")), "two different"),
        (lambda t: P.plot_characteristic(t, ends=[[1, 0]]), "pair of parameters"),
        (lambda t: P.plot_characteristic(t, ends=[[1, 0], [1, 0]]), "same parameter"),
        (lambda t: P.plot_characteristic(t, ends=[[1, 0], [0, 1]], between=t.names), "not both"),
        (lambda t: P.plot_path(t.sequential()), "states of one run"),
        (lambda t: P.plot_path([]), "no states"),
        (lambda t: P.plot_path([t.sequential().update(["ok"] * k) for k in (2, 1)]), "oldest first"),
        (lambda t: P.write_report(t, None), "path must be"),
    ],
)
def test_bad_input_is_named(designed, call, message):
    with pytest.raises(ta.InputError, match=message):
        call(designed("cans"))


def test_a_missing_matplotlib_gives_the_command(designed, monkeypatch, tmp_path):
    for module in ("matplotlib.pyplot", "matplotlib.style"):
        monkeypatch.setitem(sys.modules, module, None)
    for call in (P.plot_risk, lambda test: P.write_report(test, tmp_path / "page.html")):
        with pytest.raises(ta.TellapartError, match=r"pip install .*\[plot\]"):
            call(designed("cans"))
    assert not list(tmp_path.iterdir())
