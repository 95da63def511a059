"""Experiments with least squares and linear smoothers."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from lsqlab.errors import LsqlabError
from lsqlab.version import __version__

if TYPE_CHECKING:
    from lsqlab.api import Result, biasvar, fit, hat, load, montecarlo, ridge, spline, study, sweep

__all__ = [
    "LsqlabError",
    "Result",
    "__version__",
    "biasvar",
    "fit",
    "hat",
    "load",
    "montecarlo",
    "ridge",
    "spline",
    "study",
    "sweep",
]


def __getattr__(name: str) -> Any:
    """NumPy loads on first use, so that the command line can set the process up before it does."""
    if name not in __all__:
        raise AttributeError(f"module 'lsqlab' has no attribute {name!r}")
    return getattr(import_module("lsqlab.api"), name)


def __dir__() -> list[str]:
    return __all__
