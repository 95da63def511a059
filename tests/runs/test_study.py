import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import psutil
import pytest

import lsqlab
from lsqlab.experiments import EXPERIMENTS
from lsqlab.runs import shelf
from lsqlab.tables import taken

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
        stacked = study.tables[table]
        assert list(stacked)[:2] == ["n", "sigma"]
        cell = taken(stacked, (stacked["n"] == 25) & (stacked["sigma"] == 0.1))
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
