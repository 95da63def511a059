"""The command line: parse, call, print."""

import atexit
import gc
import os
import signal
import sys
from contextlib import suppress
from importlib.util import LazyLoader, find_spec, module_from_spec
from typing import NoReturn

BAD_INPUT, INTERRUPTED = 2, 130


def _defer_numpy_extras() -> None:
    """SciPy's `from numpy import *` would load these too, which takes as long as a small run."""
    import numpy

    for name in ("f2py", "testing"):
        if name not in vars(numpy) and (spec := find_spec(f"numpy.{name}")) and spec.loader:
            spec.loader = LazyLoader(spec.loader)
            module = sys.modules[spec.name] = module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(numpy, name, module)


def _leave(statuses: list[int]) -> None:
    """The last exit handler to run. It spares the interpreter taking every module apart."""
    for status in statuses:
        with suppress(OSError):
            sys.stdout.flush()
            sys.stderr.flush()
        os._exit(status)


def _watch_interrupts() -> list[int]:
    """Ctrl-C raises KeyboardInterrupt as usual, and is also recorded in the list."""
    seen: list[int] = []

    def interrupt(number: int, frame: object) -> None:
        seen.append(number)
        raise KeyboardInterrupt

    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
    return seen


def main() -> NoReturn:
    # Imports make many objects and no garbage, and lsqlab holds BLAS to one thread anyway.
    gc.disable()
    statuses: list[int] = []
    atexit.register(_leave, statuses)
    interrupts = _watch_interrupts()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        _defer_numpy_extras()
        from lsqlab.cli.app import run

        gc.freeze()
        gc.set_threshold(100_000)
        gc.enable()
        status = run(sys.argv[1:])
    except BaseException:
        if not interrupts:  # libraries such as DuckDB turn Ctrl-C into errors of their own
            raise
        status = INTERRUPTED
    if status == INTERRUPTED:
        print("Interrupted.", file=sys.stderr, flush=True)
        os._exit(status)  # without waiting for the blocks that threads are still working on
    statuses.append(status)
    sys.exit(status)
