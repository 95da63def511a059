"""Lists as people type them on a command line."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import lsqlab
from lsqlab.config.layers import checked_value
from lsqlab.runs.compare import compare_configs

DATA = {"g": ["low", "high"] * 3, "x": [1, 2, 3, 4, 5, 6], "y": [1, 5, 2, 6, 3, 7]}


@pytest.mark.parametrize(
    ("key", "typed", "items"),
    [
        ("hypotheses", '["a - b = 0", "g[x] = 1"]', ["a - b = 0", "g[x] = 1"]),
        ("x", '["dose", "site, coded"]', ["dose", "site, coded"]),
        ("terms", "['1', 'max(x, 0)']", ["1", "max(x, 0)"]),
        ("estimators", '["ols","ridge(df=2)"]', ("ols", "ridge(df=2)")),
    ],
)
def test_a_list_with_quoted_items(key, typed, items):
    assert checked_value(key, typed) == items


def test_labels_are_comma_separated_x():
    result = lsqlab.fit(data=DATA, x="g", y="y", predict="high,low")
    assert_allclose(result.tables["predictions"]["predicted"], [6, 2])
    assert_allclose(result.predict("low,high")["predicted"], [2, 6])
    assert_allclose(result.predict("[low]")["predicted"], [2])


@pytest.mark.parametrize("typed", ["1,,2", "1,NA,2", "1, nan, 2"])
def test_a_gap_among_comma_separated_x_is_an_incomplete_row(typed):
    result = lsqlab.fit(x=[0, 1, 2], y=[0, 2, 4])
    assert_allclose(result.predict(typed)["predicted"], [2, np.nan, 4])


def test_a_file_may_have_a_comma_in_its_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "low,high").write_text("g\nhigh\n")
    assert_allclose(lsqlab.fit(data=DATA, x="g", y="y").predict("low,high")["predicted"], [6])


def test_values_that_are_taken_for_a_file_get_the_right_spelling():
    with pytest.raises(lsqlab.LsqlabError, match=r"\{x: \[\.\.\.\], g: \[\.\.\.\]\}"):
        lsqlab.fit(data=DATA, formula="y ~ x + g").predict("x=1,g=low")


def test_new_rows_are_the_same_setting_however_they_are_typed():
    first, same, other = (
        lsqlab.fit(data=DATA, formula="y ~ x + g", predict=rows)
        for rows in ({"x": [1.0], "g": ["low"]}, "{x: [1], g: [low]}", "{x: [2], g: [low]}")
    )
    assert list(compare_configs(first, same)) == []
    assert [each.column for each in compare_configs(first, other)] == ["predict"]
