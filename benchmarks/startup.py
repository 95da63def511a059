"""Whole processes, saving their runs, against importing the four libraries that any such program needs."""

import compileall
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import lsqlab
from benchmarks.measure import LSQLAB, heading, process, row, seconds


def main():
    compileall.compile_dir(Path(lsqlab.__file__).parent, quiet=1)  # as pip does on installing
    commands = {"bare imports": [sys.executable, "-c", "import numpy, typer, rich.table, yaml"]}
    commands |= {f"`lsqlab {name}`": [*LSQLAB, name] for name in ("sweep", "hat", "montecarlo")}
    times = {name: [] for name in commands}
    with tempfile.TemporaryDirectory() as folder:
        for _ in range(21):  # in turn, so that all meet the same load
            for name, command in commands.items():
                start = time.perf_counter()
                process(command, folder)
                times[name].append(time.perf_counter() - start)
    heading("process", "time", "ratio")
    for name, each in times.items():
        row(name, seconds(np.median(each)), f"{np.median(each) / np.median(times['bare imports']):.2f}")
