"""The pages on files: each titled block is written out, and each command is run."""

import re
import shlex
from doctest import ELLIPSIS, OutputChecker
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["problem-files.md", "data-files.md"])
def test_the_examples_run(page, cli, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    blocks = re.findall(
        r'^```(\w+)(?: title="(.*?)")?\n(.*?)^```', (DOCS / page).read_text("utf-8"), re.M | re.S
    )
    assert blocks
    for kind, title, text in blocks:
        if kind != "console":
            write(text, title)
            continue
        command, _, shown = text.partition("\n")
        status, out, err = cli(*shlex.split(command)[2:])
        assert status == 0, err
        assert OutputChecker().check_output(shown or "...", out, ELLIPSIS), out
