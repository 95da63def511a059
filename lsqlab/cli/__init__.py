"""The command line: parse, call, print."""

import gc
import os
import sys
from typing import NoReturn

BAD_INPUT, INTERRUPTED = 2, 130


def main() -> NoReturn:
    # Imports make many objects and no garbage, and lsqlab holds BLAS to one thread anyway.
    gc.disable()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        from lsqlab.cli.app import run

        gc.freeze()
        gc.set_threshold(100_000)
        gc.enable()
        status = run(sys.argv[1:])
    except KeyboardInterrupt:
        status = INTERRUPTED
    if status == INTERRUPTED:
        print("Interrupted.", file=sys.stderr, flush=True)
        os._exit(status)  # without waiting for the blocks that threads are still working on
    gc.freeze()
    sys.exit(status)
