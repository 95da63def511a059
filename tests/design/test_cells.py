"""Unix time and years crossed with factors, in cells that are empty, tiny or brief."""

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lsqlab
from lsqlab.design.subset import restricted
from lsqlab.linalg.least_squares import least_squares
from lsqlab.linalg.span import Span
from tests.design.tables import dataset, design_of, fit_of, mixed
from tests.design.test_conditioning import exact_columns, exact_fit
from tests.design.test_saving import through_json

MONTH = 30 * 86400
TIMES = {
    "minutes": lambda rng, group: 1.7e9 + rng.integers(0, 1000, len(group)),
    "years": lambda rng, group: 1990.0 + rng.integers(0, 20, len(group)),
    "batches": lambda rng, group: 1.7e9 + MONTH * group + rng.integers(0, 3600, len(group)),
    "stopwatch": lambda rng, group: 1.7e9 + MONTH * group + rng.uniform(0, 3600, len(group)),
}


@pytest.fixture(autouse=True, scope="module")
def long_arithmetic():
    with mp.workdps(450), np.errstate(all="ignore"):
        yield


def cells(times, counts, seed=0):
    """So many rows at each level of g. The last level never meets h = q."""
    rng, group = np.random.default_rng(seed), np.repeat(np.arange(3), counts)
    columns = mixed(seed, len(group))
    columns["h"][group == 2] = "p"
    return columns | {"g": np.array(list("abc"))[group], "t": TIMES[times](rng, group)}


@pytest.mark.parametrize("counts", [(1, 9, 6), (10, 2, 5)], ids=str)
@pytest.mark.parametrize("times", TIMES)
@pytest.mark.parametrize(
    "right", ["t * g * h", "poly(t, 3) * g", "g + h + t:g:h", "g * h + t:k", "g * h * poly(t, 2)"]
)
def test_times_crossed_with_factors_match_exact_arithmetic(right, times, counts):
    data = dataset(cells(times, counts), np.linspace(0.5, 2, sum(counts)))
    design = design_of(data, formula=f"y ~ {right}")
    coefficients, rss, determined = exact_fit(exact_columns(design, data), data)
    for each in design, design_of(data, design.size, formula=f"y ~ {right}"):
        fit = least_squares(each, data)
        residuals = data.y - fit.offset - fit.centred @ fit.span.frame(data.inputs)
        assert_allclose([fit.rss, data.weights @ residuals**2], rss, rtol=1e-9, atol=1e-20)
        assert_array_equal(fit.span.estimable, determined)
        assert_allclose(fit.coefficients, coefficients, rtol=1e-7, atol=1e-9 * np.abs(coefficients).max())
        assert fit.span.excess(data.inputs) is None


@pytest.mark.parametrize("counts", [(2, 15, 9), (30_000, 1, 20_000), (3, 40_000, 5)], ids=str)
def test_a_cubic_for_each_batch_is_the_batches_own_cubics(counts):
    columns, new = cells("batches", counts), cells("batches", (0, 0, 4), seed=1)
    data = dataset(columns)
    fit = fit_of(data, formula="y ~ poly(t, 3) * g")
    span, expected = through_json(fit.span, Span), np.empty(data.n)
    for level in "abc":
        rows = columns["g"] == level
        centre = columns["t"][rows].mean()
        powers = np.vander((columns["t"][rows] - centre) / 3600, min(4, rows.sum()))
        cubic = np.linalg.lstsq(powers, data.y[rows])[0]
        expected[rows] = powers @ cubic
    assert fit.df == sum(min(count, 4) for count in counts)
    assert_allclose(fit.offset + fit.centred @ span.frame(data.inputs), expected, atol=1e-9)
    inputs = np.tile(data.inputs[:, -1:], 4)
    inputs[data.positions["t"]] = new["t"]
    assert span.excess(inputs) is None
    predicted = fit.offset + fit.centred @ span.frame(inputs)
    assert_allclose(predicted, np.polyval(cubic, (new["t"] - centre) / 3600), rtol=1e-8)


def test_standard_errors_are_those_of_the_batch_alone():
    columns = cells("batches", (12, 1, 9))
    whole = fit_of(dataset(columns), formula="y ~ 0 + g + g:poly(t, 3)").span
    alone = fit_of(dataset({"t": columns["t"][:12], "y": columns["y"][:12]}), b=4).span
    own = [j for j, term in enumerate(whole.design.terms) if "g[a]" in term]
    assert_allclose(whole.unit_se[own], alone.unit_se, rtol=1e-9)


def test_a_column_that_only_rounding_separates_is_still_dependent():
    columns = cells("stopwatch", (8, 9, 7))
    data = dataset(columns | {"days": columns["t"] / 86400, "f": 32 + 1.8 * columns["u"]})
    assert fit_of(data, formula="y ~ (t + days) * g").df == 6
    assert fit_of(data, formula="y ~ (u + f) * g").df == 6


@pytest.mark.parametrize("counts", [(12, 1, 9), (3000, 2, 500)], ids=str)
@pytest.mark.parametrize("times", TIMES)
@pytest.mark.parametrize("curve", ["t", "poly(t, 3)"])
def test_type_two_tests_compare_refits(curve, times, counts):
    columns = cells(times, counts)
    rights = [curve, "g", f"{curve} + g", f"{curve} * g"]
    no_g, no_curve, both, whole = (fit_of(dataset(columns), formula=f"y ~ {right}") for right in rights)
    anova = lsqlab.fit(data=columns, formula=f"y ~ {rights[-1]}").tables["anova"]
    for (small, large), df, f in zip(
        [(no_curve, both), (no_g, both), (both, whole)], anova["df"], anova["f"]
    ):
        assert df == large.df - small.df
        assert_allclose(
            f, (small.rss - large.rss) / df / (whole.rss / whole.residual_df), rtol=1e-7, atol=1e-9
        )


@pytest.mark.parametrize("search", ["nested", "forward", "best"])
@pytest.mark.parametrize("times", TIMES)
@pytest.mark.parametrize("curve", ["t", "poly(t, 2)"])
def test_a_search_that_ends_at_every_term_has_their_rss(curve, times, search):
    columns, formula = cells(times, (12, 1, 10)), f"y ~ {curve} * g"
    table = lsqlab.sweep(data=columns, formula=formula, search=search).tables["sweep"]
    fit = fit_of(dataset(columns), formula=formula)
    assert table["rank"][-1] == fit.df
    assert_allclose(table["train_mse"][-1], fit.rss / 23, rtol=1e-8)


def test_a_search_that_cannot_resolve_the_terms_is_refused():
    columns = cells("minutes", (1, 12, 10))
    with pytest.raises(lsqlab.LsqlabError, match="Subtract a typical value"):
        lsqlab.sweep(data=columns, formula="y ~ poly(t, 2) * g", search="forward")
    for curve in "t", "poly(t - 1.7e9, 2)":
        table = lsqlab.sweep(data=columns, formula=f"y ~ {curve} * g", search="forward").tables["sweep"]
        assert_allclose(table["train_mse"][-1], fit_of(dataset(columns), formula=f"y ~ {curve} * g").rss / 23)


def test_some_of_the_terms_fit_as_they_would_alone():
    data = dataset(cells("batches", (12, 1, 10)))
    span = fit_of(data, formula="y ~ poly(t, 3) * g").span
    smaller = restricted(span.design, np.arange(6), span.sizes, data)
    assert_allclose(
        least_squares(smaller, data).rss, fit_of(data, formula="y ~ poly(t, 3) + g").rss, rtol=1e-10
    )
