"""Random tables are read exactly or refused; damaged ones never crash; and the quick way changes nothing."""

import contextlib
import csv
import gzip
import io

import numpy as np
import openpyxl
import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import lsqlab
from lsqlab.data.layout.records import split_cells
from lsqlab.data.sources import streams
from lsqlab.data.sources.text import conversion, quick
from lsqlab.data.sources.text import file as text

LABELS = ["a", "north west", "it's", 'a 5" pipe', "1,2", "x", "é;ü", "two\nlines", "", "a|b"]
TITLES = [[], ["Trial of May"], ["dose against height, 2024", ""], ["# note", "#"], ["% a, b", "Gain: 5"]]
FOOTS = [[], [""], ["END"], ["", "Source: our own"], ["# end"]]


def spelled(value, digits, decimal, grouped):
    if np.isnan(value):
        return "NA"
    written = f"{value:{',' if grouped else ''}.{digits}f}"
    return written.translate(str.maketrans(".,", ",.")) if decimal == "," else written


@st.composite
def tables(draw, ordinary):
    """A file's content, the keys that name its columns, and its true numbers."""
    random, count = np.random.default_rng(draw(st.integers(0, 2**32))), draw(st.integers(4, 40))
    separator = draw(st.sampled_from(",;\t| "))
    decimal = "." if ordinary and separator == "," else draw(st.sampled_from(".,"))
    grouped = not ordinary and draw(st.booleans())
    digits = [draw(st.sampled_from([0, 1, 2, 6] if ordinary else [0, 1, 3])) for _ in "xy"]
    values = [random.normal(0, 10 ** draw(st.integers(1, 5)), count).round(each) for each in digits]
    if not ordinary:  # with every cell like 1.234, nothing could tell a thousands mark from the usual decimal
        values = [np.r_[each[:-1], 850.0] for each in values]
    values[1][random.permutation(count - 1)[: draw(st.integers(0, 1))]] = np.nan
    columns = {
        name: [spelled(value, each, decimal, grouped) for value in column]
        for name, column, each in zip(("dose", "größe"), values, digits)
    }
    if draw(st.booleans()):
        columns["label"] = [label or "-" for label in random.choice(LABELS, count)]
    names = draw(st.permutations(list(columns)))
    body = io.StringIO()
    quoting = draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    writer = csv.writer(body, delimiter=separator, quoting=quoting, lineterminator="\n")
    writer.writerows([names, *zip(*map(columns.get, names))])
    lines = [*draw(st.sampled_from(TITLES)), body.getvalue()[:-1], *draw(st.sampled_from(FOOTS))]
    content = "\n".join(lines).replace("\n", draw(st.sampled_from(["\n", "\r\n", "\r"])))
    content = content.encode(draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"])))
    container = draw(st.sampled_from(["text", "text", "text", "gzip", "workbook", "Parquet", "frame"]))
    frame = pl.DataFrame(columns | {"dose": values[0], "größe": values[1]}, nan_to_null=True).select(names)
    known = ~np.isnan(values[1])
    return contained(container, content, frame), np.array(values)[:, known].tolist()


def contained(container, content, frame):
    file = io.BytesIO()
    if container == "workbook":
        book = openpyxl.Workbook()
        for row in [["A title"], [], frame.columns, *frame.rows()]:
            book.active.append(row)
        book.save(file)
    elif container == "Parquet":
        frame.write_parquet(file)
    return {"text": content, "gzip": gzip.compress(content), "frame": frame}.get(container, file.getvalue())


def numbers(data):
    return [data.x.tolist(), data.y.tolist()]


@settings(max_examples=200)
@given(tables(ordinary=True))
def test_ordinary_tables_are_read_exactly(load, table):
    assert numbers(load(table[0], x="dose", y="größe")) == table[1]


@settings(max_examples=200)
@given(tables(ordinary=False))
def test_no_table_is_misread(load, table):
    try:
        data = load(table[0], x="dose", y="größe")
    except lsqlab.LsqlabError as error:
        assert "--decimal" in str(error)
    else:
        assert numbers(data) == table[1]


SITES = ["Ayr", "New York", "Pump 2", "St Ives Bay", "Ford", "4 Corners", "Weir", "B 12 x"]


@st.composite
def printed_tables(draw):
    """Columns that line up, with spaces in their labels and with blank cells; and the true numbers."""
    random, count = np.random.default_rng(draw(st.integers(0, 2**32))), draw(st.integers(3, 12))
    values = random.normal(0, 10.0 ** random.integers(4, size=(3, 1)), (3, count)).round(2)
    values[random.integers(3), random.permutation(count)[: draw(st.integers(0, 2))]] = np.nan
    columns = {name: ["" if np.isnan(v) else f"{v:.2f}" for v in each] for name, each in zip("xyz", values)}
    columns[draw(st.sampled_from(["site", "site name"]))] = random.choice(SITES, count).tolist()
    padded = []
    for name in draw(st.permutations(list(columns))):
        width, align = max(map(len, [name, *columns[name]])), draw(st.sampled_from([str.ljust, str.rjust]))
        padded.append([align(cell, width) for cell in (name, *columns[name])])
    gap = " " * draw(st.integers(1, 3))
    rows = [gap.join(row).rstrip() for row in zip(*padded)]
    lines = [*draw(st.sampled_from(TITLES)), *rows, *draw(st.sampled_from(FOOTS)), ""]
    return "\n".join(lines), values[:2, ~np.isnan(values[:2]).any(axis=0)].tolist()


@settings(max_examples=300)
@given(printed_tables())
def test_no_printed_table_is_misread(load, table):
    with contextlib.suppress(lsqlab.LsqlabError):
        assert numbers(load(table[0], x="x", y="y")) == table[1]


PIECES = [
    *'",;\t |\n\r#%.-+eE:/x1\0',
    "NA",
    "\n\n",
    "y",
    "2024-01-01",
    "12:30",
    "−",
    "1e999",
    "x,y\n",
    "٣",
    "\ufeff",
]


@settings(max_examples=400)
@given(
    st.lists(st.sampled_from(PIECES), max_size=30).map("".join).map(str.encode) | st.binary(max_size=30),
    st.integers(0, 30),
    st.sampled_from(
        ["", "x,y\n1,2\n3,4.5\n6,7\n8,9\n", "1 2\n3 4\n5 6\n", "x;y\n2024-01-01;2\n2024-02-03;4\n"]
    ),
    st.fixed_dictionaries(
        {},
        optional={
            "header": st.integers(0, 3),
            "lines": st.integers(1, 4),
            "where": st.sampled_from(["x=1", "x > 1", 'y != "a"']),
            "encoding": st.sampled_from(["utf-16", "gbk"]),
            "date_format": st.sampled_from(["%Y", "%d%d", "%H:%M"]),
        },
    ),
)
def test_damage_is_never_a_crash(load, damage, at, whole, keys):
    with contextlib.suppress(lsqlab.LsqlabError):
        data = load(whole[:at].encode() + damage + whole[at:].encode(), **keys)
        assert np.isfinite(data.inputs).all() and np.isfinite(data.y).all()


@settings(max_examples=300)
@given(
    st.lists(
        st.sampled_from(
            [*"xy()<>=!&|`'\"-*,1 ", " and ", " in ", "not ", "2024-01-01", "pi", "1e999", "0x1", "True"]
        ),
        min_size=1,
        max_size=9,
    )
)
def test_any_text_is_a_condition_or_is_refused(load, pieces):
    for key in ("where", "y", "weights"):
        with contextlib.suppress(lsqlab.LsqlabError):
            assert np.isfinite(load({"x": [1, 2, 3], "y": [4, 5, 7]}, **{key: "".join(pieces)}).y).all()


@settings(max_examples=100)
@given(st.lists(st.text('ab ,;"\n', max_size=5), min_size=2, max_size=5), st.sampled_from(",;\t"))
def test_cells_are_split_as_python_writes_them(cells, separator):
    csv.writer(line := io.StringIO(), delimiter=separator, lineterminator="\n").writerow(cells)
    assert split_cells(line.getvalue()[:-1], separator) == [cell.strip() for cell in cells]


ODD_ROWS = [
    *[
        "",
        ",,",
        "# 1,2,3",
        "NA,,a",
        ",,a",
        '"",""," "',
        '7,8,"a\nb"',
        '7,8,"a\n1,2,b"',
        '7,8, "a"',
        '7,8,a"b',
        '7,8,"a',
    ],
    *[
        "7,8",
        "7,8,a,",
        "7,8,a,b",
        "7",
        "7,8,a,,",
        "7,8,a, ",
        '7,"8"',
        "\xa0",
        "0x10,8,a",
        "+-7,8,a",
        "1.210,8,a",
        '"1,210",8,a',
        "inf,8,a",
        " 7 , 8 , a",
        "7,***,a",
    ],
    *["nan(1),8,a", "-nan,8,a", "7,8,a\r7,9,b", "7,-99,a", "1e3,8,é", '"7"1,8,a'],
    *[
        "#N/A,8,a",
        "#7,8,a",
        "% a note",
        '# a " mark',
        '7,8,"a\n\nb"',
        '7,8,"a\n# b"',
        " \t",
        "7,None,a",
        "7, n/a,a",
    ],
    *['"1,234.5",8,a', '7,"1,234",a', '7,"1 23 456",a', "1.5D2,+8,a", "7,−8,a", "7,1'234,a", "7,n.d.,b"],
    *['7,"1,234.5",a\n7,"2,345",a\n' * 30, '7,"2,345",a\n' * 60, "7,-99.0,a\n7,1.5d-1,a\n" * 30],
    *["7.5,8,a\n" * 30 + "7,8.25,a", "1.210,8,a\n" * 30 + "850,8,a"],
]


@settings(max_examples=150)
@given(
    st.dictionaries(st.integers(0, 199), st.sampled_from(ODD_ROWS), max_size=2),
    st.sampled_from(",;\t "),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([{}, {"x": "x,g"}, {"missing": -99}, {"where": "g=a"}, {"lines": [3, 150]}]),
    st.sampled_from(["{}", "{}.5", "2024-01-01 10:{:02}"]),
)
@example({32: ""}, ",", "\r\n", {}, "2024-01-01 10:{:02}")
@example({30: "\xa0"}, ",", "\r\n", {}, "{}.5")
@example({36: "1.210,8,a"}, ",", "\n", {}, "{}")
@example({29: '"7"1,8,a'}, ",", "\n", {}, "{}.5")
def test_the_quick_way_agrees_with_the_rules(load, odd, separator, end, keys, form):
    rows = [odd.get(i, f"{form.format(i % 60)},{i * 7 % 13},{'ab'[i % 2]}") for i in range(200)]
    content = "\n".join(["x,y,g", *rows, ""]).replace(",", separator).replace("\n", end)

    def outcome():
        try:
            data = load(content, **keys)
        except lsqlab.LsqlabError as error:
            return str(error).partition(": ")[0]
        skipped = [note for note in data.notes if "Skipped" in note]
        return (
            data.inputs.tolist(),
            data.y.tolist(),
            data.rows.tolist(),
            data.schema,
            data.provenance,
            skipped,
        )

    by_the_rules = outcome()
    with pytest.MonkeyPatch.context() as patch:
        for name, size in {"FIRST_BLOCK": 200, "BLOCK": 200, "LAST_BLOCK": 100}.items():
            patch.setattr(streams, name, size)
        patch.setattr(text, "QUICK_BYTES", 0)
        patch.setattr(conversion, "_EVIDENCE", 4)
        assert outcome() == by_the_rules


@pytest.mark.parametrize("later", ["2.5", "b", "2024-01-31"])
@pytest.mark.parametrize("gap", ["", ".", "?"])
def test_a_column_may_start_with_thousands_of_gaps(load, later, gap):
    data = load("x,y\n" + f"{gap},1.5\n" * 10_000 + f"{later},2.5\n{gap},3.5\n" * 15_000)
    assert data.n == 15_000 and set(data.x.tolist()) == {2.5 if later == "2.5" else 0}


@pytest.mark.parametrize("separator", ",;\t ")
@pytest.mark.parametrize("form", ["{}", "{}.25", "2024-01-01T10:00:{:02}Z"])
def test_a_regular_file_goes_the_quick_way(load, monkeypatch, separator, form):
    found, read = [], quick.read_quickly
    monkeypatch.setattr(quick, "read_quickly", lambda *given: found.append(read(*given)) or found[-1])
    rows = "".join(f"{form.format(i % 60)}{separator}{i}{separator}a\n" for i in range(30_000))
    assert load(f"x{separator}y{separator}g\n{rows}").y.tolist() == list(range(30_000))
    assert found and all(columns and columns[0].values is not None for columns in found)


@pytest.mark.parametrize(
    "row",
    [
        lambda i: f"{i},{i}.5" + ("\n" if i % 999 == 0 else ""),
        lambda i: f"{i},{i}.5" + ("\n# a run ends" if i % 999 == 0 else ""),
        lambda i: f"{i},{i}.5" if i > 9000 else f"{i},{i}",
        lambda i: f"{i},{i}.5" + ("\n#N/A,n/a\n7,None\n7, NA" if i % 999 == 0 else ""),
        lambda i: f"{i},{i}.5,",
        lambda i: f"{i},{i}.5" + ("\n7,****" if i % 999 == 0 else ""),
    ],
    ids=["blank lines", "comments", "whole at first", "gaps", "a separator at the end", "an unusual gap"],
)
def test_ordinary_flaws_leave_a_file_quick(load, monkeypatch, row):
    found, read = [], quick.read_block
    monkeypatch.setattr(quick, "read_block", lambda *given: found.append(read(*given)) or found[-1])
    data = load("x,y\n" + "".join(f"{row(i)}\n" for i in range(30_000)))
    assert data.y.tolist() == [float(row(i).split()[0].split(",")[1]) for i in range(30_000)]
    assert found and all(parsed and parsed.columns[1].values is not None for parsed in found)


@pytest.mark.parametrize(
    "spell",
    [
        lambda value: f"{value:,.2f}",
        lambda value: f"{value:,.2f}".translate(str.maketrans(".,", ",.")),
        lambda value: f"{value:,.2f}".replace(",", "\N{NO-BREAK SPACE}").replace("-", "−"),
        lambda value: f" {value:+.12E}".replace("E", "D"),
    ],
    ids=["thousands", "with decimal commas", "typeset", "Fortran"],
)
def test_numbers_that_arrow_cannot_parse_are_converted_in_bulk(load, monkeypatch, spell):
    found, read = [], quick.read_block
    monkeypatch.setattr(quick, "read_block", lambda *given: found.append(read(*given)) or found[-1])
    values = np.random.default_rng(0).normal(0, 10**6, 30_000).round(2).tolist()
    assert load("x;y\n" + "".join(f"{i};{spell(y)}\n" for i, y in enumerate(values))).y.tolist() == values
    assert found and all(len(parsed.columns[1].texts) <= 50 for parsed in found)


def test_a_marker_is_matched_as_it_is_spelled_in_a_large_file(load):
    rows = [f"{i};{'9.999' if i % 1000 == 500 else '1.234,5'}\n" for i in range(30_000)]
    assert load("x;y\n" + "".join(rows), missing="9.999").y.tolist() == [1234.5] * 29_970


def test_a_cell_past_blank_lines_is_refused_at_its_own_line(load):
    rows = [f"{i},{i}.5\n\n" for i in range(30_000)]
    rows[20_000] = "7,1e300\n\n"
    with pytest.raises(lsqlab.LsqlabError, match="line 40002, column 'y'"):
        load("x,y\n" + "".join(rows))


def test_none_stays_a_level_however_many_rows_it_starts_with(load):
    data = load("x,y\n" + "none,1.5\n" * 600_000 + "drug,2.5\n" * 10)
    assert data.n == 600_010 and data.schema.variables[0].levels == ("drug", "none")


def test_a_decimal_comma_may_first_show_far_down(load):
    start = "x;y\n" + "1;2\n" * 20_000 + "".join(f"{i},5;1,{i % 1000:03}\n" for i in range(30_000))
    assert load(start).y[20_000:].tolist() == [float(f"1.{i % 1000:03}") for i in range(30_000)]
    with pytest.raises(lsqlab.LsqlabError, match="decimal mark"):
        load(start + "".join(f"{i}.5;2\n" for i in range(500_000)))
