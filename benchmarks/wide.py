"""Every kind of job at a small size, a usual one and ten times that, in Python and as a whole process."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import lsqlab
from benchmarks.measure import LSQLAB, heading, process, row, seconds, timed
from lsqlab.config.keys import flag
from lsqlab.render.command import spelled

POINTS, FEWER = (100, 10**5, 10**6), (100, 10**4, 10**5)
REPS, FEW_REPS = (400, 10**4, 10**5), (10, 40, 400)


def table(folder, n):
    """Skewed x, the same x rounded into ties, weights, and a factor."""
    if not (path := Path(folder, f"{n}.csv")).exists():
        rng = np.random.default_rng(n)
        x = rng.gamma(2, 30, n)
        y = np.log1p(x) + rng.normal(size=n)
        group = np.array(list("abcdefgh"))[rng.integers(8, size=n)]
        columns = {"x": x, "tied": np.round(x), "w": rng.uniform(0.5, 2, n), "g": group, "y": y}
        pl.DataFrame(columns).write_csv(path)
    return str(path)


def jobs(folder):
    """Each job's label, experiment, unit of size, sizes, and its keys at a size."""

    def of_points(label, name, sizes=POINTS, **keys):
        return label, name, "n", sizes, lambda n: {"n": n, **keys}

    def of_rows(label, name, sizes=POINTS, **keys):
        return f"{label}, from CSV", name, "rows", sizes, lambda n: {"data": table(folder, n), **keys}

    def of_reps(label, name, sizes=REPS, **keys):
        return f"{name}, {label}", name, "reps", sizes, lambda reps: {"reps": reps, **keys}

    for basis in ("polynomial", "fourier", "gaussian", "bspline"):
        yield of_points(f"sweep, {basis}", "sweep", basis=basis)
    yield of_points("sweep, forward among 20", "sweep", FEWER, predictors=20, search="forward")
    yield of_points("hat", "hat")
    for estimator in ("ols", "ols(covariance=hc3)", "ols(covariance=hac)", "ols(errors=ar1)", "huber"):
        yield of_points(f"fit, `{estimator}`", "fit", estimator=estimator)
    for estimator in ("ols(covariance=bootstrap)", "lasso", "knn"):
        yield of_points(f"fit, `{estimator}`", "fit", FEWER, estimator=estimator)
    yield of_points("ridge, b = 12", "ridge", b=12)
    yield of_points("spline", "spline")
    yield of_points("spline with its spectrum", "spline", (30, 300, 3000), spectrum=True)
    yield of_rows("fit, `y ~ x * g`, weighted", "fit", formula="y ~ x * g", weights="w")
    yield of_rows("fit, `y ~ s(x) + g`", "fit", formula="y ~ s(x) + g")
    yield of_rows("spline, ties", "spline", x="tied")
    for estimator in ("ols", "ols(select=bic)", "ridge", "huber"):
        yield of_reps(f"`{estimator}`", "montecarlo", estimators=estimator)
    yield of_reps("x redrawn", "montecarlo", resample_x=True)
    for estimator in ("spline", "lasso", "knn"):
        yield of_reps(f"`{estimator}`", "montecarlo", FEW_REPS, estimators=estimator)
    yield of_reps("`y ~ s(x)`", "montecarlo", FEW_REPS, formula="y ~ s(x)")
    for estimator in ("ols", "ridge", "spline", "knn"):
        yield of_reps(f"`{estimator}`", "biasvar", estimators=estimator)
    yield (
        "study of sweeps",
        "study",
        "cells",
        (10, 100, 1000),
        lambda count: {"experiment": "sweep", "grid": {"seed": list(range(count))}},
    )


def flags(keys):
    return [
        word
        for key, value in keys.items()
        for word in ([flag(key)] if value is True else [flag(key), spelled(value)])
    ]


def main():
    heading("job", "sizes", "Python: small", "usual", "×10", "process: small", "usual", "×10")
    with tempfile.TemporaryDirectory() as folder:

        def command(*words):
            return seconds(timed(lambda: process([*LSQLAB, *words], folder), 1)[0])

        for label, name, unit, sizes, keys_at in jobs(folder):
            every = [keys_at(size) for size in sizes]
            inside = [
                seconds(timed(lambda keys=keys, name=name: getattr(lsqlab, name)(**keys), 1)[0])
                for keys in every
            ]
            outside = [command(name, "--no-save", *flags(keys)) for keys in every]
            row(label, f"{unit} {', '.join(f'{size:,}' for size in sizes)}", *inside, *outside)
        sizes = f"n {', '.join(f'{n:,}' for n in POINTS)}"
        for label, extra in {
            "saved": [],
            "exported": ["--export", "tables"],
            "plotted": ["--plot", "p.png"],
        }.items():
            row(
                f"fit, {label}",
                sizes,
                "",
                "",
                "",
                *(command("fit", "--n", n, "--out", f"{n}.json", *extra) for n in POINTS),
            )
        for label, words_at in {
            "show of that fit": lambda n: ["show", f"{n}.json"],
            "report of that fit": lambda n: ["report", f"{n}.json"],
            "check of that fit": lambda n: ["check", f"{n}.json"],
            "predict at n rows of CSV": lambda n: ["predict", f"{n}.json", table(folder, n)],
        }.items():
            row(label, sizes, "", "", "", *(command(*words_at(n)) for n in POINTS))
