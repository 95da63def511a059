"""Timing, and printing Markdown tables."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_info

LSQLAB = [sys.executable, "-m", "lsqlab"]
HAS_R = shutil.which("Rscript") is not None
SETTLING_SECONDS = 0.3  # the BLAS threads of whatever ran before spin for a moment
LEAST_SECONDS = 0.3  # for each repeat; shorter timings are ruled by the processor's waking


def machine():
    blas = threadpool_info()[0]
    return (
        f"{os.cpu_count()} cores, Python {sys.version.split()[0]}, NumPy {np.__version__}, BLAS kernel "
        f"{blas.get('architecture')}"
    )


def timed(function, repeats=5):
    """The median time of several calls after one to warm up, and the last answer. Quick ones get more."""
    time.sleep(SETTLING_SECONDS)
    answer, times = function(), []
    while len(times) < repeats or sum(times) < repeats * LEAST_SECONDS:
        del answer
        start = time.perf_counter()
        answer = function()
        times.append(time.perf_counter() - start)
    return float(np.median(times)), answer


def timed_in_turn(*functions, repeats=15):
    """As `timed`, for each. They take turns, so that a slow spell of the machine falls on all alike."""
    answers, times = [function() for function in functions], np.empty((repeats, len(functions)))
    for turn, at in np.ndindex(times.shape):
        time.sleep(SETTLING_SECONDS)
        start = time.perf_counter()
        functions[at]()
        times[turn, at] = time.perf_counter() - start
    return list(zip(np.median(times, axis=0), answers))


def process(command, folder):
    return subprocess.run(
        [str(word) for word in command], cwd=folder, check=True, capture_output=True, text=True
    ).stdout


def in_r(expression, repeats=3, **arrays):
    """The median time of an R expression on the named vectors, measured inside R, and its numeric value."""
    with tempfile.TemporaryDirectory() as folder:
        for name, values in arrays.items():
            np.asarray(values, float).tofile(Path(folder, name))
        script = [
            f'{name} <- readBin("{name}", "double", {np.size(values)})' for name, values in arrays.items()
        ]
        script += [
            f"job <- function() {{ {expression} }}",
            f'times <- sapply(1:{repeats}, function(i) system.time(value <<- job())[["elapsed"]])',
            'writeBin(as.double(c(median(times), value)), "out")',
        ]
        Path(folder, "job.R").write_text("\n".join(script))
        process(["Rscript", "job.R"], folder)
        found = np.fromfile(Path(folder, "out"))
    return found[0], found[1:]


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*cells):
    row(*cells)
    row(*["---"] * len(cells))


def seconds(value):
    return f"{value:.2f} s" if value >= 1 else f"{1000 * value:.3g} ms"


def comparison_heading():
    heading("job", "peer", "peer's time", "lsqlab", "ratio", "target", "answers differ by")


def report(job, peer, ours, theirs, target, found, expected, tolerance):
    """One row of a comparison, if the two answers agree."""
    gap = np.max(np.abs(np.subtract(found, expected))) / np.max(np.abs(expected))
    assert gap <= tolerance, f"{job}: the answers differ by {gap:.1e}"
    met = "" if theirs / ours >= target else ", not met"
    row(job, peer, seconds(theirs), seconds(ours), f"{theirs / ours:.1f}×", f"{target}×{met}", f"{gap:.0e}")
