"""`decide` and `watch`, from the command line."""

import json
import signal
import subprocess
import sys

import numpy as np
import pytest

import tellapart as ta
from tellapart._cli import watch

CANS = """
scheme = "discrete"
symbols = ["ok", "defective"]
hypotheses.good.upper = { defective = "10%" }
hypotheses.bad.lower = { defective = "20%" }
"""
ALARM = ["--change", "good", "bad", "--false-alarm-every", 1e6]


def rates(write, **hypotheses):
    sets = "".join(f"hypotheses.{name}.{spelling}\n" for name, spelling in hypotheses.items())
    return write(f'scheme = "poisson"\nchannels = 1\n{sets}', "rates.toml")


@pytest.fixture
def cans(write):
    return write(CANS, "cans.toml")


@pytest.fixture
def answer(cli):
    def run(*words):
        status, out, err = cli(*words, "--json")
        assert status == 0, err
        return json.loads(out)

    return run


def test_decide_prints_the_decision_of_the_library(cli, answer, write, cans, tmp_path):
    test = ta.design(**ta.load_problem(cans))
    test.save(tmp_path / "cans.json")
    decision = test.decide(counts=[150, 50])
    data = write("result\n" + "ok\nok\nok\ndefective\n" * 50)
    for problem in (cans, tmp_path / "cans.json"):
        assert cli("decide", problem, data)[:2] == (0, f"{decision}\n")
        found = answer("decide", problem, data)
        assert (found["hypothesis"], found["n"], found["risk"]) == ("bad", 200, decision.risk)


def test_decide_by_group_keeps_names_as_text(cli, answer, write, cans):
    data = write("lot,ok,defective\n\x1b[2J,190,10\nB,150,50\nb,3,1\nC,4,0\n")
    found = answer("decide", cans, data, "--by", "lot")
    assert [(d["group"], d["hypothesis"], d["n"]) for d in found[:2]] == [
        ("\x1b[2J", "good", 200),
        ("B", "bad", 204),
    ]
    status, out, _ = cli("decide", cans, data, "--by", "lot")
    assert status == 0 and "\x1b" not in out and "In 1 of 3, the data are too few" in out


def test_decide_on_gaussian_rows(answer, write):
    problem = (
        'scheme = "gaussian"\nchannels = 1\ncovariance = 1\nhypotheses.a.upper = 0\nhypotheses.b.lower = 1'
    )
    found = answer("decide", write(problem, "p.toml"), write("mm\n0,9\n1,2\n0,7\n"))
    assert (found["hypothesis"], found["n"]) == ("b", 3)


@pytest.mark.parametrize(
    ("command", "text", "options", "message"),
    [
        ("decide", "ok\nok\ndefectve\n", [], "line 3"),
        ("decide", "ok,defective\n0,0\n", [], "all 0"),
        ("watch", "ok\nok\ndefectve\n", [], "line 3"),
        ("watch", "ok\n", ["--change", "good", "bad"], "go together"),
        ("watch", "ok\n", ["--change", "good", "bda", "--false-alarm-every", 10], "bda"),
    ],
)
def test_bad_input_exits_2_with_one_line(cli, write, cans, command, text, options, message):
    status, out, err = cli(command, cans, write(text), *options)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_watch_stops_where_the_library_does_and_reads_no_further(answer, write, cans):
    parts = np.random.default_rng(0).choice(["ok", "defective"], 500, p=[0.75, 0.25]).tolist()
    state = ta.design(**ta.load_problem(cans)).sequential().update(parts)
    found = answer("watch", cans, write("\n".join(["result", *parts, "junk"])))
    assert (found["hypothesis"], found["n"], found["at"]) == ("bad", state.n, f"line {state.n + 1}")


def test_watch_says_when_the_data_end_first(cli, write, cans):
    status, out, _ = cli("watch", cans, write("ok\ndefective\n"))
    assert status == 0 and out.startswith("The data ended at line 2.")


def test_a_tally_is_one_step_unless_a_column_gives_the_steps(answer, write, cans):
    tally = write("result,count\ndefective,50\nok,950\n")
    assert [answer("watch", cans, tally)[key] for key in ("hypothesis", "n")] == ["good", 1000]
    days = [(1, 5), (2, 8), (3, 22), (4, 35), (5, 30)]
    long = write("day,result,count\n" + "".join(f"{d},defective,{x}\n{d},ok,{100 - x}\n" for d, x in days))
    found = answer("watch", cans, long, "--by", "day", *ALARM)
    assert (found["at"], found["onset_at"]) == ("day 4", "day 3")
    wide = write("day,defective,ok\n" + "".join(f"{d},{x},{100 - x}\n" for d, x in days))
    found = answer("watch", cans, *ALARM, wide)
    assert (found["at"], found["onset_at"]) == ("day 4 (line 5)", "day 3 (line 4)")


def test_empty_periods_count_and_times_must_be_in_order(cli, answer, write):
    problem = rates(write, busy="point = 3", calm="point = 1")
    options = ["--events", "--period", 1, "--change", "busy", "calm", "--false-alarm-every", 1000]
    times = [*np.arange(2000, 2200, 0.25).tolist(), 2300.5]
    found = answer("watch", problem, write("\n".join(map(str, times))), *options)
    assert found["onset_at"] == "2200" and 2201 <= int(found["at"]) <= 2204
    status, _, err = cli("watch", problem, write("2001.5\n2003.5\n2002.5\n"), *options)
    assert status == 2 and "line 3" in err


def test_an_onset_whose_label_is_no_longer_kept_goes_by_its_number(answer, write, cans, monkeypatch):
    parts = ["ok"] * 295 + ["defective"] * 50  # the first batch ends at line 300
    data = write("serial,result\n" + "".join(f"S{at},{part}\n" for at, part in enumerate(parts)))
    assert answer("watch", cans, data, *ALARM)["onset_at"] == "serial S295 (line 297)"
    monkeypatch.setattr(watch, "_LABELS_KEPT", 0)
    assert answer("watch", cans, data, *ALARM)["onset_at"] == "step 296"


def watching(*words):
    command = [sys.executable, "-m", "tellapart", "watch", *map(str, words)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1)


def test_watch_answers_while_its_pipe_is_open(cans):
    with watching(cans) as process:
        process.stdin.write("result\n" + "defective\n" * 12)
        assert process.wait(60) == 0
        assert '"bad"' in process.stdout.read()


@pytest.mark.skipif(sys.platform != "linux", reason="writes to /dev/full")
def test_a_full_disk_is_named(cans):
    with open("/dev/full", "w") as full:
        command = [sys.executable, "-m", "tellapart", "design", cans]
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True, check=False)
    assert (done.returncode, done.stderr) == (
        2,
        "tellapart: No space left on device: the output is incomplete.\n",
    )


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_prints_where_things_stood(cans):
    with watching(cans, *ALARM, "--json") as process:
        process.stdin.write("ok\n" * 200_000)  # more than a pipe holds, so it returns once watch is reading
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
        found = json.loads(process.stdout.read())
    assert found["interrupted"] and not found["alarm"] and found["at"] == f"line {found['n']}"


def test_coal_mine_explosions_became_rarer_around_1891(answer, write, real_data):
    problem = rates(write, before="point = 3", after="point = 1")
    options = ["--events", "date", "--period", 1, "--change", "before", "after", "--false-alarm-every", 1000]
    found = answer("watch", problem, real_data / "tables/coal.csv", *options)
    assert 1895 <= int(found["at"]) <= 1900 and 1890 <= int(found["onset_at"]) <= 1892


def test_quality_control_tables_as_they_are(answer, write, cans, real_data):
    juice = answer(
        "decide", cans, real_data / "tables/orangejuice.txt", "--size-column", "size", "--by", "sample"
    )
    assert len(juice) == 54 and (juice[0]["hypothesis"], juice[-1]["hypothesis"]) == ("bad", "good")
    problem = rates(write, usual="upper = 0.2", raised="lower = 0.25")
    boards = answer(
        "decide", problem, real_data / "tables/circuit.txt", "--exposure", "size", "--by", "trial"
    )
    assert [(d["group"], d["n"], d["hypothesis"]) for d in boards] == [
        ("TRUE", 2600, "usual"),
        ("FALSE", 2000, "usual"),
    ]
