"""Workbooks, Parquet, frames and arrays arrive as what they are."""

import io
import re
import zipfile
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lsqlab


def workbook(rows, *merges, number_format=None):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for merge in merges:
        book.active.merge_cells(merge)
    for cell in book.active["A"] if number_format else ():
        cell.number_format = number_format
    book.save(content := io.BytesIO())
    return content.getvalue()


def parquet(table):
    pq.write_table(table, content := io.BytesIO())
    return content.getvalue()


def test_a_workbooks_numbers_and_ids_are_not_text(load):
    data = load(workbook([["id", "x", "y", "wells"], ["#1", 1, 1.234, "1,2"], ["c", 2, 2.345, "3,4"]]))
    assert data.y.tolist() == [1.234, 2.345]


def test_a_workbooks_durations_errors_and_merges(load):
    rows = [["g", "x", "y"], *([g, timedelta(hours=h), h] for g, h in [("a", 0), (None, 36), ("b", 50)])]
    assert load(workbook(rows, "A2:A3"), where="g=a").x.tolist() == [0, 129_600]
    data = load(workbook([*rows[:2], ["#DIV/0!"] * 3, *rows[2:]]))
    assert (data.summary["rows_dropped"], data.rows.tolist()) == (1, [1, 3, 4])


def test_a_workbooks_text_among_numbers(load, refusal):
    assert load(workbook([["x", "y"], [1, "2.5"], [2, 1.234], [3, "NA"]])).y.tolist() == [2.5, 1.234]
    assert "line 3, column 'x': '2x'" in refusal(workbook([["x", "y"], [1, 2], ["2x", 3], [4, 9]]))
    assert "line 3" in refusal(workbook([["x", "y"], [1, 2], [datetime(2024, 1, 2), 3], [4, 9]]))


def test_a_record_that_is_merged_over_several_lines_is_one_row(load):
    rows = [["x", "y", "remark"], [1, 2.1], [3, 9, "a long"], [None, None, "remark"], [4, 7.8], [6, 8.1]]
    data = load(workbook(rows, "A3:A4", "B3:B4"))
    assert (
        data.y.tolist() == [2.1, 9, 7.8, 8.1] and "Skipped 1 line whose used cells are all" in data.notes[0]
    )
    rows[3][1] = 8.5
    assert load(workbook(rows, "A3:A4")).x.tolist() == [1, 3, 3, 4, 6]


@pytest.mark.parametrize("hours", [[6, 12, 18, 30, 36], [6, 12, 18, 21, 24], [0.05, -0.5, 0.1, 2, -30]])
def test_a_workbooks_times_may_lie_outside_a_day(load, hours):
    rows = [["x", "y"], *([each / 24, i * i] for i, each in enumerate(hours))]
    assert load(workbook(rows, number_format="h:mm")).x == pytest.approx(np.multiply(hours, 3600))


@pytest.mark.parametrize("stored", [b"<v></v>", b"<v>0</v>"])
def test_a_formula_that_was_never_calculated_is_refused(load, refusal, stored):
    def with_value(value):
        source = zipfile.ZipFile(
            io.BytesIO(workbook([["x", "y", "z"], [1, 2, 3], [2, 5, 1], [4, "=2*A4", 8]]))
        )
        with zipfile.ZipFile(content := io.BytesIO(), "w") as changed:
            for name in source.namelist():
                changed.writestr(name, re.sub(rb"</f><v ?/>|</f><v></v>", b"</f>" + value, source.read(name)))
        return content.getvalue()

    assert "line 4, column 'y': this formula was never worked out" in refusal(with_value(stored))
    assert load(with_value(stored), y="z").n == 3
    assert load(workbook([["x", "y"], [1, 2], [2, 5], [4, 6], ["Total", "=SUM(B2:B4)"]])).n == 3
    assert load(with_value(b"<v>8</v>")).y.tolist() == [2, 5, 8]


def test_a_workbooks_labels_are_those_that_it_shows(load):
    rows = [["g", "x", "y"], [0.1 + 0.2, 1, 2], [0.3, 2, 5], [0.7 - 0.4, 4, 6], [0.4, 5, 9]]
    assert load(workbook(rows), where="g=0.3").n == 3
    assert set(load(workbook(rows), formula="y ~ factor(g)").x) == {0.3, 0.4}


def test_dates_that_a_spreadsheet_half_converted(load, refusal):
    """11 and 12 February, opened where the month comes first."""
    rows = [["x", "y"], [datetime(2024, 11, 2), 1], [datetime(2024, 12, 2), 2], ["13/02/2024", 4]]
    assert "line 4, column 'x': '13/02/2024' is text among dates" in refusal(workbook(rows))
    assert load(workbook(rows), date_format="%d/%m/%Y").x.tolist() == [263, 293, 0]
    assert load(workbook([*rows, [datetime(2024, 2, 14), 3]])).n == 4


def test_what_is_no_table_or_has_no_lines(refusal):
    frame = pd.DataFrame({"x": [1, 2, 4], "y": [2, 3, 7]})
    assert "`lines` does not apply" in refusal(frame, lines=[2, 3])
    assert "`header` does not apply" in refusal(parquet(pa.table(frame)), header=2)
    assert "reset_index" in refusal(frame.set_index("x"), x="x")
    assert "data is of type ndarray. Give a path" in refusal(frame.to_numpy())


ARROW = pa.table(
    {
        "span": pa.array([0, 3600 * 10**9, None, 7200 * 10**9], pa.duration("ns")),
        "day": [date(2024, 1, 1), date(2024, 1, 4), None, date(2024, 1, 2)],
        "narrow": pa.array([1.5, -999.9, 2, 4], pa.float32()),
        "id": [2**53 + 1, 2**53, None, 2**53 + 1],
        "price": pa.array([Decimal("0.1"), Decimal("1.234"), None, Decimal(3)], pa.decimal128(30, 10)),
        "flag": [True, False, None, True],
        "site": ["b", "a", None, "b"],
        "unused": [[1], [], None, [2, 3]],
        "y": [1.0, 2.0, 3.0, 5.0],
    }
)
CONTAINERS = {
    "Arrow": lambda: pa.concat_tables([ARROW[:1], ARROW[1:]]),
    "Arrow batch": lambda: ARROW.to_batches()[0],
    "Parquet": lambda: parquet(ARROW),
    "pandas": lambda: ARROW.to_pandas(types_mapper=pd.ArrowDtype),
    "Polars": lambda: pl.from_arrow(ARROW),
    "lazy Polars": lambda: pl.from_arrow(ARROW).lazy(),
    "DuckDB": lambda: duckdb.from_arrow(ARROW),
}


@pytest.mark.parametrize("container", CONTAINERS)
def test_every_type_in_every_container(load, container):
    table = CONTAINERS[container]()
    data = load(table, x="span,day,price,flag,site")
    assert data.inputs.tolist() == [[0, 3600, 7200], [0, 3, 1], [0.1, 1.234, 3], [1, 0, 1], [1, 0, 1]]
    assert load(table, x="narrow", missing=-999.9).x.tolist() == [1.5, 2, 4]
    for where in (f"id={2**53 + 1}", f"id == {2**53 + 1}", "flag", 'site != "a"', "flag=true"):
        assert load(table, x="narrow", where=where).rows.tolist() == [1, 4]


def test_masks_and_nanoseconds(load):
    times = np.datetime64("2024-01-01T00:00:00.000000007") + np.array([0, 1, 5, 9], "m8[ns]")
    data = load(
        {"x": np.ma.array(times, mask=[0, 0, 1, 0]), "y": np.ma.array([1, 2, 3, 4], mask=[0, 1, 0, 0])}
    )
    assert data.x == pytest.approx([0, 9e-9], rel=1e-12, abs=0)
    assert data.summary["x_origin"] == "2024-01-01T00:00:00.000000007"
    assert load({"x": list(pd.to_datetime(times)), "y": [1, 2, 3, 4]}).x[1] == pytest.approx(1e-9, abs=0)


def test_series_pair_by_index(load, refusal):
    x, y = pd.Series([1, 2, 3], index=list("abc")), pd.Series([30, 10, 20], index=list("cab"))
    assert load({"x": x, "y": y}).y.tolist() == load(x=x, y=y).y.tolist() == [10, 20, 30]
    assert "different indexes" in refusal(x=x, y=y.set_axis(list("cad")))
    assert "different indexes" in refusal(x=x, y=y, weights=[1, 2, 3])


def test_arrays_in_place_of_data(load, refusal):
    matrix, y = np.array([[1.0, 5], [2, 3], [4, 4]]), np.array([1.0, 2, 4])
    data = load(x=matrix, y=y, weights=[1, 2, 3], predict=matrix[:2])
    assert (data.names, data.weights.tolist()) == (("x1", "x2"), [1, 2, 3])
    assert data.inputs.T.tolist() == matrix.tolist() and data.new.inputs.T.tolist() == matrix[:2].tolist()
    assert not np.shares_memory(data.y, y)
    assert load(x=pl.DataFrame({"a": y, "y": y}), y=list(y * 2)).y.tolist() == [2, 4, 8]
    assert load(pd.DataFrame({"x": y, "y": y}), weights=y).weights.tolist() == y.tolist()
    assert "Give both x and y" in refusal(y=y)
    assert "different lengths" in refusal(x=[1, 2], y=y)


def test_a_frame_to_predict_at_may_hold_anything_else(tmp_path):
    new = pd.DataFrame({"x": [1.0, 4.0], "gap": [np.nan, np.inf], "flag": [True, False], "list": [[1], None]})
    (path := tmp_path / "line.csv").write_text("x,y\n1,2\n2,4\n3,6\n")
    result = lsqlab.fit(data=path, predict=new)
    assert result.tables["predictions"]["predicted"] == pytest.approx([2, 8])
    result.save(tmp_path / "run.json")
    again = lsqlab.fit(lsqlab.load(tmp_path / "run.json").config)
    assert again.tables["predictions"]["predicted"] == pytest.approx([2, 8])


@pytest.mark.parametrize("wrapped", [np.array, np.atleast_1d])
def test_a_list_of_small_arrays_is_numbers(load, wrapped):
    assert load({"x": [wrapped(x) for x in (1.5, 2.5, 4)], "y": [1, 2, 4]}).x.tolist() == [1.5, 2.5, 4]


@pytest.mark.parametrize(
    "container", [pd.DataFrame, pa.table, lambda named: {k: np.array(v) for k, v in named.items()}]
)
def test_bytes_are_text(load, container):
    table = container({"g": ["é".encode(), b"b", "é".encode()], "x": [b"1.5", b"2", b"4"], "y": [1, 2, 4]})
    assert load(table, where="g=é").x.tolist() == [1.5, 4]


def test_zones_on_only_some_objects_are_refused(refusal):
    x = [datetime(2024, 1, 1, 10), datetime(2024, 1, 2, 10, tzinfo=UTC), datetime(2024, 1, 3, 10)]
    assert "has no time zone, though other rows have one" in refusal({"x": x, "y": [1, 2, 4]})


X, Y = np.arange(1, 9), np.array([2.1, 3.9, 6.2, 7.8, 10.3, 11.9, 14.2, 15.7])


@pytest.mark.parametrize("flags", [X > 3, (X > 3).astype(int), np.where(X > 3, "T", "F")])
@pytest.mark.parametrize("as_file", [False, True])
def test_true_and_1_find_each_other(load, flags, as_file):
    frame = pd.DataFrame({"x": X, "y": Y, "g": flags})
    counts = {"g != 1": 3, "g != 0": 5, "g == 1": 5, "g != False": 5, "g == true": 5, "g=1": 5, "g=false": 3}
    for where, count in counts.items():
        assert load(frame.to_csv() if as_file else frame, where=where).n == count


def test_what_is_a_gap_among_labels(load):
    frame = pd.DataFrame({"x": X, "y": Y, "g": ["Na", "Na", "NA", "K", "K", "K", "Li", "Li"]})
    assert load(frame, x="g").schema.variables[0].levels == ("K", "Li", "Na")
    assert load(frame, where='g != "K"').n == 4
    assert load(frame.astype({"g": "category"}), where='g != "K"').n == 5
    frame["g"] = pd.Categorical([1, 1, 1, 2, 2, 2, -99, -99])
    assert load(frame, x="g", missing="-99.0").schema.variables[0].levels == ("1", "2")


@pytest.mark.parametrize(
    "held", [list, lambda narrow: narrow.astype(float), lambda narrow: narrow.astype(">f4")]
)
@pytest.mark.parametrize("marker", [-999.9, 9.96921e36, np.inf, -np.inf])
def test_a_marker_is_found_in_what_once_was_float32(load, held, marker):
    y = held(np.where(X == 3, marker, Y).astype(np.float32))
    assert load({"x": X, "y": y}, missing=str(marker)).x.tolist() == [1, 2, 4, 5, 6, 7, 8]


def test_float32_is_compared_by_its_own_digits(load):
    g = np.repeat([0.1, 0.2, 0.3], [3, 3, 2]).astype(np.float32)
    for column in (g.astype(">f4"), pd.Categorical(g)):
        assert [load({"x": X, "y": Y, "g": column}, where=each).n for each in ("g <= 0.2", "g != 0.1")] == [
            6,
            5,
        ]


@pytest.mark.parametrize("as_file", [False, True])
def test_whole_numbers_that_vary_only_past_a_doubles_digits_are_refused(load, refusal, as_file):
    def table(step):
        frame = pd.DataFrame({"x": 17 * 10**17 + step * X, "y": Y})
        return frame.to_csv(index=False) if as_file else frame

    assert "'1700000000000000100' has more digits than a double holds" in refusal(table(100))
    assert np.diff(load(table(10**9)).x) == pytest.approx(1e9)


def test_a_bare_array_of_pandas_keeps_its_digits(load):
    ids = pd.array([2**60 + 1] * 3 + [2**60] * 4 + [None], "Int64")
    for where in (f"g == {2**60 + 1}", f"g > {2**60}"):
        assert load({"x": X, "y": Y, "g": ids}, where=where).n == 3


def test_a_far_date_is_compared_with_nanoseconds(load):
    frame = {"x": np.datetime64("2024-01-01", "ns") + X * np.timedelta64(1, "D"), "y": Y}
    assert load(frame, where="x < 2024-01-07 or x >= 9999-12-31").n == 5
    assert load(frame, where="x > 1600-01-01").n == 8


def test_typed_durations_have_no_dial_of_an_hour(load):
    minutes = np.array([40, 45, 50, 55, 5, 10, 15, 20])
    assert load({"x": minutes.astype("m8[m]"), "y": Y}).x.tolist() == (60 * minutes).tolist()


def test_parquet_from_pandas(load, refusal):
    frame = pd.DataFrame({"x": pd.period_range("2020", periods=8, freq="Y"), "y": Y})
    frame["g"] = pd.Categorical([10, 2, 2, None, 10, 2, 7, 7])
    assert "pandas.period" in refusal(frame.to_parquet())
    data = load(frame.to_parquet(), x="g")
    assert data.schema.variables[0].levels == ("2", "7", "10") and data.x.tolist() == [2, 0, 0, 2, 0, 1, 1]
