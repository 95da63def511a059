"""Choosing terms: best subsets beside R's leaps, and studies beside loops over statsmodels and NumPy."""

import numpy as np
import statsmodels.api as sm

import lsqlab
from benchmarks.measure import HAS_R, comparison_heading, in_r, report, timed

SIGNALS = {
    "5 terms matter": np.repeat([1.0, 0.0], [5, 25]),
    "15 matter": np.repeat([1.0, 0.0], 15),
    "none matters": np.zeros(30),
}


def best_subsets(n=500):
    """`fit` searches once, as leaps does. `sweep` searches again in ten folds, and so does its peer."""
    once = "summary(leaps::regsubsets(matrix(x, ncol = 30), y, nvmax = 30))$rss"
    folds = "for (k in 0:9) { i <- seq(y) %% 10 != k; "
    folds += "leaps::regsubsets(matrix(x, ncol = 30)[i, ], y[i], nvmax = 30) }"
    for name, truth in SIGNALS.items():
        rng = np.random.default_rng(0)
        x = rng.normal(size=(30, n))
        y, names = truth @ x + rng.normal(size=n), [f"x{j}" for j in range(30)]
        keys = {"data": dict(zip(names, x)) | {"y": y}, "x": names, "y": "y", "search": "best"}
        ours, result = timed(lambda keys=keys: lsqlab.fit(estimator="ols(select=gcv)", **keys))
        theirs, rss = in_r(once, x=x, y=y)
        gcv, expected = result.tables["choice"]["gcv"][1:], n * rss / (n - np.arange(2, 32)) ** 2
        report(f"fit, best of 30 terms, {name}", "R `leaps`", ours, theirs, 1, gcv, expected, 1e-9)
        ours, result = timed(lambda keys=keys: lsqlab.sweep(**keys))
        theirs, rss = in_r(f"{folds}; {once}", x=x, y=y)
        found = n * result.tables["sweep"]["train_mse"][1:]
        report(f"sweep, the same in 10 folds, {name}", "R `leaps`", ours, theirs, 1, found, rss, 1e-9)


def study(n=50, b=8, reps=2000):
    """Both draw the same noise, so they must choose the same sizes."""
    truth = [0.5, -1.2, 0.8]

    def peer():
        rng, chosen = np.random.default_rng(11), []
        design = np.vander(np.sort(rng.uniform(-1, 1, n)), b, increasing=True)
        for y in design[:, :3] @ truth + 0.3 * rng.normal(size=(reps + 1, n))[1:]:
            fits = [sm.OLS(y, design[:, :size]).fit() for size in range(1, b + 1)]
            press = [np.sum(fit.get_influence().resid_press ** 2) for fit in fits]
            chosen.append(np.argmin([[fit.aic for fit in fits], [fit.bic for fit in fits], press], axis=1))
        return np.mean(chosen, axis=0) + 1

    labels = [f"ols(select={name})" for name in ("aic", "bic", "loocv")]
    ours, result = timed(lambda: lsqlab.montecarlo(n=n, b=b, truth=truth, reps=reps, estimators=labels))
    (theirs, expected), table = timed(peer, 1), result.tables["selection"]
    found = np.array([np.sum((table["b"] * table["rate"])[table["estimator"] == each]) for each in labels])
    report(f"AIC, BIC and LOOCV, {reps:,} reps", "statsmodels", ours, theirs, 2, found, expected, 1e-12)


def double_descent(n=40, predictors=120, reps=300):
    """The peer draws its own training sets, so the errors agree only roughly, and away from the peak."""
    truth = np.r_[0.0, np.full(predictors, 0.1)]

    def peer():
        rng, errors = np.random.default_rng(0), np.zeros(len(truth))
        for _ in range(reps):
            design = np.c_[np.ones(n), rng.normal(size=(n, predictors))]
            y = design @ truth + rng.normal(size=n)
            for b in range(1, len(truth) + 1):
                estimates = np.linalg.lstsq(design[:, :b], y)[0]
                errors[b - 1] += np.sum((estimates - truth[:b]) ** 2) + np.sum(truth[b:] ** 2)
        return 1 + errors / reps

    keys = {"n": n, "predictors": predictors, "truth": truth.tolist(), "sigma": 1, "max_b": len(truth)}
    ours, result = timed(lambda: lsqlab.biasvar(reps=reps, resample_x=True, **keys), 3)
    (theirs, expected), far = timed(peer, 1), np.r_[: n // 2, 2 * n : len(truth)]
    job, found = f"double descent, n = {n}, {predictors} predictors", result.tables["decomposition"]["total"]
    report(job, "NumPy `lstsq`", ours, theirs, 2, found[far], expected[far], 0.1)


def main():
    comparison_heading()
    if HAS_R:
        best_subsets()
    study()
    double_descent()
