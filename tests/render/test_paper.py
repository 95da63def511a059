"""Markdown and LaTeX: a user's text comes out as it went in."""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from lsqlab.record import Record, View
from lsqlab.render.cells import printable
from lsqlab.render.contents import Request
from lsqlab.render.paper import for_paper
from tests.oracles import ROOT

AWKWARD = [
    "[a]",
    "[a](b)",
    "[a]: b",
    "*b*",
    r"\input{x}",
    "50% & $3_x^2 #1",
    "a|b",
    "<i>{~}</i>",
    "x--y",
    "Größe µm²",
    "`q` &amp;",
    "浓度",
]


def record_of(names):
    table = {"term": np.array(names), "p": np.zeros(len(names)), "estimate": np.full(len(names), -2.5e-7)}
    return Record({}, {"c": table}, [View(f"Of {names[0]}", "c", list(table), f"{names[0]} is first.")])


def read_back(markdown):
    """The text of every heading, cell and paragraph. Any markup in them is an error."""
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown)
    assert {token.tag for token in tokens} <= {"", "h3", "table", "thead", "tbody", "tr", "th", "td", "p"}
    inline = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for children in inline for child in children} <= {"text"}
    return ["".join(child.content for child in children) for children in inline]


@settings(max_examples=200)
@given(st.sampled_from(AWKWARD) | st.text("\\`*_[]()<>!&;#|~$-+=.:1 a\n", min_size=2, max_size=10))
def test_markdown_gives_back_any_name(name):
    name = name.strip(" ") or "a"
    texts = read_back(for_paper(record_of([name]), Request(), "markdown")[0])
    name, term = printable(name), "constant" if name == "1" else printable(name)
    cells = ["term", "p", "estimate", term, "< 1e-16", "-2.50000e-07"]
    assert texts == [f"Of {name}", *cells, f"{name} is first."]


def test_only_the_tables_reach_standard_output(cli):
    status, out, err = cli("show", ROOT / "runs/baseline/inference.json", "--format", "markdown")
    assert status == 0
    assert re.search(r"^\| x\\\*\\\*2 +\| +0\.577222 \|", out, re.MULTILINE)
    assert "More with" not in out
    assert "More with" in err


def compiled(body, folder, preamble=""):
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        pytest.skip("pdflatex and pdftotext are not both on the PATH")
    source = f"\\documentclass{{article}}{preamble}\\begin{{document}}\n{body}\n\\end{{document}}\n"
    (folder / "paper.tex").write_text(source, encoding="utf-8")
    command = ["pdflatex", "-no-shell-escape", "-halt-on-error", "-interaction=batchmode", "paper.tex"]
    status = subprocess.run(command, cwd=folder, capture_output=True, timeout=120).returncode
    log = (folder / "paper.log").read_text(errors="replace")
    assert status == 0, log[-1500:]
    assert not re.search(r"Overfull|Float too large", log), log[-1500:]
    subprocess.run(["pdftotext", "-layout", "paper.pdf"], cwd=folder, check=True)
    return (folder / "paper.txt").read_text(encoding="utf-8")


def test_latex_prints_awkward_names(tmp_path):
    body, notes = for_paper(record_of(AWKWARD), Request(), "latex")
    text = compiled(body, tmp_path)
    assert all(
        name in text for name in ["[a]", "*b*", r"\input{x}", "50% & $3", "a|b", "<i>", "x--y", "U+6D53"]
    )
    assert r"$-2.50000\times10^{-7}$" in body
    assert "LuaLaTeX" in notes[0]


def test_latex_compiles_with_any_character(tmp_path):
    codes = [*range(0x250), *range(0x370, 0x460), *range(0x1D2C, 0x1DC0), *range(0x2010, 0x2270), 0x1F600]
    compiled(for_paper(record_of([chr(code) + "a" for code in codes[1:]]), Request(), "latex")[0], tmp_path)


def test_every_baseline_compiles_within_the_margins(cli, tmp_path):
    runs = sorted((ROOT / "runs/baseline").glob("*.json"))
    body = "\\clearpage\n".join(cli("show", run, "--format", "latex", "--all").out for run in runs)
    assert "lsqlabtext" not in body
    assert "0.4742" in compiled(body, Path(tmp_path), r"\IfFileExists{booktabs.sty}{\usepackage{booktabs}}{}")
