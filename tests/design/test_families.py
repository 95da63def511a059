import numpy as np
import patsy
import pytest
from numpy.polynomial import chebyshev, legendre
from numpy.testing import assert_allclose

import lsqlab
from lsqlab.design import FAMILIES

X = np.random.default_rng(0).uniform(2, 7, 50)
DATA = {"x": X, "y": np.sin(X) + np.random.default_rng(1).normal(0, 0.1, 50)}
UNIT = (X - X.min()) / np.ptp(X)
TURN = 2 * np.pi * UNIT
COLUMNS = {
    "polynomial": np.vander(X, 6, increasing=True),
    "legendre": legendre.legvander(2 * UNIT - 1, 5),
    "chebyshev": chebyshev.chebvander(2 * UNIT - 1, 5),
    "fourier": np.c_[
        TURN**0, np.sin(TURN), np.cos(TURN), np.sin(2 * TURN), np.cos(2 * TURN), np.sin(3 * TURN)
    ],
    "gaussian": np.c_[UNIT**0, np.exp(-0.5 * ((UNIT[:, None] - [0.1, 0.3, 0.5, 0.7, 0.9]) / 0.2) ** 2)],
    "bspline": np.asarray(patsy.dmatrix("bs(x, df=5)", DATA)),
}


@pytest.mark.parametrize("basis", COLUMNS)
def test_coefficients_are_those_of_the_family_itself(basis):
    result = lsqlab.fit(data=DATA, basis=basis, b=6)
    assert_allclose(
        result.tables["coefficients"]["estimate"], np.linalg.lstsq(COLUMNS[basis], DATA["y"])[0], rtol=1e-7
    )
    condition = lsqlab.hat(data=DATA, basis=basis, b=6).summary["condition_number"]
    assert_allclose(condition, np.linalg.cond(COLUMNS[basis]), rtol=1e-7)


@pytest.mark.parametrize("b", [2, 3, 6])
def test_natural_spline_spans_the_truncated_power_basis(b):
    knots, x = np.quantile(X, np.linspace(0, 1, b)), np.r_[X, -3, 0, 9, 20]
    cubes = (np.maximum(x[:, None] - knots[:-1], 0) ** 3 - np.maximum(x - knots[-1], 0)[:, None] ** 3) / (
        knots[-1] - knots[:-1]
    )
    design = np.c_[x**0, x, cubes[:, :-1] - cubes[:, -1:]]
    predicted = lsqlab.fit(data=DATA, basis="natural_spline", b=b, predict=x).tables["predictions"][
        "predicted"
    ]
    assert_allclose(predicted, design @ np.linalg.lstsq(design[:50], DATA["y"])[0], atol=1e-9)


@pytest.mark.parametrize("basis", FAMILIES)
def test_a_sweep_holds_each_single_fit_and_says_what_it_promises(basis):
    result = lsqlab.sweep(data=DATA, basis=basis, max_b=8)
    alone = [
        np.mean(lsqlab.hat(data=DATA, basis=basis, b=b).tables["points"]["residual"] ** 2)
        for b in range(1, 9)
    ]
    assert_allclose(result.tables["sweep"]["train_mse"], alone, rtol=1e-9)
    assert result.summary["train_mse_never_rose"] == bool(np.all(np.diff(alone) <= 0))
    assert ("not promised" in result.views[0].caption) != FAMILIES[basis].nested


@pytest.mark.parametrize("basis", FAMILIES)
def test_heavy_ties_give_the_group_means(basis):
    data = {"x": np.r_[np.zeros(40), 1, 1, 2, 2.5], "y": np.r_[np.arange(40.0), 1, 3, 5, 6]}
    means = [np.r_[np.arange(40.0), 6].mean(), 2, 5] if basis == "fourier" else [19.5, 2, 5]  # its ends meet
    assert_allclose(
        lsqlab.hat(data=data, basis=basis, b=9).tables["points"]["fitted"][[0, 40, 42]], means, atol=1e-9
    )


def test_a_wave_that_vanishes_on_the_grid_adds_no_rank():
    assert lsqlab.hat(design="grid", n=5, basis="fourier", b=4).summary["rank"] == 3
