"""Each sentence appears where it is true of every row above it, and nowhere else."""

import numpy as np
import pytest

import lsqlab

COLLINEAR = {"domain": [0, 1], "truth": [0.5, 0.4, 0.3, 0.2], "b": 4, "reps": 2000}
UNEQUAL = {"design": "grid", "truth": [0.5, -1.2], "b": 2, "noise": "heteroscedastic", "reps": 5000}


def view(result, name):
    return next(each for each in result.views if (each.name or each.table) == name)


@pytest.mark.parametrize(
    ("keys", "name", "said", "unsaid"),
    [
        ({}, "estimates", "Every mean is within 3", "past"),
        ({"estimators": "ols,huber"}, "estimates", "Every mean is within 3", "past"),
        (COLLINEAR | {"estimators": "ols,ridge(df=2.5)"}, "estimates", "4 of the 4 terms of ridge", "Every"),
        ({"b": 3}, "estimates", "past 3 Monte Carlo standard errors for the constant, x", "Every"),
        ({"estimators": "ols,ols(covariance=hc3)"}, "estimates", "hc3) are those of ols.", "under"),
        ({"estimators": "ols,ridge(penalty=1e-6)"}, "estimates", "Every mean", "those of"),
        (
            {"estimators": "ols(select=bic)", "truth": [1, 2]},
            "selection",
            "2 terms. ols(select=bic) most often keeps 2 (",
            " or ",
        ),
        ({"estimators": "ols(select=bic)", "truth": [0, 2]}, "selection", "stays, which makes 2.", "terms"),
        ({"sigma": 0}, "estimates", "largest absolute bias", "standard errors"),
        ({}, "coverage", "held the truth in 94.5% to 96.3%", "short"),
        (UNEQUAL, "coverage", "1 of the 2 clearly falls short, worst for x.", "under"),
        (
            {"estimators": "ols,ridge(df=2)"},
            "coverage",
            "of the 10 clearly fall short, worst for",
            "under ols",
        ),
        ({"estimators": "ridge(df=2),ols"}, "spread", "that of x**4 under ols", "No estimate"),
        ({"sigma": 0.01}, "spread", "No estimate of a non-zero coefficient had the wrong sign", "is wrong"),
        ({"truth": [0]}, "spread", "The widest spread", "sign"),
        (COLLINEAR | {"estimators": "ols,ridge(df=2.5)"}, "prediction", "is lower by 0.00657 ±", "higher"),
        (COLLINEAR | {"estimators": "ridge(df=2.5),ols"}, "prediction", "is higher by 0.00657 ±", "lower"),
        ({"estimators": "ols,ridge(penalty=0)"}, "prediction", "not clearly different for ridge", "by"),
        ({"estimators": "spline(df=5)"}, "prediction", "misses the truth by", "coefficients"),
        (COLLINEAR | {"estimators": "ols,ridge(df=2.5)"}, "total_error", "least for ridge", "least for ols"),
        ({"estimators": "ols,ridge(df=2)"}, "standard_errors", "Those that ridge(df=2) reports", "nan"),
    ],
)
def test_montecarlo_says(keys, name, said, unsaid):
    caption = view(lsqlab.montecarlo(**keys), name).caption
    assert said in caption
    assert unsaid not in caption


def test_the_largest_bias_is_the_largest_of_any_estimator():
    result = lsqlab.montecarlo(estimators="ols,ridge(df=2)")
    largest = np.abs(result.tables["performance"]["bias"]).max()
    assert f"is {largest:.1e}, under ridge(df=2)." in view(result, "estimates").caption


@pytest.mark.parametrize(
    ("keys", "shaky"),
    [
        ({}, False),
        ({"predictors": 6, "truth": [1, 1, 0.5], "n": 40, "estimators": "ols(select=bic)"}, False),
        ({"noise": "contaminated", "outlier_rate": 3e-4, "outlier_scale": 1e3}, True),
    ],
)
def test_medians_are_printed_whenever_means_have_not_settled(keys, shaky):
    result = lsqlab.montecarlo(**keys)
    assert any("not settled" in note for note in result.notes) == shaky
    assert ("median" in view(result, "estimates").columns) == shaky


def test_a_best_size_that_is_not_shown_is_said_to_be_left_out():
    keys = {"truth": "sin(2*pi*x)", "domain": [0, 1]}
    whole = lsqlab.biasvar(**keys)
    best = whole.summary["best_b"]
    assert f"least (*) at b = {best}." in whole.views[0].caption
    part = lsqlab.biasvar(sizes=[1, 2, 12], **keys).views[0]
    assert f"least at b = {best}, which `sizes` leaves out" in part.caption
    assert "(*) at" not in part.caption


@pytest.mark.parametrize(
    "arguments",
    [
        "montecarlo",
        "montecarlo --estimators ols,ridge,huber --reps 60",
        "montecarlo --predictors 30 --n 60 --estimators ols,ridge --resample-x --reps 20",
        "biasvar",
        "biasvar --estimators ols,ridge,spline --resample-x --reps 20",
    ],
)
def test_the_answer_takes_at_most_45_lines(cli, arguments):
    ran = cli(*arguments.split(), "--no-save")
    assert ran.status == 0
    assert len((ran.out + ran.err).splitlines()) <= 45


def test_the_rows_that_sentences_single_out_are_printed():
    result = lsqlab.montecarlo(predictors=30, truth=[0] * 30 + [5], estimators="ols,ridge(df=15)", n=60)
    text = str(result)
    assert "of 62 rows" in text
    assert any(line.startswith("ridge(df=15)") and " x30 " in line for line in text.splitlines())
    table, (worst,) = result.tables["performance"], view(result, "coverage").named
    assert table["coverage"][worst] == table["coverage"].min()


def test_an_estimator_without_coefficients_is_on_the_screen_and_in_the_picture():
    result = lsqlab.montecarlo(estimators="ols,huber,ridge,spline,spline(df=4)", reps=20)
    assert any(line.startswith("spline(df=4)") for line in str(result).splitlines())
    assert "spline, spline(df=4) have no coefficients" in str(result).replace("\n", " ")
    assert "The curve's error" in [axes.get_title("left") for axes in result.plot().axes]


@pytest.mark.parametrize(("rival", "drawn"), [("ols(covariance=hc3)", True), ("huber", False)])
def test_coverage_is_drawn_where_only_the_intervals_differ(rival, drawn):
    figure = lsqlab.montecarlo(estimators=["ols", rival], reps=20, b=2).plot()
    assert any(axes.get_ylabel().startswith("coverage") for axes in figure.axes) == drawn


def test_small_coefficients_keep_their_digits():
    result = lsqlab.montecarlo(truth=[1, 0.00123], b=2, sigma=1e-5, reps=20)
    assert f"{result.tables['estimates']['mean'][1]:.6g}" in str(result)


def test_many_paths_are_led_by_the_best_of_each():
    result = lsqlab.biasvar(estimators="ols,ridge,spline,spline(select=gcv)", reps=20)
    table, first = result.tables["decomposition"], result.views[0]
    names = table["estimator"][first.rows]
    assert list(names) == ["ols", "ridge", "spline", "spline(select=gcv)"]
    assert list(table["total"][first.rows]) == [table["total"][table["estimator"] == n].min() for n in names]
    assert lsqlab.biasvar(estimators="ols,spline", reps=20).views[0].name == "ols"


@pytest.mark.parametrize(("experiment", "size"), [("montecarlo", "b"), ("biasvar", "max_b")])
def test_an_estimator_that_always_fails_says_why(experiment, size):
    with pytest.raises(lsqlab.LsqlabError) as refusal:
        lsqlab.fit(n=3, b=3, errors="ar1")
    result = getattr(lsqlab, experiment)(n=3, estimators="ols,ols(errors=ar1)", reps=5, **{size: 3})
    assert any(note.endswith(f"In the first: {refusal.value}") for note in result.notes)


@pytest.mark.parametrize(("max_b", "said"), [(41, True), (20, False)])
def test_sweep_says_when_aic_chooses_a_fit_through_nearly_every_point(max_b, said):
    result = lsqlab.sweep(predictors=40, n=30, truth=[0, 2, 2], max_b=max_b)
    assert (result.summary["best_b_aic"] > 24) == said
    assert any("The choice of AIC nearly passes" in note for note in result.notes) == said
