"""Running tasks in other processes: on this machine's cores, or on a Dask cluster."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

from lsqlab.errors import LsqlabError
from lsqlab.machine.parallel import Item, Value, callers_errors, in_order, resources
from lsqlab.machine.parcels import CannotTravel, Work, pack, run_parcel, unpack

_TASKS_AHEAD = 2  # for each worker: enough to keep it busy, while few results wait in memory
_work = b""  # in a local worker, the packed Work of its pool


def on_processes(
    function: Callable[[Any, Item], Value], shared: Any, items: Sequence[Item]
) -> Iterator[Value]:
    """`function(shared, item)` for each item, in order. The workers need no disk in common."""
    available, work = resources.get(), Work(function, shared, callers_errors())
    if available.scheduler and items:
        from lsqlab.machine.dask_cluster import on_dask

        yield from on_dask(available.scheduler, pack(work), items)
        return
    workers, done = min(available.cores, len(items)), 0
    # A worker of multiprocessing.Pool may not have children.
    if workers > 1 and not multiprocessing.current_process().daemon:
        with suppress(CannotTravel):  # what cannot leave this process can still run in it
            for result in _on_pool(workers, pack(work), items):
                yield result
                done += 1
    yield from (function(shared, item) for item in items[done:])


def _on_pool(workers: int, work: bytes, items: Sequence[Any]) -> Iterator[Any]:
    import loky

    pool = loky.ProcessPoolExecutor(workers, initializer=_start_worker, initargs=(os.getpid(), work))
    try:
        yield from in_order(lambda item: pool.submit(_run, pack(item)), items, _TASKS_AHEAD * workers)
    except loky.BrokenProcessPool:
        raise LsqlabError("A worker was killed, perhaps for memory. Rerun with fewer workers.") from None
    finally:
        pool.shutdown(kill_workers=True)


def _start_worker(parent: int, work: bytes) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C, and stops its workers
    threading.Thread(target=_follow, args=(parent,), daemon=True).start()


def _follow(parent: int) -> None:
    """End this worker when its parent dies, even by SIGKILL, which leaves the parent no time to say so."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        psutil.Process(parent).wait()
    os._exit(1)


@cache
def _unpacked_work() -> Any:
    return unpack(_work)


def _run(item: bytes) -> Any:
    return run_parcel(_unpacked_work(), item)
