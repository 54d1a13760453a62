"""Each way of laying out data gives the same totals, or a message that says what is unclear."""

import numpy as np
import pytest

import tellapart as ta
from tellapart._files.data import open_data
from tellapart._files.options import TableOptions
from tellapart._files.totals import add_up

PARTS = ta.Discrete(["ok", "scratch", "dent"])
DIE = ta.Discrete([1, 2, 3, 4, 5, 6])
BITS = ta.Discrete(2)
CANS = ta.Discrete(["defective", "ok"])
RATE = ta.Poisson(["flaws"])
BANDS = ta.Poisson(["low", "high"])
SPECTRUM = ta.Poisson(4)
GAUGE = ta.Gaussian(["width"], covariance=1)
PUMP = ta.Gaussian(["flow", "heat"], covariance=1)


def totals(path, scheme, **options):
    with open_data(path, scheme, TableOptions(**options)) as data:
        return add_up(data)


def lines(text):
    return text.replace(" / ", "\n") + "\n"


READ = [
    (PARTS, "ok / ok / dent / ok", {}, [3, 0, 1], None),
    (PARTS, "ok", {}, [1, 0, 0], None),
    (PARTS, "result / ok / OK /  Dent  / ok", {}, [3, 0, 1], None),
    (PARTS, "part,result,width / 7,ok,1.5 / 9,dent,2.5", {}, [1, 0, 1], None),
    (PARTS, "result,grams / ok,12 / ok,14 / dent,9", {"column": "result"}, [2, 0, 1], None),
    (PARTS, "result,count / ok,490 / dent,10 / ok,5", {}, [495, 0, 10], None),
    (PARTS, "result,count / ok,490", {}, [490, 0, 0], None),
    (PARTS, "ok,490 / scratch,20 / dent,10", {}, [490, 20, 10], None),
    (PARTS, "result,parts / ok,1 / scratch,2 / dent,3", {}, [1, 2, 3], None),
    (PARTS, "result,count,share / ok,8,80% / dent,2,20% / Total,10,100%", {}, [8, 0, 2], None),
    (PARTS, "result;count / ok;1.490 / dent;10", {}, [1490, 0, 10], None),
    (PARTS, 'result,count / ok,"1,490" / dent,10', {}, [1490, 0, 10], None),
    (PARTS, "dent,ok,scratch / 10,490,20", {}, [490, 20, 10], None),
    (PARTS, "day,ok,scratch,dent,total / 1,9,1,,10 / 2,8,,2,10 / Total,17,1,2,20", {}, [17, 1, 2], None),
    (PARTS, "ok,scratch,dent,shore / 9,1,0,70", {"ignore": ["shore"]}, [9, 1, 0], None),
    (PARTS, "day,ok,scratch,dent / Mon,3,1,0 / Tue,4,1,1 / ,7,2,1", {}, [7, 2, 1], None),
    (PARTS, "day,ok,scratch,dent,All / Mon,3,1,0,4 / Tue,4,1,1,6 / All,7,2,1,10", {}, [7, 2, 1], None),
    (PARTS, "result,Count of part / ok,490 / dent,10 / Grand Total,500", {}, [490, 0, 10], None),
    (PARTS, "result,# / ok,490 / dent,10", {}, [490, 0, 10], None),
    (ta.Discrete(3), "0,1,2 / 50,60,70", {}, [50, 60, 70], None),
    (RATE, "day,count / Mon,3 / Tue,4 / Wed,7", {"exposure": "1"}, [14], 3),
    (RATE, "day,count / Mon,3 / Tue,4 / ,5", {"exposure": "1"}, [12], 3),
    (PARTS, "490,20,10", {}, [490, 20, 10], None),
    (PARTS, "490 / 20 / 10", {}, [490, 20, 10], None),
    (DIE, "6 / 6 / 1 / 2.0", {}, [1, 1, 0, 0, 0, 2], None),
    (DIE, "throw,face / 1,6 / 2,6 / 3,1 / 4,2", {}, [1, 1, 0, 0, 0, 2], None),
    (DIE, "face,count / 1,5 / 2,4 / 3,3 / 4,2 / 5,6 / 6,1", {}, [5, 4, 3, 2, 6, 1], None),
    (DIE, "face,seen / 1,50 / 2,40 / 3,30 / 4,20 / 5,60 / 6,10", {}, [50, 40, 30, 20, 60, 10], None),
    (DIE, "1,2,3,4,5,6 / 50,40,30,20,60,10", {}, [50, 40, 30, 20, 60, 10], None),
    (DIE, "count / 5 / 4 / 3 / 2 / 6 / 1", {}, [5, 4, 3, 2, 6, 1], None),
    (BITS, "0 / 1 / 1", {}, [1, 2], None),
    (BITS, "hit / TRUE / FALSE / TRUE", {}, [1, 2], None),
    (BITS, ",hit / 0,1 / 1,1 / 2,0", {}, [1, 2], None),
    (BITS, "hit,count / 1,30 / 0,70", {}, [70, 30], None),
    (BITS, "x,size / 3,10 / 4,10", {"size_column": "size"}, [13, 7], None),
    (BITS, "hits,Freq / 0,2 / 1,5 / 2,1", {"size_column": "2"}, [9, 7], None),
    (CANS, "sample D size / 1 12 50 / 2 15 50", {"size_column": "size"}, [27, 73], None),
    (CANS, "passed,size / 38,50", {"size_column": "size"}, [12, 38], None),
    (CANS, "x,size / 38,50", {"size_column": "size", "symbol": "ok"}, [12, 38], None),
    (RATE, "3 / 0 / 4", {"exposure": "2"}, [7], 6),
    (RATE, "x,area / 3,1.5 / 4,2", {"exposure": "area"}, [7], 3.5),
    (RATE, "year,flaws,staff,exposure / 1990,3,12,1.5 / 1991,4,15,2", {}, [7], 3.5),
    (RATE, "deaths,Freq / 0,109 / 1,65 / 2,22", {"exposure": "1"}, [109], 196),
    (RATE, "t / 3.5 / 0.5 / 0.7", {"events": "", "period": "1"}, [3], 4),
    (RATE, "t / 3.5 / 0.5 / 0.7", {"events": "t", "period": "2"}, [3], 4),
    (RATE, "t / 0.1 / 0.3", {"events": "t", "period": "0.1", "exposure": "1"}, [2], 3),
    (RATE, "when / 2024-01-31 / 2024-04-01 08:00", {"events": "", "period": "month"}, [2], 4),
    (RATE, "when / 1/7/2024 1:05 PM / 1/15/2024 12:10 AM", {"events": "", "period": "week"}, [2], 3),
    (RATE, 'when / 3 Jan 2024 / "March 5, 2024"', {"events": "", "period": "month"}, [2], 3),
    (RATE, "when,count / 01.02.2024,3 / 03.02.2024,4", {"events": "when", "period": "day"}, [7], 3),
    (BANDS, "high,low / 1,2 / 3,4", {"exposure": "10"}, [6, 4], 20),
    (BANDS, "band,counts / low,6 / high,4", {"exposure": "10"}, [6, 4], 10),
    (BANDS, "band,counts,s / low,6,2 / high,4,2 / low,1,3 / high,0,3", {"exposure": "s"}, [7, 4], 5),
    (BANDS, "t,band / 0.5,low / 1.5,low / 2.5,high", {"events": "", "period": "1"}, [2, 1], 3),
    (SPECTRUM, "channel,counts / 0,3 / 1,1 / 2,0 / 3,2", {"exposure": "5"}, [3, 1, 0, 2], 5),
    (SPECTRUM, "0,3 / 1,1 / 2,0 / 3,2", {"exposure": "5"}, [3, 1, 0, 2], 5),
    (SPECTRUM, "3 / 1 / 0 / 2", {"exposure": "5"}, [3, 1, 0, 2], 5),
    (SPECTRUM, "keV,counts / 1.5,3 / 2.5,1 / 3.5,0 / 4.5,2", {"exposure": "5"}, [3, 1, 0, 2], 5),
    (SPECTRUM, "channel,hits / 0,3 / 1,1 / 2,1 / 3,2", {"exposure": "5", "column": "hits"}, [3, 1, 1, 2], 5),
    (SPECTRUM, "a,b,c,d / 3,1,0,2", {"exposure": "5"}, [3, 1, 0, 2], 5),
    (SPECTRUM, "channel / 3 / 3 / 0", {"exposure": "5"}, [1, 0, 0, 2], 5),
    (GAUGE, "1.5 / 2.5", {}, [2], 2),
    (GAUGE, "mm / 1,5 / 2,5", {}, [2], 2),
    (GAUGE, "1,5 / 2,05 / 2,45", {}, [2], 3),
    (GAUGE, "part,Width (mm),heat / a,1,20.5 / b,3,21.5", {}, [2], 2),
    (PUMP, "time;heat;flow / 10:00;20,5;1 / 10:01;21,5;−3", {}, [-1, 21], 2),
    (PUMP, "flow,heat / (l/s),(K) / 1,20 / 3,22", {}, [2, 21], 2),
    (GAUGE, "part,width / ,mm / a,1 / b,3", {}, [2], 2),
    (PUMP, "1 20 / 3 22", {}, [2, 21], 2),
    (PUMP, "sensor,value / flow,1 / heat,20 / flow,3 / heat,22", {}, [2, 21], 2),
]


@pytest.mark.parametrize(("scheme", "text", "options", "row", "n"), READ, ids=[case[1] for case in READ])
def test_a_layout_gives_its_totals(write, scheme, text, options, row, n):
    found = totals(write(lines(text)), scheme, **options)
    np.testing.assert_allclose(found.rows, [row])
    assert (None if found.n is None else found.n[0]) == n


REFUSED = [
    (PARTS, "", {}, "is empty"),
    (PARTS, "result,count", {}, "no rows"),
    (PARTS, "ok / ok / z", {}, "line 3, column 1: unknown symbol 'z'"),
    (PARTS, "scrach / ok / ok", {}, "line 1.*did you mean 'scratch'"),
    (PARTS, "result / good / bad", {}, "line 2.*unknown symbol 'good'"),
    (PARTS, "part,result / a,ok / b, / c,ok", {}, 'line 3, column "result": the cell is empty'),
    (PARTS, "result,count / ok,-1", {}, "line 2.*not a count"),
    (PARTS, "result,count / ok,2.5", {}, "line 2.*not a count"),
    (PARTS, "result,share / ok,0.9 / dent,0.1", {}, "no column holds whole counts"),
    (PARTS, "result,count / ok,1,490 / dent,3 / scratch,2", {}, "line 2: the row has 3 cells"),
    (PARTS, "result,count / ok,8 / dent,2 / Total,11", {}, "line 4.*not the sum"),
    (PARTS, "result,grams / ok,12 / ok,14 / dent,9", {}, "--count-column"),
    (PARTS, "first,second / ok,ok / dent,ok / ok,ok", {}, "choose one with --column"),
    (PARTS, "result,Mon,Tue / ok,8,9 / dent,2,1", {}, "choose one with --count-column"),
    (PARTS, "scratch,dent / 2,1", {}, 'no column is named after the symbol "ok"'),
    (PARTS, "ok,scrach,dent / 9,2,1", {}, '"scrach" misspelled'),
    (PARTS, "ok,scratch,dent,crack / 9,2,1,4", {}, '"crack" holds whole numbers but is not a symbol'),
    (PARTS, "ok,scratch,dent,n / 9,2,1,15", {}, "line 2.*not the sum"),
    (PARTS, "ok,scratch,dent,OK / 9,2,1,4", {}, "two columns are named"),
    (PARTS, "ok,scratch,dent / 3,1,0 / 4,1,1 / 7,2,1", {}, "line 4: the row is the sum"),
    (PARTS, "result,lot / ok,490 / dent,10", {}, "--count-column"),
    (ta.Discrete(3), "0,1,2 / 5,6,7", {}, "could be the symbols or data"),
    (GAUGE, "1.5x / 2 / 3", {}, "line 1.*not a number"),
    (GAUGE, "part,x / a,1 / b,2 / c,4 / Mean,2.33", {}, 'line 5: the row is called "Mean"'),
    (PARTS, "ok,scratch,dent / 950,3,1 / ,2,1 / 970,1,1", {}, "line 3.*empty"),
    (PARTS, "ok,scratch,dent / 9,3,0 / 8,,1", {}, "line 3.*empty"),
    (PARTS, "9 / 2", {}, "3 symbols, and the table has 2 rows"),
    (PARTS, "result / ok", {"column": "reslt"}, "did you mean 'result'"),
    (PARTS, "ok", {"exposure": "1"}, "for Poisson problems"),
    (BITS, "x,size / 7,30", {}, "give --size-column"),
    (BITS, "0,70 / 1,30", {}, "could hold the symbols or their counts"),
    (CANS, "D,size / 51,50", {"size_column": "size"}, "line 2.*larger than the size"),
    (ta.Discrete(["left", "right"]), "x,size / 5,50", {"size_column": "size"}, "--symbol"),
    (RATE, "3 / 4", {}, "need their exposure"),
    (RATE, "x,area / 3,0", {"exposure": "area"}, "line 2.*not an exposure"),
    (RATE, "x,y / 3,1 / 4,7", {"exposure": "1"}, "choose one with --column"),
    (RATE, "deaths,count / 0,109 / 1,65 / 2,22", {"exposure": "1"}, "choose one with --column"),
    (RATE, "t / 01/02/2024", {"events": "", "period": "day"}, "line 2.*day or the month first"),
    (RATE, "t / 2024-02-30", {"events": "", "period": "day"}, "line 2.*not a date"),
    (RATE, "t / 1.5", {"events": ""}, "go together"),
    (BANDS, "low,high / 1, / 2,3 / 4,5", {"exposure": "1"}, "line 2.*empty"),
    (BANDS, "band,counts,s / low,6,2 / high,4,3", {"exposure": "s"}, "exposure of 2 and another has 3"),
    (SPECTRUM, "channel,counts / 0, / 1, / 2, / 3,", {"exposure": "5"}, "line 2.*empty"),
    (RATE, "t / 45300 / 45400", {"events": "", "period": "year"}, "line 2.*not a year"),
    (SPECTRUM, "3 / 1 / 0", {"exposure": "5"}, "4 channels, and the table has 3 rows"),
    (GAUGE, "x / 1.5 / NA / 2", {}, 'line 3.*"NA" is not a number'),
    (GAUGE, "x / 1.5 / inf / 2", {}, "line 3.*not a number"),
    (GAUGE, "7,5 / 2,5", {}, "decimal marks"),
    (GAUGE, "x / 1e308 / 1e308", {}, "too large"),
    (PUMP, "sensor,value / flow,1 / heat,20 / flow,3", {}, "give every channel a row"),
    (PUMP, "flow,temperature / 1,20", {}, 'no column is named after the channel "heat"'),
]


@pytest.mark.parametrize(("scheme", "text", "options", "message"), REFUSED, ids=[c[1] for c in REFUSED])
def test_what_is_wrong_or_unclear_is_refused(write, scheme, text, options, message):
    with pytest.raises(ta.InputError, match=message):
        totals(write(lines(text)), scheme, **options)


def test_groups_come_in_order_of_appearance(write):
    path = write(lines("line,x,area / B,3,1 / A,4,2 / b,5,4"))
    found = totals(path, RATE, by="line", exposure="area")
    assert (found.groups, found.rows.tolist(), found.n.tolist()) == (["B", "A"], [[8], [4]], [5, 2])


def test_the_notes_say_what_was_read_and_left_out(write):
    path = write(lines("Shift report for May /  / result,count,who / ok,8,x / dent,2,y / Total,10,"))
    with open_data(path, PARTS, TableOptions()) as data:
        add_up(data)
    notes = " ".join(data.notes())
    for told in ("not data: line 1", 'counts in column "count"', "totals: line 6", 'not used: "who"'):
        assert told in notes
