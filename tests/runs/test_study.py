import json
import signal
import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lsqlab
from lsqlab.experiments import EXPERIMENTS
from lsqlab.machine import memory
from lsqlab.runs import cells, shelf
from lsqlab.runs.stack import Stack
from lsqlab.tables import stacked, taken

SLOW = {
    "experiment": "montecarlo",
    "estimators": "ols,huber",
    "reps": 1500,
    "grid": {"seed": list(range(40))},
}
SLOW_FLAGS = [
    "--experiment",
    "montecarlo",
    "--estimators",
    "ols,huber",
    "--reps",
    "1500",
    "--grid",
    json.dumps(SLOW["grid"]),
]


@pytest.fixture(scope="module")
def unbroken():
    return lsqlab.study(workers=1, **SLOW)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_a_cell_equals_the_same_settings_run_alone(name):
    study = lsqlab.study(experiment=name, grid={"n": [20, 25], "sigma": [0.1, 1]}, seed=3)
    alone = getattr(lsqlab, name)(n=25, sigma=0.1, seed=3)
    for table, columns in alone.tables.items():
        whole = study.tables[table]
        assert list(whole)[:2] == ["n", "sigma"]
        cell = taken(whole, (whole["n"] == 25) & (whole["sigma"] == 0.1))
        np.testing.assert_equal({key: cell[key] for key in columns}, columns)
    np.testing.assert_equal({key: study.tables["summary"][key][2] for key in alone.summary}, alone.summary)


def test_lists_and_clashing_names_in_a_grid(cli):
    grid = '{noise: [gaussian, laplace], truth: [[1, 2], "sin(x)"]}'
    assert (
        cli("study", "--experiment", "biasvar", "--max-b", 2, "--grid", grid, "--out", "s.json").status == 0
    )
    table = lsqlab.load("s.json").tables["decomposition"]
    assert (table["noise"][-1], table["truth"][0], round(table["result_noise"][0], 9)) == (
        "laplace",
        "1.0,2.0",
        0.09,
    )
    assert cli("check", "s.json").status == 0


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        ("n=20,-1", "in grid, n is"),
        ("nn=1", "Did you mean"),
        ("reps=5,6", "does not use reps"),
        ("truth=x,z", "In the cell truth = z"),
        ("data=absent.csv", "cannot read it"),
    ],
)
def test_the_whole_grid_is_checked_before_any_work(cli, grid, message):
    status, _, err = cli("study", "--experiment", "sweep", "--grid", grid)
    assert (status, message in err, Path("runs").exists()) == (2, True, False)


def test_a_failed_cell_is_reported_and_the_others_finish():
    result = lsqlab.study(experiment="spline", df=10, grid={"n": [20, 5, 30]})
    assert result.summary == {"cells": 3, "failed": 1}
    assert ["from 2 to 5" in error for error in result.tables["summary"]["error"]] == [False, True, False]
    assert set(result.tables["points"]["n"]) == {20, 30}


def test_cells_are_reused_only_while_settings_data_and_code_stand(tmp_path, monkeypatch):
    (data := tmp_path / "points.csv").write_text("x,y\n1,2\n2,3\n4,9\n5,9\n")

    def reused(**keys):
        result = lsqlab.study(
            experiment="fit", data=data, grid={"b": [1, 2]}, cache=tmp_path / "cells", **keys
        )
        return result.provenance["cells_reused"]

    assert (reused(), reused(), reused(level=0.9)) == (0, 2, 0)
    data.write_text(data.read_text().replace("5,9", "5,8"))
    assert (reused(), reused()) == (0, 2)
    monkeypatch.setattr(shelf, "_code_version", lambda: b"another")
    assert reused() == 0


@pytest.mark.parametrize("key", ["predict", "test"])
def test_frames_in_memory_are_read_once_and_cached_by_content(tmp_path, key):
    frame = pd.DataFrame({"x": np.arange(20.0), "y": np.sin(np.arange(20.0))})

    def study(rows):
        return lsqlab.study(experiment="fit", data=frame, grid={"b": [2, 3]}, cache=tmp_path, **{key: rows})

    assert [study(rows).provenance["cells_reused"] for rows in (frame, frame, frame[:5])] == [0, 2, 0]
    with pytest.raises(lsqlab.LsqlabError, match="cannot be a table in memory"):
        lsqlab.study(experiment="fit", data=frame, grid={"predict": [frame, frame[:5]]})


def test_a_damaged_cell_is_run_again(tmp_path):
    keys = {"experiment": "fit", "grid": {"b": [1, 2, 3]}, "cache": tmp_path}
    first = lsqlab.study(**keys)
    damaged = next(tmp_path.iterdir())
    damaged.write_bytes(damaged.read_bytes()[:-50])
    second = lsqlab.study(**keys)
    np.testing.assert_equal(second.tables, first.tables)
    assert (second.provenance["cells_reused"], second.notes) == (2, first.notes)


COLUMNS = {"whole": [1, 2], "real": [1, 0.5], "text": ["a", "longer"], "truth": [True, False]}
PARTS = st.tuples(
    st.integers(1, 4), st.dictionaries(st.sampled_from(list(COLUMNS)), st.integers(0, 1), min_size=1)
)


@given(st.lists(PARTS, min_size=1, max_size=6), st.integers(0, 12))
def test_a_stack_equals_the_tables_stacked_at_once(parts, expected_rows):
    tables = [{name: np.full(rows, COLUMNS[name][i]) for name, i in picks.items()} for rows, picks in parts]
    stack = Stack(expected_rows)
    for table in tables:
        stack.add(table)
    found, expected = stack.table(), stacked(tables)
    np.testing.assert_equal(found, expected)
    assert [(name, each.dtype) for name, each in found.items()] == [
        (name, each.dtype) for name, each in expected.items()
    ]


def test_a_study_takes_the_memory_of_what_it_keeps():
    lsqlab.hat()
    tracemalloc.start()
    result = lsqlab.study(experiment="hat", n=10_000, grid={"seed": list(range(40))}, workers=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.25 * sum(column.nbytes for column in result.tables["points"].values())


def test_a_study_that_cannot_fit_is_refused_after_one_cell(monkeypatch, tmp_path):
    monkeypatch.setattr(memory, "free_memory", lambda: 10**9)
    grid = {"n": [100, 10**6], "seed": list(range(20))}
    with pytest.raises(lsqlab.LsqlabError, match=r"A study of 40 cells needs about 2\.\d GB"):
        lsqlab.study(experiment="hat", grid=grid, cache=tmp_path)
    assert len(list(tmp_path.iterdir())) == 1


def shrunk_mean(share):
    class Own:  # local, as a notebook's would be, so that no worker can import it
        def fit(self, x, y):
            self.level_ = share * y.mean()
            return self

        def predict(self, x):
            return np.full(len(x), self.level_)

    return Own()


OWN = {"experiment": "montecarlo", "reps": 20, "grid": {"n": [20, 25, 30, 35]}}


def test_a_users_estimators_run_on_processes_and_are_never_cached(cli, monkeypatch):
    monkeypatch.setattr(cells, "_SMALL_CELL", 0)
    estimators = {"own": shrunk_mean(0.5), "ols": "ols"}
    result = lsqlab.study(estimators=estimators, workers=2, cache="cells", **OWN)
    alone = lsqlab.montecarlo(estimators=estimators, reps=20, n=35)
    np.testing.assert_equal(
        result.tables["prediction"]["prediction_mse"][-2:], alone.tables["prediction"]["prediction_mse"]
    )
    assert (result.config["estimators"], Path("cells").exists()) == ({"own": "<memory>", "ols": "ols"}, False)
    result.save("s.json")
    assert "a user's own estimator" in cli("check", "s.json").out


def test_a_users_estimators_in_a_grid():
    keys = {"experiment": "montecarlo", "reps": 20}
    result = lsqlab.study(grid={"estimators": [{"half": shrunk_mean(0.5)}, {"all": shrunk_mean(1)}]}, **keys)
    assert result.config["grid"] == {"estimators": [{"half": "<memory>"}, {"all": "<memory>"}]}
    assert len(set(result.tables["prediction"]["prediction_mse"])) == 2
    with pytest.raises(lsqlab.LsqlabError, match="the same label"):
        lsqlab.study(grid={"estimators": [{"own": shrunk_mean(0.5)}, {"own": shrunk_mean(1)}]}, **keys)


def test_a_killed_study_resumes(cli, unbroken):
    process = subprocess.Popen(
        [sys.executable, "-m", "lsqlab", "study", *SLOW_FLAGS], stdout=subprocess.DEVNULL
    )
    wait_for(lambda: len(list(Path("runs").glob("cells/*.cell"))) >= 5)
    orphans = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    assert process.wait() == -signal.SIGKILL
    wait_for(lambda: not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in orphans))
    assert cli("study", *SLOW_FLAGS, "--out", "resumed.json").status == 0
    resumed = lsqlab.load("resumed.json")
    assert 5 <= resumed.provenance["cells_reused"] < 40
    np.testing.assert_equal(
        {name: resumed.tables[name] for name in ("summary", "performance")},
        {name: unbroken.tables[name] for name in ("summary", "performance")},
    )


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two workers on the loopback address, the workers in a folder of their own."""
    distributed = pytest.importorskip("distributed")
    (folder := tmp_path / "elsewhere").mkdir()
    with distributed.LocalCluster(
        n_workers=0, processes=True, host="127.0.0.1", dashboard_address=None
    ) as local:
        command = [
            sys.executable,
            "-m",
            "dask",
            "worker",
            local.scheduler_address,
            "--nthreads=1",
            "--no-nanny",
            "--no-dashboard",
            "--host=127.0.0.1",
        ]
        workers = [subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            wait_for(lambda: len(local.scheduler.workers) == 2)
            yield local.scheduler_address, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_a_cluster_gives_the_same_numbers_though_a_worker_is_killed(cli, cluster, unbroken):
    address, workers = cluster
    command = [
        sys.executable,
        "-m",
        "lsqlab",
        "study",
        *SLOW_FLAGS,
        "--scheduler",
        address,
        "--out",
        "s.json",
    ]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    wait_for(lambda: len(list(Path("runs").glob("cells/*.cell"))) >= 4)
    workers[0].kill()
    assert len(list(Path("runs").glob("cells/*.cell"))) < 40
    assert process.wait(120) == 0
    np.testing.assert_equal(lsqlab.load("s.json").tables["performance"], unbroken.tables["performance"])
    keys = {"n": 2000, "reps": 6000, "estimators": "ols,ridge", "df": 3}
    np.testing.assert_equal(
        lsqlab.montecarlo(scheduler=address, **keys).tables, lsqlab.montecarlo(**keys).tables
    )
    keys = {"n": 2000, "reps": 200, "estimators": "ols,spline", "max_b": 3, "dfs": [4]}
    np.testing.assert_equal(lsqlab.biasvar(scheduler=address, **keys).tables, lsqlab.biasvar(**keys).tables)
    keys = {"experiment": "fit", "data": {"x": [1, 2, 4, 5], "y": [2, 3, 9, 9]}, "grid": {"b": [1, 2]}}
    np.testing.assert_equal(lsqlab.study(scheduler=address, **keys).tables, lsqlab.study(**keys).tables)
    keys = OWN | {"estimators": {"own": shrunk_mean(0.5)}}
    np.testing.assert_equal(lsqlab.study(scheduler=address, **keys).tables, lsqlab.study(**keys).tables)


def test_a_study_shows_every_estimator_and_no_empty_rows():
    keys = {"experiment": "montecarlo", "reps": 20, "estimators": ["ols", "ols(select=bic)", "knn"]}
    result = lsqlab.study(**keys, grid={"n": [30, 40]})
    assert [view.table for view in result.views] == ["prediction", "selection"]
    rates = result.tables["selection"]["rate"]
    assert rates[result.views[1].rows].tolist() == rates[rates > 0].tolist()
    assert "knn" not in str(lsqlab.study(**keys, grid={"n": [30]}, measure="mse")).split("cell")[0]


@pytest.mark.parametrize("keys", [{"experiment": "fit"}, {"experiment": "montecarlo", "reps": 2}])
def test_a_study_says_in_how_many_cells_a_check_failed(keys):
    x = np.linspace(-1, 1, 60)
    data = {"x": x, "y": 3 * x**2 + np.random.default_rng(0).normal(0, 0.1, 60)}
    shown = " ".join(repr(lsqlab.study(data=data, grid={"b": [1, 2, 3]}, **keys)).split())
    assert "In 2 cells: The check for lack of fit failed." in shown


def test_a_study_says_when_a_cell_disagrees_with_theory(monkeypatch):
    keys = {"experiment": "montecarlo", "reps": 60, "grid": {"n": [20, 30]}, "workers": 1}
    assert "DISAGREE" not in repr(lsqlab.study(**keys))
    monkeypatch.setattr("lsqlab.simulation.theory.expected_rss", lambda *_: 100.0)
    assert "In 2 cells: Simulation and theory DISAGREE" in repr(lsqlab.study(**keys))
