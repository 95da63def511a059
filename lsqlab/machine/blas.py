"""Holding BLAS to one thread, since its thread count changes the last bits of a result.

Some builds of BLAS keep one count for the process, and others one for each thread. So there are two limits:
a shared one, from the first of any overlapping runs to the last, and each thread's own on what is left.

threadpoolctl lets only one living thread change a shared count, and the thread that starts first may not be
the one that ends last. So the shared limit is set, and lifted, by a thread that lives only for that.
"""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController


class _Own(threading.local):
    limits: ExitStack | None = None  # None on a thread that is not computing
    with_scipy = False  # whether they cover SciPy's BLAS


_lock = threading.Lock()
_shared = ExitStack()
_holders = 0
_own = _Own()


@cache
def _libraries(with_scipy: bool) -> Any:
    """Finding the libraries is slow, and SciPy's own BLAS appears only once it is imported."""
    return ThreadpoolController().select(user_api="blas")


def _unlimited() -> Any:
    """The libraries that would now use several threads, or None."""
    libraries = _libraries("scipy.linalg" in sys.modules)
    paths = [each.filepath for each in libraries.lib_controllers if each.num_threads != 1]
    return libraries.select(filepath=paths) if paths else None


def _on_a_passing_thread(action: Callable[[], object]) -> None:
    thread = threading.Thread(target=action)
    thread.start()
    thread.join()


def _limit(own: ExitStack) -> None:
    _own.with_scipy = "scipy.linalg" in sys.modules
    with _lock:
        if (shared := _unlimited()) is not None:
            _on_a_passing_thread(
                lambda: _shared.callback(_on_a_passing_thread, shared.limit(limits=1).restore_original_limits)
            )
    if (rest := _unlimited()) is not None:
        own.enter_context(rest.limit(limits=1))


def _release() -> None:
    global _holders
    _own.limits = None
    with _lock:
        _holders -= 1
        if not _holders:
            _shared.close()


@contextmanager
def single_threaded_blas() -> Iterator[None]:
    """Every thread that computes enters this."""
    global _holders
    if _own.limits is not None:
        yield
        return
    with ExitStack() as limits:
        with _lock:
            _holders += 1
        limits.callback(_release)
        _own.limits = limits
        _limit(limits)
        yield


def scipy_linalg() -> Any:
    """`scipy.linalg`, imported late because small runs do without it, and held to the same limit."""
    import scipy.linalg

    if _own.limits is not None and not _own.with_scipy:
        _limit(_own.limits)
    return scipy.linalg
