"""Files as people save them give the clean file's result, or a message that names the cause."""

import gzip
import hashlib
import io
import sys

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import lsqlab

X, Y = [1.5, 2.25, 1003.125, 4.0, 5.75], [-2.5, 3.0, 4.75, 0.5, 7.25]
CLEAN = "dose,label,größe\n" + "".join(f"{x},a,{y}\n" for x, y in zip(X, Y))
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "Windows-1252": EUROPEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2).replace("4.75\n", "4.75\r"),
    "notes on some rows": "dose,größe,note\n" + "".join(f"{x},{y}{',odd' * (y < 0)}\n" for x, y in zip(X, Y)),
    "pipes": CLEAN.replace(",", " | "),
    "spaces": CLEAN.replace(",", "   "),
    "R's write.table": '"dose" "label" "größe"\n'
    + "".join(f'"{i}" {x} "a b" {y}\n' for i, (x, y) in enumerate(zip(X, Y))),
    "NumPy's savetxt": "# made today\n# " + CLEAN.replace(",", " "),
    "decimal commas": EUROPEAN,
    "quoted decimal commas": '"' + EUROPEAN.strip().replace(";", '","').replace("\n", '"\n"') + '"',
    "thousands points": EUROPEAN.replace("1003", "1.003"),
    "thousands commas": CLEAN.replace("1003.125", '"1,003.125"'),
    "title": "dose against größe, 2024\n\nunit,mg,cm\n" + CLEAN,
    "comments": '# a "note\n' + CLEAN.replace("4.0,", "# 9,9,9\n4.0,"),
    "empty rows": CLEAN.replace("4.0,", "\n  \n,,\n4.0,") + ",,\n\n",
    "names in capitals": CLEAN.replace("dose,", " DOSE ,"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in rows only": CLEAN.replace("\n", ",\n").replace("größe,", "größe"),
    "a line break in a cell": CLEAN.replace(",a,", ',"a\n,b",', 1),
    "an inch mark": CLEAN.replace(",a,", ',5" pipe,', 2),
    "typographic minus": CLEAN.replace("-", "−"),
}


@pytest.fixture
def read(tmp_path):
    def fit(content, x="dose", y="größe", **keys):
        (path := tmp_path / "my [data]*.csv").write_bytes(
            content if isinstance(content, bytes) else content.encode()
        )
        return lsqlab.fit(data=path, x=x, y=y, **keys)

    return fit


def assert_points(result, x=X, y=Y):
    assert_array_equal(result.tables["points"]["x"], x)
    assert_array_equal(result.tables["points"]["y"], y)


@pytest.mark.parametrize("form", SAVED)
def test_saved_forms(read, form):
    result = read(SAVED[form])
    assert_points(result)
    assert_array_equal(result.tables["points"]["row"], [1, 2, 3, 4, 5])


@pytest.mark.parametrize("names", [(None, None), ("column1", "column2"), ("1", "2")])
@pytest.mark.parametrize("form", ["{},{}\n", "{} {}\n", "{};{}\n"])
def test_no_header_loses_no_row(read, names, form):
    text = "".join(form.format(x, y) for x, y in zip([1, *X], [2, *Y]))
    assert_points(read(text.replace(".", ",") if ";" in form else text, *names), [1, *X], [2, *Y])


def test_parquet_workbook_standard_input_and_frames(read, tmp_path, monkeypatch):
    frame = pd.DataFrame({"dose": [*X, None], "label": "a", "größe": [*Y, 1.0]})
    duckdb.from_df(frame).write_parquet(str(tmp_path / "table.parquet"))
    book = openpyxl.Workbook()
    for row in [["A title"], [], list(frame), *zip(X, "aaaaa", Y)]:
        book.active.append(row)
    book.save(workbook := io.BytesIO())
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    assert_points(read((tmp_path / "table.parquet").read_bytes(), where={"label": "a"}))
    assert_points(read(workbook.getvalue()))
    for data in (
        "-",
        frame,
        frame.convert_dtypes(),
        frame.astype(str),
        {"dose": np.ma.masked_equal([*X, 9], 9), "größe": [*Y, 1]},
    ):
        assert_points(lsqlab.fit(data=data, x="dose", y="größe"))
    book.create_sheet("Other", 0).append(["Read me"])
    book.save(workbook := io.BytesIO())
    assert_points(read(workbook.getvalue()))
    book["Other"].append(list(frame))
    book.save(workbook := io.BytesIO())
    assert_points(read(workbook.getvalue(), sheet="sheet"))
    with pytest.raises(lsqlab.LsqlabError, match=r"--sheet.*Other, Sheet"):
        read(workbook.getvalue())


@pytest.mark.parametrize("marker", ["", "NA", "nan", "#N/A", "***", " null ", "-99.0"])
def test_missing_values_are_dropped_and_counted(read, marker):
    result = read(CLEAN.replace("2.25,", f"{marker},"), missing=[-99] if "99" in marker else None)
    assert result.summary["rows_dropped"] == 1
    assert_array_equal(result.tables["points"]["row"], [1, 3, 4, 5])
    assert "Dropped 1 row with a missing value in dose." in result.notes


@pytest.mark.parametrize(
    "cell", ["oops", "4 kg", "inf", "1e999", "#DIV/0!", "4_0", "(4)", "1.2.3", "2024-01-01"]
)
def test_other_text_is_an_error_with_its_place(read, cell):
    text = "title\n\n" + CLEAN.replace("4.0,", f"\n# note\n{cell},").replace(",a,", ',"a\nb",', 1)
    with pytest.raises(lsqlab.LsqlabError) as error:
        read(text)
    assert f"line 10, column 'dose': {cell!r} is not a number" in str(error.value)


def test_a_little_utf_8_is_not_taken_for_another_encoding(read):
    assert_points(read("x,y\n1,−2.5\n2,3\n", "x", "y"), [1, 2], [-2.5, 3])


def test_a_long_file_keeps_its_rows_together(read):
    rows = np.arange(500_000)
    result = read("dose,größe\nNA,1\n" + "".join(f"{i},{2 * i}\n" for i in rows))
    assert_points(result, rows, 2 * rows)


def test_a_bad_cell_far_down_a_file_is_found(read):
    with pytest.raises(lsqlab.LsqlabError, match="line 200002, column 'größe': '1,5'"):
        read("dose\tgröße\n" + "1.5\t2.5\n" * 200_000 + "2\t1,5\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + ",Total,13\n", "line 7: this is a summary row"),
        (CLEAN.replace("1003.125", "1,003.125"), "line 4: more cells than the 3"),
        (CLEAN.replace("4.0,a", '4.0,"a'), "line 5: a quote"),
        (CLEAN.replace(",", " ").replace("4.0 a", "4.0"), "line 5: fewer cells"),
        ("dose,größe,z\n1,2,3\n2,5,\n3,4\n", "line 4: fewer cells"),
        (CLEAN.replace("label", "dose"), "2 columns are named 'dose'"),
        (CLEAN.replace("dose", "doses"), "no column 'dose'. Did you mean 'doses'"),
        ("dose\tgröße\n1,234\t1\n2,345\t2\n", "line 2.*could be 1234 or 1.234.*--decimal"),
        ("dose;größe\n1.234;1\n2.345;2\n", "--decimal point"),
        ("dose,größe\n01/02/2024,1\n03/04/2024,2\n", "--date-format %d/%m/%Y.*--date-format %m/%d/%Y"),
        ("dose,größe\n2024-02-28,1\n2024-02-30,2\n", "line 3.*is not a date"),
        ("dose,größe\n1,2024-02-28\n", "holds a date, which can only be an x"),
        ("dose,größe\n", "no rows of data"),
        ("", "no rows of data"),
        ("dose,größe\n1,NA\n", "0 rows can be used"),
        (b"PAR1 and no more", "damaged Parquet"),
        (gzip.compress(CLEAN.encode())[:30], "damaged gzip"),
        (b"PK\x03\x04 and no more", "not a workbook"),
    ],
)
def test_messages(read, text, message):
    with pytest.raises(lsqlab.LsqlabError, match=message):
        read(text)


def test_options_settle_what_is_ambiguous(read):
    assert_points(read("dose\tgröße\n1,234\t1\n2,345\t2\n", decimal="point"), [1234, 2345], [1, 2])
    assert_points(read("dose;größe\n1,234;1\n2,345;2\n"), [1.234, 2.345], [1, 2])
    assert_points(read("dose,größe\n01/02/2024,1\n03/02/2024,2\n", date_format="%d/%m/%Y"), [0, 2], [1, 2])
    assert_points(read("dose,größe\n20240228,1\n20240301,2\n", date_format="%Y%m%d"), [0, 2], [1, 2])


@pytest.mark.parametrize(
    "form",
    ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", '"%B %d, %Y"', "%Y/%m/%d %H:%M", "%d-%b-%y"],
)
def test_dates(read, form):
    days = pd.to_datetime(["2024-01-05", "2024-01-25", "2024-03-05"])
    text = "dose,größe\n" + "".join(f"{day.strftime(form)},{y}\n" for day, y in zip(days, [0, 40, 120]))
    for result in (
        read(text, predict="2024-01-15"),
        lsqlab.fit(data={"x": days, "y": [0, 40, 120]}, predict=[np.datetime64("2024-01-15")]),
    ):
        assert_points(result, [0, 20, 60], [0, 40, 120])
        assert (result.summary["x_unit"], result.summary["x_origin"]) == ("days", "2024-01-05")
        assert result.tables["predictions"]["predicted"] == pytest.approx([20])


def test_times_and_zones(read):
    assert_points(read("dose,größe\n09:00,1\n09:01:30,2\n"), [32400, 32490], [1, 2])
    assert_points(read("dose,größe\n2024-03-31T01:30+01:00,1\n2024-03-31T03:30+02:00,2\n"), [0, 3600], [1, 2])


def test_where(read):
    text = "dose,größe,g,year\n1,1,it's,2020.0\n2,4, it's ,2020\n3,oops,b,2020\n4,9,it's,2021\n"
    assert_points(read(text, where={"G": "it's", "year": 2020}), [1, 2], [1, 4])
    with pytest.raises(lsqlab.LsqlabError, match=r"no row has g = c\. It has: b, it's"):
        read(text, where="g=c")


def test_a_file_of_new_rows(read, tmp_path):
    (tmp_path / "new.csv").write_text("Dose\n1.5\nNA\n2000\n")
    table = read(CLEAN, predict=tmp_path / "new.csv").tables["predictions"]
    assert (table["row"].tolist(), table["x"].tolist(), table["extrapolated"].tolist()) == (
        [1, 3],
        [1.5, 2000],
        [False, True],
    )


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"data": "https://example.org/a.csv"}, "not a local file"),
        ({"data": "absent.csv"}, "cannot read it"),
        ({"data": {"x": [1, 2], "y": [1]}}, "different lengths"),
        ({"data": {"x": [1, np.inf], "y": [1, 2]}}, "row 2, column 'x': 'inf'"),
        (
            {"data": {"x": [1, 2], "y": [1, 2], "w": [1, -1]}, "weights": "w"},
            "row 2, column 'w': the weight -1",
        ),
        ({"data": {"a": [1], "b": [1], "c": [1]}}, "say which columns"),
        ({"data": {"x": [1, 0], "y": [1, 2]}, "terms": "log(x)"}, "'log\\(x\\)' is infinite at row 2"),
    ],
)
def test_bad_sources(keys, message):
    with pytest.raises(lsqlab.LsqlabError, match=message):
        lsqlab.fit(**keys)


@pytest.mark.parametrize("rows", [5, 50_000])
def test_a_run_records_the_hash_of_the_raw_bytes(read, monkeypatch, rows):
    text = ("dose,größe\n" + "".join(f"{i},{i % 7}\n" for i in range(rows))).encode()
    pd.DataFrame({"dose": X, "größe": Y}).to_parquet(parquet := io.BytesIO())
    zipped = gzip.compress(text)
    for content in (text, zipped, parquet.getvalue(), gzip.compress(parquet.getvalue())):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
        lines = [2, 5] if content in (text, zipped) else None  # so the hash must go on past the last line
        for result in (read(content, lines=lines), lsqlab.fit(data="-")):
            assert result.provenance["data_sha256"] == hashlib.sha256(content).hexdigest()
