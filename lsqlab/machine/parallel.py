"""Running blocks of work side by side, with their results in order."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import cache, partial
from operator import length_hint
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, TypeVar

import numpy as np

from lsqlab.errors import LsqlabError, quoted
from lsqlab.machine.blas import single_threaded_blas
from lsqlab.machine.container import cores_allowed

if TYPE_CHECKING:
    from concurrent.futures import Future

Item = TypeVar("Item")
Value = TypeVar("Value")
MAX_WORKERS = 1024
_AHEAD = 3  # tasks for each worker, so that none runs dry while a slow one holds up the results
_KEPT_NUMBERS = 2**21  # 16 MB, more than the arrays of one block of work


class Resources(NamedTuple):
    """What a run may use, and whom it tells of its progress as (done, total)."""

    workers: int | None = None
    scheduler: str | None = None
    progress: Callable[[int, int], None] = lambda done, total: None

    @property
    def cores(self) -> int:
        if self.workers is None:
            present = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
            return math.ceil(min(present or 1, cores_allowed()))
        if not isinstance(self.workers, int | np.integer) or not 1 <= self.workers <= MAX_WORKERS:
            raise LsqlabError(f"workers is {quoted(self.workers)}. Give a number from 1 to {MAX_WORKERS}.")
        return int(self.workers)


ALONE = Resources(workers=1)
resources: ContextVar[Resources] = ContextVar("resources", default=ALONE)
_callers_errors: ContextVar[dict[str, Any] | None] = ContextVar("callers_errors", default=None)


@contextmanager
def _holding(variable: ContextVar[Value], value: Value) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def callers_errors() -> dict[str, Any]:
    """The arguments of `np.errstate` that were in force when the outermost `computing` was entered."""
    return _callers_errors.get() or {**np.geterr(), "call": np.geterrcall()}


@contextmanager
def users_settings() -> Iterator[None]:
    """Run a user's own code as it would run outside lsqlab, under the user's NumPy error settings."""
    with np.errstate(**callers_errors()), _holding(_callers_errors, None):
        yield


@cache
def _keep_freed_memory() -> None:
    """glibc keeps free memory only up to twice the largest block that it has seen freed.

    Without this one, which is never touched, each block of work would get its pages from the kernel anew.
    """
    np.empty(_KEPT_NUMBERS)


@contextmanager
def computing(available: Resources) -> Iterator[None]:
    """The setting of all numerical work. What cannot be computed becomes NaN, and gets a note later."""
    _keep_freed_memory()
    with (
        _holding(resources, available._replace(workers=available.cores)),
        _holding(_callers_errors, callers_errors()),
        single_threaded_blas(),
        np.errstate(all="ignore"),
    ):
        yield


def slices(count: int, size: int, start: int = 0) -> list[slice]:
    """Consecutive slices of at most `size` that cover range(start, count)."""
    return [slice(first, min(first + size, count)) for first in range(start, count, size)]


def in_order(
    submit: Callable[[Item], "Future[Value]"],
    items: Iterable[Item],
    ahead: int,
    result: Callable[["Future[Value]"], Value] = lambda future: future.result(),
) -> Iterator[Value]:
    """Results in the order of the items, with at most `ahead` held at once."""
    pending: deque[Future[Value]] = deque()
    for item in items:
        pending.append(submit(item))
        if len(pending) >= ahead:
            yield result(pending.popleft())
    while pending:
        yield result(pending.popleft())


def on_threads(
    function: Callable[[Item], Value], items: Iterable[Item], *, worthwhile: bool = True
) -> Iterator[Value]:
    """Map a function that spends its time outside the interpreter lock; in turn, unless `worthwhile`."""
    workers = min(resources.get().cores, length_hint(items, MAX_WORKERS))
    if workers <= 1 or not worthwhile:
        yield from map(function, items)
        return
    from concurrent.futures import ThreadPoolExecutor

    def alone(item: Item) -> Value:
        resources.set(ALONE)
        with single_threaded_blas():
            return function(item)

    # The caller is one of the workers. If it only waited, each result would wake it and stall another.
    pool, pending = ThreadPoolExecutor(workers - 1), deque[_Task[Value]]()
    try:
        for item in items:
            work = partial(copy_context().run, alone, item)
            pending.append(_Task(work, pool.submit(work)))
            if len(pending) >= _AHEAD * workers:
                yield _first_result(pending)
        while pending:
            yield _first_result(pending)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


class _Task(Generic[Value]):
    def __init__(self, work: Callable[[], Value], future: "Future[Value]") -> None:
        self.work, self.future = work, future

    def take_over(self) -> None:
        """Do it on this thread, unless another has begun. An error waits for its turn, as a result does."""
        from concurrent.futures import Future

        if self.future.cancel():
            self.future = Future()
            try:
                self.future.set_result(self.work())
            except Exception as error:
                self.future.set_exception(error)


def _first_result(pending: deque[_Task[Value]]) -> Value:
    for task in pending:
        if pending[0].future.done():
            break
        task.take_over()
    return pending.popleft().future.result()
