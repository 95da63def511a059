"""The docs are current, and their commands run."""

import contextlib
import os
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from docs.generate import PAGES, ROOT, refreshed
from lsqlab.cli.app import EXAMPLES

SET_UP = (
    "python3 -m venv",
    "pip install",
    "python -m benchmarks",
)  # .ci/run has the first; the others are slow


def run_script(script, folder):
    for name in ("configs", "runs/baseline"):
        shutil.copytree(ROOT / name, folder / name)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    with (log := folder / "log").open("w") as output:
        process = subprocess.Popen(
            ["bash", "-ec", script],
            cwd=folder,
            env=os.environ | {"PATH": path},
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        assert process.wait(300) == 0, log.read_text()[-2000:]
    finally:
        with contextlib.suppress(ProcessLookupError):  # whatever the script left in the background
            os.killpg(process.pid, signal.SIGKILL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_generated_parts_and_links_are_current(page):
    text = page.read_text(encoding="utf-8")
    assert refreshed(page) == text, "Run: python docs/generate.py"
    assert all((page.parent / target).exists() for target in re.findall(r"\]\((?!http)([^)#]+)", text))


def script_of(page):
    blocks = re.findall(r"```(sh|python)\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)
    return "".join(
        code if kind == "sh" else f"python - <<'END'\n{code}END\n"
        for kind, code in blocks
        if not code.startswith(SET_UP)
    )


@pytest.mark.parametrize("page", list(filter(script_of, PAGES)), ids=lambda page: page.name)
def test_the_commands_on_a_page_run(page, tmp_path):
    run_script(script_of(page), tmp_path)


def test_the_examples_in_help_run(tmp_path):
    run_script("\n".join(f"lsqlab {name} {example}" for name, example in EXAMPLES.items()), tmp_path)


def test_the_tour_has_every_lesson():
    tour = (ROOT / "docs/lessons.md").read_text(encoding="utf-8")
    for path in (ROOT / "configs").iterdir():
        assert re.search(r"# Run: (lsqlab \w+ --config \S+)", path.read_text(encoding="utf-8"))[1] in tour
