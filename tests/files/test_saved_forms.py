"""A table gives the same totals however it was saved, and however large it is."""

import csv
import gzip
import io
import itertools
from pathlib import Path

import numpy as np
import polars as pl
import pytest
import xlsxwriter

import tellapart as ta
from tellapart._files import text_source
from tellapart._files.corpus_text import read_parts
from tellapart._files.data import open_data
from tellapart._files.options import TableOptions
from tellapart._files.totals import add_up

PARTS = ta.Discrete(["ok", "deep scratch", "fêlé"])
PUMP = ta.Gaussian(["flow", "heat"], covariance=1)
TABLES = {
    "observations": (PARTS, [["result"], ["ok"], ["deep scratch"], ["ok"], ["fêlé"]], [2, 1, 1]),
    "log": (
        PARTS,
        [["who", "result", "mm"], ["Zoë", "ok", 1.5], ["A, B", "ok", 2.25], ["C", "fêlé", 0.5]],
        [2, 0, 1],
    ),
    "long": (PARTS, [["result", "count"], ["ok", 490], ["fêlé", 10]], [490, 0, 10]),
    "one wide row": (PARTS, [["fêlé", "ok", "deep scratch"], [10, 490, 20]], [490, 20, 10]),
    "wide": (
        PARTS,
        [["day", "ok", "deep scratch", "fêlé"], ["Mon", 90, 7, 3], ["Tue", 80, 12, 8]],
        [170, 19, 11],
    ),
    "sensors": (
        PUMP,
        [
            ["time", "flow", "heat"],
            ["2024-03-01 10:00:00", -0.5, 1200.5],
            ["2024-03-01 10:01:00", 1.5, 1100.0],
        ],
        [0.5, 1150.25],
    ),
    "gauge": (ta.Gaussian(1, covariance=1), [["value"], [1.5], [2.0], [-0.5]], [1.0]),
}
TITLES = [
    [],
    [["Inspection report"]],
    [["Inspection report, week 12"], []],
    [["Inspection report"], ["Plant: North"], ["Exported 2024-03-01"], ["Confidential"], []],
    [["Inspection report"], ["Exported", "2024-03-01"], ["Rows", 32], []],
    [["# written by the logger"]],
]


def totals(path, scheme, **options):
    with open_data(path, scheme, TableOptions(**options)) as data:
        return add_up(data)


def as_text(rows, separator, decimal=".", **dialect):
    text = io.StringIO()
    cells = [[str(c).replace(".", decimal) if isinstance(c, float) else c for c in row] for row in rows]
    csv.writer(text, delimiter=separator, **dialect).writerows(cells)
    return text.getvalue()


@pytest.mark.parametrize("title", TITLES, ids=range(len(TITLES)))
@pytest.mark.parametrize("name", TABLES)
def test_separators_titles_and_empty_rows_combine(write, name, title):
    scheme, rows, expected = TABLES[name]
    marks = [(",", "."), (";", ","), ("\t", "."), ("\t", ","), ("|", ".")]
    for (separator, decimal), padded, spaced in itertools.product(marks, [False, True], [False, True]):
        whole = [*title, *(line for row in rows for line in [row, *[[]] * spaced])]
        width = max(map(len, whole)) if padded else 0
        text = as_text([row + [""] * (width - len(row)) for row in whole], separator, decimal)
        assert totals(write(text), scheme).rows.tolist() == [expected], text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_encodings_and_line_ends(write, encoding, ending):
    for scheme, rows, expected in TABLES.values():
        data = as_text(rows, ",", lineterminator=ending).encode(encoding)
        assert totals(write(data), scheme).rows.tolist() == [expected]
    text = "Tous les êtres humains naissent libres et égaux.\nIls sont doués de raison.\n"
    path = Path(write(text.replace("\n", ending).encode(encoding)))
    assert "".join(part.text for part in read_parts(path, "word", int)) == text


@pytest.mark.parametrize("name", TABLES)
def test_workbooks_parquet_and_gzip(tmp_path, write, name):
    scheme, rows, expected = TABLES[name]
    pl.DataFrame(rows[1:], schema=rows[0], orient="row").write_parquet(tmp_path / "t.parquet")
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        book.add_worksheet("Notes").write(0, 0, "See the next sheet")
        sheet = book.add_worksheet("Data")
        for at, row in enumerate([*TITLES[3], *rows]):
            sheet.write_row(at, 1, row)
    packed = write(gzip.compress(as_text(rows, ",").encode()), "t.csv.gz")
    for path in (tmp_path / "t.parquet", tmp_path / "t.xlsx", packed):
        assert totals(path, scheme).rows.tolist() == [expected], path


def test_a_workbook_keeps_small_numbers_and_asks_which_sheet(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        for title, value in (("May", 1e-12), ("June", 3e-12)):
            book.add_worksheet(title).write_column(0, 0, ["width", value])
    gauge = TABLES["gauge"][0]
    assert totals(tmp_path / "t.xlsx", gauge, sheet="june").rows.tolist() == [[3e-12]]
    with pytest.raises(ta.InputError, match="--sheet"):
        totals(tmp_path / "t.xlsx", gauge)


@pytest.mark.parametrize(
    "content", [b"PAR1\0\0\0", b"PK\x03\x04\0\0", bytes(range(256)), b'result\n"ok\nok\n']
)
def test_a_damaged_file_is_refused(write, content):
    with pytest.raises(ta.InputError, match=r"data\.csv"):
        totals(write(content), PARTS)


@pytest.fixture
def small_blocks(monkeypatch):
    """Send a few thousand rows down the path of a large file."""
    for name, size in (("FIRST_BYTES", 1 << 12), ("BLOCK_BYTES", 1 << 14), ("SMALL_BYTES", 1 << 10)):
        monkeypatch.setattr(text_source, name, size)


@pytest.mark.parametrize(("separator", "decimal"), [(",", "."), (";", ","), (" ", ".")])
def test_a_large_file_with_odd_rows_in_it(write, small_blocks, separator, decimal):
    rng = np.random.default_rng(0)
    codes, values = rng.integers(3, size=6000), rng.normal(size=(6000, 2)).round(2)
    rows = [[PARTS.names[code], *pair] for code, pair in zip(codes, values.tolist(), strict=True)]
    header = ["result", "flow", "heat"]
    rows[2000][0] = rows[2000][0].upper()
    text = as_text([header, *rows[:3000], [], header, *rows[3000:]], separator, decimal)
    assert totals(write(text), PARTS).rows.tolist() == [np.bincount(codes).tolist()]
    grouped = totals(write(text), PUMP, by="result")
    for group, mean in zip(grouped.groups, grouped.rows, strict=True):
        np.testing.assert_allclose(mean, values[codes == PARTS.names.index(group)].mean(axis=0))


def test_parquet_in_several_stretches(tmp_path, monkeypatch):
    monkeypatch.setattr("tellapart._files.typed_sources._STRETCH_ROWS", 1000)
    codes, path = np.random.default_rng(0).integers(3, size=3500), tmp_path / "t.parquet"
    results = [PARTS.names[code] for code in codes]
    pl.DataFrame({"result": results}).write_parquet(path)
    assert totals(path, PARTS).rows.tolist() == [np.bincount(codes).tolist()]
    results[2750] = "dent"
    pl.DataFrame({"result": results}).write_parquet(path)
    with pytest.raises(ta.InputError, match="row 2751"):
        totals(path, PARTS)


@pytest.mark.parametrize("bad", ["a,dent", "a,ok,ok", "a,", "a"])
def test_a_bad_row_deep_in_a_large_file_is_named(write, small_blocks, bad):
    text = "who,result\n" + "a,ok\n" * 20_000 + f"{bad}\n" + "a,ok\n" * 5000
    with pytest.raises(ta.InputError, match="line 20002"):
        totals(write(text), PARTS)


def test_the_first_accent_may_be_far_down(write, small_blocks):
    data = ("result\n" + "ok\n" * 20_000 + "fêlé\n").encode("cp1252")
    assert totals(write(data), PARTS).rows.tolist() == [[20_000, 0, 1]]


def test_a_bad_row_deep_in_parquet_is_named(tmp_path):
    pl.DataFrame({"result": ["ok"] * 5000 + [None, "ok"], "mm": 1.5}).write_parquet(tmp_path / "t.parquet")
    with pytest.raises(ta.InputError, match="row 5001"):
        totals(tmp_path / "t.parquet", PARTS)
