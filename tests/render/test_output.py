import csv
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

import lsqlab
from lsqlab.experiments import EXPERIMENTS
from lsqlab.render.cells import shown
from lsqlab.render.command import command
from tests.oracles import ROOT, sample

NAMES = ["<b>x</b>", "[red]", "$x_{", "=1+1", "$a$ :smile:"]


@pytest.fixture
def odd_names(cli):
    with Path("odd.csv").open("w", newline="") as file:
        csv.writer(file).writerows([[*NAMES, "y", "w"], *zip(*sample(1, columns=5).values())])
    return ["--data", "odd.csv", "--x", ",".join(NAMES)]


@pytest.mark.parametrize("name", EXPERIMENTS)
@pytest.mark.parametrize("keys", [{}, {"domain": [1e7, 3e9], "truth": "-1e30*sin(x)", "sigma": 1e29}])
def test_no_number_is_cut_or_wrapped_at_80_columns(cli, name, keys):
    result = getattr(lsqlab, name)(**keys)
    result.save("run.json")
    text = cli("show", "run.json", "--all").out
    assert max(map(len, text.splitlines())) <= 80
    words = set(text.replace("*", " ").split())
    for view in result.views:
        assert all(
            set(cell.split()) <= words
            for column in shown(result, view).columns
            if not column.is_text
            for cell in column.cells
        )


@pytest.mark.parametrize("name", ["fit", "ridge", "montecarlo"])
def test_names_stay_text(cli, odd_names, name):
    status, out, _ = cli(name, *odd_names, "--plot", "p.svg", "--export", "tables")
    assert status == 0
    assert all(re.search(rf"^{re.escape(text)} ", out, re.MULTILINE) for text in NAMES)
    table = "estimates" if name == "montecarlo" else "coefficients"
    terms = [row["term"] for row in csv.DictReader(Path(f"tables/{table}.csv").read_text().splitlines())]
    assert terms == ["1", *(text.replace("=", "'=") for text in NAMES)]
    drawn = "\n".join(ElementTree.parse("p.svg").getroot().itertext())
    assert name == "fit" or all(text in drawn for text in NAMES)


def test_a_study_with_many_long_keys_fits_80_columns():
    grid = {
        "truth": ["sin(2*pi*x) + cos(7*x)*exp(x)"],
        "basis": ["natural_spline"],
        "noise": ["heteroscedastic"],
    }
    result = lsqlab.study(
        experiment="ridge", grid=grid | {"design": ["chebyshev"], "standardize": [True, False]}
    )
    assert max(map(len, repr(result).split("Note:")[0].splitlines())) <= 80


def test_control_characters_are_spelled_out():
    text = repr(lsqlab.fit(data={"a\x1b[31m": [1, 2, 4], "y": [1, 3, 2]}))
    assert "\x1b" not in text
    assert "a\\x1b[31m" in text


@pytest.mark.parametrize(
    "name",
    [
        "demo",
        "projection",
        "inference",
        "heavy-tails",
        "ridge-path",
        "spline-smoother",
        "u-spline-redrawn",
        "sample-size",
    ],
)
def test_a_picture_is_drawn_from_the_saved_run(cli, name):
    assert cli("show", ROOT / "runs/baseline" / f"{name}.json", "--plot", "p.png").status == 0
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("name", EXPERIMENTS)
@pytest.mark.parametrize("flags", [["--n", 5, "--sigma", 0], ["--n", 3, "--truth", 0, "--sigma", 0]])
def test_degenerate_runs_still_print_and_draw(cli, name, flags):
    assert cli(name, *flags, "--plot", "p.pdf").status == 0
    assert Path("p.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("path", sorted((ROOT / "runs/baseline").glob("*.json")), ids=lambda path: path.stem)
def test_the_reported_command_reproduces_the_run(cli, path):
    cli(*shlex.split(command(lsqlab.load(path)))[1:], "--out", "again.json")
    assert "the same" in cli("diff", path, "again.json").out


def test_notebook_and_data_frame():
    result = lsqlab.fit(data={"<b>x</b>": [1, 2, 4], "y": [1, 3, 2]})
    assert "&lt;b&gt;x&lt;/b&gt;" in result._repr_html_()
    assert result.to_frame()["term"].tolist() == ["1", "<b>x</b>"]
    assert result.to_frame("points").shape[0] == 3


def test_the_report_loads_in_a_browser(cli, odd_names, tmp_path):
    if not (browser := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not on the PATH")
    cli("ridge", *odd_names, "--out", "a.json")
    assert cli("report", "a.json", ROOT / "runs/baseline/demo.json", "--out", "report.html").status == 0
    Path("probe.html").write_text(
        """<iframe src="report.html" onload="const page = this.contentDocument; document.body.textContent =
        `pictures ${[...page.images].filter(image => image.naturalWidth > 500).length}, ` +
        `foreign ${page.querySelectorAll('b, script, link, [src^=http]').length}, ` +
        page.body.innerText"></iframe>"""
    )
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
    ]
    flags += [
        "--disable-component-update",
        "--disable-sync",
        "--allow-file-access-from-files",
        f"--user-data-dir={tmp_path}/profile",
    ]
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    page = subprocess.run(
        [browser, *flags, "--dump-dom", (tmp_path / "probe.html").as_uri()],
        capture_output=True,
        text=True,
        timeout=120,
    ).stdout
    assert "pictures 2, foreign 0," in page
    assert all(
        text in page for text in ["&lt;b&gt;x&lt;/b&gt;", *NAMES[1:], "0.4742", "lsqlab ridge --data odd.csv"]
    )
