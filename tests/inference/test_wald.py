"""Type II tests, smaller models and hypotheses, against refits and statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx
from statsmodels.stats.anova import anova_lm

import lsqlab
from lsqlab import LsqlabError
from lsqlab.inference.hypotheses import read_hypotheses


def table(seed=0, n=90, empty=()):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {"g": rng.choice(list("abc"), n), "h": rng.choice(list("pqr"), n, p=[0.4, 0.35, 0.25])}
    )
    frame = frame.assign(x=rng.normal(50, 3, n), z=rng.normal(size=n), w=rng.uniform(0.2, 5, n))
    frame["y"] = frame.x / 5 + (frame.g == "b") + rng.normal(size=n)
    frame.loc[[3, 11], "y"] = np.nan
    return frame[~(frame.g + frame.h).isin(empty)]


def squares(frame, terms):
    """The RSS and the rank of a model in which every factor has all its dummies."""
    frame, blocks = frame.dropna(), []
    for term in [(), *terms]:
        block = np.ones((len(frame), 1))
        for name in term:
            own = pd.get_dummies(frame[name]).to_numpy(float) if name in "gh" else frame[[name]].to_numpy()
            block = (block[:, :, None] * own[:, None]).reshape(len(frame), -1)
        blocks.append(block)
    roots = np.sqrt(frame.w.to_numpy())
    rows, y = np.hstack(blocks) * roots[:, None], frame.y.to_numpy() * roots
    solution, _, rank, _ = np.linalg.lstsq(rows, y, rcond=1e-11)
    return np.sum((y - rows @ solution) ** 2), rank


@given(
    st.integers(0, 999),
    st.sampled_from(["g * h", "g * h + x * g", "x * g * h", "x * z + g", "g + g:h"]),
    st.sampled_from([(), ("ap",), ("cr",), ("bq", "cp"), ("ap", "aq", "br", "cr")]),
)
def test_type_two_compares_refits(seed, right, empty):
    frame = table(seed, empty=empty)
    result = lsqlab.fit(data=frame, formula=f"y ~ {right}", weights="w")
    anova = result.tables["anova"]
    terms = [set(name.split(":")) for name in anova["term"]]
    rss, rank = squares(frame, terms)
    for term, df, f in zip(terms, anova["df"], anova["f"]):
        others = [other for other in terms if not term <= other]
        (small, small_rank), (large, large_rank) = squares(frame, others), squares(frame, [*others, term])
        assert df == large_rank - small_rank
        wanted = (small - large) / df / (rss / (result.summary["n"] - rank)) if df else np.nan
        assert f == approx(wanted, rel=1e-8, abs=1e-9, nan_ok=True)


def test_robust_tests_are_walds():
    frame, formula = table().dropna(), "y ~ z * g + h"
    hypotheses = ["g[b] - g[c] = 0.5", "2*z + z:g[b]/4 = constant"]
    result = lsqlab.fit(data=frame, formula=formula, covariance="hc3", against="y ~ z", hypotheses=hypotheses)
    wanted, anova = anova_lm(smf.ols(formula, frame).fit(), typ=2, robust="hc3"), result.tables["anova"]
    assert anova["f"] == approx(wanted.F[anova["term"]], rel=1e-9)
    assert anova["p"] == approx(wanted["PR(>F)"][anova["term"]], rel=1e-8)
    peer = smf.ols(formula, frame).fit(cov_type="HC3", use_t=True)
    dropped = [name for name in peer.params.index if "[" in name]
    assert result.summary["against_f"] == approx(peer.f_test(dropped).fvalue, rel=1e-9)
    theirs = "g[T.b] - g[T.c] = 0.5, 2*z + z:g[T.b]/4 = Intercept"
    assert result.tables["hypotheses"]["p"] == approx(peer.t_test(theirs).pvalue, rel=1e-8)
    assert result.summary["hypotheses_p"] == approx(peer.f_test(theirs).pvalue, rel=1e-8)
    assert "Wald" in str(result)


def test_a_polynomial_in_calendar_years_is_tested_as_if_centred():
    frame = table().assign(year=np.arange(1931, 2021.0))
    keys = {"data": frame.assign(u=(frame.year - 1975) / 45), "covariance": "hc1"}
    raw, centred = (
        lsqlab.fit(formula=f"y ~ poly({x}, 6) * g + z", against=f"~ poly({x}, 5)", **keys)
        for x in ("year", "u")
    )
    assert raw.tables["anova"]["f"] == approx(centred.tables["anova"]["f"], rel=1e-8)
    assert raw.summary["against_f"] == approx(centred.summary["against_f"], rel=1e-8)


@pytest.mark.parametrize("against", ["y ~ 0 + x", "y ~ I(x + z)", "y ~ 1"])
def test_a_smaller_model_need_not_share_the_terms(against):
    frame = table().dropna()
    large, small = (smf.wls(each, frame, weights=frame.w).fit() for each in ("y ~ x + z + g", against))
    summary = lsqlab.fit(data=frame, formula="y ~ x + z + g", against=against, weights="w").summary
    assert [summary[f"against_{name}"] for name in ("f", "p", "df")] == approx(large.compare_f_test(small))


@pytest.mark.parametrize(
    ("against", "message"),
    [
        ("y ~ log(x)", "not a special case"),
        ("y ~ z", "not a special case"),
        ("y ~ g + x", "the same model"),
        ("log(y) ~ x", "response"),
    ],
)
def test_what_is_not_nested_is_refused(against, message):
    with pytest.raises(LsqlabError, match=message):
        lsqlab.fit(data=table(), formula="y ~ x + g", against=against)


def test_a_full_set_of_dummies_has_the_centred_r_squared():
    with_one, without = (
        lsqlab.fit(data=table(), formula=each).summary for each in ("y ~ g + x", "y ~ 0 + g + x")
    )
    for name in ("r_squared", "adjusted_r_squared", "f", "f_p"):
        assert without[name] == approx(with_one[name])


def test_only_what_the_data_determine_is_tested():
    frame = table().assign(twice=lambda frame: 2 * frame.z)
    result = lsqlab.fit(data=frame, formula="y ~ z + twice", hypotheses=["z = 0", "z + 2*twice = 0"])
    alone = lsqlab.fit(data=frame, formula="y ~ z").tables["coefficients"]
    for name in ("estimate", "se", "p"):
        assert result.tables["hypotheses"][name] == approx([np.nan, alone[name][1]], nan_ok=True)
    assert "cannot test z = 0" in " ".join(str(result).split())


def test_repeats_count_once_and_contradictions_have_no_joint_test():
    def joint(*hypotheses):
        summary = lsqlab.fit(data=table(), formula="y ~ x + z", hypotheses=list(hypotheses)).summary
        return summary["hypotheses_df"], summary["hypotheses_f"]

    assert joint("x = z = 0", "x + z") == approx(joint("x", "z"))
    assert np.isnan(joint("x = 0", "x = 1")[1])


TERMS = ["1", "x", "x**2", "g[a-b, c]", "x:g[a-b, c]", "dose mg", "log(x + 1)", "x1", "e"]


@pytest.mark.parametrize(
    ("text", "weights", "shift"),
    [
        ("x**2 = 2*x", {2: 1, 1: -2}, 0),
        ("x^2 - 1", {2: 1}, -1),
        ("`1` + constant + (Intercept) = 1e1", {0: 3}, -10),
        ("x:g[a-b, c] + g[a-b, c] == 0", {3: 1, 4: 1}, 0),
        ("(`dose mg` - dose mg*3)/2 = -log(x+1)", {5: -1, 6: 1}, 0),
        ("x1 - x = e", {7: 1, 1: -1, 8: -1}, 0),
    ],
)
def test_reading_a_hypothesis(text, weights, shift):
    (found,) = read_hypotheses([text], TERMS)
    assert found.weights.tolist() == [weights.get(at, 0) for at in range(len(TERMS))]
    assert found.shift == shift


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x*x1 = 0", "not linear"),
        ("x/0", "not linear"),
        ("x = ", "not linear"),
        ("x**3 = 0", r"'x\*\*3', which is not a term"),
        ("g[z] = 0", r"'g\[z\]', which is not a term"),
        ("1 = 0", "call the term 1 `constant`"),
        ("x > 0", "'>', which is not a term"),
    ],
)
def test_a_hypothesis_that_cannot_be_read(text, message):
    with pytest.raises(LsqlabError, match=message):
        read_hypotheses([text], TERMS)


@given(st.lists(st.sampled_from([*TERMS, *"+-*/()=`.^ 2[]\n", "1e400", "**"]), max_size=9).map("".join))
def test_any_text_is_read_or_refused(text):
    try:
        with np.errstate(all="ignore"):
            found = read_hypotheses([text], TERMS)
    except LsqlabError:
        return
    assert all(np.isfinite(each.weights).all() and each.weights.any() for each in found)
