"""Error on real authors, languages and genomes, beside CountVectorizer with MultinomialNB.

python -m benchmarks.accuracy_classify FOLDER

FOLDER holds federalist/AUTHOR/*.txt, udhr/*.txt and genomes/*.fasta. Both methods have their defaults.
"""

import argparse
import re
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import balanced_accuracy_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import tellapart as ta

AUTHORS = ("hamilton", "madison", "jay")
SAMPLES_PER_SOURCE = 40


def models(tokens, ngram):
    vectorizer = CountVectorizer(analyzer="word" if tokens == "word" else "char", ngram_range=(ngram, ngram))
    return ta.SequenceClassifier(tokens=tokens, ngram=ngram), make_pipeline(
        vectorizer, MultinomialNB(fit_prior=False)
    )


def report(task, ours, peer, foretold=None, flagged=None):
    extras = ["" if figure is None else f"{figure:.1%}" for figure in (foretold, flagged)]
    print(f"| {task} | {ours:.1%} | {peer:.1%} | {ours / peer:.2f} | {' | '.join(extras)} |", flush=True)


def stretches(task, texts, tokens, ngram, training, length, draws):
    """Train on one stretch of each text, and classify stretches of the rest. Lengths are in characters."""
    figures = []
    for seed in range(draws):
        rng = np.random.default_rng(seed)
        train, test = [], []
        for text, size in zip(texts, rng.permutation(np.geomspace(*training, len(texts))), strict=True):
            start, size = rng.integers(len(text)), min(int(size), 2 * len(text) // 3)
            turned = text[start:] + text[:start]
            train.append(turned[:size])
            test += [
                turned[at : at + length] for at in rng.integers(size, len(text) - length, SAMPLES_PER_SOURCE)
            ]
        truth = np.arange(len(texts)).repeat(SAMPLES_PER_SOURCE)
        ours, peer = (model.fit(train, np.arange(len(texts))) for model in models(tokens, ngram))
        verdicts = ours.decide(test)
        foretold = np.mean([error for error in verdicts.held_out_error if error is not None])
        figures.append(
            [1 - ours.score(test, truth), 1 - peer.score(test, truth), foretold, 1 - verdicts.fits.mean()]
        )
    report(task, *np.mean(figures, axis=0))


def federalist(folder):
    def papers(author):
        return [path.read_text(encoding="utf-8") for path in sorted((folder / author).iterdir())]

    texts, authors = zip(*((text, author) for author in AUTHORS for text in papers(author)), strict=True)
    ours, peer = models("word", 1)
    verdicts, theirs = [], []
    for at, text in enumerate(texts):
        others = texts[:at] + texts[at + 1 :], authors[:at] + authors[at + 1 :]
        verdicts += ours.fit(*others).decide([text])
        theirs += [*peer.fit(*others).predict([text])]
    report(
        "Federalist, words, leaving one paper out",
        1 - balanced_accuracy_score(authors, [verdict.hypothesis for verdict in verdicts]),
        1 - balanced_accuracy_score(authors, theirs),
        np.mean([verdict.held_out_error for verdict in verdicts]),
        np.mean([not verdict.fits for verdict in verdicts]),
    )
    return [
        np.sum(model.fit(texts, authors).predict(papers("disputed")) == "madison") for model in (ours, peer)
    ]


def strangers(texts, tokens, ngram, training, length):
    """The share of samples flagged when their own source is left out of the training."""
    flagged = []
    for at, text in enumerate(texts):
        others = [other[:training] for other in texts[:at] + texts[at + 1 :]]
        model = ta.SequenceClassifier(tokens=tokens, ngram=ngram).fit(others, range(len(others)))
        samples = [text[start : start + length] for start in range(0, training - length + 1, length)]
        flagged.append(1 - model.decide(samples).fits.mean())
    return np.mean(flagged)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--draws", type=int, default=20, help="random splits per task")
    arguments = parser.parse_args()
    folder, draws = arguments.folder, arguments.draws
    languages = [
        " ".join(path.read_text(encoding="utf-8").split()) for path in sorted(folder.glob("udhr/*.txt"))
    ]
    genomes = ["".join(path.read_text().splitlines()[1:]) for path in sorted(folder.glob("genomes/*.fasta"))]

    print(
        "| task | tellapart | scikit-learn | ratio | held-out estimate | flagged |\n|---|--:|--:|--:|--:|--:|"
    )
    to_madison = federalist(folder / "federalist")
    for amount, training, length in ("100 to 5,000", (100, 5000), 100), ("1,500", (1500, 1500), 50):
        for tokens, ngram in ("char", 1), ("char", 2), ("char", 3), ("word", 1):
            kind = "words" if tokens == "word" else f"character {ngram}-grams"
            task = f"Languages, {kind}, training {amount}, sample {length}"
            stretches(task, languages, tokens, ngram, training, length, draws)
    # One genome alone has ambiguous bases. They give it away to CountVectorizer, while tellapart skips them.
    cleaned = [re.sub("[^ACGT]", "", genome) for genome in genomes]
    for name, texts in ("Genomes", genomes), ("Genomes without ambiguous bases", cleaned):
        for k in 2, 4, 6:
            stretches(
                f"{name}, {k}-mers, training 3,000, sample 300", texts, "dna", k, (3000, 3000), 300, draws
            )
    print("\nDisputed papers given to Madison: {} (scikit-learn: {}).".format(*to_madison))
    print(f"Flagged, from a language not in training: {strangers(languages, 'char', 3, 2500, 250):.0%}.")
    print(f"Flagged, from a genome not in training: {strangers(genomes, 'dna', 4, 5000, 500):.0%}.")


if __name__ == "__main__":
    main()
