import json
from types import SimpleNamespace

import psutil
import pytest

import lsqlab
from lsqlab.config.keys import TYPES
from lsqlab.config.layers import checked_value, names_a_file
from lsqlab.experiments import EXPERIMENTS


@pytest.fixture
def config(tmp_path):
    def write(text):
        (path := tmp_path / "settings.yaml").write_text(text, encoding="utf-8")
        return path

    return write


def test_scalars_follow_yaml_1_2(config):
    found = lsqlab.hat(config("\ufeffsigma: 1e-3\r\nn: 1e5\r\nseed: 010\r\nterms: [1, max(x, 0)]\r\n")).config
    assert [found[key] for key in ("sigma", "n", "seed", "terms")] == [0.001, 100_000, 10, ["1", "max(x, 0)"]]


BOMB = "a: &a [1,1,1,1,1,1,1,1,1]\n" + "".join(
    f"{b}: &{b} [{','.join(['*' + a] * 9)}]\n" for a, b in zip("abcdefg", "bcdefgh")
)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("seed: 1\nseed: 2", ["line 2", "seed is given twice"]),
        ("n: 9\nmax_b: twelve", ["line 2", "max_b is 'twelve'", "a whole number"]),
        ("sigmaa: 1", ["line 1", "'sigmaa'", "Did you mean 'sigma'"]),
        ("basis: spline", ["line 1", "Choose from: polynomial"]),
        ("design: random", ["one of chebyshev, grid, uniform"]),
        ("n: 1e12", ["at most 1e+08"]),
        ("n: true", ["n is True"]),
        ("n: 2.5", ["whole number"]),
        ("sigma: .nan", ["sigma is nan"]),
        ("sigma:", ["sigma has no value"]),
        ("domain: [1, 1]", ["lower end"]),
        ("df: 3\npenalty: 1", ["Give only one"]),
        ("grid: {sigma: [1, -1]}", ["in grid, sigma"]),
        ("n: 3\n\tb: 2", ["line 2", "not valid YAML"]),
        ("n=30", ["key: value"]),
        ("n: !!python/object/apply:os.getpid []", ["line 1"]),
        pytest.param("n: " + "[" * 100_000, ["nested more than"], id="deep"),
        pytest.param(BOMB, ["aliases"], id="aliases"),
        ("n: &n [*n]", ["aliases"]),
        pytest.param("#" * 300_000, ["larger than the limit"], id="long"),
    ],
)
def test_bad_files(cli, config, text, words):
    status, out, err = cli("sweep", "--config", config(text))
    assert (status, out, len(err.splitlines())) == (2, "", 1)
    assert all(word in err for word in ["settings.yaml", *words]), err


def test_a_flag_beats_the_file_and_only_used_keys_are_saved(cli, config):
    path = config("n: 40\nsigma: 0.1\ndf: 3\nreps: 9\nmax_b: 4")
    _, out, err = cli(
        "ridge", "--config", path, "--sigma", ".5", "--penalty", "2", "--no-standardize", "--json"
    )
    saved = json.loads(out)["config"]
    assert (saved["n"], saved["sigma"], saved["penalty"], saved["standardize"], saved["b"]) == (
        40,
        0.5,
        2,
        False,
        5,
    )
    assert not saved.keys() & {"df", "select", "reps", "max_b", "noise_df"}
    assert "Not used by ridge with these settings: reps, max_b." in err


def test_a_path_is_relative_to_its_file(config, tmp_path):
    (tmp_path / "points.csv").write_text("x,y\n1,2\n2,3\n4,9\n")
    result = lsqlab.fit(config("data: points.csv\nn: 500"))
    assert (result.summary["n"], result.config["b"]) == (3, 2)


@pytest.mark.parametrize(
    ("name", "keys", "message"),
    [
        ("sweep", {"reps": 3}, "belongs to montecarlo, biasvar"),
        ("sweep", {"folds": 31}, "only 30 points"),
        ("sweep", {"sizes": [9], "max_b": 3}, "from 1 to 3"),
        ("sweep", {"workers": 0}, "from 1 to"),
        ("study", {}, r"as in `grid: \{n: \[20, 40\]\}`\.$"),
        ("fit", {"y": "mpg"}, "there is no data"),
        ("fit", {"terms": "1, x", "b": 3}, "only 2 terms"),
        ("fit", {"terms": "0*x"}, "Every term is zero"),
        ("ridge", {"b": 1}, "nothing to shrink"),
        ("hat", {"n": 10**8, "b": 1000}, "GB of memory"),
        ("montecarlo", {"estimators": "splint"}, "There is no estimator"),
    ],
)
def test_bad_keywords(name, keys, message):
    with pytest.raises(lsqlab.LsqlabError, match=message):
        getattr(lsqlab, name)(**keys)


@pytest.mark.parametrize(
    ("name", "keys"),
    [
        ("montecarlo", {"n": 5 * 10**6}),
        ("biasvar", {"n": 3 * 10**6}),
        ("ridge", {"n": 10**6, "terms": [f"sin({k}*x)" for k in range(1, 51)]}),
    ],
)
def test_memory_is_judged_by_what_the_job_will_hold(monkeypatch, name, keys):
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=10**9))
    with pytest.raises(lsqlab.LsqlabError, match=r"1\.0 GB is free"):
        getattr(lsqlab, name)(**keys)


def test_every_key_has_a_use():
    assert set(TYPES) == {key for each in EXPERIMENTS.values() for key in each.keys} | {
        "experiment",
        "grid",
        "measure",
    }


@pytest.mark.parametrize(
    ("key", "typed", "expected"),
    [
        (
            "grid",
            "estimators=ols(select=bic, search=best),ridge",
            {"estimators": [("ols(select=bic, search=best)",), ("ridge",)]},
        ),
        ("grid", "estimators=[ols,ridge],[huber]", {"estimators": [("ols", "ridge"), ("huber",)]}),
        ("grid", "n=10,20,sigma=1", {"n": [10, 20], "sigma": [1]}),
        ("grid", "where=site=a,site=b", {"where": [{"site": "a"}, {"site": "b"}]}),
        ("where", ["a=1,b=<=2", "c=x, y"], {"a": "1", "b": "<=2", "c": "x, y"}),
        ("where", ["a >= 1"], "a >= 1"),
        ("test", "a >= 1", ["a >= 1"]),
        ("test", "train=F", {"train": "F"}),
        ("missing", ["-9,5", "a,b"], ["-9,5", "a", "b"]),
    ],
)
def test_short_forms(key, typed, expected):
    assert checked_value(key, typed) == expected
    assert not names_a_file(key, expected)


def test_a_file_of_test_rows_may_be_named_like_a_condition(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "split=test.csv").touch()
    for name in ("split=test.csv", "absent.csv"):
        assert checked_value("test", name) == str(tmp_path / name)
