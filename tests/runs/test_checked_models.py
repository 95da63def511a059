"""`check` vouches for the model that `predict` will use, and for every run in a folder."""

import json
from pathlib import Path

import pytest

import lsqlab
from lsqlab.cli.app import run


@pytest.fixture
def document(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lsqlab.fit().save("run.json")
    assert run(["check", "run.json"]) == 0
    return json.loads(Path("run.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("part", ["offset", "noise_sd", "interval_df"])
def test_a_changed_number_in_the_model(document, part, capsys):
    document["model"]["model"][part] *= 1.01
    Path("run.json").write_text(json.dumps(document))
    assert run(["check", "run.json"]) == 1
    assert "model, row 1" in capsys.readouterr().out
    assert run(["check", "run.json", "--update"]) == 0
    assert run(["check", "run.json"]) == 0


def test_a_damaged_model(document, capsys):
    del document["model"]["model"]["coordinates"]
    Path("run.json").write_text(json.dumps(document))
    assert run(["check", "run.json"]) == 1
    assert "model is damaged" in capsys.readouterr().out


def test_a_broken_link_in_a_folder(document, capsys):
    Path("link.json").symlink_to("absent.json")
    assert run(["check", "."]) == 1
    assert "1 of 2 runs" in capsys.readouterr().out
