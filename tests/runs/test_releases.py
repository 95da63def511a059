import json
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

import lsqlab


def edited(cli, path, edit, release=None):
    cli("sweep", "--out", path)
    edit(run := json.loads(Path(path).read_text()))
    if release:
        run["provenance"]["lsqlab"] = release
    Path(path).write_text(json.dumps(run))
    return path


def thin(run):
    del run["summary"]["best_b_aic"], run["tables"]["sweep"]["gcv"], run["tables"]["curve"]
    del run["config"]["design"]


def test_what_a_later_release_adds_is_named_and_is_no_difference(cli):
    status, out, _ = cli("check", edited(cli, "old.json", thin, "0.1.0"))
    assert status == 0
    assert all(name in out for name in ("summary.best_b_aic", "sweep.gcv", "curve"))
    cli("sweep", "--out", "new.json")
    assert cli("diff", "old.json", "new.json", "--exit-code").status == 0
    assert cli("diff", "new.json", "old.json", "--exit-code").status == 0


@pytest.mark.parametrize("release", [None, "99.0.0", "unknown"])
def test_a_run_that_is_not_older_may_lack_nothing(cli, release):
    assert cli("check", edited(cli, "run.json", thin, release)).status == 1


@pytest.mark.parametrize(
    "edit",
    [
        lambda run: run["tables"].update(gone={}),
        lambda run: run["summary"].update(gone=1),
        lambda run: run["summary"].update(best_b=9),
        lambda run: run["summary"].update(best_b="missing"),
        lambda run: [column.pop() for column in run["tables"]["sweep"].values()],
    ],
)
def test_what_a_later_release_removes_or_changes_differs(cli, edit):
    assert cli("check", edited(cli, "old.json", edit, "0.1.0")).status == 1


def test_a_setting_that_the_older_run_lacks_differs_unless_it_is_the_default(cli):
    edited(cli, "old.json", thin, "0.1.0")
    cli("sweep", "--design", "grid", "--out", "new.json")
    assert "config, design: first missing, second grid" in cli("diff", "old.json", "new.json").out


def test_a_model_is_kept_as_it_was_written_and_never_compared(cli):
    model = SimpleNamespace(as_saved=lambda: (b'{"digits": [1.10]}', []))
    replace(lsqlab.hat(), model=model, routine={"A note.": "brief"}).save("a.json")
    lsqlab.load("a.json").save("b.json")
    assert Path("a.json").read_bytes() == Path("b.json").read_bytes()
    run = json.loads(Path("b.json").read_text())
    assert (run["format"], run["model"], run["routine"]) == (2, {"digits": [1.1]}, {"A note.": "brief"})
    assert cli("check", "b.json").status == 0


def test_a_truncated_run_fails_and_the_rest_are_checked(cli):
    for name in "abc":
        cli("hat", "--out", f"saved/{name}.json")
    Path("saved/b.json").write_text(Path("saved/b.json").read_text()[:200])
    status, out, _ = cli("check", "saved")
    assert (status, [line.split()[0] for line in out.splitlines()]) == (1, ["ok", "FAILED", "ok", "2"])


def test_diff_fails_only_when_asked_to(cli):
    cli("sweep", "--out", "a.json")
    cli("sweep", "--seed", 12, "--out", "b.json")
    commands = [("b.json",), ("b.json", "--exit-code"), ("a.json", "--exit-code"), ("c.json", "--exit-code")]
    assert [cli("diff", "a.json", *rest).status for rest in commands] == [0, 1, 0, 2]


def test_update_brings_an_older_run_up_to_date(cli):
    cli("fit", "--out", "fit.json")
    run = json.loads(Path("fit.json").read_text())
    del run["model"], run["routine"]
    Path("fit.json").write_text(json.dumps(run | {"format": 1, "provenance": {"lsqlab": "0.1.0"}}))
    assert (cli("check", "fit.json").status, cli("predict", "fit.json", "-0.5,0").status) == (0, 2)
    assert (
        cli("check", "--update", "fit.json", edited(cli, "old.json", thin, "0.1.0")).out.count("updated") == 2
    )
    assert cli("predict", "fit.json", "-0.5,0").status == 0
    assert "curve" in lsqlab.load("old.json").tables
