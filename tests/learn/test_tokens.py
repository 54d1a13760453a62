"""The kernels' tokens against plain Python and scikit-learn."""

import pickle
import re
import unicodedata
from collections import Counter

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer

import tellapart as ta
from tellapart._learn.tokens import BATCH, TextTokens
from tellapart._learn.vocabulary import MIXER, Vocabulary, spans_of

AWKWARD = [
    *"aB  \n\t.,_9éÉßİςΣﬁ…１ｶﾞ中あกั한ᄀ😀¨",
    "\u1161",
    "\u0301",
    "\u0323",
    "\xa0",
    "\xad",
    "\ud800",
    "𝐀",
]


def found(kind, texts, ngram=1):
    tokens = TextTokens(kind, ngram)
    data, starts, ends, _, picks = tokens.spans(texts)
    spelled = [tokens.spell(data[start:end].tobytes()) for start, end in zip(starts, ends, strict=True)]
    return spelled if picks is None else [spelled[at] for at in picks]


def trained_counts(model):
    core = model.model_
    column = core.counts[:, [0]].tocoo()
    return {core.alphabet.spell(at): count for at, count in zip(column.row, column.data, strict=True)}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("I don't; a_b 42!", ["i", "don", "t", "a_b", "42"]),
        ("Straße STRASSE ﬁn ＦＩＮ", ["strasse", "strasse", "fin", "fin"]),
        ("café cafe\u0301 CAFÉ cafe", ["café", "café", "café", "cafe"]),
        ("ΟΔΟΣ οδος", ["οδοσ", "οδοσ"]),
        ("हिन्दी भाषा", ["हिन्दी", "भाषा"]),
        ("\ufeffsoft\xadly a\xa0b", ["softly", "a", "b"]),
        ("中文abc字 ❤\ufe0f", ["中", "文", "abc", "字"]),
    ],
)
def test_words(text, words):
    assert found("word", [text]) == words


@pytest.mark.parametrize("ngram", [1, 2, 5])
def test_words_match_scikit_learn(ngram, write):
    texts = [write(0, 50, seed).replace("w1", ", W") for seed in range(5)]
    analyse = CountVectorizer(token_pattern=r"\w+", ngram_range=(ngram, ngram)).build_analyzer()
    assert found("word", texts, ngram) == [token for text in texts for token in analyse(text)]


@pytest.mark.parametrize("ngram", [1, 3])
def test_characters_are_normalised_and_folded(ngram):
    rng = np.random.default_rng(ngram)
    texts = [
        "".join(AWKWARD[at] for at in rng.integers(len(AWKWARD), size=size)) for size in [0, 1, 2, 4, 9] * 300
    ]
    expected = []
    for text in texts:
        folded = unicodedata.normalize("NFKC", text.replace("\xad", "")).casefold()
        folded = re.sub(r"\s+", " ", unicodedata.normalize("NFKC", folded))
        expected += [folded[at : at + ngram] for at in range(len(folded) - ngram + 1)]
    assert found("char", texts, ngram) == expected


def test_kmers_skip_ambiguous_bases_and_line_breaks():
    assert found("dna", ["acg\r\nuNACRG-TTT", "GG"], 3) == ["ACG", "CGT", "TTT"]


@pytest.mark.parametrize("k", [1, 3, 6, 7, 33])
def test_kmers_match_plain_python(k):
    rng = np.random.default_rng(k)
    texts = ["".join(rng.choice([*"ACGT" * 30, "N"], size)) for size in (2, 3000, 0, 500)]
    every = [text[at : at + k] for text in texts for at in range(len(text) - k + 1)]
    assert found("dna", texts, k) == [kmer for kmer in every if "N" not in kmer]


def test_text_is_not_taken_for_dna():
    with pytest.raises(ta.InputError, match=r'holds "L".*not a base'):
        ta.SequenceClassifier(tokens="dna").fit(["ACGT", "MKVLAAG"], ["a", "b"])


@pytest.mark.parametrize("kind", ["word", "char", "dna"])
@pytest.mark.parametrize("ngram", [1, 2, 4])
@pytest.mark.parametrize("chunk", [1, 7, 1500])
def test_cutting_a_text_changes_no_token(kind, ngram, chunk):
    letters = [*"ACGTACGTacgtN\n"] if kind == "dna" else AWKWARD
    text = "".join(letters[at] for at in np.random.default_rng(chunk).integers(len(letters), size=4000))
    text = f" \n{text[:2000]}{' ' * 700}{text[2000:]}  "
    fragments = list(
        TextTokens(kind, ngram).stream(text[at : at + chunk] for at in range(0, len(text), chunk))
    )
    assert len(fragments) > 2
    assert found(kind, fragments, ngram) == found(kind, [text.strip()], ngram)


def test_an_endless_word_is_refused():
    with pytest.raises(ta.InputError, match="without a break"):
        ta.SequenceClassifier().fit(["ACGT" * 1_200_000, "a"], [0, 1])


@pytest.mark.parametrize("kind", ["dna", "item"])
def test_a_sequence_longer_than_a_batch(kind):
    codes = np.random.default_rng(0).integers(4, size=BATCH + 999)
    text = "".join(np.array([*"ACGT"])[codes])
    sample = text if kind == "dna" else np.array([*text])
    model = ta.SequenceClassifier(tokens=kind, ngram=9).fit([sample, sample[:50]], [0, 1])
    counts = {"".join(symbol): count for symbol, count in trained_counts(model).items()}
    assert counts == Counter(text[at : at + 9] for at in range(len(text) - 8))
    assert model.decide([sample[:20], sample, sample[:30]]).n.tolist() == [12, len(text) - 8, 22]


def test_items_are_equal_when_python_says_so():
    model = ta.SequenceClassifier(tokens="item").fit([[1, 1.0, "1", (1, 2), None, "a", "A"], [2]], [0, 1])
    assert trained_counts(model) == {1: 2, "1": 1, (1, 2): 1, None: 1, "a": 1, "A": 1}
    assert model.predict([np.array([1, 1], np.uint8), np.array([2, 2], np.uint8)]).tolist() == [0, 1]
    assert model.predict(np.array([[1.0, 1.0], [2.0, 7.5]])).tolist() == [0, 1]


def test_tokens_of_every_length_keep_their_own_numbers():
    rng = np.random.default_rng(3)
    tokens = [bytes(rng.integers(0, 2, size, np.uint8)) for size in rng.integers(1, 40, 20_000)]
    expected = {token: at for at, token in enumerate(dict.fromkeys(tokens))}
    vocabulary = Vocabulary(1)
    assert vocabulary.add(spans_of(tokens)).tolist() == [expected[token] for token in tokens]
    copy = pickle.loads(pickle.dumps(vocabulary))
    assert copy.find(spans_of([*expected, b"new"])).tolist() == [*range(len(expected)), -1]


def test_tokens_with_the_same_hash_are_not_merged():
    def colliding(last):
        first = -(last ^ last >> 29) * MIXER % 2**64  # which brings the hash to 0
        return first.to_bytes(8, "little") + last.to_bytes(8, "little")

    tokens = [colliding(last) for last in range(1, 50)]
    vocabulary = Vocabulary()
    assert vocabulary.add(spans_of(tokens * 2)).tolist() == [*range(49)] * 2
    assert len(np.unique(vocabulary._keys[1:50], axis=0)) == 1
