import re

import numpy as np
import patsy
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import lsqlab
from lsqlab.config.keys import Settings
from lsqlab.design import (
    expand,
    formula_design,
    has_smooths,
    left_out,
    mentions,
    regrown,
    sizes,
    summands,
)
from lsqlab.design.algebra import factored
from lsqlab.errors import LsqlabError
from tests.design.tables import dataset, design_of, mixed

COLUMNS = mixed() | {"n": np.arange(80) % 3 + 1.0}
DATA = dataset(COLUMNS)


@pytest.mark.parametrize(
    ("formula", "terms"),
    [
        ("y ~ 1", "1"),
        ("y ~ factor(x>2) + log (x) − 1", "(x>2)[0] (x>2)[1] log(x)"),
        ("y ~ x:g + x + g", "1 x g[b] g[c] x:g[b] x:g[c]"),
        ("y ~ 0 + h + g", "h[p] h[q] g[b] g[c]"),
        ("y ~ h/x", "1 h[q] h[p]:x h[q]:x"),
        ("y ~ (x + z + h)^2 - x:z", "1 x z h[q] x:h[q] z:h[q]"),
        ("y ~ (x + z)^999999", "1 x z x:z"),
        ("y ~ factor(n)", "1 n[2] n[3]"),
        ("y ~ factor(n, 3) + factor(g, 'b')", "1 n[1] n[2] g[a] g[c]"),
        ("y ~ poly(x, 3) + poly(log(u), degree=2)", "1 x x**2 x**3 log(u) log(u)**2"),
        ("y ~ fourier(u, 1, period=12) + I(x^2) + I(x ** 2)", "1 sin1(u/12) cos1(u/12) I(x^2)"),
        ("y ~ x + poly(x, 2)", "1 x x#2 x**2"),
        ("y ~ s(x, k=3) + z", "1 z s(x)[1] s(x)[2]"),
        ("y ~ . - g - k - u - n", "1 x z h[q]"),
    ],
)
def test_terms_are_named_and_ordered(formula, terms):
    assert design_of(DATA, formula=formula).terms == tuple(terms.split())


@pytest.mark.parametrize("right", ["x*g*h", "0 + g + g:x", "g/h + z", "(x + g + k)**2", "h + I(x*z):h"])
def test_the_span_is_that_of_patsy(right):
    ours = design_of(DATA, formula=f"y ~ {right}").matrix(DATA.inputs).T
    theirs = np.asarray(patsy.dmatrix(right, COLUMNS))
    assert ours.shape == theirs.shape
    assert_allclose(ours @ np.linalg.pinv(ours), theirs @ np.linalg.pinv(theirs), atol=1e-10)


def test_functions_have_their_values():
    x, u = COLUMNS["x"], COLUMNS["u"]
    design = design_of(DATA, formula="y ~ 0 + fourier(u, 2, period=2*pi) + I(-x^2/4) + I(g == 'b' & x > 2)")
    waves = [np.sin(u), np.cos(u), np.sin(2 * u), np.cos(2 * u)]
    assert_allclose(
        design.matrix(DATA.inputs), [*waves, -(x**2) / 4, (COLUMNS["g"] == "b") & (x > 2)], atol=1e-13
    )


def test_any_column_name_will_do():
    names = ["Sepal.Length", "lambda", "a b", "浓度", "µ", "s", "I", "a~b", "1"]
    data = dataset({name: np.random.default_rng(j).uniform(1, 2, 20) for j, name in enumerate(names)})
    design = design_of(
        data, formula="y ~ 0 + log(Sepal.Length) + I(lambda^2) + `a b` + 浓度 + sqrt(µ) + s + I + `a~b` + `1`"
    )
    values = data.inputs
    assert_array_equal(
        design.matrix(values),
        [np.log(values[0]), values[1] ** 2, *values[2:4], np.sqrt(values[4]), *values[5:]],
    )


def test_effects_group_the_terms():
    design = design_of(DATA, formula="y ~ poly(z, 2) * g + s(x, k=4, by=h)")
    assert [(each.name, each.terms, each.inputs) for each in design.effects] == [
        ("poly(z, 2)", (1, 2), (1,)),
        ("g", (3, 4), (3,)),
        ("poly(z, 2):g", (5, 6, 7, 8), (1, 3)),
        ("s(x):h", (9, 10, 11, 12, 13, 14), (0, 4)),
    ]
    assert design.effects[2].variables == {"poly(z, 2)", "g"}
    assert [(each.name, each.effect, each.by) for each in design.smooths] == [
        ("s(x):h[p]", 3, (4, 0)),
        ("s(x):h[q]", 3, (4, 1)),
    ]
    assert sizes(Settings(formula=design.formula), DATA).tolist() == list(design.stops) == [1, 2, 3, 5, 9, 15]


def test_inputs_behind_a_factor_are_discrete():
    assert design_of(DATA, formula="y ~ factor(floor(x)) + z + g").discrete == {0, 3}


def test_listed_columns_may_be_factors():
    data = dataset({name: COLUMNS[name] for name in "gxk"})
    assert design_of(data).terms == ("1", "g[b]", "g[c]", "x", "k[s]", "k[t]", "k[u]")
    assert design_of(dataset({"g": COLUMNS["g"]})).terms == ("1", "g[b]", "g[c]")
    assert design_of(data, terms=["g", "x"]).terms == ("g[a]", "g[b]", "g[c]", "x")
    assert left_out(Settings(b=3), data) == [
        "b is 3, so the model leaves out x, k. Without b it has every term."
    ]
    assert left_out(Settings(b=7), data) == left_out(Settings(), data) == []
    with pytest.raises(LsqlabError, match=r"split the 3 columns of k\. Give 4 or 7"):
        design_of(data, b=5)


def test_a_dot_in_a_smaller_formula_is_the_larger_one():
    assert formula_design(". ~ . - x:h", DATA, within="y ~ x * h").terms == ("1", "x", "h[q]")
    assert formula_design("~ z", DATA).terms == formula_design("z", DATA).terms == ("1", "z")


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        (
            {"formula": "log(y) ~ a * factor(g) + ns(`b c`, 4)"},
            ("log(y)", ("a", "g", "b c"), ("g",), False, ()),
        ),
        ({"formula": "`J-D` ~ factor(t)", "against": "~ t"}, ("J-D", ("t",), (), False, ())),
        ({"formula": "I(a.b / c) ~ s(x, by=factor(g), k=5)"}, ("(`a.b` / c)", ("x", "g"), ("g",), False, ())),
        ({"formula": "y ~ . - id - g + factor(g)"}, ("y", ("g",), ("g",), True, ("id",))),
        ({"formula": "y ~ .^2 - a"}, ("y", ("a",), (), True, ())),
    ],
)
def test_mentions(keys, expected):
    assert tuple(mentions(Settings(**keys))) == expected


def test_smooths_are_seen_without_parsing():
    assert has_smooths("y ~ a+s(x)")
    assert not any(map(has_smooths, ["y ~ ns(x, 3) + abs(x) + s", "y ~ `s(x)`", None]))


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ x + x^2", "I(x^2), or poly(x, 2)"),
        ("y ~ log(x)**2", "I(log(x)^2)"),
        ("y ~ x*x", "with itself"),
        ("y ~ 2*x", "Put arithmetic in I()"),
        ("y ~ 1/x", "Put arithmetic in I()"),
        ("y ~ x^0.5", "a whole number"),
        ("y ~ x ~ z", "more than one ~"),
        ("y ~ ", "no terms"),
        ("y ~ 0", "no terms"),
        ("y ~ x + (1 | g)", "cannot be read"),
        ("y ~ x z", "cannot be read"),
        ("y ~ xx", "Did you mean 'x'?"),
        ("y ~ log(xx)", "'log(xx)': unknown name 'xx'"),
        ("y ~ y + x", "response y on the right"),
        ("z ~ x", "but the data's is y"),
        ("y ~ log(g)", "g holds labels"),
        ("y ~ poly(g, 2)", "g holds labels"),
        ("y ~ log(z)", "is undefined at row"),
        ("y ~ ns(log(z), 3)", "is undefined at row"),
        ("y ~ as.factor(g)", "Did you mean 'factor'?"),
        ("y ~ factor(g, 'd')", "no level 'd' to be its baseline. Choose from: a, b, c"),
        ("y ~ factor(x > 0)", "only the level '1'"),
        ("y ~ poly(x)", "degree is missing"),
        ("y ~ poly(x, z)", "degree must be a number"),
        ("y ~ poly(x, 2.5)", "whole number"),
        ("y ~ poly(x, 2, raw=FALSE)", "raw powers"),
        ("y ~ ns(x, knots=3)", "knots is not one of its options"),
        ("y ~ fourier(x, 2)", "period is missing"),
        ("y ~ fourier(x, 2, period=0)", "above 0"),
        ("y ~ s(x, z)", "k must be a number"),
        ("y ~ s(x, bs='tp')", 'bs="cr"'),
        ("y ~ s(n, k=5)", "Give k=3 or less"),
        ("y ~ s(x):g", "s(x, by=g)"),
        ("y ~ s(x, by=n)", "by=factor(n)"),
        ("y ~ s(x) + s(x, k=5)", "s(x) twice"),
        ("y ~ factor(x):factor(z)", "6,401 columns"),
        ("y ~ " + "*".join(f"I(x + {j})" for j in range(30)), "more than 5,000 terms"),
        ("y ~ " + "x:(" * 3000 + "z" + ")" * 3000, "nested too deeply"),
        ("y ~ __import__('os')", "unknown function"),
        ("y ~ {print(1)}", "braces"),
    ],
    ids=lambda text: text[:30],
)
def test_a_bad_formula_says_what_would_work(formula, message):
    with pytest.raises(LsqlabError, match=re.escape(message)), np.errstate(all="ignore"):
        design_of(DATA, formula=formula)


def test_thousands_of_levels_are_refused():
    data = dataset({"id": np.arange(5000).astype(str), "x": np.arange(5000.0)})
    for formula in "y ~ id", "y ~ factor(x)":
        with pytest.raises(LsqlabError, match="has 5,000 levels"):
            design_of(data, formula=formula)


def test_an_unseen_level_is_named_and_a_missing_one_is_undefined():
    design, new = design_of(DATA, formula="y ~ factor(n)"), DATA.inputs[:, :2].copy()
    new[-1] = np.nan, 2
    assert_array_equal(design.columns(new)[1:], [[np.nan, 1], [np.nan, 0]])
    new[-1] = 2.5
    with pytest.raises(
        LsqlabError, match=r"n has the level '2.5', which no fitted row has. Its levels are: 1, 2, 3"
    ):
        design.columns(new)


WORDS = [
    *re.split(
        " ", "x z g n y . 0 1 2 1e999 + + - * / : ^ ** ~ ( ( ) ) , = == ` ' \" % %in% [ \\ # & ! \n \0 é"
    ),
    *[
        "I(",
        "s(",
        "ns(",
        "bs(",
        "poly(",
        "factor(",
        "fourier(",
        "log(",
        "k=",
        "by=",
        "period=",
        " ",
        "'a'",
        "TRUE",
    ],
]


@settings(max_examples=600)
@given(
    st.lists(st.sampled_from(WORDS), max_size=9).map("".join),
    st.sampled_from(["y ~ {}", "y ~ s({})", "{} ~ x", "y ~ I({})", "y ~ poly({})"]),
)
def test_any_text_gives_a_design_or_one_clear_error(text, frame):
    try:
        with np.errstate(all="ignore"):
            mentions(Settings(formula=frame.format(text)))
            design = design_of(DATA, formula=frame.format(text))
    except LsqlabError as error:
        assert str(error).endswith((".", "?"))
    else:
        assert np.isfinite(design.columns(DATA.inputs)).all()


def test_monomials_are_known_however_they_are_spelled():
    design = design_of(DATA, terms=["2", "z*x*x/4", "(-2*x)^3", "sin(x)", "x + 1", "x**0.5"])
    found = [each and (each.times, each.powers) for each in design.monomials]
    assert found == [(2, ()), (0.25, ((0, 2), (1, 1))), (-8, ((0, 3),)), None, None, None]


def test_a_polynomial_is_expanded():
    positions = {"x": 0, "z": 1}
    assert expand("(x - 1)^2 - 1 + pi*z/2", positions) == {((0, 2),): 1, ((0, 1),): -2, ((1, 1),): np.pi / 2}
    assert [expand(text, positions) for text in ("sin(x)", "1/x", "2**x", "x > 0")] == [None] * 4


def test_a_sum_is_split_into_what_terms_can_match():
    found = summands("1 - 2*(x + 3*sin(x)*x)/4", {"x": 0})
    assert found == [(1, {}), (-0.5, {0: 1}), (-1.5, factored("x * sin( x )", {"x": 0}).powers)]


def test_only_a_column_of_ones_stands_in_for_the_constant():
    data = dataset({"one": np.ones(9), "five": np.full(9, 5.0), "x": np.arange(9.0)})
    new = np.array([[0.0], [10], [1]])
    design = design_of(data, terms=["five", "x"])
    assert design.constant is None
    assert_allclose(design.from_user.T @ design.columns(new), [[10], [1]])
    design = design_of(data, terms=["x", "one"])
    assert design.constant == 1
    with pytest.raises(LsqlabError, match="one has the level '0', which no fitted row has"):
        design.columns(new)


def test_smooths_regrow_and_the_rest_stays():
    design = design_of(DATA, formula="y ~ s(x, by=g) + g + s(z, k=4) + s(u)", b=33)
    grown = regrown(design, DATA, {"s(x):g": 12})
    assert [(smooth.k, smooth.k_given) for smooth in grown.smooths] == [(12, False)] * 3 + [(4, True)]
    assert grown.terms[:3] == design.terms[:3]


@pytest.mark.parametrize("keys", [{"formula": "y ~ I(d > 2022)"}, {"x": "d", "terms": "1, d > 2022"}])
def test_a_year_is_not_taken_for_a_count_of_days(keys):
    days = np.datetime64("2015-01-01") + np.arange(0, 3650, 50)
    data = {"d": days, "y": np.sin(np.arange(len(days)))}
    with pytest.raises(lsqlab.LsqlabError, match=r'a year, or days since 2015-01-01.*"2022-01-01".*2022\.0'):
        lsqlab.fit(data=data, **keys)
    for bound, later in [('"2022-01-01"', days > np.datetime64("2022")), ("2022.0", days > days[0] + 2022)]:
        estimate = lsqlab.fit(data=data, formula=f"y ~ I(d > {bound})").tables["coefficients"]["estimate"]
        assert estimate.sum() == pytest.approx(data["y"][later].mean())


@pytest.mark.parametrize("term", ["log(z)", "ns(log(z), 2)"])
def test_an_undefined_term_names_its_row_by_the_users_columns(term):
    data = {"z": [3, 2, -1, 5, 4, 7], "g": list("ababab"), "y": [1, 2, 4, 3, 6, 5]}
    with pytest.raises(
        lsqlab.LsqlabError, match=r"undefined at row 3, z = -1\. Change it, or the rows with `where`"
    ):
        lsqlab.fit(data=data, formula=f"y ~ g + {term}")


@pytest.mark.parametrize("left", ["height", "column2", "`Height`"])
def test_a_response_is_found_as_any_column_is(left):
    data = {"DOSE": [1, 2, 3, 5, 8], "HEIGHT": [2, 4, 7, 9, 17]}
    result = lsqlab.fit(data=data, formula=f"{left} ~ dose", against=f"{left} ~ 1")
    assert_allclose(result.tables["coefficients"]["estimate"][::-1], np.polyfit(*data.values(), 1))
