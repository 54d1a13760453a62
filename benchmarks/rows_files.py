"""Deciding on files and watching them, as whole processes, beside the readers that people would script."""

import numpy as np
import polars as pl

from benchmarks.harness import Job, Row, python_command, tellapart_command

SYMBOLS = ["ok", "scratch", "dent", "crack"]
PARTS = f"""
scheme = "discrete"
symbols = {SYMBOLS}
hypotheses."in spec".upper = {{ scratch = 0.04, dent = 0.02, crack = 0.01 }}
hypotheses.degraded.lower = {{ scratch = 0.06, dent = 0.03, crack = 0.02 }}
"""
CANS = """
scheme = "discrete"
symbols = ["ok", "scratch"]
hypotheses.good.upper = { scratch = 0.02 }
hypotheses.bad.lower = { scratch = 0.06 }
"""
SENSORS = """
scheme = "gaussian"
channels = ["a", "b", "c", "d"]
covariance = 1
hypotheses.steady.upper = { a = 0.1 }
hypotheses.drifted.lower = { a = 0.5 }
"""
ROWS_AT_ONCE = 1_000_000


def _parts(rng, size):
    codes = rng.choice(len(SYMBOLS), size, p=[0.965, 0.02, 0.01, 0.005])
    return pl.DataFrame({"result": pl.Series(SYMBOLS).gather(codes)})


def _cans(rng, size):
    return pl.DataFrame({"result": rng.choice(["ok", "scratch"], size, p=[0.98, 0.02])})


def _log(rng, size):
    machines = pl.Series([f"m{at}" for at in range(20)]).gather(rng.integers(20, size=size))
    return _parts(rng, size).with_columns(machine=machines, mm=rng.normal(10, 1, size).round(2))


def _sensors(rng, size):
    return pl.DataFrame(np.round(rng.normal(size=(size, 4)), 4), schema=list("abcd"))


def _files(folder, problem, frame, rng, size):
    (folder / "problem.toml").write_text(problem)
    with (folder / "data.csv").open("wb") as file:
        for start in range(0, size, ROWS_AT_ONCE):
            frame(rng, min(ROWS_AT_ONCE, size - start)).write_csv(file, include_header=start == 0)
    return folder / "problem.toml", folder / "data.csv"


def _polars(query, path, scan="scan_csv"):
    code = f"import sys, polars as pl; print(pl.{scan}(sys.argv[1]).{query}.collect(engine='streaming'))"
    return {"Polars": python_command(code, path)}


def _decide(problem, frame, query, *options):
    def make(rng, size, folder):
        files = _files(folder, problem, frame, rng, size)
        return Job(tellapart_command("decide", *files, *options), _polars(query, files[1]))

    return make


def _decide_parquet(rng, size, folder):
    problem, text = _files(folder, PARTS, _parts, rng, size)
    pl.scan_csv(text).sink_parquet(path := folder / "data.parquet")
    return Job(tellapart_command("decide", problem, path), _polars(COUNT, path, "scan_parquet"))


def _watch(rng, size, folder):
    problem, data = _files(folder, PARTS, _parts, rng, size)
    alarm = ["--change", "in spec", "degraded", "--false-alarm-every", 1e15]
    script = (
        "import csv, sys\n"
        "scores, total = {'ok': -0.04, 'scratch': 0.41, 'dent': 0.41, 'crack': 0.69}, 0.0\n"
        "for row in csv.reader(open(sys.argv[1])):\n"
        "    total = max(total + scores.get(row[0], 0.0), 0.0)\n"
        "    if total > 30: break"
    )
    return Job(
        tellapart_command("watch", problem, data, *alarm), {"a csv loop": python_command(script, data)}
    )


COUNT = "group_by('result').len()"
# Polars only counts, so the aim is to stay within 1.5 times its time.
NEAR = {"interface": "command line", "bar": 1 / 1.5}
ROWS = [
    Row("decide, CSV of observations", _decide(PARTS, _parts, COUNT), 100_000_000, grows=True, **NEAR),
    Row("decide, small CSV", _decide(PARTS, _parts, COUNT), 500, **NEAR),
    Row("decide, small CSV of two symbols", _decide(CANS, _cans, COUNT), 500, **NEAR),
    Row(
        "decide --by, CSV of three columns",
        _decide(PARTS, _log, "group_by('machine', 'result').len()", "--by", "machine"),
        20_000_000,
        **NEAR,
    ),
    Row("decide, CSV of Gaussian rows", _decide(SENSORS, _sensors, "mean()"), 10_000_000, **NEAR),
    Row("decide, Parquet", _decide_parquet, 100_000_000, **NEAR),
    Row("watch, CSV of observations", _watch, 20_000_000, interface="command line", grows=True),
]
