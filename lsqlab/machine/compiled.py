"""Deciding when a loop is worth running under Numba. Both ways give the same bits."""

import sys
from collections import defaultdict
from collections.abc import Callable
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
    """Compile a loop, without fused or reordered arithmetic, and keep it on disk."""
    import numba

    return cast(
        Callable[[Function], Function], numba.njit(signature, cache=True, nogil=True, error_model="numpy")
    )


def inline(function: Function) -> Function:
    """Make a function callable from kernels."""
    import numba

    return cast(Function, numba.njit(function, inline="always", error_model="numpy"))
