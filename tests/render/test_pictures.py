"""A picture is a claim: what is drawn, on what scale, and whether it can be read."""

import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from matplotlib.dates import date2num
from matplotlib.figure import Figure
from matplotlib.legend import Legend

import lsqlab
from lsqlab.render.picture import draw
from lsqlab.render.plots import available_panels, fonts
from tests.oracles import ROOT

BASELINES = ROOT / "runs/baseline"
X = np.linspace(1, 10, 40)
NOISY = {"x": X, "y": np.sin(X) + 0.2 * np.cos(17 * X), "w": 1000 / X**2}


def lines(axes):
    """Each labelled line's points."""
    return {line.get_label(): line.get_xydata() for line in axes.lines}


def bars(axes):
    """Each labelled set of error bars: its points, and each bar's two ends."""
    return {each.get_label(): (each[0].get_xydata(), each[2][0].get_segments()) for each in axes.containers}


def assert_readable(figure):
    """Every legend, title and axis label lies inside the figure, and no legend covers any axes."""
    figure.draw_without_rendering()
    page, legends = figure.bbox.padded(1), figure.findobj(Legend)
    for box in [each.get_tightbbox() for each in (*figure.axes, *legends)]:
        assert page.contains(box.x0, box.y0)
        assert page.contains(box.x1, box.y1)
    assert not any(each.get_window_extent().overlaps(axes.bbox) for each in legends for axes in figure.axes)


@pytest.mark.parametrize(
    "name",
    ["demo", "projection", "inference", "heavy-tails", "ridge-path", "spline-smoother", "sample-size"],
)
def test_every_panel_of_a_first_format_run_is_readable(name):
    run = lsqlab.load(BASELINES / f"{name}.json")
    assert_readable(run.plot(panels=list(available_panels(run))))


@pytest.mark.parametrize("experiment", ["ridge", "montecarlo"])
def test_long_names_leave_the_legend_inside(experiment):
    generator = np.random.default_rng(1)
    names = [f"a measurement with a very long name, taken at site {number}" for number in range(14)]
    data = {name: generator.normal(size=40) for name in [*names, "y"]}
    figure = getattr(lsqlab, experiment)(data=data, x=names).plot()
    assert_readable(figure)
    labels = [text.get_text() for legend in figure.findobj(Legend) for text in legend.get_texts()]
    assert experiment == "montecarlo" or len({label for label in labels if "site" in label}) == 12


def test_many_estimators_leave_the_labels_inside():
    assert_readable(lsqlab.biasvar(estimators=["ols", "ridge", "spline(select=reml)"], reps=20).plot())


def test_one_panel_is_drawn_alone(cli):
    figure = lsqlab.fit().plot(panels="normal")
    assert isinstance(figure, Figure)
    assert [axes.get_title("left") for axes in figure.axes] == ["Normal Q-Q"]
    assert cli("fit", "--panel", "scale", "--plot", "p.svg").status == 0
    assert "Scale against fit" in (text := Path("p.svg").read_text(encoding="utf-8"))
    assert "Q-Q" not in text
    assert "Add --plot" in cli("fit", "--panel", "scale").err


def test_an_unknown_panel_is_refused_with_the_choices(cli):
    status, _, err = cli("fit", "--panel", "kernels", "--plot", "p.png")
    assert status == 2
    assert "no panel 'kernels'. Choose from: fit, residuals" in err
    assert not Path("p.png").exists()


def test_a_config_chooses_panels_and_is_told_of_those_that_are_absent():
    figure, notes = draw(lsqlab.fit(panels=["residuals", "kernels"]))
    assert len(figure.axes) == 1
    assert notes[0].startswith("`panels` names kernels")


def test_weighted_residuals_are_drawn_weighted():
    result = lsqlab.fit(data=NOISY, x="x", y="y", weights="w")
    slope, constant = np.polyfit(X, NOISY["y"], 1, w=np.sqrt(NOISY["w"]))
    expected = (NOISY["y"] - constant - slope * X) * np.sqrt(NOISY["w"])
    signed, size = (axes.lines[0].get_ydata() for axes in result.plot(panels=["residuals", "scale"]).axes)
    np.testing.assert_allclose(signed, expected)
    np.testing.assert_allclose(size, np.abs(expected))


@pytest.mark.parametrize(
    ("experiment", "panel", "pair"),
    [
        ("spline", "criteria", {"LOOCV", "GCV"}),
        ("ridge", "criteria", {"LOOCV", "GCV"}),
        ("sweep", "errors", {"LOOCV", "training MSE"}),
    ],
)
@pytest.mark.parametrize("weights", [None, "w"])
def test_criteria_share_an_axis_only_on_one_scale(experiment, panel, pair, weights):
    figure = getattr(lsqlab, experiment)(data=NOISY, x="x", y="y", weights=weights).plot(panels=panel)
    assert pair <= {label for axes in figure.axes for label in lines(axes)}
    assert any(pair <= lines(axes).keys() for axes in figure.axes) == (weights is None)


def test_a_bias_lost_in_its_own_noise_is_not_drawn():
    run = lsqlab.load(BASELINES / "u-polynomial-redrawn.json")
    points, _ = bars(run.plot(panels="errors").axes[0])["bias², where clear of 0"]
    assert points[np.isfinite(points[:, 1]), 0].tolist() == [1, 2, 3, 4, 5]


def test_simulated_values_carry_two_standard_errors():
    run = lsqlab.load(BASELINES / "u-polynomial-fixed.json")
    table, (points, ends) = run.tables["decomposition"], bars(run.plot(panels="errors").axes[0])["variance"]
    np.testing.assert_allclose(points, np.c_[table["b"], table["variance"]])
    np.testing.assert_allclose(np.ptp(np.array(ends)[:, :, 1], axis=1), 4 * table["variance_mcse"])


@pytest.mark.parametrize(("name", "scale"), [("fixed", "linear"), ("redrawn", "log")])
def test_an_axis_is_logarithmic_only_when_the_range_needs_it(name, scale):
    figure = lsqlab.load(BASELINES / f"u-polynomial-{name}.json").plot(panels="errors")
    assert figure.axes[0].get_yscale() == scale


def test_dates_are_drawn_as_dates():
    days = np.datetime64("2019-06-01") + 30 * np.arange(40)
    axes = lsqlab.fit(data={"day": days, "y": NOISY["y"]}).plot(panels="fit").axes[0]
    axes.figure.draw_without_rendering()
    np.testing.assert_allclose(lines(axes)["data"][:, 0], date2num(days))
    assert "2021" in [label.get_text() for label in axes.get_xticklabels()]


def test_chinese_labels_use_a_font_that_has_them(recwarn):
    if fonts.families_for("浓度ひらがな")[1]:
        pytest.skip("no font for Chinese and Japanese is installed")
    lsqlab.fit(data={"浓度": X, "ひらがな": NOISY["y"]}).plot().draw_without_rendering()
    assert not [each for each in recwarn if "font" in str(each.message)]


def test_a_note_says_when_no_font_has_them(cli, monkeypatch):
    monkeypatch.setattr(fonts, "_installed", lambda: iter([]))
    Path("d.csv").write_text("浓度,y\n1,2\n2,1\n3,5\n4,4\n", encoding="utf-8")
    assert "No font that Matplotlib knows has 度, 浓" in cli("fit", "--data", "d.csv", "--plot", "p.png").err
    assert "font" not in cli("fit", "--plot", "p.png").err


def test_drawing_on_threads_never_changes_matplotlibs_settings(tmp_path, monkeypatch):
    result, changes = replace(lsqlab.fit(), config={"panels": ["fit"]}), []
    result.plot(tmp_path / "alone.png")
    with monkeypatch.context() as patch, ThreadPoolExecutor(3) as pool:
        patch.setattr(matplotlib.RcParams, "__setitem__", lambda _, key, value: changes.append(key))
        list(pool.map(result.plot, [tmp_path / name for name in ("a.png", "b.svg", "c.pdf", "d.png")]))
    assert changes == []
    assert (tmp_path / "d.png").read_bytes() == (tmp_path / "alone.png").read_bytes()


def test_a_backend_that_is_not_installed_does_not_matter(tmp_path):
    code = "import os, lsqlab; lsqlab.hat().plot('p.png'); assert os.environ['MPLBACKEND'] == 'absent'"
    environment = os.environ | {"MPLBACKEND": "absent", "PYTHONPATH": str(ROOT)}
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment, check=True)
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")


def lesson(name, **keys):
    path = ROOT / "configs" / f"{name}.yaml"
    experiment = re.search(r"# Run: lsqlab (\w+)", path.read_text(encoding="utf-8"))[1]
    return getattr(lsqlab, experiment)(path, **keys)


@pytest.mark.parametrize("name", sorted(path.stem for path in (ROOT / "configs").iterdir()))
def test_a_lessons_picture_is_readable(name):
    saved = lsqlab.load(BASELINES / f"{name}.json")
    assert_readable((saved if saved.experiment == "study" else lesson(name)).plot())


def test_a_daily_cycle_is_not_drawn_flat():
    days = np.arange(200 * 24) / 24
    result = lsqlab.fit(data={"t": days, "y": np.sin(2 * np.pi * days)}, terms=["1", "sin(2*pi*t)"], y="y")
    x, y = lines(result.plot(panels="fit").axes[0])["fit"].T
    between = np.linspace(0, 199, 7919)
    np.testing.assert_allclose(np.interp(between, x, y), np.sin(2 * np.pi * between), atol=0.02)


def test_sweep_draws_the_sizes_asked_for():
    drawn = lines(lsqlab.sweep(sizes=[1, 4, 7]).plot(panels="fits").axes[0])
    assert [label for label in drawn if label.startswith("b = ")] == ["b = 1", "b = 4", "b = 7"]
    cubic = np.polyfit(*drawn["data"].T, 3)
    np.testing.assert_allclose(drawn["b = 4"][:, 1], np.polyval(cubic, drawn["b = 4"][:, 0]), atol=1e-9)


def test_each_group_has_its_own_curve_along_the_number():
    site = np.tile(["north", "south"], 20)
    data = {"site": site, "dose": X, "y": np.where(site == "north", X, 5 - 2 * X) + 0.01 * np.cos(9 * X)}
    axes = lsqlab.fit(data=data, formula="y ~ site * dose").plot(panels="fit").axes[0]
    assert axes.get_xlabel() == "dose"
    for name, line in {"north": [1, 0], "south": [-2, 5]}.items():
        np.testing.assert_allclose(np.polyfit(*lines(axes)[name].T, 1), line, atol=0.02)


def test_each_smooth_has_its_own_axes():
    a, b, noise = np.random.default_rng(2).uniform(-1, 1, (3, 300))
    result = lsqlab.fit(data={"a": a, "b": b, "y": a**2 + b + 0.05 * noise}, formula="y ~ s(a) + s(b)")
    first, second = result.plot().axes[:2]
    assert (first.get_xlabel(), second.get_xlabel()) == ("a", "b")
    x, effect = first.lines[-1].get_xydata().T
    np.testing.assert_allclose(effect, x**2 - np.mean(a**2), atol=0.05)


def test_residuals_are_drawn_in_order_only_for_a_series():
    wandering = np.cumsum(np.random.default_rng(3).normal(size=200))
    for y, expected in ((wandering, True), (np.diff(wandering, prepend=0), False)):
        titles = [
            axes.get_title("left") for axes in lsqlab.fit(data={"x": np.arange(200), "y": y}).plot().axes
        ]
        assert ("Residuals in order" in titles) == expected


def test_the_intervals_that_miss_are_those_clear_of_the_truth():
    axes = lesson("unequal-noise", reps=500).plot(panels="intervals").axes[0]
    holds = {
        each.get_label(): [low < -1.2 < high for (_, low), (_, high) in each.get_segments()]
        for each in axes.collections
    }
    assert set(holds["holds the truth"]) == {True}
    assert set(holds["misses"]) == {False}
    assert f"{len(holds['misses'])} of these 100 miss" in axes.get_title("left")


def test_the_naive_noise_variance_is_drawn_at_half_the_truth():
    marks = [line.get_xdata()[0] for line in lesson("noise-variance").plot().axes[0].lines]
    np.testing.assert_allclose(marks, [0.09, 0.045, 0.09], rtol=0.02)


def test_the_fits_of_many_training_sets_surround_their_mean():
    stiff, *_, supple = lesson("u-polynomial-fixed").plot(panels="fits").axes
    x, truth = lines(supple)["truth"].T
    np.testing.assert_allclose(truth, np.sin(2 * np.pi * x), atol=1e-12)
    np.testing.assert_allclose(lines(supple)["the mean of all fits"][:, 1], truth, atol=0.15)
    assert np.ptp(lines(stiff)["the mean of all fits"][:, 1]) < 1e-9
    assert sum(line.get_label() == "one training set's fit" for line in supple.lines) >= 10


def test_an_equivalent_kernel_gives_the_fit_at_its_dot():
    result = lesson("spline-smoother")
    points, (_, *marks) = result.tables["points"], result.plot(panels="kernels").axes[0].lines
    order = np.argsort(points["x"])
    assert len(marks) == 10
    for kernel, dot in zip(marks[::2], marks[1::2]):
        fitted = points["fitted"][points["x"] == dot.get_xdata()[0]]
        np.testing.assert_allclose(kernel.get_ydata() @ points["y"][order], fitted, atol=1e-9)


def test_the_drawn_matrices_give_the_drawn_smoother():
    basis, omega, k, s = (
        np.asarray(axes.images[0].get_array()) for axes in lesson("spline-matrices").plot().axes
    )
    np.testing.assert_allclose(basis @ np.linalg.solve(basis.T @ basis + 0.5 * omega, basis.T), s, atol=1e-9)
    np.testing.assert_allclose(np.linalg.inv(np.eye(6) + 0.5 * k), s, atol=1e-12)


def test_only_the_orthogonal_column_leaves_the_old_coefficients():
    drawn = {
        each.get_label(): each[0].get_ydata()
        for each in lesson("orthogonal-column").plot().axes[0].containers
    }
    for alone, orthogonal, raw in (drawn["constant"], drawn["x"]):
        assert orthogonal == pytest.approx(alone, rel=1e-12)
        assert raw != pytest.approx(alone, rel=0.1)


def test_a_study_draws_its_measure_by_estimator_with_error_bars():
    result = lsqlab.study(
        experiment="montecarlo",
        grid={"n": [20, 40]},
        estimators=["ols", "huber"],
        reps=50,
        measure="prediction_mse",
    )
    table, drawn = result.tables["prediction"], bars(result.plot().axes[0])
    for name in ("ols", "huber"):
        (points, ends), own = drawn[name], table["estimator"] == name
        np.testing.assert_allclose(points, np.c_[[20, 40], table["prediction_mse"][own]])
        np.testing.assert_allclose(
            np.ptp(np.array(ends)[:, :, 1], axis=1), 4 * table["prediction_mse_mcse"][own]
        )


def test_a_study_keeps_each_estimators_colour_and_draws_no_bias_on_a_log_axis():
    result = lsqlab.study(
        experiment="montecarlo",
        grid={"sigma": [0.01, 1]},
        b=2,
        truth=[1, 2],
        estimators=["spline(df=3)", "ridge(df=1.5)", "ols"],
        reps=50,
        measure=["prediction_mse", "bias"],
    )
    result.tables["performance"]["bias"][:] = np.abs(result.tables["performance"]["bias"])
    curve, *terms = result.plot().axes
    colours = {each.get_label(): each[0].get_color() for each in curve.containers}
    for axes in terms:
        assert [each[0].get_color() for each in axes.containers] == [colours["ridge(df=1.5)"], colours["ols"]]
    assert [axes.get_yscale() for axes in (curve, *terms)] == ["log", "linear", "linear"]


def test_the_best_size_of_a_sweep_is_on_its_curve_even_if_sizes_leaves_it_out():
    result = lsqlab.sweep(sizes=[1, 2])
    drawn = lines(result.plot(panels="errors").axes[0])["LOOCV"]
    assert drawn[drawn[:, 1].argmin(), 0] == result.summary["best_b"] > 2
