"""Factors, expressions, conditions, test rows and new rows."""

import hashlib

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import lsqlab
from lsqlab.config.keys import Settings
from lsqlab.data.expressions.parsing import parse
from lsqlab.data.new_rows import read_new_rows

TRIAL = (
    "day,site,conc,area,ok,PI\n2024-01-01,b,1,2,TRUE,7\n2024-01-02,a,2,5,FALSE,8\n2024-01-04,None,4,9,TRUE,9\n"
    "2024-01-05,b,5,11,TRUE,3\n2024-01-06,NA,8,0,FALSE,1\n"
)


def labelled(cells):
    return {"x": cells, "y": range(len(cells))}


def test_levels_are_those_of_the_used_rows(load):
    data = load(TRIAL, x="site", y="area")
    assert (data.schema.variables[0].levels, data.x.tolist()) == (("None", "a", "b"), [2, 1, 0, 2])
    assert load(TRIAL, x="site", y="area", where="conc < 3").schema.variables[0].levels == ("a", "b")


@pytest.mark.parametrize(
    ("cells", "levels"),
    [
        (pd.Series(pd.Categorical([3, 1, 2], [3, 9, 2, 1])), ("3", "2", "1")),
        (pl.Series(["low", "high", "mid"], dtype=pl.Enum(["low", "mid", "high"])), ("low", "mid", "high")),
        (pl.Series(["8", "4", "6"], dtype=pl.Categorical), ("4", "6", "8")),
        (np.array([True, True, True]), ("false", "true")),
        (["1. Low", "2. High", "3. Top"], ("1. Low", "2. High", "3. Top")),
        (["1st", "2nd", "3rd"], ("1st", "2nd", "3rd")),
        (["18-25", "26-35", "36+"], ("18-25", "26-35", "36+")),
        (["A1", " A2", "A2 "], ("A1", "A2")),
    ],
)
def test_factors(load, cells, levels):
    assert load(labelled(cells)).schema.variables[0].levels == levels


@pytest.mark.parametrize(
    "cells",
    [
        ["1", "2", "3O"],
        ["1 kg", "2 kg", "5 kg"],
        ["$1", "$2", "$5"],
        ["R$ 1", "R$ 2", "-R$ 5"],
        ["₹1", "₹2", "₹-5"],
        ["1\N{NO-BREAK SPACE}€", "2\N{NO-BREAK SPACE}€", "5\N{NO-BREAK SPACE}€"],
        ["5%", "7%", "9%"],
        ["n.d.", "<0.1", "3"],
    ],
)
def test_spoilt_numbers_are_a_factor_only_on_request(load, refusal, cells):
    assert "is not a number" in (message := refusal(labelled(cells))) and "factor(x)" in message
    in_a_file = "x,y\n" + "".join(f"{cell},{y}\n" for y, cell in enumerate(cells * 2, 11))
    for table in (labelled(cells), in_a_file):
        assert len(load(table, formula="y ~ factor(x)").schema.variables[0].levels) == 3


def test_a_total_is_no_level(refusal):
    text = "x,y\n01,2.51\n01,3.42\n02,5.13\n02,7.74\n03,6.35\nTotal,25.15\n"
    assert "line 7: this is a summary row" in refusal(text, formula="y ~ factor(x)")


@pytest.mark.parametrize("cells", [["1.1", "1.10"], ["01", "1"], [str(2**53), str(2**53 + 1)]])
def test_labels_that_are_one_double_stay_apart(load, cells):
    text = f"g,y\n{cells[0]},1\n{cells[1]},2\n{cells[1]},4\n"
    assert len(set(load(text, formula="y ~ factor(g)").x)) == 2
    assert load(text, where=f"g={cells[1]}", x="y").rows.tolist() == [2, 3]
    assert load(text, where=f'g == "{cells[0]}"', x="y").rows.tolist() == [1]


def test_a_config_keeps_a_label_as_written(tmp_path):
    (tmp_path / "d.csv").write_text("ver,x,y\n1.1,1,2\n1.10,2,4\n1.10,4,9\n")
    (tmp_path / "c.yaml").write_text("data: d.csv\nwhere: {ver: 1.10}\n")
    assert lsqlab.fit(tmp_path / "c.yaml").summary["n"] == 2


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ('conc >= 2 and site != "a"', [3, 4]),
        ('conc > 5 | site == "a"', [2, 5]),
        ("day >= 2024-01-04 & !ok", [5]),
        ('site in ("a", "None")', [2, 3]),
        ("not ok == TRUE", [2, 5]),
        (["site=b", "area/conc > 2"], [4]),
        ("day=2024-01-02", [2]),
        ({"conc": [1, 8]}, [1, 5]),
    ],
)
def test_conditions(load, where, rows):
    assert load(TRIAL, x="conc", y="area", where=where).rows.tolist() == rows


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"where": "day > 2023"}, "day holds a date"),
        ({"where": 'site > "a"'}, "only by == or !="),
        ({"where": "conc + 1"}, "chooses no rows"),
        ({"where": "conc"}, "is not true or false"),
        ({"where": "conc > 99"}, "no row has conc > 99"),
        ({"where": "size > 1"}, "no column 'size'"),
        ({"y": "log(area)"}, "line 6: log(area) is infinite in row 5, where area is 0"),
        ({"y": "log(aera)"}, "Did you mean 'area'"),
        ({"y": "site"}, "'b' is not a number"),
        ({"weights": "2 - conc"}, "the weight -2 is negative"),
        ({"terms": "1, conc*site"}, "site holds labels"),
        ({"terms": '1, site == "c"'}, "no level 'c'"),
        ({"x": "site", "test": "conc=2"}, "line 3: site is 'a', a level that no training row has"),
        ({"test": "conc > 0"}, "holds out all"),
    ],
)
def test_refusals(refusal, keys, message):
    assert message in refusal(TRIAL, **{"x": "conc", "y": "area"} | keys)


def test_where_may_ask_for_an_empty_cell(load):
    assert load("x,y,flag\n1,2,\n2,3,b\n3,5,\n", where="flag=").rows.tolist() == [1, 3]


def test_expressions_for_y_and_weights(load):
    data = load(TRIAL, x="day", y="area - conc", weights="ok/conc^2")
    assert (data.names, data.y.tolist(), data.weights.tolist()) == (("day",), [1, 5, 6], [1, 1 / 16, 1 / 25])
    assert load(TRIAL, x="conc", y='site == "b"').y.tolist() == [1, 0, 0, 1]
    assert load("a,b,a-b\n1,2,3\n2,4,5\n", x="a", y="a-b").y.tolist() == [3, 5]


def test_labels_and_booleans_in_terms(load):
    data = load(TRIAL, y="area", terms='site == "b", ok*conc')
    found = parse('(site == "b") + 10*ok')(data.inputs, data.positions, data.schema.variables)
    assert found.tolist() == [11, 0, 10, 11]


def test_only_its_exact_name_replaces_a_constant(load):
    assert load(TRIAL, x="conc", y="area", terms="sin(pi*conc)").names == ("conc",)
    assert load(TRIAL.replace("PI", "pi"), y="area", terms="pi").names == ("pi",)


def test_every_x_is_used_and_a_dot_is_the_rest(load):
    assert load(TRIAL, x=["conc,ok", "day"], y="area").names == ("conc", "ok", "day")
    assert load(TRIAL, formula="log(PI) ~ . - day", weights="conc").names == ("site", "area", "ok")


def test_test_rows_time_and_cluster(load):
    data = load(TRIAL, x="conc", y="area", test="conc=1", time="day", cluster="site")
    assert (data.rows.tolist(), data.test.rows.tolist(), data.summary["rows_dropped"]) == ([2, 3, 4], [1], 1)
    assert (data.time.tolist(), data.cluster.tolist()) == ([0, 2, 3], [1, 0, 2])
    assert data.taken(np.array([0, 2])).cluster.tolist() == [0, 1]


def test_test_rows_in_a_table_of_their_own(load):
    text = "area,site,day\n7,a,2024-01-11\n,a,2024-01-12\n"
    columns = {"area": [7, None], "site": ["a", "a"], "day": ["2024-01-11", "2024-01-12"]}
    for test in (pd.DataFrame(columns), columns | {"area": [7, "NA"]}, text):
        data = load(TRIAL, x="site,day", y="2*area", test=test)
        assert (data.n, data.test.inputs.tolist(), data.test.y.tolist()) == (4, [[1], [10]], [14])
    assert data.provenance["test_sha256"] == hashlib.sha256(text.encode()).hexdigest()


def test_new_rows_need_only_the_schema(load, tmp_path):
    schema = load(TRIAL, x="conc,site", y="area", weights="1/conc^2").schema
    (path := tmp_path / "new.csv").write_text("site,conc\nb,2\n,4\na,0\n")
    frame = pl.read_csv(path)
    for wanted in (path, frame, frame.lazy(), frame.to_dict(), [[2, "b"], [4, None], [0, "a"]]):
        new, _, _ = read_new_rows(wanted, schema, Settings(header=3, lines=[9]))
        assert_array_equal(new.inputs, [[2, 4, 0], [2, np.nan, 1]])
        assert_array_equal(new.weights, [1 / 4, 1 / 16, np.nan])
    with pytest.raises(lsqlab.LsqlabError, match="row 1: site is 'z', a level that no training row has"):
        read_new_rows({"conc": 1, "site": "z"}, schema, Settings())


def test_a_new_rows_weight_is_never_made_up(load):
    assert load(TRIAL, x="conc", y="area", predict=[3]).new.weights.tolist() == [1]
    assert np.isnan(load(TRIAL, x="conc", y="area", weights="PI", predict=[3]).new.weights).all()
    assert load(TRIAL, x="conc", y="area", weights="PI", predict={"conc": 3, "PI": 2}).new.weights == [2]
    assert load(TRIAL, x="conc", y="area", weights="1/x", predict=4).new.weights == [0.25]


def test_a_file_of_new_dates_may_count_days_but_not_serial_dates(load, refusal):
    data = load(TRIAL, x="day", y="area", predict="day\n12\n")
    assert data.new.inputs == [[12]] and "taken as days since 2024-01-01" in data.notes[-1]
    assert "serial date" in refusal(TRIAL, x="day", y="area", predict="day\n45300\n")


def test_a_model_with_no_input_needs_no_column_of_new_rows(load):
    other = "z,y\na,4\nb,6\n"
    data = load("x,y\n1,2\n2,4\n3,9\n", formula="y ~ 1", test=other, predict=other)
    assert data.test.y.tolist() == [4, 6] and data.new.rows.tolist() == [1, 2]


def test_values_in_a_config_have_a_decimal_point_whatever_the_files(load):
    test = {"x": [1.125, 2.5], "y": [2.125, 3.5]}
    data = load("x;y\n1,5;2\n2,5;4\n", decimal="comma", predict="{x: [1.500]}", test=test)
    assert (data.new.inputs.tolist(), data.test.y.tolist()) == ([[1.5]], test["y"])
    assert load("x;y\n1,5;2\n2,5;4\n", decimal="comma", predict={"x": ["1,500"]}).new.inputs == 1.5


@pytest.mark.parametrize("new", ["1.10", "{ver: [1.10]}"])
def test_a_number_does_not_choose_between_levels_that_spell_it(load, refusal, new):
    text, formula = "ver,y\n1.1,1\n1.10,2\n1.2,3\n", "y ~ factor(ver)"
    message = refusal(text, formula=formula, predict=new)
    assert """any of the levels 1.1, 1.10. Give it as text, as in '{ver: ["1.10"]}'""" in message
    assert load(text, formula=formula, predict='{ver: ["1.10", 1.2]}').new.inputs.tolist() == [[1, 2]]
