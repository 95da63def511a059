"""`python -m benchmarks [--avx2] [PART ...]`: every part by default."""

import argparse
import os
from importlib import import_module

PARTS = {
    "peers": "peers",
    "sides": "sides",
    **{name: f"jobs.{name}" for name in ("reading", "inference", "smoothing", "selection", "simulation")},
    **{name: name for name in ("startup", "memory", "wide", "accuracy")},
}
# What holds BLAS, NumPy and Numba to the instructions of an ordinary processor.
AVX2 = {
    "OPENBLAS_CORETYPE": "Haswell",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "",
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks")
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--avx2", action="store_true", help="use no AVX-512, on either side")
    asked = parser.parse_args()
    if unknown := set(asked.parts) - set(PARTS):
        parser.error(f"unknown part {unknown.pop()!r}; choose from {', '.join(PARTS)}")
    # Before NumPy loads, so that its BLAS picks the processor's own kernel.
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE"):
        os.environ.pop(name, None)
    os.environ |= AVX2 if asked.avx2 else {}
    print(import_module("benchmarks.measure").machine())
    for part in asked.parts or PARTS:
        print(f"\n## {part}\n")
        import_module(f"benchmarks.{PARTS[part]}").main()
