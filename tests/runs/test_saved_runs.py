import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import lsqlab
from lsqlab.experiments import EXPERIMENTS
from lsqlab.quantities import quantity
from lsqlab.record import abridged
from lsqlab.runs.compare import apart_from_additions, compare
from tests.oracles import ROOT

BASELINES = sorted((ROOT / "runs/baseline").glob("*.json"))
RELEASED = sorted((ROOT / "tests/runs/released").iterdir())
RELEASED_MODELS = [path for path in RELEASED if json.loads(path.read_bytes()).get("model")]


def strict(text):
    return json.loads(text, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_a_run_saves_loads_exports_and_reruns(cli, name):
    status, out, _ = cli(name, "--json", "--export", "tables")
    (path,) = Path("runs").iterdir()
    assert (status, strict(out)) == (0, strict(path.read_text()))
    loaded, fresh = lsqlab.load(path), getattr(lsqlab, name)()
    np.testing.assert_equal(loaded.tables, fresh.tables)
    np.testing.assert_equal(getattr(lsqlab, name)(loaded.config).summary, fresh.summary)
    assert cli("show", path).out == cli(name, "--no-save").out
    assert cli("check", path).status == 0
    for table, columns in fresh.tables.items():
        rows = list(csv.DictReader(Path("tables", f"{table}.csv").read_text().splitlines()))
        for column, values in columns.items():
            assert quantity(column).meaning, f"{column} is not in the glossary"
            if values.dtype.kind in "fi":
                np.testing.assert_array_equal([float(row[column] or "nan") for row in rows], values)
    assert all(quantity(key).meaning for key in fresh.summary)


def test_runs_never_overwrite_each_other(cli):
    for _ in range(4):
        cli("hat")
    assert len(list(Path("runs").iterdir())) == cli("list").out.count("hat  ") == 4


def test_a_failed_write_keeps_the_old_file(cli, monkeypatch):
    cli("hat", "--out", "run.json")
    before = Path("run.json").read_bytes()

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "replace", full_disk)
    status, _, err = cli("sweep", "--out", "run.json")
    assert (status, Path("run.json").read_bytes(), [path.name for path in Path().iterdir()]) == (
        2,
        before,
        ["run.json"],
    )
    assert "No space left" in err


def test_a_long_table_keeps_its_most_influential_rows(tmp_path):
    result = lsqlab.hat(n=25_000, noise="student_t")
    result.save(tmp_path / "run.json")
    loaded, points = lsqlab.load(tmp_path / "run.json"), result.tables["points"]
    assert (len(points["row"]), len(set(loaded.tables["points"]["row"]))) == (25_000, 10_000)
    assert set(points["row"][np.argsort(points["cooks_distance"])[-100:]]) <= set(
        loaded.tables["points"]["row"]
    )
    assert any("keeps 10,000 of the 25,000" in note for note in loaded.notes)


def test_every_config_has_a_baseline():
    assert [path.stem for path in BASELINES] == [
        path.stem for path in sorted((ROOT / "configs").glob("*.yaml"))
    ]
    for path in BASELINES:
        saved = lsqlab.load(path)
        fresh = getattr(lsqlab, saved.experiment)(ROOT / "configs" / f"{path.stem}.yaml")
        # Defaults come and go between releases, so what is not set alike must give the same numbers.
        assert all(fresh.config.get(key, value) == value for key, value in saved.config.items()), path.stem
        assert apart_from_additions(compare(saved, abridged(fresh)), saved, fresh)[0] == [], path.stem


@pytest.mark.parametrize("path", BASELINES, ids=lambda path: path.stem)
def test_any_number_changed_by_one_part_in_100000_is_found(path):
    run = lsqlab.load(path)
    for name, table in run.tables.items():
        for column, values in table.items():
            if values.dtype.kind == "f":
                one = replace(run, tables={name: table})
                found = compare(replace(run, tables={name: table | {column: values * (1 + 1e-5)}}), one)
                rounding = max(quantity(column).bound, 1e-5 * np.fmax.reduce(abs(values), initial=0.0))
                assert {int(each.row.split()[0]) - 1 for each in found} >= set(
                    np.flatnonzero(abs(values) > rounding)
                ), column


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (
            lambda run: run["tables"]["sweep"]["loocv"].__setitem__(2, 0.081838),
            "sweep, row 3 (b = 3), loocv: saved 0.081838, new 0.081837",
        ),
        (lambda run: run["tables"]["sweep"]["aic"].__setitem__(0, None), "aic: saved nan"),
        (
            lambda run: [column.pop() for column in run["tables"]["sweep"].values()],
            "saved 11 rows, new 12 rows",
        ),
        (lambda run: run["tables"]["sweep"].pop("gcv"), "sweep, gcv: saved missing"),
        (lambda run: run["tables"].pop("curve"), "curve: saved missing"),
        (lambda run: run["tables"].update(extra={}), "extra: saved present, new missing"),
        (lambda run: run["summary"].update(best_b=4), "summary, best_b: saved 4, new 3"),
    ],
)
def test_check_names_a_difference_and_update_mends_it(cli, edit, words):
    cli("sweep", "--out", path := Path("runs/baseline/a.json"))
    edit(run := json.loads(path.read_text()))
    path.write_text(json.dumps(run))
    status, out, _ = cli("check")
    assert status == 1
    assert words in out
    assert (cli("check", "--update").status, cli("check").status) == (0, 0)


def test_rounding_errors_are_held_to_a_bound():
    run = lsqlab.hat()
    found = [
        list(compare(replace(run, summary=run.summary | {"idempotence_error": size}), run))
        for size in (9e-15, 1e-3)
    ]
    assert [len(each) for each in found] == [0, 1]


def test_check_fails_when_it_finds_nothing(cli):
    Path("runs/baseline").mkdir(parents=True)
    status, _, err = cli("check")
    assert status == 2
    assert "found no saved runs" in err


def test_a_moved_project_checks_and_changed_data_do_not(cli, tmp_path, monkeypatch):
    Path("old").mkdir()
    Path("old/points.csv").write_text("x,y,note\n1,2,a\n2,3,b\n4,9,c\n5,9,d\n")
    monkeypatch.chdir("old")
    cli("fit", "--data", "points.csv", "--out", "runs/baseline/a.json")
    assert str(tmp_path) not in Path("runs/baseline/a.json").read_text()
    shutil.copy("runs/baseline/a.json", "copy.json")
    assert cli("check", "copy.json").status == 0
    monkeypatch.chdir(tmp_path)
    data = Path("old").rename("new") / "points.csv"
    assert cli("check", "new/runs").status == 0
    data.write_text(data.read_text().replace(",a", ",z"))
    status, out, _ = cli("check", "new/runs")
    assert (status, "data file changed" in out) == (1, True)
    data.unlink()
    assert cli("check", "new/runs").status == 1


@pytest.mark.parametrize(
    ("text", "words"),
    [("{", "not a saved run"), ('{"format": 3}', "Upgrade lsqlab"), ('{"format": 1}', "config")],
)
def test_a_file_that_is_no_run(cli, text, words):
    Path("run.json").write_text(text)
    status, _, err = cli("show", "run.json")
    assert (status, words in err) == (2, True)


def test_diff(cli):
    cli("sweep", "--out", "a.json")
    cli("sweep", "--seed", 12, "--out", "b.json")
    assert "the same" in cli("diff", "a.json", "a.json").out
    assert "config, seed: first 11, second 12" in cli("diff", "a.json", "b.json").out


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: path.stem)
def test_a_released_format_opens_whole(cli, path):
    status, out, _ = cli("show", path, "--json", "--plot", "p.svg")
    assert (status, strict(out)) == (0, strict(path.read_text(encoding="utf-8")))


@pytest.mark.parametrize("path", RELEASED_MODELS, ids=lambda path: path.stem)
def test_a_released_model_predicts_what_it_did(path):
    run = lsqlab.load(path)
    found, saved = run.predict(run.config["predict"]), run.tables["predictions"]
    assert np.isfinite(saved["predicted"]).all()
    for name in ("predicted", "se", "ci_low", "ci_high", "pi_low", "pi_high"):
        np.testing.assert_allclose(found[name], saved[name], rtol=1e-9)


@pytest.mark.parametrize("unit", [1, 1e-6, 1e6])
def test_a_fit_that_blew_up_hides_no_change_in_the_other_rows(unit):
    run = lsqlab.biasvar(resample_x=True, max_b=25, reps=100, truth=[unit, -unit], sigma=0.3 * unit)
    table = run.tables["decomposition"]
    assert np.nanmax(table["variance"]) > 1e15 * unit**2
    by = np.where(table["total"] < 1e15 * unit**2, 1.001, 2)  # a larger one has lost digits of its own
    for column in ("variance", "total", "test_mse", "variance_mcse"):
        changed = replace(run, tables=run.tables | {"decomposition": table | {column: table[column] * by}})
        assert len(list(compare(changed, run))) == np.isfinite(table[column]).sum(), column


def test_one_cell_or_point_hides_no_change_in_another():
    study = lsqlab.study(experiment="hat", grid={"sigma": [0.1, 1e15]})
    far = lsqlab.fit(b=8, predict=[0, 0.5, 1e4])
    for run, name, column in [(study, "points", "residual"), (far, "predictions", "predicted")]:
        table = run.tables[name]
        changed = replace(run, tables=run.tables | {name: table | {column: table[column] * 1.001}})
        assert len(list(compare(changed, run))) == len(table[column])


def test_the_rounding_of_large_data_is_no_difference():
    run = lsqlab.sweep(truth=[3e6, 1e6], sigma=0, max_b=4)
    table = run.tables["sweep"]
    moved = table["test_mse"] + 1e-18  # the square of 3e6's last bits
    assert not list(compare(replace(run, tables=run.tables | {"sweep": table | {"test_mse": moved}}), run))
