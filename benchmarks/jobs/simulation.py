"""Simulation studies beside plain loops over statsmodels and scikit-learn, on the very same noise."""

import numpy as np
import statsmodels.api as sm
from sklearn.linear_model import RidgeCV

import lsqlab
from benchmarks.measure import comparison_heading, report, timed

TRUTH = np.array([0.5, -1.2, 0.8, 0.3, -0.4])
LOOPED = 2000  # repetitions that a peer runs; its time is scaled up from these


def training_sets(n):
    """The design and responses of lsqlab's first repetitions."""
    rng = np.random.default_rng(11)
    design = np.vander(np.sort(rng.uniform(-1, 1, n)), len(TRUTH), increasing=True)
    return design, design @ TRUTH + 0.3 * rng.normal(size=(LOOPED + 1, n))[1:]


def hc3_coverage(n=50, reps=10**5):
    design, responses = training_sets(n)

    def peer():
        low, high = np.array(
            [sm.OLS(y, design).fit("pinv", "HC3", use_t=True).conf_int() for y in responses]
        ).T
        return np.mean((low <= TRUTH[:, None]) & (TRUTH[:, None] <= high), axis=1)

    keys = {"n": n, "estimators": "ols(covariance=hc3)"}
    (ours, _), (theirs, expected) = timed(lambda: lsqlab.montecarlo(reps=reps, **keys)), timed(peer, 3)
    found = lsqlab.montecarlo(reps=LOOPED, **keys).tables["performance"]["coverage"]
    job = f"HC3 coverage, n = {n}, 5 terms, {reps:,} reps"
    report(job, "statsmodels", ours, theirs * reps / LOOPED, 100, found, expected, 1e-12)


def ridge_error(n=50, reps=10**5):
    (design, responses), penalties = training_sets(n), np.geomspace(1e-3, 10, 20)

    def peer():
        fits = [RidgeCV(alphas=penalties).fit(design[:, 1:], y) for y in responses]
        return np.mean([(np.r_[fit.intercept_, fit.coef_] - TRUTH) ** 2 for fit in fits], axis=0)

    keys = {"n": n, "estimators": "ridge", "penalties": penalties, "standardize": False}
    (ours, _), (theirs, expected) = timed(lambda: lsqlab.montecarlo(reps=reps, **keys), 3), timed(peer, 1)
    found = lsqlab.montecarlo(reps=LOOPED, **keys).tables["performance"]["mse"]
    job = f"MSE of ridge by LOOCV, n = {n}, {reps:,} reps"
    report(job, "scikit-learn `RidgeCV`", ours, theirs * reps / LOOPED, 2, found, expected, 1e-8)


def main():
    comparison_heading()
    hc3_coverage()
    ridge_error()
