"""AR(1) whitening against the dense correlation matrix."""

import numpy as np
import pytest

from lsqlab.data.dataset import Dataset
from lsqlab.errors import FitError
from lsqlab.linalg.ar1 import best_rho, lagged, whitening
from lsqlab.linalg.series import series_of

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def series(x, time=None):
    x = np.asarray(x, float)
    return series_of(Dataset(x[None], x, np.arange(len(x)) + 1, (x.min(), x.max()), time=time))


@pytest.mark.parametrize("rho", [-0.6, 0.0, 0.3, 0.99])
def test_the_triangle_and_the_determinant_are_those_of_the_dense_matrix(rho):
    rng = np.random.default_rng(1)
    time, columns = rng.permutation(90)[:70], rng.normal(size=(3, 70))
    correlation = rho ** np.abs(time[:, None] - time)
    wanted = columns @ np.linalg.solve(correlation, columns.T)
    pairs = lagged(series(time), lambda rows: columns[:, rows])
    assert pairs.triangle(rho).T @ pairs.triangle(rho) == pytest.approx(wanted, rel=1e-10)
    assert pairs.log_determinant(rho) == pytest.approx(np.linalg.slogdet(correlation)[1], abs=1e-10)
    white = whitening(series(time), rho)(lambda rows: columns[:, rows])
    assert white @ white.T == pytest.approx(wanted, rel=1e-10)


def test_rho_minimises_the_deviance():
    rng = np.random.default_rng(2)
    columns = np.array([np.ones(80), np.convolve(rng.normal(size=82), [1, 1, 1], "valid")])
    pairs = lagged(series(np.arange(80)), lambda rows: columns[:, rows])
    rho = best_rho(pairs.deviance, pairs.series)
    assert pairs.deviance(rho) <= min(map(pairs.deviance, np.linspace(-0.99, 0.99, 400)))


def test_steps():
    months = np.array(["2020-01", "2020-02", "2020-03", "2020-04", "2020-07"], "M8[M]").astype("M8[D]")
    assert series(months.astype(float)).gaps.tolist() == [1, 1, 1, 3]
    assert series([0, 20, 50, 70]).gaps.tolist() == [2, 3, 2]
    assert series([0.1, 0.2, 0.3, 0.6]).gaps.tolist() == [1, 1, 3]
    scattered = np.array([0.0, 0.4, 1.4, 2.9])
    assert series(scattered).gaps.tolist() == [1, 1, 1]
    assert series(scattered, scattered).gaps == pytest.approx([0.4, 1, 1.5])
    assert series([3, 1, 1]).source == "rows"


def test_tied_times_are_refused():
    with pytest.raises(FitError, match="one row for each time"):
        lagged(series([1, 2, 3], np.array([1.0, 1, 2])), lambda rows: np.ones((1, len(rows))))
