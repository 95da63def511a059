"""Holding BLAS to one thread, since its thread count changes the last bits of a result."""

import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_limits = ExitStack()
_holders = 0


@cache
def _controller(with_scipy: bool) -> Any:
    """Finding the libraries is slow, and SciPy's own BLAS appears only once it is imported."""
    return ThreadpoolController()


def _limit() -> None:
    _limits.enter_context(_controller("scipy.linalg" in sys.modules).limit(limits=1, user_api="blas"))


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """The limit is process-wide, so it lasts until the last of any overlapping runs has ended."""
    global _holders
    with _lock:
        if not _holders:
            _limit()
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if not _holders:
                _limits.close()


def scipy_linalg() -> Any:
    """`scipy.linalg`, imported late because small runs do without it, and held to the same limit."""
    with _lock:
        loaded = "scipy.linalg" in sys.modules
        import scipy.linalg

        if _holders and not loaded:
            _limit()
    return scipy.linalg
