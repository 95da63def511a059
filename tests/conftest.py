import os
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import settings

from lsqlab.cli.app import run

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


def pytest_make_parametrize_id(val):
    """Zipped bytes hold the time, and parallel workers must agree on every test's name."""
    return "bytes" if isinstance(val, bytes) else None


@pytest.fixture(scope="session")
def reference():
    if not (folder := os.environ.get("LSQLAB_REFERENCE_DATA")):
        pytest.skip("LSQLAB_REFERENCE_DATA does not name the folder of public data sets")
    return Path(folder)


class Ran(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Run a command line in an empty folder, 80 columns wide."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")

    def call(*arguments):
        status = run([str(argument) for argument in arguments])
        return Ran(status, *capsys.readouterr())

    return call
