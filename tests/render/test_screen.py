"""What is printed by default, and how the rest is asked for."""

import io
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.console import Console

import lsqlab
from lsqlab.record import Record, View
from lsqlab.render import terminal
from lsqlab.render.cells import formatted, shown
from lsqlab.render.contents import Request, chosen_notes
from lsqlab.runs import store
from lsqlab.tables import digits_to_reproduce
from tests.oracles import ROOT


def height(*texts):
    """Lines on a terminal 80 columns wide."""
    return sum(max(1, -(-cell_len(line) // 80)) for text in texts for line in text.splitlines())


def printed(record, request=Request()):  # noqa: B008
    out = Console(file=io.StringIO(), width=80, color_system=None)
    terminal.print_page(out, terminal.page(out, record, request))
    return out.file.getvalue().rstrip()


def made_up(rows=3, **more):
    tables = {
        "first": {"b": np.arange(rows), "loocv": np.linspace(1, 2, rows)},
        "second": {"term": np.array(["1", "x"]), "estimate": np.array([1.5, np.nan])},
        "raw": {"row": np.arange(300), "y": np.arange(300) + 0.5},
    }
    views = [
        View("", None, [], "Mind the gap."),
        View("First", "first", ["b", "loocv"], marks={"loocv": rows - 2}),
        View("Second", "second", ["term", "estimate"], extra=True),
        View("Second again", "second", ["term"], extra=True, name="again"),
    ]
    return Record({"n": 3}, tables, views, experiment="fit", **more)


def test_extra_views_wait_to_be_asked_for():
    text = printed(made_up())
    assert "First" in text
    assert "Second" not in text
    assert text.endswith("--table NAME: second, again, raw")


@pytest.mark.parametrize(
    ("name", "titles"),
    [("second", ["Second"]), ("again", ["Second again"]), ("raw", ["raw"])],
)
def test_a_named_table_is_printed_after_the_opening_warning(name, titles):
    for text in (printed(made_up(), Request([name])), printed(made_up(config={"tables": [name]}))):
        lines = text.splitlines()
        assert lines[0] == "Mind the gap."
        assert re.findall(r"^(First|Second again|Second|raw)\b", text, re.MULTILINE) == titles


def test_a_table_with_no_view_is_printed_whole_or_glimpsed():
    assert "299.500" in printed(made_up(), Request(["raw"]))
    text = printed(made_up(), Request(everything=True))
    assert "Second again" in text
    assert "raw (10 of 300 rows)" in text


def test_a_cut_table_says_so_and_keeps_its_ends_and_its_mark():
    text = printed(made_up(rows=101))
    kept = [int(b) for b in re.findall(r"^ *(\d+) +\*?[12]\.\d+$", text, re.MULTILINE)]
    assert height(text) == 45
    assert f"First ({len(kept)} of 101 rows)" in text
    assert {0, 99, 100} <= set(kept)
    assert text.endswith("--table NAME: first, second, again, raw")


def test_a_cut_table_keeps_every_estimator():
    table = {"estimator": np.repeat(["p", "q", "r"], 30), "term": np.tile(np.arange(30), 3).astype(str)}
    columns = shown(Record({}, {"t": table}, []), View("T", "t", list(table), keys=2), most=7).columns
    assert columns[0].cells == ["p", "p", "q", "q", "r", "r"]


@given(st.lists(st.integers(0, 60), min_size=1, max_size=9))
def test_any_tables_fit_one_screen_and_the_first_stays(counts):
    tables = {f"t{at}": {"k": np.arange(count)} for at, count in enumerate(counts)}
    views = [View(f"Table {name}", name, ["k"], "A sentence.") for name in tables]
    text = printed(Record({}, tables, [*views, View("", None, [], "The last word.")]))
    assert height(text) <= 45
    assert text.startswith("Table t0")
    assert "The last word." in text


def test_single_values_become_a_sentence_before_they_are_left_out():
    summary = {"n": 392, "rank": 6, "residual_df": 386, "r_squared": 0.7352, "f": 214.35, "f_p": 0.0}
    views = [View("T", "t", ["k"], "Words. " * 11 * 33), View("Fit", None, list(summary), "It fits.")]
    text = printed(Record(summary, {"t": {"k": np.arange(2)}}, views))
    assert height(text) <= 45
    assert "Fit: n 392, rank 6, residual df 386, R² 0.7352, F 214.35, p of F < 1e-16. It" in text


def test_spare_columns_go_before_a_table_is_split():
    names = ["estimate", "se", "t", "p", "ci_low", "ci_high", "vif"]
    table = {"term": np.array(["a" * 24])} | {name: np.array([-0.123456]) for name in names}
    record = Record({}, {"c": table}, [View("C", "c", list(table), spare=["vif", "t"])])
    usual, whole = printed(record), printed(record, Request(["c"]))
    assert usual.count("term") == 1
    assert "VIF" not in usual
    assert " t " in usual
    assert usual.endswith("NAME: c")
    assert "VIF" in whole


def test_routine_notes_share_a_line():
    notes = ["Read as UTF-8.", "Look out!", "Left out 2 rows.", "Dull."]
    record = made_up(notes=notes, routine={notes[0]: "UTF-8", notes[2]: "2 rows dropped", notes[3]: ""})
    assert chosen_notes(record, Request()) == ["Look out!", "UTF-8; 2 rows dropped."]
    assert chosen_notes(record, Request(everything=True)) == notes


def test_an_undefined_value_is_explained_only_where_it_is_printed():
    note = "Undefined values in estimate: for a reason."
    record = made_up(notes=[note], routine={note: ""})
    assert chosen_notes(record, Request()) == []
    assert chosen_notes(record, Request(["second"]))[0].startswith("Undefined values in estimate: ")


def test_values_that_follow_from_an_undefined_one_get_no_note_of_their_own():
    rows = {"origin": [1, 2, 3, 1, 2], "u": [1, 2, 4, 3, 7], "y": [3, 5, 4, 9, 9]}
    result = lsqlab.fit(data=rows, formula="y ~ origin + u + I(2*u)", predict={"origin": [3], "u": [2]})
    notes = [note for note in chosen_notes(result, Request(["coefficients"])) if note.startswith("Undefined")]
    assert [note.split(":")[0] for note in notes] == ["Undefined values in se"]
    assert re.search(r"^ +3 +2 +\d", str(result), re.MULTILINE)


def test_an_unknown_table_is_refused_but_the_run_is_kept(cli):
    status, out, err = cli("fit", "--table", "coeficients", "--out", "run.json")
    assert (status, out) == (2, "")
    assert "Did you mean 'coefficients'?" in err
    assert "Saved run.json" in err
    assert "Coefficients" in cli("show", "run.json").out


def test_a_config_names_its_tables_and_the_saved_run_remembers(cli):
    Path("c.yaml").write_text("tables: [points, sweep]\n")
    status, out, err = cli("fit", "--config", "c.yaml", "--n", 8, "--out", "run.json")
    assert status == 0
    assert "Coefficients" not in out
    assert "`tables` names 'sweep', which this run does not have" in err
    assert cli("show", "run.json").out == out
    assert "Coefficients" in cli("show", "run.json", "--table", "coefficients").out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--all", "--table", "points"], "--all and --table contradict"),
        (["--json", "--format", "latex"], "--json and --format contradict"),
        (["--b", 2, "--b", 3], "--b is given 2 times"),
        (["--plot", "a.png", "--plot", "b.png"], "--plot is given 2 times"),
    ],
)
def test_flags_that_cannot_all_hold_are_refused(cli, flags, message):
    status, _, err = cli("fit", *flags)
    assert status == 2
    assert message in err


def test_every_value_of_a_repeated_flag_counts(cli):
    Path("d.csv").write_text("a,b,y\n1,2,3\n2,1,5\n4,4,4\n5,-8,1\n6,-9,2\n7,1,9\n8,3,7\n")
    flags = ["--x", "a", "--x", "b", "--missing=-8", "--missing=-9"]
    assert cli("fit", "--data", "d.csv", *flags, "--out", "run.json").status == 0
    run = lsqlab.load("run.json")
    assert (run.tables["coefficients"]["term"].tolist(), run.summary["n"]) == (["1", "a", "b"], 5)
    cli("sweep", "--sizes", "1,2", "--sizes", 5, "--out", "run.json")
    assert lsqlab.load("run.json").tables["sweep"]["b"].tolist() == [1, 2, 5]


@pytest.mark.parametrize("path", sorted((ROOT / "configs").glob("*.yaml")), ids=lambda path: path.stem)
def test_a_lesson_fills_one_screen_and_has_all_that_it_names(cli, path):
    experiment = re.search(r"# Run: lsqlab (\w+)", path.read_text(encoding="utf-8"))[1]
    status, out, err = cli(experiment, "--config", path, "--plot", "lesson.svg")
    assert status == 0
    assert height(out, err) <= 45
    assert max(map(cell_len, out.splitlines())) <= 80
    assert not re.search(r"` names |\d of \d+ rows\)", out + err)


@pytest.mark.parametrize("path", sorted((ROOT / "runs/baseline").glob("*.json")), ids=lambda path: path.stem)
def test_a_baseline_prints_on_one_screen(cli, path):
    status, out, err = cli("show", path)
    assert status == 0
    assert height(out, err) <= 45


def test_a_saved_study_leaves_out_what_only_a_lone_run_draws(tmp_path):
    result = lsqlab.study(experiment="montecarlo", grid={"n": [10, 20]}, reps=20)
    result.save(tmp_path / "run.json")
    saved = lsqlab.load(tmp_path / "run.json")
    assert result.tables.keys() - saved.tables.keys() == {"intervals", "noise_histogram"}
    assert any("leaves out `intervals`" in note for note in saved.notes)


def test_the_constant_is_named_except_in_the_demo(cli):
    assert re.search(r"^constant +0\.5 +0\.4978", cli("montecarlo").out, re.MULTILINE)
    assert re.search(r"^1 +0\.5 +0\.4978", cli("demo").out, re.MULTILINE)
    assert " b  n − b  training MSE" in cli("demo").out
    text = repr(lsqlab.fit(data={"constant": [1, 2, 4, 5], "y": [1, 3, 2, 6]}))
    assert re.findall(r"^(\(?constant\)?)  ", text, re.MULTILINE) == ["(constant)", "constant"]


@pytest.mark.parametrize(
    ("name", "value", "text"),
    [("p", 0.0, "< 1e-16"), ("f_p", 9e-17, "< 1e-16"), ("p", 2e-16, "2.0e-16"), ("x_p", 0.0, "0")],
)
def test_a_tiny_p_is_a_bound(name, value, text):
    assert formatted(name, value) == text


@pytest.mark.parametrize(
    ("unit", "origin", "x", "texts"),
    [
        ("days", "2024-02-27", [0, 3], ["2024-02-27", "2024-03-01"]),
        ("days", "2024-02-27", [1 / 3, -1], ["2024-02-27 08:00", "2024-02-26 00:00"]),
        ("seconds", "1969-12-31T23:59:58", [1, 3], ["1969-12-31 23:59:59", "1970-01-01 00:00:01"]),
        ("seconds", "00:00:00", [35_100, 90_061.5], ["09:45:00", "25:01:01.500"]),
        ("days", "2024-02-27", [np.nan, 1e30], ["–", "1e+30"]),
    ],
)
def test_dates_print_as_dates(unit, origin, x, texts):
    summary = {"x_name": "Day", "x_unit": unit, "x_origin": origin}
    record = Record(summary, {"predictions": {"x": np.array(x)}}, [])
    column = shown(record, View("", "predictions", ["x"])).columns[0]
    assert (column.label, column.cells) == ("Day", texts)


def test_a_prediction_is_printed_at_the_date_that_was_asked_for(cli):
    Path("d.csv").write_text("day,y\n2024-01-05,1\n2024-01-09,3\n2024-02-01,4\n2024-03-07,9\n")
    out = cli("fit", "--data", "d.csv", "--predict", "2024-02-29").out
    assert re.search(r"^2024-02-29  ", out, re.MULTILINE)


def test_the_printed_coefficients_of_a_quartic_in_years_give_its_curve(cli):
    years = np.arange(1961, 2021)
    y = 50 + np.sin((years - 1961) / 12) + 0.1 * np.cos(years * 7.0)
    result = lsqlab.fit(data={"year": years, "y": y}, b=5)
    store.save(result, "run.json")
    out = cli("show", "run.json").out
    coefficients = re.findall(r"^(?:constant|year(?:\*\*\d)?|x(?:\*\*\d)?)  +(\S+)", out, re.MULTILINE)
    assert len(coefficients) == 5
    curve = np.polynomial.polynomial.polyval(years.astype(float), list(map(float, coefficients)))
    np.testing.assert_allclose(curve, result.tables["points"]["fitted"], atol=1e-3)


def test_ordinary_coefficients_keep_six_digits():
    assert digits_to_reproduce(np.array([0.5, -1.1, 0.6]), np.ones(3), 2.0) == 6
    assert digits_to_reproduce(np.array([0.0]), np.ones(1), 0.0) == 6


def cells_of(view, name):
    return next(column.cells for column in view.columns if column.name == name)


def test_a_cut_keeps_the_row_that_the_caption_names_and_its_rivals():
    terms, owners = np.repeat(["1", "a", "b", "c"], 2), np.tile(["one", "two"], 4)
    record = Record({}, {"t": {"term": terms, "estimator": owners, "mse": np.arange(8.0)}}, [])
    view = View("T", "t", ["term", "estimator", "mse"], keys=2, named=[7])
    assert cells_of(shown(record, view, 5), "term") == ["a", "a", "c", "c"]
    assert cells_of(shown(record, view, 1), "estimator") == ["two"]


def test_a_cut_study_keeps_every_cell_of_fewer_terms():
    table = {"n": np.repeat([10, 20, 30], 3), "term": np.tile(["1", "a", "b"], 3), "mse": np.arange(9.0)}
    cut = shown(Record({}, {"t": table}, []), View("T", "t", list(table), keys=2), 4)
    assert cells_of(cut, "n") == ["10", "20", "30"]
    assert cells_of(cut, "term") == ["a"] * 3


def test_a_split_table_keeps_a_short_heading_beside_its_quantity():
    result = lsqlab.montecarlo(estimators="ols,ols(covariance=bootstrap)", reps=20, b=2)
    text = printed(result, Request(["standard_errors"]))
    headings = [line.split()[2] for line in text.splitlines() if line.startswith("term")]
    assert len(headings) > 1
    assert not {"MCSE", "exact"} & set(headings)


def test_a_view_prints_its_own_date_columns():
    record = Record({}, {"t": {"x_end": np.array([2.0])}}, [])
    view = View("T", "t", ["x_end"], dates={"x_end": ("days", "2020-02-28")})
    assert cells_of(shown(record, view), "x_end") == ["2020-03-01"]
