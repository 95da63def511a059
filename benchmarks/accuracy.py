"""Correct digits, ours and the peers', against NIST's certified values and high-precision arithmetic."""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy.interpolate import make_smoothing_spline
from sklearn.linear_model import LinearRegression

import lsqlab
from benchmarks.measure import HAS_R, heading, in_r, row
from tests import oracles


def digits(found, certified):
    pairs = [(value, float(text)) for value, text in zip(found, certified, strict=True) if float(text)]
    return f"{max(0, min(oracles.correct_digits(*pair) for pair in pairs)):.1f}" if pairs else "exact fit"


def nist(folder):
    heading("set", "lsqlab", "its standard errors", "NumPy", "statsmodels", "scikit-learn", "R")
    for name, entry in json.loads((folder / "certified.json").read_text()).items():
        frame = pd.read_csv(folder / entry["csv"], float_precision="round_trip").astype(float)
        x, y = frame[entry["predictors"]].to_numpy(), frame["y"].to_numpy()
        design = (
            np.c_[y**0, x]
            if x.shape[1] > 1
            else np.vander(x[:, 0], (entry["degree"] or 1) + 1, increasing=True)
        )
        design = design if entry["intercept"] else x
        ours = lsqlab.fit(data=folder / entry["csv"], y="y", **oracles.nist_keys(entry)).tables[
            "coefficients"
        ]
        free = int(entry["intercept"])
        learnt = LinearRegression(fit_intercept=bool(free)).fit(design[:, free:], y)
        peers = [
            np.linalg.lstsq(design, y)[0],
            sm.OLS(y, design).fit().params,
            np.r_[[learnt.intercept_] * free, learnt.coef_],
        ]
        if HAS_R:
            peers.append(
                np.nan_to_num(in_r(f"coef(lm(y ~ 0 + matrix(a, nrow = {len(y)})))", y=y, a=design.T)[1])
            )
        certified = entry["estimates"]
        row(
            name,
            digits(ours["estimate"], certified),
            digits(ours["se"], entry["standard_deviations"]),
            *(digits(each, certified) for each in peers),
        )


def splines():
    heading("n", "lsqlab", "its leverages", "SciPy", "R, all knots")
    for n in (10**3, 10**4, 10**5):
        rng = np.random.default_rng(n)
        x = np.sort(rng.uniform(0, 1, n))
        y = 3 * np.sin(7 * x) + rng.normal(0, 0.5, n)
        ours = lsqlab.spline(data={"x": x, "y": y}, select="gcv", spectrum=False)
        fitted, leverage, _ = oracles.spline(x, y, penalty := ours.summary["penalty"])
        errors = [ours.tables["points"]["fitted"] - fitted, ours.tables["points"]["leverage"] - leverage]
        errors.append(make_smoothing_spline(x, y, lam=penalty)(x) - fitted)
        if HAS_R:
            call = (
                f"predict(smooth.spline(x, y, all.knots = TRUE, lambda = {ours.summary['penalty_r']!r}), x)$y"
            )
            errors.append(in_r(call, 1, x=x, y=y)[1] - fitted)
        row(f"{n:,}", *(f"{np.abs(each).max():.0e}" for each in errors))


def main():
    if folder := os.environ.get("LSQLAB_REFERENCE_DATA"):
        nist(Path(folder, "nist"))
    else:
        print("NIST is skipped: LSQLAB_REFERENCE_DATA is not set.")
    print()
    splines()
