"""Inference: a large fit with factors beside pyfixest, and robust covariances in a simulation.

Run it with `python -m benchmarks.jobs.inference`.
"""

import numpy as np
import pandas as pd
import pyfixest
import statsmodels.api as sm

import lsqlab
from benchmarks.measure import heading, machine, row, seconds, timed

ROWS = 10**6
FORMULA = "y ~ a * h + b + c + d + g"
POINTS, TERMS, LOOPED = 50, 5, 500
REPETITIONS = {
    "covariance=hc3": 10**5,
    "covariance=hac": 10**5,
    "covariance=bootstrap": 10**4,
    "errors=ar1": 10**4,
}


def factors():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({name: random.normal(size=ROWS) for name in "abcd"})
    h, g = random.integers(5, size=ROWS), random.integers(20, size=ROWS)
    frame["h"], frame["g"] = (np.array([f"level {at}" for at in range(20)], object)[each] for each in (h, g))
    frame["y"] = frame.a * (1 + h / 10) + frame.b + g / 10 + random.normal(size=ROWS)

    def ours():
        table = lsqlab.fit(data=frame, formula=FORMULA).tables["coefficients"]
        return table["se"][table["term"] == "b"][0]

    mine, found = timed(ours)
    heading("job", "lsqlab", "pyfixest", "ratio")
    for how, formula in (("every coefficient", FORMULA), ("g absorbed", FORMULA.replace("+ g", "| g"))):
        theirs, expected = timed(lambda formula=formula: pyfixest.feols(formula, frame, vcov="iid").se()["b"])
        np.testing.assert_allclose(found, expected, rtol=1e-6)
        row(f"`{FORMULA}` on {ROWS:,} rows; {how}", seconds(mine), seconds(theirs), f"{theirs / mine:.1f}")


def repetitions():
    random = np.random.default_rng(0)
    design = np.vander(random.uniform(-1, 1, POINTS), TERMS)

    def peer():
        return [
            sm.OLS(random.normal(size=POINTS), design).fit(cov_type="HC3").conf_int() for _ in range(LOOPED)
        ]

    heading(f"coverage at n = {POINTS}, {TERMS} terms", "µs a repetition")
    row("a loop over statsmodels, HC3", f"{timed(peer)[0] / LOOPED * 1e6:.0f}")
    for options, reps in REPETITIONS.items():
        keys = {"n": POINTS, "b": TERMS, "reps": reps, "estimators": [f"ols({options})"]}
        row(f"`ols({options})`", f"{timed(lambda keys=keys: lsqlab.montecarlo(**keys))[0] / reps * 1e6:.1f}")


if __name__ == "__main__":
    print(machine())
    factors()
    repetitions()
