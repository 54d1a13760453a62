"""Saved models."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import tellapart as ta

FIXTURE = Path(__file__).with_name("model-version-1.json")
FRAME = pd.DataFrame({"ok": [90, 60, 85], "dent": [10, 40, 15]})
ITEMS = [[1, "a", (2, 3), None] * 9, ["a", "a", 1, 2.5] * 9]
CASES = {
    "words": (ta.SequenceClassifier(ngram=2), ["é b c " * 9, "c b 中 \ud800" * 9], ["x", "y"]),
    "dna": (ta.SequenceClassifier(tokens="dna", known={"k": {"a": 0.5, "c": 0.5}}), ["ACGT" * 9], ["x"]),
    "items": (ta.SequenceClassifier(tokens="item", ngram=2, rule="plugin"), ITEMS, [True, False]),
    "frame": (ta.CountClassifier(smoothing=2.0, known={"k": [0.5, 0.5]}), FRAME, [*"xyx"]),
    "matrix": (ta.CountClassifier(), FRAME.to_numpy() / 4, [7, 3, 7]),
}


@pytest.mark.parametrize("case", CASES)
def test_a_loaded_model_decides_alike(case, tmp_path):
    model, X, y = CASES[case]
    model.fit(X, y).save(tmp_path / "model.json")
    loaded = ta.load(tmp_path / "model.json")
    assert list(loaded.decide(X)) == list(model.decide(X))
    assert loaded.predict(X).tolist() == model.predict(X).tolist()
    np.testing.assert_allclose(loaded.fit(X, y).decision_function(X), model.decision_function(X))


def test_version_1_keeps_opening():
    verdicts = ta.load(FIXTURE).decide(["The cat sat on the dog", "le chien et le chat"])
    assert verdicts.hypothesis.tolist() == ["english", "french"]
    assert verdicts.symbols[1][0][0] == "le"


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(min(len(value), 1)):
            yield from places(value[key], (*path, key))


@pytest.mark.parametrize("case", CASES)
def test_damage_gives_an_input_error_or_a_working_model(case, tmp_path):
    model, X, y = CASES[case]
    path = tmp_path / "model.json"
    model.fit(X, y).save(path)
    text, refused = path.read_text(), 0
    for *parents, last in list(places(json.loads(text)))[1:]:
        for junk in [None, -1, 10**12, 0, "x", [], [[1]], {}]:
            holder = document = json.loads(text)
            for key in parents:
                holder = holder[key]
            holder[last] = junk
            path.write_text(json.dumps(document))
            try:
                loaded = ta.load(path)
                same_columns = "columns" not in (*parents, last)
                assert not same_columns or len(loaded.decide(X[:1])) == 1
            except ta.InputError:
                refused += 1
    assert refused > 80


def test_an_item_that_json_cannot_hold_is_refused(tmp_path):
    model = ta.SequenceClassifier(tokens="item").fit([[b"a"], [b"b"]], [0, 1])
    with pytest.raises(ta.InputError, match="Cannot save b'a'"):
        model.save(tmp_path / "model.json")
    assert not list(tmp_path.iterdir())
