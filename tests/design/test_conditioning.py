"""Hard designs, against exact arithmetic."""

import mpmath as mp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import lsqlab
from lsqlab.design.recipes import Products
from lsqlab.linalg.least_squares import least_squares
from tests.design.tables import dataset, design_of, fit_of, mixed

RNG = np.random.default_rng(0)
YEARS = {
    "x": np.arange(1961.0, 2021),
    "z": RNG.normal(size=60),
    "g": np.tile(list("abc"), 20),
    "y": RNG.normal(size=60),
}


def exact_columns(design, data):
    """The user's columns, with their powers and products in long arithmetic."""
    recipe = design.plain
    if not isinstance(recipe, Products):
        return mp.matrix(design.matrix(data.inputs).T)
    values = [source(data.inputs, recipe.schema).astype(float) for source in recipe.sources]
    return mp.matrix(
        [
            [
                product.times * mp.fprod(values[at][j, row] for at, j in product.picks)
                for (product,) in recipe.sums
            ]
            for row in range(data.n)
        ]
    )


def exact_fit(matrix, data):
    """The coefficients of least norm, as the limit of ridge; the RSS; and which of them are determined."""
    roots = mp.diag([mp.sqrt(w) for w in (np.ones(data.n) if data.weights is None else data.weights)])
    matrix, y = roots * matrix, roots * mp.matrix(data.y)
    gram = matrix.T * matrix
    inverse = (gram + mp.eye(matrix.cols) * mp.mpf(10) ** -150) ** -1
    beta, resolution = inverse * (matrix.T * y), inverse * gram
    determined = [abs(1 - resolution[j, j]) < mp.mpf(10) ** -70 for j in range(matrix.cols)]
    return np.array(beta.tolist(), float).ravel(), float(mp.norm(y - matrix * beta) ** 2), determined


@pytest.fixture(autouse=True, scope="module")
def long_arithmetic():
    with mp.workdps(450), np.errstate(all="ignore"):
        yield


@pytest.mark.parametrize(
    "keys",
    [
        {"terms": ["1", "x", "x**2", "x**3", "x**4", "x**5", "x**6", "z"]},
        {"terms": ["z", "x^6", "x*x", "2*x**5", "x", "(x/8)**4", "3", "x*x**2"]},
        {"terms": ["x^6", "x*x", "2*x**5", "x", "x**4", "1", "x*x**2"]},
        {"terms": ["1", "x**2", "x**4", "x**6", "x**8", "x**10", "x**12"]},
        {"terms": [f"x**{power}" for power in range(1, 9)]},
        {"terms": ["1", "z", *(f"log(x)**{power}" for power in range(1, 7))]},
        {"formula": "y ~ poly(x, 6) * g"},
        {"formula": "y ~ g / poly(x, 6)"},
        {"formula": "y ~ 0 + poly(x, 7) + g"},
        {"formula": "y ~ poly(x, 5) * poly(z, 2)"},
        {"formula": "y ~ I(x^6) + z + poly(x, 5)"},
    ],
    ids=str,
)
def test_powers_of_years_keep_their_digits_however_they_are_spelled(keys):
    data = dataset(YEARS)
    fit = fit_of(data, **keys)
    coefficients, rss, _ = exact_fit(exact_columns(fit.span.design, data), data)
    assert fit.df == fit.span.design.size
    assert_allclose(fit.rss, rss, rtol=1e-11)
    assert_allclose(fit.coefficients, coefficients, rtol=1e-8)


@pytest.mark.parametrize("seed", range(4))
def test_each_leading_part_of_shuffled_powers_keeps_its_span(seed):
    terms = np.random.default_rng(seed).permutation(["1", "z", *(f"x**{power}" for power in range(1, 8))])
    data = dataset(YEARS)
    design = design_of(data, 9, terms=terms.tolist())
    fit, matrix = least_squares(design, data), exact_columns(design, data)
    found = [fit.rss + np.sum(fit.centred[size:] ** 2) for size in range(1, 10)]
    assert_allclose(found, [exact_fit(matrix[:, :size], data)[1] for size in range(1, 10)], rtol=1e-10)


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize(
    "right",
    [
        "g * k",
        "g:h",
        "u * k + g",
        "0 + k / u + h",
        "u + poly(u, 2) + I(2*u^2) + g",
        "poly(w, 3) * h",
        "u * z * g * h",
        "w:u + w:g",
    ],
)
def test_empty_cells_give_the_shortest_coefficients(right, seed, nested):
    columns = mixed(seed, n=11)
    columns |= {"w": np.array([10.0, 11, 13])[np.arange(11) % 3], "u": np.round(columns["u"] * 100)}
    data = dataset(columns, np.random.default_rng(seed).uniform(0.5, 2, 11))
    design = design_of(data, formula=f"y ~ {right}")
    fit = least_squares(design_of(data, design.size, formula=f"y ~ {right}") if nested else design, data)
    coefficients, rss, determined = exact_fit(exact_columns(design, data), data)
    assert_allclose(fit.rss, rss, rtol=1e-9, atol=1e-20)
    assert_array_equal(fit.span.estimable, determined)
    assert_allclose(fit.coefficients, coefficients, rtol=1e-7, atol=1e-11 * np.abs(coefficients).max())


@pytest.mark.parametrize("heavy", [[7], [7, 30], [2, 11, 19]], ids=str)
@pytest.mark.parametrize("weight", [1e12, 1e60])
@pytest.mark.parametrize("right", ["poly(x, 3)", "x + z + u", "g + k + x", "0 + z + g", "g:h + x"])
def test_huge_weights_leave_the_other_rows_their_digits(right, weight, heavy):
    weights = np.ones(40)
    weights[heavy] = weight
    data = dataset(mixed(n=40), weights)
    fit = fit_of(data, formula=f"y ~ {right}")
    coefficients, rss, _ = exact_fit(exact_columns(fit.span.design, data), data)
    assert_allclose(fit.coefficients, coefficients, rtol=1e-9)
    assert_allclose(fit.rss, rss, rtol=1e-9)
    frame = np.c_[fit.frame(slice(0, 10)), fit.frame(slice(10, 40))]
    assert_allclose(frame @ frame.T, np.eye(fit.df), atol=1e-10)


def test_the_span_knows_whether_it_holds_the_constant():
    data = dataset(mixed() | {"share": np.linspace(0.1, 0.7, 80)}, np.linspace(1, 2, 80))
    for right in "0 + g + x", "0 + share + I(1 - share)", "x":
        fit = fit_of(data, formula=f"y ~ {right}")
        assert_allclose(fit.constant_in_frame @ fit.span.frame(data.inputs), 1, rtol=1e-12)
    assert fit_of(data, formula="y ~ 0 + x + u").constant_in_frame is None


def test_rank_is_that_of_the_rows_fitted_and_not_of_those_that_made_the_design():
    many, few = (dataset({"x": x, "y": np.sin(x)}) for x in (np.arange(12.0), np.arange(12.0) % 3))
    assert least_squares(design_of(many, b=6), few).df == 3
    assert least_squares(design_of(few, b=6), many).df == 6


def test_a_wave_that_vanishes_on_monthly_data_adds_no_rank():
    data = dataset({"t": 1990 + np.arange(240) / 12, "y": RNG.normal(size=240)})
    assert fit_of(data, formula="y ~ fourier(t, 6, period=1)").df == 12


@pytest.mark.parametrize("right", ["x * g + poly(u, 4)", "rare + x", "x + I(x + 1e-7*z)", "x + spike"])
def test_many_rows_match_one_householder_factor(right):
    columns = mixed(n=300_000)
    columns |= {"rare": np.arange(300_000) == 12345, "spike": np.r_[columns["z"][:-1], 1e9]}
    data = dataset(columns)
    fit = fit_of(data, formula=f"y ~ {right}")
    whole = np.linalg.qr(np.c_[fit.span.working(data.inputs).T, data.y - fit.offset], mode="r")
    assert_allclose(fit.rss, whole[-1, -1] ** 2, rtol=1e-10)
    assert_allclose(
        np.abs(np.diag(fit.span.triangle)),
        np.abs(np.diag(whole))[:-1],
        rtol=1e-8 if "1e-7" in right else 1e-12,
    )


@pytest.mark.parametrize("copies", [0, 5])
def test_a_wide_design_has_the_pseudoinverse(copies):
    inputs = np.random.default_rng(1).normal(size=(400, 280))
    inputs[1 : 1 + copies] = inputs[0]
    data = dataset({f"x{j}": column for j, column in enumerate(inputs)} | {"y": np.sin(np.arange(280))})
    expected = np.linalg.pinv(np.c_[np.ones(280), inputs.T]) @ data.y
    assert_allclose(fit_of(data).coefficients, expected, atol=1e-11)


def test_hundreds_of_ties_among_products_give_the_pseudoinverse():
    inputs = np.random.default_rng(1).uniform(0.1, 2, size=(25, 40))
    data = dataset({f"x{j}": column for j, column in enumerate(inputs)} | {"y": np.sin(np.arange(40))})
    fit = fit_of(data, formula="y ~ .^2")
    assert_allclose(fit.coefficients, np.linalg.pinv(fit.span.design.matrix(inputs).T) @ data.y, atol=1e-11)


SHAPES = {
    "even": lambda rng: rng.uniform(size=50),
    "ties": lambda rng: np.r_[np.zeros(40), rng.uniform(size=10)],
    "nearly equal": lambda rng: np.tile([0, 0.1, 0.3, 0.5, 0.5 + 1e-13, 0.7, 0.8, 1], 7),
    "skewed": lambda rng: rng.lognormal(0, 3, 50),
    "far": lambda rng: 1e9 + rng.uniform(size=50),
}


@given(seed=st.integers(0, 99), shape=st.sampled_from(list(SHAPES)), unit=st.sampled_from([1e-6, 1.0, 1e6]))
def test_a_smooth_is_centred_and_its_penalty_is_its_curvature(seed, shape, unit):
    rng = np.random.default_rng(seed)
    x = SHAPES[shape](rng) * unit
    design = design_of(dataset({"x": x}), formula="y ~ s(x)")
    (smooth,), columns = design.smooths, design.matrix(x[None])[1:]
    assert (smooth.k, smooth.most, smooth.k_given) == (min(10, len(set(x))), len(set(x)), False)
    assert_allclose(columns.mean(axis=1), 0, atol=1e-7 if shape == "nearly equal" else 1e-9)
    assert_allclose(np.corrcoef(columns[0], x)[0, 1], 1)
    # f″ is straight between knots, and the spline's own coefficients give it there.
    splines = design.recipe.sources[0].functions
    beta = rng.normal(size=smooth.k - 1) / np.sqrt(np.maximum(smooth.penalties, smooth.penalties[1]))
    knots, bends = (
        np.r_[[splines.breaks[0]] * 3, splines.breaks, [splines.breaks[-1]] * 3],
        beta @ splines.mixing,
    )
    bends = np.diff(bends) * 3 / (knots[4:-1] - knots[1:-4])
    bends = np.diff(bends) * 2 / (knots[4:-2] - knots[2:-4])
    integral = np.diff(splines.breaks) @ (bends[1:] ** 2 + bends[1:] * bends[:-1] + bends[:-1] ** 2) / 3
    assert_allclose(integral, smooth.penalties @ beta**2, rtol=1e-6)
    assert smooth.penalties[0] == 0


def test_a_smooth_is_straight_outside_its_data():
    data = dataset(mixed())
    design, new = design_of(data, formula="y ~ s(x)"), np.tile(data.inputs[:, :1], 3)
    for end, step in (data.x.max(), 1), (data.x.min(), -1):
        new[0] = end + step * np.array([-1e-7, 0, 5])
        inside, at, outside = design.columns(new).T
        assert_allclose((outside - at) / 5, (at - inside) / 1e-7, atol=1e-5)


@pytest.mark.parametrize("estimator", ["ols", "ridge", "huber"])
@pytest.mark.parametrize(
    ("waves", "same"),
    [
        ("sin(pi*t)", "1"),
        ("sin(2*pi*t) + cos(2*pi*t)", "1"),
        ("abs(sin(pi*t)) + t:sin(pi*t)", "1"),
        ("sin(2*pi*t*5/12) + sin(2*pi*t*7/12)", "sin(2*pi*t*5/12)"),
    ],
)
def test_a_wave_that_is_only_rounding_is_not_fitted(waves, same, estimator):
    t = np.arange(24_000.0, 24_060)
    data = {"t": t, "y": t / 10 + np.random.default_rng(0).normal(size=60)}
    keys = {"data": data, "estimator": "ridge(penalty=1e-9)" if estimator == "ridge" else estimator}
    found, expected = (lsqlab.fit(formula=f"y ~ t + {each}", **keys).tables for each in (waves, same))
    assert_allclose(found["points"]["residual"], expected["points"]["residual"], atol=1e-6)
    shortest, plain = (np.linalg.norm(each["coefficients"]["estimate"]) for each in (found, expected))
    assert shortest < plain * (1 + 1e-6)


def test_a_step_in_a_wave_is_no_rounding():
    t = np.arange(1.0, 61)
    data = {"t": t, "y": np.random.default_rng(0).normal(size=60)}
    assert (
        lsqlab.fit(data=data, formula="y ~ I(sin(t) + (t == 7)) + I(sin(t) + (t > 30))").summary["rank"] == 3
    )
