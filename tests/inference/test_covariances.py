"""Robust covariances and AR(1) errors, against statsmodels and against refits."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from pytest import approx
from scipy.optimize import minimize_scalar
from scipy.signal import fftconvolve

import lsqlab
from lsqlab import LsqlabError
from lsqlab.inference.bootstrap import resample_counts
from lsqlab.streams import Purpose, stream

FORMULA, TERMS = "y ~ a + g", ["Intercept", "a", "g[T.q]", "g[T.r]"]


def table(seed=0, n=60):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {"a": rng.normal(size=n), "g": rng.choice(list("pqr"), n), "w": rng.uniform(1, 9, n)}
    )
    frame["t"], frame["k"] = rng.permutation(n + 20)[:n], rng.integers(9, size=n)
    return frame.assign(y=frame.a + np.sin(frame.t / 3) + rng.normal(size=n) * np.exp(frame.a / 2) / 2)


def matrix(result):
    return np.array([column for name, column in result.tables["covariance"].items() if name != "term"])


def design(frame):
    return np.c_[np.ones(len(frame)), frame.a, frame.g == "q", frame.g == "r"]


@pytest.mark.parametrize("weights", [None, "w"])
@pytest.mark.parametrize("kind", ["classical", "hc0", "hc1", "hc2", "hc3", "hac", "cluster"])
def test_statsmodels_agrees(kind, weights):
    frame = table()
    ordered = frame.sort_values("t")
    ours = {"hac": {"lags": 4, "time": "t"}, "cluster": {"cluster": "k"}}.get(kind, {})
    theirs = {"hac": {"maxlags": 4, "use_correction": True}, "cluster": {"groups": ordered.k}}.get(kind)
    name = {"classical": "nonrobust", "cluster": "cluster"}.get(kind, kind.upper())
    peer = smf.wls(FORMULA, ordered, weights=ordered.w if weights else 1).fit(
        cov_type=name, cov_kwds=theirs, use_t=True
    )
    result = lsqlab.fit(data=frame, formula=FORMULA, weights=weights, covariance=kind, **ours)
    assert matrix(result) == approx(peer.cov_params().loc[TERMS, TERMS].to_numpy(), rel=1e-9)
    assert result.tables["coefficients"]["ci_low"] == approx(peer.conf_int().loc[TERMS, 0], rel=1e-9)
    assert (result.summary["f"], result.summary["f_p"]) == approx((peer.fvalue, peer.f_pvalue), rel=1e-8)


def test_hac_states_its_lags_and_takes_as_many_as_the_rows_allow():
    keys = {"data": table(), "formula": FORMULA, "covariance": "hac", "time": "t"}
    chosen = lsqlab.fit(**keys)
    assert f"over {chosen.summary['lags']} lags" in str(chosen) and chosen.summary["lags"] > 1
    assert matrix(chosen) == approx(matrix(lsqlab.fit(**keys, lags=chosen.summary["lags"])))
    frame = keys["data"].sort_values("t")
    rows, apart = design(frame), np.abs(np.subtract.outer(*[np.arange(60)] * 2))
    scores = np.linalg.pinv(rows) * sm.OLS(frame.y, rows).fit().resid.to_numpy()
    assert matrix(lsqlab.fit(**keys, lags=59)) == approx(scores @ (1 - apart / 60) @ scores.T * 60 / 56)


@pytest.mark.parametrize("lags", [0, 7, 45_000])
def test_hac_over_many_blocks_is_the_sum_of_lagged_products(lags):
    frame = table(n=100_000)
    result = lsqlab.fit(data=frame, formula=FORMULA, covariance="hac", lags=lags, time="t")
    frame = frame.sort_values("t")
    scores = np.linalg.pinv(design(frame)) * sm.OLS(frame.y, design(frame)).fit().resid.to_numpy()
    kernel = 1 - np.abs(np.arange(-lags, lags + 1)) / (lags + 1)
    expected = scores @ fftconvolve(scores, kernel[None], "same", axes=1).T * 100_000 / 99_996
    assert matrix(result) == approx(expected, rel=1e-8, abs=0)


@pytest.mark.parametrize("n", [50, 70_000])
def test_the_resamples_are_those_of_one_draw_after_another(n):
    rng = stream(5, Purpose.BOOTSTRAP)
    expected = [np.bincount(rng.integers(n, size=n), minlength=n) for _ in range(20)]
    assert np.array_equal(np.concatenate(list(resample_counts(5, 20, np.arange(n), 4))), expected)


@pytest.mark.parametrize(("cluster", "n"), [(None, 60), ("k", 60), (None, 20_000)])
def test_the_bootstrap_is_the_spread_of_refits(cluster, n):
    frame = table(n=n)
    units = np.unique(frame.k, return_inverse=True)[1] if cluster else np.arange(len(frame))
    counts = np.concatenate(list(resample_counts(5, 40, units, 4))).astype(int)
    drawn = [frame.loc[frame.index.repeat(count)] for count in counts]
    refits = [sm.WLS(each.y, design(each), each.w).fit().params for each in drawn]
    keys = {"covariance": "bootstrap", "resamples": 40, "cluster": cluster, "weights": "w"}
    result = lsqlab.fit(data=frame, formula=FORMULA, seed=5, **keys)
    assert matrix(result) == approx(np.cov(np.transpose(refits)), rel=1e-8)
    assert result.config["seed"] == 5
    assert matrix(lsqlab.fit(data=frame, formula=FORMULA, seed=6, **keys)) != approx(matrix(result))


def test_a_bootstrap_that_mostly_loses_rank_is_refused():
    frame = table().assign(g=[f"g{row // 2}" for row in range(60)])
    with pytest.raises(LsqlabError, match="bootstrap samples determine every term"):
        lsqlab.fit(data=frame, formula=FORMULA, covariance="bootstrap")


@pytest.mark.parametrize("kind", ["hc0", "hc1", "hc2", "hc3", "hac", "bootstrap"])
def test_a_row_of_leverage_one_spoils_only_what_it_touches(kind):
    frame = table()
    frame.loc[0, "g"] = "z"
    new = {"a": [0.0, 0.0], "g": ["p", "z"]}
    result = lsqlab.fit(data=frame, formula=FORMULA, covariance=kind, predict=new)
    se = result.tables["coefficients"]["se"]
    assert np.isnan(se).tolist() == [False] * 4 + [True]
    assert np.isnan(result.tables["predictions"]["se"]).tolist() == [False, True]
    assert np.isnan(result.tables["anova"]["f"]).tolist() == [False, True]
    if kind in ("hc0", "hc2", "hc3"):
        assert se[:4] == approx(smf.ols(FORMULA, frame[1:]).fit(cov_type=kind.upper()).bse[TERMS], rel=1e-9)


def test_a_cluster_with_its_own_constant_has_no_clustered_error():
    frame = table()
    result = lsqlab.fit(data=frame, formula="y ~ a + factor(k)", covariance="cluster", cluster="k")
    peer = smf.ols("y ~ a + C(k)", frame).fit(cov_type="cluster", cov_kwds={"groups": frame.k})
    se = result.tables["coefficients"]["se"]
    assert se[1] == approx(peer.bse["a"]) and np.isnan(np.delete(se, 1)).all()


def test_clusters_must_be_named_and_are_never_quietly_ignored():
    with pytest.raises(LsqlabError, match="Name their column with `cluster`"):
        lsqlab.fit(data=table(), formula=FORMULA, covariance="cluster")
    with pytest.raises(LsqlabError, match="same cluster"):
        lsqlab.fit(data=table().assign(k=1), formula=FORMULA, covariance="cluster", cluster="k")
    assert any("ignore k" in note for note in lsqlab.fit(data=table(), formula=FORMULA, cluster="k").notes)


def test_no_prediction_interval_rests_on_what_nobody_gave():
    data = {
        "conc": np.repeat([1.0, 10, 100, 1000], 2),
        "area": [10.4, 9.7, 103, 96, 1052, 961, 9620, 10390],
        "w": np.repeat([1, 1e-2, 1e-4, 1e-6], 2),
    }

    def interval(**keys):
        found = lsqlab.fit(data=data, x="conc", y="area", predict=[100], **keys).tables["predictions"]
        return [found["pi_low"][0], found["pi_high"][0]]

    assert interval(weights="1/conc^2") == approx([881.356, 1120.143], abs=5e-4)
    assert np.isnan([interval(weights="w"), interval(covariance="hc3")]).all()
    assert np.isfinite(interval(weights="1/conc^2", covariance="hc3")).all()


def generalised(frame, rho):
    time = frame.t.to_numpy()
    sigma = rho ** np.abs(time[:, None] - time) / np.sqrt(np.outer(frame.w, frame.w))
    return sm.GLS(frame.y.to_numpy(), design(frame), sigma).fit()


def test_ar1_errors_with_gaps_and_weights_are_dense_gls_at_the_restricted_maximum():
    frame = table()
    result = lsqlab.fit(data=frame, formula=FORMULA, errors="ar1", time="t", weights="w")

    def deviance(rho):
        fit = generalised(frame, rho)
        sizes = np.linalg.slogdet(fit.model.sigma)[1] - np.linalg.slogdet(fit.normalized_cov_params)[1]
        return fit.df_resid * np.log(fit.ssr) + sizes

    rho = result.summary["rho"]
    assert rho == approx(minimize_scalar(deviance, bounds=(-0.9, 0.99), options={"xatol": 1e-9}).x, abs=1e-6)
    peer, points = generalised(frame, rho), result.tables["points"]
    assert result.tables["coefficients"]["estimate"] == approx(peer.params, rel=1e-9)
    assert matrix(result) == approx(peer.cov_params(), rel=1e-9)
    assert (result.summary["r_squared"], result.summary["f"]) == approx((peer.rsquared, peer.fvalue))
    assert points["residual"] == approx(peer.resid)
    for row in (0, frame.t.argmin(), frame.t.argmax()):
        without = generalised(frame.drop(index=row), rho)
        assert points["studentized"][row] ** 2 == approx((peer.ssr - without.ssr) / without.scale)
        moved = (peer.params - without.params)[1] / np.sqrt(without.scale * peer.normalized_cov_params[1, 1])
        assert points["dfbetas_a"][row] == approx(moved)


def test_ar1_intervals_cover_a_trend():
    keys = {"n": 150, "b": 2, "truth": [0, 1], "noise": "ar1", "noise_correlation": 0.7, "reps": 500}
    table = lsqlab.montecarlo(**keys, estimators=["ols", "ols(errors=ar1)"]).tables["performance"]
    plain, allowing = table["coverage"][table["term"] == "x"]
    assert plain < 0.7 and allowing >= 0.91


@pytest.mark.parametrize("resample_x", [False, True])
@pytest.mark.parametrize(
    "options",
    [
        *(f"covariance={kind}" for kind in ("hc0", "hc1", "hc2", "hc3", "hac")),
        "covariance=hac, lags=3, time=t",
        "covariance=bootstrap, resamples=30",
        "covariance=cluster, cluster=k",
        "errors=ar1",
        "errors=ar1, time=t",
    ],
)
@pytest.mark.parametrize("from_file", [False, True])
def test_a_block_of_repetitions_equals_the_loop(options, resample_x, from_file, monkeypatch):
    from lsqlab.estimators.ols import Ols

    source = {"data": table(), "formula": FORMULA, "weights": "w"} if from_file else {"b": 3}
    if not from_file and ("=t" in options or "=k" in options):
        source = {"data": table(), "x": "a", "y": "y"}
    keys = source | {"estimators": [f"ols({options})"], "resample_x": resample_x, "reps": 12}
    fast = lsqlab.montecarlo(**keys, workers=1).tables["performance"]
    monkeypatch.setattr(Ols, "solver", Ols.looped)
    slow = lsqlab.montecarlo(**keys, workers=1).tables["performance"]
    names = [name for name, column in slow.items() if column.dtype.kind == "f" and "theory" not in name]
    assert np.isfinite(slow["coverage"]).all()
    for name in names:
        assert fast[name] == approx(slow[name], rel=1e-6, abs=1e-9, nan_ok=True), name
