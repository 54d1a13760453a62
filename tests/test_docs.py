"""Every example in the README and the manual runs, in order, page by page, in a folder that holds examples/.

A fenced block is treated by its language:

    python         run; a page's blocks share their variables
    text           right after a python block: what that block prints
    console        each `$ tellapart ...` line is run, and must print the lines below it, if there are any
    title="name"   after any language: written to that file

In shown output, `...` stands for any text. Other blocks, such as `sh`, are not run.
"""

import re
import shlex
import shutil
from doctest import ELLIPSIS, NORMALIZE_WHITESPACE, OutputChecker
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(
    r'^```(?P<kind>\w*)(?: title="(?P<title>.*?)")?\n(?P<text>.*?)^```$(?:\s*^```text\n(?P<shown>.*?)^```$)?',
    re.M | re.S,
)


def read(page):
    return page.read_text("utf-8")


def has_examples(page):
    return any(block["kind"] in ("python", "console") for block in BLOCK.finditer(read(page)))


def assert_shows(shown, printed, where):
    matches = OutputChecker().check_output(shown, printed, ELLIPSIS | NORMALIZE_WHITESPACE)
    assert matches, f"{where} shows\n{shown}\nbut the output is\n{printed}"


def run_console(text, cli, where):
    assert text.startswith("$ "), f"{where}: a console block starts with a command"
    for session in re.split(r"^\$ ", text.replace("\\\n", ""), flags=re.M)[1:]:
        command, _, shown = session.partition("\n")
        program, *words = shlex.split(command, comments=True)
        assert program == "tellapart", f"{where}: put other commands in an sh block"
        status, out, err = cli(*words)
        assert status == 0, f"{where}: {err}"
        assert_shows(shown.strip() or "...", out, where)


@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_run(page, cli, capsys, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    source, variables = read(page), {"__name__": "__main__"}
    for block in BLOCK.finditer(source):
        line = source.count("\n", 0, block.start("text"))
        where = f"{page.name}, line {line}"
        if block["title"]:
            Path(block["title"]).parent.mkdir(parents=True, exist_ok=True)
            Path(block["title"]).write_text(block["text"], "utf-8")
        elif block["kind"] == "console":
            run_console(block["text"], cli, where)
        elif block["kind"] == "python":
            # The empty lines make a traceback point into the page.
            exec(compile("\n" * line + block["text"], str(page), "exec"), variables)
            assert_shows(block["shown"] or "...", capsys.readouterr().out, where)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", read(page)), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_the_links_lead_somewhere():
    broken = []
    for page in PAGES:
        prose = re.sub(r"`.*?`", "", BLOCK.sub("", read(page)))
        for path, anchor in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", prose):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and target.suffix == ".md" and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert not broken
