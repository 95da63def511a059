"""Runs whose last digits depend on the processor."""

import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import lsqlab
from lsqlab.runs.compare import compare


def changed(run, name, column, by):
    table = run.tables[name]
    return replace(run, tables=run.tables | {name: table | {column: table[column] * by}})


def test_they_pass_on_another_blas_kernel(tmp_path):
    runs = [
        lsqlab.montecarlo(sigma=0, reps=50),
        lsqlab.montecarlo(sigma=0, reps=50, b=8, resample_x=True),
        lsqlab.biasvar(resample_x=True, max_b=28, reps=100),
        lsqlab.sweep(n=60, max_b=60),
        lsqlab.study(experiment="biasvar", resample_x=True, max_b=25, reps=100, grid={"sigma": [0.01, 1]}),
    ]
    for at, run in enumerate(runs):
        run.save(tmp_path / f"{at}.json")
    command = [sys.executable, "-m", "lsqlab", "check", tmp_path]
    done = subprocess.run(command, env=os.environ | {"OPENBLAS_CORETYPE": "Nehalem"}, capture_output=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize(
    ("name", "column"), [("decomposition", "variance"), ("pointwise", "variance"), ("decomposition", "total")]
)
def test_a_doubled_value_differs_in_every_row(name, column):
    run = lsqlab.biasvar(resample_x=True, max_b=25, reps=100)
    assert run.tables["decomposition"]["variance"].max() > 1e18
    assert len(list(compare(changed(run, name, column, 2), run))) == len(run.tables[name][column])


def test_a_row_with_no_sound_digit_excuses_no_other_and_may_not_have_been_sound():
    run = lsqlab.sweep(n=60, max_b=60)
    errors = run.tables["sweep"]["kfold"]
    assert np.nanmax(errors) > 1e25
    assert not list(compare(changed(run, "sweep", "kfold", np.where(errors > 1e25, 1e4, 1)), run))
    for by, rows in [(1.00001, errors < 1e10), (1e-25, np.isfinite(errors))]:
        assert len(list(compare(changed(run, "sweep", "kfold", np.where(rows, by, 1)), run))) == rows.sum()
