"""The defaults on real authors."""

import tellapart as ta


def test_the_disputed_federalist_papers_go_to_madison(real_data):
    def papers(author):
        return [path.read_text() for path in sorted((real_data / "federalist" / author).iterdir())]

    training = [(text, author) for author in ("hamilton", "madison", "jay") for text in papers(author)]
    model = ta.SequenceClassifier().fit(*zip(*training, strict=True))
    verdicts = model.decide([*papers("disputed"), (real_data / "udhr" / "eng.txt").read_text()])
    assert verdicts.hypothesis[:12].tolist() == ["madison"] * 12
    assert verdicts.fits.tolist() == [True] * 12 + [False]
