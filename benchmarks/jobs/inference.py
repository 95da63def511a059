"""A large fit with factors, beside pyfixest and R."""

import numpy as np
import pandas as pd
import pyfixest

import lsqlab
from benchmarks.measure import HAS_R, comparison_heading, in_r, report, timed

ROWS = 10**6
FORMULA = "y ~ a * h + b + c + d + g"


def main():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({name: random.normal(size=ROWS) for name in "abcd"})
    h, g = random.integers(5, size=ROWS), random.integers(20, size=ROWS)
    frame["h"], frame["g"] = (np.array([f"level {at}" for at in range(20)], object)[each] for each in (h, g))
    frame["y"] = frame.a * (1 + h / 10) + frame.b + g / 10 + random.normal(size=ROWS)

    def ours():
        table = lsqlab.fit(data=frame, formula=FORMULA).tables["coefficients"]
        return table["se"][table["term"] == "b"][0]

    (mine, found), job = timed(ours), f"`{FORMULA}`, n = {ROWS:,}"
    comparison_heading()
    for how, formula, target in (("", FORMULA, 2.5), (", with g absorbed", FORMULA.replace("+ g", "| g"), 1)):
        theirs, expected = timed(
            lambda formula=formula: pyfixest.feols(formula, frame, vcov="iid").se()["b"], 3
        )
        report(job, f"pyfixest{how}", mine, theirs, target, found, expected, 1e-6)
    if HAS_R:
        factors = "list(h = factor(as.integer(h)), g = factor(as.integer(g)))"
        call = f'coef(summary(lm({FORMULA}, {factors})))["b", 2]'
        theirs, expected = in_r(call, **{name: frame[name] for name in "abcdy"}, h=h, g=g)
        report(job, "R `lm`", mine, theirs, 2, found, expected, 1e-6)
