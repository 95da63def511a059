"""Running tasks in other processes: on this machine's cores, or on a Dask cluster."""

import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from lsqlab.errors import LsqlabError
from lsqlab.machine.parallel import ALONE, Item, Value, computing, in_order, resources
from lsqlab.version import __version__

CONNECT_SECONDS = 10


def _run_alone(function: Callable[[Any, Item], Value], shared: Any, item: Item, version: str) -> Value:
    if version != __version__:
        raise LsqlabError(f"A worker has lsqlab {__version__}. Install {version} on every worker.")
    with computing(ALONE):
        return function(shared, item)


def _follow_parent(parent: int) -> None:
    """End this worker when its parent dies, even by SIGKILL, which leaves the parent no time to say so."""
    import psutil

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C, and stops its workers

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            psutil.Process(parent).wait()
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _connect(address: str) -> Iterator[Any]:
    try:
        import distributed
    except ImportError:
        raise LsqlabError("scheduler needs Dask. Install lsqlab with its `cluster` extra.") from None
    dask: Any = distributed
    try:
        client = dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise LsqlabError(
            f"scheduler {address}: {error}. Start `dask scheduler`, and give the address that it prints."
        ) from None
    with client:
        try:
            client.wait_for_workers(1, timeout=CONNECT_SECONDS)
        except TimeoutError:
            raise LsqlabError(f"scheduler {address} has no workers. Start `dask worker {address}`.") from None
        yield client


def _on_dask(function: Callable[[Any, Item], Value], shared: Any, items: Sequence[Item]) -> Iterator[Value]:
    with _connect(str(resources.get().scheduler)) as client:
        # A task, unlike scattered data, is held by the scheduler and so outlives any worker.
        held = client.submit(lambda: shared, pure=False)
        yield from in_order(
            lambda item: client.submit(_run_alone, function, held, item, __version__, pure=False),
            items,
            ahead=8 * sum(client.nthreads().values()) + 8,
        )


def on_processes(
    function: Callable[[Any, Item], Value], shared: Any, items: Sequence[Item]
) -> Iterator[Value]:
    """`function(shared, item)` for each item, in order. The workers need no disk in common."""
    available = resources.get()
    workers = min(available.cores, len(items))
    if available.scheduler and items:
        yield from _on_dask(function, shared, items)
    elif workers <= 1:
        yield from (function(shared, item) for item in items)
    else:
        import loky

        pool = loky.ProcessPoolExecutor(workers, initializer=_follow_parent, initargs=(os.getpid(),))
        try:
            yield from in_order(
                lambda item: pool.submit(_run_alone, function, shared, item, __version__), items, 4 * workers
            )
        except loky.BrokenProcessPool:
            raise LsqlabError("A worker was killed, perhaps for memory. Rerun with fewer workers.") from None
        finally:
            pool.shutdown(kill_workers=True)
