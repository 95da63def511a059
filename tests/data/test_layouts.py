"""Finding the table among titles, comments, units, footnotes and summary rows."""

import re

import numpy as np
import pytest

ROWS = "400,1.5\n410,1.9\n420,2.6\n430,2.8\n440,3.5\n"
SPACED = ROWS.replace(",", " ")
X, Y = [400, 410, 420, 430, 440], [1.5, 1.9, 2.6, 2.8, 3.5]


@pytest.mark.parametrize(
    "text",
    [
        "A spectrum\n>>>>>Begin Data<<<<<\n" + ROWS.replace(",", "\t") + ">>>>>End Data<<<<<\n",
        "A spectrum\n>>>>>Begin Data<<<<<\n" + SPACED + ">>>>>End Data<<<<<\n",
        "% made with x in nm, y in volts\n% on 3 May\n%\n" + SPACED,
        "% x y\n" + SPACED + "% end\n",
        "Gain,5,auto\nOperator,none,1\n\nx,y\n" + ROWS,
        "Gain,5\nOffset,3\nx,y\n" + ROWS,
        "x,y\n[nm],[%]\n" + ROWS,
        "x,y\nnm,volts\n" + ROWS,
        "x,y\nnm,\n" + ROWS,
        "x,y\n1/cm,m2\n,Sample 1\n" + ROWS,
        "wave,signal\n(nm),(V)\n" + ROWS,
        "x    y\n---  ---\n" + SPACED,
        "x,y\n" + ROWS + "\nSource: our own,\nEND\n",
        "x,y\n" + ROWS + "(5 rows)\n\x1a",
        "sep=,\nx,y\n" + ROWS,
        '"An open quote\nx,y\n' + ROWS,
        "Data: 1 response (y)\n      1 predictor (x)\nModel: y = B0 + B1*x\nB1 0.72 0.04\n\nData: x y\n"
        + SPACED,
        '"x","y"\n' + "".join(f'"car {i}",{row}\n' for i, row in enumerate(ROWS.split())),
        "x\ty\n" + "".join(f"{i}\t{x}\t{y}\n" for i, (x, y) in enumerate(zip(X, Y), 1)),
        "#,x,y\n" + "".join(f"{i},{row}\n" for i, row in enumerate(ROWS.split())),
        "id,x,y\n" + "".join(f"#{i},{row}\n" for i, row in enumerate(ROWS.split())),
        "%id,x,y\n" + "".join(f"a,{row}\n" for row in ROWS.split()),
        "id,x,y\n" + "".join(f"a,{row}\n" for row in ROWS.split()) + "#d,4,80\n" * 9,
        "x,y,note\n" + ROWS.replace("\n", ",\n").replace("1.9,", "1.9," + "long " * 600_000),
        "x,y,note\n" + ROWS.replace("\n", ",\n").replace("1.9,", '1.9,"' + "a,\n" * 90_000 + '"'),
        "# a long licence\n" * 5000 + "x,y\n" + ROWS,
    ],
    ids=lambda text: text[:24],
)
def test_ordinary_files_need_no_key(load, text):
    data = load(text)
    assert (data.x.tolist(), data.y.tolist(), data.rows.tolist()) == (X, Y, [1, 2, 3, 4, 5])


def test_a_line_break_among_quoted_commas(load):
    assert load('x,g,y\n"1,5","a\nb","2,5"\n"2,5",c,"3,5"\n').y.tolist() == [2.5, 3.5]


def test_aligned_names_may_have_spaces(load):
    assert load("wave length   peak signal\n" + SPACED, x="wave length", y="peak signal").y.tolist() == Y


TWO_LINES = (
    "#            decimal     monthly    de-season  #days  st.dev  unc. of\n"
    "#             date       average     alized          of days  mon mean\n"
) + "".join(
    f" 1990   {m}   1990.{m}417     354.{m}4      354.10     21   0.40    0.17\n" for m in range(1, 6)
)


@pytest.mark.parametrize("text", [TWO_LINES, TWO_LINES.replace("#  ", "   ")])
def test_a_header_of_two_lines_names_no_wrong_column(load, refusal, text):
    data = load(text, x="date", y="average")
    assert (data.x[0], data.y[0]) == (1990.1417, 354.14)
    message = refusal(re.sub(r"(\d) +", r"\1 ", text), x="date", y="average")  # where nothing lines up
    assert "line 3: 1990 | 1 | 1990.1417 | 354.14" in message and "`header`" in message
    assert load(text, x="column3", y="column4").y[0] == 354.14


def test_header_and_lines_overrule_every_rule(load):
    text = "x,y\n9,9\n\n2019,2020\nyear,year\n" + ROWS + "7,7\nanything,at,all\n"
    data = load(text, header=4, lines=[6, 10], x="2019", y="2020")
    assert (data.x.tolist(), data.y.tolist()) == (X, Y)
    assert load(text, header=0, lines=[7, 8]).names == ("column1",)
    assert load("a,b\n" + ROWS, lines=4, x="a", y="column2").y.tolist() == Y[2:]


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        ("x,y\n1,2,5\n2,3,7\n3,4,1\n", {}, "line 2: more cells"),
        ("x,y\noops,1\n" + ROWS, {}, "line 2, column 'x': 'oops' is not a number"),
        ("a,b\noops,1\n" + ROWS, {}, "line 2, column 'a': 'oops' is not a number"),
        (
            "dose,24,48\n1,2,3\n2,4,5\n3,7,9\n",
            {"x": "column2", "y": "column3"},
            "`--header 1` or `--header 0`",
        ),
        ("x,y\n<390,(1.2)\n" + ROWS, {}, "line 2, column 'x': '<390' is not a number"),
        ("x,y\n" + ROWS + "oops,1\n", {}, "line 7, column 'x'"),
        ("x,y\n" + ROWS + "450,+-3\n", {}, "'+-3' is not a number"),
        ('x,g,y\n1,a,2\n2,",3\n3,",4\n4,b,5\n', {}, "line 3: a quote"),
        ("id,x,y\n#1,1,2\n#2,2,4\nc,3,7\nd,4,8\ne,5,9\n", {}, "`--lines 2`"),
        ("x,y\n" + ROWS, {"lines": [5, 3]}, "lines is [5, 3]"),
        ("x,y\n" + ROWS, {"lines": 50}, "no rows of data"),
        ("x,y\n" + ROWS, {"encoding": "zip"}, "codec's name"),
        (("x,y\n" + ROWS).encode("utf-16-le"), {}, "`encoding`"),
    ],
)
def test_refusals(refusal, text, keys, message):
    assert message in refusal(text, **keys)


def test_lines_makes_rows_of_labels_that_start_with_a_hash(load):
    assert load("id,x,y\n#1,1,2\n# no\nc,3,7\nd,4,8\n", lines=2).x.tolist() == [1, 3, 4]


def test_encodings(load, refusal):
    content = ("浓度,吸光度\n" + ROWS).encode("gbk")
    message = refusal(content, x="浓度", y="吸光度")
    assert "`encoding`" in message and "¶" not in message
    assert load(content, x="浓度", y="吸光度", encoding="gbk").y.tolist() == Y
    stray = ("größe,y,note\n" + ROWS).encode().replace(b"1.9", b"1.9,\x81\xff\x9d")
    assert load(stray, x="größe").y.tolist() == Y


PARTS = "A,1,2.1\nB,2,3.9\nC,3,6.2\nD,5,9.9\n"


@pytest.mark.parametrize(
    ("rows", "line", "kind"),
    [
        (PARTS + "合计,11,22.1\n", 6, "sum"),
        (PARTS + ",11,22.1\n", 6, "sum"),
        (PARTS + "Mittel,2.75,5.53\nSD,1.71,3.37\n", 6, "mean"),
        (PARTS + "Min,1,2.1\nMax,5,9.9\nMoyenne,2.75,5.5\n", 8, "mean"),
        (PARTS + "E,4,8.1\nMedia,3,6.04\n", 7, "mean"),
        (PARTS + "Zwischensumme,11,22.1\n" + PARTS * 3, 6, "sum"),
        ("n,1,2.1\nn,4,7.7\nsubtotal,5,9.8\ns,2,4.2\ns,3,6.3\nsubtotal,5,10.5\n", 4, "sum"),
        ("World,11,22.1\n" + PARTS, 2, "sum"),
        (PARTS.replace("6.2", "NA") + "Итого,11,15.9\n", 6, "sum"),
        (PARTS + "Mediaan,2.5,5.05\n", 6, "median"),
        (PARTS + "标准差,1.71,3.37\n", 6, "standard deviation"),
        (PARTS + "Mín,1,2.1\nMáx,5,9.9\n", 7, "maximum"),
        (PARTS + "Gesamt,11,22.1\n" + "Varianz,2.92,11.39\n", 6, "sum"),
        ("a,1,2.1\nb,2,3.9\nc,3,6.2\nd,4,7.8\nMittel,2.5,5.0\n", 6, "mean"),
        ("a,10.7,2.1\nb,21.3,3.9\nc,30.2,6.2\nTotal,62.2,4.7\n", 5, "sum"),
        ("North,11,22.1\n" + PARTS + "South,11,22.1\n" + PARTS, 7, "sum"),
        ("A,12,21\nB,25,39\nC,31,62\nD,44,78\nE,59,101\nMean,34,60\n", 7, "mean"),
        ("A,1,2\nA,2,5\nA all,3,7\nB,4,8\nB,5,9\nB all,9,17\nBoth,12,24\n", 4, "sum"),
        (PARTS * 5000 + "all,55000,110500\n", 20002, "sum"),
    ],
    ids=range(19),
)
def test_summary_rows_are_known_by_their_arithmetic(load, refusal, rows, line, kind):
    assert f"line {line}: this is a summary row" in (message := refusal("site,x,y\n" + rows))
    assert f"the {kind} of" in message
    assert load("site,x,y\n" + rows, lines=[2, 10**6]).n >= rows.count("\n") - 1


def test_a_total_with_no_label(refusal):
    assert "line 6: this is a summary row" in refusal("x,y\n1,2.1\n2,3.9\n3,6.2\n4,7.0\n10,19.2\n")


@pytest.mark.parametrize(
    "rows",
    [
        "good,1,2.1\npoor,2,3.9\ngood,4,7\naverage,3,6.2\n",
        "Elf,1,2.1\nShell,2,3.9\nEsso,4,7\nTotal,3,6.2\n",
        "one,1,2\ntwo,2,4\nthree,3,6\n",
        "a,1,3\na,1,3\na,2,6\na,4,12\na,8,24\n",
        "S1,10,2.1\nS2,20,4.3\nS3,30,5.9\nS4,40,8.3\nhigh,100,19.9\n",
        "a,0,0\na,1,3\na,2,6\na,3,9\n",
        "a,1,2\na,2,4\na,5,10\na,8,16\n",
        "r1,-1,2.1\nr2,1,6.3\nr3,-1,1.9\nr4,1,5.7\nr5,0,4.0\n",
        "edge,10,2.1\nedge,30,6.3\nedge,10,1.9\nedge,30,5.7\ncentre,20,4.0\n",
    ],
)
def test_observations_are_not_taken_for_summaries(load, rows):
    assert load("site,x,y\n" + rows).n == rows.count("\n")


@pytest.mark.parametrize(
    "rows",
    [
        "1,.2,5\n2,.1,3\n6,.5,4\n3,.3,8\n4,.35,9\n6,.5,***\n",  # the latest year is not yet complete
        "1,.2,5\n2,.1,3\n6,.5,4\n3,.3,8\n4,.35,9\n6,.5,\n",
        "".join(f"{x},{5 + x // 10},\n" * 2 for x in (0, 10, 20, 50, 100, 200)) + "500,55,\n500,55,repeat\n",
        "".join(f"{2**i},{2 ** (i + 1) + i % 3 / 2},\n" for i in range(11)) + "2048,4099,check\n",
        "1,1.1,a\n1,1.2,a\n2,2.3,a\n4,4.6,a\n8,9.2,a\n16,18.4,last\n",
        "1,2,ash\n1,2,elm\n1,2,fir\n2,4,gum\n2,4,oak\n2,4,yew\n5,10,box\n5,10,ivy\n5,10,bay\n",
        "1,1.02,low\n2,2.01,low\n3,3.03,high\n4,4.1,high\n5,4.9,high\n",
    ],
    ids=["gap", "empty", "replicate", "doubling", "running sum", "named replicates", "next group"],
)
def test_designs_and_gaps_make_no_summary_row(load, rows):
    assert load("x,y,note\n" + rows).n == rows.count("\n")


def test_chance_seldom_makes_a_summary_row(load):
    random, refused = np.random.default_rng(3), 0
    for _ in range(300):
        x = random.integers(1, 20, random.integers(5, 30))
        names = ["".join(random.choice(list("abcdefgh"), 5)) for _ in x]
        y = np.round(2 * x + random.normal(0, 3, len(x)), random.integers(2))
        try:
            load("name,x,y\n" + "".join(f"{a},{b},{c:g}\n" for a, b, c in zip(names, x, y)))
        except ValueError:
            refused += 1
    assert refused <= 1


def test_columns_may_be_named_by_numbers(load, refusal):
    assert load("1990,2000\n" + ROWS, x="1990", y="2000").y.tolist() == Y
    indexed = "".join(f"{i},{row}\n" for i, row in enumerate(ROWS.split()))
    assert load(",0,1\n" + indexed, x="0", y="1").x.tolist() == X
    assert "an empty corner" in refusal(",2019,2020\n" + indexed, x="column2", y="column3")
    assert load("1,2\n" + ROWS, x="1", y="2").x.tolist() == [1, *X]


def test_a_commented_header_may_have_commas_over_spaces(load):
    assert load("# nm, signal\n" + SPACED, x="nm", y="signal").y.tolist() == Y


@pytest.mark.parametrize("name", ["% yield", "# of cells"])
def test_a_name_may_start_with_a_comment_mark(load, name):
    assert load(f"{name},y\n" + ROWS, x=name).x.tolist() == X


@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1,2.5\n2,3.5\n\nSecond run\nx,y,z\n" + ROWS.replace("\n", ",7\n") * 3,
        "Warming up\n1 2.5 warm\n2 3.5 warm\n" + SPACED * 3,
    ],
    ids=["another table", "wider rows"],
)
def test_numbers_above_the_table_are_not_skipped_in_silence(load, text):
    data = load(text)
    assert data.n == 15
    assert any("2 lines of numbers above the table, from line 2" in note for note in data.notes)


def test_rows_set_apart_below_the_data_are_named(load):
    rows = "site,x,y\n" + PARTS * 2
    (note,) = load(rows + "\nslope,1.97,0.03\n").notes
    assert "from line 11 on stand apart" in note and "--lines 2,9" in note
    assert not load(rows + "\nE,4,8.3\n").notes


@pytest.mark.parametrize(
    ("top", "rows", "reason"),
    [
        ("5 2\n", SPACED, "the number of the rows below"),
        ("2,5\n", ROWS, "the number of the rows below"),
        ("Spectrum\n5 0\n", SPACED, "the number of the rows below"),
        ("3 2\n", "1 4\n2 6\n3 9\n", "the number of the rows below"),
        ("50000 2\n", SPACED * 10_000, "the number of the rows below"),
        ("0,1\n", ROWS, "the columns' numbers"),
        ("0,1\n", "0.0,1.5\n1.0,1.9\n2.0,2.6\n", "the columns' numbers"),
        ("x,y,z\n1,2,3\n", ROWS.replace("\n", ",7\n"), "the columns' numbers"),
        ("Gain,5\n", ROWS, "both words and numbers"),
    ],
    ids=range(9),
)
def test_a_first_row_that_describes_the_table_is_not_fitted(load, refusal, top, rows, reason):
    line, count = top.count("\n"), rows.count("\n")
    assert f"line {line}: this has {reason}" in (message := refusal(top + rows))
    assert f"skip it with `--lines {line + 1}`" in message
    assert load(top + rows, lines=line + 1).n == count
    assert "Gain" in top or load(top + rows, lines=line).n == count + 1


@pytest.mark.parametrize(
    "text",
    [
        "6 2\n" + SPACED,
        "3 7\n4 9\n5 10\n6 13\n",
        "3 7\n2 5.1\n1 2.9\n0 1.2\n",
        "0,1\n1,2.718\n2,7.389\n",
        "0,1\n0.5,1.649\n1,2.718\n",
        "1,2\n2,4.1\n5,9.9\n",
        "x,y\n0,1\n" + ROWS,
        "x,y\n5,2\n" + ROWS,
        "x,y,z\n1,2,3\n2,4.5,6.5\n3,7.5,9.5\n",
    ],
)
def test_small_whole_numbers_may_start_the_data(load, text):
    assert load(text).n == text.count("\n") - text.startswith("x")


@pytest.mark.parametrize("rows", [SPACED, SPACED.replace("\n", " 7\n")])
def test_a_printed_scale_factor_is_not_lost(refusal, rows):
    assert "line 3: this has a scale factor" in refusal("ans =\n\n  1.0e+03 *\n\n" + rows)


@pytest.mark.parametrize(
    "text",
    [
        "x, y, note\n" + ROWS,
        "# x y\n" + "".join(f"{i} {row}\n" for i, row in enumerate(SPACED.splitlines())),
        "x,y\n" + ROWS + ",\n1) provisional,\n2024 Office of Statistics,\n",
        "x y\n" + SPACED + "\n5 rows selected.\n",
        ",x,y\n" + "".join(f",{row}\n" for row in ROWS.split()) + ",,\n,Source: our own,\n",
        "\ufeff\ufeffx,y\n" + ROWS.replace("420", "\ufeff420"),
    ],
    ids=["spaced", "counted", "numbered", "oracle", "indented", "joined"],
)
def test_names_and_footnotes_as_people_write_them(load, text):
    data = load(text, x="x", y="y")
    assert (data.x.tolist(), data.y.tolist()) == (X, Y)


@pytest.mark.parametrize("row", ["450 nm 3.9", "450 3.9 the last reading", "450;3.9"])
def test_a_flawed_last_row_is_no_footnote(refusal, row):
    assert "line 7" in refusal(f"x y\n{SPACED}{row}\n")


def test_a_name_with_no_cells_under_it_is_pointed_out(load):
    assert "shorter than the header, so its last names have no cells" in load("x,y,note\n" + ROWS).notes[0]


def test_a_first_row_with_a_longer_label_is_not_skipped_in_silence(load):
    data = load("big ash 390 1.1\n" + "".join(f"elm {row}\n" for row in SPACED.splitlines()), x="2", y="3")
    assert any("1 line of numbers above the table, from line 1" in note for note in data.notes)


@pytest.mark.parametrize(
    ("key", "text"), [("predict", "nm,\n4,\n"), ("test", "site,x,y\n" + PARTS + "Sum,11,22.1\n")]
)
def test_another_file_is_given_a_way_out_that_applies_to_it(refusal, key, text):
    assert f"apply only to `data`. Save the {key} rows alone" in refusal("x,y\n" + ROWS, **{key: text})


@pytest.mark.parametrize(("header", "separator"), [("x\t\ty\tz", "\t"), ("x, nm,y,z", ",")])
def test_a_header_with_a_separator_too_many_shifts_no_name(load, refusal, header, separator):
    text = f"{header}\n" + ROWS.replace("\n", ",7\n").replace(",", separator)
    message = refusal(text, x="column1", y="y")
    assert "may not stand over their columns" in message and "`--header 0 --lines 2`" in message
    assert load(text, header=0, lines=2, x="column1", y="column2").y.tolist() == Y


@pytest.mark.parametrize("header", ["# x y", "% x y", "! x y", "x (nm) y"])
def test_a_mark_or_a_unit_is_not_the_name_of_a_column(load, refusal, header):
    text = header + "\n" + SPACED.replace("\n", " 7\n")
    assert "no header: column1 | column2 | column3" in refusal(text, x="x", y="y")
    assert load(text, x="column1", y="column2").y.tolist() == Y


def test_a_name_between_spaces_keeps_its_unit(load):
    assert load("wave (nm) signal [V]\n" + SPACED, x="wave (nm)", y="signal [V]").y.tolist() == Y


@pytest.mark.parametrize("copies", [1, 20_000])
def test_a_row_pushed_into_an_empty_last_column_is_refused(load, refusal, copies):
    rows = ROWS.replace("\n", ",\n") * copies
    message = refusal(f"x,y,note\n{rows}450,3.7,,\n1,460,3.9,\n{rows}")
    assert f"line {5 * copies + 3}: more cells" in message and "leave the line out with `lines`" in message
    rows = rows.replace(",\n", ",a\n")
    assert load(f"x,y,note\n{rows}460,3.9,b,\n{rows}").n == 10 * copies + 1


@pytest.mark.parametrize("separator", ", ")
def test_a_later_header_in_a_comment_may_not_swap_the_columns(load, refusal, separator):
    rows = "1,2.5\n2,4.5\n3,7.5\n".replace(",", separator)
    assert load(f"# x{separator}y\n{rows}" * 2).n == 6
    swapped = f"# x{separator}y\n{rows}# y{separator}x\n{rows}"
    assert "line 5: this comment names the columns in another order" in refusal(swapped)
    assert load(swapped, header=5, lines=6, x="x", y="y").x.tolist() == [2.5, 4.5, 7.5]


@pytest.mark.parametrize("count", [250, 30_000])
@pytest.mark.parametrize(
    ("header", "row", "cut"),
    [
        ("x,y,site", "{},{:.2f},north", "7,12"),
        ("x,y", "{},{:.3f}", "7,12"),
        ("x,y", "{},{:.3f}", "7,1234.5"),
        ("x y", "{} {:.3e}", "7 1.234e+0"),
    ],
)
def test_a_file_that_was_cut_off_in_a_number_is_refused(load, refusal, count, header, row, cut):
    whole = "\n".join([header, *(row.format(i, 1000 + i * i % 997 / 7) for i in range(count))])
    message = refusal(f"{whole}\n{cut}")
    assert f"line {count + 2}: the file ends in" in message and f"`--lines 2,{count + 1}`" in message
    assert load(f"{whole}\n{cut}", lines=[2, count + 1]).n == load(whole).n == count
    assert load(f"{whole}\n{cut}\n").n == count + 1


def test_a_last_line_with_no_break_may_be_as_short_as_others(load):
    assert load("x,y,note\n1,2.5,a\n2,3.5\n3,4.1,b\n4,4.4,b\n5,6.1,c\n6,7").n == 6
    rows = "".join(f"{i},{i * i % 997 / 8:g}\n" for i in range(300))
    assert load(f"x,y\n{rows}7,12").n == 301
    fixed = "".join(f"{i},{i % 7},{i / 8:.3f}\n" for i in range(300))
    assert load(f"x,y,unused\n{fixed}7,12,3").n == 301


PRINTED = """\
               wave  signal  level
Upper Lake      400     1.5     12
Weir            410     1.9      7
Old Mill Race   420     2.6
Pump 2          430     2.8    110
Ford            440     3.5      9
"""


@pytest.mark.parametrize("copies", [1, 3000])
@pytest.mark.parametrize("title", ["", "Readings of 3 May\n\n", "# by site\n"])
def test_aligned_labels_may_have_spaces(load, title, copies):
    header, rows = PRINTED.split("\n", 1)
    text = f"{title}{header}\n{rows * copies}"
    assert load(text, x="wave", y="signal").y.tolist() == Y * copies
    assert load(text, x="wave", y="level").y.tolist() == [12, 7, 110, 9] * copies
    first = title.count("\n") + 2
    by_place = load(text, header=0, lines=first, x="column2", y="column3", where="column1=Old Mill Race")
    assert by_place.x.tolist() == [420] * copies


def test_a_blank_cell_does_not_make_up_for_a_space_in_a_label(load):
    text = "site        x    y\nWeir      400  1.5\nOld Mill  410\nFord      420  2.6\nPump      430  2.8\n"
    assert load(text, formula="y ~ 1").y.tolist() == [1.5, 2.6, 2.8]


@pytest.mark.parametrize(
    "names", [["1:", "2:", "3:", "4:", "5:"], [3, 7, 8, 12, 40], [1.1, 1.2, 2.1, 2.2, 3.1]]
)
def test_any_row_names_may_stand_under_a_blank(load, names):
    rows = "".join(f"{name:<4}{x:>5}{y:>5}\n" for name, x, y in zip(names, X, Y))
    assert load("        x    y\n" + rows).y.tolist() == Y


@pytest.mark.parametrize("separator", ",;\t |")
def test_numbers_are_row_names_only_if_they_count_the_rows(load, refusal, separator):
    def text(start):
        rows = (f"{i},{x},{y}\n" for i, (x, y) in enumerate(zip(X, Y), start))
        return ("x,y\n" + "".join(rows)).replace(",", separator)

    assert load(text(0)).y.tolist() == load(text(1)).y.tolist() == Y
    assert "column" in refusal(text(2001), x="x", y="y")
    assert load(text(2001), header=0, lines=2, x="column2", y="column3").y.tolist() == Y


def test_an_aligned_last_column_may_lack_its_name(load):
    rows = "".join(f"{year}{x:>7}{y:>7}{0.1:>6}\n" for year, x, y in zip(range(2001, 2006), X, Y))
    assert load("Year      x      y\n" + rows).y.tolist() == Y


@pytest.mark.parametrize("separator", ", ")
def test_lines_take_the_header_of_their_own_table(load, separator):
    text = f"y,x\n1,2.5\n2,3.5\n4,4.5\n\nx,y\n{ROWS}".replace(",", separator)
    assert load(text, lines=[7, 11]).y.tolist() == Y


@pytest.mark.parametrize("second", [",2019,2020", "Unit,1000,1000"])
def test_a_second_line_of_the_header_may_be_numbers(load, refusal, second):
    text = f"site,x,y\n{second}\n" + "".join(f"s{i},{row}\n" for i, row in enumerate(ROWS.split()))
    assert "line 2: this has whole numbers far from all below them" in refusal(text)
    assert load(text, lines=3).y.tolist() == Y


def test_a_later_comment_may_not_name_other_columns(load, refusal):
    assert "or other columns" in refusal(f"# x y\n{SPACED}\n\n# x current\n{SPACED}")
    assert load(f"# x y\n{SPACED}\n\n# second run\n{SPACED}").n == 10


def test_a_title_in_a_comment_names_no_columns(refusal):
    assert "no column 'x'" in refusal("# y vs x\n" + SPACED.replace("\n", " 0.1\n"), x="x", y="y")


@pytest.mark.parametrize(
    ("rows", "foot"),
    [
        (ROWS, "Source: National Survey, 2024"),
        (ROWS, "Note: values are means, not medians"),
        (SPACED, "Loop time of 1.23 on 4 procs for 200 steps"),
    ],
)
def test_a_sentence_after_the_data_may_have_numbers(load, rows, foot):
    assert load(f"{rows}\n{foot}\n").y.tolist() == Y


SHOPS = ["Ayr,12,310", "Bath,7,205", "Cork,15,372", "Derby,9,251", "Ely,21,498", "Fife,4,133"]
NUMBERED = [f"{i},{row.partition(',')[2]}" for i, row in enumerate(SHOPS, 1)]


@pytest.mark.parametrize(
    ("rows", "line"),
    [
        ([SHOPS[0], "East,12,310", *SHOPS[1:4], "North,31,828", *SHOPS[4:], "West,25,631", "All,68,1769"], 7),
        ([*NUMBERED, "East,34,887", "West,34,882", "All,68,1769"], 8),
        ([*NUMBERED, "East,19,515", "West,49,1254"], 8),
        ([*SHOPS[:3], "Day total,68,1769", *SHOPS[3:]], 5),
        (["1,120,3104", "2,73,2051", "3,155,3720", "4,98,2517", "5,211,4983", "All,658,16374"], 7),
    ],
    ids=["after a group of one", "groups and all", "groups", "in the middle", "rounded"],
)
def test_totals_in_other_places(refusal, rows, line):
    assert f"line {line}: this is a summary row" in refusal("\n".join(["shop,x,y", *rows, ""]))


def test_a_total_over_a_long_table(refusal):
    x, y = np.random.default_rng(0).uniform(1, 9, (2, 60_000)).round(2)
    rows = "".join(f"{a},{b}\n" for a, b in zip(x, y))
    assert "line 2: this is a summary row" in refusal(f"x,y\n{x.sum():.2f},{y.sum():.2f}\n{rows}")


@pytest.mark.parametrize("standards", [[5, 10, 15, 20, 50, 100], [10, 20, 30, 40, 100]])
def test_a_last_standard_may_be_the_sum_of_the_others(load, standards):
    random = np.random.default_rng(0)
    for _ in range(40):
        rows = "".join(f"{x},{random.normal(x / 100, 0.002):.3f}\n" for x in standards)
        assert load("x,y\n" + rows).n == len(standards)


def test_the_largest_counts_may_come_first(load):
    assert load("state,x,y\nA,3725,3953\nB,57,61\nC,71,73\nD,67,77\nE,81,88\n").n == 5
