"""Additive models beside R's mgcv: four smooths with k = 10, and every default output of `fit`."""

import numpy as np

import lsqlab
from benchmarks.measure import HAS_R, comparison_heading, in_r, report, timed

NAMES = ("x0", "x1", "x2", "x3")
_COMPARED = 1000  # fitted values


def four_curves(n):
    """The example of Gu and Wahba (1991), whose last x has no effect."""
    rng = np.random.default_rng(0)
    x = rng.uniform(size=(4, n))
    bumps = 0.2 * x[2] ** 11 * (10 * (1 - x[2])) ** 6 + 10 * (10 * x[2]) ** 3 * (1 - x[2]) ** 10
    y = 2 * np.sin(np.pi * x[0]) + np.exp(2 * x[1]) + bumps + rng.normal(0, 2, n)
    return dict(zip(NAMES, x)) | {"y": y}


def additive(power, call, option, target, tolerance):
    data = four_curves(10**power)
    formula = "y ~ " + " + ".join(f"s({name}, k=10)" for name in NAMES)
    ours, result = timed(lambda: lsqlab.fit(data=data, formula=formula))
    in_mgcv = formula.replace("k=10", 'k=10, bs="cr"')
    theirs, expected = in_r(f"fitted(mgcv::{call}({in_mgcv}, {option}))[1:{_COMPARED}]", **data)
    job, fitted = f"four smooths, n = 10{'⁰¹²³⁴⁵⁶'[power]}", result.tables["points"]["fitted"][:_COMPARED]
    report(job, f"mgcv `{call}({option})`", ours, theirs, target, fitted, expected, tolerance)


def main():
    comparison_heading()
    if HAS_R:
        additive(4, "gam", 'method = "REML"', 25, 2e-3)
        additive(6, "bam", "discrete = TRUE", 4, 2e-2)  # it rounds each x to 1,000 values
