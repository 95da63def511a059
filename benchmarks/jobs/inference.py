"""A large fit with factors, beside pyfixest."""

import numpy as np
import pandas as pd
import pyfixest

import lsqlab
from benchmarks.measure import comparison_heading, report, timed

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

    mine, found = timed(ours)
    comparison_heading()
    for how, formula, target in (("", FORMULA, 2.5), (", with g absorbed", FORMULA.replace("+ g", "| g"), 1)):
        theirs, expected = timed(
            lambda formula=formula: pyfixest.feols(formula, frame, vcov="iid").se()["b"], 3
        )
        report(f"`{FORMULA}`, n = {ROWS:,}", f"pyfixest{how}", mine, theirs, target, found, expected, 1e-6)
