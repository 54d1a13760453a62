"""tellapart classify, on files as people keep them."""

import gzip
import json
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import tellapart as ta
from tellapart._files import corpus_text

FRENCH = "Le cœur a ses raisons que la raison ne connaît point. Être ou ne pas être, voilà la question.\n"
ENGLISH = "The heart has its reasons of which reason knows nothing. To be or not to be is the question.\n"


def dna(gc, size, seed=0):
    shares = np.array([1 - gc, gc, gc, 1 - gc]) / 2
    return "".join(np.random.default_rng(seed).choice([*"ACGT"], size, p=shares))


def save(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.fixture(autouse=True)
def folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("texts/french/one.txt", FRENCH * 9)
    save("texts/french/more/two.txt", FRENCH)
    save("texts/english.txt.gz", gzip.compress(ENGLISH.encode() * 9))
    save("texts/.DS_Store", b"\0\1")
    save("genomes/rich.fa", f">a\n{dna(0.7, 3000)}\n>b\n{dna(0.7, 3000, 1)}\n")
    save("genomes/poor.fa", f">c\n{dna(0.3, 6000)}\n")


@pytest.fixture
def classify(cli):
    def run(*words):
        status, out, err = cli("classify", *words, "--json")
        assert status == 0, err
        return json.loads(out)

    return run


def named(results):
    return [(result["sample"], result["hypothesis"]) for result in results]


def test_sentences(cli):
    status, out, _ = cli("classify", "texts", save("odd\x1b[2J.txt", FRENCH), save("empty.txt", ""))
    assert status == 0
    assert out.startswith('2 sources, by words: "english" and "french".\n\nodd\\x1b[2J.txt: "french".\n')
    assert 'Runner-up: "english"' in out and "Weighed most:" in out and "held-out pieces" in out
    assert out.endswith("empty.txt: no verdict: the sample holds no tokens.\n")


@pytest.mark.parametrize("tokens", ["word", "char"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings_and_line_ends(classify, tokens, encoding):
    clean = classify("texts", save("s.txt", FRENCH * 2), "--tokens", tokens)
    windows = (FRENCH * 2).replace("\n", " \r\n\r\n").encode(encoding)
    assert classify("texts", save("s.txt", windows), "--tokens", tokens) == clean


def test_the_command_and_the_library_agree_on_a_long_file(classify, write):
    texts, sample = [write(0, 90_000), write(1, 500)], write(0, 160_000, 1)
    for name, text in zip("xy", texts, strict=True):
        save(f"long/{name}.txt", text)
    (result,) = classify("long", save("s.txt", sample), "--ngram", 2)
    verdict = ta.SequenceClassifier(ngram=2).fit(texts, ["x", "y"]).decide([sample])[0]
    assert (result["n"], result["margin"]) == (159_999, pytest.approx(verdict.margin))


@pytest.mark.parametrize("chunk", [5, 64, 1 << 18])
def test_fasta_in_every_layout(classify, chunk, monkeypatch):
    one, two = dna(0.7, 300, 5), dna(0.3, 200, 6)
    clean = classify("genomes", save("r", f">one\n{one}\n>none\n>two\n{two}\n"))
    assert named(clean) == [("r:one", "rich"), ("r:none", None), ("r:two", "poor")]
    monkeypatch.setattr(corpus_text, "CHUNK", chunk)
    wrapped = "\r\n".join(one[at : at + 60].lower() for at in range(0, 300, 60))
    messy = f"\r\n; made today\r\n>one a > b\r\n{wrapped}\r\n\r\n >none\r\n> two\r\n{two}NN"
    fastq = f"@one\n{one}\n+\n{'@' * 300}\n@none\n\n+\n\n@two x\n{two}\n+\n{'I' * 200}\n"
    for content in messy, gzip.compress(messy.encode()), fastq:
        assert classify("genomes", save("r", content)) == clean


def test_a_quoted_email_is_text(classify):
    assert named(classify("texts", save("s.txt", f"> {ENGLISH}> {ENGLISH}"))) == [("s.txt", "english")]


def test_a_fasta_file_as_training(classify):
    save("all.fasta", f">rich\n{dna(0.7, 2000)}\n>poor\n{dna(0.3, 2000)}\n")
    assert named(classify("all.fasta", save("s.txt", dna(0.3, 200, 9)))) == [("s.txt", "poor")]


def test_tables(classify):
    save("wide.csv", "source,ok,dent,crack\ngood,950,40,10\nworn,800,150,50\n")
    save("lines/good.csv", "symbol,count\nok,950\ndent,40\ncrack,10\n")
    save("lines/worn.csv", "symbol,count\ncrack,50\nOK,800\ndent,150\n")
    save("lots.csv", "sample;Crack;ok;rust\nA;0;99;1\nB;9;60;0\nC;0;0;5\n")
    for training in "wide.csv", "lines":
        results = classify(training, "lots.csv")
        assert named(results) == [("lots.csv:A", "good"), ("lots.csv:B", "worn"), ("lots.csv:C", None)]
        assert [result["n"] for result in results] == [100, 69, 5]
    save("log.txt", "ok dent ok crack dent")
    assert named(classify("wide.csv", "log.txt", "--tokens", "word")) == [("log.txt", "worn")]
    assert named(classify("texts", save("t.csv", "word,count\nLa,3\nraison,2\n"))) == [("t.csv", "french")]


def test_a_saved_model_serves_the_command_and_the_library(classify):
    assert classify("texts", "--tokens", "char", "--save", "model.json") == []
    save("samples/b.txt", ENGLISH)
    save("samples/a.txt", FRENCH)
    assert classify("model.json", "samples") == classify("texts", "samples", "--tokens", "char")
    assert ta.load("model.json").predict([FRENCH]).tolist() == ["french"]


@pytest.mark.parametrize(
    ("files", "words", "message"),
    [
        ({}, "texts", "Give a sample"),
        ({}, "texts missing.txt", "Cannot read missing.txt"),
        ({"one/a.txt": "a"}, "one s.txt", 'only one class, "a"'),
        ({"texts/german.txt": " \n"}, "texts s.txt", '"german" hold nothing'),
        ({"texts/german/.keep": ""}, "texts s.txt", '"german" hold nothing'),
        ({"texts/t.csv": "a,b\n1,2\n"}, "texts s.txt", "keep one kind"),
        ({"none/.keep": ""}, "texts none", "holds no samples"),
        ({}, "texts genomes/poor.fa", "is FASTA, which has no words"),
        ({"p.fa": ">p\nMKVLAAGIVGLLLAQ\n"}, "genomes p.fa", 'p.fa:p holds "L"'),
        ({"r.fq": "@r\nACGT\n+\nII"}, "genomes r.fq", "record 1: FASTQ needs four lines"),
        ({"cut.gz": gzip.compress(FRENCH.encode())[:-12]}, "texts cut.gz", "Cannot read cut.gz"),
        ({"x.png": b"\x89PNG\r\n\x1a\n" + bytes(range(256))}, "texts x.png", "is not text"),
        ({}, "texts --save s.txt", "would overwrite s.txt"),
        ({}, "texts s.txt --ngram 1000", "from 1 to 64"),
        ({"m.json": "{"}, "m.json s.txt", "not valid JSON"),
    ],
)
def test_bad_input(cli, files, words, message):
    for path, content in {"s.txt": FRENCH, **files}.items():
        save(path, content)
    status, out, err = cli("classify", *words.split())
    assert (status, out) == (2, "")
    assert message in err


def test_a_saved_model_refuses_other_tokens(cli):
    cli("classify", "texts", "--save", "model")
    assert "trained with --tokens word --ngram 1" in cli("classify", "model", "texts", "--tokens", "char")[2]


def test_memory_does_not_grow_with_the_sample(classify, monkeypatch):
    monkeypatch.setattr("tellapart._base.streaming.cores", lambda: 1)
    classify("genomes", "genomes")
    save("long.fa", ">one line\n" + dna(0.7, 10_000) * 4000)
    tracemalloc.start()
    (result,) = classify("genomes", "long.fa")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result["n"] == 40_000_000 - 3
    assert peak < 35_000_000
