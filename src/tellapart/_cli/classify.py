"""tellapart classify: which source did each sample come from?"""

import argparse
import json
import math
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tellapart._base.errors import InputError
from tellapart._base.text import listing, quoted, shown

if TYPE_CHECKING:
    from tellapart._learn.model import Model
    from tellapart._learn.verdicts import Verdict, Verdicts


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "training",
        metavar="TRAINING",
        type=Path,
        help="a folder with a subfolder or file per source, a table of counts, a FASTA file with a record "
        "per source, or a saved model",
    )
    parser.add_argument(
        "samples",
        metavar="SAMPLE",
        type=Path,
        nargs="*",
        help="text, FASTA or FASTQ (each record is a sample), a table (each row is one), or a folder of them",
    )
    parser.add_argument(
        "--tokens",
        metavar="KIND",
        choices=("word", "char", "dna"),
        help="word, char or dna (default: dna for sequence files, else word)",
    )
    parser.add_argument(
        "--ngram", metavar="N", type=int, help="tokens in a row (default: 1 word, 3 characters or 4 bases)"
    )
    parser.add_argument("--save", metavar="MODEL", type=Path, help="write the trained model to this file")


def run(arguments: argparse.Namespace) -> None:
    # Loaded here, so that --help does not wait for Numba.
    from tellapart._files.corpus import files_under
    from tellapart._files.corpus_model import Reading, is_saved, model_from, verdicts_on
    from tellapart._learn.storage import save_model

    target = arguments.save
    if not arguments.samples and not target:
        raise InputError("Give a sample to classify, or --save MODEL to keep the training.")
    if target and os.path.isfile(target) and target.stat().st_size and not is_saved(target, "model"):
        raise InputError(
            f"--save would overwrite {shown(target)}, which is not a model: choose another name."
        )
    training, samples = files_under(arguments.training), []
    for path in arguments.samples:
        if not (files := files_under(path)):
            raise InputError(f"The folder {shown(path)} holds no samples.")
        samples += files
    trained = set(map(os.path.realpath, training))
    if both := [shown(path) for path in samples if os.path.realpath(path) in trained]:
        print(f"Note: the training includes {listing(both, 3)}, which flatters the verdict.", file=sys.stderr)

    total = sum(path.stat().st_size for path in [*training, *samples])
    with _progress_bar(total) as bar:
        how = Reading(arguments.tokens, arguments.ngram, bar.update if bar else int)
        model = model_from(arguments.training, how)
        if target:
            save_model(model, target)
        results = verdicts_on(model, samples, how)
        for text in _as_json(results) if arguments.json else _as_sentences(model, target, results):
            if bar:
                bar.clear()
            print(text, end="", flush=True)


def _progress_bar(total: int) -> AbstractContextManager[Any]:
    if not (total and sys.stderr.isatty()):
        return nullcontext()
    from tqdm import tqdm

    return tqdm(total=total, unit="B", unit_scale=True, delay=1, leave=False)


def _as_sentences(
    model: "Model", saved: Path | None, results: Iterable[tuple[list[str], "Verdicts"]]
) -> Iterator[str]:
    opening = f"{len(model.names):,} sources, by {model.alphabet}: {listing(map(quoted, model.names), 8)}.\n"
    opening += f"Saved the model to {shown(saved)}.\n" if saved else ""
    for names, verdicts in results:
        yield opening + "".join(f"\n{shown(name)}: {v}\n" for name, v in zip(names, verdicts, strict=True))
        opening = ""
    yield opening


def _as_json(results: Iterable[tuple[list[str], "Verdicts"]]) -> Iterator[str]:
    """One object to a line, written as the samples are read."""
    before = "[\n"
    for names, verdicts in results:
        yield before + ",\n".join(_json_lines(names, verdicts))
        before = ",\n"
    yield "\n]\n" if before == ",\n" else "[]\n"


def _json_lines(samples: list[str], verdicts: "Verdicts") -> Iterator[str]:
    """Many samples share their symbols and measurements, so each of those is encoded once."""
    encode = json.JSONEncoder(allow_nan=False).encode
    shared = lru_cache(None, typed=True)(encode)
    measured: dict[tuple[int, Any], str] = {}
    for sample, v in zip(samples, verdicts, strict=True):
        if (key := (id(v.held_out), v.hypothesis)) not in measured:
            measured[key] = encode(_held_out(v))[1:]
        symbols = ", ".join([f"[{shared(symbol)}, {_number(weight)}]" for symbol, weight in v.symbols])
        yield (
            f'{{"sample": {encode(sample)}, "hypothesis": {shared(v.hypothesis)}, '
            f'"reason": {shared(v.reason)}, "runner_up": {shared(v.runner_up)}, '
            f'"margin": {_number(v.margin)}, "symbols": [{symbols}], "n": {int(v.n)}, '
            f'"fits": {"true" if v.fits else "false"}, {measured[key]}'
        )


def _held_out(verdict: "Verdict") -> dict[str, Any]:
    held = verdict.held_out
    return {
        "held_out_error": verdict.held_out_error,
        "held_out": held
        and {
            "length": held.length,
            "shortest": held.shortest,
            "pieces": held.pieces,
            "wrong": held.wrong,
            "misnamed": held.misnamed.get(verdict.hypothesis),
            "method": held.method,
        },
    }


def _number(value: float) -> str:
    return f"{value:.4f}" if math.isfinite(value) else f'"{value}"'
