import os

# Tests run one process per core, so threads inside each would only compete.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("MPLBACKEND", "Agg")

import json
from pathlib import Path

import pytest

from tellapart._cli.main import main


@pytest.fixture
def cli(capsys):
    """Run the command line in this process: `status, out, err = cli("design", path)`."""

    def run(*words):
        status = main([str(word) for word in words])
        return status, *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def real_data():
    """The folder of real data beside the checkout. Tests that need it are skipped without it."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data are not beside this checkout")
    return folder


@pytest.fixture(scope="session")
def reference():
    """The cases of a file in tests/reference, by its stem."""
    return lambda stem: json.loads((Path(__file__).parent / "reference" / f"{stem}.json").read_text())[
        "cases"
    ]
