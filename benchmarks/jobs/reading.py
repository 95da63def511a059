"""`fit` on large CSV files: beside Polars and statsmodels, when irregular, and its memory at 4 GB."""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
import statsmodels.api as sm

import lsqlab
from benchmarks.measure import (
    comparison_heading,
    heading,
    process,
    report,
    row,
    seconds,
    timed,
    timed_in_turn,
)

ROWS, IRREGULAR_ROWS = 5 * 10**6, 10**6
WIDE_BYTES, WIDE_COLUMNS, WIDE_ROWS = 4 * 10**9, 20, 10**5  # the rows are written again and again
# The peak of this process alone. `resource` would count that of the process that started it.
PEAK = """
import lsqlab
n = lsqlab.fit(data="wide.csv", x="c3", y="c7").summary["n"]
print(n, next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def speed(folder, decimals):
    random, path = np.random.default_rng(0), Path(folder, "long.csv")
    x = random.uniform(0, 10, ROWS)
    columns = {"x": x, "y": 1 + 2 * x + random.normal(size=ROWS), "w": random.uniform(1, 2, ROWS)}
    pl.DataFrame(columns).write_csv(path, float_precision=decimals)

    def peer():
        x, y, w = (column.to_numpy() for column in pl.read_csv(path))
        fitted = sm.WLS(y, sm.add_constant(x), w).fit()
        return fitted.params, fitted.bse

    def ours():
        table = lsqlab.fit(data=path, x="x", y="y", weights="w").tables["coefficients"]
        return table["estimate"], table["se"]

    (mine, found), (theirs, expected) = timed_in_turn(ours, peer)
    job = f"fit, weighted, from a CSV of {ROWS:,} rows with {decimals} decimals"
    report(job, "Polars, then statsmodels", mine, theirs, 1.5, found, expected, 1e-9)


def irregular(folder):
    random, path = np.random.default_rng(0), Path(folder, "irregular.csv")
    x = random.uniform(0, 10, IRREGULAR_ROWS)
    frame = pl.DataFrame({"x": x, "y": 1 + 2 * x + random.normal(size=len(x)), "note": "fine"})
    minutes = np.datetime64("2020-01-01", "ms") + np.arange(len(x)) * np.timedelta64(1, "m")

    def text(**columns):
        changed = frame.with_columns(pl.Series(name, values) for name, values in columns.items())
        return changed.write_csv(float_precision=6, datetime_format="%d.%m.%Y %H:%M")

    files = {
        "nothing unusual": text,
        "blank lines and comments": lambda: text().replace("000,fine\n", "000,fine\n\n# a run ends\n"),
        "thousands marks": lambda: text(y=[f"{1000 * y:,.2f}" for y in frame["y"]]),
        "dates that are not ISO 8601": lambda: text(x=minutes),
        "line breaks in cells": lambda: text(note=np.where(x < 0.01, "two\nlines", "fine")),
    }
    heading(f"a CSV of {len(x):,} rows, with", "`fit`")
    for name, content in files.items():
        path.write_text(content())
        row(name, seconds(timed(lambda: lsqlab.fit(data=path, x="x", y="y"), 3)[0]))


def memory(folder):
    values = np.random.default_rng(0).normal(size=(WIDE_ROWS, WIDE_COLUMNS))
    frame = pl.DataFrame(values, [f"c{j}" for j in range(WIDE_COLUMNS)])
    rows = frame.write_csv(include_header=False, float_precision=12).encode()
    with Path(folder, "wide.csv").open("wb") as file:
        file.write(",".join(frame.columns).encode() + b"\n")
        file.writelines([rows] * (WIDE_BYTES // len(rows) + 1))
    n, kilobytes = map(int, process([sys.executable, "-c", PEAK], folder).split())
    heading("job", "rows", "peak memory")
    row(
        f"`fit` on 2 of the {WIDE_COLUMNS} columns of a 4 GB CSV",
        f"{n:,}",
        f"{kilobytes * 1024 / 1e9:.2f} GB",
    )


def main():
    comparison_heading()
    with tempfile.TemporaryDirectory() as folder:
        for decimals in (6, 15):  # with 15, no two x tie, so the check of their order sorts them all
            speed(folder, decimals)
        print()
        irregular(folder)
        print()
        memory(folder)
