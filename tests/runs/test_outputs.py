"""No output replaces an input, and a run replaces only a run."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import lsqlab

DATA = "x,y\n1,2\n2,3\n4,9\n5,9\n7,12\n"


@pytest.fixture
def data(cli, tmp_path, monkeypatch):
    """A data file with a table's name, which must come through every test unchanged."""
    monkeypatch.setenv("HOME", str(tmp_path))
    (path := Path("points.csv")).write_text(DATA)
    yield path
    assert path.read_text() == DATA


def refused(ran):
    return ran.status == 2 and ran.err.count("Error") == 1 and "Choose another name" in ran.err


@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize("spelling", ["{}", "~/{}", "absent/../{}", "same/{}"])
def test_no_link_or_spelling_hides_the_data(cli, data, link, spelling):
    Path("same").symlink_to(".")
    link(data, "other.svg")
    target = spelling.format("other.svg")
    cli("fit", "--data", data, "--out", "run.json")
    for command in (["fit", "--data", data, "--out"], ["fit", "--data", data, "--plot"]):
        assert refused(cli(*command, target))
    assert refused(cli("fit", "--data", data, "--export", spelling.format(".")))
    assert refused(cli("show", "run.json", "--plot", target))
    assert refused(cli("report", "run.json", "--out", target))
    for result in (lsqlab.fit(data=data), lsqlab.load("run.json")):
        for write in (result.save, result.plot):
            with pytest.raises(lsqlab.LsqlabError, match="Choose another name"):
                write(target)


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize("flags", [["--out", "points.csv"], ["--export", "."]])
@pytest.mark.parametrize("name", ["-", "/dev/stdin"])
def test_standard_input_is_an_input(data, piped, flags, name):
    with data.open() as file:
        source = {"input": DATA} if piped else {"stdin": file}
        command = [sys.executable, "-m", "lsqlab", "fit", "--data", name, *flags]
        ran = subprocess.run(command, capture_output=True, text=True, **source)
    assert (ran.returncode, "Choose another name" in ran.stderr) == (2, True)


@pytest.mark.parametrize("key", ["predict", "test"])
def test_further_files_are_inputs_and_move_with_the_run(cli, data, key):
    Path("train.csv").write_text(DATA)
    assert refused(cli("fit", "--data", "train.csv", f"--{key}", data, "--export", "."))
    assert not Path("coefficients.csv").exists()
    cli("fit", "--data", "train.csv", f"--{key}", data, "--out", "saved/run.json")
    assert json.loads(Path("saved/run.json").read_text())["config"][key] == "../points.csv"
    assert cli("check", "saved").status == 0


def test_a_grids_files_and_a_runs_moved_data_are_inputs(cli, data):
    Path("first.csv").write_text(DATA)
    assert refused(
        cli("study", "--experiment", "hat", "--grid", "data=first.csv,points.csv", "--export", ".")
    )
    cli("hat", "--data", "first.csv", "--out", "run.json")
    Path("first.csv").unlink()
    assert refused(cli("show", "run.json", "--export", "."))


def test_predict_spares_its_new_rows_and_the_training_data(cli, data):
    (table := Path("predictions.csv")).write_text(DATA)
    cli("fit", "--data", data, "--out", "a.json")
    cli("fit", "--data", table, "--out", "b.json")
    assert refused(cli("predict", "a.json", table, "--export", "."))
    assert refused(cli("predict", "b.json", "3", "--export", "."))
    piped = [sys.executable, "-m", "lsqlab", "fit", "--data", "-", "--out", "c.json"]
    subprocess.run(piped, input=DATA, text=True, capture_output=True, check=True)
    assert refused(cli("predict", "c.json", "3", "--export", "."))
    assert table.read_text() == DATA


def test_a_config_is_an_input(cli):
    (config := Path("points.csv")).write_text("n: 12\n")
    Path("p.svg").symlink_to(config)
    for flags in (["--out", config], ["--plot", "p.svg"], ["--export", "."]):
        assert refused(cli("hat", "--config", config, *flags))
    with pytest.raises(lsqlab.LsqlabError, match="also an input"):
        lsqlab.hat(config).plot("p.svg")
    assert config.read_text() == "n: 12\n"


@pytest.mark.parametrize("text", [DATA, '{"format": 1, "experiment": "trial A"}', "{", "[1]"])
def test_a_run_replaces_no_other_file(cli, text):
    Path("other.json").write_text(text)
    assert "not a saved run" in cli("hat", "--out", "other.json").err
    with pytest.raises(lsqlab.LsqlabError, match="not a saved run"):
        lsqlab.hat().save("other.json")
    assert Path("other.json").read_text() == text


@pytest.mark.parametrize(
    "edit",
    [str, lambda text: text[:300], lambda text: json.dumps(json.loads(text), sort_keys=True), lambda _: ""],
)
def test_a_run_replaces_a_run_in_any_state(cli, edit):
    cli("hat", "--out", path := Path("run.json"))
    path.write_text(edit(path.read_text()))
    assert cli("sweep", "--out", path).status == 0
    lsqlab.load(path).save(path)
    assert lsqlab.load(path).experiment == "sweep"


@pytest.mark.parametrize(
    "flags", [["--out", "a.svg", "--plot", "~/a.svg"], ["--out", "t/points.csv", "--export", "t"]]
)
def test_outputs_do_not_replace_each_other(cli, data, flags):
    assert "another output" in cli("hat", *flags).err


@pytest.mark.parametrize(
    "content", [DATA, "x,y,weight\n1,2,3\n", "dose,height\n1,2\n", "n: 20\n", "t,y,se\n1,2,3\n", "1,2\n"]
)
def test_a_file_that_the_run_does_not_know_is_spared_too(cli, content):
    """As when its data were read by pandas."""
    lsqlab.fit(data={"x": [1, 2, 4], "y": [2, 3, 7]}).save("run.json")
    Path("points.csv").write_text(content)
    for command, why in (
        ("report --out points.csv", "not a web page"),
        ("show --export .", "no earlier export"),
    ):
        ran = cli(*command.split(), "run.json")
        assert ran.status == 2 and why in ran.err
    assert Path("points.csv").read_text() == content and not Path("coefficients.csv").exists()


def test_an_export_or_a_report_of_another_run_is_replaced(cli):
    commands = [
        "fit --b 4 --predict 0.5 --out run.json",
        "sweep",
        "study --experiment fit --grid sigma=1,2",
        "hat",
        "montecarlo --reps 20",
        "study --experiment montecarlo --reps 20 --grid n=20,30",
        "ridge",
        "spline --n 20",
        "biasvar --reps 20",
        "fit --predictors 3 --estimator ols(select=bic)",
    ]
    assert [cli(*command.split(), "--export", "out").status for command in commands * 2] == [0] * 20
    assert [cli("report", "run.json", "--out", "page.html").status for _ in range(2)] == [0, 0]


def test_an_export_spares_a_file_that_is_no_table(cli):
    Path("points.csv").write_text("a" * 200_000)
    ran = cli("fit", "--export", ".")
    assert ran.status == 2 and "no earlier export" in ran.err
