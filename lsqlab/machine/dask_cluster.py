"""Running tasks on a Dask cluster, and noticing soon when it cannot finish them."""

import logging
import pkgutil
import sys
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from typing import Any

from lsqlab.errors import LsqlabError
from lsqlab.machine.parallel import in_order
from lsqlab.machine.parcels import pack, run_parcel, unpack
from lsqlab.version import __version__

PATIENCE_SECONDS = 10  # for a scheduler to answer, or a worker to join
_LOOK_SECONDS = 1
_TASKS_AHEAD = 8  # for each thread, so that none waits on the network


def on_dask(address: str, work: bytes, items: Sequence[Any]) -> Iterator[Any]:
    """The packed work's result for each item, in order."""
    with _connected(address) as client:
        cluster = _Cluster(client, address)
        while not (threads := cluster.threads()):
            time.sleep(_LOOK_SECONDS / 10)
        # A task, unlike scattered data, is held by the scheduler and so outlives any worker.
        held = cluster.submit(unpack, work)
        yield from in_order(
            lambda item: cluster.submit(run_parcel, held, pack(item)),
            items,
            ahead=_TASKS_AHEAD * (threads + 1),
            result=cluster.result,
        )


@contextmanager
def _quietly() -> Iterator[None]:
    """Dask warns of versions and of large tasks. We check the first ourselves, and mean the second."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Mismatched versions|Sending large graph")
        yield


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    try:
        import distributed
    except ImportError:
        raise LsqlabError("scheduler needs Dask. Install lsqlab with its `cluster` extra.") from None
    dask: Any = distributed
    with ExitStack() as stack:
        for name in ("distributed.client", "distributed.batched"):  # they log what we raise
            logger = logging.getLogger(name)
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        try:
            with _quietly():
                client = dask.Client(address, timeout=PATIENCE_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise LsqlabError(
                f"scheduler {address}: {error}. Start `dask scheduler`, and give the address that it prints."
            ) from None
        stack.callback(_close, client)
        try:
            yield client
        except dask.KilledWorker:
            raise LsqlabError(
                f"scheduler {address}: one task ended several workers, perhaps for memory. Give them more."
            ) from None


def _close(client: Any) -> None:
    with suppress(OSError):
        client.close(timeout=_LOOK_SECONDS)


class _Cluster:
    """A client that looks at the cluster whenever it has to wait. Left alone, Dask would wait for ever."""

    def __init__(self, client: Any, address: str) -> None:
        self.client, self.address = client, address
        self.priorities = count(0, -1)  # earlier tasks first, as results are taken in order
        self.verified: set[str] = set()
        self.last_staffed = time.monotonic()

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        if self.client.status != "running":
            raise self._lost()
        with _quietly():
            return self.client.submit(function, *arguments, pure=False, priority=next(self.priorities))

    def result(self, future: Any) -> Any:
        seconds = _LOOK_SECONDS
        while True:
            try:
                return future.result(timeout=seconds)
            except TimeoutError:
                if future.status == "error":  # the task's own
                    raise
                if future.done():  # a large result is on its way
                    seconds *= 2
                self.threads()
            except (CancelledError, OSError):
                if future.status == "error":
                    raise
                raise self._lost() from None

    def threads(self) -> int:
        """How many the workers have now. Raises if a machine is unfit, or there has long been no worker."""
        try:
            workers = self._ask(self.client.nthreads)
        except (OSError, CancelledError):
            raise self._lost() from None
        if not self.verified.issuperset(workers):
            with suppress(OSError, CancelledError):  # one left while it was being asked
                self._verify()
                self.verified.update(workers)
        if workers:
            self.last_staffed = time.monotonic()
        elif time.monotonic() - self.last_staffed > PATIENCE_SECONDS:
            raise LsqlabError(f"scheduler {self.address} has no workers. Start `dask worker {self.address}`.")
        return int(sum(workers.values()))

    def _verify(self) -> None:
        """These questions need only the standard library, so a machine without lsqlab still answers."""
        ask_version = (pkgutil.resolve_name, "lsqlab.version:__version__")
        hosts = self._ask(self.client.get_versions)
        releases = self._ask(self.client.run, *ask_version, on_error="return")
        for address in hosts["workers"].keys() & releases.keys():
            if not isinstance(releases[address], OSError):
                _require_same(f"The worker {address}", hosts["workers"][address], releases[address])
        try:
            release = self._ask(self.client.run_on_scheduler, *ask_version)
        except ImportError:
            release = None
        _require_same(f"The scheduler {self.address}", hosts["scheduler"], release)

    def _ask(self, question: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        if self.client.status != "running":
            raise self._lost()
        return self.client.sync(question, *arguments, callback_timeout=PATIENCE_SECONDS, **options)

    def _lost(self) -> LsqlabError:
        return LsqlabError(f"scheduler {self.address} no longer answers. Start it, and run this again.")


def _require_same(machine: str, versions: dict[str, Any], release: object) -> None:
    ours = ".".join(map(str, sys.version_info[:2]))
    theirs = ".".join(versions["host"]["python"].split(".")[:2])
    if (theirs, release) != (ours, __version__):
        has = f"lsqlab {release}" if isinstance(release, str) else "no lsqlab"
        raise LsqlabError(
            f"{machine} has Python {theirs} and {has}. Start it with Python {ours} and lsqlab {__version__}."
        )
