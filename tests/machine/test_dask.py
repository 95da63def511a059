import os
import subprocess
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

from lsqlab import LsqlabError
from lsqlab.machine import dask_cluster
from lsqlab.machine.cluster import on_processes
from lsqlab.machine.parallel import Resources, computing, users_settings

distributed = pytest.importorskip("distributed")


class Cluster:
    """A scheduler and its workers, each a process of its own on the loopback address."""

    def __init__(self, folder):
        self.folder, self.processes = folder, []
        self.scheduler = self.start("scheduler", "--port=0", "--dashboard-address=127.0.0.1:0")
        with distributed.Client(scheduler_file=folder / "address.json", set_as_default=False) as client:
            self.address = client.scheduler.address

    def start(self, role, *flags, first="pass"):
        code = f"import sys; {first}; from distributed.cli.dask_{role} import main; main()"
        common = ["--host=127.0.0.1", "--no-dashboard", "--scheduler-file=address.json"]
        command = [sys.executable, "-c", code, *common, *flags]
        self.processes.append(subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL))
        return self.processes[-1]

    def worker(self, first="pass"):
        process = self.start(
            "worker", "--nthreads=1", "--no-nanny", "--dashboard-address=127.0.0.1:0", first=first
        )
        with distributed.Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(1, timeout=120)
        return process

    def map(self, function, shared=None, count=2):
        with computing(Resources(scheduler=self.address)):
            yield from on_processes(function, shared, range(count))


@pytest.fixture
def cluster(tmp_path):
    found = Cluster(tmp_path)
    yield found
    for process in found.processes:
        process.kill()
        process.wait()


@pytest.mark.parametrize(
    ("first", "words"),
    [
        ("sys.modules['lsqlab'] = None", "and no lsqlab"),
        ("import lsqlab.version; lsqlab.version.__version__ = '0.1.0'", "and lsqlab 0.1.0"),
        (
            "import distributed.versions as v; v.get_system_info = lambda: {'python': '3.99.1.final.0'}",
            "has Python 3.99 and",
        ),
    ],
)
def test_an_unfit_worker_is_named(cluster, first, words):
    cluster.worker(first)
    with pytest.raises(LsqlabError, match=f"The worker tcp://127.0.0.1.* {words}"):
        list(cluster.map(lambda *_: 0))


@pytest.mark.parametrize(
    ("lost", "words"), [("worker", "has no workers"), ("scheduler", "no longer answers")]
)
def test_a_cluster_that_cannot_finish_says_so(cluster, monkeypatch, capfd, lost, words):
    processes = {"worker": cluster.worker(), "scheduler": cluster.scheduler}
    results = cluster.map(lambda *_: time.sleep(0.1), count=1000)
    next(results)
    monkeypatch.setattr(dask_cluster, "PATIENCE_SECONDS", 2)
    processes[lost].kill()
    with pytest.raises(LsqlabError, match=words):
        list(results)
    assert capfd.readouterr().err == ""


def test_a_users_objects_travel_or_get_one_message(cluster, tmp_path, monkeypatch):
    class Own:
        def divide(self):
            with users_settings():
                return np.geterr()["divide"], os.getpid()

    worker = cluster.worker()
    with np.errstate(divide="raise"):
        assert list(cluster.map(lambda own, _: own.divide(), Own())) == [("raise", worker.pid)] * 2
    with pytest.raises(LsqlabError, match="cannot be sent"):
        list(cluster.map(lambda *_: 0, threading.Lock()))
    (here := Path(tmp_path, "here")).mkdir()
    (here / "only_here.py").write_text("class Own: ...")
    monkeypatch.syspath_prepend(here)
    with pytest.raises(LsqlabError, match="No module named 'only_here'"):
        list(cluster.map(lambda *_: 0, __import__("only_here").Own()))
