"""Time the rows of every benchmarks/rows_*.py, and print a Markdown table."""

import argparse
import compileall
import pkgutil
import re
import secrets
import tempfile
from importlib import import_module
from pathlib import Path

import numpy as np

import tellapart
from benchmarks.harness import best_time, warm_peak_memory


def seconds(time):
    return f"{time:.3g} s" if time >= 1 else f"{time * 1e3:.3g} ms"


def measure(row, seed):
    with tempfile.TemporaryDirectory() as folder:
        job = row.make(np.random.default_rng(seed), row.size, Path(folder))
        memory = warm_peak_memory(job.ours)
        time, answer = best_time(job.ours)
        timed = {name: best_time(peer) for name, peer in job.peers.items()}
        # A peer that fails, or gets another answer, is not a time to beat.
        right = {name: t for name, (t, theirs) in timed.items() if not job.agree or job.agree(answer, theirs)}
        peer = "none agrees" if timed else ""
        ratio = bar = growth = ""
        if right:
            name = min(right, key=right.get)
            peer, ratio = f"{name}, {seconds(right[name])}", f"{right[name] / time:,.1f}x"
            bar = f"{row.bar:.3g}x" + ("" if right[name] / time >= row.bar else " **missed**")
        if row.grows:
            smaller = row.make(np.random.default_rng(seed), row.size // 10, Path(folder))
            growth = f"{time / best_time(smaller.ours)[0]:.1f}x"
    return [
        row.name,
        row.interface,
        f"{row.size:,}",
        seconds(time),
        peer,
        ratio,
        bar,
        f"{memory / 1e6:,.1f}",
        growth,
    ]


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="only rows whose group or name matches this")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="default: a fresh one")
    arguments = parser.parse_args()
    compileall.compile_dir(
        Path(tellapart.__file__).parent, quiet=1
    )  # as an installer would, and has for peers
    print(f"Seed {arguments.seed}.\n")
    print("| job | interface | size | time | fastest peer | ratio | bar | peak MB | growth at 10x |")
    print("|---|---|--:|--:|---|--:|--:|--:|--:|")
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        if module.name.startswith("rows_"):
            for row in import_module(f"benchmarks.{module.name}").ROWS:
                if re.search(arguments.pattern, f"{module.name} {row.name}"):
                    print("| " + " | ".join(measure(row, arguments.seed)) + " |", flush=True)


main()
