"""Files that come through a pipe, and files of new rows that are spelled unlike the data."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

DATA = "x,y\n1,2\n2,4\n3,7\n5,9\n"


@pytest.mark.parametrize("name", ["-", "/dev/stdin"])
def test_an_export_spares_what_a_pipe_may_have_altered(tmp_path, name):
    (source := tmp_path / "points.csv").write_text(DATA + "9,99\n")

    def fit(folder):
        command = [sys.executable, "-m", "lsqlab", "fit", "--data", name, "--no-save", "--export", folder]
        return subprocess.run(command, input=DATA, capture_output=True, text=True, cwd=tmp_path)

    assert (ran := fit(".")).returncode == 2
    assert "points.csv exists, and may be where the piped data came from" in ran.stderr
    assert (list(tmp_path.iterdir()), source.read_text()) == ([source], DATA + "9,99\n")
    assert [fit("tables").returncode for _ in range(2)] == [0, 0]


def test_a_redirected_file_is_known_so_an_export_is_renewed(cli, monkeypatch):
    Path("data.csv").write_text(DATA)
    for _ in range(2):
        with Path("data.csv").open() as file:
            monkeypatch.setattr(sys, "stdin", file)
            assert cli("fit", "--data", "-", "--export", ".").status == 0


@pytest.mark.parametrize(
    ("data", "new", "flags", "x"),
    [
        ("x,y\n2024-01-01,1\n2024-01-05,2\n2024-01-09,4\n", b"x\n02/01/2024\n", "--date-format %d/%m/%Y", 1),
        (DATA, b"x\tz\n1,500\ta\n", "--decimal comma", 1.5),
        (DATA, b"x\n4\n-\n", "--missing -", 4),
        (DATA, "x\n4\n".encode("utf-16-le"), "--encoding utf-16-le", 4),
    ],
)
def test_predict_takes_the_keys_that_its_refusals_name(cli, data, new, flags, x):
    Path("data.csv").write_text(data)
    Path("new.csv").write_bytes(new)
    cli("fit", "--data", "data.csv", "--out", "run.json")
    assert flags.split()[0][2:] in cli("predict", "run.json", "new.csv").err
    found, expected = (
        json.loads(cli("predict", "run.json", *rest, "--json").out)["tables"]["predictions"]
        for rest in (["new.csv", *flags.split()], [x])
    )
    assert found["predicted"][0] == expected["predicted"][0]
