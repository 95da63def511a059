"""The peak resident memory of a fresh process that makes one call. Linux only."""

import sys

from benchmarks.measure import heading, process, row

JOBS = {"sweep(n=10**7, max_b=50)": 1000, "montecarlo(reps=10**7)": 300, "spline(n=10**6)": 600}


def main():
    heading("call", "peak", "target")
    for call, target in JOBS.items():
        code = (
            f"import lsqlab; lsqlab.{call}; "
            "print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
        )
        peak = int(process([sys.executable, "-c", code], ".")) * 1024 / 1e6
        row(f"`{call}`", f"{peak:.0f} MB", f"{target} MB" + ", not met" * (peak > target))
