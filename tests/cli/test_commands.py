import json
import os
import select
import signal
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

import lsqlab
from lsqlab.cli.app import EXAMPLES
from lsqlab.config.yaml_file import read_config
from tests.oracles import ROOT

COMMAND = [sys.executable, "-m", "lsqlab"]


def test_demo_prints_the_reference_and_saves_nothing(cli):
    status, out, _ = cli("demo")
    assert (status, list(Path().iterdir())) == (0, [])
    assert all(figure in out for figure in ["5.00", "0.4742", "0.0369", "-1.1818", "0.7547", "4.4e-02"])


@pytest.mark.parametrize("name", EXAMPLES)
def test_help_has_an_example(cli, name):
    status, out, _ = cli(name, "--help")
    assert status == 0
    assert f"lsqlab {name} {EXAMPLES[name]}".strip() in out


def test_version_and_completion(cli):
    assert cli("--version").out == f"lsqlab {lsqlab.__version__}\n"
    for words, expected in [("lsqlab bia", "biasvar"), ("lsqlab sweep --basis nat", "natural_spline")]:
        asked = {
            "_LSQLAB_COMPLETE": "complete_bash",
            "COMP_WORDS": words,
            "COMP_CWORD": str(words.count(" ")),
        }
        assert subprocess.run(
            COMMAND, env=os.environ | asked, capture_output=True, text=True
        ).stdout.split() == [expected]


def test_init_writes_the_defaults_once(cli):
    assert cli("init").status == 0
    assert lsqlab.sweep("lsqlab.yaml").summary == lsqlab.sweep().summary
    assert cli("init").status == 2


def test_the_schema_accepts_the_lessons_and_refuses_mistakes(cli):
    validator = jsonschema.Draft202012Validator(json.loads(cli("schema").out))
    for path in (ROOT / "configs").iterdir():
        validator.validate(read_config(path).values)
    assert not any(map(validator.is_valid, [{"sigmaa": 1}, {"n": 0}, {"basis": "spline"}]))


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--out", "points.csv"], "also an input"),
        (["--export", "."], "would replace"),
        (["--plot", "p.jpg"], ".png, .svg or .pdf"),
        (["--out", "points.csv/run.json"], "is a file"),
        (["--out", "."], "is a folder"),
        (["--out", "a.json", "--no-save"], "contradict"),
        (["--max-b", "3"], "No such option"),
    ],
)
def test_bad_outputs_lose_nothing(cli, flags, words):
    Path("points.csv").write_text(text := "x,y\n1,2\n2,3\n4,9\n")
    status, _, err = cli("fit", "--data", "points.csv", *flags)
    assert (status, words in err, Path("points.csv").read_text()) == (2, True, text)


@pytest.mark.parametrize("name", ["sweep", "hat"])
def test_a_small_run_imports_nothing_heavy(tmp_path, name):
    ran = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], name], cwd=tmp_path, capture_output=True, text=True
    )
    assert ran.returncode == 0
    assert not [
        module for module in ("scipy", "numba", "matplotlib", "duckdb") if f" {module}\n" in ran.stderr
    ]


def on_terminal(arguments, folder, until, **environment):
    pty = pytest.importorskip("pty")
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        [*COMMAND, *arguments],
        cwd=folder,
        stdout=theirs,
        stderr=theirs,
        env=os.environ | {"TERM": "xterm", **environment},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    seen = b""
    while until not in seen and select.select([ours], [], [], 60)[0]:
        seen += os.read(ours, 2**16)
    process.send_signal(signal.SIGINT)
    status = process.wait(60)
    os.close(ours), os.close(theirs)
    return status, seen


def test_a_long_run_shows_progress_and_stops_cleanly(tmp_path):
    status, seen = on_terminal(["montecarlo", "--reps", "1e9"], tmp_path, b"%")
    assert (status, b"montecarlo" in seen, list(tmp_path.iterdir())) == (130, True, [])


def test_no_color(tmp_path):
    coloured = [
        b"36m" in on_terminal(["sweep"], tmp_path, b"Saved", NO_COLOR=value)[1] for value in ("", "1")
    ]
    assert coloured == [True, False]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no device that is always full")
@pytest.mark.parametrize(
    "command",
    ["check a.json", "diff a.json a.json", "list .", "show a.json", "hat --json --no-save", "--help"],
)
def test_a_full_disk_gets_one_message_and_a_failing_status(cli, command):
    cli("hat", "--out", "a.json")
    with Path("/dev/full").open("w") as full:
        ran = subprocess.run([*COMMAND, *command.split()], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (ran.returncode, ran.stderr) == (
        2,
        "Error: the output was not written: No space left on device.\n",
    )


def test_a_command_leaves_numpy_and_the_exit_to_python(tmp_path):
    code = (
        "import atexit, sys; atexit.register(lambda: print('numpy.f2py' in sys.modules));"
        "from lsqlab.cli import main; main()"
    )
    ran = subprocess.run([sys.executable, "-c", code, "hat"], cwd=tmp_path, capture_output=True, text=True)
    assert (ran.returncode, ran.stdout.splitlines()[-1]) == (0, "False")
