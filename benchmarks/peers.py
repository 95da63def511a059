"""lsqlab's public call, with its default outputs, beside each peer on the same data. Answers must agree."""

import numpy as np
import scipy.linalg
import statsmodels.api as sm
from mlxtend.evaluate import bias_variance_decomp
from numpy.polynomial import chebyshev
from sklearn.linear_model import LinearRegression, RidgeCV

import lsqlab
from benchmarks.measure import HAS_R, heading, in_r, row, seconds, timed


def wave(n, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.uniform(-1, 1, n)
    return {"x": x, "y": np.sin(6 * x) + rng.normal(0, 0.3, n)}


def report(job, peer, ours, theirs, target, found, expected, tolerance):
    gap = np.max(np.abs(found - expected)) / np.max(np.abs(expected))
    assert gap <= tolerance, f"{job}: the answers differ by {gap:.1e}"
    met = "" if theirs / ours >= target else ", not met"
    row(job, peer, seconds(theirs), seconds(ours), f"{theirs / ours:.1f}×", f"{target}×{met}", f"{gap:.0e}")


def sweep():
    data = wave(10**6)

    def peer():
        q = scipy.linalg.qr(
            chebyshev.chebvander(data["x"], 49), mode="economic", overwrite_a=True, check_finite=False
        )[0]
        residual, room, loocv = data["y"].copy(), np.ones(len(q)), []
        for column in q.T:
            residual -= (column @ residual) * column
            room -= column**2
            loocv.append(np.mean((residual / room) ** 2))
        return np.array(loocv)

    (ours, result), (theirs, loocv) = timed(lambda: lsqlab.sweep(data=data, max_b=50)), timed(peer, 3)
    report(
        "sweep, n = 10⁶, max_b = 50",
        "one SciPy QR",
        ours,
        theirs,
        4,
        result.tables["sweep"]["loocv"],
        loocv,
        1e-10,
    )


def hat():
    data = wave(10**6)

    def peer():
        return sm.OLS(data["y"], chebyshev.chebvander(data["x"], 19)).fit().get_influence().cooks_distance[0]

    (ours, result), (theirs, cook) = timed(lambda: lsqlab.hat(data=data, b=20)), timed(peer, 3)
    job, found = "hat, n = 10⁶, b = 20", result.tables["points"]["cooks_distance"]
    report(job, "statsmodels", ours, theirs, 4, found, cook, 1e-8)
    if HAS_R:
        theirs, cook = in_r(
            "cooks.distance(lm(y ~ 0 + matrix(a, ncol = 20)))",
            y=data["y"],
            a=chebyshev.chebvander(data["x"], 19).T,
        )
        report(job, "R `lm`", ours, theirs, 4, found, cook, 1e-8)


def montecarlo():
    for n, b, power, target in ((30, 5, 6, 2), (1000, 20, 5, 4)):
        design, reps = np.vander(lsqlab.fit(n=n).tables["points"]["x"], b, increasing=True), 10**power

        def peer(design=design, shape=(reps, n)):
            y = np.random.default_rng(1).normal(design[:, :5] @ [0.5, -1.2, 0.8, 0.3, -0.4], 0.3, shape)
            estimates = y @ np.linalg.pinv(design).T
            y -= estimates @ design.T
            return estimates.mean(axis=0), estimates.std(axis=0), np.einsum("ij,ij->i", y, y).mean()

        ours, result = timed(lambda n=n, b=b, reps=reps: lsqlab.montecarlo(n=n, b=b, reps=reps))
        theirs, (_, sd, _) = timed(peer, 3)
        job = f"montecarlo, n = {n}, b = {b}, 10{'⁵⁶'[power - 5]} reps"
        report(
            job,
            "NumPy, all at once",
            ours,
            theirs,
            target,
            result.tables["estimates"]["sd"],
            sd,
            5 / reps**0.5,
        )


def ridge():
    rng = np.random.default_rng(0)
    design = rng.normal(size=(10**5, 50)) + rng.normal(size=(10**5, 1))
    y, penalties = design @ rng.normal(0, 0.02, 50) + rng.normal(size=10**5), np.geomspace(1e-2, 1e6, 100)
    columns = {f"x{j}": np.ascontiguousarray(column) for j, column in enumerate(design.T)}
    keys = {"data": columns | {"y": y}, "x": list(columns), "penalties": penalties, "standardize": False}
    ours, result = timed(lambda: lsqlab.ridge(**keys))
    theirs, peer = timed(lambda: RidgeCV(alphas=penalties).fit(design, y), 3)
    found = result.tables["coefficients"]["estimate"][1:]
    report(
        "ridge, n = 10⁵, 50 columns, 100 λ",
        "scikit-learn `RidgeCV`",
        ours,
        theirs,
        10,
        found,
        peer.coef_,
        1e-8,
    )


def spline():
    for power in (5, 6):
        data = wave(10**power)
        ours, result = timed(lambda data=data: lsqlab.spline(data=data, select="gcv"))
        job, fitted = f"spline by GCV, n = 10{'⁵⁶'[power - 5]}", result.tables["points"]["fitted"]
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
    heading("job", "peer", "peer's time", "lsqlab", "ratio", "target", "answers differ by")
    for job in (sweep, hat, montecarlo, ridge, spline, biasvar):
        job()
