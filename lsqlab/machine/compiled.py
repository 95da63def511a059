"""Deciding when a loop is worth running under Numba. Both ways give the same bits."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])
WORTH_LOADING_SECONDS = 0.15


def worth_compiling(module: str, seconds_saved: float) -> bool:
    """Whether to use a module of compiled kernels: it is loaded already, or it repays its loading."""
    return module in sys.modules or seconds_saved > WORTH_LOADING_SECONDS


def kernel(function: Function) -> Function:
    """Compile a loop, without fused or reordered arithmetic, and keep it on disk."""
    import numba

    return cast(Function, numba.njit(function, cache=True, nogil=True, error_model="numpy"))


def inline(function: Function) -> Function:
    """Make a function callable from kernels."""
    import numba

    return cast(Function, numba.njit(function, inline="always", error_model="numpy"))
