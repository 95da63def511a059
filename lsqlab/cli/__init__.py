"""The command line: parse, call, print."""

import gc
import os
import signal
import sys
from typing import NoReturn

BAD_INPUT, INTERRUPTED = 2, 130


def _prepare_streams() -> None:
    """A stream that the caller closed, as with `2>&-`, is None. What is written to it goes nowhere."""
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8", errors="replace"))  # noqa: PTH123, SIM115
        elif hasattr(stream, "reconfigure"):
            stream.reconfigure(encoding="utf-8", errors="replace")


def _drop_unwritten() -> None:
    """What a full disk or a closed pipe refused is still buffered, and Python would try again as it exits."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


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
    interrupts = _watch_interrupts()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _prepare_streams()
    try:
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
    _drop_unwritten()
    gc.freeze()  # spares a last search for garbage among the libraries' objects
    sys.exit(status)
