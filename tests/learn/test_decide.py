"""Abstaining, the held-out error, and the flag for a stranger."""

import numpy as np
import pytest
from scipy.stats import binom

import tellapart as ta
from tellapart._learn.excerpts import Excerpt


def test_known_sources_with_zeros():
    model = ta.CountClassifier(known={"A": [0.6, 0.4, 0], "B": [0.2, 0.3, 0.5]}).fit()
    verdicts = model.decide([[2, 1, 0], [2, 1, 1]])
    assert verdicts.hypothesis.tolist() == ["A", "B"]
    assert verdicts.margin.tolist() == [pytest.approx(np.log(12)), np.inf]
    assert verdicts[1].symbols[0] == (2, np.inf)


@pytest.mark.parametrize("step", [1, -1])
def test_plugin_says_when_no_source_fits(step):
    model = ta.SequenceClassifier(tokens="char", rule="plugin").fit(
        ["aaab", "cccb"][::step], ["A", "B"][::step]
    )
    verdicts = model.decide(["ac", "aaz", "b", "ab"])
    assert verdicts.hypothesis.tolist() == [None, None, None, "A"]
    assert verdicts.reason.tolist() == ["ruled out", "ruled out", "tie", None]
    assert verdicts.fits.tolist() == [False, False, True, True]
    assert model.predict(["ac"]).tolist() == ["A"]


def test_the_default_rule_answers_whenever_there_is_evidence():
    model = ta.SequenceClassifier(tokens="char").fit(["aaab", "cccb"], ["A", "B"])
    verdicts = model.decide(["ccz", "", " \n", "zz", "ac"])
    assert verdicts.hypothesis.tolist() == ["B", None, None, None, None]
    assert verdicts.reason.tolist() == [None, "empty", "empty", "unseen", "tie"]
    assert verdicts[0].held_out_error is None
    assert "not measured" in str(verdicts[0])


def test_empty_rows_and_unseen_columns_get_no_verdict():
    model = ta.CountClassifier().fit([[5, 1, 0], [10, 90, 0]], ["A", "B"])
    assert model.decide([[0, 0, 0], [0, 0, 4]]).reason.tolist() == ["empty", "unseen"]
    with pytest.raises(ta.InputError, match='"B" hold nothing'):
        ta.CountClassifier().fit([[5, 1], [0, 0]], ["A", "B"])


def test_held_out_error_of_known_sources_is_the_binomial_tail():
    verdict = ta.CountClassifier(known={"A": [0.7, 0.3], "B": [0.3, 0.7]}).fit().decide([[6, 3]])[0]
    assert (verdict.held_out.length, verdict.held_out.pieces) == (9, 2000)
    assert verdict.held_out_error == pytest.approx(binom.cdf(4, 9, 0.7), abs=0.02)


@pytest.mark.parametrize("documents", [1, 20])
@pytest.mark.parametrize("length", [8, 64])
def test_held_out_error_foretells_the_error_on_new_samples(write, documents, length):
    labels = np.arange(3 * documents) % 3
    model = ta.SequenceClassifier().fit(
        [write(s, 20_000 // documents, at) for at, s in enumerate(labels)], labels
    )
    truth = np.arange(900) % 3
    verdicts = model.decide([write(source, length, 100 + at) for at, source in enumerate(truth)])
    assert verdicts[0].held_out_error == pytest.approx(np.mean(verdicts.hypothesis != truth), abs=0.05)
    assert verdicts.fits.mean() > 0.99


def test_pieces_are_really_held_out():
    """Two samples of one source: any skill would come from having seen the pieces."""
    rng = np.random.default_rng(0)
    sequences = rng.integers(3000, size=(2, 6000))
    by_items = ta.SequenceClassifier(tokens="item").fit(sequences, [0, 1]).decide(sequences[:1, :32])
    rows = [np.bincount(sequence, minlength=3000) for sequence in sequences]
    by_counts = (
        ta.CountClassifier().fit(rows, [0, 1]).decide([np.bincount(sequences[0, :32], minlength=3000)])
    )
    assert by_items[0].held_out_error == pytest.approx(0.5, abs=0.1)
    assert by_counts[0].held_out_error == pytest.approx(0.5, abs=0.1)


def test_fractional_training_counts_give_no_error_figure():
    verdict = ta.CountClassifier().fit([[30.5, 1], [1, 30.5]], [0, 1]).decide([[5, 1]])[0]
    assert (verdict.hypothesis, verdict.held_out_error) == (0, None)


def test_strangers_are_flagged(write):
    model = ta.SequenceClassifier().fit([write(0, 30_000), write(1, 30_000)], ["x", "y"])
    own = write(0, 2000, 1)
    verdicts = model.decide([own, write(3, 2000), "w0 " * 2000, own.replace("w1", "v")])
    assert verdicts.fits.tolist() == [True, False, False, False]
    assert "unlike every source" in str(verdicts[1])


def test_an_excerpt_is_bounded_and_spread():
    excerpt = Excerpt(1000)
    for at in range(1000):
        excerpt.add([f"{at:03}" * 100])
    kept = excerpt.samples()
    assert 400 <= sum(map(len, kept)) <= 1000
    assert int(kept[0][:3]) < 200 < 700 < int(kept[-1][:3])
