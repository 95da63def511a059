"""lsqlab's public call, with its default outputs, beside each peer on the same data. Answers must agree."""

import numpy as np
import scipy.linalg
import statsmodels.api as sm
from mlxtend.evaluate import bias_variance_decomp
from numpy.polynomial import chebyshev
from sklearn.linear_model import LinearRegression, RidgeCV

import lsqlab
from benchmarks.measure import HAS_R, comparison_heading, in_r, report, row, seconds, timed


def wave(n, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, n)
    return {"x": x, "y": np.sin(6 * x) + rng.normal(0, 0.3, n)}


def sweep(scale=1):
    n, b = round(10**6 * scale), round(50 * scale)
    data = wave(n)

    def peer():
        design = chebyshev.chebvander(data["x"], b - 1)
        q = scipy.linalg.qr(design, mode="economic", overwrite_a=True, check_finite=False)[0]
        residual, room, loocv = data["y"].copy(), np.ones(len(q)), []
        for column in q.T:
            residual -= (column @ residual) * column
            room -= column**2
            loocv.append(np.mean((residual / room) ** 2))
        return np.array(loocv)

    (ours, result), (theirs, loocv) = timed(lambda: lsqlab.sweep(data=data, max_b=b)), timed(peer, 3)
    found = result.tables["sweep"]["loocv"]
    report(f"sweep, n = {n:,}, max_b = {b}", "one SciPy QR", ours, theirs, 4, found, loocv, 1e-10)


def hat(scale=1):
    n, b = round(10**6 * scale), round(20 * scale)
    data = wave(n)

    def peer():
        return (
            sm.OLS(data["y"], chebyshev.chebvander(data["x"], b - 1)).fit().get_influence().cooks_distance[0]
        )

    (ours, result), (theirs, cook) = timed(lambda: lsqlab.hat(data=data, b=b)), timed(peer, 3)
    job, found = f"hat, n = {n:,}, b = {b}", result.tables["points"]["cooks_distance"]
    report(job, "statsmodels", ours, theirs, 4, found, cook, 1e-8)
    if HAS_R and scale == 1:
        design = chebyshev.chebvander(data["x"], b - 1).T
        theirs, cook = in_r(f"cooks.distance(lm(y ~ 0 + matrix(a, ncol = {b})))", y=data["y"], a=design)
        report(job, "R `lm`", ours, theirs, 4, found, cook, 1e-8)


def montecarlo(scale=1):
    for n, b, reps, target in ((30, 5, 10**6, 2), (1000, 20, 10**5, 4)):
        _montecarlo(*(round(each * scale) for each in (n, b, reps)), target)


def _montecarlo(n, b, reps, target):
    x = lsqlab.fit(n=n).tables["points"]["x"]
    design, truth = np.vander(x, b, increasing=True), np.polyval([-0.4, 0.3, 0.8, -1.2, 0.5], x)

    def peer():
        y = np.random.default_rng(1).normal(truth, 0.3, (reps, n))
        estimates = y @ np.linalg.pinv(design).T
        y -= estimates @ design.T
        return estimates.mean(axis=0), estimates.std(axis=0), np.einsum("ij,ij->i", y, y).mean()

    ours, result = timed(lambda: lsqlab.montecarlo(n=n, b=b, reps=reps))
    theirs, (_, sd, _) = timed(peer, 3)
    job, found = f"montecarlo, n = {n}, b = {b}, {reps:,} reps", result.tables["estimates"]["sd"]
    report(job, "NumPy, all at once", ours, theirs, target, found, sd, 5 / reps**0.5)


def ridge(scale=1):
    for n, columns, target in ((10**5, 50, 10), (1000, 1500, 1)):
        _ridge(round(n * scale), round(columns * scale), target)


def _ridge(n, count, target):
    rng = np.random.default_rng(0)
    design = rng.normal(size=(n, count)) + rng.normal(size=(n, 1))
    y, penalties = design @ rng.normal(0, 0.02, count) + rng.normal(size=n), np.geomspace(1e-2, 1e6, 100)
    columns = {f"x{j}": np.ascontiguousarray(column) for j, column in enumerate(design.T)}
    keys = {"data": columns | {"y": y}, "x": list(columns), "penalties": penalties, "standardize": False}
    ours, result = timed(lambda: lsqlab.ridge(**keys))
    theirs, peer = timed(lambda: RidgeCV(alphas=penalties).fit(design, y), 3)
    job, found = f"ridge, n = {n:,}, {count:,} columns, 100 λ", result.tables["coefficients"]["estimate"][1:]
    report(job, "scikit-learn `RidgeCV`", ours, theirs, target, found, peer.coef_, 1e-8)


def spline():
    for power in (5, 6):
        data = wave(10**power)
        ours, result = timed(lambda data=data: lsqlab.spline(data=data, select="gcv"))
        job, fitted = f"spline by GCV, n = {10**power:,}", result.tables["points"]["fitted"]
        if not HAS_R:
            row(job, "R is not installed", "", seconds(ours), "", "", "")
            continue
        for name, every, target in (("all knots", "TRUE", 8), ("default knots", "FALSE", 3)):
            theirs, values = in_r(f"predict(smooth.spline(x, y, all.knots = {every}), x[1:1000])$y", **data)
            # With all knots R's own λ search and rounding go astray at this size, so only the rough
            # shape can agree.
            tolerance = 0.02 if every == "FALSE" else 0.5
            report(job, f"R `smooth.spline`, {name}", ours, theirs, target, fitted[:1000], values, tolerance)


def biasvar():
    data, test = wave(100), np.linspace(-0.95, 0.95, 64)

    def peer():
        designs = [[chebyshev.chebvander(x, b - 1) for x in (data["x"], test)] for b in range(1, 16)]
        model = LinearRegression(fit_intercept=False)
        return np.array(
            [
                bias_variance_decomp(
                    model, train, data["y"], new, np.sin(6 * test), loss="mse", num_rounds=200, random_seed=0
                )
                for train, new in designs
            ]
        )

    ours, result = timed(
        lambda: lsqlab.biasvar(n=100, max_b=15, reps=200, truth="sin(6*x)", resample_x=True), 15
    )
    theirs, parts = timed(peer, 3)
    # mlxtend bootstraps one data set where lsqlab draws new ones, so only the large biases can agree.
    found = result.tables["decomposition"]["bias2"]
    report("biasvar, n = 100, b = 1 to 15, 200 sets", "mlxtend", ours, theirs, 30, found, parts[:, 1], 0.25)


def main():
    comparison_heading()
    for job in (sweep, hat, montecarlo, ridge, spline, biasvar):
        job()
