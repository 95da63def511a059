import multiprocessing
import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_info

import lsqlab
from lsqlab.machine import container
from lsqlab.machine.cluster import on_processes
from lsqlab.machine.parallel import Resources, computing, on_threads, users_settings
from tests.oracles import ROOT


def python(code, folder, **environment):
    settings = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONDONTWRITEBYTECODE": "1"} | environment
    ran = subprocess.run(
        [sys.executable, "-c", code], cwd=folder, env=settings, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr
    return ran.stdout.strip()


OVERLAPPING = """
import threading, numpy, threadpoolctl
from lsqlab.machine.blas import scipy_linalg
from lsqlab.machine.parallel import Resources, computing, on_threads

def counts(_=None):
    return {each["num_threads"] for each in threadpoolctl.threadpool_info()}

def second():
    with computing(Resources(2)):
        started.set(), first_ended.wait()
        list(on_threads(lambda _: scipy_linalg(), [1, 2]))
        print(counts(), *on_threads(counts, [1, 2]))

started, first_ended, other = threading.Event(), threading.Event(), threading.Thread(target=second)
before = counts()
with computing(Resources()):
    other.start(), started.wait()
first_ended.set(), other.join()
print(counts() == before)
with threadpoolctl.threadpool_limits(3):
    with computing(Resources()):
        print(counts())
    print(counts())
"""


def test_blas_has_one_thread_until_the_last_run_ends_and_then_the_hosts(tmp_path):
    if not threadpool_info():
        pytest.skip("this BLAS has no thread count")
    assert python(OVERLAPPING, tmp_path, OPENBLAS_NUM_THREADS="2").splitlines() == [
        "{1} {1} {1}",
        "True",
        "{1}",
        "{3}",
    ]


@pytest.mark.parametrize("elsewhere", [on_threads, lambda work, items: on_processes(work, None, items)])
def test_a_users_code_runs_under_the_users_error_settings(elsewhere):
    def settings(*_):
        with users_settings():
            theirs = np.geterr()["divide"]
        return theirs, np.geterr()["divide"]

    with np.errstate(divide="raise"), computing(Resources(2)), computing(Resources(2)):
        assert list(elsewhere(settings, [1, 2])) == [("raise", "ignore")] * 2


def test_what_cannot_be_pickled_runs_in_this_process():
    with computing(Resources(2)):
        found = on_processes(lambda lock, item: (item, os.getpid()), threading.Lock(), [1, 2])
        assert list(found) == [(1, os.getpid()), (2, os.getpid())]


def test_a_study_runs_inside_a_pool():
    keys = {"experiment": "montecarlo", "n": 3000, "grid": {"seed": [1, 2, 3]}, "workers": 2}
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        result = pool.apply(lsqlab.study, kwds=keys)
    assert result.summary == {"cells": 3, "failed": 0}


KERNEL = """
import parts
from lsqlab.machine.compiled import inline, kernel

step = inline(parts.step)

@kernel("f8(f8)")
def loop(x):
    return step(x)
"""
CALL = "from loops import loop; print(loop(1.0), len(loop.stats.cache_hits))"


@pytest.fixture
def kernels(tmp_path):
    (tmp_path / "loops.py").write_text(KERNEL)
    (tmp_path / "parts.py").write_text("def step(x):\n    return x + 1\n")
    return tmp_path


def test_compiled_code_is_reused_until_a_function_inside_it_is_edited(kernels):
    assert [python(CALL, kernels) for _ in range(2)] == ["2.0 0", "2.0 1"]
    (kernels / "parts.py").write_text("def step(x):\n    return x + 2\n")
    assert python(CALL, kernels) == "3.0 0"


def test_a_kernel_runs_where_no_folder_can_be_written(kernels):
    (blocked := kernels / "__pycache__").write_text("")  # a file stops even root from making the folder
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    assert python(CALL, kernels, **places) == "2.0 0"


VERSION_1 = {
    "self": "4:memory:/job/step\n2:cpu,cpuacct:/job/step\n",
    "memory/job/step/memory.limit_in_bytes": "9223372036854771712",
    "memory/job/step/memory.usage_in_bytes": "250000000",
    "memory/job/memory.limit_in_bytes": "300000000",
    "memory/job/memory.usage_in_bytes": "250000000",
    "memory/job/memory.stat": "inactive_file 0\ntotal_inactive_file 40000000\ntotal_active_file 10000000\n",
    "cpu/job/step/cpu.cfs_quota_us": "-1",
    "cpu/job/step/cpu.cfs_period_us": "100000",
    "cpu/job/cpu.cfs_quota_us": "50000",
    "cpu/job/cpu.cfs_period_us": "100000",
}
VERSION_2 = {
    "self": "0::/job\n",
    "job/memory.max": "max\n",
    "job/memory.current": "250000000\n",
    "job/cpu.max": "max 100000\n",
    "memory.max": "300000000\n",
    "memory.current": "250000000\n",
    "memory.stat": "anon 200000000\ninactive_file 40000000\nactive_file 10000000\n",
    "cpu.max": "50000 100000\n",
}


@pytest.mark.parametrize("files", [VERSION_1, VERSION_2])
def test_a_containers_limits_are_honoured(tmp_path, monkeypatch, request, files):
    for name, text in files.items():
        Path(tmp_path, name).parent.mkdir(parents=True, exist_ok=True)
        Path(tmp_path, name).write_text(text)
    monkeypatch.setattr(container, "ROOT", tmp_path)
    monkeypatch.setattr(container, "MEMBERSHIP", tmp_path / "self")
    container.cores_allowed.cache_clear()
    request.addfinalizer(container.cores_allowed.cache_clear)
    assert (Resources().cores, Resources(workers=3).cores) == (1, 3)
    with pytest.raises(lsqlab.LsqlabError, match="and 100 MB is free"):
        lsqlab.hat(n=2_000_000)


@pytest.mark.parametrize("workers", [1, 2, 5])
def test_results_and_errors_come_in_order_and_few_items_are_taken_ahead(workers):
    taken, done = [], []

    def work(item):
        time.sleep(0.002 * (item % 3))
        done.append(item)
        if item in (20, 21):
            raise ValueError(item)
        return item

    with computing(Resources(workers)):
        results = on_threads(work, (taken.append(item) or item for item in range(1000)))
        assert [next(results) for _ in range(20)] == list(range(20))
        with pytest.raises(ValueError, match="20"):
            next(results)
    assert len(taken) <= 21 + 3 * workers and len(set(done)) == len(done)
