"""A caller may close an output stream, as cron jobs and services do."""

import json
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")


def shell(arguments, folder):
    line = f'"$0" -m lsqlab sweep {arguments}'
    return subprocess.run(["sh", "-c", line, sys.executable], cwd=folder, capture_output=True, check=False)


def test_without_standard_output_the_run_is_still_saved(tmp_path):
    done = shell("--json --out run.json >&-", tmp_path)
    assert (done.returncode, done.stderr.strip()) == (0, b"Saved run.json")


def test_without_standard_error_the_output_is_still_json(tmp_path):
    done = shell("--json --out run.json 2>&-", tmp_path)
    assert (done.returncode, json.loads(done.stdout)["experiment"]) == (0, "sweep")
