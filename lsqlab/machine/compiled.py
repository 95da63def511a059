"""Deciding when a loop is worth running under Numba. Both ways give the same bits."""

import hashlib
import sys
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import FunctionType
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])
WORTH_LOADING_SECONDS = 0.15
PATIENCE_SECONDS = 1.0  # many small jobs in one process add up to a large one
_forgone: dict[str, float] = defaultdict(float)


def worth_compiling(module: str, seconds_saved: float, seconds_now: float) -> bool:
    """Whether to use a module of compiled kernels: it is loaded already, or it repays its loading.

    `seconds_saved` is for the whole job, and `seconds_now` for the part of it that is about to run.
    """
    _forgone[module] += seconds_now
    return (
        module in sys.modules or seconds_saved > WORTH_LOADING_SECONDS or _forgone[module] > PATIENCE_SECONDS
    )


def kernel(signature: str | None = None) -> Callable[[Function], Function]:
    """Compile a loop, without fused or reordered arithmetic, and keep it on disk if there is a place."""
    import numba

    def compile_(function: Function) -> Function:
        # Numba files compiled code by name, and notices edits only to the kernel's own module.
        named = FunctionType(
            function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
        )
        named.__qualname__ = f"{function.__qualname__}_{_digest(function)}"
        compiler = partial(numba.njit, signature, nogil=True, error_model="numpy")
        try:
            return cast(Function, compiler(cache=True)(named))
        except (RuntimeError, OSError):  # no folder can be written
            return cast(Function, compiler()(named))

    return compile_


def _digest(function: Callable[..., Any]) -> str:
    """Of all that may be compiled into a kernel: the modules of the functions in its reach, and constants."""
    from numba.extending import is_jitted

    digest, seen, pending = hashlib.sha256(), set(), [function]
    while pending:
        each = pending.pop()
        if each.__module__ in seen:
            continue
        seen.add(each.__module__)
        with suppress(OSError):  # an install without source cannot be edited
            digest.update(Path(each.__code__.co_filename).read_bytes())
        for name, value in each.__globals__.items():
            if name.lstrip("_").isupper() and isinstance(value, int | float):
                digest.update(f"{name}={value}".encode())
            elif is_jitted(value):
                pending.append(value.py_func)
    return digest.hexdigest()[:16]


def inline(function: Function) -> Function:
    """Make a function callable from kernels."""
    import numba

    return cast(Function, numba.njit(function, inline="always", error_model="numpy"))
