"""Large fits with factors, beside pyfixest and R."""

import numpy as np
import pandas as pd
import pyfixest

import lsqlab
from benchmarks.measure import HAS_R, comparison_heading, in_r, report, timed

ROWS = 10**6
FORMULA = "y ~ a * h + b + c + d + g"
ABSORBED = FORMULA.replace("+ g", "| g")


def table(rows, levels):
    """A frame with text levels, and those levels' numbers."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame({name: random.normal(size=rows) for name in "abcd"})
    h, g = random.integers(5, size=rows), random.integers(levels, size=rows)
    names = np.array([f"level {at}" for at in range(levels)], object)
    frame["h"], frame["g"], frame["site"] = names[h], names[g], np.arange(rows) % 1000
    frame["y"] = frame.a * (1 + h / 10) + frame.b + g / 10 + random.normal(size=rows)
    return frame, h, g


def ours(frame, **keys):
    def job():
        found = lsqlab.fit(data=frame, formula=FORMULA, **keys).tables["coefficients"]
        return found["se"][found["term"] == "b"][0]

    return timed(job)


def against_pyfixest(job, frame, targets, options=None, **keys):
    """`targets` is the ratio wanted against each of its formulas."""
    (mine, found), options = ours(frame, **keys), options or {"vcov": "iid"}
    for formula, target in targets.items():
        theirs, expected = timed(
            lambda formula=formula: pyfixest.feols(formula, frame, **options).se()["b"], 3
        )
        peer = "pyfixest, with g absorbed" if formula == ABSORBED else "pyfixest"
        report(job, peer, mine, theirs, target, found, expected, 1e-6)


def main():
    (frame, h, g), job = table(ROWS, 20), f"`{FORMULA}`, n = {ROWS:,}"
    comparison_heading()
    against_pyfixest(job, frame, {FORMULA: 2.5, ABSORBED: 1})
    if HAS_R:
        factors = "list(h = factor(as.integer(h)), g = factor(as.integer(g)))"
        call = f'coef(summary(lm({FORMULA}, {factors})))["b", 2]'
        theirs, expected = in_r(call, **{name: frame[name] for name in "abcdy"}, h=h, g=g)
        mine, found = ours(frame)
        report(job, "R `lm`", mine, theirs, 2, found, expected, 1e-6)
    plain = {"vcov": "HC3", "ssc": pyfixest.ssc(k_adj=False, G_adj=False)}  # HC3 has no further correction
    against_pyfixest("the same under hc3", frame, {FORMULA: 2}, plain, covariance="hc3")
    by_site, keys = {"vcov": {"CRV1": "site"}}, {"covariance": "cluster", "cluster": "site"}
    against_pyfixest("the same in 1,000 clusters", frame, {FORMULA: 2}, by_site, **keys)
    # With a column for each of so many levels, pyfixest needs more than 24 GB.
    against_pyfixest("the same with 200 levels of g", table(ROWS, 200)[0], {ABSORBED: 1})
