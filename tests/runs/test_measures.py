import numpy as np
import pytest

import lsqlab


def shown(**keys):
    """Each printed table's name, keys and measures."""
    result = lsqlab.study(**{"experiment": "montecarlo", "reps": 20, "grid": {"n": [20, 30]}} | keys)
    return [(view.table, view.columns[: view.keys], view.columns[view.keys :]) for view in result.views]


def test_measures_come_from_any_table_with_their_standard_errors():
    assert shown(measure="coverage,noise_variance,bias,prediction.failed") == [
        ("performance", ["n", "estimator", "term"], ["coverage", "coverage_mcse", "bias", "bias_mcse"]),
        ("summary", ["n"], ["noise_variance", "noise_variance_mcse"]),
        ("prediction", ["n", "estimator"], ["failed"]),
    ]


def test_a_paths_rows_are_told_apart_also_from_the_grids_key():
    assert shown(experiment="sweep", measure="loocv") == [("sweep", ["n", "b"], ["loocv"])]
    assert shown(experiment="biasvar", grid={"noise": ["gaussian", "laplace"]}, measure="noise") == [
        ("decomposition", ["noise", "estimator", "b"], ["result_noise"])
    ]


@pytest.mark.parametrize(
    ("keys", "measures"),
    [
        ({}, ["bias", "empirical_se", "coverage"]),
        ({"estimators": "ols,ridge"}, ["prediction_mse"]),
        ({"estimators": "ridge(df=2),ridge(df=3)"}, ["prediction_mse"]),
        ({"estimators": "ols,ols(covariance=hc3)"}, ["coverage"]),
        ({"grid": {"level": [0.5, 0.9]}}, ["coverage"]),
        ({"estimators": "ols(select=aic),ols(select=bic)"}, ["rate"]),
    ],
)
def test_the_usual_measures_follow_what_varies(keys, measures):
    ((_, _, columns),) = shown(**keys)
    assert columns == [name for measure in measures for name in (measure, f"{measure}_mcse")]


def test_rival_paths_are_shown_at_their_least_error():
    result = lsqlab.study(experiment="biasvar", estimators="ols,ridge", reps=20, grid={"n": [20, 30]})
    table, (view,) = result.tables["decomposition"], result.views
    least = [
        np.nanmin(table["total"][(table["n"] == n) & (table["estimator"] == name)])
        for n in (20, 30)
        for name in ("ols", "ridge")
    ]
    assert table["total"][view.rows].tolist() == least


@pytest.mark.parametrize(
    ("measure", "message"),
    [
        ("coverge", "Did you mean 'coverage'"),
        ("loocv", "give no measure"),
        ("summary.bias", "give no measure"),
    ],
)
def test_a_measure_that_is_not_there(measure, message):
    with pytest.raises(lsqlab.LsqlabError, match=message):
        shown(measure=measure)


def test_estimators_with_options_in_a_grid(cli):
    labels = ["ridge(df=2, standardize=false)", "ols(covariance=hc3)"]
    flags = ["--experiment", "montecarlo", "--reps", 20, "--grid", f"estimators={','.join(labels)}"]
    status, out, _ = cli("study", *flags, "--measure", "coverage", "--out", "s.json", "--plot", "s.svg")
    result = lsqlab.load("s.json")
    assert (status, result.tables["summary"]["estimators"].tolist()) == (0, labels)
    assert (out.count(labels[1]), result.config["measure"]) == (5, ["coverage"])
    assert cli("check", "s.json").status == 0


def test_another_measure_reuses_the_cells_and_a_long_study_prints_a_page(cli):
    flags = ["--experiment", "montecarlo", "--reps", 20, "--grid", "n=20,30,40,50", "--grid", "sigma=1,2,3"]
    assert len(cli("study", *flags, "--out", "a.json").out.splitlines()) <= 45
    assert "Reused 12" in cli("study", *flags, "--measure", "mse", "--out", "b.json").err
    assert cli("diff", "a.json", "b.json", "--exit-code").status == 0
