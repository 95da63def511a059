"""Every kind of job at a small size, a usual one and ten times that, in Python and as a whole process."""

import tempfile
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd

import lsqlab
from benchmarks.measure import LSQLAB, heading, process, row, seconds, timed
from lsqlab.config.keys import flag
from lsqlab.design import FAMILIES
from lsqlab.render.command import spelled

POINTS, REPS = (100, 10**5, 10**6), (400, 10**4, 10**5)


def table(folder, n):
    """Skewed x, the same x rounded into ties, and weights."""
    if not (path := Path(folder, f"{n}.csv")).exists():
        rng = np.random.default_rng(n)
        x = rng.gamma(2, 30, n)
        y = np.log1p(x) + rng.normal(size=n)
        frame = pd.DataFrame({"x": x, "tied": np.round(x), "w": rng.uniform(0.5, 2, n), "y": y})
        duckdb.from_df(frame).write_csv(str(path))
    return str(path)


def jobs(folder):
    for basis in FAMILIES:
        yield f"sweep, {basis}", "sweep", "n", POINTS, lambda n, basis=basis: {"n": n, "basis": basis}
    yield "hat", "hat", "n", POINTS, lambda n: {"n": n}
    yield "fit, HC3", "fit", "n", POINTS, lambda n: {"n": n, "covariance": "hc3"}
    yield "ridge, b = 12", "ridge", "n", POINTS, lambda n: {"n": n, "b": 12}
    yield "spline", "spline", "n", POINTS, lambda n: {"n": n}
    yield "spline with its spectrum", "spline", "n", (30, 300, 3000), lambda n: {"n": n}
    yield (
        "fit, weighted, from CSV",
        "fit",
        "rows",
        (100, 500_000, 5_000_000),
        lambda n: {"data": table(folder, n), "weights": "w"},
    )
    yield (
        "spline, ties, from CSV",
        "spline",
        "rows",
        POINTS,
        lambda n: {"data": table(folder, n), "x": "tied"},
    )
    for name, keys in {
        "least squares": {},
        "Huber": {"estimators": "huber", "noise": "student_t"},
        "λ chosen each time": {"estimators": "ridge"},
        "x redrawn": {"resample_x": True},
    }.items():
        yield (
            f"montecarlo, {name}",
            "montecarlo",
            "reps",
            REPS,
            lambda reps, keys=keys: {"reps": reps, **keys},
        )
    for name in ("ols", "ridge", "spline"):
        yield (
            f"biasvar, {name}",
            "biasvar",
            "reps",
            REPS,
            lambda reps, name=name: {"reps": reps, "estimators": name},
        )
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
        row("check of that fit", sizes, "", "", "", *(command("check", f"{n}.json") for n in POINTS))
