"""The classifiers beside scikit-learn's CountVectorizer and MultinomialNB."""

from functools import partial

import numpy as np
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import tellapart as ta
from benchmarks.harness import Job, Row, python_command, tellapart_command

LATIN = "etaoinshrdlcumwfgypbvkjxqz"
CYRILLIC = "оеаинтсрвлкмдпуяыьгзбчйхжшюцщэф"
PEER = "scikit-learn"

PEER_SCRIPT = """
import sys, pathlib
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
files = sorted(pathlib.Path(sys.argv[1]).iterdir())
def read(path):
    text = pathlib.Path(path).read_text()
    return ["".join(r.split("\\n")[1:]) for r in text.split(">")[1:]] if text[0] == ">" else [text]
vectorizer = CountVectorizer(**({"analyzer": "char", "ngram_range": (4, 4)} if sys.argv[3] == "dna" else {}))
counts = vectorizer.fit_transform([read(file)[0] for file in files])
model = MultinomialNB(fit_prior=False).fit(counts, [file.stem for file in files])
print(*model.predict(vectorizer.transform(read(sys.argv[2]))), sep="\\n")
"""


def zipf_sources(rng, sources, symbols):
    """Cumulative distributions that follow Zipf's law, each with its own habits."""
    weights = rng.lognormal(0, 0.7, (sources, symbols)) / np.arange(2, symbols + 2)
    return np.cumsum(weights, axis=1) / weights.sum(axis=1, keepdims=True) + 1e-9


def writer(rng, tokens, sources, letters=LATIN):
    """`write(source, characters)`: made-up prose, or DNA made of 3-mers."""
    if tokens == "dna":
        words = np.array([a + b + c for a in "ACGT" for b in "ACGT" for c in "ACGT"], dtype=object)
    else:
        shares = 1 / np.arange(3, len(letters) + 3)
        soup = "".join(rng.choice(list(letters), 400_000, p=shares / shares.sum()))
        sizes = np.minimum(2 + rng.poisson(np.log(np.arange(1, 30_001)) / 2), 13)
        words = np.array(
            [soup[13 * at : 13 * at + size] + " " for at, size in enumerate(sizes)], dtype=object
        )
        words[::20] = [word.title() for word in words[::20]]
    cumulative = zipf_sources(rng, sources, len(words))

    def write(source, characters):
        drawn = cumulative[source].searchsorted(rng.random(characters // 3 + 1))
        return "".join(words[drawn])[:characters]

    return write


def as_accurate(sources, ours, peer):
    """The two rules differ, so their verdicts do: ours must be right about as often, or more."""
    truth = np.arange(len(ours)) % sources
    return np.mean(ours == truth) >= np.mean(peer == truth) - 0.05


def sequences(tokens, ngram, step, *, sources=8, length=2000, letters=LATIN, training=None):
    """`size` characters, in samples of `length`. `step` is "fit", "predict" or "both"."""

    def make(rng, size, folder):
        write = writer(rng, tokens, sources, letters)
        each = min(length, size)
        labels = np.arange(max((training or size) // min(length, 2000), sources)) % sources
        train = [write(source, min(length, 2000)) for source in labels]
        test = [write(source, each) for source in np.arange(size // each) % sources]
        analyzer = "word" if tokens == "word" else "char"
        ours = ta.SequenceClassifier(tokens=tokens, ngram=ngram)
        vectorizer = CountVectorizer(analyzer=analyzer, ngram_range=(ngram, ngram))
        peer = make_pipeline(vectorizer, MultinomialNB(fit_prior=False))

        def call(model):
            if step == "predict":
                return partial(model.fit(train, labels).predict, test)
            if step == "fit":
                return partial(model.fit, train, labels)
            return lambda: model.fit(train, labels).predict(test)

        def agree(first, second):
            if step == "fit":
                first, second = first.predict(test[:200]), second.predict(test[:200])
            return as_accurate(sources, first, second)

        return Job(call(ours), {PEER: call(peer)}, agree)

    return make


def counts(step, *, sources=20, symbols=100_000, length=300):
    """`size` sparse rows of `length` words."""

    def make(rng, size, folder):
        cumulative, labels = zipf_sources(rng, sources, symbols), np.arange(size) % sources
        columns = np.concatenate([cumulative[source].searchsorted(rng.random(length)) for source in labels])
        places = np.repeat(np.arange(size, dtype=np.int32), length), columns.astype(np.int32)
        matrix = csr_array((np.ones(len(columns), np.int64), places), shape=(size, symbols))
        ours, peer = ta.CountClassifier(), MultinomialNB(fit_prior=False)
        if step == "fit":
            return Job(partial(ours.fit, matrix, labels), {PEER: partial(peer.fit, matrix, labels)})
        ours, peer = (partial(model.fit(matrix, labels).predict, matrix) for model in (ours, peer))
        return Job(ours, {PEER: peer}, partial(as_accurate, sources))

    return make


def command(tokens, *, length=None, peer=True):
    """One file of `size` bytes, or FASTA records of `length`, against four sources of 200 kB."""

    def make(rng, size, folder):
        write, suffix = writer(rng, tokens, 4), "fasta" if tokens == "dna" else "txt"
        header = ">record\n" * (tokens == "dna")
        training, sample = folder / "training", folder / f"sample.{suffix}"
        training.mkdir(exist_ok=True)
        for source in range(4):
            (training / f"source{source}.{suffix}").write_text(header + write(source, 200_000))
        with sample.open("w") as file:
            if length:
                file.writelines(f">read{at}\n{write(at % 4, length)}\n" for at in range(size // length))
            else:
                block = write(0, min(size, 10_000_000)) + "\n"
                file.writelines([header, *[block] * max(size // 10_000_000, 1)])
        peers = {PEER: python_command(PEER_SCRIPT, training, sample, tokens)} if peer else {}
        return Job(tellapart_command("classify", training, sample, "--json"), peers)

    return make


def estimator_row(name, make, size, bar, **options):
    return Row(name, make, size, interface="estimator", bar=bar, **options)


MILLION = 1_000_000
KINDS = [("DNA 6-mers", "dna", 6, 20), ("character 3-grams", "char", 3, 10), ("words", "word", 1, 5)]

ROWS = [
    *(
        estimator_row(f"{name}: {step}", sequences(tokens, n, step), 10 * MILLION, bar, grows=True)
        for name, tokens, n, bar in KINDS
        for step in ("fit", "predict")
    ),
    estimator_row("DNA 12-mers: fit and predict", sequences("dna", 12, "both"), 2 * MILLION, 20),
    estimator_row("word pairs: fit and predict", sequences("word", 2, "both"), 5 * MILLION, 5),
    estimator_row(
        "Cyrillic words: fit and predict", sequences("word", 1, "both", letters=CYRILLIC), 5 * MILLION, 5
    ),
    estimator_row(
        "words, short texts: fit and predict", sequences("word", 1, "both", length=150), 5 * MILLION, 5
    ),
    estimator_row(
        "words, 300 sources: fit and predict", sequences("word", 1, "both", sources=300), 10 * MILLION, 5
    ),
    estimator_row(
        "DNA 6-mers, 300 sources: fit and predict", sequences("dna", 6, "both", sources=300), 5 * MILLION, 20
    ),
    estimator_row(
        "DNA 6-mers, one very long sequence: predict",
        sequences("dna", 6, "predict", length=10**9, training=MILLION),
        10 * MILLION,
        20,
    ),
    estimator_row(
        "words, one very short text: predict", sequences("word", 1, "predict", training=MILLION), 200, 2
    ),
    estimator_row("sparse counts, 20 sources: fit", counts("fit"), 50_000, 2),
    estimator_row("sparse counts, 2 sources: predict", counts("predict", sources=2), 50_000, 1.5),
    estimator_row("sparse counts, 20 sources: predict", counts("predict"), 50_000, 1.5, grows=True),
    estimator_row(
        "sparse counts, 300 sources: predict", counts("predict", sources=300, symbols=30_000), 20_000, 1.5
    ),
    Row("classify a short text", command("word"), 10_000, "command line"),
    Row("classify a long text", command("word"), 100 * MILLION, "command line", bar=5),
    Row("classify reads of 300 bases", command("dna", length=300), 20 * MILLION, "command line"),
    Row("classify a 1 GB text", command("word", peer=False), 1000 * MILLION, "command line"),
    Row("classify a 1 GB FASTA record", command("dna", peer=False), 1000 * MILLION, "command line"),
]
