import pytest

import tellapart as ta
from tellapart._files.count_table import read_count_table

EXPECTED = {("A", "x"): 3, ("A", "y"): 1, ("B", "x"): 4}


def cells(path):
    found = read_count_table(path)
    return {(found.rows[r], found.columns[c]): n for (r, c), n in found.counts.todok().items() if n}


@pytest.mark.parametrize(
    "text",
    [
        "source,x,y\nA,3,1\nB,4,0\n",
        "source,x,y\nA,2,1\nB,4,0\nA,1,0\n",
        "Word counts by author\n\nsource;x;y;Total\nA;3;1;4\nB;4;0;4\nTotal;7;1;8\n",
        ",source,x,y\n0,A,3,1\n1,B,4,0\n",
        "source,x,y,Remarks\nA,3,1,checked\nB,4,0,\n",
        "word,A,B\nx,3,4\ny,1,0\n",
        "author,word,count\nA,x,2\nA,y,1\nB,x,4\nA,x,1\n",
        "word,author,count\nx,A,3\ny,A,1\nx,B,4\n",
        "author,word\n" + "A,x\n" * 3 + "A,y\n" + "B,x\n" * 4,
    ],
)
def test_wide_and_long_tables_agree(write, text):
    assert cells(write(text)) == EXPECTED


def test_a_tally_is_one_sample_named_after_its_file(write):
    assert cells(write("word,count\nx,2\nX,1\n", "essay.csv")) == {("essay", "x"): 2, ("essay", "X"): 1}


@pytest.mark.parametrize("cell", ["-1", "0.5", "many"])
def test_what_is_not_a_count_is_refused(write, cell):
    with pytest.raises(ta.InputError, match="line 3"):
        read_count_table(write(f"source,x,y\nA,3,1\nB,{cell},0\nC,1,1\nD,2,2\n"))


def test_numbered_channels_beside_their_counts_are_one_sample(write):
    found = read_count_table(write("channel,counts\n0,5\n1,0\n2,7\n3,1\n"))
    assert found.columns == ["0", "1", "2", "3"] and found.counts.toarray().tolist() == [[5, 0, 7, 1]]


@pytest.mark.parametrize("cell", ["", "n/a"])
def test_a_missing_count_in_a_small_table_is_named(write, cell):
    with pytest.raises(ta.InputError, match="line 2"):
        read_count_table(write(f"machine,ok,scratch,dent\npress,{cell},45,15\nlathe,1900,20,80\n"))


def test_a_large_table_may_leave_out_its_zeros(write, capsys):
    found = read_count_table(
        write("word,A,B\n" + "".join(f"w{at},{at + 1},{'3' * (at % 2)}\n" for at in range(100)))
    )
    assert found.counts.sum(axis=1).tolist() == [5050, 150] and "counted as 0" in capsys.readouterr().err
