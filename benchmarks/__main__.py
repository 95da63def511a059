"""`python -m benchmarks [peers] [startup] [memory] [wide] [accuracy]`: all of them by default."""

import os
import sys
from importlib import import_module

PARTS = ("peers", "startup", "memory", "wide", "accuracy")

# Before NumPy loads, so that its BLAS picks the processor's own kernel. Bytecode must be cached, as it
# is for users.
for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE"):
    os.environ.pop(name, None)

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(PARTS):
        sys.exit(f"Unknown part {unknown.pop()!r}. Choose from: {', '.join(PARTS)}.")
    print(import_module("benchmarks.measure").machine())
    for part in sys.argv[1:] or PARTS:
        print(f"\n## {part}\n")
        import_module(f"benchmarks.{part}").main()
