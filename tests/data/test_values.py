"""Numbers, dates and times in text: read in the one way that the used columns allow, or refused."""

from datetime import datetime, timedelta

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st


def column(cells, separator="\t"):
    return f"x{separator}y\n" + "".join(f"{cell}{separator}{i * i}\n" for i, cell in enumerate(cells))


@pytest.mark.parametrize(
    ("cells", "separator", "expected"),
    [
        (["1.234", "2.345"], ",", [1.234, 2.345]),
        (["1.234", "2.345"], " ", [1.234, 2.345]),
        (["1.234", "0.345"], "\t", [1.234, 0.345]),
        (["1.210", "1.234.567"], ";", [1210, 1234567]),
        (["1.210", "1.234,5", "0,5"], ";", [1210, 1234.5, 0.5]),
        (["12,34,567", "1 000", "1'000"], "\t", [1234567, 1000, 1000]),
        (["1.5D+02", "−.5", "+3.", "2.5d-01", "4.0d0"], " ", [150, -0.5, 3, 0.25, 4]),
    ],
)
def test_numbers(load, cells, separator, expected):
    assert load(column(cells, separator)).x.tolist() == expected


@pytest.mark.parametrize("separator", ["\t", ";", " ", "|"])
@pytest.mark.parametrize(
    "cells", [["420", "990", "1.215"], ["420", "990", "1,215"], ["0,42", "1,62", "1.215"]]
)
def test_a_thousand_or_one_is_not_guessed(refusal, cells, separator):
    assert "could be 1215 or 1.215" in refusal(column(cells, separator))


def test_only_used_columns_show_the_decimal_mark(load, refusal):
    assert load('x,y,wells\n1,1.234,"1,2"\n2,2.345,"3,4"\n').y.tolist() == [1.234, 2.345]
    text = "x;y;z\n1;1.234;0,5\n2;2.345;1,5\n"
    assert "--decimal" in refusal(text)
    assert load(text, x="z").y.tolist() == [1234, 2345]


def test_a_marker_with_a_decimal_comma(load, refusal):
    text = "x;y\n1;2,5\n2;-99,9\n3;9\n"
    assert "one number with a decimal comma" in refusal(text, missing="-99,9")
    for marker in ("-99.9", ["-99,9"], "-99.90,-999"):
        assert load(text, missing=marker).y.tolist() == [2.5, 9]


@pytest.mark.parametrize(
    ("cells", "expected", "origin"),
    [
        (["15-Jun-67", "15-Jun-68", "15-Jun-69"], [0, 366, 731], "1967-06-15"),
        (["15-Jun-55", "15-Jun-56"], [0, 366], "1955-06-15"),
        (["12/31/99", "01/02/00"], [0, 2], "1999-12-31"),
        (["2024-10-26 12:00 CEST", "2024-10-27 12:00 CET"], [0, 90_000], "2024-10-26T10:00:00"),
        (["2024-10-26 12:00 Europe/London", "2024-10-27T12:00Z"], [0, 90_000], "2024-10-26T11:00:00"),
        (["2024-01-01 00:00:00.000000001", "2024-01-01 00:00:00.000000003"], [0, 2e-9], None),
        (["Mon, 1st Jan 2024", "3 September 2024", "Sept 4, 2024"], [0, 246, 247], "2024-01-01"),
        (["1/13/2024 11:00 PM", "1/14/2024 12:30 AM"], [0, 5400], "2024-01-13T23:00:00"),
        (["1659-01", "1659-02"], [0, 31], "1659-01-01"),
        (["0:00:00", "24:00:00", "136:00:30"], [0, 86_400, 489_630], "00:00:00"),
        (["0 days 01:00:00", "1 day, 2:00:00"], [3600, 93_600], "00:00:00"),
        (["5:00", "10:00", "2:00"], [18_000, 36_000, 7200], "00:00:00"),
        (["2009-10", "2009-11"], [0, 31], "2009-10-01"),
        (["1:23.5", "1:24.25"], [83.5, 84.25], "00:00:00"),
        (["08:00", "20:00", "08:00", "20:00"], [28_800, 72_000] * 2, "00:00:00"),
    ],
)
def test_dates_and_durations(load, cells, expected, origin):
    data = load(column(cells))
    assert data.x == pytest.approx(expected, rel=1e-12, abs=0)
    assert origin in (None, data.summary["x_origin"])


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (
            ["23:00:00", "23:30:00", "00:00:00", "00:30:00"],
            "line 4, column 'x': '00:00:00' seems to be on another day",
        ),
        (["00:30", "00:00", "23:30", "23:00"], "another day"),
        ([f"{hour % 24}:00" for hour in range(0, 36, 3)], "line 10"),
        (["11:00", "12:00", "1:00", "2:00"], "line 4, column 'x': '1:00' seems"),
        (["59:58.1", "59:59.1", "00:00.1", "00:01.1"], "line 4, column 'x': '00:00.1' seems"),
        (["2009-10", "2010-11", "2011-12"], "span of two years"),
        (["21:00", "23:00", "06:00", "07:00"], "another day"),
        (["2024-10-26 12:00:00 BST", "2024-10-27 12:00:00 GMT"], "line 2"),
        (["2024-10-26 12:00+01:00", "2024-10-27 12:00"], "has no time zone"),
        (["15-Jun-30", "15-Jun-72"], "century"),
        (["13/01/2024", "01/14/2024"], "is not a date"),
        (["Jan-24", "Feb-24"], "--date-format"),
        (["2024-01-05_03", "2024-01-06_04"], "--date-format"),
        (["3. März 2024", "4. Mai 2024"], "--date-format"),
    ],
)
def test_doubtful_dates_are_refused(refusal, cells, message):
    assert message in refusal(column(cells))


def test_the_reading_of_a_short_time_is_stated_and_can_be_changed(load):
    text = column(["09:45", "10:15"])
    assert any("read as hours and minutes" in note for note in load(text).notes)
    assert load(text, date_format="%M:%S").x.tolist() == [585, 615]
    assert not any("hours and" in note for note in load(column(["09:45:00", "10:15:00"])).notes)
    assert load(column(["23:00:00", "23:30:00", "00:00:00"]), date_format="%H:%M:%S").x[-1] == 0


@pytest.mark.parametrize("form", ["%Y%m%dT%H%M", "%Y%m%dT%H%M%SZ", "%G-W%V-%u", "%Y-%m-%dT%H"])
def test_the_rarer_forms_of_iso_8601_are_dates(load, form):
    rows = "".join(f"{datetime(2024, 1, day, 10):{form}},{day}\n" for day in (1, 9, 30))
    assert load("x,y\n" + rows).x.tolist() == [0, 8, 29]


@pytest.mark.parametrize("form", ["%a %b %d %H:%M:%S %Y", "%d%b%Y_%H:%M:%S"])
def test_a_time_stamp_in_an_unknown_form_is_no_factor(load, refusal, form):
    rows = "".join(f"{datetime(2024, 1, day, 10):{form}},{day}\n" for day in (1, 9, 30))
    assert "--date-format" in refusal("x,y\n" + rows)
    assert load("x,y\n" + rows, date_format=form).x.tolist() == [0, 8, 29]


def test_another_file_does_not_assume_another_decimal_mark(load, refusal):
    training = "x;y\n1.000,5;1,5\n2.000,5;2,5\n3.500,0;4,5\n"
    assert "could be 1500 or 1.5" in refusal(training, predict="x\n1.500\n2.500\n")
    assert "could be 1500 or 1.5" in refusal(training, test="x,y\n1.500,2\n2.500,3\n")
    assert load(training, predict="x\n1.500\n0.25\n").new.inputs.tolist() == [[1.5, 0.25]]
    assert load(column(["1", "2", "4"], ";"), predict="x\n1.500\n").new.inputs.tolist() == [[1.5]]


def test_labels_that_look_alike_are_pointed_out(load):
    text = "x,y,g\n1,1,north\n2,2,North\n3,4,north\n4,6,south\n5,7,north.\n"
    assert any("both 'North' and 'north'" in note for note in load(text, x="g").notes)
    assert any("not with North, north." in note for note in load(text, where="g=north").notes)
    assert not any("both" in note for note in load(text, x="g", where="x in (1, 3, 4)").notes)


@pytest.mark.parametrize(("zone", "is_moved"), [("+05:00", True), ("+00:00", False)])
def test_a_move_to_utc_is_stated(load, zone, is_moved):
    stamps = [f"2024-01-01T{hour}:00{zone}" for hour in (10, 11, 13)]
    for data in (column(stamps), pd.DataFrame({"x": pd.to_datetime(stamps), "y": [1, 2, 4]})):
        assert any("moved to UTC" in note for note in load(data).notes) == is_moved


def test_a_number_given_for_a_date_is_explained(load):
    data = load(column(["2024-01-13", "2024-02-14", "2024-03-15"]), predict=2025)
    assert any("taken as days since 2024-01-13" in note for note in data.notes)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["01JAN2020:10:00:00", "01JAN2020:10:00:30"], [0, 30]),
        (["1/13/2020 11:59\u202fAM", "1/13/2020 12:01\u202fPM"], [0, 120]),
        (["-1 days +23:00:00", "0 days 01:00:00"], [-3600, 3600]),
        (["09:45", "09:45:30", "11:00"], [35100, 35130, 39600]),
    ],
)
def test_times_as_sas_a_browser_pandas_and_java_write_them(load, cells, expected):
    assert load(column(cells)).x.tolist() == expected


@pytest.mark.parametrize(("cells", "seconds"), [(["58:10", "1:02:00"], 3490), (["2:10", "1:10.5"], 130)])
def test_minutes_among_fuller_times_are_not_taken_for_hours(load, refusal, cells, seconds):
    assert f"line 2, column 'x': '{cells[0]}' has two parts" in refusal(column(cells))
    assert load(column(cells), date_format="%M:%S").x[0] == seconds
    assert load(column(cells), date_format="%H:%M").x[0] == 60 * seconds


def test_a_column_of_unknown_dates_is_not_said_to_have_a_format(load, refusal):
    assert "is not a date in a known form" in refusal(text := column(["Jan-20", "Feb-20"]))
    assert load(text, date_format="%b-%y").x.tolist() == [0, 31]


def test_where_reads_a_number_with_the_columns_decimal_mark(load, refusal):
    text = "g;x;y\n1,500;1;2,5\n2,500;2;3,5\n2,500;3;4,5\n"
    assert load(text, where="g != 1.5").x.tolist() == [2, 3]
    assert "no row has g = 1500" in refusal(text, where="g=1500")


@pytest.mark.parametrize(
    ("x", "keys"),
    [
        ([datetime(2020, 1, 1), datetime(9999, 12, 31), datetime(2020, 1, 3)], {"missing": "9999-12-31"}),
        ([20200101, 19000101, 20200103], {"missing": "19000101", "date_format": "%Y%m%d"}),
        ([0.0, -999.0, 2.0], {"missing": "-999"}),
    ],
)
def test_a_marker_is_missing_in_every_kind_of_typed_column(load, x, keys):
    frame = pd.DataFrame({"x": x, "y": [1, 2, 4]})
    assert load(frame, **keys).x.tolist() == [0, 2]
    assert frame.x.tolist() == x


@pytest.mark.parametrize(
    "data", ["g,x,y\n1,1,1\n-9.0,2,2\n2,3,4\n", {"g": [1, -9, 2], "x": [1, 2, 3], "y": [1, 2, 4]}]
)
def test_a_marker_leaves_a_condition_open(load, data):
    assert load(data, where="g != 1", missing="-9").x.tolist() == [3]


@settings(max_examples=60)
@given(
    st.lists(st.datetimes(datetime(1900, 1, 1), datetime(2200, 1, 1)), min_size=3, max_size=8),
    st.sampled_from(
        ["%Y-%m-%dT%H:%M:%S.%f", "%d.%m.%Y %H:%M", "%b %d %Y %I:%M:%S %p", "%Y/%m/%d %H:%M:%S +05:30"]
    ),
    st.booleans(),
)
def test_minutes_and_seconds_are_read_as_python_reads_them(load, moments, form, stated):
    texts = [moment.strftime(form) for moment in [*moments, datetime(2300, 1, 31, 23, 59, 59)]]
    read = [datetime.strptime(text, form) for text in texts]
    keys = {"date_format": form.replace("+05:30", "%z")} if stated else {}
    data = load("x,y\n" + "".join(f"{text},{i}\n" for i, text in enumerate(texts)), **keys)
    assert data.x.tolist() == pytest.approx([(each - min(read)) / timedelta(1) for each in read], abs=1e-10)


def test_a_missing_moment_leaves_the_rest_of_its_hour(load, refusal):
    text = "x,y\n2024-03-01 00:00,1\n2024-03-01 00:20,2\n2024-03-01 00:50,4\n2024-03-01 01:10,5\n"
    assert load(text, missing="2024-03-01 00:00").x.tolist() == [0, 1800, 3000]
    assert "line 6, column 'x': '2024-02-30 01:25' is not a date" in refusal(text + "2024-02-30 01:25,7\n")


def test_a_format_may_put_seconds_before_minutes(load):
    text = "x,y\n2024-03-01 00:10:00,1\n2024-03-01 00:20:01,2\n2024-03-01 00:50:02,4\n"
    assert load(text, date_format="%Y-%m-%d %H:%S:%M").x.tolist() == [0, 70, 160]


@pytest.mark.parametrize(
    ("cells", "form", "x"),
    [
        (["58:10", "59:10", "60:10", "125:10"], "%M:%S", [3490, 3550, 3610, 7510]),
        (["130", "230", "1000", "1130", "1300"], "%H%M", [5400, 9000, 36_000, 41_400, 46_800]),
        (["30102023", "31102023", "1112023", "11112023"], "%d%m%Y", [0, 1, 2, 12]),
        (["2023-W50", "2023-W52", "2024-W01"], "%G-W%V", [0, 14, 21]),
        (["2023-50", "2023-52", "2024-01"], "%Y-%W", [0, 14, 21]),
        (["2020M01", "2020M02", "2020M03", "2020M05"], "%YM%m", [0, 31, 60, 121]),
        (["01/02/2024 11:30 AM", "01/02/2024 02:30 PM", "02/02/2024"], "%d/%m/%Y", [0, 10_800, 45_000]),
        (["01/02/2024 23:00", "01/02/2024 24:00", "02/02/2024 01:00"], "%d/%m/%Y %H:%M", [0, 3600, 7200]),
        (["Mar 31 01:30 CET 2024", "Mar 31 03:30 CEST 2024"], "%b %d %H:%M %Z %Y", [0, 3600]),
        (["01-Dec", "02-Dec", "01-Dec", "30-Dec"], "%d-%b", [0, 1, 0, 29]),
        (["11.2023", "12.2023", "01.2024"], None, [0, 30, 61]),
        (["8.2023", "9.2023", "10.2023"], None, [0, 31, 61]),
        (["1.2023", "1.1987", "1.2001"], None, [1.2023, 1.1987, 1.2001]),
        (["800", "815", "945"], "%H%M", [28_800, 29_700, 35_100]),
        (["1012024", "1022024", "1032024"], "%d%m%Y", [0, 31, 60]),
        (["11:30 AM", "1:30 PM", "14:00 PM"], "%H:%M %p", [41_400, 48_600, 50_400]),
        (["W1", "W2", "W4"], "W%W", [0, 7, 21]),
        (["01Mar2023 0000UTC", "01Mar2023 0200CET"], "%d%b%Y %H%M%Z", [0, 3600]),
        (["2023-03-01 00:00 GMT+0100", "2023-03-01 00:00 GMT+0000"], "%Y-%m-%d %H:%M %Z%z", [0, 3600]),
        (["10:00:00:250", "10:00:01:500"], None, [36_000.25, 36_001.5]),
    ],
)
def test_every_code_of_a_format_counts(load, cells, form, x):
    assert load(column(cells), date_format=form).x.tolist() == x


@pytest.mark.parametrize(
    ("cells", "form", "message"),
    [
        (["2023-W10", "2023-W11"], "%Y-W%V", "Write the year as %G"),
        (["2-Jan", "1-Jan", "31-Dec", "30-Dec"] * 2, "%d-%b", "seems to be in the next year"),
        ([f"2024-01-15 {hour:02}:30" for hour in (2, 1, 12, 11, 10)], None, "in the afternoon"),
        (["2024-01-05", "2024-02-05"], "%Y-%M-%d", "Write a month as %m"),
        (
            ["30-Dec", "31-Dec", "1-Jan", "2-Jan"],
            "%d-%b",
            "line 4, column 'x': '1-Jan' seems to be in the next year",
        ),
        (
            [f"2024-01-15 {hour:02}:30" for hour in (10, 11, 12, 1, 2)],
            None,
            "line 5, column 'x': '2024-01-15 01:30' seems to be in the afternoon",
        ),
        (["23:59:58:250", "23:59:59:250", "00:00:00:250"], None, "on another day"),
        (
            [f"2023-10-29 0{hour}:30 Europe/Paris" for hour in (1, 2, 2, 3)],
            None,
            "line 3, column 'x': '2023-10-29 02:30",
        ),
        (
            ["2020M01", "2020M02", "2020M03", "2020M04"],
            None,
            "every row has another. Give their `date_format`",
        ),
        (["12/29", "12/30", "12/31", "01/01"], None, "every row has another"),
        (["20d", "2024-01-01", "2024-01-02", "2024-01-03", "2024-01-05"], None, "leave it out with `lines`"),
    ],
)
def test_times_that_would_be_misread_are_refused(refusal, cells, form, message):
    assert message in refusal(
        "y,x\n" + "".join(f"{i * i},{cell}\n" for i, cell in enumerate(cells)), date_format=form
    )


def test_what_only_looks_like_those_is_read(load):
    mornings = [f"2024-01-15 {hour:02}:00" for hour in (9, 10, 11, 12)] * 2
    assert load(column(mornings)).n == 8
    assert load(column(["2020M01", "2020M02", "2020M03", "2020M04"] * 2)).schema.variables[0].kind == "factor"
    assert load(column(["1-a1", "1-a2", "2-a1", "2-a2"]), formula="y ~ factor(x)").n == 4
    noon = [f"2024-01-15 {hour:02}:30" for hour in (10, 11, 12, 1, 2)]
    assert load(column(noon), date_format="%Y-%m-%d %H:%M").x[3] == 0


def test_a_format_that_fits_nothing_or_hides_a_midnight_is_noted(load):
    assert (
        "No used column fits the date_format '%H%M'."
        in load(column([800, 870, 900]), date_format="%H%M").notes
    )
    late = load(column(["23.30", "23.45", "00.00", "00.15"]), date_format="%H.%M")
    assert "line 4: x seems to be on another day" in late.notes[0]


def test_dates_are_no_evidence_of_a_decimal_mark(refusal):
    text = "x;y\n10.2023;850\n11.2023;990\n12.2023;1.210\n01.2024;1.340\n"
    assert all("could be 1210 or 1.21" in refusal(text, date_format=form) for form in ("%m.%Y", None))


@pytest.mark.parametrize("copies", [1, 10_000])
@pytest.mark.parametrize("decimal", [None, "comma"])
def test_a_marker_with_three_decimals_is_found_among_decimal_commas(load, copies, decimal):
    text = "x;y\n" + "1;1,05\n2;2,1\n3;-9,999\n4;3,95\n5;5,02\n" * copies
    assert load(text, missing="-9.999", decimal=decimal).n == 4 * copies


def test_a_large_files_column_is_never_read_with_two_marks(refusal):
    ys = (
        f"{i / 10 if i > 37_000 else i // 10:,}".translate(str.maketrans(".,", ",.")) for i in range(40_000)
    )
    text = "x;y\n" + "".join(f"{i / 10};{y}\n" for i, y in enumerate(ys))
    assert "is not a number with the decimal mark of the column" in refusal(text)


def test_conditions_and_new_rows_are_read_as_the_column_is(load, refusal):
    laps = column([f"{minutes}:30" for minutes in range(2, 12)])
    assert load(laps, date_format="%M:%S", where='x < "8:00"').n == 6
    log = column([900, 930, 1000, 1530, 1600])
    data = load(log, date_format="%H%M", where="x < 1600", predict=[945])
    assert (data.n, data.new.inputs.tolist()) == (4, [[35_100]])
    assert load(column(["08.2024", "09.2024"]), predict="10.2024").new.inputs.tolist() == [[61]]
    days = column(["01/03", "05/03", "09/03"])
    assert "cannot be compared" in refusal(days, date_format="%d/%m", where="x < 2023-03-08")
    assert "is not a date" in refusal(days, date_format="%d/%m", predict="2023-03-20")


def test_a_response_is_not_taken_for_times_that_lost_a_zero(load):
    assert load("x,y\n900,120\n930,135\n945,128\n", date_format="%H%M").y.tolist() == [120, 135, 128]
