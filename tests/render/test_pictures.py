"""A picture is a claim: what is drawn, on what scale, and whether it can be read."""

import os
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


def test_one_panel_is_drawn_alone(cli):
    figure = lsqlab.fit().plot(panels="normal")
    assert isinstance(figure, Figure)
    assert [axes.get_title("left") for axes in figure.axes] == ["Normal Q-Q"]
    assert cli("fit", "--panel", "scale", "--plot", "p.svg").status == 0
    assert "Scale against fit" in (text := Path("p.svg").read_text(encoding="utf-8"))
    assert "Q-Q" not in text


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
